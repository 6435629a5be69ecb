//! Parsing globs, and the limits on them. `cluster::listing` checks what they match.

use rjob::hadoop::glob::{Glob, escape};
use rjob::hadoop::path::FsPath;

use crate::sample::pick;

fn parse(pattern: &str) -> Result<Glob, String> {
    Glob::parse(&FsPath::new(pattern)).map_err(|error| error.to_string())
}

#[test]
fn a_malformed_glob_says_what_is_wrong() {
    for (pattern, problem) in [
        ("/in/{a,b", "has a `{` with no `}`"),
        ("/in/[ab", "has a `[` with no `]`"),
        ("/in/[]", "has `]` inside"),
        ("/in/[?]", "which Hadoop misreads"),
        ("/in/[9-1]", "backward range"),
        (r"/in/a\", "ends in"),
        (r"/in\new*", "regular expression"),
    ] {
        let error = parse(pattern).unwrap_err();
        assert!(error.contains(problem), "{pattern}: {error}");
    }
}

#[test]
fn braces_past_the_limits_are_refused() {
    assert_eq!(parse(&"{/a,/b}".repeat(10)).unwrap().alternatives().len(), 1024);
    assert!(parse(&"{/a,/b}".repeat(40)).unwrap_err().contains("more than 100000 paths"));
    let nested = format!("{}a{}", "{".repeat(100_000), "}".repeat(100_000));
    assert!(parse(&nested).unwrap_err().contains("more than 32 deep"));
}

#[test]
fn matching_does_not_backtrack() {
    let glob = parse(&format!("{}b", "{a,a}*".repeat(60))).unwrap();
    let segment = &glob.alternatives()[0][0];
    assert!(!segment.matches(&"a".repeat(200)));
    assert!(segment.matches(&format!("{}b", "a".repeat(200))));
}

#[test]
fn any_text_parses_or_is_refused_and_matches_itself_once_escaped() {
    let mut rng = fastrand::Rng::with_seed(4);
    let alphabet: Vec<char> = r"ab*?[]{},\!^-é".chars().collect();
    for _ in 0..5000 {
        let text: String = (0..rng.usize(1..9)).map(|_| pick(&mut rng, &alphabet)).collect();
        if let Ok(glob) = parse(&format!("{text}/{text}")) {
            glob.alternatives().iter().flatten().for_each(|segment| _ = segment.matches(&text));
        }
        let escaped = parse(&escape(&text)).unwrap();
        assert_eq!(escaped.alternatives()[0][0].literal(), Some(text.as_str()));
    }
}
