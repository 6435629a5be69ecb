//! Reading Hadoop's command-line options.

use rjob::hadoop::options::{Flag, Parser, parse};

fn read(line: &str, parser: Parser) -> Vec<(Option<Flag>, String)> {
    let words = shlex::split(line).unwrap();
    parse(&words, parser).iter().map(|found| (found.flag, found.value.to_owned())).collect()
}

fn owned(expected: &[(Option<Flag>, &str)]) -> Vec<(Option<Flag>, String)> {
    expected.iter().map(|(flag, value)| (*flag, (*value).to_owned())).collect()
}

#[test]
fn generic_options_end_at_the_first_other_word() {
    assert_eq!(
        read("-D a=1 -Db=x=y -libjars=l.jar --files f -input -D c=3", Parser::Generic),
        owned(&[
            (Some(Flag::Define), "a=1"),
            (Some(Flag::Define), "b=x=y"),
            (Some(Flag::Libjars), "l.jar"),
            (Some(Flag::Files), "f"),
            (None, "-input"),
            (None, "-D"),
            (None, "c=3"),
        ])
    );
}

#[test]
fn streaming_takes_lists_switches_and_old_spellings() {
    assert_eq!(
        read(
            "-input a b -lazyOutput -jobconf k=v -mapper 'cut -f1' stray -output",
            Parser::Streaming
        ),
        owned(&[
            (Some(Flag::Input), "a"),
            (Some(Flag::Input), "b"),
            (Some(Flag::LazyOutput), ""),
            (Some(Flag::Define), "k=v"),
            (Some(Flag::Mapper), "cut -f1"),
            (None, "stray"),
            (Some(Flag::Output), ""),
        ])
    );
}

#[test]
fn options_are_written_in_their_current_spelling() {
    assert_eq!([Flag::Define, Flag::FileSystem].map(Flag::spelling), ["-D", "-fs"]);
}
