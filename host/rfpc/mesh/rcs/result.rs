//! A mesh's scattering matrices, and the files that hold them.

use super::looks::Looks;
use crate::chart::{Chart, Mark, PALETTE, Panel, Series};
use crate::error::require;
use crate::files::{self, npy};
use crate::{Error, Output, Result};
use num_complex::Complex32;
use std::path::{Path, PathBuf};

const COLUMNS: [&str; 7] = ["freq_hz", "theta_deg", "phi_deg", "hh_dbsm", "hv_dbsm", "vh_dbsm", "vv_dbsm"];
/// A picture reaches so many dB below its peak, at most.
const PICTURE_SPAN_DB: f64 = 80.0;

/// A mesh's scattering matrices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrossSections {
    /// Where they were computed.
    pub looks: Looks,
    /// HH, HV, VH and VV for each, in the order of [`Looks::iter`]. An element is in metres, and its squared size is the
    /// cross-section. Phases count from the origin, and are those of exp(-j 4 pi f R / c).
    pub matrices: Vec<[Complex32; 4]>,
    /// How many rays were traced.
    pub rays: u64,
    /// The mesh's triangles, and its size in metres and in the shortest wavelength.
    pub description: String,
    /// The sides of its box in metres.
    pub size_m: [f64; 3],
    /// The files that were read.
    pub(super) files: Vec<PathBuf>,
}

impl CrossSections {
    /// The least that [`Self::dbsm`] gives, which stands for none.
    pub const FLOOR_DBSM: f64 = -300.0;

    /// The cross-section of one element, in dB above 1 m2.
    pub fn dbsm(element: Complex32) -> f64 {
        (20.0 * f64::from(element.re).hypot(element.im.into()).log10()).max(Self::FLOOR_DBSM)
    }

    /// Refuses a name that [`Self::write`] has no format for.
    pub(crate) fn check_name(path: &Path) -> Result<()> {
        let is_known = ["csv", "npy", "png", "svg"].contains(&&*files::extension(path));
        require!(is_known, "{}: cross-sections must end in .csv, .npy, .png or .svg", path.display());
        Ok(())
    }

    /// Writes the format that the output's name asks for: a .csv table in dBsm, the matrices as .npy with the shape
    /// (frequencies, thetas, phis, 2, 2), or a picture as .png or .svg.
    pub fn write(&self, mut output: Output) -> Result<()> {
        let path = output.path();
        Self::check_name(path)?;
        require!(!files::is_among(path, &self.files), "{}: the mesh is read from this file", path.display());
        match &*files::extension(path) {
            "csv" => self
                .write_table(&output)
                .map_err(|error| Error::write(path)(error.into()))
                .and_then(|()| output.finish()),
            "npy" => {
                npy::write(output, &[&self.looks.shape()[..], &[2, 2]].concat(), self.matrices.as_flattened())
            }
            "png" => self.chart().draw().picture().write_png(output),
            _ => output.write(self.chart().draw().svg().as_bytes()).and_then(|()| output.finish()),
        }
    }

    fn write_table(&self, output: &Output) -> csv::Result<()> {
        let mut table = csv::Writer::from_writer(output.file());
        table.write_record(COLUMNS)?;
        for (look, matrix) in self.looks.iter().zip(&self.matrices) {
            let levels = matrix.map(|element| format!("{:.4}", Self::dbsm(element)));
            table.write_record(look.map(|number| number.to_string()).iter().chain(&levels))?;
        }
        Ok(table.flush()?)
    }

    /// The look at which any element is greatest, and that cross-section in dBsm.
    pub(crate) fn peak(&self) -> (usize, f64) {
        let levels = self.matrices.as_flattened().iter().map(|&element| Self::dbsm(element)).enumerate();
        levels.fold((0, Self::FLOOR_DBSM), |most, (i, dbsm)| if dbsm > most.1 { (i / 4, dbsm) } else { most })
    }

    /// A panel for each of the three that has several values, which is the cut through the peak.
    fn chart(&self) -> Chart {
        let Looks { freq_hz, theta_deg, phi_deg } = &self.looks;
        let ((peak, peak_dbsm), shape) = (self.peak(), self.looks.shape());
        let strides = [shape[1] * shape[2], shape[2], 1];
        let at = [0, 1, 2].map(|axis| peak / strides[axis] % shape[axis]);
        let axes = [
            (freq_hz, 1e-9, "frequency (GHz)"),
            (theta_deg, 1.0, "theta (deg)"),
            (phi_deg, 1.0, "phi (deg)"),
        ];
        let panel = |axis: usize| {
            let (values, unit, label) = axes[axis];
            let series = [("HH", 0), ("VV", 3), ("HV and VH", 1)].into_iter().zip(PALETTE).map(
                |((name, element), colour)| {
                    let matrices =
                        self.matrices[peak - at[axis] * strides[axis]..].iter().step_by(strides[axis]);
                    let level = |matrix: &[Complex32; 4]| {
                        Self::dbsm(matrix[element]).max(peak_dbsm - PICTURE_SPAN_DB)
                    };
                    let points =
                        values.iter().zip(matrices).map(|(value, matrix)| [value * unit, level(matrix)]);
                    Series { name: name.into(), colour, mark: Mark::Line, paths: vec![points.collect()] }
                },
            );
            let (labels, series) = ([label, "RCS (dBsm)"], series.collect());
            Panel { title: "Radar cross-section", labels, limits: None, series, absent: "" }
        };
        let axes = (0..3).rev().filter(|&axis| shape[axis] > 1 || (axis == 2 && self.matrices.len() == 1));
        let through = format!(
            "Peak of {peak_dbsm:.1} dBsm at {:.4} GHz, theta {:.2}, phi {:.2}",
            freq_hz[at[0]] / 1e9,
            theta_deg[at[1]],
            phi_deg[at[2]]
        );
        Chart { headings: vec![self.description.clone(), through], panels: axes.map(panel).collect() }
    }
}
