//! The three kinds of job, and what each needs.

use super::Reader;
use crate::diagnostic::{Diagnostic, Span};
use crate::job::{
    Api, ClassRole, Classes, Driver, Job, JobKind, Placeholder, Program, RunOn, Streaming, Word,
};
use crate::manifest::decode::{invalid, unknown};
use crate::manifest::model::{
    ApiName, ClassesTable, Command, DriverTable, OrList, OrTable, RunOnName, StreamingTable, Text,
    items,
};
use crate::manifest::placeholder;

impl Reader<'_> {
    pub(super) fn kind(
        &mut self,
        classes_table: Option<ClassesTable>,
        streaming: Option<StreamingTable>,
        driver: Option<DriverTable>,
        job_name: &Span,
    ) -> JobKind {
        match (classes_table, streaming, driver) {
            (Some(table), None, None) => return JobKind::Classes(classes(table)),
            (None, Some(table), None) => {
                return JobKind::Streaming(Box::new(self.streaming(table)));
            }
            (None, None, Some(table)) => return JobKind::Driver(Box::new(self.driver(table))),
            _ => {}
        }
        let is_kind = |key: &str| matches!(key, "classes" | "streaming" | "driver");
        let mut kinds = self.keys.entries().iter().filter(|entry| is_kind(&entry.key));
        self.errors.push(match (kinds.next(), kinds.next()) {
            (Some(first), Some(second)) => {
                let message =
                    format!("a job cannot have both `{}` and `{}`", first.key, second.key);
                Diagnostic::error("conflicting-keys", message).at(&second.key_span).with_help(
                    format!("remove one, or `unset` the `{}` at {}", first.key, first.key_span),
                )
            }
            _ => Diagnostic::error("missing-key", "the job does not say what to run")
                .at(job_name)
                .with_help("give it one of `classes`, `streaming` and `driver`"),
        });
        JobKind::Classes(Classes::default())
    }

    fn streaming(&mut self, table: StreamingTable) -> Streaming {
        let node = self.keys.at("streaming");
        Streaming {
            mapper: self.program("mapper", table.mapper),
            combiner: self.program("combiner", table.combiner),
            reducer: self.program("reducer", table.reducer),
            partitioner: table.partitioner,
            input_format: table.input_format,
            output_format: table.output_format,
            io: table.io,
            jar: table.jar.and_then(|jar| self.artifact(&jar, &node.at("jar").span)),
        }
    }

    fn program(&mut self, key: &str, command: Option<Command>) -> Option<Program> {
        let span = &self.keys.at("streaming").at(key).span;
        let empty = || invalid(format!("the {key} is empty"), span).with_help("remove the key");
        self.keep(match command? {
            OrTable::Table(table) => Ok(Program::Class(table.class)),
            // A YAML block ends in a line break, which streaming would keep in the last word.
            OrTable::Plain(OrList::Plain(Text(line))) => match line.trim() {
                "" => Err(empty()),
                line if line.contains('\u{a0}') && !line.contains(['"', '\'']) => {
                    Err(invalid(format!("the {key} holds a no-break space"), span)
                        .with_help("type its spaces again: this one does not separate words"))
                }
                "aggregate" => Ok(Program::Aggregate),
                line => Ok(Program::Line(line.to_owned())),
            },
            OrTable::Plain(OrList::List(words)) if words.is_empty() => Err(empty()),
            OrTable::Plain(words) => Ok(Program::Words(super::texts(Some(words)))),
        })
    }

    fn driver(&mut self, table: DriverTable) -> Driver {
        let node = self.keys.at("driver");
        let classpath = items(table.classpath).into_iter().zip(node.items_at("classpath"));
        let java_opts = match table.java_opts {
            Some(OrList::Plain(line)) => {
                let unclosed = || invalid("a quote is not closed", &node.at("java-opts").span);
                self.keep(shlex::split(&line).ok_or_else(unclosed)).unwrap_or_default()
            }
            words => items(words),
        };
        let args = items(table.args).into_iter().zip(node.items_at("args")).map(|(word, node)| {
            let holds_nul = || invalid("an argument cannot hold a NUL character", &node.span);
            self.keep(placeholder::parse_word(&word.0).ok_or_else(holds_nul)).unwrap_or_default()
        });
        Driver {
            main: table.main,
            args: args.collect::<Vec<Word>>(),
            classpath: classpath.map(|(path, at)| self.files.local_path(&path, &at.span)).collect(),
            java_opts,
            run_on: table.run_on.map(|place| match place {
                RunOnName::Cluster => RunOn::Cluster,
                RunOnName::Client => RunOn::Client,
            }),
        }
    }

    /// Checks the keys that the job's kind requires or rules out.
    pub(super) fn check_needs_of_kind(&mut self, job: &Job) {
        let missing = |key: &str, help: &str| {
            Diagnostic::error("missing-key", format!("the job has no `{key}`"))
                .at(job.origin(key))
                .with_help(help)
        };
        if let JobKind::Driver(driver) = &job.kind {
            if job.jar.is_none() && driver.main.is_none() {
                self.errors.push(missing("jar", "name the driver's jar, or its class as `main`"));
            }
            for (word, node) in driver.args.iter().zip(self.keys.at("driver").items_at("args")) {
                word.fill(|placeholder| {
                    self.errors.extend(check_placeholder(placeholder, job, &node.span).err());
                    String::new()
                });
            }
        } else {
            if job.inputs.is_empty() {
                self.errors.push(missing("input", "name the paths that it reads"));
            }
            match job.outputs.first() {
                None => self.errors.push(missing("output", "name the folder that it writes")),
                Some(output) if output.name.is_some() => {
                    self.refuse("output", "only a driver can have named outputs", "give one path");
                }
                Some(_) => {}
            }
        }
        if matches!(job.kind, JobKind::Driver(_))
            && job.inputs.iter().any(|input| input.mapper.is_some() || input.input_format.is_some())
        {
            self.refuse("input", "a driver chooses its inputs' classes itself", "give just paths");
        }
    }
}

fn check_placeholder(placeholder: &Placeholder, job: &Job, span: &Span) -> Result<(), Diagnostic> {
    let names = || job.outputs.iter().filter_map(|output| output.name.as_deref());
    let message = match placeholder {
        Placeholder::Inputs if job.inputs.is_empty() => "the job has no `input`".to_owned(),
        Placeholder::Input(index) if *index >= job.inputs.len() => {
            format!("there is no `inputs[{index}]`: the job has {}, from 0", job.inputs.len())
        }
        Placeholder::Output(_) if job.outputs.is_empty() => "the job has no `output`".to_owned(),
        Placeholder::Output(None) => match names().next() {
            Some(name) => format!("the job's outputs have names: write {{{{ output.{name} }}}}"),
            None => return Ok(()),
        },
        Placeholder::Output(Some(name)) if !names().any(|known| known == name) => {
            return Err(unknown("unknown-output", name, span, names()));
        }
        _ => return Ok(()),
    };
    Err(invalid(message, span))
}

fn classes(table: ClassesTable) -> Classes {
    let roles = [
        (ClassRole::Mapper, table.mapper),
        (ClassRole::Combiner, table.combiner),
        (ClassRole::Reducer, table.reducer),
        (ClassRole::Partitioner, table.partitioner),
        (ClassRole::InputFormat, table.input_format),
        (ClassRole::OutputFormat, table.output_format),
        (ClassRole::MapOutputKey, table.map_output_key),
        (ClassRole::MapOutputValue, table.map_output_value),
        (ClassRole::OutputKey, table.output_key),
        (ClassRole::OutputValue, table.output_value),
        (ClassRole::SortComparator, table.sort_comparator),
        (ClassRole::GroupingComparator, table.grouping_comparator),
    ];
    Classes {
        api: table.api.map(|api| match api {
            ApiName::Old => Api::Old,
            ApiName::New => Api::New,
        }),
        named: roles.into_iter().filter_map(|(role, class)| Some((role, class?))).collect(),
    }
}
