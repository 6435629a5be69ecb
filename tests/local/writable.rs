//! Variable-length integers and text.

use rjob::hadoop::writable::{read_bytes, read_vlong, write_bytes, write_vlong};

fn encoded(value: i64) -> Vec<u8> {
    let mut out = Vec::new();
    write_vlong(&mut out, value);
    out
}

#[test]
fn integers_have_hadoops_bytes() {
    assert_eq!(encoded(127), [0x7f]);
    assert_eq!(encoded(-112), [0x90]);
    assert_eq!(encoded(128), [0x8f, 0x80]);
    assert_eq!(encoded(-113), [0x87, 0x70]);
    assert_eq!(encoded(1 << 27), [0x8c, 8, 0, 0, 0]);
}

#[test]
fn integers_come_back_whole_or_not_at_all() {
    let mut rng = fastrand::Rng::with_seed(3);
    let random = (0..10_000).map(|_| rng.i64(..) >> rng.u32(..64));
    for value in random.chain([i64::MIN, i64::MAX]) {
        let bytes = encoded(value);
        let mut rest = bytes.as_slice();
        assert_eq!(read_vlong(&mut rest), Some(value));
        assert!(rest.is_empty());
        assert_eq!(read_vlong(&mut &bytes[..bytes.len() - 1]), None);
    }
}

#[test]
fn text_with_a_false_length_is_refused() {
    let mut out = Vec::new();
    write_bytes(&mut out, b"abc");
    assert_eq!(read_bytes(&mut out.as_slice()), Some(&b"abc"[..]));
    assert_eq!(read_bytes(&mut &out[..3]), None);
    assert_eq!(read_bytes(&mut encoded(-1).as_slice()), None);
}
