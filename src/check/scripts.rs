//! Whether a shipped script can run.

use super::examined::{Examined, finding};
use crate::artifact::{LocalFile, Role, Script};
use crate::diagnostic::Diagnostic;

/// A program that runs scripts.
#[derive(Clone, Copy)]
pub(super) struct Interpreter {
    name: &'static str,
    suffix: &'static str,
    /// The options that take no value and leave the next word to be the script.
    switches: &'static [&'static str],
}

const INTERPRETERS: [Interpreter; 10] = [
    Interpreter { name: "python", suffix: ".py", switches: &["-u", "-B", "-O", "-OO", "-E", "-s"] },
    Interpreter { name: "pypy", suffix: ".py", switches: &["-u"] },
    Interpreter { name: "sh", suffix: ".sh", switches: &["-e", "-u", "-x", "-eu"] },
    Interpreter { name: "bash", suffix: ".bash", switches: &["-e", "-u", "-x", "-eu"] },
    Interpreter { name: "perl", suffix: ".pl", switches: &["-w"] },
    Interpreter { name: "ruby", suffix: ".rb", switches: &["-w"] },
    Interpreter { name: "node", suffix: ".js", switches: &[] },
    Interpreter { name: "php", suffix: ".php", switches: &[] },
    Interpreter { name: "Rscript", suffix: ".R", switches: &["--vanilla"] },
    Interpreter { name: "awk", suffix: ".awk", switches: &[] },
];

impl Interpreter {
    /// The interpreter that a command such as `/usr/bin/python3.11` starts.
    pub fn named(program: &str) -> Option<Self> {
        let name =
            program.rsplit('/').next()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        INTERPRETERS.into_iter().find(|it| it.name == name)
    }

    /// The interpreter that a file's suffix calls for.
    pub fn of_file(name: &str) -> Option<Self> {
        INTERPRETERS.into_iter().find(|it| name.ends_with(it.suffix))
    }

    /// The script among its arguments, where that is beyond doubt.
    pub fn script_among<'a>(self, arguments: &[&'a str]) -> Option<&'a str> {
        if self.name == "awk" {
            return arguments.windows(2).find(|pair| pair[0] == "-f").map(|pair| pair[1]);
        }
        let first = arguments.iter().find(|word| !self.switches.contains(word))?;
        Some(*first).filter(|word| !word.starts_with('-'))
    }

    fn is_shell(self) -> bool {
        self.name.ends_with("sh")
    }
}

/// Checks a file that a task starts directly.
pub(super) fn check_program(
    examined: &Examined<'_>,
    name: &str,
    file: &LocalFile,
    findings: &mut Vec<Diagnostic>,
) {
    let Some(script) = file.script().filter(|script| !script.is_binary) else { return };
    let by_suffix = Interpreter::of_file(name);
    let shebang = script.shebang.as_deref().filter(|_| !script.has_byte_order_mark);
    let Some([program, options @ ..]) = shebang else {
        // Java hands a file that the kernel refuses to /bin/sh.
        let meant =
            script.shebang.as_ref().and_then(|it| Interpreter::named(it.first()?)).or(by_suffix);
        match meant.filter(|it| !it.is_shell()) {
            Some(meant) => findings.push(no_shebang(name, script, meant)),
            None => check_source(examined, name, file, "sh", findings),
        }
        return;
    };
    if script.has_carriage_returns && options.is_empty() {
        let program = program.rsplit('/').next().unwrap_or(program);
        findings.push(
            line_ends(true, name).with_label(format!("the node would look for `{program}\\r`")),
        );
    } else {
        check_source(examined, name, file, program, findings);
    }
}

/// Checks a script that `program` reads.
pub(super) fn check_source(
    examined: &Examined<'_>,
    name: &str,
    file: &LocalFile,
    program: &str,
    findings: &mut Vec<Diagnostic>,
) {
    let script = file.script().filter(|script| !script.is_binary);
    let (Some(script), Some(interpreter)) = (script, Interpreter::named(program)) else { return };
    if interpreter.is_shell() && script.has_carriage_returns {
        findings.push(
            line_ends(false, name)
                .with_label("a shell keeps the carriage return in each line's last word"),
        );
    }
    if interpreter.suffix == ".py" {
        check_python(examined, name, script, program, findings);
    }
}

fn no_shebang(name: &str, script: &Script, meant: Interpreter) -> Diagnostic {
    let (flaw, help) = if script.shebang.is_some() && script.has_byte_order_mark {
        ("has a byte order mark before its `#!`", "save it as UTF-8 without the mark".to_owned())
    } else {
        let program = match meant.name {
            "python" => "python3",
            "awk" => "awk -f",
            other => other,
        };
        ("has no `#!` line", format!("add one, or write `{program} {name}`"))
    };
    Diagnostic::error("script-no-shebang", format!("`{name}` {flaw}"))
        .with_label("it would be run as a shell script")
        .with_help(help)
}

fn line_ends(is_certain: bool, name: &str) -> Diagnostic {
    finding(is_certain, "script-line-ends", format!("`{name}` has Windows line ends"))
        .with_help("save it with LF line ends; `* text=auto eol=lf` in .gitattributes keeps them")
}

fn check_python(
    examined: &Examined<'_>,
    name: &str,
    script: &Script,
    program: &str,
    findings: &mut Vec<Diagnostic>,
) {
    let python = &script.python;
    let program = program.rsplit('/').next().unwrap_or(program);
    let version = program.trim_start_matches(char::is_alphabetic);
    if let Some(line) = python.print_statement.filter(|_| !version.starts_with('2')) {
        let is_certain = version.starts_with('3');
        findings.push(
            finding(is_certain, "python-2", format!("line {line} of `{name}` is Python 2"))
                .with_label(format!(
                    "SyntaxError{}",
                    if is_certain { "" } else { ", where this starts Python 3" }
                ))
                .with_help("write `print(...)`, or start it with `python2`"),
        );
    }

    let has_path = python.edits_path
        || examined.job.env.contains_key("PYTHONPATH")
        || examined.conf.conf.iter().any(|(_, value)| value.contains("PYTHONPATH="));
    let shipped = &examined.artifacts.shipped;
    for module in &python.own_modules {
        if !shipped.iter().any(|it| it.link == *module) {
            // The script may find it in an archive, or on the nodes.
            if !has_path || shipped.iter().all(|it| it.role == Role::File) {
                findings.push(
                    Diagnostic::warning(
                        "module-not-shipped",
                        format!(
                            "`{name}` imports `{module}`, which is not among the job's `files`"
                        ),
                    )
                    .with_label("ModuleNotFoundError, unless the nodes have it")
                    .with_help("add it to `files`, and set `env = { PYTHONPATH = \".\" }`"),
                );
            }
        } else if !has_path && !examined.setup.namespace.is_local() {
            // YARN stores each file in a folder of its own, and Python looks beside the real file.
            findings.push(
                Diagnostic::warning(
                    "module-not-on-path",
                    format!("`{name}` will not find `{module}` on a node"),
                )
                .with_label("ModuleNotFoundError")
                .with_help(
                    "set `env = { PYTHONPATH = \".\" }`, or ship the folder that holds both",
                ),
            );
        }
    }
}
