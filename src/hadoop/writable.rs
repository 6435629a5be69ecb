//! Hadoop's binary encodings of integers and text.

/// Appends a variable-length integer, as `WritableUtils.writeVLong` does.
pub fn write_vlong(_out: &mut Vec<u8>, _value: i64) {
    todo!()
}

/// Takes a variable-length integer off the front of `input`.
pub fn read_vlong(_input: &mut &[u8]) -> Option<i64> {
    todo!()
}

/// Appends bytes after their length, as `Text` does.
pub fn write_bytes(_out: &mut Vec<u8>, _bytes: &[u8]) {
    todo!()
}

/// Takes bytes that follow their length off the front of `input`.
pub fn read_bytes<'a>(_input: &mut &'a [u8]) -> Option<&'a [u8]> {
    todo!()
}
