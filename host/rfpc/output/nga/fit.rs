//! Fits a sum of given functions to samples by least squares, with modified Gram-Schmidt.

/// A column counts as a sum of the earlier ones if no more than this share of its length is new. It is a chosen
/// limit, well above the rounding of f64.
const LEAST_NEW: f64 = 1e-9;

/// The weights with which `columns` come nearest to `values`. A column that adds nothing has the weight 0.
pub fn least_squares(columns: &[Vec<f64>], values: &[f64]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // Each unit vector of the orthogonal basis, and the weights that make it from the columns.
    let mut basis: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    let reduced = |basis: &[(Vec<f64>, Vec<f64>)], vector: &[f64]| {
        let (mut rest, mut weights) = (vector.to_vec(), vec![0.0; columns.len()]);
        for (unit, of_unit) in basis {
            let along = dot(&rest, unit);
            rest.iter_mut().zip(unit).for_each(|(rest, unit)| *rest -= along * unit);
            weights.iter_mut().zip(of_unit).for_each(|(weight, of_unit)| *weight += along * of_unit);
        }
        (rest, weights)
    };
    for (i, column) in columns.iter().enumerate() {
        let (rest, mut weights) = reduced(&basis, column);
        let length = dot(&rest, &rest).sqrt();
        if length > LEAST_NEW * dot(column, column).sqrt() {
            weights[i] = -1.0;
            basis.push((
                rest.iter().map(|x| x / length).collect(),
                weights.iter().map(|x| -x / length).collect(),
            ));
        }
    }
    reduced(&basis, values).1
}
