//! A class that runs the job in its configuration, and waits for it.
//!
//! Hadoop has no such `main`: `mapred job -submit` exits at once, which ends a local job. This one
//! is seven instructions, assembled here so that neither rjob nor its users need a compiler:
//!
//! ```java
//! System.exit(Job.getInstance().waitForCompletion(true) ? 0 : 1);
//! ```

/// The class's name.
pub(super) const NAME: &str = "RjobRunner";

/// The bytes of its class file, in the format of chapter 4 of the JVM specification.
pub(super) fn class_file() -> Vec<u8> {
    const JOB: &str = "org/apache/hadoop/mapreduce/Job";
    const JAVA_8: u16 = 52;
    const PUBLIC_SUPER: u16 = 0x21;
    const PUBLIC_STATIC: u16 = 0x09;
    const ICONST_1: u8 = 0x04;
    const IXOR: u8 = 0x82;
    const RETURN: u8 = 0xb1;
    const INVOKE_VIRTUAL: u8 = 0xb6;
    const INVOKE_STATIC: u8 = 0xb8;

    let mut pool = Pool::default();
    let code = [
        &[INVOKE_STATIC][..],
        &pool.method(JOB, "getInstance", &format!("()L{JOB};")).to_be_bytes(),
        &[ICONST_1, INVOKE_VIRTUAL],
        &pool.method(JOB, "waitForCompletion", "(Z)Z").to_be_bytes(),
        &[ICONST_1, IXOR, INVOKE_STATIC],
        &pool.method("java/lang/System", "exit", "(I)V").to_be_bytes(),
        &[RETURN],
    ]
    .concat();
    let (stack, locals) = (2, 1);
    // Lengths take four bytes; no exception handlers and no attributes follow the code.
    let body = [words(&[stack, locals, 0, code.len() as u16]), code, words(&[0, 0])].concat();
    let (this, parent) = (pool.class(NAME), pool.class("java/lang/Object"));
    let (main, signature) = (pool.text("main"), pool.text("([Ljava/lang/String;)V"));
    let attribute = pool.text("Code");
    let (interfaces, fields, methods) = (0, 0, 1);
    [
        words(&[0xcafe, 0xbabe, 0, JAVA_8, pool.count + 1]),
        pool.bytes,
        words(&[PUBLIC_SUPER, this, parent, interfaces, fields, methods]),
        words(&[PUBLIC_STATIC, main, signature, 1, attribute, 0, body.len() as u16]),
        body,
        words(&[0]),
    ]
    .concat()
}

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A constant pool. Each call adds an entry and returns its index.
#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    count: u16,
}

impl Pool {
    fn add(&mut self, tag: u8, fields: &[u16]) -> u16 {
        self.bytes.push(tag);
        self.bytes.extend(words(fields));
        self.count += 1;
        self.count
    }

    fn text(&mut self, text: &str) -> u16 {
        let index = self.add(1, &[text.len() as u16]);
        self.bytes.extend(text.as_bytes());
        index
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.add(7, &[name])
    }

    fn method(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let (class, name, descriptor) = (self.class(class), self.text(name), self.text(descriptor));
        let name_and_type = self.add(12, &[name, descriptor]);
        self.add(10, &[class, name_and_type])
    }
}
