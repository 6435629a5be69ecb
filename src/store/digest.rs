//! The short hashes and ids that folder names carry.

/// Hashes a sequence of fields, so that no two sequences run together.
#[derive(Default)]
pub struct Digest(blake3::Hasher);

impl Digest {
    /// Two versions must fit in one folder name, and hashes are only ever compared in pairs.
    pub(super) const LENGTH: usize = 14;

    /// Adds a text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.number(text.len() as u64).0.update(text.as_bytes());
        self
    }

    /// Adds a number.
    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.update(&number.to_le_bytes());
        self
    }

    /// Adds names and their values.
    pub fn pairs(
        &mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> &mut Self {
        for (name, value) in pairs {
            self.text(name.as_ref()).text(value.as_ref());
        }
        // No text is this long, so nothing that follows reads as a further pair.
        self.number(u64::MAX)
    }

    /// The hash, in hex.
    pub fn finish(&self) -> String {
        self.0.finalize().to_hex()[..Self::LENGTH].to_owned()
    }
}

/// An id that no other command will pick.
pub fn random_id(prefix: &str) -> String {
    // The standard library seeds this from the operating system.
    let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), prefix);
    format!("{prefix}_{random:016x}")
}
