//! Tells a spreadsheet's row of totals from the rows that it adds up.

use super::Row;

/// What such a row is called, in the languages that spreadsheets most often come in.
const LABELS: [&str; 17] = [
    "total",
    "totals",
    "subtotal",
    "grand total",
    "sum",
    "mean",
    "average",
    "summe",
    "gesamt",
    "ergebnis",
    "mittelwert",
    "somme",
    "moyenne",
    "totale",
    "totaal",
    "suma",
    "promedio",
];

/// A total may differ from the true sum by this share of the sum of the sizes, because both were rounded to be
/// shown. It is a chosen allowance.
const ROUNDING: f64 = 2e-3;

/// Whether a cell calls its row a total.
pub(super) fn is_label(cell: &[u8]) -> bool {
    let cell = cell.trim_ascii();
    let cell = cell.strip_suffix(b":").unwrap_or(cell);
    cell.first().is_some_and(u8::is_ascii_alphabetic)
        && LABELS.iter().any(|label| cell.eq_ignore_ascii_case(label.as_bytes()))
}

/// The sums of some rows.
#[derive(Clone, Copy)]
pub(super) struct Totals<const N: usize> {
    rows: u64,
    /// For each column, the sum of its numbers and of their sizes.
    sums: [[f64; 2]; N],
}

impl<const N: usize> Totals<N> {
    pub const NONE: Self = Self { rows: 0, sums: [[0.0; 2]; N] };

    pub fn add(&mut self, row: &Row<N>) {
        self.rows += 1;
        for ([sum, size], number) in self.sums.iter_mut().zip(row) {
            *sum += number.unwrap_or(0.0);
            *size += number.unwrap_or(0.0).abs();
        }
    }

    /// Whether each of a row's numbers is the sum or the mean of its column.
    pub fn are_sums_or_means(&self, row: &Row<N>) -> bool {
        self.rows > 0
            && self.all(row, |number, [sum, size]| {
                [1.0, self.rows as f64].iter().any(|count| (number * count - sum).abs() <= ROUNDING * size)
            })
    }

    /// Whether each of a row's numbers is the sum of its column, too closely for that to be chance. Columns
    /// that add up to nothing prove nothing, since any symmetrical scene has those.
    pub fn are_sums(&self, row: &Row<N>) -> bool {
        self.rows >= 2
            && row.iter().flatten().filter(|&&number| number != 0.0).count() >= 2
            && self.all(row, |number, [sum, _]| (number - sum).abs() <= ROUNDING * sum.abs())
    }

    fn all(&self, row: &Row<N>, agrees: impl Fn(f64, [f64; 2]) -> bool) -> bool {
        row.iter().zip(self.sums).all(|(number, sums)| number.is_none_or(|number| agrees(number, sums)))
    }
}
