//! The `-k` options of `KeyFieldBasedComparator` and `KeyFieldBasedPartitioner`.

use std::cmp::Ordering;

use super::numeric;

/// A choice of stretches of a key.
#[derive(Debug)]
pub(super) struct KeyFields {
    separator: Vec<u8>,
    specs: Vec<Spec>,
}

/// One `-k`. Fields and characters count from 1; an end of 0 is that of the key or of the field.
#[derive(Clone, Copy, Debug, Default)]
struct Spec {
    start: Position,
    end: Position,
    is_numeric: bool,
    is_reversed: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Position {
    field: usize,
    character: usize,
}

impl KeyFields {
    /// Parses options such as `-k2,2nr -k1.3`. Like Hadoop, passes over words that it does not know.
    pub fn parse(options: &str, separator: &[u8]) -> Option<Self> {
        let mut whole_key = Spec::parse("1")?;
        let mut specs = Vec::new();
        let mut words = options.split_ascii_whitespace();
        while let Some(word) = words.next() {
            whole_key.is_numeric |= matches!(word, "-n" | "-nr");
            whole_key.is_reversed |= matches!(word, "-r" | "-nr");
            match word.strip_prefix("-k") {
                Some("") => specs.push(Spec::parse(words.next()?)?),
                Some(spec) => specs.push(Spec::parse(spec)?),
                None => {}
            }
        }
        for spec in specs.iter_mut().filter(|spec| !spec.is_numeric && !spec.is_reversed) {
            (spec.is_numeric, spec.is_reversed) = (whole_key.is_numeric, whole_key.is_reversed);
        }
        if specs.is_empty() {
            specs.push(whole_key);
        }
        Some(Self { separator: separator.to_vec(), specs })
    }

    /// Orders two keys. Hadoop calls each of two keys that lack a field the smaller; here they tie.
    pub fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        let mut orders = self.specs.iter().map(|spec| {
            let order = match (self.locate(spec, a), self.locate(spec, b)) {
                (Some(a), Some(b)) if spec.is_numeric => numeric::compare(a.numeral(), b.numeral()),
                (Some(a), Some(b)) => a.bytes().cmp(b.bytes()).then(a.length.cmp(&b.length)),
                (a, b) => a.is_some().cmp(&b.is_some()),
            };
            if spec.is_reversed { order.reverse() } else { order }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// The chosen bytes of a key.
    pub fn select<'a>(&'a self, key: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.specs.iter().filter_map(|spec| Some(self.locate(spec, key)?.bytes()))
    }

    fn locate<'a>(&self, spec: &Spec, key: &'a [u8]) -> Option<Stretch<'a>> {
        let start = self.field(key, spec.start.field)?.0 + spec.start.character - 1;
        let end = match self.field(key, spec.end.field) {
            Some((offset, length)) if spec.end.character == 0 => offset + length,
            Some((offset, _)) => offset + spec.end.character,
            None => key.len(),
        };
        let rest = key.get(start..).filter(|rest| !rest.is_empty())?;
        Some(Stretch { rest, length: end.min(key.len()) as isize - start as isize })
    }

    /// A field's offset and length. Hadoop steps over one byte of a separator when it measures fields
    /// and over all when it adds them up, so a longer separator shifts them.
    fn field(&self, key: &[u8], number: usize) -> Option<(usize, usize)> {
        let find = |rest: &[u8]| match self.separator[..] {
            [byte] => rest.iter().position(|&other| other == byte),
            _ => memchr::memmem::find(rest, &self.separator),
        };
        let (mut rest, mut offset) = (key, 0);
        for _ in 0..number.checked_sub(1)? {
            let length = find(rest)?;
            rest = &rest[length + 1..];
            offset += length + self.separator.len();
        }
        Some((offset, find(rest).unwrap_or(rest.len())))
    }
}

/// The part of a key that a spec chooses.
struct Stretch<'a> {
    /// The key from the stretch's start on; not empty.
    rest: &'a [u8],
    /// Negative where it starts past its end, which Hadoop orders by.
    length: isize,
}

impl<'a> Stretch<'a> {
    fn bytes(&self) -> &'a [u8] {
        &self.rest[..self.length.max(0) as usize]
    }

    fn numeral(&self) -> numeric::Numeral<'a> {
        numeric::Numeral { first: self.rest[0], text: self.bytes() }
    }
}

impl Spec {
    fn parse(text: &str) -> Option<Self> {
        let mut spec = Self::default();
        let (start, end) = text.split_once(',').unwrap_or((text, "0"));
        spec.start = spec.parse_position(start, 1)?;
        spec.end = spec.parse_position(end, 0)?;
        (spec.start.field > 0 && spec.start.character > 0).then_some(spec)
    }

    fn parse_position(&mut self, text: &str, default_character: usize) -> Option<Position> {
        self.is_numeric |= text.contains('n');
        self.is_reversed |= text.contains('r');
        let number = |text: &str| text.parse::<u16>().ok().map(usize::from);
        let text = text.trim_end_matches(['n', 'r']);
        Some(match text.split_once('.') {
            Some((field, at)) => Position { field: number(field)?, character: number(at)? },
            None => Position { field: number(text)?, character: default_character },
        })
    }
}
