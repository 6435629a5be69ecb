//! Whether keys and values agree along input format, mapper, combiner, reducer and output format.
//!
//! A declared type may be a supertype of what really passes, and a raw type says nothing, so two types
//! disagree only where all their supertypes are known.

use super::examined::{Examined, finding, simple};
use crate::artifact::{ClassKind, ClassPath, Handler};
use crate::diagnostic::Diagnostic;
use crate::job::ClassRole::{
    self, Combiner, InputFormat, Mapper, OutputFormat, Partitioner, Reducer, SortComparator,
};
use crate::translate::wiring::{Feed, MAP_OUTPUT, OUTPUT, Pair, Stage};

const PARTS: [&str; 2] = ["key", "value"];

const WRITABLE: &str = "org.apache.hadoop.io.Writable";
const WRITABLE_COMPARABLE: &str = "org.apache.hadoop.io.WritableComparable";

/// The output formats that refuse any other class than the declared one.
const EXACT_FORMATS: [&str; 4] = [
    "org.apache.hadoop.mapred.MapFileOutputFormat",
    "org.apache.hadoop.mapred.SequenceFileOutputFormat",
    "org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat",
    "org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat",
];

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    if examined.is_driver() {
        return;
    }
    let mut flow = Flow { examined, findings };
    let wiring = &examined.wiring;
    for feed in wiring.feeds() {
        let emitted = flow.feed(feed);
        if !wiring.has_reducers {
            flow.written(Mapper, feed.mapper, &emitted);
        } else if !flow.shuffled(feed.mapper, &emitted) {
            // What follows would only repeat it.
            return;
        }
    }
    if wiring.has_reducers {
        flow.reduce_side();
    }
}

struct Flow<'a> {
    examined: &'a Examined<'a>,
    findings: &'a mut Vec<Diagnostic>,
}

impl Flow<'_> {
    fn stage(&self, role: ClassRole, class: &str) -> Stage {
        self.examined.wiring.stage(role, class, &self.examined.class_path)
    }

    fn classes(&self, roles: [ClassRole; 2]) -> Pair {
        roles.map(|role| self.examined.wiring.class(role).map(str::to_owned))
    }

    fn report(&mut self, role: ClassRole, class: &str, finding: Diagnostic) {
        self.findings.push(finding.at(self.examined.class_span(role, class)));
    }

    /// Checks what a mapper is fed, and gives what it emits.
    fn feed(&mut self, Feed { format, mapper }: Feed<'_>) -> Pair {
        let fed = self.stage(InputFormat, format).declared();
        let stage = self.stage(Mapper, mapper);
        let class_path = &self.examined.class_path;
        let taken = stage.declared();
        let clash = first_clash(&fed, &taken, |fed, taken| {
            is_never_a(class_path, fed, taken) && is_never_a(class_path, taken, fed)
        });
        if let Some((index, fed, taken)) = clash.filter(|_| stage.handler >= Handler::Untyped) {
            let message = format!(
                "`{}` takes {taken} {}s, but `{}` gives {fed}",
                simple(mapper),
                PARTS[index],
                simple(format)
            );
            let finding = finding(stage.handler == Handler::Typed, "input-type-mismatch", message)
                .with_label(format!("ClassCastException: {fed} cannot be cast to {taken}"))
                .with_help(format!("take {fed}, or choose another `input-format`"));
            self.report(Mapper, mapper, finding);
        }
        stage.emits(&fed)
    }

    /// Checks what a mapper hands to the shuffle. Returns whether all is well.
    fn shuffled(&mut self, mapper: &str, emitted: &Pair) -> bool {
        let declared = self.classes(MAP_OUTPUT);
        let class_path = &self.examined.class_path;
        // Other serializations, such as Avro's, have rules of their own.
        let is_stock = self.examined.conf.get("io.serializations").is_none_or(|list| {
            list.split(',').all(|name| {
                name.trim().starts_with("org.apache.hadoop.io.serializer.")
                    && !name.contains("JavaSerialization")
            })
        }) && self.examined.conf.get("avro.reflect.pkgs").is_none();
        for (index, part) in PARTS.iter().enumerate().filter(|_| is_stock) {
            let is_sorted = index == 0 && self.examined.wiring.named(SortComparator).is_none();
            let needed = if is_sorted { WRITABLE_COMPARABLE } else { WRITABLE };
            let mut exact =
                emitted[index].iter().filter(|it| is_final_jdk_class(it)).chain(&declared[index]);
            if let Some(class) = exact.find(|class| is_never_a(class_path, class, needed)) {
                let message =
                    format!("the map output {part} `{class}` is not a {}", simple(needed));
                let finding = Diagnostic::error("not-writable", message)
                    .with_label("map tasks would fail to set up their output collector")
                    .with_help(format!("use a class that implements `{needed}`, such as Text"));
                self.report(MAP_OUTPUT[index], class, finding);
                return false;
            }
        }
        let clash = first_clash(&declared, emitted, |declared, emitted| {
            is_never_a(class_path, declared, emitted)
        });
        let Some((index, declared, emitted)) = clash else { return true };
        let (part, role) = (PARTS[index], MAP_OUTPUT[index]);
        let message = format!(
            "`{}` emits {emitted} {part}s, but the map output {part} is {declared}",
            simple(mapper)
        );
        let finding = Diagnostic::error("map-output-type-mismatch", message)
            .with_label(format!("Type mismatch in {part} from map"))
            .with_help(format!(
                "make the two agree; if `{}` is left out, rjob takes it from the mapper",
                role.key()
            ));
        self.report(role, mapper, finding);
        false
    }

    fn reduce_side(&mut self) {
        let examined = self.examined;
        let class_path = &examined.class_path;
        let shuffled = self.classes(MAP_OUTPUT);
        for role in [Partitioner, Combiner, Reducer] {
            let Some(class) = examined.wiring.class(role) else { continue };
            let stage = self.stage(role, class);
            let taken = stage.declared();
            let clash =
                first_clash(&shuffled, &taken, |given, taken| is_never_a(class_path, given, taken));
            if let Some((index, given, taken)) = clash.filter(|_| stage.handler >= Handler::Untyped)
            {
                let message = format!(
                    "`{}` takes {taken} {}s, but map tasks emit {given}",
                    simple(class),
                    PARTS[index]
                );
                let is_certain = match role {
                    Partitioner => {
                        stage.handler == Handler::Typed
                            && examined.conf.integer("mapreduce.job.reduces") > Some(1)
                    }
                    _ if index == 0 => stage.handler == Handler::Typed,
                    _ => reads_values(&stage),
                };
                let finding = finding(is_certain, "reduce-type-mismatch", message)
                    .with_label(format!("ClassCastException: {given} cannot be cast to {taken}"))
                    .with_help("make it take what the mapper emits");
                self.report(role, class, finding);
                continue;
            }
            let emitted = stage.emits(&shuffled);
            if role == Reducer {
                self.written(role, class, &emitted);
            } else if let Some((index, given, emitted)) =
                first_clash(&shuffled, &emitted, |given, emitted| {
                    is_never_a(class_path, given, emitted)
                })
            {
                let part = PARTS[index];
                let message = format!(
                    "the combiner `{}` turns {given} {part}s into {emitted}",
                    simple(class)
                );
                let finding = Diagnostic::error("combiner-type-mismatch", message)
                    .with_label(format!("IOException: wrong {part} class"))
                    .with_help(
                        "a combiner must emit what it takes: remove it, or write one that does",
                    );
                self.report(role, class, finding);
            }
        }
    }

    /// Checks what the last class of the job hands to the output format.
    fn written(&mut self, role: ClassRole, class: &str, emitted: &Pair) {
        let examined = self.examined;
        if !examined.wiring.class(OutputFormat).is_some_and(|it| EXACT_FORMATS.contains(&it)) {
            return;
        }
        let declared = self.classes(OUTPUT);
        let clash = first_clash(&declared, emitted, |declared, emitted| {
            is_never_a(&examined.class_path, declared, emitted)
        });
        let Some((index, declared, emitted)) = clash else { return };
        let part = PARTS[index];
        let message = format!(
            "the {} `{}` emits {emitted} {part}s, but the output {part} is {declared}",
            role.key(),
            simple(class)
        );
        let finding = Diagnostic::error("output-type-mismatch", message)
            .with_label(format!("IOException: wrong {part} class"))
            .with_help(format!(
                "make the two agree; if `output-{part}` is left out, rjob takes it from the class"
            ));
        self.report(OUTPUT[index], class, finding);
    }
}

/// Whether a reducer looks at its values, and so casts them. Hadoop's own reducers do.
fn reads_values(reducer: &Stage) -> bool {
    reducer.ancestry.classes.first().is_some_and(|class| {
        class.java_release.is_none() || class.references.iter().any(|it| it == "java.util.Iterator")
    })
}

/// The first of key and value on which two pairs `clash`: its index, and the two classes' names.
fn first_clash<'a>(
    a: &'a Pair,
    b: &'a Pair,
    clash: impl Fn(&str, &str) -> bool,
) -> Option<(usize, &'a str, &'a str)> {
    (0..2).find_map(|index| {
        let (a, b) = (a[index].as_deref()?, b[index].as_deref()?);
        // Two classes of one name are told apart by their packages.
        let name = |class| if simple(a) == simple(b) { class } else { simple(class) };
        (a != b && clash(a, b)).then(|| (index, name(a), name(b)))
    })
}

/// Whether an object of exactly the class `class` is certainly not an instance of `wanted`.
fn is_never_a(class_path: &ClassPath<'_>, class: &str, wanted: &str) -> bool {
    let is_open_jdk_type = |name: &str| name.starts_with("java.") && !is_final_jdk_class(name);
    if is_open_jdk_type(class) || is_open_jdk_type(wanted) {
        return false;
    }
    let ancestry = class_path.ancestry(class);
    let is_interface = ancestry.classes.first().is_some_and(|it| it.kind == ClassKind::Interface);
    !is_interface && ancestry.unknown.is_empty() && !ancestry.includes(wanted)
}

/// The JDK's classes that people use where Hadoop wants a Writable.
fn is_final_jdk_class(name: &str) -> bool {
    let classes =
        ["Boolean", "Byte", "Character", "Double", "Float", "Integer", "Long", "Short", "String"];
    name.strip_prefix("java.lang.").is_some_and(|name| classes.contains(&name))
}
