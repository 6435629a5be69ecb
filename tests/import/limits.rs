//! Input that is huge, hostile or damaged is refused or read, and never crashes.

use rjob::import::Syntax;

use crate::support::Sandbox;
use crate::{import, job_conf, oozie, shell};

#[test]
fn input_past_a_limit_is_refused() {
    let entities =
        (1..12).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10)));
    let doctype = format!("<!DOCTYPE x [<!ENTITY e0 'ha'>{}]>", entities.collect::<String>());
    let nested =
        |open: &str, close: &str| format!("{}{}", open.repeat(20_000), close.repeat(20_000));
    let launch = "\nhadoop jar x.jar\n";
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (format!("{doctype}<workflow-app name='&e11;'/>"), "DOCTYPE"),
        (format!("{doctype}<configuration>&e11;</configuration>"), "entities exceed"),
        ("<configuration><include href='file'/></configuration>".to_owned(), "includes itself"),
        (format!("<workflow-app>{}</workflow-app>", nested("<a>", "</a>")), "nest deeper"),
        (format!("<workflow-app>{}</workflow-app>", "<a/>".repeat(200_001)), "nodes"),
        (" ".repeat(17 << 20), "larger than the limit"),
        (nested("$(", ")") + launch, "nest deeper"),
        (nested("${a:-", "}") + launch, "nest deeper"),
        (nested("( ", ") ") + launch, "nest deeper"),
        (nested("if a; then ", "fi; ") + launch, "nest deeper"),
        (format!("[[ {}a ]]{launch}", "a && ".repeat(20_000)), "500 words"),
        (format!("[[ {}a ]]{launch}", "! ".repeat(20_000)), "500 words"),
        (format!("{}hadoop jar x.jar $x", "x=$x$x; x=${x//a/b}\n".repeat(80)), "too many"),
        (format!("{}hadoop jar x.jar $x", "if a; then x=$x$x; fi\n".repeat(80)), "too many"),
        (format!("f() {{ f; }}; f{launch}"), "nests calls"),
        (format!(". ./file{launch}"), "nests calls"),
        (format!("a=x; for i in {{1..40}}; do a=$a$a; done{launch}"), "longer than 1 MB"),
        (format!("for a in {{1..999}}; do for b in {{1..999}}; do :; done; done{launch}"), "steps"),
    ] {
        let error = import(sandbox.write("file", &text), "file", Syntax::Toml, None).unwrap_err();
        assert!(error.message.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn properties_that_refer_to_themselves_or_explode_are_refused() {
    let doubling = (1..19).map(|n| format!("p{n}={}\n", format!("${{p{}}}", n - 1).repeat(10)));
    let doubling =
        format!("p0={}\n{}source=${{p18}}", "x".repeat(10_000), doubling.collect::<String>());
    let sandbox = Sandbox::new();
    sandbox.write("workflow.xml", oozie::WORKFLOW);
    for (properties, cause) in [("source=${source}", "refer to themselves"), (&doubling, "32 MB")] {
        sandbox.write("job.properties", properties);
        let error = import(&sandbox, "workflow.xml", Syntax::Toml, None).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

const PIECES: &[&str] = &[
    "$",
    "${",
    "}",
    "$(",
    ")",
    "((",
    "`",
    "'",
    "\"",
    "\\",
    "\n",
    ";",
    "&",
    "|",
    "<<E\n",
    "#",
    "{1..3}",
    "{{",
    "~",
    "é",
    "\u{1}",
    "%",
    ",",
    "=",
    "-",
    "-D",
    " ",
    "/",
    "<",
    ">",
    "&amp;",
    "&#x100000;",
    "0",
    "99999999999999999999",
    "9223372036854775807",
    "-1",
    "${YEAR}",
    "${0:1}",
    "$@",
    "*",
];

fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..12));
        let piece = match random.u8(..4) {
            0 => String::new(),
            1 => text[start..end].repeat(2),
            _ => PIECES[random.usize(..PIECES.len())].to_owned(),
        };
        let end = if random.bool() { start } else { end };
        text.replace_range(start..end, &piece);
    }
    text
}

#[test]
fn damaged_files_give_an_error_or_a_manifest_that_parses() {
    let past_run = job_conf::past_run();
    let files = [
        ("run.sh", shell::NIGHTLY),
        ("job.xml", &past_run),
        ("workflow.xml", oozie::WORKFLOW),
        ("coordinator.xml", oozie::COORDINATOR),
        ("job.properties", oozie::PROPERTIES),
    ];
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    let mut random = fastrand::Rng::with_seed(9);
    for (name, text) in files {
        let mut read = 0;
        for _ in 0..200 {
            let damaged = mutate(text, &mut random);
            sandbox.write(name, &damaged);
            let syntax = if random.bool() { Syntax::Toml } else { Syntax::Yaml };
            let Ok(imported) = import(&sandbox, name, syntax, None) else { continue };
            let parses = match syntax {
                Syntax::Toml => toml::from_str::<toml::Value>(&imported.manifest).is_ok(),
                Syntax::Yaml => {
                    serde_yaml::from_str::<serde_yaml::Value>(&imported.manifest).is_ok()
                }
            };
            assert!(parses, "{damaged}\n{}", imported.manifest);
            read += 1;
        }
        assert!(read > 10, "{name} was read {read} times");
        sandbox.write(name, text);
    }
}
