//! Text for people to read. Whatever goes into it is escaped, so only rjob can steer the terminal.

use std::borrow::Cow;
use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};

/// Something that went well, or is added.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// Something that changes, or a doubt.
pub const CHANGED: Style = AnsiColor::Yellow.on_default();
/// Something that failed, or is removed.
pub const BAD: Style = AnsiColor::Red.on_default();
/// Something that is under way or awaited, or a hint.
pub const PENDING: Style = AnsiColor::Cyan.on_default();
/// A heading or a name.
pub const STRONG: Style = Style::new().bold();
/// A detail.
pub const FAINT: Style = Style::new().dimmed();
/// No style.
pub const PLAIN: Style = Style::new();

/// Styled text. Any string converts to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text(Vec<(Style, String)>);

impl Text {
    /// `text` in one style.
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        Self(vec![(style, escape(text.as_ref()).into_owned())])
    }

    /// Appends more text.
    pub fn push(&mut self, more: impl Into<Text>) -> &mut Self {
        self.0.extend(more.into().0);
        self
    }

    /// Appends `text` in a style.
    pub fn paint(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.push(Self::styled(style, text))
    }

    /// Appends more text and a line break.
    pub fn line(&mut self, more: impl Into<Text>) -> &mut Self {
        self.push(more).push("\n")
    }

    /// This text followed by more.
    pub fn and(mut self, more: impl Into<Text>) -> Self {
        self.push(more);
        self
    }

    /// The number of characters.
    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.chars().count()).sum()
    }

    /// The text, with terminal escapes for its styles if `color` is set.
    pub fn render(&self, color: bool) -> String {
        let mut rendered = String::new();
        for (style, text) in &self.0 {
            let style = if color && !text.is_empty() { *style } else { PLAIN };
            let _ = write!(rendered, "{style}{text}{style:#}");
        }
        rendered
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        Self::styled(PLAIN, text)
    }
}

/// Whether a character could steer a terminal, or reorder what it shows.
pub(super) fn is_unprintable(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || c.is_control() && !matches!(c, '\n' | '\t')
}

/// Spells unprintable characters as a manifest would: `\u0001`. Line breaks and tabs stay.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.replace("\r\n", "\n").chars() {
        if is_unprintable(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Spells line breaks and tabs too, for a value that must stay on its line.
pub fn one_line(text: &str) -> String {
    escape(&text.replace('\r', "\\r").replace('\n', "\\n").replace('\t', "\\t")).into_owned()
}

/// Rows whose cells line up.
#[derive(Debug, Default)]
pub struct Table {
    rows: Vec<Vec<Text>>,
}

impl Table {
    /// A cell wider than this pushes its own row out, and not the whole column.
    const WIDEST_ALIGNED: usize = 60;

    /// A table with a row of headings.
    pub fn with_headings<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        let headings = headings.into_iter().map(|heading| Text::styled(STRONG, heading));
        Self { rows: vec![headings.collect()] }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Text>>) {
        let mut cells: Vec<Text> = cells.into_iter().map(Into::into).collect();
        while cells.pop_if(|cell| cell.width() == 0).is_some() {}
        self.rows.push(cells);
    }

    /// Each row as a line, with no line break.
    pub fn into_lines(self) -> impl Iterator<Item = Text> {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            let padded = &row[..row.len().saturating_sub(1)];
            for (width, cell) in widths.iter_mut().zip(padded) {
                if cell.width() <= Self::WIDEST_ALIGNED {
                    *width = cell.width().max(*width);
                }
            }
        }
        self.rows.into_iter().map(move |row| {
            let (mut line, mut gap) = (Text::default(), 0);
            for (cell, width) in row.into_iter().zip(&widths) {
                line.push(" ".repeat(gap));
                gap = width.saturating_sub(cell.width()) + 2;
                line.push(cell);
            }
            line
        })
    }
}

impl From<Table> for Text {
    fn from(table: Table) -> Self {
        table.into_lines().fold(Self::default(), |text, line| text.and(line).and("\n"))
    }
}
