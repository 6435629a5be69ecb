//! All that the readers have found, and how the paths that they meet are written in a manifest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools as _;

use super::draft::{Draft, INPUT_DIR, Note, base_name, split_paths};
use super::holes::{Holes, Variable, is_fixed, is_hole};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::hadoop::connection::Setup;
use crate::hadoop::path::FsPath;
use crate::hadoop::xml::SIZE_LIMIT;
use crate::translate::submission::OUTPUT_DIR;

/// The most jobs of one import. A fleet counts as one.
const JOB_LIMIT: usize = 5000;

/// A file that was read.
#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    pub source: Arc<Source>,
}

impl File {
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().display().to_string()
    }
}

/// The jobs found so far, and what they share.
pub struct Estate<'a> {
    pub root: &'a Path,
    pub target: Option<&'a Setup>,
    pub now: jiff::Timestamp,
    pub jobs: Vec<Draft>,
    /// Notes on what came after the latest job. They go above the next one.
    pub notes: Vec<Note>,
    pub holes: Holes,
    /// A name for the project, if a source suggests one.
    pub project: Option<String>,
    /// The default file systems of the sources, which the target takes the place of.
    pub filesystems: IndexSet<String>,
    /// Variables of the sources that may be folders worth a name: name and value.
    pub constants: IndexSet<(String, String)>,
    /// Comments for a manifest that has an axis.
    pub remarks: IndexSet<String>,
    /// Values that neither the manifest nor a warning may show.
    pub secrets: IndexSet<String>,
}

impl<'a> Estate<'a> {
    pub fn new(root: &'a Path, target: Option<&'a Setup>, now: jiff::Timestamp) -> Self {
        Self {
            root,
            target,
            now,
            jobs: Vec::new(),
            notes: Vec::new(),
            holes: Holes::default(),
            project: None,
            filesystems: IndexSet::new(),
            constants: IndexSet::new(),
            remarks: IndexSet::new(),
            secrets: IndexSet::new(),
        }
    }

    /// Reads the file at an absolute path.
    pub fn open(&self, path: &Path) -> Result<File, Diagnostic> {
        let name = self.local_path(Path::new("/"), &path.display().to_string());
        let unreadable = |problem: &dyn std::fmt::Display| {
            Diagnostic::error("import-unreadable", format!("cannot read {name}: {problem}"))
                .with_help("name a text file that you may read, starting from the current folder")
        };
        let source = Source::read(path, &name, SIZE_LIMIT).map_err(|error| unreadable(&error))?;
        if !is_fixed(source.text()) {
            return Err(unreadable(&"it holds a private character above U+FFFFF"));
        }
        Ok(File { path: path.to_owned(), source })
    }

    pub fn note(&mut self, at: &Span, text: impl Into<String>) {
        self.notes.push(Note::new(at, text));
    }

    /// Adds a job below the notes so far, and gives its place.
    pub fn add(&mut self, mut draft: Draft) -> Result<usize, Diagnostic> {
        if self.jobs.len() == JOB_LIMIT {
            let message = format!("there are more than {JOB_LIMIT} separate jobs to import");
            return Err(Diagnostic::error("import-too-large", message)
                .with_help("import a few, and list the rest with `for-each`"));
        }
        draft.notes.splice(0..0, self.notes.drain(..));
        self.jobs.push(draft);
        Ok(self.jobs.len() - 1)
    }

    /// A variable that reads from the environment what `value` must not tell.
    pub fn secret(&mut self, name: &str, value: &str, at: &Span) -> String {
        self.secrets.insert(value.to_owned());
        let variable = Variable::doubtful("looks like a secret, and was not copied", at);
        self.holes.variable(&format!("secret {name} {value}"), name, variable)
    }

    /// Takes note of a source's default file system.
    pub fn add_filesystem(&mut self, written: &str) {
        let written = written.trim().trim_end_matches('/');
        let filesystem = if written == "local" { "file:" } else { written };
        if !filesystem.is_empty() {
            self.filesystems.insert(filesystem.to_owned());
        }
    }

    /// A path on the target, with no default file system, home folder or needless slash.
    pub fn target_path(&mut self, written: &str) -> String {
        let written = written.trim();
        let of_target = self.target.map(|setup| setup.namespace.filesystem.as_str());
        let of_target = of_target.filter(|filesystem| !filesystem.starts_with("file:"));
        let known = self.filesystems.iter().map(String::as_str).chain(of_target).chain(["hdfs://"]);
        let stripped = known.into_iter().find_map(|filesystem| {
            let rest = written.strip_prefix(filesystem)?;
            let is_path =
                rest.starts_with('/') || rest.starts_with(is_hole) && !filesystem.ends_with('/');
            is_path.then_some((filesystem, rest))
        });
        let path = match stripped {
            Some(("file:", path)) => return self.local_path(self.root, path),
            Some((_, path)) => path,
            None if written.contains(":/") => return written.trim_end_matches('/').to_owned(),
            None => written,
        };
        let components = path.split('/').filter(|name| !matches!(*name, "" | ".")).join("/");
        if !path.starts_with('/') {
            return if components.is_empty() { path.to_owned() } else { components };
        }
        match components.strip_prefix(&format!("user/{}/", self.holes.user())) {
            Some(in_home) => in_home.to_owned(),
            None => format!("/{components}"),
        }
    }

    /// A path on this machine that is written relative to `folder`, as the manifest must write it.
    pub fn local_path(&self, folder: &Path, written: &str) -> String {
        if written.starts_with(is_hole) {
            return written.to_owned();
        }
        let joined = folder.join(written).display().to_string();
        // A folder that is a hole may stand for several components.
        if let Some(start) = joined.find(is_hole).filter(|_| is_fixed(written)) {
            return joined[start..].to_owned();
        }
        let absolute = FsPath::new(&joined);
        let root = FsPath::new(&self.root.display().to_string());
        let shared =
            absolute.components().zip(root.components()).take_while(|(a, b)| a == b).count();
        let up = root.components().skip(shared).map(|_| "..").collect_vec();
        // To share only /usr or /home does not put two paths in one repository.
        if shared < 2 && !up.is_empty() {
            return absolute.to_string();
        }
        let relative = up.into_iter().chain(absolute.components().skip(shared)).join("/");
        if relative.is_empty() { ".".to_owned() } else { relative }
    }

    /// An entry of `files` and its kin. Without a scheme, it is on this machine.
    pub fn shipped(&mut self, folder: &Path, written: &str) -> String {
        let (path, link) = written.trim().split_once('#').unwrap_or((written.trim(), ""));
        let place = match path.strip_prefix("file:") {
            Some(local) => self.local_path(folder, local),
            None if !path.contains(":/") && !self.is_qualified(path) => {
                self.local_path(folder, path)
            }
            None => self.on_target(path),
        };
        with_link(place, link)
    }

    /// An entry of `files` and its kin that is on the target.
    pub fn on_target(&mut self, path: &str) -> String {
        match self.target_path(path) {
            uri if uri.contains(":/") => uri,
            path => format!("target:{path}"),
        }
    }

    fn is_qualified(&self, path: &str) -> bool {
        self.filesystems.iter().any(|filesystem| path.starts_with(filesystem))
    }

    /// The entries of a list of URIs, such as `-files` takes.
    pub fn shipped_list(&mut self, folder: &Path, list: &str) -> Vec<String> {
        let decoded = split_paths(list).into_iter().map(percent_encoding::percent_decode_str);
        decoded.map(|uri| self.shipped(folder, &uri.decode_utf8_lossy())).collect()
    }

    /// Moves the properties that name paths to the draft's own fields.
    pub fn take_paths(&mut self, draft: &mut Draft, folder: &Path) {
        if let Some(filesystem) = draft.take("fs.defaultFS") {
            self.add_filesystem(&filesystem);
        }
        if let Some(list) = draft.take(INPUT_DIR) {
            // In this property, a backslash hides a comma or a backslash.
            let list = list.replace("\\\\", "\0").replace("\\,", "\u{1}");
            let paths = split_paths(&list).into_iter();
            let paths = paths.map(|path| path.replace('\0', "\\").replace('\u{1}', ","));
            draft.inputs.extend(paths.map(|path| self.target_path(&path)));
        }
        if let Some(path) = draft.take(OUTPUT_DIR) {
            draft.outputs = vec![self.target_path(&path)];
        }
        let mut list = |name| self.shipped_list(folder, &draft.take(name).unwrap_or_default());
        let [files, libjars, archives] = ["tmpfiles", "tmpjars", "tmparchives"].map(&mut list);
        let has_originals = !files.is_empty() || !libjars.is_empty() || !archives.is_empty();
        draft.files.extend(files);
        draft.libjars.extend(libjars);
        draft.archives.extend(archives);
        self.take_cache(draft, has_originals);
        if let Some(jar) = draft.take("mapreduce.job.jar") {
            if !is_staged(&jar) {
                draft.jar = Some(self.shipped(folder, &jar));
            } else if !draft.conf.keys().any(|name| name.ends_with(".streamprocessor")) {
                draft.note("the run kept no record of where its jar came from: set `jar`");
            }
        }
    }

    /// The distributed cache. A copy that was staged for one run is of no use to the next.
    fn take_cache(&mut self, draft: &mut Draft, has_originals: bool) {
        let classpath = draft.take("mapreduce.job.classpath.files").unwrap_or_default();
        let on_classpath = classpath.split([',', ':']).map(base_name).collect_vec();
        for name in ["mapreduce.job.cache.files", "mapreduce.job.cache.archives"] {
            for uri in split_paths(&draft.take(name).unwrap_or_default()) {
                let uri = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
                let (path, link) = uri.split_once('#').unwrap_or((&uri, ""));
                let entry = match (is_staged(path), link) {
                    (false, _) => with_link(self.on_target(path), link),
                    (true, _) if has_originals => continue,
                    (true, "") => base_name(path).to_owned(),
                    (true, link) => link.to_owned(),
                };
                if is_staged(path) {
                    draft.note(format!("the run used a copy of `{entry}`: put the original here"));
                }
                match name.ends_with("archives") {
                    true => draft.archives.push(entry),
                    false if on_classpath.contains(&base_name(path)) => draft.libjars.push(entry),
                    false => draft.files.push(entry),
                }
            }
        }
    }
}

/// Adds a link name, unless it is the name that the file gets anyway.
pub fn with_link(place: String, link: &str) -> String {
    let own_name = base_name(place.strip_prefix("target:").unwrap_or(&place));
    if link.is_empty() || link == own_name { place } else { format!("{place}#{link}") }
}

fn is_staged(path: &str) -> bool {
    path.contains("/.staging/") || path.contains("/.rjob")
}
