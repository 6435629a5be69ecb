//! A job's secrets, as the secret keys of Hadoop's credentials.

use secrecy::SecretSlice;

use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::SecretRef;
use crate::hadoop::environment::Environment;
use crate::job::Job;

/// A secret key and its alias.
pub(super) type Secret = (String, SecretSlice<u8>);

/// Reads the job's secrets.
pub(super) fn read(job: &Job, environment: &Environment) -> Result<Vec<Secret>, Diagnostic> {
    let read = |(alias, source): (&String, &SecretRef)| {
        let bytes = match source {
            SecretRef::Env(name) => (environment.get(name).map(|value| value.as_bytes().to_vec()))
                .ok_or_else(|| format!("the variable {name} is not set")),
            SecretRef::File(path) => {
                std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))
            }
        };
        bytes.map(|bytes| (alias.clone(), bytes.into())).map_err(|cause| {
            Diagnostic::error("secret", format!("cannot read the secret `{alias}`: {cause}"))
                .at(job.origin(&format!("secrets.{alias}")))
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
