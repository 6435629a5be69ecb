//! What one class file shows.

use cafebabe::attributes::{AttributeData, InnerClassAccessFlags};
use cafebabe::constant_pool::ConstantPoolItem;
use cafebabe::{ClassAccessFlags, ClassFile, MethodAccessFlags, MethodInfo, ParseOptions};

use super::signature::{Signature, Supertype};

/// Whether Hadoop can make an instance of a class, which it does through a constructor with no
/// arguments, of any visibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    /// It can.
    Constructible,
    /// Every constructor takes arguments.
    NeedsArguments,
    /// It is nested and not static, so every constructor takes the outer instance.
    Inner,
    /// It is abstract.
    Abstract,
    /// It is an interface.
    Interface,
}

/// What a class does about the method that Hadoop hands records to: `map`, `reduce` or `getPartition`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handler {
    /// It has no such method.
    Inherited,
    /// It has a method of that name, which Hadoop does not call.
    Misdeclared,
    /// It overrides the method, or `run`, and takes any object.
    Untyped,
    /// It overrides the method, and casts the arguments to its declared types.
    Typed,
}

/// Classes of Hadoop 1 that are now interfaces.
const TURNED_INTERFACES: [&str; 4] = [
    "org/apache/hadoop/mapreduce/Counter",
    "org/apache/hadoop/mapreduce/JobContext",
    "org/apache/hadoop/mapreduce/TaskAttemptContext",
    "org/apache/hadoop/mapreduce/TaskInputOutputContext",
];

/// The facts of one class.
#[derive(Clone, Debug)]
pub struct Class {
    /// Its binary name.
    pub name: String,
    /// Whether Hadoop can make an instance.
    pub kind: ClassKind,
    /// Its type parameters and supertypes.
    pub signature: Signature,
    /// How it takes records.
    pub handler: Handler,
    /// Whether it calls Hadoop in a way that only Hadoop 1 links.
    pub needs_hadoop_1: bool,
    /// Whether it has a `public static main(String[])`.
    pub has_main: bool,
    /// The Java release that it was built for; `None` for Hadoop's own.
    pub java_release: Option<u16>,
    /// The classes whose methods or fields its code uses; none for Hadoop's own.
    pub references: Vec<String>,
}

impl Class {
    /// Reads a class file.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut options = ParseOptions::default();
        let file = cafebabe::parse_class_with_options(bytes, options.parse_bytecode(false))
            .map_err(|error| error.to_string())?;
        let needs_hadoop_1 = file.constantpool_iter().any(|item| {
            matches!(item, ConstantPoolItem::MethodRef(member) if TURNED_INTERFACES.contains(&&*member.class_name))
        });
        let has_main = file.methods.iter().any(|method| {
            method.name == "main"
                && method
                    .access_flags
                    .contains(MethodAccessFlags::PUBLIC | MethodAccessFlags::STATIC)
                && matches!(method.descriptor.parameters.as_slice(),
                    [only] if only.to_string() == "[Ljava/lang/String;")
        });
        Ok(Self {
            name: binary_name(&file.this_class),
            kind: kind(&file),
            signature: signature(&file),
            handler: file.methods.iter().map(handler).max().unwrap_or(Handler::Inherited),
            needs_hadoop_1,
            has_main,
            java_release: Some(file.major_version.saturating_sub(44)),
            references: references(&file),
        })
    }

    /// Whether an object can be of exactly this class.
    pub fn is_concrete(&self) -> bool {
        !matches!(self.kind, ClassKind::Abstract | ClassKind::Interface)
    }
}

fn binary_name(internal: &str) -> String {
    internal.replace('/', ".")
}

fn handler(method: &MethodInfo<'_>) -> Handler {
    let parameters = &method.descriptor.parameters;
    let takes_object = parameters.first().is_some_and(|it| it.to_string() == "Ljava/lang/Object;");
    match &*method.name {
        "map" | "reduce" | "getPartition" if takes_object && parameters.len() >= 3 => {
            let is_bridge = method.access_flags.contains(MethodAccessFlags::BRIDGE);
            if is_bridge { Handler::Typed } else { Handler::Untyped }
        }
        "run" if parameters.len() == 1 => Handler::Untyped,
        "map" | "Map" | "reduce" | "Reduce" => Handler::Misdeclared,
        _ => Handler::Inherited,
    }
}

fn kind(file: &ClassFile<'_>) -> ClassKind {
    let has_empty_constructor = file
        .methods
        .iter()
        .any(|method| method.name == "<init>" && method.descriptor.parameters.is_empty());
    let is_inner = file.attributes.iter().any(|attribute| {
        matches!(&attribute.data, AttributeData::InnerClasses(classes) if classes.iter().any(|class| {
            *class.inner_class_info == *file.this_class
                && !class.access_flags.contains(InnerClassAccessFlags::STATIC)
        }))
    });
    if file.access_flags.contains(ClassAccessFlags::INTERFACE) {
        ClassKind::Interface
    } else if file.access_flags.contains(ClassAccessFlags::ABSTRACT) {
        ClassKind::Abstract
    } else if has_empty_constructor {
        ClassKind::Constructible
    } else if is_inner {
        ClassKind::Inner
    } else {
        ClassKind::NeedsArguments
    }
}

/// The JVM goes by the plain supertypes and never verifies a signature, which shading tools and
/// obfuscators leave stale. So the signature only lends its arguments to supertypes that it agrees on.
fn signature(file: &ClassFile<'_>) -> Signature {
    let generic = file.attributes.iter().find_map(|attribute| match &attribute.data {
        AttributeData::Signature(text) => Signature::parse(text),
        _ => None,
    });
    let generic = generic.unwrap_or_default();
    let supertypes = file.super_class.iter().chain(&file.interfaces).map(|internal| {
        let name = binary_name(internal);
        let declared = generic.supertypes.iter().find(|supertype| supertype.name == name);
        declared.cloned().unwrap_or(Supertype { name, arguments: Vec::new() })
    });
    Signature { supertypes: supertypes.collect(), parameters: generic.parameters }
}

fn references<'a>(file: &'a ClassFile<'a>) -> Vec<String> {
    let owners = file.constantpool_iter().filter_map(|item| match item {
        ConstantPoolItem::FieldRef(member)
        | ConstantPoolItem::MethodRef(member)
        | ConstantPoolItem::InterfaceMethodRef(member) => Some(member.class_name),
        _ => None,
    });
    let mut names: Vec<_> =
        owners.filter(|name| !name.starts_with('[')).map(|name| binary_name(&name)).collect();
    names.sort();
    names.dedup();
    names
}
