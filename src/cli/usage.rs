//! Help, and errors in the arguments.

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};

/// Words that people bring from other tools. For these the nearest spelling is bad advice: clap
/// offers `--rerun` for `--dry-run`.
const HABITS: [(&[&str], &str); 5] = [
    (&["--dry-run"], "`rjob plan` changes nothing, and other commands ask before they do"),
    (&["--auto-approve"], "--yes goes ahead unasked"),
    (&["run", "submit", "deploy"], "`rjob apply` runs jobs"),
    (&["destroy"], "rjob deletes no published output; `rjob clean` drops retained ones"),
    (&["version"], "`rjob --version` prints the version"),
];

/// Prints what clap has to say, and gives the exit code.
pub fn report(mut error: clap::Error) -> ExitCode {
    let written = error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand));
    let written = written.map(ToString::to_string).unwrap_or_default();
    if let Some((_, tip)) = HABITS.iter().find(|(words, _)| words.contains(&&*written)) {
        // The usage line would repeat clap's own guess.
        for guess in
            [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand, ContextKind::Usage]
        {
            error.remove(guess);
        }
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![(*tip).into()]));
    }
    let _ = error.print();
    // clap would exit with 2, which here means that a plan has changes.
    if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
