//! Tests that need a Java compiler, Hadoop's jars or the cluster.

mod arrival;
mod class_checks;
mod inference;
mod oracle;

use crate::support::{Jar, Sandbox};

/// A project that holds `acme.jar`, and `lib.jar`, which a few of its classes need.
fn with_jars() -> Sandbox {
    let library = Jar::new()
        .file("lib/Base.java", include_str!("../java/lib/Base.java"))
        .file("lib/Words.java", include_str!("../java/lib/Words.java"))
        .build();
    let jar = Jar::new()
        .file("acme/Sound.java", include_str!("../java/acme/Sound.java"))
        .file("acme/Faulty.java", include_str!("../java/acme/Faulty.java"))
        .file("Submit.java", include_str!("../java/Submit.java"))
        .against(&library)
        .build();
    let sandbox = Sandbox::new();
    sandbox.copy(jar, "acme.jar").copy(library, "lib.jar");
    sandbox
}
