//! The README and the guide are run as a reader would follow them.

use std::fs;

use itertools::Itertools as _;
use regex::Regex;
use snapbox::assert_data_eq;

use crate::support::{Outcome, Sandbox};
use crate::{repository, shell_line, timeless};

/// The README and all of `docs/`.
pub fn pages() -> Vec<String> {
    let names = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display()));
    pages.chain(["README.md".to_owned()]).sorted().collect()
}

fn read(page: &str) -> String {
    fs::read_to_string(repository(page)).unwrap()
}

/// The words after the opening fence, and the text, of each block of code.
pub fn blocks(page: &str) -> Vec<(String, String)> {
    let block = Regex::new(r"(?ms)^```([^\n]*)\n(.*?)^```$").unwrap();
    block
        .captures_iter(&read(page))
        .map(|block| (block[1].to_owned(), block[2].to_owned()))
        .collect()
}

/// Writes each block that has a `title` to that file, and runs each `console` block. In its output a
/// line `...` stands for any lines, and `[..]` for any text. Returns how many commands ran.
fn follow(page: &str, sandbox: &Sandbox) -> usize {
    let mut ran = 0;
    for (language, text) in blocks(page) {
        if let Some(file) = language.split("title=").nth(1) {
            sandbox.write(file.trim_matches('"'), text);
        } else if language == "console" {
            for step in format!("\n{}", text.trim_end()).split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let outcome =
                    Outcome::of(sandbox.program("bash").args(["-c", &shell_line(command)]));
                let outcome = outcome.exits(i32::from(shown.contains("error")));
                assert_data_eq!(timeless(outcome.stdout.trim_end()), timeless(shown.trim_end()));
                ran += 1;
            }
        }
    }
    ran
}

#[test]
fn the_readme_runs_in_an_empty_folder() {
    assert!(follow("README.md", &Sandbox::new()) >= 4);
}

#[test]
fn the_guide_runs_in_an_empty_folder() {
    assert!(follow("docs/guide.md", &Sandbox::new()) >= 10);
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
    let (pages, readme) = (pages(), read("README.md"));
    assert_eq!(pages.iter().filter(|page| !readme.contains(*page)).collect_vec(), ["README.md"]);
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    for page in &pages {
        for found in link.captures_iter(&read(page)) {
            let file = match &found[1] {
                "" => repository(page),
                other => repository(page).with_file_name(other),
            };
            let has_heading = |wanted: regex::Match<'_>| {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().filter_map(anchor).any(|anchor| anchor == wanted.as_str())
            };
            assert!(file.exists() && found.get(2).is_none_or(has_heading), "{page}: {}", &found[0]);
        }
    }
}

/// The name by which GitHub links to a line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', ""))
}

#[test]
fn the_pre_commit_hook_runs_a_real_command() {
    let hooks: serde_json::Value = serde_yaml::from_str(&read(".pre-commit-hooks.yaml")).unwrap();
    let arguments = hooks[0]["entry"].as_str().unwrap().strip_prefix("rjob ").unwrap();
    let sandbox = crate::copy_project();
    sandbox.rjob(arguments).success();
    sandbox.replace("rjob.toml", "output", "outptu").rjob(arguments).failure();
}
