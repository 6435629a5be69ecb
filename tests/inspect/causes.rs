//! Explaining a failure from a program's output.

use rjob::engine::inspect::{explain_command, explain_text, strip_escapes};

#[test]
fn the_root_of_a_chain_of_exceptions_is_named() {
    let cause = explain_text(
        "2027-01-02 07:00:00,000 WARN retry: java.net.ConnectException: refused\n\
         Exception in thread \"main\" java.lang.RuntimeException: java.io.IOException: bad day\n\
         \tat com.acme.Main.main(Main.java:9)\n\
         Caused by: java.io.IOException: bad day\n\
         \tat com.acme.Days.parse(Days.java:31)\n\
         \t... 1 more\n",
    );
    assert_eq!(cause.summary, "the driver failed: java.io.IOException: bad day");
    let excerpt = "java.io.IOException: bad day\n\tat com.acme.Days.parse(Days.java:31)";
    assert_eq!((cause.excerpt.as_deref(), cause.key), (Some(excerpt), None));
}

#[test]
fn known_exceptions_name_the_key_to_change() {
    for (exception, key, words) in [
        ("OutOfMemoryError: Java heap space", "heapsize.client", "ran out of heap"),
        ("NoClassDefFoundError: com/acme/Geo", "libjars", "`com/acme/Geo`"),
        ("ClassNotFoundException: Class com.acme.A$B not found", "libjars", "`com.acme.A$B`"),
        (
            "NoSuchMethodError: 'void com.google.common.base.Preconditions.check()'",
            "properties.mapreduce.job.user.classpath.first",
            "Preconditions",
        ),
        (
            "UnsupportedClassVersionError: a/B has been compiled by a more recent version of the \
             Java Runtime (class file version 65.0)",
            "jar",
            "`a/B` was built for a newer Java",
        ),
    ] {
        let cause = explain_text(&format!("java.lang.{exception}\n\tat a.B.main(B.java:1)\n"));
        assert_eq!(cause.key.as_deref(), Some(key), "{cause:?}");
        assert!(cause.summary.contains(words) && cause.help.is_some(), "{cause:?}");
    }
}

#[test]
fn output_with_no_exception_is_quoted_without_its_secrets() {
    let cause = explain_text("connecting with password=hunter2\nUsage: grep <in> <out>\n\n");
    assert_eq!(cause.summary, "the driver failed: Usage: grep <in> <out>");
    assert!(!cause.excerpt.unwrap().contains("hunter2"));
}

#[test]
fn escapes_go_and_text_stays() {
    let log =
        "\x1b[1;31mré\x1b[0md\x1b]0;title\x07 \x1b]8;;http://a\x1b\\link\r\n1%\r2%\x08\tend\x1bc";
    assert_eq!(strip_escapes(log), "réd link\n1%\n2%\tend");
}

#[test]
fn no_output_leaves_a_control_character_in_a_cause() {
    let pieces = [
        "\x1b",
        "[",
        "]",
        "\x07",
        "\u{9b}",
        "31m",
        "\r",
        "\n",
        "é",
        "\u{202e}",
        "\tat ",
        "$1",
        " ",
        "a.BError: ",
        "Caused by: ",
        "Traceback (most recent",
        "No module named ",
        "\0",
    ];
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let output: String = (0..rng.usize(..30)).map(|_| rng.choice(pieces).unwrap()).collect();
        let cause = explain_text(&output);
        assert!(!cause.summary.contains('\n'), "{output:?}");
        let shown = cause.summary + &cause.excerpt.unwrap_or_default();
        let steers = |c: char| c == '\u{202e}' || c.is_control() && !"\n\t".contains(c);
        assert!(!shown.contains(steers), "{output:?}");
    }
}

#[test]
fn a_commands_last_words_decide() {
    let import = "Traceback (most recent call last):\n  File \"r.py\", line 1\n    import geo\n\
                  ModuleNotFoundError: No module named 'geo'\n";
    let cause = explain_command(false, 1, &format!("starting\n{import}reporter:status:done\n"));
    assert_eq!(cause.key.as_deref(), Some("files"));
    assert_eq!(cause.excerpt.as_deref(), Some(import.trim_end()));

    let cause = explain_command(true, 127, "map.sh: 3: jq: not found\n");
    assert_eq!(cause.summary, "a map task needs `jq`, which is not installed on its node");
    assert_eq!(explain_command(false, 137, "").key.as_deref(), Some("memory.reduce"));

    // Neither a complaint that it got over, nor its own "not found", is a missing program.
    for stderr in ["sh: 1: jq: not found\nbad record\n", "user 17: not found\n"] {
        let cause = explain_command(true, 3, stderr);
        assert!(
            cause.summary.starts_with("the command of a map task exited with 3: "),
            "{cause:?}"
        );
        assert_eq!(cause.key, None);
    }
}
