//! The order of modules that docs/architecture.md gives, and what only `cli` may do.

use std::collections::BTreeMap;
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::repository;

/// Each module's row in the table.
fn rows() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Module")).skip(2);
    let first_cells = table.map_while(|line| line.split('|').nth(1));
    let modules = first_cells.enumerate().flat_map(|(row, cell)| {
        cell.split(',').map(move |name| (name.trim().trim_matches('`').to_owned(), row))
    });
    modules.collect()
}

/// The top module, path and code without comments of each file of the library.
fn sources() -> Vec<(String, String, String)> {
    let src = repository("src");
    let files = WalkDir::new(&src).min_depth(2).into_iter().map(Result::unwrap);
    let files = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "rs"));
    let source = |file: walkdir::DirEntry| {
        let path = file.path().strip_prefix(&src).unwrap().to_str().unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        (path.split('/').next().unwrap().to_owned(), path.to_owned(), itertools::join(code, "\n"))
    };
    files.map(source).collect()
}

#[test]
fn a_module_imports_only_from_the_rows_above() {
    let rows = rows();
    let import = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let first_name = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut imports = 0;
    let mut faults = Vec::new();
    for (module, path, code) in sources() {
        let own = rows.get(&module).unwrap_or_else(|| panic!("{module} is not in the table"));
        for found in import.captures_iter(&code) {
            for name in first_name.captures_iter(&found[1]) {
                imports += 1;
                if name[1] != module && rows.get(&name[1]).is_some_and(|row| row >= own) {
                    faults.push(format!("{path} imports {}", &name[1]));
                }
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were recognised");
    assert_eq!(faults, [""; 0]);
}

#[test]
fn only_the_command_line_prints_or_reads_the_environment() {
    let forbidden = Regex::new(
        r"\be?print(ln)?!|\bio::std(in|out|err)\b|\benv::(var|args|current_dir)|process::exit\b",
    )
    .unwrap();
    let users = sources().into_iter().filter(|(_, _, code)| forbidden.is_match(code));
    let (inside, outside): (Vec<_>, Vec<_>) =
        users.map(|(_, path, _)| path).partition(|path| path.starts_with("cli/"));
    assert!(inside.contains(&"cli/ui.rs".to_owned()));
    assert_eq!(outside, [""; 0]);
}
