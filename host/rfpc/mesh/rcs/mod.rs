//! The monostatic radar cross-section (RCS) of a mesh, far from the radar. `docs/rcs.md` is the manual.

mod looks;
mod result;
mod trace;

pub use looks::Looks;
pub use result::CrossSections;

use super::assembly::join;
use super::facets::Facet;
use super::panels::Cutting;
use super::placed::Placed;
use super::settings::Mesh;
use crate::cuda::Stream;
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Body, LIGHT_M_PER_S, Radar, Rays, Reference};
use crate::{Backend, Error, Monitor, Result};
use glam::DVec3;
use gpu::rfpc::mesh::rcs::FarRadar;
use num_complex::Complex32;
use std::path::PathBuf;
use trace::Tracing;

/// Computes a mesh's cross-sections in free space. The monitor's progress counts the looks.
///
/// ```
/// use radiant::rfpc::{CrossSections, Looks, Mesh, rcs};
///
/// let corners = [[0.0, -0.5, -0.5], [0.0, 0.5, -0.5], [0.0, 0.5, 0.5], [0.0, -0.5, 0.5]];
/// let plate = Mesh::new(corners, [[0, 1, 2], [0, 2, 3]]);
/// let found = rcs(&plate, &Looks::new([10e9], [90.0], [0.0]), &radiant::Backend::auto(), &Default::default())?;
/// assert!((CrossSections::dbsm(found.matrices[0][0]) - 41.46).abs() < 0.05);
/// # Ok::<(), radiant::Error>(())
/// ```
pub fn rcs(mesh: &Mesh, looks: &Looks, backend: &Backend, monitor: &Monitor) -> Result<CrossSections> {
    looks.check()?;
    let stream = backend.card().map(|device| trace::load_kernels(device).and_then(|()| Stream::new(device)));
    let (stream, highest_hz) = (stream.transpose()?, looks.freq_hz.iter().copied().fold(0.0, f64::max));
    let Opened { placed, facets, mut body, files, warnings } = Opened::new(mesh, highest_hz)?;
    let longest_m = looks.freq_hz.iter().map(|hz| LIGHT_M_PER_S / hz).fold(0.0, f64::max);
    warnings.into_iter().chain(placed.warning(longest_m)).for_each(|warning| monitor.warn(&warning));

    let (directions, mut matrices, mut rays) = (looks.directions(), Vec::new(), 0);
    let progress = &monitor.start((looks.freq_hz.len() * directions.len()) as u64);
    for &freq_hz in &looks.freq_hz {
        cutting(freq_hz).apply(&mut body, &facets).map_err(|error| error.at(&placed.name))?;
        let tracing = Tracing {
            body: &body,
            looks: &directions,
            waves_per_m: freq_hz / LIGHT_M_PER_S,
            monitor,
            progress,
        };
        let received = stream.as_ref().map_or_else(|| tracing.on_cpu(), |stream| tracing.on_card(stream));
        for ([hh, hv, vh, vv], own) in received.map_err(Error::under_way)? {
            // A true matrix is symmetric. Rays that bounce give one that is nearly so.
            let cross = (hv + vh) / 2.0;
            matrices.push([hh, cross, cross, vv].map(|z| Complex32::new(z.re as f32, z.im as f32)));
            rays += own;
        }
    }
    let description = placed.description(LIGHT_M_PER_S / highest_hz);
    Ok(CrossSections {
        looks: looks.clone(),
        matrices,
        rays,
        description,
        size_m: placed.size_m().into(),
        files,
    })
}

fn cutting(freq_hz: f64) -> Cutting {
    Cutting { wavelength_m: LIGHT_M_PER_S / freq_hz, coarsest_m: f64::INFINITY, thins: true }
}

/// A mesh in free space, which has not been cut yet.
struct Opened {
    placed: Placed,
    facets: Vec<Facet>,
    body: Body,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Opened {
    fn new(mesh: &Mesh, highest_hz: f64) -> Result<Self> {
        require!(
            !mesh.on_terrain && mesh.ground.is_none(),
            "a cross-section is that in free space, so leave out `on_terrain` and `ground`"
        );
        let mut draft = Draft::new(Radar::centred(highest_hz, 0.0, 1, 1.0), Reference::Point(DVec3::ZERO));
        let all = [mesh.open(&mut draft)?];
        all[0].check_triangles(0)?;
        let transforms = |placed: &Placed| {
            Ok(placed.places.iter().map(|at| at.transform(at.position(), DVec3::Z)).collect())
        };
        let ((facets, _, body), [placed]) = (join(&all, &cutting(highest_hz), transforms)?, all);
        let files = draft.task.files.paths().map(Into::into).collect();
        Ok(Self { placed, facets, body, files, warnings: draft.task.warnings })
    }
}

impl Mesh {
    /// For benchmarks: the rays of the first look.
    #[doc(hidden)]
    pub fn rays(&self, looks: &Looks) -> Result<Rays> {
        looks.check()?;
        let Opened { facets, mut body, .. } = Opened::new(self, looks.freq_hz[0])?;
        cutting(looks.freq_hz[0]).apply(&mut body, &facets)?;
        Ok(body.rays(FarRadar {
            look: &looks.directions()[0],
            waves_per_m: 0.0,
            sum: &mut Default::default(),
        }))
    }
}
