//! What a Python script shows without being run.

use std::path::Path;

use itertools::Itertools as _;

/// Words that may follow the name `print` in Python 3.
const OPERATORS: [&str; 9] = ["and", "as", "else", "for", "if", "in", "is", "not", "or"];

/// The facts of a Python script.
#[derive(Debug, Default)]
pub struct Python {
    /// The files and folders beside it that it always imports, such as `util.py`.
    pub own_modules: Vec<String>,
    /// Whether it changes where modules are looked for.
    pub edits_path: bool,
    /// The first line with Python 2's `print` statement, counted from 1.
    pub print_statement: Option<usize>,
}

impl Python {
    pub(super) fn read(text: &str, folder: &Path) -> Self {
        let mut facts = Self {
            edits_path: text.contains("sys.path") || text.contains("addsitedir"),
            ..Self::default()
        };
        for (number, line) in code_lines(text) {
            if facts.print_statement.is_none() && is_print_statement(line) {
                facts.print_statement = Some(number);
            }
            let candidates = imports(line)
                .into_iter()
                .flat_map(|name| [(format!("{name}.py"), ""), (name.to_owned(), "/__init__.py")]);
            let present =
                candidates.filter(|(name, marker)| folder.join([name, *marker].concat()).is_file());
            facts.own_modules.extend(present.map(|(name, _)| name));
        }
        facts.own_modules = facts.own_modules.into_iter().unique().collect();
        facts
    }
}

/// The lines that do not start inside a string, with their numbers.
fn code_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut open: Option<&'static str> = None;
    (1..).zip(text.lines()).filter(move |(_, line)| {
        let starts_in_code = open.is_none();
        let mut rest = line.as_bytes();
        while let [first, ..] = rest {
            let quotes = ["\"\"\"", "'''", "\"", "'"];
            let quote = quotes.into_iter().find(|quote| {
                rest.starts_with(quote.as_bytes()) && open.is_none_or(|open| open == *quote)
            });
            let length = match (first, quote) {
                (b'#', _) if open.is_none() => break,
                (b'\\', _) => 2,
                (_, Some(quote)) => {
                    open = open.xor(Some(quote));
                    quote.len()
                }
                _ => 1,
            };
            rest = rest.get(length..).unwrap_or_default();
        }
        open = open.filter(|quote| quote.len() == 3 || line.ends_with('\\'));
        starts_in_code
    })
}

fn is_print_statement(line: &str) -> bool {
    let Some(rest) = line.trim_start().strip_prefix("print") else { return false };
    let operand = rest.trim_start();
    let word = operand.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    operand.starts_with(['"', '\''])
        || rest.starts_with(' ') && !word.is_empty() && !OPERATORS.contains(&word)
}

/// The top-level names that an unindented line imports.
fn imports(line: &str) -> Vec<&str> {
    let code = line.split(['#', ';']).next().unwrap_or_default();
    let modules = match (code.strip_prefix("import "), code.strip_prefix("from ")) {
        (Some(list), _) => list.split(',').collect(),
        (_, Some(module)) => vec![module],
        _ => Vec::new(),
    };
    let names = modules.into_iter().filter_map(|module| module.trim().split(['.', ' ']).next());
    names.filter(|name| !name.is_empty()).collect()
}
