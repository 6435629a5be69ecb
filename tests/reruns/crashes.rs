//! Each command is stopped at every one of its calls, and has each write's reply lost. The last good
//! output must survive, and the next command must finish the work.

use rjob::plan::Action;

use crate::faulty::Fault;
use crate::stage::Command::{self, Adopt, Apply, Clean, Rollback};
use crate::stage::{Shape, Stage};

/// Runs `command` on a copy of `start` once for each fault that can strike it, and then `check`.
fn with_every_fault(start: &Stage, command: Command, check: impl Fn(&Stage, Fault)) {
    for fault_at in [Fault::Dies, Fault::LosesReply, Fault::Repeats] {
        for at in 0.. {
            let (stage, fault) = (start.copy(), fault_at(at));
            let (result, has_struck) = stage.run(command, Some(fault), None);
            if matches!(fault, Fault::Repeats(_)) && command != Apply("bad") {
                assert_eq!(result, Ok(()), "a repeated request is no error: {fault:?}");
            }
            check(&stage, fault);
            if !has_struck {
                assert!(at > 2, "{command:?} made only {at} calls");
                break;
            }
        }
    }
}

#[track_caller]
fn assert_converges(stage: &Stage, wanted: &'static str, published: &str, fault: Fault) {
    assert_eq!(stage.run(Apply(wanted), None, None).0, Ok(()), "{fault:?}");
    assert_eq!(stage.published().as_deref(), Some(published), "{fault:?}");
    assert_eq!(stage.action(wanted), Action::Unchanged, "{fault:?}");
}

fn rerun(shape: Shape) {
    // With a retained version already there, the run also drops one.
    with_every_fault(
        &Stage::after(shape, &[Apply("z"), Apply("a")]),
        Apply("b"),
        |stage, fault| {
            assert!(stage.holds("a"), "{fault:?}");
            assert_converges(stage, "b", "b", fault);
            assert!(stage.holds("a"), "{fault:?}");
            assert_eq!(stage.successes("b"), 1, "{fault:?}");
        },
    );
}

#[test]
fn create() {
    with_every_fault(&Stage::after(Shape::Plain, &[]), Apply("a"), |stage, fault| {
        assert!(!stage.path("data/out").exists() || stage.published().is_some(), "{fault:?}");
        assert_converges(stage, "a", "a", fault);
        assert_eq!(stage.successes("a"), 1, "{fault:?}");
    });
}

#[test]
fn rerun_plain() {
    rerun(Shape::Plain);
}

#[test]
fn rerun_in_place() {
    rerun(Shape::InPlace);
}

#[test]
fn rerun_with_two_outputs() {
    rerun(Shape::TwoOutputs);
}

#[test]
fn failure_in_place() {
    with_every_fault(&Stage::after(Shape::InPlace, &[Apply("a")]), Apply("bad"), |stage, fault| {
        assert!(stage.holds("a"), "{fault:?}");
        assert_converges(stage, "a", "a", fault);
        assert_eq!(stage.successes("a"), 1, "{fault:?}");
    });
}

#[test]
fn restore() {
    with_every_fault(
        &Stage::after(Shape::Plain, &[Apply("a"), Apply("b")]),
        Apply("a"),
        |stage, fault| {
            assert!(stage.holds("a") && stage.holds("b"), "{fault:?}");
            assert_converges(stage, "a", "a", fault);
            assert_eq!(stage.successes("a"), 1, "{fault:?}");
        },
    );
}

#[test]
fn rollback() {
    with_every_fault(
        &Stage::after(Shape::Plain, &[Apply("a"), Apply("b")]),
        Rollback("b"),
        |stage, fault| {
            assert!(stage.holds("a") && stage.holds("b"), "{fault:?}");
            let was_claimed = !stage.find("data/.rjob/_state/*/*.r-*").is_empty();
            assert_converges(stage, "b", if was_claimed { "a" } else { "b" }, fault);
            assert!(stage.holds("a") && stage.holds("b"), "{fault:?}");
        },
    );
}

#[test]
fn adopt() {
    let start = Stage::after(Shape::Plain, &[Apply("theirs")]);
    std::fs::remove_dir_all(start.path("data/.rjob")).unwrap();
    with_every_fault(&start, Adopt("a"), |stage, fault| {
        assert_eq!(stage.published().as_deref(), Some("theirs"), "{fault:?}");
        assert_eq!(stage.run(Adopt("a"), None, None).0, Ok(()), "{fault:?}");
        assert_converges(stage, "a", "theirs", fault);
    });
}

#[test]
fn clean() {
    with_every_fault(
        &Stage::after(Shape::Plain, &[Apply("a"), Apply("b"), Apply("bad")]),
        Clean,
        |stage, fault| {
            assert_eq!(stage.published().as_deref(), Some("b"), "{fault:?}");
            assert_converges(stage, "b", "b", fault);
            assert_eq!(stage.run(Clean, None, None).0, Ok(()), "{fault:?}");
            let left = [stage.find("data/.rjob/_state/*/*/*"), stage.find("data/.rjob/_trash/*/*")]
                .concat();
            assert!(left.is_empty(), "{fault:?}: {left:?}");
        },
    );
}
