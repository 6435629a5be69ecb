//! docs/checks.md lists the codes that the source gives its diagnostics, and no others.

use std::collections::BTreeSet;

use regex::Regex;

const CODE: &str = r#""([a-z][a-z0-9]*(?:-[a-z0-9]+)*)""#;

fn source() -> String {
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).into_iter();
    let paths = files.map(|entry| entry.unwrap().into_path());
    let rust = paths.filter(|path| path.extension().is_some_and(|suffix| suffix == "rs"));
    rust.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// The codes in the first column of the page's tables.
fn listed() -> BTreeSet<&'static str> {
    let rows = include_str!("../../docs/checks.md").lines().filter(|line| line.starts_with("| `"));
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect()
}

fn codes<'a>(pattern: &Regex, text: &'a str) -> BTreeSet<&'a str> {
    pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

#[test]
fn the_page_lists_every_code_and_no_other() {
    let (source, listed) = (source(), listed());
    // A code goes to a constructor, or to a function with a parameter `code`.
    let takes_code = Regex::new(r"fn (\w+)\([^{]*?\bcode: &'static str").unwrap();
    let names = takes_code.captures_iter(&source).map(|found| found[1].to_owned());
    let helpers: Vec<_> = names.filter(|name| name != "error" && name != "warning").collect();
    let call = format!(
        r#"(?:(?:Diagnostic|Self)::(?:error|warning)|[ .(](?:{}))\((?:[^"(),;]|\([^"()]*\))*?,?\s*{CODE},"#,
        helpers.join("|")
    );
    let call = Regex::new(&call).unwrap();
    let mut used = codes(&call, &source);
    // Or it is chosen first.
    let choice = Regex::new(r"let \(?code\b[^=;]*= (?:match|if) [^;]*;").unwrap();
    let chosen = Regex::new(&format!(r"(?:=> \(?|\{{ ){CODE}")).unwrap();
    used.extend(choice.find_iter(&source).flat_map(|statement| codes(&chosen, statement.as_str())));
    assert!(used.len() > 100, "{used:?}");

    let unlisted: Vec<_> = used.difference(&listed).collect();
    assert!(unlisted.is_empty(), "add these codes to docs/checks.md: {unlisted:?}");
    let stale: Vec<_> =
        listed.iter().filter(|code| !source.contains(&format!("\"{code}\""))).collect();
    assert!(stale.is_empty(), "remove these codes from docs/checks.md: {stale:?}");
}
