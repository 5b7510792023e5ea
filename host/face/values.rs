//! Flag values made of several numbers.

use std::str::FromStr;

/// Exactly `N` values between separators.
pub fn list<T: FromStr, const N: usize>(text: &str, separators: &[char]) -> Option<[T; N]> {
    let values: Option<Vec<T>> = text.split(separators).map(|value| value.trim().parse().ok()).collect();
    values?.try_into().ok()
}

/// `WIDTHxHEIGHT`.
pub fn size(text: &str) -> Result<[usize; 2], String> {
    list(text, &['x', 'X', '×']).ok_or("expected a width and a height in whole numbers, as 640x480".into())
}

/// So many finite numbers between commas.
pub fn numbers<const N: usize>(text: &str) -> std::result::Result<[f64; N], String> {
    let numbers = list(text, &[',']).filter(|all: &[f64; N]| all.iter().all(|n| n.is_finite()));
    numbers.ok_or(format!("expected {N} numbers between commas"))
}
