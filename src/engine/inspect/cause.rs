//! Names the probable cause of a failure, from what was said and logged. Pure.

use std::sync::LazyLock;

use regex::Regex;

use super::trace::{
    Trace, last_lines, pattern, program_output, records, root_exception, strip_escapes,
};
use crate::engine::Cause;
use crate::job::mask;

/// The most characters of one line that are quoted.
const LONGEST_LINE: usize = 400;

/// The kind of process that failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Process {
    Map,
    Reduce,
    Master,
    #[default]
    Driver,
}

/// What a failed process left behind.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence<'a> {
    pub process: Process,
    /// Whether it ran inside the master, whose sizes then apply.
    pub is_uber: bool,
    /// What YARN or the master said of it.
    pub diagnostics: &'a str,
    pub stderr: &'a str,
    pub syslog: &'a str,
}

/// A failure that is known by its words. In the texts, `$1` is what the pattern caught, `{who}` the
/// process, `{size}` its entry in `heapsize` and `memory`, and `{step}` its entry in `streaming`.
struct Sign {
    pattern: &'static str,
    summary: &'static str,
    key: Option<&'static str>,
    help: &'static str,
}

/// The first that matches wins.
const SIGNS: &[Sign] = &[
    Sign {
        pattern: r"(?i)beyond (?:the ')?physical'? memory limits?\. Current usage: (.+?) physical",
        summary: "{who} was killed for using more memory than its container has: $1",
        key: Some("memory.{size}"),
        help: "raise `{key}`: it must hold the heap, the JVM's own memory and any command that it runs",
    },
    Sign {
        pattern: r"(?i)beyond (?:the ')?virtual'? memory limits?\..*?; (.+?) virtual",
        summary: "{who} was killed for using more virtual memory than its container may: $1",
        key: Some("memory.{size}"),
        help: "raise `{key}`, or ask for `yarn.nodemanager.vmem-check-enabled` to be turned off",
    },
    Sign {
        pattern: r"Timed out after (\d+) secs|task timeout set: (\d+)s, taskTimedOut: true",
        summary: "{who} read nothing, wrote nothing and reported no progress for $1$2 s",
        key: Some("properties.mapreduce.task.timeout"),
        help: "if it is slow and not stuck, let it report progress (in streaming, write \
               `reporter:status:TEXT` to stderr), or raise `{key}`, which is in milliseconds",
    },
    Sign {
        pattern: r#"OutOfMemoryError.*\n.*MapOutputBuffer\.init|Invalid "mapreduce.task.io.sort.mb""#,
        summary: "the sort buffer does not fit the heap of {who}",
        key: Some("heapsize.{size}"),
        help: "raise `{key}`, or lower `properties.mapreduce.task.io.sort.mb`",
    },
    Sign {
        pattern: r"Error: (?:Java heap space|GC overhead limit exceeded|Requested array size)",
        summary: "{who} ran out of heap",
        key: Some("heapsize.{size}"),
        help: "raise `{key}`, or hold less in memory at once, such as all values of one key",
    },
    Sign {
        pattern: r#"(?s)code 127\b.*(?:env: ['‘"]?([^\s'’":]+)['’"]?: No such file|\s(\S+): (?:command )?not found)"#,
        summary: "{who} needs `$1$2`, which is not installed on its node",
        key: Some("streaming.{step}"),
        help: "use a program that the nodes have, or ship it under `archives`",
    },
    Sign {
        pattern: r#"Cannot run program "(?:[^"]*/\./)?([^"]+)".*error=2,"#,
        summary: "{who} could not start `$1`: it, or the interpreter on its first line, is not on \
                  the node",
        key: Some("streaming.{step}"),
        help: "ship a script under `files`, and use an interpreter that the nodes have",
    },
    Sign {
        pattern: r"(?:ModuleNotFound|Import)Error: No module named '?([\w.]+)",
        summary: "{who} could not import `$1`, which is neither shipped nor installed on its node",
        key: Some("files"),
        help: "ship the module under `files`, or an environment that holds it under `archives`",
    },
    Sign {
        pattern: r"Could not find or load main class \S+MRAppMaster",
        summary: "{who} did not find Hadoop's MapReduce jars on its node",
        key: Some("properties.mapreduce.application.classpath"),
        help: "give the target the cluster's own site files as `hadoop-conf`, or set `{key}`",
    },
    Sign {
        pattern: r"Compression codec (\S+) not found",
        summary: "{who} did not find the codec `$1`",
        key: Some("libjars"),
        help: "add its jar to `libjars`, or take it out of `io.compression.codecs`",
    },
    Sign {
        pattern: r"(?:ClassNotFoundException|NoClassDefFoundError): (?:Class )?([\w$/]+[./][\w.$/]+)",
        summary: "{who} did not find the class `$1`",
        key: Some("libjars"),
        help: "check its name, and add the jar that holds it to `libjars`",
    },
    Sign {
        pattern: r"(\S+) has been compiled by a more recent version of the Java Runtime",
        summary: "`$1` was built for a newer Java than {who} runs",
        key: Some("jar"),
        help: "build with `--release` set to the nodes' Java",
    },
    Sign {
        pattern: r"NoSuch(?:Method|Field)Error: (.*)",
        summary: "{who} met another version of a library than it was built against: $1",
        key: Some("properties.mapreduce.job.user.classpath.first"),
        help: "Hadoop's own jars come first: shade the library, or set `{key}` to true",
    },
    Sign {
        pattern: r"Type mismatch in key from map: (.*)",
        summary: "the mapper's keys are not of the declared class: $1",
        key: Some("classes.map-output-key"),
        help: "set `{key}` to the class that the mapper writes",
    },
    Sign {
        pattern: r"Type mismatch in value from map: (.*)",
        summary: "the mapper's values are not of the declared class: $1",
        key: Some("classes.map-output-value"),
        help: "set `{key}` to the class that the mapper writes",
    },
    Sign {
        pattern: r"Too many counters: \d+ max=(\d+)",
        summary: "the job has more than $1 counters",
        key: Some("properties.mapreduce.job.counters.max"),
        help: "use fewer counters, or raise `{key}`",
    },
    Sign {
        pattern: r"The auxService:(\S+) does not exist",
        summary: "a node does not run the shuffle service `$1`",
        key: None,
        help: "ask for it to be added to `yarn.nodemanager.aux-services` on every node",
    },
    Sign {
        pattern: r"DiskErrorException|No space left on device|of the disks failed",
        summary: "the local disks of a node are full or broken",
        key: None,
        help: "ask the cluster's administrator, or spread the work over more tasks",
    },
    Sign {
        pattern: r"Requested user (\S+) is (?:banned|not whitelisted)|User (\S+) not found",
        summary: "the nodes run no containers for the user `$1$2`",
        key: None,
        help: "set the target's `user` to an account that the nodes allow",
    },
    // Any forced stop ends so, and the signs above may tell why it was forced.
    Sign {
        pattern: r"Exit code is 137\b|exited with a non-zero exit code 137\b|failed with code 137\b",
        summary: "{who} was killed by the kernel or by hand (exit 137), most likely for its memory",
        key: Some("memory.{size}"),
        help: "raise `{key}`: it must hold the heap, the JVM's own memory and any command that it runs",
    },
];

/// Explains a driver's or a local job's failure from what it wrote.
pub fn explain_text(output: &str) -> Cause {
    explain(Evidence { stderr: &strip_escapes(output), ..Evidence::default() })
}

/// Explains the failure of a streaming command that ran outside Hadoop, in the same words.
pub fn explain_command(is_map: bool, exit_code: i32, stderr: &str) -> Cause {
    explain(Evidence {
        process: if is_map { Process::Map } else { Process::Reduce },
        diagnostics: &format!("subprocess failed with code {exit_code}"),
        stderr: &strip_escapes(stderr),
        ..Evidence::default()
    })
}

/// Explains a failure. The logs must be free of escapes.
pub(super) fn explain(evidence: Evidence<'_>) -> Cause {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| SIGNS.iter().map(|sign| pattern(sign.pattern)).collect());
    static EXIT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"subprocess failed with code (-?\d+)"));
    static SPLIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"Processing split: (?:Paths:)?(.+)"));

    let Evidence { process, stderr, syslog, .. } = evidence;
    let diagnostics = strip_escapes(evidence.diagnostics);
    // A command that dies early shows only as a broken pipe, with its exit code in the log.
    let is_command =
        diagnostics.contains("streaming.PipeMap") && !diagnostics.contains("OutOfMemory");
    let exit = EXIT.captures(&diagnostics).or_else(|| EXIT.captures(syslog).filter(|_| is_command));
    let logged = || {
        let is_fatal = |record: &&str| record.contains(" FATAL [") || record.contains(" ERROR [");
        records(syslog).filter(is_fatal).filter_map(root_exception).last()
    };
    // YARN quotes a master's stderr, where a shutdown hook's exception may follow the real one.
    let at_start = records(syslog).find(|record| record.contains("Error starting MRAppMaster"));
    let trace = match process {
        _ if at_start.is_some() => at_start.and_then(root_exception),
        Process::Driver if diagnostics.is_empty() => {
            root_exception(stderr).or_else(|| last_lines(&stderr.lines().collect::<Vec<_>>()))
        }
        _ if exit.is_some() => program_output(stderr),
        _ => (root_exception(&diagnostics).or_else(logged)).or_else(|| root_exception(stderr)),
    };

    let who = describe("{who}", evidence);
    let mut cause = Cause {
        summary: match (&exit, &trace) {
            (Some(exit), None) => format!("the command of {who} exited with {}", &exit[1]),
            (Some(exit), Some(Trace { headline, .. })) => {
                format!("the command of {who} exited with {}: {headline}", &exit[1])
            }
            (None, Some(Trace { headline, .. })) => format!("{who} failed: {headline}"),
            (None, None) => format!("{who} failed: {}", headline(&diagnostics)),
        },
        split: (SPLIT.captures_iter(syslog).last())
            .filter(|_| process == Process::Map)
            .map(|found| quote(&found[1])),
        excerpt: trace.as_ref().map(|trace| quote(&trace.text)),
        ..Cause::default()
    };
    // Only the end of a command's output counts: it may have got over what it wrote before.
    let last_words = match &trace {
        Some(trace) if exit.is_some() || root_exception(&trace.text).is_none() => &trace.headline,
        Some(trace) => &trace.text,
        None => "",
    };
    let ending = exit.as_ref().map_or("", |exit| &exit[0]);
    let words = format!("{diagnostics}\n{ending}\n{last_words}");
    let has_command = is_command || exit.is_some();
    let fits = |sign: &Sign| has_command || sign.key != Some("streaming.{step}");
    let mut signs = SIGNS.iter().zip(&*PATTERNS).filter(|(sign, _)| fits(sign));
    if let Some((sign, found)) = signs.find_map(|(sign, it)| Some((sign, it.captures(&words)?))) {
        cause.summary.clear();
        found.expand(&describe(sign.summary, evidence), &mut cause.summary);
        cause.key = sign.key.map(|key| describe(key, evidence));
        cause.help = Some(sign.help.replace("{key}", cause.key.as_deref().unwrap_or_default()));
    }
    cause.summary = quote(&cause.summary);
    cause
}

/// The task that a job's diagnostics blame.
pub(super) fn failed_task(diagnostics: &str) -> Option<&str> {
    diagnostics.split_once("Task failed ")?.1.split_whitespace().next()
}

/// The first line of an application's diagnostics.
pub(super) fn headline(diagnostics: &str) -> String {
    let text = strip_escapes(diagnostics);
    let is_telling = |line: &&str| !line.is_empty() && !line.starts_with("Attempt recovered after");
    quote(text.lines().map(str::trim).find(is_telling).unwrap_or("no reason was given"))
}

fn describe(template: &str, evidence: Evidence<'_>) -> String {
    let (who, size, step) = match evidence.process {
        Process::Map => ("a map task", "map", "mapper"),
        Process::Reduce => ("a reduce task", "reduce", "reducer"),
        Process::Master => ("the application master", "master", ""),
        Process::Driver => ("the driver", "client", ""),
    };
    let size =
        if evidence.is_uber && evidence.process != Process::Driver { "master" } else { size };
    template.replace("{who}", who).replace("{size}", size).replace("{step}", step)
}

/// Text that is fit for a terminal and for a run's record: short lines, with no secrets.
fn quote(text: &str) -> String {
    let lines = text.trim_end().lines().map(|line| {
        let end = line.char_indices().nth(LONGEST_LINE).map_or(line.len(), |(at, _)| at);
        format!("{}{}", mask::text(&line[..end]), if end < line.len() { "…" } else { "" })
    });
    itertools::join(lines, "\n")
}
