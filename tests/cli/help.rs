//! Help, the command reference, completions and man pages, which all come from one definition.

use std::fmt::Write as _;

use clap::{Arg, Command, CommandFactory as _, Parser as _};
use itertools::Itertools as _;
use rjob::cli::args::Cli;
use snapbox::{Data, assert_data_eq};

use crate::repository;
use crate::support::{Outcome, Sandbox};

/// Asserts that a line of shell, up to its first pipe or redirection, is a command that rjob takes.
#[track_caller]
pub fn assert_parses(line: &str) {
    let words = shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes in `{line}`"));
    let words = words.into_iter().skip_while(|word| word != "rjob");
    let words =
        words.take_while(|word| !word.starts_with(['|', '>', '&']) && !word.starts_with("2>"));
    if let Err(error) = Cli::try_parse_from(words) {
        panic!("`{line}`: {error}");
    }
}

fn examples(command: &Command) -> Vec<String> {
    let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = after.lines().skip_while(|line| *line != "Examples:").skip(1);
    lines.map_while(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

#[test]
fn every_help_has_examples_that_parse_and_fit_80_columns() {
    let rjob = Cli::command();
    rjob.clone().debug_assert();
    for command in rjob.get_subcommands().chain([&rjob]) {
        let examples = examples(command);
        let is_shown = examples.iter().any(|line| line.contains(command.get_name()));
        assert!(is_shown, "{command} has no example");
        for line in examples {
            assert_parses(&line);
            assert!(line.len() <= 78, "`{line}` would wrap");
        }
        for argument in command.get_arguments() {
            assert!(
                argument.get_help().is_some(),
                "{command} does not explain {}",
                argument.get_id()
            );
        }
    }
}

fn options<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
        let mut meaning = argument.get_help().unwrap().to_string();
        if argument.get_action().takes_values() {
            let values = argument.get_possible_values();
            let values = values.iter().map(|value| format!("`{}`", value.get_name())).join(", ");
            meaning.extend((!values.is_empty()).then(|| format!(". One of {values}")));
            let default = argument.get_default_values().first();
            meaning.extend(default.map(|value| format!(". Default: `{}`", value.display())));
            meaning.extend(argument.get_env().map(|name| format!(". Also `{}`", name.display())));
        }
        format!("| `{short}{argument}` | {} |\n", meaning.replace('|', "\\|"))
    };
    match arguments.filter(|argument| !argument.is_hide_set()).map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("| Argument | Meaning |\n| --- | --- |\n{rows}\n"),
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut rjob = Cli::command().disable_help_subcommand(true);
    rjob.build();
    let mut page = "<!-- Generated from the code by tests/cli/help.rs. -->\n\n# Commands\n\n\
        Results go to stdout, and progress and findings to stderr. [Plans](plans.md) has the exit codes.\n\n\
        ## Options of every command\n\n"
        .to_owned();
    page += &options(rjob.get_arguments().filter(|argument| argument.is_global_set()));
    for command in rjob.get_subcommands() {
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        let own = command
            .get_arguments()
            .filter(|argument| !argument.is_global_set() && argument.get_id() != "help");
        let (options, examples) = (options(own), examples(command).join("\n"));
        write!(page, "## rjob {command}\n\n{about}\n\n{options}```sh\n{examples}\n```\n\n")
            .unwrap();
    }
    page.pop();
    assert_data_eq!(page, Data::read_from(&repository("docs/commands.md"), None).raw());
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("rjob.bash", sandbox.rjob("completions bash").success().stdout);
    let script = "source ./rjob.bash; COMP_WORDS=(rjob apply --max); COMP_CWORD=2; \
        _rjob rjob --max apply; echo ${COMPREPLY[@]}";
    let completed = Outcome::of(sandbox.program("bash").args(["-c", script])).success();
    assert_eq!(completed.stdout, "--max-reruns\n");
    sandbox.rjob("completions").failure().stderr_has("SHELL");
}

#[test]
fn every_command_has_a_man_page_with_examples() {
    let sandbox = Sandbox::new();
    sandbox.rjob("completions --man man/man1").success();
    let pages =
        Cli::command().get_subcommands().map(|command| format!("rjob-{command}")).collect_vec();
    for page in pages.iter().map(String::as_str).chain(["rjob"]) {
        assert!(
            sandbox.read(&format!("man/man1/{page}.1")).contains(".SH EXAMPLES\n.nf\n"),
            "{page}"
        );
    }
}
