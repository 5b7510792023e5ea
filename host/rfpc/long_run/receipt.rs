//! Marks the outputs of a sharded job as its own, in an extended attribute.
//!
//! The checkpoint goes when the outputs appear. Without the mark, a shard that was done long ago
//! and is resumed just after that would compute its share again. On a file system that has no
//! extended attributes it does, which costs time and nothing else.

use std::path::Path;

#[cfg(target_os = "linux")]
const ATTRIBUTE: &str = "user.radiant.job";

/// It stops being true when the file is changed.
#[cfg(target_os = "linux")]
fn text(output: &Path, job: &str) -> Option<String> {
    let file = output.metadata().ok()?;
    Some(format!(
        "{job} {} {}",
        file.len(),
        file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos()
    ))
}

#[cfg(target_os = "linux")]
pub fn write(output: &Path, job: &str) {
    if let Some(text) = text(output, job) {
        let _ = rustix::fs::setxattr(output, ATTRIBUTE, text.as_bytes(), rustix::fs::XattrFlags::empty());
    }
}

#[cfg(target_os = "linux")]
pub fn is_on(output: &Path, job: &str) -> bool {
    let mut found = [0; 256];
    let length = rustix::fs::getxattr(output, ATTRIBUTE, &mut found);
    length.ok().zip(text(output, job)).is_some_and(|(length, text)| found[..length] == *text.as_bytes())
}

#[cfg(not(target_os = "linux"))]
pub fn write(_output: &Path, _job: &str) {}

#[cfg(not(target_os = "linux"))]
pub fn is_on(_output: &Path, _job: &str) -> bool {
    false
}
