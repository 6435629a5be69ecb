//! The numeric order of `KeyFieldBasedComparator`.
//!
//! It compares text and parses nothing, so it has oddities that show in a job's output: `012` comes
//! before `12`, and what follows the digits breaks ties.

use std::cmp::Ordering;

/// A field that is compared as a number.
#[derive(Clone, Copy)]
pub(super) struct Numeral<'a> {
    pub text: &'a [u8],
    /// The key's byte at the field's start, which Hadoop looks at even if the field is empty.
    pub first: u8,
}

impl<'a> Numeral<'a> {
    fn is_negative(self) -> bool {
        self.first == b'-'
    }

    /// The text after the sign and leading zeros.
    fn magnitude(self) -> &'a [u8] {
        without_zeros(self.text.get(usize::from(self.is_negative())..).unwrap_or_default())
    }

    fn is_zero(self) -> bool {
        match self.magnitude() {
            [b'.', fraction @ ..] => fraction_sign(fraction).is_eq(),
            other => digit_count(other) == 0,
        }
    }
}

pub(super) fn compare(a: Numeral<'_>, b: Numeral<'_>) -> Ordering {
    match (a.is_negative(), b.is_negative()) {
        (false, false) => compare_magnitudes(a, b),
        (true, true) => compare_magnitudes(a, b).reverse(),
        _ if a.is_zero() && b.is_zero() => Ordering::Equal,
        (a_is_negative, b_is_negative) => b_is_negative.cmp(&a_is_negative),
    }
}

fn compare_magnitudes(a: Numeral<'_>, b: Numeral<'_>) -> Ordering {
    let pairs = a.magnitude().iter().zip(b.magnitude());
    let shared = pairs.take_while(|(a, b)| a == b && a.is_ascii_digit()).count();
    let (a_rest, b_rest) = (&a.magnitude()[shared..], &b.magnitude()[shared..]);
    // Where a number has ended, Hadoop looks at its first byte again.
    let a_next = a_rest.first().copied().unwrap_or(a.first);
    let b_next = b_rest.first().copied().unwrap_or(b.first);
    let (a_digits, b_digits) = (digit_count(a_rest), digit_count(b_rest));
    if (a_next == b'.' && b_digits == 0) || (b_next == b'.' && a_digits == 0) {
        return compare_fractions(a_rest, b_rest);
    }
    a_digits.cmp(&b_digits).then(a_next.cast_signed().cmp(&b_next.cast_signed()))
}

fn compare_fractions(a: &[u8], b: &[u8]) -> Ordering {
    match (a, b) {
        ([b'.', ..], [b'.', ..]) => {
            let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            let digit = |byte: u8| byte.is_ascii_digit().then_some(byte);
            match (&a[shared..], &b[shared..]) {
                (&[a, ..], &[b, ..]) => digit(a).cmp(&digit(b)),
                (a, b) => fraction_sign(a).then(fraction_sign(b).reverse()),
            }
        }
        ([], [_, b @ ..]) => fraction_sign(b).reverse(),
        ([_, a @ ..], []) | ([b'.', a @ ..], _) => fraction_sign(a),
        (_, [b'.', b @ ..]) => fraction_sign(b).reverse(),
        _ => Ordering::Equal,
    }
}

/// How the digits after a decimal point compare with none.
fn fraction_sign(digits: &[u8]) -> Ordering {
    digit_count(without_zeros(digits)).cmp(&0)
}

fn without_zeros(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte == b'0').count()..]
}

fn digit_count(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}
