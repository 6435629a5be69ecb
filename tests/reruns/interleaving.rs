//! Two and three commands at once, with seeded delays before their calls and seeded deaths.

use rjob::plan::Action;

use crate::faulty::Fault;
use crate::stage::Command::{self, Adopt, Apply, Clean, Rollback};
use crate::stage::{Shape, Stage};

const SHAPES: [Shape; 3] = [Shape::Plain, Shape::InPlace, Shape::TwoOutputs];

fn at_once(
    stage: &Stage,
    commands: &[(Command, Option<Fault>)],
    seed: u64,
) -> Vec<Result<(), String>> {
    std::thread::scope(|scope| {
        let numbered = commands.iter().zip(0..);
        let threads: Vec<_> = numbered
            .map(|(&(command, fault), n)| {
                scope.spawn(move || stage.run(command, fault, Some(seed * 3 + n)).0)
            })
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn equal_applies_all_succeed_with_one_run() {
    let starts = SHAPES
        .map(|shape| [Stage::after(shape, &[]), Stage::after(shape, &[Apply("z"), Apply("a")])]);
    for seed in 0..24 {
        let stage = starts[seed % 3][seed / 3 % 2].copy();
        let results = at_once(&stage, &vec![(Apply("b"), None); 2 + seed / 6 % 2], seed as u64);
        assert!(results.iter().all(Result::is_ok), "seed {seed}: {results:?}");
        assert_eq!(
            (stage.published().as_deref(), stage.successes("b")),
            (Some("b"), 1),
            "seed {seed}"
        );
    }
}

#[test]
fn any_commands_leave_a_good_output_that_the_next_apply_builds_on() {
    const COMMANDS: [Command; 8] = [
        Apply("a"),
        Apply("b"),
        Apply("c"),
        Apply("c"),
        Apply("bad"),
        Rollback("b"),
        Adopt("d"),
        Clean,
    ];
    let starts = SHAPES.map(|shape| Stage::after(shape, &[Apply("a"), Apply("b")]));
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let stage = random.choice(&starts).unwrap().copy();
        let mut command = || {
            let fault = [Fault::Dies(random.usize(..70)), Fault::LosesReply(random.usize(..15))];
            (random.choice(COMMANDS).unwrap(), fault.get(random.usize(..4)).copied())
        };
        let commands: Vec<_> = (0..2 + seed % 2).map(|_| command()).collect();
        let results = at_once(&stage, &commands, seed);
        let case = format!("seed {seed}: {commands:?} gave {results:?}");

        assert!(["a", "b", "c"].iter().any(|version| stage.holds(version)), "{case}");
        let replaces_b =
            |(command, _): &(Command, _)| matches!(command, Apply("a" | "c") | Rollback(_));
        assert!(
            stage.holds("b") || commands.iter().filter(|command| replaces_b(command)).count() > 0,
            "{case}"
        );
        assert_eq!(stage.run(Apply("e"), None, None).0, Ok(()), "{case}");
        assert_eq!(
            (stage.published().as_deref(), stage.action("e")),
            (Some("e"), Action::Unchanged),
            "{case}"
        );
        assert!(
            ["a", "b", "c"].iter().any(|version| stage.holds(version)),
            "{case}: the replaced output is retained"
        );
    }
}
