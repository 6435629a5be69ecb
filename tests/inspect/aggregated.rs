//! The files in which NodeManagers aggregate logs. Real ones are read in `cluster`.

use std::io::Write as _;

use flate2::write::ZlibEncoder;
use rjob::engine::inspect::read_aggregated;

const MAGIC: [u8; 16] = 0xd111_d368_91b5_d7b6_39df_4140_92ba_e150_u128.to_be_bytes();
/// How the metadata after the last block starts.
const METADATA: [u8; 4] = [0, 1, 0, 0];

fn java_text(text: &str) -> Vec<u8> {
    [&u16::try_from(text.len()).unwrap().to_be_bytes(), text.as_bytes()].concat()
}

fn vint(value: i64) -> Vec<u8> {
    match value {
        -32..128 => vec![value as u8],
        _ => vec![((value >> 8) - 52) as u8, value as u8],
    }
}

fn record(container: &str, log: &[u8], chunk_size: usize) -> Vec<u8> {
    let value = [java_text("stderr"), java_text(&log.len().to_string()), log.to_vec()].concat();
    let mut record = [vint(container.len() as i64 + 2), java_text(container)].concat();
    for chunk in value.chunks(chunk_size) {
        record.extend([&vint(-(chunk.len() as i64)), chunk].concat());
    }
    [record, vint(0)].concat()
}

fn file(logs: &[Vec<u8>], is_compressed: bool, rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut file = MAGIC.to_vec();
    for (index, log) in logs.iter().enumerate() {
        let block = record(&format!("container_{index}"), log, rng.usize(1..4000));
        if is_compressed {
            let mut encoder = ZlibEncoder::new(&mut file, flate2::Compression::fast());
            encoder.write_all(&block).unwrap();
            encoder.finish().unwrap();
        } else {
            file.extend(block);
        }
    }
    [&file[..], &METADATA].concat()
}

fn random_logs(rng: &mut fastrand::Rng) -> Vec<Vec<u8>> {
    (0..3).map(|_| (0..rng.usize(..6000)).map(|_| rng.u8(..)).collect()).collect()
}

#[test]
fn only_the_ends_of_the_wanted_logs_are_kept() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let (logs, tail) = (random_logs(&mut rng), rng.usize(..8000));
        let file = file(&logs, rng.bool(), &mut rng);
        let found =
            read_aggregated(&*file, |key| key.0 != "container_1", Some(tail as u64)).unwrap();
        assert_eq!(found.len(), 2);
        for index in [0, 2] {
            let expected = &logs[index][logs[index].len().saturating_sub(tail)..];
            assert_eq!(found[&(format!("container_{index}"), "stderr".into())], expected);
        }
    }
}

#[test]
fn a_damaged_file_is_an_error_or_gives_no_more_than_it_holds() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut errors = 0;
    for _ in 0..500 {
        let mut file = file(&random_logs(&mut rng), rng.bool(), &mut rng);
        let at = rng.usize(..file.len().min(64));
        file[at] = rng.u8(..);
        file.truncate(rng.usize(..2 * file.len()));
        match read_aggregated(&*file, |_| true, None) {
            Ok(found) => assert!(found.values().map(Vec::len).sum::<usize>() < 18_000),
            Err(_) => errors += 1,
        }
    }
    assert!(errors > 100, "{errors}");
}
