//! Text edits that fail when there is nothing to edit.

use crate::Result;

/// Replaces the only occurrence of `from`.
pub fn replace_once(text: &str, from: &str, to: &str) -> Result<String> {
    match text.matches(from).count() {
        1 => Ok(text.replace(from, to)),
        n => Err(format!("expected `{from}` once in the text to edit, and found it {n} times").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_must_match_exactly_once() {
        assert_eq!(replace_once("a b", "b", "c").unwrap(), "a c");
        assert!(replace_once("a b", "x", "c").is_err());
        assert!(replace_once("b b", "b", "c").is_err());
    }
}
