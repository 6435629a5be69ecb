//! A class's generic signature (JVMS 4.7.9.1), as far as a job's key and value types need it.

/// Far deeper than real types nest; keeps a damaged signature from using up the stack.
const DEEPEST_NESTING: usize = 100;

/// A type argument, without arguments of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JavaType {
    /// A class or interface, by its binary name.
    Class(String),
    /// A type variable.
    Variable(String),
    /// A wildcard, an array, or what a raw type leaves open.
    Unknown,
}

/// A superclass or an interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Supertype {
    /// Its binary name, such as `com.acme.Count$Map`.
    pub name: String,
    /// Its type arguments; none where it is used raw.
    pub arguments: Vec<JavaType>,
}

/// What a class declares of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The names of its type parameters.
    pub parameters: Vec<String>,
    /// Its superclass, then its interfaces.
    pub supertypes: Vec<Supertype>,
}

impl Signature {
    /// Parses the `Signature` attribute of a class; `None` if it is malformed.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser { rest: text, depth: 0 };
        let mut signature = Self::default();
        if parser.eat('<') {
            while !parser.eat('>') {
                signature.parameters.push(parser.type_parameter()?);
            }
        }
        while !parser.rest.is_empty() {
            signature.supertypes.push(parser.class_type()?);
        }
        (!signature.supertypes.is_empty()).then_some(signature)
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, wanted: char) -> Option<()> {
        self.eat(wanted).then_some(())
    }

    /// An identifier, or several joined by slashes.
    fn name(&mut self) -> Option<&'a str> {
        let (name, rest) = self.rest.split_at(self.rest.find(['.', ';', '[', '<', '>', ':'])?);
        self.rest = rest;
        (!name.is_empty()).then_some(name)
    }

    fn type_parameter(&mut self) -> Option<String> {
        let name = self.name()?;
        self.expect(':')?;
        // The class bound may be left out, but only before an interface bound or the end.
        if !self.rest.starts_with([':', '>']) {
            self.reference_type()?;
        }
        while self.eat(':') {
            self.reference_type()?;
        }
        Some(name.to_owned())
    }

    fn reference_type(&mut self) -> Option<JavaType> {
        if self.rest.starts_with('[') {
            self.rest = self.rest.trim_start_matches('[');
            match self.rest.strip_prefix(['B', 'C', 'D', 'F', 'I', 'J', 'S', 'Z']) {
                Some(rest) => self.rest = rest,
                None => drop(self.reference_type()?),
            }
            Some(JavaType::Unknown)
        } else if self.eat('T') {
            let name = self.name()?;
            self.expect(';')?;
            Some(JavaType::Variable(name.to_owned()))
        } else {
            Some(JavaType::Class(self.class_type()?.name))
        }
    }

    fn class_type(&mut self) -> Option<Supertype> {
        self.expect('L')?;
        let mut name = self.name()?.replace('/', ".");
        let mut arguments = self.type_arguments()?;
        while self.eat('.') {
            name.extend(["$", self.name()?]);
            arguments = self.type_arguments()?;
        }
        self.expect(';')?;
        Some(Supertype { name, arguments })
    }

    fn type_arguments(&mut self) -> Option<Vec<JavaType>> {
        let mut arguments = Vec::new();
        if !self.eat('<') {
            return Some(arguments);
        }
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return None;
        }
        while !self.eat('>') {
            arguments.push(if self.eat('*') {
                JavaType::Unknown
            } else if self.eat('+') || self.eat('-') {
                self.reference_type()?;
                JavaType::Unknown
            } else {
                self.reference_type()?
            });
        }
        self.depth -= 1;
        Some(arguments)
    }
}
