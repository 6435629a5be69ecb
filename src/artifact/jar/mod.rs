//! A jar's identity, and its classes.
//!
//! Every entry is inflated and hashed. The central directory's CRC-32 would be quicker, but two
//! contents can share one, and the job would then keep a stale output.

mod reader;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use reader::{EntryReader, Extent, Slot};

use super::class::Class;
use super::jar_manifest::JarManifest;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// The largest class file or manifest that is read into memory.
const LARGEST_READ: u64 = 16 << 20;

/// Threads that inflate one jar. Each holds buffers, so their number is bounded.
const MOST_THREADS: usize = 8;

/// Below this size a jar is not worth a thread.
const BYTES_PER_THREAD: u64 = 256 << 10;

/// One entry of a jar that counts towards its identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JarEntry {
    /// Its path in the jar.
    pub name: String,
    /// A hash of its content.
    pub hash: u64,
}

/// A Maven artifact that a jar is, or was put together from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    /// Its artifact id, such as `guava`.
    pub name: String,
    /// Its version.
    pub version: String,
}

impl Component {
    fn parse(pom_properties: &[u8]) -> Option<Self> {
        let mut properties = java_properties::read(pom_properties).ok()?;
        Some(Self {
            name: properties.remove("artifactId")?,
            version: properties.remove("version")?,
        })
    }
}

/// Why a file cannot be used as a jar.
#[derive(Debug)]
pub(super) enum JarError {
    Corrupt(io::Error),
    /// Its `lib/` jars could not be written out, which is no fault of its own.
    NoTemporaryFile(io::Error),
}

impl From<io::Error> for JarError {
    fn from(cause: io::Error) -> Self {
        Self::Corrupt(cause)
    }
}

/// Where a jar's bytes are.
#[derive(Debug)]
enum Storage {
    /// In a file of its own, opened anew for each class, since a job may have hundreds of jars.
    Path(PathBuf),
    /// In the temporary file that holds the `lib/` jars of another jar.
    Unpacked(Extent),
}

/// A jar whose entries all inflate to their checksums.
#[derive(Debug)]
pub(super) struct Jar {
    storage: Storage,
    entries: Vec<JarEntry>,
    /// Where each of `entries` lies.
    slots: Vec<Slot>,
    manifest: JarManifest,
    identity: String,
    /// Where each `pom.properties` lies.
    poms: Vec<Slot>,
    components: OnceLock<Vec<Component>>,
    /// The jars below `lib/`, which Hadoop puts on the classpath of a job jar.
    libraries: Vec<Jar>,
    classes: Mutex<HashMap<usize, Result<Arc<Class>, String>>>,
}

impl Jar {
    pub(super) fn open(path: &Path) -> Result<Self, JarError> {
        Self::scan(&Extent::whole(File::open(path)?)?, Storage::Path(path.to_owned()))
    }

    fn scan(extent: &Extent, storage: Storage) -> Result<Self, JarError> {
        let mut listed = Vec::new();
        let mut manifest = JarManifest::default();
        let mut libraries = Vec::new();
        let mut reader = EntryReader::new(extent);
        let mut poms = Vec::new();
        let mut unpacked = None;
        let mut hashed = Vec::new();
        extent.list(|name, slot| {
            if name.eq_ignore_ascii_case(MANIFEST) {
                manifest = JarManifest::parse(&read_entry(&mut reader, &name, &slot)?);
            } else if matches!(storage, Storage::Path(_))
                && is_library(&name)
                && let Some(library) = unpack(&mut reader, &slot, &mut unpacked)?
            {
                let hash = short(blake3::hash(library.identity.as_bytes()));
                hashed.push((JarEntry { name, hash }, slot));
                libraries.push(library);
            } else if counts(&name) {
                listed.push((JarEntry { name, hash: 0 }, slot));
            } else if name.ends_with("/pom.properties") {
                poms.push(slot);
            }
            Ok(())
        })?;
        hash_entries(extent, &mut listed)?;
        listed.append(&mut hashed);
        let essence = manifest.essence();
        if !essence.is_empty() {
            let hash = short(blake3::hash(essence.as_bytes()));
            listed.push((JarEntry { name: MANIFEST.to_owned(), hash }, Slot::default()));
        }
        listed.sort_unstable_by(|(a, at), (b, bt)| (&a.name, at.offset).cmp(&(&b.name, bt.offset)));

        let slots = listed.iter().map(|(_, slot)| *slot).collect();
        let entries: Vec<_> = listed.into_iter().map(|(entry, _)| entry).collect();
        let mut hasher = blake3::Hasher::new_derive_key("rjob jar");
        for entry in &entries {
            hasher.update(entry.name.as_bytes()).update(b"\0").update(&entry.hash.to_le_bytes());
        }
        let identity = hasher.finalize().to_hex().to_string();
        Ok(Self {
            storage,
            entries,
            slots,
            manifest,
            identity,
            poms,
            components: OnceLock::new(),
            libraries,
            classes: Mutex::default(),
        })
    }

    pub(super) fn entries(&self) -> &[JarEntry] {
        &self.entries
    }

    pub(super) fn identity(&self) -> &str {
        &self.identity
    }

    pub(super) fn main_class(&self) -> Option<&str> {
        self.manifest.get("main-class").filter(|name| !name.is_empty())
    }

    pub(super) fn libraries(&self) -> &[Jar] {
        &self.libraries
    }

    /// The index of the entry of this name. Of several, Java takes the last.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let last =
            self.entries.partition_point(|entry| entry.name.as_str() <= name).checked_sub(1)?;
        (self.entries[last].name == name).then_some(last)
    }

    /// The entries whose names start with `prefix`.
    pub(super) fn below<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a JarEntry> {
        let first = self.entries.partition_point(|entry| entry.name.as_str() < prefix);
        self.entries[first..].iter().take_while(move |entry| entry.name.starts_with(prefix))
    }

    /// The class in an entry, or why it cannot be read.
    pub(super) fn class(&self, index: usize) -> Result<Arc<Class>, String> {
        let mut classes = self.classes.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || self.read(&self.entries[index].name, &self.slots[index]);
        let parse = || Class::parse(&read().map_err(|error| error.to_string())?);
        classes.entry(index).or_insert_with(|| parse().map(Arc::new)).clone()
    }

    /// The Maven artifacts that it says it holds.
    pub(super) fn components(&self) -> &[Component] {
        let parse = |slot| Component::parse(&self.read("pom.properties", slot).ok()?);
        self.components.get_or_init(|| self.poms.iter().filter_map(parse).collect())
    }

    fn read(&self, name: &str, slot: &Slot) -> io::Result<Vec<u8>> {
        let extent = match &self.storage {
            Storage::Path(path) => Extent::whole(File::open(path)?)?,
            Storage::Unpacked(extent) => extent.clone(),
        };
        read_entry(&mut EntryReader::new(&extent), name, slot)
    }
}

/// Whether an entry can change what the jar does. Records depend on this rule.
fn counts(name: &str) -> bool {
    !name.ends_with('/')
        && !name.starts_with("META-INF/maven/")
        && !matches!(name, "git.properties" | "classes/git.properties")
}

fn is_library(name: &str) -> bool {
    name.strip_prefix("lib/").is_some_and(|rest| !rest.contains('/') && rest.ends_with(".jar"))
}

/// Inflates an inner jar to the end of a temporary file. `None` if it is no sound jar.
fn unpack(
    reader: &mut EntryReader,
    slot: &Slot,
    temporary: &mut Option<Arc<File>>,
) -> Result<Option<Jar>, JarError> {
    let file = match temporary {
        Some(file) => file,
        None => {
            temporary.insert(Arc::new(tempfile::tempfile().map_err(JarError::NoTemporaryFile)?))
        }
    };
    let start = file.stream_position().map_err(JarError::NoTemporaryFile)?;
    reader.copy(slot, |bytes| file.write_all(bytes).map_err(JarError::NoTemporaryFile))?;
    let extent = Extent { file: Arc::clone(file), start, length: slot.size };
    Ok(Jar::scan(&extent, Storage::Unpacked(extent.clone())).ok())
}

fn read_entry(reader: &mut EntryReader, name: &str, slot: &Slot) -> io::Result<Vec<u8>> {
    if slot.size > LARGEST_READ {
        let limit = LARGEST_READ >> 20;
        return Err(io::Error::other(format!("{name} is larger than the limit of {limit} MB")));
    }
    let mut content = Vec::new();
    reader.copy(slot, |bytes| content.write_all(bytes)).map_err(|error| in_entry(name, &error))?;
    Ok(content)
}

/// Fills in the hashes, on several threads. These are not rayon's: a caller may hold a lock that the
/// pool's other tasks wait for.
fn hash_entries(extent: &Extent, entries: &mut [(JarEntry, Slot)]) -> io::Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let threads = cores.min((extent.length / BYTES_PER_THREAD) as usize);
    let batch = (entries.len() / 64).max(1);
    let batches = Mutex::new(entries.chunks_mut(batch));
    let next_batch = || batches.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || -> io::Result<()> {
        let mut reader = EntryReader::new(extent);
        let mut hasher = blake3::Hasher::new();
        for (entry, slot) in std::iter::from_fn(next_batch).flatten() {
            let copied = reader.copy(slot, |bytes| hasher.write_all(bytes));
            copied.map_err(|error| in_entry(&entry.name, &error))?;
            entry.hash = short(hasher.finalize());
            hasher.reset();
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        helpers.into_iter().fold(work(), |result, helper| {
            result.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

fn short(hash: blake3::Hash) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
}

fn in_entry(name: &str, error: &io::Error) -> io::Error {
    io::Error::other(format!("{name}: {error}"))
}
