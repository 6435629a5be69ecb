//! What a file shows when a task starts it as a program.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

/// How much of a file is looked at. Imports stand at the top.
const HEAD_BYTES: u64 = 64 << 10;

/// The start of a file that may be a script.
#[derive(Debug)]
pub struct Script {
    head: Vec<u8>,
}

impl Script {
    /// Reads the start of a file.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head })
    }

    /// Whether it is machine code or other data, not text.
    pub fn is_binary(&self) -> bool {
        self.head.contains(&0) && !self.has_byte_order_mark()
    }

    /// Whether it starts with a byte order mark, which hides a `#!` line from the kernel.
    pub fn has_byte_order_mark(&self) -> bool {
        encoding_rs::Encoding::for_bom(&self.head).is_some()
    }

    /// Whether its first line ends in a carriage return.
    pub fn has_carriage_return(&self) -> bool {
        self.first_line().contains(&b'\r')
    }

    /// The base name of the program on its `#!` line, looking past `env`.
    pub fn interpreter(&self) -> Option<&str> {
        let line = std::str::from_utf8(self.first_line().strip_prefix(b"#!")?).ok()?;
        let words = line.split_whitespace().filter(|word| !word.starts_with('-'));
        words.filter_map(|word| word.rsplit('/').next()).find(|name| *name != "env")
    }

    /// Its first lines.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.head).0
    }

    fn first_line(&self) -> &[u8] {
        self.head.split(|&byte| byte == b'\n').next().unwrap_or_default()
    }
}
