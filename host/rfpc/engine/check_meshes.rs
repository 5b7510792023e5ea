//! Compares a card's tracing of a mesh with the CPU's, for `radiant doctor`.

use super::{options::Options, simulator::simulate};
use crate::cuda::Device;
use crate::rfpc::mesh::{Looks, Material, Mesh, rcs};
use crate::rfpc::model::{Amplitude, Radar, Reference, Task};
use crate::rfpc::platform::Line;
use crate::{Backend, Error, Monitor, Result};
use glam::DVec3;
use num_complex::Complex32;

pub(crate) fn check_meshes(device: &Device) -> Result<String> {
    // A rough trihedral has every kind of path, and a small one has narrow patches. The pulses fill a warp and part of another.
    let mut mesh = Mesh::new([DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z], [[0, 1, 2], [0, 2, 3], [0, 3, 1]]);
    (mesh.material, mesh.position) = (Material::METAL.with_roughness(1e-3), Some([0.0, 0.0, 0.5]));
    let (mut grounded, looks) = (mesh.clone(), Looks::new([5e9], [50.0], [10.0, 45.0, 200.0]));
    grounded.ground = Some(Material::dielectric(6.0.into()));
    let mut small = mesh.clone();
    (small.scale, small.position, small.rays_per_wavelength) = (0.3, Some([2.0, 0.0, 0.0]), Some(4.0));
    let radar = Radar { start_freq_hz: 5e9, step_freq_hz: 4e6, freq_count: 48, power_w: 1.0 };
    let task = Task::builder(radar, Reference::Point(DVec3::ZERO))
        .amplitude(Amplitude::Field)
        .path(Line::centred_on([3000.0, 2000.0, 2500.0], [0.0, 100.0, 0.0]), 40, 100.0)
        .mesh(grounded)
        .mesh(small.clone())
        .build()?;
    let on = |backend: Backend| -> Result<[Vec<Complex32>; 3]> {
        let matrices =
            |mesh| rcs(mesh, &looks, &backend, &Monitor::default()).map(|found| found.matrices.concat());
        Ok([matrices(&mesh)?, matrices(&small)?, simulate(&task, &backend, &Options::default())?])
    };
    let mut worst = 0f64;
    for (found, expected) in on(Backend::Gpu(device.clone()))?.iter().zip(on(Backend::Cpu)?) {
        let square = |z: Complex32| f64::from(z.norm()).powi(2);
        let distance: f64 = found.iter().zip(&expected).map(|(a, b)| square(a - b)).sum();
        let error = (distance / expected.into_iter().map(square).sum::<f64>()).sqrt();
        if error.is_nan() || error > Options::default().tolerance {
            return Err(Error::Failed(format!("the paths are {error:.1e} from the CPU's")));
        }
        worst = worst.max(error);
    }
    Ok(format!("cross-sections and echoes are within {worst:.1e} of the CPU"))
}
