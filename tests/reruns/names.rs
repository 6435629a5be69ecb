//! The folder names that hold an output's state.

use rjob::store::{Doomed, Fingerprint, Head, Note, Phase, Version};

fn hex(random: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|_| random.digit(16)).collect()
}

fn fingerprint(random: &mut fastrand::Rng) -> Fingerprint {
    hex(random, 32).parse().unwrap()
}

fn version(random: &mut fastrand::Rng) -> Version {
    Version {
        id: format!("application_1798873200000_{}", random.u32(..)),
        fingerprint: fingerprint(random),
        signature: random.bool().then(|| hex(random, 14)),
        project: hex(random, 8),
    }
}

fn head(random: &mut fastrand::Rng) -> Head {
    let incoming = version(random);
    let phase = match random.u8(..7) {
        0 => Phase::Idle,
        1 => Phase::Clear(incoming),
        2 => Phase::Run(incoming),
        3 => Phase::Take(random.bool().then_some(incoming)),
        4 => Phase::Put(random.bool().then_some(incoming)),
        5 => Phase::Drop(Doomed::Run(incoming.id)),
        _ => Phase::Drop(Doomed::Retained(incoming.id)),
    };
    let note = match random.u8(..4) {
        0 => None,
        1 => Some(Note::Failed(fingerprint(random), random.u16(..))),
        2 => Some(Note::Killed(fingerprint(random))),
        _ => Some(Note::Rejected(fingerprint(random))),
    };
    Head {
        serial: random.u32(..).into(),
        phase,
        current: random.bool().then(|| version(random)),
        note,
    }
}

#[test]
fn every_head_fits_in_a_name_and_reads_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let head = head(&mut random);
        let name = head.to_string();
        assert!(name.len() <= 255, "{name}");
        assert_eq!(name.parse(), Ok(head));
    }
}

#[test]
fn a_damaged_name_is_refused_or_means_just_what_it_says() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..5000 {
        let mut name: Vec<_> = head(&mut random).to_string().chars().collect();
        let at = random.usize(..name.len());
        match random.u8(..3) {
            0 => name.truncate(at),
            1 => _ = name.remove(at),
            _ => name.insert(at, random.choice(['.', '-', '0', '+', 'é', ' ']).unwrap()),
        }
        let name: String = name.into_iter().collect();
        match name.parse::<Head>() {
            Ok(head) => assert_eq!(head.to_string(), name),
            Err(()) => refused += 1,
        }
    }
    assert!(refused > 3000, "{refused}");
}
