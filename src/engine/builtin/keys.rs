//! Which reducer a key goes to, and in what order keys arrive there.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::key_fields::KeyFields;

/// How many bytes of a key a [`prefix`] holds.
pub(super) const PREFIX_BYTES: usize = 7;

/// The lowest byte of a prefix whose key goes on.
const GOES_ON: u64 = PREFIX_BYTES as u64 + 1;

/// A number that orders keys by their first bytes: seven of them, then the length up to eight. The
/// key is the first `length` bytes of `text`.
pub(super) fn prefix(text: &[u8], length: usize) -> u64 {
    let word = text.first_chunk().copied().unwrap_or_else(|| {
        let mut word = [0; 8];
        word[..text.len()].copy_from_slice(text);
        word
    });
    let mask = !(u64::MAX >> (8 * length.min(PREFIX_BYTES)));
    u64::from_be_bytes(word) & mask | GOES_ON.min(length as u64)
}

/// Whether keys with this prefix may still differ.
pub(super) fn goes_on(prefix: u64) -> bool {
    prefix & 0xff == GOES_ON
}

#[derive(Debug)]
pub(super) enum Order {
    Bytes,
    Fields(KeyFields),
}

impl Order {
    /// Hadoop leaves the order of keys with equal fields open. Here their bytes settle it.
    pub fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        match self {
            Self::Bytes => a.cmp(b),
            Self::Fields(fields) => fields.compare(a, b).then_with(|| a.cmp(b)),
        }
    }

    /// Like [`prefix`], but true to this order.
    pub fn prefix(&self, text: &[u8], length: usize) -> u64 {
        match self {
            Self::Bytes => prefix(text, length),
            Self::Fields(_) => GOES_ON,
        }
    }
}

#[derive(Debug)]
pub(super) enum Partitioner {
    /// `HashPartitioner`, which uses `Text.hashCode`.
    Hash,
    /// `KeyFieldBasedPartitioner` with no options, which uses `String.hashCode`.
    WholeKey,
    Fields(KeyFields),
}

impl Partitioner {
    pub fn partition(&self, key: &[u8], reducers: usize) -> usize {
        if reducers == 1 {
            return 0;
        }
        let signed = |byte: &u8| i32::from(byte.cast_signed());
        let hash = match self {
            Self::Hash => java_hash(1, key.iter().map(signed)),
            Self::WholeKey => java_hash(0, java_string(key).encode_utf16().map(i32::from)),
            Self::Fields(fields) => {
                java_hash(0, fields.select(java_string(key).as_bytes()).flatten().map(signed))
            }
        };
        (hash & i32::MAX) as usize % reducers
    }
}

fn java_hash(seed: i32, values: impl Iterator<Item = i32>) -> i32 {
    values.fold(seed, |hash, value| hash.wrapping_mul(31).wrapping_add(value))
}

/// Decodes UTF-8 as Java does, which replaces an encoded surrogate once, not byte by byte.
fn java_string(mut bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        bytes = &bytes[chunk.valid().len()..];
        let replaced = match bytes {
            [] => break,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => 3,
            [0xed, 0xa0..=0xbf, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[replaced..];
    }
    text.into()
}
