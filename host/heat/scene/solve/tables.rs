//! A mesh in the form that the kernels read.

use crate::Result;
use crate::heat::scene::mesh::{Mesh, next, previous};
use crate::heat::steady::{Arena, Workspace};
use gpu::heat::steady::network::Span;
use gpu::heat::steady::network::prisms::{Layer, Prisms, Sector, Spoke};
use rayon::prelude::*;

/// A cotangent below this is that of a right angle.
const RIGHT_ANGLE: f64 = 1e-12;

/// The host's copy of what [`Prisms`] points to, but for the media.
pub struct Tables<'a> {
    mesh: &'a Mesh,
    spoke_spans: Vec<Span>,
    spokes: Vec<Spoke>,
    sector_spans: Vec<Span>,
    sectors: Vec<Sector>,
    layers: Vec<Layer>,
    regions: Vec<u16>,
}

impl<'a> Tables<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        let (plane, columns) = (&mesh.plane, &mesh.layout.columns);
        let mut sides = Vec::from_iter(0..plane.corners.len());
        sides.par_sort_by_key(|&side| plane.corners[side]);
        let shapes: Vec<_> =
            (0..sides.len()).into_par_iter().map(|side| (plane.cotangent(side), plane.share(side))).collect();
        let (mut spoke_spans, mut spokes, mut sector_spans, mut sectors) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::<Sector>::new());
        let mut halves = Vec::new();
        for around in sides.chunk_by(|&a, &b| plane.corners[a] == plane.corners[b]) {
            let (first_spoke, first_sector) = (spokes.len(), sectors.len());
            for &side in around {
                let (column, area_m2) = (plane.columns[side / 3], shapes[side].1);
                match sectors[first_sector..].iter_mut().find(|sector| sector.column == u64::from(column)) {
                    Some(sector) => sector.area_m2 += area_m2,
                    None => sectors.push(Sector { area_m2, column: column.into() }),
                }
                for (edge, to) in [(side, next(side)), (previous(side), previous(side))] {
                    let cotangent = shapes[edge].0;
                    halves.extend((cotangent.abs() > RIGHT_ANGLE).then_some((
                        plane.corners[to],
                        edge,
                        cotangent / 2.0,
                        column,
                    )));
                }
            }
            // Both ends of an edge then have its sides in the same order, and so find the same conductance to the bit.
            halves.sort_unstable_by_key(|&(to, edge, ..)| (to, edge));
            for sides in halves.chunk_by(|a, b| a.0 == b.0) {
                let ((to, _, weight, column), other) =
                    (sides[0], sides.get(1).map_or((0.0, 0), |other| (other.2, other.3)));
                spokes.push(Spoke { weights: [weight, other.0], columns: [column, other.1], to: to.into() });
            }
            halves.clear();
            spoke_spans.push(Span { start: first_spoke as u32, end: spokes.len() as u32 });
            sector_spans.push(Span { start: first_sector as u32, end: sectors.len() as u32 });
        }
        let layer =
            |thickness_m, slab: usize| Layer { thickness_m, first_region: (slab * columns.len()) as u64 };
        let inner = mesh.layers.iter().map(|own| layer(own.length(), own.slab));
        let layers = match mesh.scene().is_3d {
            true => [layer(0.0, 0)].into_iter().chain(inner).chain([layer(0.0, 0)]).collect(),
            false => inner.flat_map(|own| [own; 2]).collect(),
        };
        let regions =
            (0..columns[0].len()).flat_map(|slab| columns.iter().map(move |column| column[slab])).collect();
        Self { mesh, spoke_spans, spokes, sector_spans, sectors, layers, regions }
    }

    /// The room that the links of its network need.
    pub fn link_count(&self) -> usize {
        self.mesh.planes() * self.spokes.len() + 2 * self.mesh.node_count()
    }

    pub fn lay_out(&self, arena: &mut Arena) -> Prisms {
        Prisms {
            plane_len: self.spoke_spans.len() as u32,
            planes: self.mesh.planes() as u32,
            spoke_spans: arena.list(self.spoke_spans.len()),
            spokes: arena.list(self.spokes.len()),
            sector_spans: arena.list(self.sector_spans.len()),
            sectors: arena.list(self.sectors.len()),
            layers: arena.list(self.layers.len()),
            regions: arena.list(self.regions.len()),
            media: arena.list(self.mesh.volumes.len()),
        }
    }

    pub fn upload(&self, workspace: &mut Workspace, to: Prisms) -> Result<()> {
        workspace.upload(to.spoke_spans, &self.spoke_spans)?;
        workspace.upload(to.spokes, &self.spokes)?;
        workspace.upload(to.sector_spans, &self.sector_spans)?;
        workspace.upload(to.sectors, &self.sectors)?;
        workspace.upload(to.layers, &self.layers)?;
        workspace.upload(to.regions, &self.regions)
    }
}
