//! The classes that a job's tasks can load: its own, and Hadoop's.

use std::collections::HashSet;
use std::sync::Arc;

use super::class::{Class, Handler};
use super::jar::{Component, Jar};
use super::signature::JavaType;
use super::{JobArtifacts, Role, stock};

/// Hadoop's examples are not on every cluster's classpath, and people change them without renaming
/// the package, so a job's own copy counts first.
const EXAMPLES: &str = "org.apache.hadoop.examples.";

/// What is known of a class name.
#[derive(Clone, Debug)]
pub enum Lookup {
    /// Its facts.
    Found(Arc<Class>),
    /// A jar holds it, but not as a class file that can be read.
    Unreadable(String),
    /// It lies in a package that the nodes provide, or a jar holds it for some Java releases only.
    Provided,
    /// No jar that can be read holds it.
    Absent,
}

/// All that a class extends or implements, itself included.
#[derive(Clone, Debug, Default)]
pub struct Ancestry {
    /// Each type, with its arguments in terms of the first class's own parameters.
    types: Vec<(String, Vec<JavaType>)>,
    /// The types whose class files were found, nearest first.
    pub classes: Vec<Arc<Class>>,
    /// The types whose class files were not, but for the JDK's.
    pub unknown: Vec<String>,
}

impl Ancestry {
    /// The arguments that the class gives to `base`; `None` if it is not known to derive from it.
    pub fn arguments(&self, base: &str) -> Option<&[JavaType]> {
        self.types.iter().find(|(name, _)| name == base).map(|(_, arguments)| &**arguments)
    }

    /// How the class takes records, by the most telling of its own code. `base` is left out, since the
    /// new API's has a method that passes records on.
    pub fn handler(&self, base: &str) -> Handler {
        let own = self.classes.iter().filter(|class| class.name != base);
        own.map(|class| class.handler).max().unwrap_or(Handler::Inherited)
    }

    /// Whether the class is known to derive from `base`.
    pub fn includes(&self, base: &str) -> bool {
        self.arguments(base).is_some()
    }
}

/// A view of a job's jars, in the order that tasks search them.
#[derive(Debug, Default)]
pub struct ClassPath<'a> {
    /// Each jar, and the folder in it where packages start.
    roots: Vec<(&'a Jar, &'static str)>,
    is_partial: bool,
}

impl<'a> ClassPath<'a> {
    /// The classpath of a job with these artifacts.
    pub fn new(artifacts: &'a JobArtifacts) -> Self {
        let mut path = Self { roots: Vec::new(), is_partial: !artifacts.problems.is_empty() };
        // Tasks have every jar of their folder on the classpath, whichever key shipped it.
        let jars = artifacts.shipped.iter().filter(|shipped| {
            shipped.role.is_code() || shipped.role == Role::File && shipped.link.ends_with(".jar")
        });
        for shipped in jars {
            let Some(jar) = shipped.local().and_then(|file| file.sound_jar()) else {
                path.is_partial = true;
                continue;
            };
            path.roots.push((jar, ""));
            if shipped.role == Role::Jar {
                path.roots.push((jar, "classes/"));
                path.roots.extend(jar.libraries().iter().map(|library| (library, "")));
            }
        }
        path
    }

    /// Whether the job has code that cannot be read here, such as a jar on the cluster.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Looks a class up by its binary name.
    pub fn find(&self, name: &str) -> Lookup {
        // Hadoop's jars come first on a task's classpath.
        let stock = stock::class(name).map(Lookup::Found);
        if let Some(found) = &stock
            && !name.starts_with(EXAMPLES)
        {
            return found.clone();
        }
        let file = class_file(name);
        let own = self
            .locate(&file)
            .map(|(jar, index)| jar.class(index).map_or_else(Lookup::Unreadable, Lookup::Found));
        own.or(stock).unwrap_or_else(|| {
            let is_provided = stock::is_in_provided_package(name) || self.is_versioned(&file);
            if is_provided { Lookup::Provided } else { Lookup::Absent }
        })
    }

    /// A class's facts, if they are known.
    pub fn class(&self, name: &str) -> Option<Arc<Class>> {
        match self.find(name) {
            Lookup::Found(class) => Some(class),
            _ => None,
        }
    }

    /// Follows a class's supertypes as far as they are known.
    pub fn ancestry(&self, name: &str) -> Arc<Ancestry> {
        let trace = || Arc::new(self.trace(name));
        match stock::ancestry(name).filter(|_| !name.starts_with(EXAMPLES)) {
            Some(kept) => Arc::clone(kept.get_or_init(trace)),
            None => trace(),
        }
    }

    fn trace(&self, name: &str) -> Ancestry {
        let own = self.class(name).map(|class| class.signature.parameters.clone());
        let own = own.unwrap_or_default().into_iter().map(JavaType::Variable);
        let mut ancestry = Ancestry::default();
        ancestry.types.push((name.to_owned(), own.collect()));
        let mut seen = HashSet::from([name.to_owned()]);
        let mut next = 0;
        while let Some((name, arguments)) = ancestry.types.get(next).cloned() {
            next += 1;
            if name.starts_with("java.") {
                continue;
            }
            let Some(class) = self.class(&name) else {
                ancestry.unknown.push(name);
                continue;
            };
            let substitute = |argument: &JavaType| match argument {
                JavaType::Variable(variable) => {
                    let index = class.signature.parameters.iter().position(|it| it == variable);
                    index
                        .and_then(|index| arguments.get(index))
                        .cloned()
                        .unwrap_or(JavaType::Unknown)
                }
                other => other.clone(),
            };
            for supertype in &class.signature.supertypes {
                if seen.insert(supertype.name.clone()) {
                    let arguments = supertype.arguments.iter().map(substitute).collect();
                    ancestry.types.push((supertype.name.clone(), arguments));
                }
            }
            ancestry.classes.push(class);
        }
        ancestry
    }

    /// The binary names of all known classes, the job's own first.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let own = self.roots.iter().flat_map(|(jar, root)| {
            jar.below(root).filter_map(|entry| entry.name[root.len()..].strip_suffix(".class"))
        });
        own.map(|name| name.replace('/', ".")).chain(stock::names().map(str::to_owned))
    }

    /// If the job brings a class of a package that the nodes provide too, what its jar is made of.
    pub fn duplicates(&self, name: &str) -> Option<&'a [Component]> {
        let (jar, _) =
            self.locate(&class_file(name)).filter(|_| stock::is_in_provided_package(name))?;
        Some(jar.components())
    }

    /// Whether one of the job's jars has classes in a package, or below it.
    pub fn has_package(&self, package: &str) -> bool {
        let folder = package.replace('.', "/");
        self.roots.iter().any(|(jar, root)| jar.below(&format!("{root}{folder}/")).next().is_some())
    }

    /// Tells classpaths apart for as long as their artifacts live.
    pub fn key(&self) -> (Vec<usize>, bool) {
        (
            self.roots.iter().map(|(jar, _)| std::ptr::from_ref(*jar).addr()).collect(),
            self.is_partial,
        )
    }

    /// The first jar that holds a file, and the index of its entry.
    fn locate(&self, file: &str) -> Option<(&'a Jar, usize)> {
        self.roots.iter().find_map(|&(jar, root)| Some((jar, jar.find(&[root, file].concat())?)))
    }

    /// Whether a multi-release jar holds a class file only below `META-INF/versions`.
    fn is_versioned(&self, file: &str) -> bool {
        const VERSIONS: &str = "META-INF/versions/";
        let mut entries = self.roots.iter().flat_map(|(jar, _)| jar.below(VERSIONS));
        entries.any(|entry| {
            entry.name[VERSIONS.len()..].split_once('/').is_some_and(|(_, rest)| rest == file)
        })
    }
}

fn class_file(name: &str) -> String {
    format!("{}.class", name.replace('.', "/"))
}
