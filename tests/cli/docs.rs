//! The README and the guide are run as a reader would follow them.

use std::fs;
use std::path::Path;

use itertools::Itertools as _;
use regex::Regex;
use snapbox::assert_data_eq;

use crate::help::assert_parses;
use crate::support::{Outcome, Sandbox};
use crate::{repository, timeless};

fn read(page: &str) -> String {
    fs::read_to_string(repository(page)).unwrap()
}

/// The words after the opening fence, and the text, of each block of code.
fn blocks(page: &str) -> Vec<(String, String)> {
    let block = Regex::new(r"(?ms)^```([^\n]*)\n(.*?)^```$").unwrap();
    block
        .captures_iter(&read(page))
        .map(|block| (block[1].to_owned(), block[2].to_owned()))
        .collect()
}

/// Writes each block that has a `title` to that file, and runs each `console` block. In its output a
/// line `...` stands for any lines, and `[..]` for any text. An `sh` block needs the reader's own
/// cluster or machine, so its commands are only parsed. Returns how many commands ran.
fn follow(page: &str, sandbox: Sandbox) -> usize {
    let binaries = Path::new(env!("CARGO_BIN_EXE_rjob")).parent().unwrap();
    let sandbox = sandbox.with_env("BINARIES", binaries);
    let mut ran = 0;
    for (language, text) in blocks(page) {
        if let Some(file) = language.split("title=").nth(1) {
            sandbox.write(file.trim_matches('"'), text);
        } else if language == "sh" {
            text.lines().filter(|line| line.contains("rjob ")).for_each(assert_parses);
        } else if language == "console" {
            for step in format!("\n{}", text.trim_end()).split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let script = format!("PATH=$BINARIES:$PATH; exec 2>&1; {command}");
                let outcome = Outcome::of(sandbox.program("bash").args(["-c", &script]));
                let outcome = outcome.exits(i32::from(shown.contains("error")));
                assert_data_eq!(anonymous(outcome.stdout.trim_end()), anonymous(shown.trim_end()));
                ran += 1;
            }
        }
    }
    ran
}

fn anonymous(text: &str) -> String {
    Regex::new(r"(last run.*) \(.*\)").unwrap().replace_all(&timeless(text), "$1").into_owned()
}

#[test]
fn the_readme_runs_in_a_fresh_clone() {
    let clone = Sandbox::new();
    clone.copy(repository("examples/streaming"), "examples/streaming");
    // A developer may have followed the README in this checkout.
    fs::remove_dir_all(clone.path("examples/streaming/out")).ok();
    assert!(follow("README.md", clone) >= 2);
}

#[test]
fn the_guide_runs_in_an_empty_folder() {
    assert!(follow("docs/guide.md", Sandbox::new()) >= 10);
}

#[test]
fn the_readme_shows_a_manifest_and_a_plan_of_the_guide() {
    let guide = read("docs/guide.md");
    let quoted = blocks("README.md")
        .into_iter()
        .filter(|(language, _)| language == "text" || language == "toml");
    assert_eq!(quoted.map(|(_, text)| guide.contains(&text)).collect_vec(), [true, true]);
}

#[test]
fn the_readme_lists_every_page_and_no_link_is_dead() {
    let names = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display())).collect_vec();
    let readme = read("README.md");
    assert_eq!(pages.iter().filter(|page| !readme.contains(*page)).collect_vec(), [""; 0]);
    let link = Regex::new(r"\]\(([\w./-]+)(#[\w-]+)?\)").unwrap();
    for page in pages.iter().map(String::as_str).chain(["README.md"]) {
        for target in link.captures_iter(&read(page)) {
            assert!(
                repository(page).with_file_name(&target[1]).exists(),
                "{page} links to {}",
                &target[1]
            );
        }
    }
}

#[test]
fn the_pre_commit_hook_runs_a_real_command() {
    let hooks: serde_json::Value = serde_yaml::from_str(&read(".pre-commit-hooks.yaml")).unwrap();
    let arguments = hooks[0]["entry"].as_str().unwrap().strip_prefix("rjob ").unwrap();
    let sandbox = crate::copy_project();
    sandbox.rjob(arguments).success();
    sandbox.replace("rjob.toml", "output", "outptu").rjob(arguments).failure();
}
