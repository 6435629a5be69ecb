//! Parses scripts and words, within limits that keep the parser quick and on its stack.

use std::path::PathBuf;
use std::sync::Arc;

use brush_parser::ast::{Program, SourceLocation};
use brush_parser::{ParseError, ParserOptions, Token};

use crate::diagnostic::{Diagnostic, Source, Span};
use crate::import::CORRECT_IT;
use crate::import::estate::File;

const SIZE_LIMIT: usize = 1 << 20;
/// How deep blocks may nest.
const BLOCK_LIMIT: usize = 32;
/// How deep parentheses, or the expansions within a word, may nest. The parser backtracks over these.
const BRACKET_LIMIT: usize = 8;
/// How many words `[[ ]]` may hold. The parser recurses for each operator.
const TEST_LIMIT: usize = 500;

/// A text to follow.
pub struct Script {
    pub path: PathBuf,
    source: Arc<Source>,
    /// For a text within a command, as under `eval`: the place of that command.
    pub within: Option<Span>,
}

impl Script {
    pub fn of_file(file: &File) -> Self {
        Self { path: file.path.clone(), source: Arc::clone(&file.source), within: None }
    }

    pub fn inner(&self, at: &Span) -> Self {
        let source = Arc::clone(&self.source);
        Self { path: self.path.clone(), source, within: Some(at.clone()) }
    }

    /// The place of a line, counted from 1, less its indentation.
    pub fn span(&self, line: usize) -> Span {
        if let Some(within) = &self.within {
            return within.clone();
        }
        let line = self.source.line(line);
        let end = line.range().end;
        self.source.span(end - line.text().trim_start().len()..end)
    }

    pub fn parse(&self, text: &str) -> Result<Program, Diagnostic> {
        let refuse = |line: usize, problem: &str| {
            let message =
                format!("cannot read {} as a shell script: {problem}", self.source.name());
            Diagnostic::error("import-syntax", message).at(&self.span(line)).with_help(CORRECT_IT)
        };
        if text.len() > SIZE_LIMIT {
            return Err(refuse(1, "it is larger than the limit of 1 MB"));
        }
        // A shell would take the CR for text. No script that was saved with it means that.
        let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n";
        if expansion_depth(&text) > BLOCK_LIMIT {
            return Err(refuse(1, &format!("its expansions nest deeper than {BLOCK_LIMIT}")));
        }
        let tokens = brush_parser::uncached_tokenize_str(&text, &options().tokenizer_options())
            .map_err(|error| refuse(usize::MAX, &error.to_string()))?;
        if let Some((token, problem)) = past_limit(&tokens) {
            return Err(refuse(token.location().start.line, &problem));
        }
        // Text that was copied from a web page or a terminal holds characters that do not show.
        let unseen = text.lines().position(|line| line.contains(['\u{a0}', '\u{1b}']));
        brush_parser::parse_tokens(&tokens, &options()).map_err(|error| match (error, unseen) {
            (_, Some(index)) => {
                refuse(index + 1, "this line has a no-break space or a colour code")
            }
            (ParseError::ParsingNear(position), _) => {
                refuse(position.line, "there is a syntax error")
            }
            _ => refuse(usize::MAX, "it ends before a block is closed"),
        })
    }
}

/// The parser fails on a long number after `~`, so tildes are left to the caller.
pub fn options() -> ParserOptions {
    ParserOptions { tilde_expansion_at_word_start: false, ..ParserOptions::default() }
}

/// The first and last line of a piece of syntax.
pub fn lines_of(node: &impl SourceLocation) -> (usize, usize) {
    node.location().map_or((1, 1), |span| (span.start.line, span.end.line))
}

/// Whether a word or an arithmetic expression is shallow enough to parse.
pub fn is_shallow(word: &str) -> bool {
    let mut depth = 0_usize;
    word.chars().all(|c| {
        depth =
            (depth + usize::from("({[".contains(c))).saturating_sub(usize::from(")}]".contains(c)));
        depth <= BRACKET_LIMIT
    })
}

/// How deep `$(` and `${` nest. The tokenizer recurses into each.
fn expansion_depth(text: &str) -> usize {
    let mut open = Vec::new();
    let (mut depth, mut deepest) = (0, 0);
    for (before, c) in " ".chars().chain(text.chars()).zip(text.chars()) {
        if "({[".contains(c) {
            open.push(before == '$');
            depth += usize::from(before == '$');
        } else if ")}]".contains(c) {
            depth -= usize::from(open.pop() == Some(true));
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn past_limit(tokens: &[Token]) -> Option<(&Token, String)> {
    let (mut blocks, mut brackets) = (0_usize, 0_usize);
    let (mut starts_command, mut test_start) = (true, None);
    for (index, token) in tokens.iter().enumerate() {
        let text = token.to_str();
        let is_operator = matches!(token, Token::Operator(..));
        match text {
            "(" if is_operator => brackets += 1,
            ")" if is_operator => brackets = brackets.saturating_sub(1),
            "if" | "for" | "while" | "until" | "case" | "{" | "coproc" if starts_command => {
                blocks += 1
            }
            "fi" | "done" | "esac" | "}" if starts_command => blocks = blocks.saturating_sub(1),
            "[[" if starts_command => test_start = test_start.or(Some(index)),
            "]]" => test_start = None,
            _ => {}
        }
        let keywords =
            ["if", "while", "until", "then", "do", "else", "elif", "{", "!", "time", "coproc"];
        let follows_function = index > 0 && tokens[index - 1].to_str() == "function";
        starts_command = is_operator || follows_function || keywords.contains(&text);
        let is_redirected = tokens.get(index + 1).is_some_and(|next| {
            next.to_str().starts_with(['<', '>'])
                && next.location().start.index == token.location().end.index
        });
        if blocks > BLOCK_LIMIT {
            return Some((token, format!("its blocks nest deeper than {BLOCK_LIMIT}")));
        } else if brackets > BRACKET_LIMIT {
            return Some((token, format!("its parentheses nest deeper than {BRACKET_LIMIT}")));
        } else if test_start.is_some_and(|start| index - start > TEST_LIMIT) {
            return Some((token, format!("a test has more than {TEST_LIMIT} words")));
        } else if is_redirected && text.len() > 9 && text.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Some((token, "this number is no file descriptor".to_owned()));
        }
    }
    None
}
