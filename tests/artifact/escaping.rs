//! Words and environment values, through streaming's splitting and a real bash.

use std::process::Command;

use proptest::prelude::*;
use rjob::job::{JobKind, Program};
use rjob::translate::{command, env};

use crate::fixture::{Loaded, seeded};
use crate::support::{Outcome, Sandbox};

fn awkward() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a",
        "HOME",
        " ",
        "'",
        "\"",
        "$",
        "`",
        "\\",
        ",",
        "\n",
        "\r",
        "\t",
        "{",
        "}",
        "<",
        ">",
        "<CPS>",
        "<LOG_DIR>",
        "=",
        "!",
        "é",
        "%",
        "+",
        ";",
        "*",
        "~",
        "(",
        "#",
        "\u{1}",
        "-",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..7).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_line_splits_as_streaming_splits_it() {
    assert_eq!(
        command::split(r#"awk  '{print "a b"}' x"y 'z"w"#),
        ["awk", "{print \"a b\"}", "x", "y 'z", "w"]
    );
    assert_eq!(command::split("a\\ b '' c\td 'open e"), ["a\\", "b", "c\td", "open e"]);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn env_values_survive_the_launch_script(values in prop::collection::vec(awkward(), 20)) {
        let rewritten = regex::Regex::new(r"\$[A-Za-z_{]|\{\{|\}\}|<[A-Z_]+>").unwrap();
        let mut script = String::new();
        for escaped in values.iter().map(|value| env::escape(value)) {
            prop_assert!(!escaped.is_empty() && !rewritten.is_match(&escaped), "{escaped}");
            script += &format!("export V=\"{escaped}\"\nprintf '%s\\0' \"$V\"\n");
        }
        let printed = Outcome::of(Command::new("bash").args(["-c", &script])).success().stdout;
        prop_assert_eq!(printed.split_terminator('\0').collect::<Vec<_>>(), values);
    }

    #[test]
    fn words_and_env_reach_a_command(
        words in prop::collection::vec(awkward(), 1..4),
        value in prop::option::of(awkward()),
    ) {
        let sandbox = Sandbox::new();
        sandbox.script("show.sh", "#!/bin/sh\nprintf '%s\\0' \"$V\" \"$@\"\n");
        let mut loaded = Loaded::one(&sandbox, "files = 'show.sh'\nstreaming = { mapper = 'cat' }");
        let job = &mut loaded.project.jobs[0];
        let JobKind::Streaming(streaming) = &mut job.kind else { unreachable!() };
        streaming.mapper = Some(Program::Words([&["./show.sh".to_owned()], &*words].concat()));
        job.env.extend(value.clone().map(|value| ("V".to_owned(), value)));

        let conf = loaded.conf();
        let encoded = conf.get("stream.map.streamprocessor").unwrap();
        let (line, _) = url::form_urlencoded::parse(encoded.as_bytes()).next().unwrap();
        let argv = command::split(&line);
        let added = conf.get("stream.addenvironment").unwrap().split(' ');
        let mut child = sandbox.program("env");
        let printed = Outcome::of(child.args(added).args(&argv)).success().stdout;
        let expected = [&[value.unwrap_or_default()], &*words].concat();
        prop_assert_eq!(printed.split_terminator('\0').collect::<Vec<_>>(), expected);
    }
}
