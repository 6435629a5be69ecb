//! What every command owes to a shell: exit codes, streams, colour and pipes.

use crate::support::{Outcome, Sandbox};
use crate::{copy_project, on_a_terminal};

#[test]
fn a_usage_error_exits_1_since_2_means_changes() {
    let sandbox = copy_project();
    sandbox.rjob("plan --no-such-flag").failure().stderr_has("--no-such-flag");
    sandbox.rjob("plna").failure().stderr_has("plan");
    sandbox.rjob("plan --var novalue").failure().stderr_has("root=/data");
    sandbox.rjob("plan --now tuesday").failure().stderr_has("2027-01-31");
    sandbox.rjob("apply --dry-run").failure().stderr_has("`rjob plan`").never_says("--rerun");
    sandbox.rjob("destroy").failure().stderr_has("`rjob clean`").never_says("history");
    sandbox.rjob("").failure().stderr_has("Usage");
    sandbox.rjob("--help").success().stdout_has("Usage");
    sandbox.rjob("help plan").success().stdout_has("--detailed-exitcode");
    sandbox.rjob("--version").success().stdout_has(env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_project_is_found_from_below_or_by_flag() {
    let sandbox = copy_project();
    sandbox.write("deep/er/other.toml", "project = 'other'");
    sandbox.rjob("-C deep/er plan").success().stdout_has("+ copy");
    sandbox.rjob("plan -C deep -f er/other.toml").success().stdout_has("no jobs");
    sandbox.rjob("-C absent plan").failure().stderr_has("absent");
    sandbox.rjob("-C rjob.toml plan").failure().stderr_has("Not a directory");
}

#[test]
fn the_flag_wins_over_rjob_target_and_an_empty_one_is_unset() {
    let manifest =
        "project = 'p'\n[targets.a]\nlocal = true\ndefault = true\n[targets.b]\nlocal = true";
    let sandbox = Sandbox::with_manifest(manifest).with_env("RJOB_TARGET", "b");
    sandbox.rjob("plan").success().stdout_has("Target b");
    sandbox.rjob("plan -t a").success().stdout_has("Target a");
    sandbox.with_env("RJOB_TARGET", "").rjob("plan").success().stdout_has("Target a");
}

#[test]
fn the_clock_takes_dates_times_and_offsets() {
    let sandbox = copy_project();
    sandbox.replace(
        "rjob.toml",
        "output = \"out\"",
        "output = 'out/{{ day }}'\nfor-each = { day = { from = 'today', to = 'today' } }",
    );
    for now in ["2028-02-29", "2028-02-29T23:59", "'2028-02-29 05:00:00'", "2028-03-01T00:30+01:00"]
    {
        sandbox.rjob(&format!("plan --now {now}")).success().stdout_has("copy/2028-02-29");
    }
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let is_coloured = |outcome: Outcome| outcome.success().stdout.contains('\x1b');
    let sandbox = copy_project().with_env("TERM", "xterm");
    assert!(!is_coloured(sandbox.rjob("plan")));
    assert!(is_coloured(sandbox.rjob("plan --color always")));
    assert!(is_coloured(on_a_terminal(&sandbox, "plan", "")));
    assert!(!is_coloured(on_a_terminal(&sandbox, "plan --color never", "")));
    assert!(!is_coloured(on_a_terminal(&sandbox.with_env("NO_COLOR", "1"), "plan", "")));
}

#[test]
fn apply_asks_first_and_never_assumes_consent() {
    let sandbox = copy_project();
    sandbox.rjob("apply").failure().stdout_has("+ copy").stderr_has("--yes");
    on_a_terminal(&sandbox, "apply", "\n").failure().stdout_has("Nothing was changed");
    let at_end_of_input = on_a_terminal(&sandbox, "apply", "\x04").failure();
    assert!(at_end_of_input.stdout.contains("[y/N] \r\nNothing was changed"), "{at_end_of_input}");
    assert!(!sandbox.path("out").exists() && !sandbox.path(".rjob").exists());
    on_a_terminal(&sandbox, "apply", "y\n").success().stdout_has("[y/N]");
    assert!(sandbox.path("out/_SUCCESS").exists());
    sandbox.rjob("apply").success().stdout_has("No changes");
}

#[test]
fn a_closed_pipe_is_quiet_and_changes_no_outcome() {
    let sandbox = copy_project();
    let into_closed_pipe = |arguments: &str| {
        let (_, writer) = std::io::pipe().unwrap();
        let output = sandbox.command(arguments).stdout(writer).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(into_closed_pipe("apply --yes").0, Some(0));
    assert!(sandbox.path("out/_SUCCESS").exists());
    let commands = "--help, plan, plan --format json, cat, schema, render, render --format json, \
        status, history, graph, validate, doctor, clean, completions bash";
    for arguments in commands.split(", ") {
        assert_eq!(into_closed_pipe(arguments), (Some(0), String::new()), "{arguments}");
    }
}
