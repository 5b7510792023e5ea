//! The words of a command that a message advises, written for the system's shells.

use std::path::Path;

/// Starts a remark after a command, which can be pasted with it. Windows' cmd has no comment that may end a line,
/// so there the remark gets a line of its own.
#[cfg(feature = "cli")]
pub const REMARK: &str = if cfg!(windows) { "\n" } else { "  # " };

/// Text as one word.
pub fn word(text: &str) -> String {
    match cfg!(windows) {
        // Only double quotes serve both cmd and PowerShell. No name of a file can hold one.
        true => format!("\"{}\"", text.replace('"', "")),
        // Between single quotes, only a single quote is special.
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// A path as one word. It starts with a folder, so that no program takes it for a flag or a URL.
pub fn quoted(path: &Path) -> String {
    word(&Path::new(".").join(path).to_string_lossy())
}
