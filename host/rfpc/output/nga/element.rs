//! The pieces from which the XML block is made: elements, and the standard's vectors and polynomials.

use glam::{DVec2, DVec3};

/// `element!("A": x, y)` is `<A>xy</A>`, and `element!("A" ["b=\"1\""]: x)` is `<A b="1">x</A>`. It escapes nothing.
macro_rules! element {
    ($name:tt $([$attributes:expr])?: $($content:expr),+ $(,)?) => {
        format!("<{0}{1}>{2}</{0}>", $name, String::new() $(+ " " + &$attributes)?, [$($content.to_string()),+].concat())
    };
}
pub(crate) use element;

pub fn xy(place: DVec2) -> String {
    element!("X": place.x) + &element!("Y": place.y)
}

pub fn xyz(vector: DVec3) -> String {
    [element!("X": vector.x), element!("Y": vector.y), element!("Z": vector.z)].concat()
}

/// A polynomial in one variable, from its constant term upwards.
pub fn polynomial(name: &str, coefficients: impl IntoIterator<Item = f64>) -> String {
    let term = |(i, value): (usize, f64)| element!("Coef" [format!(r#"exponent1="{i}""#)]: value);
    let terms: Vec<_> = coefficients.into_iter().enumerate().map(term).collect();
    element!(name [format!(r#"order1="{}""#, terms.len() - 1)]: terms.concat())
}

/// A polynomial in two variables, from the exponents and the coefficient of each term.
pub fn surface(name: &str, terms: &[([usize; 2], f64)]) -> String {
    let [first, second] = [0, 1].map(|i| terms.iter().map(|(exponents, _)| exponents[i]).max().unwrap_or(0));
    let term = |([i, j], value): &([usize; 2], f64)| element!("Coef" [format!(r#"exponent1="{i}" exponent2="{j}""#)]: value);
    element!(name [format!(r#"order1="{first}" order2="{second}""#)]: terms.iter().map(term).collect::<String>())
}

/// The same with one value everywhere.
pub fn constant(name: &str, value: f64) -> String {
    surface(name, &[([0, 0], value)])
}
