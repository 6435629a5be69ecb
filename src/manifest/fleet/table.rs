//! The rows of a CSV file, as spreadsheets save them.

use std::sync::Arc;

use itertools::Itertools as _;

use super::{MAX_JOBS, too_many_jobs};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::manifest::decode::suggest;
use crate::manifest::template::Row;
use crate::manifest::tree::{Entry, Node, ScalarKind};

const DELIMITERS: [u8; 4] = *b"|\t;,";

/// Reads each row as a table of its columns. Also gives the column that `key` names, or the first.
pub(super) fn read(
    source: &Arc<Source>,
    key: Option<(String, &Span)>,
) -> Result<(Vec<Node>, Arc<str>), Diagnostic> {
    let mut lines = lines(source);
    let Some(header) = lines.next().transpose()? else {
        let help = "its first row must name the columns";
        return Err(error("the file is empty", &source.span(0..0)).with_help(help));
    };
    let columns = columns(&header)?;
    let named = || columns.iter().filter(|column| !column.is_empty());
    let key = match key {
        None => named().next().cloned().unwrap_or_default(),
        Some((key, span)) => {
            let wanted = Row::column_name(&key);
            named().find(|column| ***column == wanted).cloned().ok_or_else(|| {
                let message = format!("the header at {} has no column `{key}`", header.span);
                let known = suggest(&wanted, named().map(|column| &**column)).unwrap_or_default();
                error(message, span).with_help(known).with_label("the header must be the first row")
            })?
        }
    };
    let mut rows = Vec::new();
    for line in lines {
        if rows.len() == MAX_JOBS {
            return Err(too_many_jobs(&header.span));
        }
        rows.push(row(&line?, &header, &columns)?);
    }
    Ok((rows, key))
}

fn error(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("csv", message).at(span)
}

struct Line {
    cells: csv::StringRecord,
    span: Span,
}

/// The rows that are not empty, with their cells trimmed.
fn lines(source: &Arc<Source>) -> impl Iterator<Item = Result<Line, Diagnostic>> {
    let (start, delimiter) = dialect(source.text());
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(&source.text().as_bytes()[start..]);
    let lines = std::iter::from_fn(move || {
        let (mut cells, from) = (csv::StringRecord::new(), reader.position().byte() as usize);
        let result = reader.read_record(&mut cells);
        let raw = source.span(start + from..start + reader.position().byte() as usize);
        let first = raw.range().end - raw.text().trim_start_matches(['\r', '\n']).len();
        let span = source.span(first..first + raw.text().trim_matches(['\r', '\n']).len());
        let has_open_quote =
            span.text().contains(['\r', '\n']) && span.text().matches('"').count() % 2 == 1;
        match result {
            Ok(false) => None,
            Ok(true) if has_open_quote => Some(Err(error("a quote is not closed", &span))),
            Ok(true) => Some(Ok(Line { cells: cells.iter().map(clean).collect(), span })),
            Err(cause) => Some(Err(error(cause.to_string(), &span))),
        }
    });
    lines.filter_ok(|line| line.cells.iter().any(|cell| !cell.is_empty()))
}

/// A cell without the white space, seen or unseen, that typing and pasting leave around it.
fn clean(cell: &str) -> &str {
    let trimmed = cell.trim_matches(|c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c));
    // To the reader, a quote after a space is part of the value.
    let quoted = trimmed.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    quoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed)
}

/// Where the rows start, and the delimiter: as Excel's `sep=` line says, or else the header's commonest.
fn dialect(text: &str) -> (usize, u8) {
    let header = text.split(['\r', '\n']).find(|line| !line.trim().is_empty()).unwrap_or_default();
    if let [b's', b'e', b'p', b'=', delimiter] = header.as_bytes() {
        return (text.find(header).unwrap_or_default() + header.len(), *delimiter);
    }
    let unquoted = header.split('"').step_by(2).collect::<String>();
    let count = |delimiter: &u8| unquoted.matches(char::from(*delimiter)).count();
    (0, DELIMITERS.into_iter().max_by_key(count).unwrap_or(b','))
}

fn columns(header: &Line) -> Result<Vec<Arc<str>>, Diagnostic> {
    let columns: Vec<Arc<str>> =
        header.cells.iter().map(|it| Row::column_name(it).into()).collect();
    match columns.iter().filter(|column| !column.is_empty()).duplicates().next() {
        Some(twice) => Err(error(format!("two columns are called `{twice}`"), &header.span)),
        None => Ok(columns),
    }
}

fn row(line: &Line, header: &Line, columns: &[Arc<str>]) -> Result<Node, Diagnostic> {
    let Line { cells, span } = line;
    let is_named = |index: usize| columns.get(index).is_some_and(|column| !column.is_empty());
    if let Some(index) = cells.iter().positions(|cell| !cell.is_empty()).find(|at| !is_named(*at)) {
        let message = format!("column {} has no name in the header at {}", index + 1, header.span);
        let help =
            "the header must be the first row, and a cell that holds the delimiter needs quotes";
        return Err(error(message, span).with_help(help));
    }
    if let Some(column) = columns.iter().skip(cells.len()).find(|column| !column.is_empty()) {
        let help = "give each row a cell for every column, and remove notes and totals";
        return Err(
            error(format!("the row ends before the column `{column}`"), span).with_help(help)
        );
    }
    if *cells == header.cells {
        return Err(error("the header is repeated here", span).with_help("remove this row"));
    }
    let entries = columns.iter().zip(cells).filter(|(column, _)| !column.is_empty());
    let entries = entries.map(|(column, cell)| Entry {
        key: Arc::clone(column),
        key_span: header.span.clone(),
        node: Node::scalar(ScalarKind::of_bare(cell), cell, span),
    });
    Ok(Node::table(entries.collect::<Vec<_>>(), span))
}
