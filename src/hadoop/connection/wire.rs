//! The protocol buffers of `getDelegationToken`, the one RPC call that rjob makes.

/// A `GetDelegationTokenRequestProto`, preceded by its length.
pub(super) fn token_request(renewer: &str) -> Vec<u8> {
    delimited(&[&[tag(1)], &delimited(renewer.as_bytes())[..]].concat())
}

/// The identifier and password in a `GetDelegationTokenResponseProto` that its length precedes.
pub(super) fn token_reply(mut reply: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let token = field(take_delimited(&mut reply)?, 1)?;
    Some((field(token, 1)?.to_vec(), field(token, 2)?.to_vec()))
}

/// The first byte of a field that holds bytes, text or a message, as all of these do.
fn tag(number: u8) -> u8 {
    (number << 3) | 2
}

fn field(mut message: &[u8], number: u8) -> Option<&[u8]> {
    loop {
        let is_wanted = *message.split_off_first()? == tag(number);
        let value = take_delimited(&mut message)?;
        if is_wanted {
            return Some(value);
        }
    }
}

fn delimited(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut length = bytes.len();
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    [&out, bytes].concat()
}

fn take_delimited<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut length = 0;
    for shift in (0..28).step_by(7) {
        let byte = *input.split_off_first()?;
        length |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return input.split_off(..length);
        }
    }
    None
}
