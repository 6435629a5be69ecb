//! The options of `hadoop jar` and of streaming: one table, for writing and for reading them.

/// What an option says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named for its option")]
pub enum Flag {
    Conf,
    Define,
    FileSystem,
    ResourceManager,
    Files,
    Libjars,
    Archives,
    TokenCacheFile,
    Input,
    Output,
    Mapper,
    Combiner,
    Reducer,
    Partitioner,
    InputFormat,
    OutputFormat,
    InputReader,
    NumReduceTasks,
    Io,
    CmdEnv,
    MapDebug,
    ReduceDebug,
    LazyOutput,
    File,
    CacheFile,
    CacheArchive,
    Background,
    Verbose,
    Help,
}

/// The parser that takes an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parser {
    /// `GenericOptionsParser`, which every `Tool` has. It stops at the first other argument.
    Generic,
    /// Streaming's own, which gets what the generic parser leaves.
    Streaming,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Values {
    None,
    One,
    /// Every word up to the next option.
    Several,
}

/// The first row of a flag is its current spelling.
const TABLE: &[(&str, Flag, Parser, Values)] = &[
    ("-conf", Flag::Conf, Parser::Generic, Values::One),
    ("-D", Flag::Define, Parser::Generic, Values::One),
    ("-fs", Flag::FileSystem, Parser::Generic, Values::One),
    ("-jt", Flag::ResourceManager, Parser::Generic, Values::One),
    ("-files", Flag::Files, Parser::Generic, Values::One),
    ("-libjars", Flag::Libjars, Parser::Generic, Values::One),
    ("-archives", Flag::Archives, Parser::Generic, Values::One),
    ("-tokenCacheFile", Flag::TokenCacheFile, Parser::Generic, Values::One),
    ("-input", Flag::Input, Parser::Streaming, Values::Several),
    ("-output", Flag::Output, Parser::Streaming, Values::One),
    ("-mapper", Flag::Mapper, Parser::Streaming, Values::One),
    ("-combiner", Flag::Combiner, Parser::Streaming, Values::One),
    ("-reducer", Flag::Reducer, Parser::Streaming, Values::One),
    ("-partitioner", Flag::Partitioner, Parser::Streaming, Values::One),
    ("-inputformat", Flag::InputFormat, Parser::Streaming, Values::One),
    ("-outputformat", Flag::OutputFormat, Parser::Streaming, Values::One),
    ("-inputreader", Flag::InputReader, Parser::Streaming, Values::One),
    ("-numReduceTasks", Flag::NumReduceTasks, Parser::Streaming, Values::One),
    ("-io", Flag::Io, Parser::Streaming, Values::One),
    ("-cmdenv", Flag::CmdEnv, Parser::Streaming, Values::One),
    ("-mapdebug", Flag::MapDebug, Parser::Streaming, Values::One),
    ("-reducedebug", Flag::ReduceDebug, Parser::Streaming, Values::One),
    ("-lazyOutput", Flag::LazyOutput, Parser::Streaming, Values::None),
    ("-file", Flag::File, Parser::Streaming, Values::Several),
    ("-cacheFile", Flag::CacheFile, Parser::Streaming, Values::Several),
    ("-cacheArchive", Flag::CacheArchive, Parser::Streaming, Values::Several),
    ("-jobconf", Flag::Define, Parser::Streaming, Values::One),
    ("-dfs", Flag::FileSystem, Parser::Streaming, Values::One),
    ("-additionalconfspec", Flag::Conf, Parser::Streaming, Values::One),
    ("-background", Flag::Background, Parser::Streaming, Values::None),
    ("-verbose", Flag::Verbose, Parser::Streaming, Values::None),
    ("-debug", Flag::Verbose, Parser::Streaming, Values::None),
    ("-help", Flag::Help, Parser::Streaming, Values::None),
    ("-info", Flag::Help, Parser::Streaming, Values::None),
];

impl Flag {
    /// The option as it is written today, such as `-libjars`.
    pub fn spelling(self) -> &'static str {
        TABLE.iter().find(|(_, flag, ..)| *flag == self).map_or("", |(spelling, ..)| spelling)
    }
}

/// One piece of a command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument<'a> {
    /// The option, or `None` for a word that belongs to none.
    pub flag: Option<Flag>,
    /// The option's value, or the word itself. Empty for an option that takes none or lacks it.
    pub value: &'a str,
    /// The index of the word that holds the value.
    pub index: usize,
}

/// Reads the options that `parser` takes. The generic parser leaves all from the first other word
/// on as it is. Streaming's also reads generic options, wherever they stand, as old versions did.
pub fn parse<'a>(words: &'a [impl AsRef<str>], parser: Parser) -> Vec<Argument<'a>> {
    let mut arguments = Vec::new();
    let mut words = words.iter().map(AsRef::as_ref).enumerate().peekable();
    while let Some((index, word)) = words.next() {
        let Some((flag, values, attached)) = recognize(word, parser) else {
            arguments.push(Argument { flag: None, value: word, index });
            if parser == Parser::Generic {
                arguments.extend(words.map(|(index, value)| Argument { flag: None, value, index }));
                break;
            }
            continue;
        };
        let flag = Some(flag);
        let (index, value) = match (values, attached) {
            (Values::None, _) => (index, ""),
            (_, Some(value)) => (index, value),
            (_, None) => {
                words.next_if(|(_, word)| recognize(word, parser).is_none()).unwrap_or((index, ""))
            }
        };
        arguments.push(Argument { flag, value, index });
        while let Some((index, value)) =
            words.next_if(|(_, word)| values == Values::Several && !word.starts_with('-'))
        {
            arguments.push(Argument { flag, value, index });
        }
    }
    arguments
}

/// The option that a word names, and the value within the word, as in `-Dk=v` and `-libjars=x`.
fn recognize(word: &str, parser: Parser) -> Option<(Flag, Values, Option<&str>)> {
    let word = if word.starts_with("--") { &word[1..] } else { word };
    let (name, attached) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
    let row = TABLE.iter().find(|(spelling, _, taken_by, _)| {
        *spelling == name && (*taken_by == Parser::Generic || parser == Parser::Streaming)
    });
    match row {
        Some(&(_, flag, _, values)) => Some((flag, values, attached)),
        None => Some((Flag::Define, Values::One, Some(word.strip_prefix("-D")?))),
    }
}
