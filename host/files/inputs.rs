//! The files that something was read from, and the hashes by which they are recognised later.

use super::array::Array;
use super::hash::hash_file;
use crate::error::require;
use crate::{Error, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

/// Files in the order in which they were read, each with its state at that time. An array may stand in for one.
#[derive(Clone, Default)]
pub struct Inputs(Vec<Input>);

#[derive(Clone)]
struct Input {
    path: PathBuf,
    when_read: State,
    array: Option<Array>,
    /// Known once it has been needed.
    hash: Arc<OnceLock<String>>,
}

/// The length of a regular file, and when it was written.
type State = Option<(u64, SystemTime)>;

impl Inputs {
    /// Notes a file that is about to be read.
    pub fn add(&mut self, path: &Path) {
        self.0.push(Input { path: path.into(), when_read: state(path), array: None, hash: Arc::default() });
    }

    pub fn add_array(&mut self, name: &Path, array: &Array) {
        self.0.push(Input {
            path: name.into(),
            when_read: None,
            array: Some(array.clone()),
            hash: Arc::default(),
        });
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|input| input.array.is_none()).map(|input| input.path.as_path())
    }

    /// Each file with its hash. A file that was written since it was read is an error, because its
    /// hash would not be that of what was read.
    pub fn hashes(&self) -> impl Iterator<Item = Result<(&Path, String)>> {
        self.0.iter().map(|input| Ok((input.path.as_path(), input.hash()?)))
    }

    /// Does the work of [`Inputs::hashes`] ahead, and leaves any error for that to report. A pipe is left
    /// alone.
    #[cfg(feature = "cli")]
    pub fn hash_ahead(&self) {
        self.0.iter().filter(|input| input.when_read.is_some()).for_each(|input| drop(input.hash()));
    }
}

impl Input {
    fn hash(&self) -> Result<String> {
        let Self { path, when_read, array, hash: known } = self;
        if let Some(array) = array {
            return Ok(array.hash());
        }
        let hash = known.get().cloned().map_or_else(|| hash_file(path), Ok).map_err(Error::read(path))?;
        require!(
            state(path) == *when_read,
            "{} has changed since it was read: read the task again",
            path.display()
        );
        Ok(known.get_or_init(|| hash).clone())
    }
}

fn state(path: &Path) -> State {
    // Opening a pipe could block. Opening a file makes NFS ask its server, and not its cache.
    let file = path.is_file().then(|| File::open(path)?.metadata())?.ok()?;
    Some((file.len(), file.modified().ok()?))
}
