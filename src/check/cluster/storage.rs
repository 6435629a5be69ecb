//! Whether a job can write its output, its staging files and its history.

use super::Case;
use crate::diagnostic::Diagnostic;
use crate::hadoop::path::FsPath;
use crate::observe::cluster::service_folders;

pub(super) fn safe_mode(case: Case<'_>) -> Option<Diagnostic> {
    (case.cluster.safe_mode == Some(true)).then(|| {
        Diagnostic::error("safe-mode", "HDFS is in safe mode, so nothing can be written").with_help(
            "wait for a NameNode that is starting; one that stays so lacks disk space or DataNodes",
        )
    })
}

pub(super) fn write_access(case: Case<'_>) -> Vec<Diagnostic> {
    let (setup, unwritable) = (case.subject.setup, &case.cluster.unwritable);
    if unwritable.is_empty() {
        return Vec::new();
    }
    let refusal = |folder: &FsPath, purpose: &str| {
        let (user, culprit) = (&setup.user, unwritable.get(folder)?);
        let message =
            format!("{user} may not write in {culprit}, where the job's {purpose} would go");
        let help = format!("check the target's `user`, or ask for write access to {folder}");
        Some(Diagnostic::error("write-denied", message).with_help(help))
    };
    let outputs = case.subject.job.outputs.iter().filter_map(|output| {
        let folder = setup.namespace.resolve(&output.path).ok()?.parent()?;
        let finding = refusal(&folder, "output")?.at(&output.span);
        Some(finding.with_label("HDFS would refuse with an AccessControlException"))
    });
    let shared = service_folders(setup).into_iter();
    let shared =
        shared.filter_map(|(folder, purpose)| refusal(&folder, &format!("{purpose} files")));
    outputs.chain(shared).collect()
}

/// rjob itself only misses the counters. Java's client retries for minutes, and then throws.
pub(super) fn history_server(case: Case<'_>) -> Option<Diagnostic> {
    let outage = case.cluster.history_outage.as_ref().filter(|_| case.is_driver())?;
    let finding = Diagnostic::warning("no-history-server", outage.clone())
        .with_label("the driver may hang, or fail, when it asks about a job that has ended")
        .with_help("start the history server, or set the target's `history-server`");
    Some(case.place(finding, &["driver"]))
}
