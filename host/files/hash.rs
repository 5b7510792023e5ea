//! The hash of a file's contents.

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// A file's hash is that of its pieces' hashes, so that every core can work on it. Stored checkpoints
/// hold such hashes, so this never changes.
const PIECE_BYTES: u64 = 4 << 20;

/// The hash that a file of these bytes would have.
pub fn hash_bytes(bytes: &[u8]) -> String {
    joined(&bytes.chunks(PIECE_BYTES as usize).map(|piece| Sha256::digest(piece).into()).collect::<Vec<_>>())
}

pub fn hash_file(path: &Path) -> io::Result<String> {
    let pieces = (0..path.metadata()?.len().div_ceil(PIECE_BYTES)).into_par_iter().map(|piece| {
        let (mut file, mut hasher) = (File::open(path)?, Sha256::new());
        file.seek(SeekFrom::Start(piece * PIECE_BYTES))?;
        io::copy(&mut io::BufReader::with_capacity(64 << 10, file.take(PIECE_BYTES)), &mut hasher)?;
        Ok(hasher.finalize().into())
    });
    Ok(joined(&pieces.collect::<io::Result<Vec<_>>>()?))
}

fn joined(pieces: &[[u8; 32]]) -> String {
    format!("{:x}", Sha256::digest(pieces.as_flattened()))
}
