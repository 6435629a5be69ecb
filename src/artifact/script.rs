//! What a file shows when a task starts it as a program.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

use super::python::Python;

/// How much of a file is looked at.
const HEAD_BYTES: u64 = 256 << 10;

/// The facts of a file that may be a script.
#[derive(Debug)]
pub struct Script {
    /// Whether it is machine code or other data, not text.
    pub is_binary: bool,
    /// Whether it starts with a byte order mark, which hides a `#!` line from the kernel.
    pub has_byte_order_mark: bool,
    /// Whether its lines end in a carriage return.
    pub has_carriage_returns: bool,
    /// The words of its `#!` line, less `env` and its options.
    pub shebang: Option<Vec<String>>,
    /// What it shows if Python runs it.
    pub python: Python,
}

impl Script {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let has_byte_order_mark = encoding_rs::Encoding::for_bom(&head).is_some();
        let (text, ..) = encoding_rs::UTF_8.decode(&head);
        let first_line = text.split('\n').next().unwrap_or_default();
        let shebang =
            first_line.split('\r').next().and_then(|line| line.strip_prefix("#!")).map(|line| {
                let is_launcher = |word: &&str| {
                    word.ends_with("/env") || word.starts_with('-') || word.contains('=')
                };
                line.split_whitespace().skip_while(is_launcher).map(str::to_owned).collect()
            });
        Ok(Self {
            is_binary: text.contains('\0'),
            has_byte_order_mark,
            has_carriage_returns: first_line.contains('\r'),
            shebang,
            python: Python::read(&text, path.parent().unwrap_or(path)),
        })
    }
}
