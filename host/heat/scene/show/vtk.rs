//! Writes a solution in VTK's legacy format, as binary and so big-endian.

use super::array::Sampler;
use crate::files::Output;
use crate::heat::scene::Conduction;
use crate::heat::scene::mesh::{Mesh, Spot};
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use std::io::{BufWriter, Write};

/// VTK's numbers for a triangle and for a wedge.
const CELL_TYPES: [i32; 2] = [5, 13];

impl Conduction {
    /// Writes the solid's elements as a .vtk file, for ParaView. Its points have `temperature`. Its cells have `heat_flux` in W/m²,
    /// `conductivity`, and `material`, which counts from 0 in the order of the materials' names.
    pub fn write_vtk(&self, output: Output) -> Result<()> {
        output.check_extension("vtk")?;
        let mut file = BufWriter::new(output.file());
        write(&mut file, &Sampler::new(self.field()))
            .and_then(|()| file.flush())
            .map_err(Error::write(output.path()))?;
        drop(file);
        output.finish()
    }
}

fn write(file: &mut impl Write, sampler: &Sampler) -> std::io::Result<()> {
    let (mesh, scene) = (&sampler.field.meshes.fine, sampler.field.meshes.fine.scene());
    let all = (0..mesh.layers.len())
        .flat_map(|layer| (0..mesh.plane.columns.len()).map(move |triangle| (triangle, layer)));
    let cells = Vec::from_iter(all.filter(|&(triangle, layer)| mesh.material(triangle, layer).is_some()));
    let (mut numbers, mut nodes) = (vec![None; mesh.node_count()], Vec::new());
    for node in cells.iter().flat_map(|&cell| corners(mesh, cell)) {
        numbers[node].get_or_insert_with(|| (nodes.len() as i32, nodes.push(node)).0);
    }
    let in_space = |own: Vec<f64>| own.into_iter().chain([0.0]).take(3);
    let (count, sides) = (cells.len(), 3 * (scene.dimensions() - 1));

    write!(file, "# vtk DataFile Version 3.0\nRadiant\nBINARY\nDATASET UNSTRUCTURED_GRID")?;
    let points = nodes.iter().flat_map(|&node| in_space(mesh.position(node)));
    array(file, &format!("POINTS {} double", nodes.len()), points.map(f64::to_be_bytes))?;
    let listed =
        |&cell| [sides as i32].into_iter().chain(corners(mesh, cell).filter_map(|node| numbers[node]));
    array(
        file,
        &format!("CELLS {count} {}", count * (sides + 1)),
        cells.iter().flat_map(listed).map(i32::to_be_bytes),
    )?;
    array(
        file,
        &format!("CELL_TYPES {count}"),
        cells.iter().map(|_| CELL_TYPES[usize::from(scene.is_3d)].to_be_bytes()),
    )?;
    let heading = format!("POINT_DATA {}\nSCALARS temperature double\nLOOKUP_TABLE default", nodes.len());
    array(file, &heading, nodes.iter().map(|&node| sampler.nodes[node].to_be_bytes()))?;

    let flux = |&(triangle, layer): &(usize, usize)| {
        let point = (mesh.plane.triangle(triangle).into_iter().sum::<DVec2>() / 3.0)
            .extend(mesh.layers[layer].middle());
        sampler.flux(Spot { point, triangle: triangle / 4, layer: layer / 2 }).unwrap_or(DVec3::ZERO)
    };
    let fluxes: Vec<DVec3> = cells.par_iter().map(flux).collect();
    let fluxes = fluxes.into_iter().flat_map(|own| in_space(mesh.layout.to_scene(own)));
    array(
        file,
        &format!("CELL_DATA {count}\nVECTORS heat_flux float"),
        fluxes.map(|own| (own as f32).to_be_bytes()),
    )?;
    let materials = || cells.iter().filter_map(|&(triangle, layer)| mesh.material(triangle, layer));
    array(
        file,
        &format!("FIELD more 2\nconductivity 1 {count} float"),
        materials().map(|own| (own.conductivity as f32).to_be_bytes()),
    )?;
    let number = |name: &String| scene.materials.partition_point(|own| own.name < *name) as i32;
    array(file, &format!("material 1 {count} int"), materials().map(|own| number(&own.name).to_be_bytes()))?;
    writeln!(file)
}

/// The nodes of an element, in the order that gives it a positive volume in the scene's axes.
fn corners(mesh: &Mesh, (triangle, layer): (usize, usize)) -> impl Iterator<Item = usize> {
    let order = if mesh.layout.axes[2] == 1 { [0, 2, 1] } else { [0, 1, 2] };
    let planes = layer..layer + mesh.scene().dimensions() - 1;
    planes.flat_map(move |plane| {
        order.map(|corner| mesh.node(plane, mesh.plane.corners[3 * triangle + corner]))
    })
}

fn array<const N: usize>(
    file: &mut impl Write,
    heading: &str,
    mut values: impl Iterator<Item = [u8; N]>,
) -> std::io::Result<()> {
    writeln!(file, "\n{heading}")?;
    values.try_for_each(|bytes| file.write_all(&bytes))
}
