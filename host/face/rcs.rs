//! A mesh's cross-sections, as the flags of `rcs` ask.

use super::values;
use crate::rfpc::{CrossSections, Material, Mesh};
use crate::{Backend, Result};
use num_complex::Complex64;
use serde_json::{Value, json};
use std::path::PathBuf;

/// The flags that describe the mesh.
#[derive(clap::Args, serde::Deserialize)]
#[command(next_help_heading = "The mesh")]
pub struct Surface {
    /// The metres in a unit of the mesh, as 0.0254 for inches
    #[arg(long, value_name = "M", default_value = "1", allow_negative_numbers = true)]
    scale: f64,
    /// Make it a dielectric with this relative permittivity, as 6 or 6,-1.5 [default: metal]
    #[arg(long, value_name = "RE[,IM]", value_parser = permittivity, allow_hyphen_values = true)]
    permittivity: Option<[f64; 2]>,
    /// The r.m.s. height of its surface
    #[arg(long, value_name = "M", default_value = "0", allow_negative_numbers = true)]
    roughness: f64,
    /// Start at least so many rays along a wavelength of each face [default: by the mesh's detail]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    rays_per_wavelength: Option<f64>,
    /// The most faces that a ray meets
    #[arg(long, value_name = "N", default_value_t = Mesh::from_file("").bounces)]
    bounces: u32,
    /// Leave out the diffraction at sharp edges
    #[arg(long)]
    no_edges: bool,
}

fn permittivity(text: &str) -> Result<[f64; 2]> {
    let parts = values::list(text, &[',']).or_else(|| values::list(text, &[',']).map(|[re]| [re, 0.0]));
    parts.ok_or(crate::Error::Input("expected a number, or RE,IM".into()))
}

impl Surface {
    /// The mesh with these settings.
    pub fn of(&self, mut mesh: Mesh) -> Mesh {
        mesh.material = self
            .permittivity
            .map_or(Material::METAL, |[re, im]| Material::dielectric(Complex64::new(re, im)))
            .with_roughness(self.roughness);
        (mesh.scale, mesh.rays_per_wavelength) = (self.scale, self.rays_per_wavelength);
        (mesh.bounces, mesh.edges) = (self.bounces, !self.no_edges);
        mesh
    }
}

pub fn summary(
    found: &CrossSections,
    backend: &Backend,
    seconds: f64,
    outputs: &[PathBuf],
    warnings: &[String],
) -> Value {
    let (peak, peak_dbsm) = found.peak();
    let [freq_hz, theta_deg, phi_deg] = found.looks.iter().nth(peak).unwrap_or_default();
    json!({
        "outputs": Vec::from_iter(outputs.iter().map(|path| path.to_string_lossy())),
        "backend": backend.kind(),
        "device": backend.name(),
        "mesh": found.description,
        "size_m": found.size_m,
        "looks": found.matrices.len(),
        "peak": { "dbsm": peak_dbsm, "freq_hz": freq_hz, "theta_deg": theta_deg, "phi_deg": phi_deg },
        "rays": found.rays,
        "compute_s": seconds,
        "warnings": warnings,
    })
}
