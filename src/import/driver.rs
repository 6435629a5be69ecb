//! Tells which of a driver's arguments are its inputs and outputs.

use itertools::Itertools as _;

use super::draft::{Draft, base_name, lies_in, split_paths};
use super::estate::Estate;

/// The programs among Hadoop's examples that write to their last argument.
const EXAMPLES: &[&str] = &[
    "join",
    "multifilewc",
    "randomtextwriter",
    "randomwriter",
    "secondarysort",
    "sort",
    "teragen",
    "terasort",
    "teravalidate",
    "wordcount",
    "wordmean",
    "wordmedian",
    "wordstandarddeviation",
];

/// What the commands around a driver show of its paths.
#[derive(Default)]
pub struct Evidence {
    /// Paths that were deleted before it, and that nothing has written since.
    pub deleted: Vec<String>,
    /// Paths that were written before it.
    pub written: Vec<String>,
    /// Paths that are read after it.
    pub read_later: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
    Scratch,
    Other,
}

struct Argument {
    /// What precedes the value within the word, as in `--out=`.
    prefix: String,
    paths: Vec<String>,
    role: Role,
    /// Whether it follows no option.
    is_positional: bool,
    looks_like_path: bool,
    /// The words of the value and of the variables in it, in lower case.
    guess: String,
}

/// Sets the draft's inputs and outputs, and puts placeholders in its arguments. Gives the paths that
/// the driver writes, scratch included.
pub fn find_paths(estate: &mut Estate<'_>, draft: &mut Draft, evidence: &Evidence) -> Vec<String> {
    let words = draft.driver.as_ref().map(|driver| driver.args.clone()).unwrap_or_default();
    let previous = [None].into_iter().chain(words.iter().map(Some));
    let arguments = words.iter().zip(previous);
    let mut arguments =
        arguments.map(|(word, previous)| classify(estate, word, previous, evidence)).collect_vec();
    if !arguments.iter().any(|argument| argument.role == Role::Output) {
        guess_output(draft, &mut arguments, evidence);
    }
    let is_last_output = |argument: &Argument| argument.role == Role::Output;
    if let Some(last) = arguments.iter().rposition(is_last_output) {
        let open = |argument: &Argument| argument.role == Role::Other && argument.is_positional;
        for argument in arguments[..last].iter_mut().filter(|it| open(it) && it.looks_like_path) {
            argument.role = Role::Input;
        }
    }
    let has_scratch = |argument: &Argument| {
        let name = base_name(&argument.guess);
        argument.role == Role::Output && (name.contains("tmp") || name.contains("temp"))
    };
    if arguments.iter().filter(|argument| argument.role == Role::Output).count() > 1
        && let Some(scratch) = arguments.iter_mut().find(|argument| has_scratch(argument))
    {
        scratch.role = Role::Scratch;
    }
    fill(estate, draft, &arguments);
    let written = arguments.iter().filter(|argument| argument.role == Role::Scratch);
    written.flat_map(|argument| argument.paths.clone()).chain(draft.outputs.clone()).collect()
}

fn classify(
    estate: &mut Estate<'_>,
    word: &str,
    previous: Option<&String>,
    evidence: &Evidence,
) -> Argument {
    let option = previous.filter(|word| word.starts_with('-') && !word.contains('='));
    let attached = word.split_once('=').filter(|(name, _)| !name.contains('/'));
    let (label, prefix, value) = match attached {
        Some((name, value)) => (name, format!("{name}="), value),
        None if word.starts_with('-') => ("", String::new(), ""),
        None => (option.map_or("", String::as_str), String::new(), word),
    };
    let paths = split_paths(value).into_iter().map(|path| estate.target_path(path)).collect_vec();
    let guess = estate.holes.guess(&paths.join(",")).to_lowercase();
    let can_be_path = !guess.is_empty()
        && guess.parse::<f64>().is_err()
        && (!guess.contains(':') || guess.starts_with("hdfs:"))
        || estate.holes.is_list(value);
    let any = |known: &[String], related: fn(&str, &str) -> bool| {
        paths.iter().any(|path| known.iter().any(|other| related(path, other)))
    };
    let is_unnamed = estate.holes.only(value).is_some_and(|hole| hole.is_unnamed);
    let role = if any(&evidence.written, |a, b| lies_in(a, b) || lies_in(b, a)) {
        Role::Input
    } else if any(&evidence.deleted, lies_in) && paths.len() == 1 {
        Role::Output
    } else if !can_be_path && !is_unnamed {
        Role::Other
    } else {
        role_of_label(label)
    };
    let names_path = ["/", "input", "output", "dir", "path"].iter().any(|it| guess.contains(it))
        || matches!(guess.as_str(), "in" | "out");
    let looks_like_path =
        (is_unnamed || can_be_path && names_path) && !estate.root.join(value).is_file();
    Argument { prefix, paths, role, is_positional: label.is_empty(), looks_like_path, guess }
}

fn role_of_label(label: &str) -> Role {
    let label = label.trim_start_matches("-D").to_lowercase();
    let label: String = label.chars().filter(char::is_ascii_alphabetic).collect();
    let folder =
        ["dirs", "dir", "paths", "path"].iter().find_map(|ending| label.strip_suffix(ending));
    match folder.unwrap_or(&label) {
        "i" | "in" | "input" | "inputs" => Role::Input,
        "o" | "out" | "output" => Role::Output,
        name if folder.is_some() && name.ends_with("input") => Role::Input,
        name if folder.is_some() && name.ends_with("output") => Role::Output,
        _ => Role::Other,
    }
}

fn guess_output(draft: &mut Draft, arguments: &mut [Argument], evidence: &Evidence) {
    let open = |it: &Argument| it.role == Role::Other && it.paths.len() == 1;
    let is_read =
        |it: &Argument| evidence.read_later.iter().any(|read| lies_in(read, &it.paths[0]));
    let is_example = arguments.first().is_some_and(|it| EXAMPLES.contains(&it.guess.as_str()));
    let of_example = (is_example && arguments.len() > 1).then(|| arguments.len() - 1);
    if let Some(index) = of_example.or(arguments.iter().rposition(|it| open(it) && is_read(it))) {
        arguments[index].role = Role::Output;
        return;
    }
    let is_candidate = |it: &Argument| open(it) && it.is_positional && it.looks_like_path;
    let named =
        arguments.iter().rposition(|it| is_candidate(it) && base_name(&it.guess).contains("out"));
    let paths = arguments.iter().filter(|it| it.looks_like_path || it.role == Role::Input).count();
    let last = arguments.iter().rposition(is_candidate).filter(|_| paths > 1);
    match (named.or(last), evidence.deleted.as_slice()) {
        (Some(index), _) => {
            arguments[index].role = Role::Output;
            draft.note("nothing shows which argument is the output: check the guess below");
        }
        (None, [deleted]) => {
            draft.outputs = vec![deleted.clone()];
            draft.note("no argument names the folder that was deleted first: check `output`");
        }
        (None, _) => {
            draft.note("nothing shows what the driver writes: set `output`, and use it in `args`")
        }
    }
}

/// The name of an output among several.
pub fn output_name(estate: &Estate<'_>, outputs: &[String], index: usize) -> String {
    let name_of = |path: &String| super::output::identifier(base_name(&estate.holes.guess(path)));
    match outputs.iter().map(name_of).all_unique() {
        true => name_of(&outputs[index]),
        false => format!("out{}", index + 1),
    }
}

fn fill(estate: &mut Estate<'_>, draft: &mut Draft, arguments: &[Argument]) {
    let with_role = |role| arguments.iter().filter(move |argument| argument.role == role);
    let paths_of = |role| with_role(role).flat_map(|it| it.paths.clone()).unique().collect_vec();
    draft.inputs = paths_of(Role::Input);
    draft.outputs.extend(paths_of(Role::Output));
    let has_list = draft.inputs.iter().any(|path| estate.holes.is_list(path));
    let place = |all: &[String], path: &String| all.iter().position(|it| it == path).unwrap_or(0);
    let Some(driver) = &mut draft.driver else { return };
    for (word, argument) in driver.args.iter_mut().zip(arguments) {
        let expressions = match argument.role {
            Role::Other => continue,
            Role::Scratch => vec!["scratch".to_owned()],
            Role::Input if argument.paths == draft.inputs => vec!["input".to_owned()],
            // The length of a list is not known here, and so neither are the indexes after it.
            Role::Input if has_list => continue,
            Role::Input => {
                let indexes = argument.paths.iter().map(|path| place(&draft.inputs, path));
                indexes.map(|index| format!("inputs[{index}]")).collect()
            }
            Role::Output if draft.outputs.len() == 1 => vec!["output".to_owned()],
            Role::Output => {
                let indexes = argument.paths.iter().map(|path| place(&draft.outputs, path));
                let names = indexes.map(|index| output_name(estate, &draft.outputs, index));
                names.map(|name| format!("output.{name}")).collect()
            }
        };
        let value = expressions.into_iter().map(|it| estate.holes.expression(it)).join(",");
        *word = format!("{}{value}", argument.prefix);
    }
}
