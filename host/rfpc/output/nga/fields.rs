//! The layout of the parameters that a file has for each of its rows, in words of 8 bytes.

use super::element::element;

/// What one parameter holds.
#[derive(Clone, Copy)]
pub enum Field {
    Number,
    Integer,
    /// An integer and a fraction, which together keep more digits than a number.
    Split,
    /// Two direction cosines.
    Cosines,
    Xyz,
}

/// The standard's name for each parameter, in the order of the file.
pub type Fields = [(&'static str, Field)];

impl Field {
    /// Its words, and the standards' text for their format.
    fn format(self) -> (usize, &'static str) {
        match self {
            Self::Number => (1, "F8"),
            Self::Integer => (1, "I8"),
            Self::Split => (2, "Int=I8;Frac=F8;"),
            Self::Cosines => (2, "DCX=F8;DCY=F8;"),
            Self::Xyz => (3, "X=F8;Y=F8;Z=F8;"),
        }
    }
}

pub fn words(fields: &Fields) -> usize {
    fields.iter().map(|(_, field)| field.format().0).sum()
}

/// An element for each field, with `prefix` before its name. The first lies at `offset`, which is moved past the last.
pub fn describe(prefix: &str, fields: &Fields, offset: &mut usize) -> String {
    let describe = |&(name, field): &(&str, Field)| {
        let (name, (size, format)) = (format!("{prefix}{name}"), field.format());
        *offset += size;
        element!(name: element!("Offset": *offset - size), element!("Size": size), element!("Format": format))
    };
    fields.iter().map(describe).collect()
}
