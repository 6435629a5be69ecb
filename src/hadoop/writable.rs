//! Hadoop's binary encodings of integers and text.

/// The first byte of a long form is one of these, less the number of bytes that follow.
const POSITIVE: i8 = -112;
const NEGATIVE: i8 = -120;

/// Appends a variable-length integer, as `WritableUtils.writeVLong` does.
pub fn write_vlong(out: &mut Vec<u8>, value: i64) {
    if (i64::from(POSITIVE)..=127).contains(&value) {
        out.push(value as u8);
        return;
    }
    let (base, magnitude) = if value < 0 { (NEGATIVE, !value) } else { (POSITIVE, value) };
    let skipped = magnitude.leading_zeros() as usize / 8;
    out.push((base - (8 - skipped) as i8) as u8);
    out.extend_from_slice(&magnitude.to_be_bytes()[skipped..]);
}

/// Takes a variable-length integer off the front of `input`.
pub fn read_vlong(input: &mut &[u8]) -> Option<i64> {
    let first = *input.split_off_first()? as i8;
    if first >= POSITIVE {
        return Some(first.into());
    }
    let is_negative = first < NEGATIVE;
    let count = if is_negative { NEGATIVE - first } else { POSITIVE - first };
    let bytes = input.split_off(..count as usize)?;
    let magnitude = bytes.iter().fold(0, |value: i64, &byte| value << 8 | i64::from(byte));
    Some(if is_negative { !magnitude } else { magnitude })
}

/// Appends bytes after their length, as `Text` does.
pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_vlong(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

/// Takes bytes that follow their length off the front of `input`.
pub fn read_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(read_vlong(input)?).ok()?;
    input.split_off(..length)
}
