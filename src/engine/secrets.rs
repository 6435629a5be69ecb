//! A job's secrets, as the secret keys of Hadoop's credentials.

use std::fs::File;
use std::io::{self, Write as _};
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::Path;

use secrecy::{ExposeSecret as _, SecretSlice};

use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::SecretRef;
use crate::hadoop::environment::Environment;
use crate::hadoop::writable::{write_bytes, write_vlong};
use crate::job::Job;

/// A secret key and its alias.
pub(super) type Secret = (String, SecretSlice<u8>);

/// Reads the job's secrets.
pub(super) fn read(job: &Job, environment: &Environment) -> Result<Vec<Secret>, Diagnostic> {
    let read = |(alias, source): (&String, &SecretRef)| {
        source.read(environment).map(|bytes| (alias.clone(), bytes)).map_err(|cause| {
            Diagnostic::error("secret", format!("cannot read the secret `{alias}`: {cause}"))
                .at(job.origin(&format!("secrets.{alias}")))
                .with_help("set the variable, or create the file, where apply runs")
        })
    };
    job.secrets.iter().map(read).collect()
}

/// The key that guards a job's shuffle. Without one, a restarted master redoes every finished task.
pub(super) fn shuffle_key() -> Result<Secret, Diagnostic> {
    let mut key = vec![0; 8];
    getrandom::fill(&mut key)
        .map_err(|error| Diagnostic::error("secret", format!("cannot make a key: {error}")))?;
    Ok(("MapReduceShuffleToken".to_owned(), key.into()))
}

/// Writes `secrets` as a file of Hadoop's credentials, for HADOOP_TOKEN_FILE_LOCATION to name.
pub(super) fn write_file(secrets: &[Secret], path: &Path) -> io::Result<()> {
    let (format, tokens) = (0, 0);
    let mut bytes = [&b"HDTS"[..], &[format, tokens]].concat();
    write_vlong(&mut bytes, secrets.len() as i64);
    for (alias, secret) in secrets {
        write_bytes(&mut bytes, alias.as_bytes());
        write_bytes(&mut bytes, secret.expose_secret());
    }
    File::options().write(true).create_new(true).mode(0o600).open(path)?.write_all(&bytes)
}
