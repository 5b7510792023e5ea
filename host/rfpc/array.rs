//! An echo or an image in memory, on the side of the bus where it was made.

use crate::cuda::Resident;
use crate::{Complex32, Result};
use std::borrow::Cow;
use std::sync::Arc;

/// Complex samples or pixels, row by row. Clones share them.
#[derive(Clone)]
#[non_exhaustive]
pub enum ComplexArray {
    /// In host memory.
    Host(Arc<dyn AsRef<[Complex32]> + Send + Sync>),
    /// On a card, aligned to 8 bytes.
    Card(Resident),
}

impl ComplexArray {
    /// The values in host memory, which from a card are a copy.
    pub fn on_host(&self) -> Result<Cow<'_, [Complex32]>> {
        match self {
            Self::Host(values) => Ok((**values).as_ref().into()),
            Self::Card(values) => values.to_vec().map(Into::into),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Host(values) => (**values).as_ref().len(),
            Self::Card(values) => values.bytes() / size_of::<Complex32>(),
        }
    }

    /// Fills a slice with the values from `start` on.
    pub(crate) fn read(&self, start: usize, into: &mut [Complex32]) -> Result<()> {
        let [first, end] = [start, start + into.len()].map(|index| index * size_of::<Complex32>());
        match self {
            Self::Host(values) => into.copy_from_slice(&(**values).as_ref()[start..][..into.len()]),
            Self::Card(values) => values.slice(first..end).download(into)?,
        }
        Ok(())
    }
}

impl From<Vec<Complex32>> for ComplexArray {
    fn from(values: Vec<Complex32>) -> Self {
        Self::Host(Arc::new(values))
    }
}
