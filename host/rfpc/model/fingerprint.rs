//! A hash of a task's values, by which a checkpoint recognises a task that was built in memory.
//!
//! Stored checkpoints hold this hash, so the bytes that an existing task feeds it must never change.
//! Whatever is added to the model later must feed it nothing when it has its default.

use crate::Result;
use glam::DVec3;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

/// Long lists are taken in pieces of this length, from a multiple of it. So many targets take a megabyte, which
/// stays in a core's cache. A task's hash and a terrain's shadows depend on it, so it must not change.
pub(crate) const PIECE_LEN: usize = 16_384;

/// SHA-256 of 64-bit words in little-endian order. Every list is preceded by its length and every
/// option by a flag, so two different tasks cannot give the same words.
#[derive(Default)]
pub(crate) struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn word(&mut self, word: u64) -> &mut Self {
        self.0.update(word.to_le_bytes());
        self
    }

    /// Adds numbers whose count is fixed, or has been added already.
    pub fn numbers(&mut self, numbers: &[f64]) -> &mut Self {
        numbers.iter().fold(self, |this, number| this.word(number.to_bits()))
    }

    pub fn vector(&mut self, vector: DVec3) -> &mut Self {
        self.numbers(&vector.to_array())
    }

    pub fn optional<T>(
        &mut self,
        value: Option<T>,
        add: impl FnOnce(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        match value {
            Some(value) => add(self.word(1), value),
            None => self.word(0),
        }
    }

    /// Adds a long list. `add` hashes each of its `count` pieces apart, so that all cores can work.
    pub fn pieces(&mut self, count: u64, add: impl Fn(&mut Self, u64) -> Result<()> + Sync) -> Result<()> {
        let of_piece = |piece| {
            let mut own = Self::default();
            add(&mut own, piece).map(|()| own.0.finalize())
        };
        let hashes = (0..count).into_par_iter().map(of_piece).collect::<Result<Vec<_>>>()?;
        self.word(count);
        hashes.iter().for_each(|hash| self.0.update(hash));
        Ok(())
    }

    /// The hash in hexadecimal.
    pub fn finish(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}
