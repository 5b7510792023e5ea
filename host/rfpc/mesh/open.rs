//! Reads all that a task's meshes name, and gathers them into bodies.

use super::facets::Detail;
use super::material::Material;
use super::placed::Placed;
use super::read::read;
use super::settings::{Mesh, Place, Rows};
use super::shape::{MAX_TRIANGLES, Shape};
use super::source::BodySource;
use crate::error::require;
use crate::files::json::needs_one_of;
use crate::files::table::Quantity::{Degrees, Plain};
use crate::files::table::{Column, Layouts};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Amplitude, RigidMotion, is_position};
use crate::rfpc::positions::{X, Y, Z};
use crate::rfpc::targets::Motion;
use crate::{Error, Result};
use glam::DVec3;
use std::sync::Arc;

const CORNERS: [Column; 3] = [
    Column::new("a", Plain, &["a", "i"]),
    Column::new("b", Plain, &["b", "j"]),
    Column::new("c", Plain, &["c", "k"]),
];
const PLACE: [Column; 5] =
    [X, Y, Z, Column::new("heading_deg", Degrees, &["heading"]), Column::new("scale", Plain, &["scale"])];

/// Rays are of little use on a mesh of fewer wavelengths than this. It is a rough figure.
const FEWEST_WAVELENGTHS: f64 = 3.0;
/// Each body that moves has a cost for every pulse, and casts its own shadows. This is a chosen limit.
const MAX_MOVING: usize = 1024;

/// The meshes of a task, until all its terrain is known.
#[derive(Default)]
pub(crate) struct Meshes {
    still: Vec<Placed>,
    moving: Vec<(Placed, RigidMotion)>,
    objects: u32,
    triangles: usize,
}

impl Meshes {
    /// Reads one more. `place` is where the task has it, for messages that come later.
    pub fn add(
        &mut self,
        place: String,
        mesh: &Mesh,
        motion: Option<&Motion>,
        draft: &mut Draft,
    ) -> Result<()> {
        require!(
            draft.task.amplitude == Amplitude::Field,
            r#"its paths add as fields, so give the task "amplitude": "field""#
        );
        let mut placed = mesh.open(draft)?;
        self.triangles = placed.check_triangles(self.triangles)?;
        let (task, name) = (&mut draft.task, &placed.name);
        task.notes.push(format!("{name}: {}", placed.description(task.radar.wavelength_m())));
        task.warnings.extend(placed.warning(task.radar.wavelength_m()));
        (placed.name, placed.first_object) = (place, self.objects + 1);
        self.objects += placed.places.len() as u32;
        let Some(motion) = motion else {
            self.still.push(placed);
            return Ok(());
        };
        require!(self.moving.len() < MAX_MOVING, "at most {MAX_MOVING} meshes may have a `motion`");
        let motion = draft.times_s().and_then(|times_s| motion.resolve(draft, times_s));
        self.moving.push((placed, motion.map_err(|error| error.at("motion"))?));
        Ok(())
    }

    /// Makes a source of each body, and puts the terrain in their shadows. The draft must have all its terrain.
    pub fn finish(self, draft: &mut Draft) -> Result<()> {
        let moving = self.moving.into_iter().map(|(placed, motion)| (vec![placed], Some(motion)));
        let bodies = [(self.still, None)].into_iter().chain(moving).filter(|(all, _)| !all.is_empty());
        let bodies =
            bodies.map(|(all, motion)| BodySource::new(&all, motion, draft)).collect::<Result<Vec<_>>>()?;
        let (obstacles, task) =
            (Vec::from_iter(bodies.iter().map(|body| body.obstacle.clone())), &mut draft.task);
        if bodies.is_empty() {
            return Ok(());
        }
        for source in &mut task.sources {
            *source = source.behind(&obstacles).unwrap_or_else(|| source.clone());
        }
        let sites: u64 = obstacles.iter().map(|obstacle| obstacle.body.site_count()).sum();
        task.notes.push(format!("rays start from {sites} places on the meshes, which count as targets"));
        task.sources.extend(bodies.into_iter().map(|body| Arc::new(body) as _));
        Ok(())
    }
}

impl Placed {
    /// Warns if it is too small for rays.
    pub(super) fn warning(&self, wavelength_m: f64) -> Option<String> {
        let waves = self.size_m().max_element() / wavelength_m;
        (waves < FEWEST_WAVELENGTHS).then(|| {
            format!(
                "{} is only {waves:.2} wavelengths across, and rays are wrong by many dB below about \
                 {FEWEST_WAVELENGTHS}: check its scale",
                self.name
            )
        })
    }
}

impl Mesh {
    /// Checks the settings, and reads the files that they name.
    pub(super) fn open(&self, draft: &mut Draft) -> Result<Placed> {
        self.check()?;
        let ground = self.ground.unwrap_or(Material::SOIL).resolve().map_err(|error| error.at("ground"))?;
        let material = self.material.resolve().map_err(|error| error.at("material"))?;
        let (name, shape) = self.shape(draft)?;
        let mut materials = vec![material; shape.material_names.len()];
        for (wanted, material) in &self.materials {
            let names = &shape.material_names;
            let Some(index) = names.iter().position(|name| name == wanted) else {
                let named = Vec::from_iter(names.iter().filter(|name| !name.is_empty()).take(32));
                return Err(Error::Input(format!(
                    "materials: {name} has no material {wanted:?}; it has {named:?}"
                )));
            };
            materials[index] =
                material.resolve().map_err(|error| error.at(format_args!("materials.{wanted}")))?;
        }
        let Self { rays_per_wavelength, on_terrain, .. } = *self;
        Ok(Placed {
            name,
            shape,
            materials,
            ground: (ground, self.ground.is_some()),
            detail: Detail { rays_per_wavelength, bounces: self.bounces as u8, has_edges: self.edges },
            places: self
                .places(draft)
                .map_err(|error| error.at(if self.places.is_some() { "places" } else { "position" }))?,
            on_terrain,
            first_object: 1,
        })
    }

    /// What messages call it, and its triangles.
    fn shape(&self, draft: &mut Draft) -> Result<(String, Shape)> {
        match (&self.file, &self.vertices, &self.triangles) {
            (Some(name), None, None) => {
                require!(
                    draft.array(name).is_none(),
                    "give arrays as `vertices` and `triangles`, and not as `file`"
                );
                let path = draft.path(name);
                let shape = read(&path, &mut |other| draft.task.files.add(other));
                Ok((name.display().to_string(), shape.map_err(|error| error.at(name.display()))?))
            }
            (None, Some(vertices), Some(triangles)) => {
                let vertices = triples(vertices, [X, Y, Z], draft).map_err(|error| error.at("vertices"))?;
                let triangles = triples(triangles, CORNERS, draft).map_err(|error| error.at("triangles"))?;
                let whole = |(i, numbers): (usize, [f64; 3])| {
                    require!(
                        numbers.iter().all(|&number| f64::from(number as u32) == number),
                        "triangles: row {i} is {numbers:?}, and must have the numbers of three vertices, from 0"
                    );
                    Ok(numbers.map(|number| number as u32))
                };
                let triangles = triangles.into_iter().enumerate().map(whole).collect::<Result<_>>()?;
                Ok((
                    "the mesh".into(),
                    Shape::new(vertices.into_iter().map(DVec3::from).collect(), triangles)?,
                ))
            }
            (None, Some(_), None) | (None, None, Some(_)) => {
                Err(Error::Input("`vertices` and `triangles` go together".into()))
            }
            _ => Err(needs_one_of("`file` and `vertices`")),
        }
    }

    /// Its places, with its own heading and scale in them.
    fn places(&self, draft: &mut Draft) -> Result<Vec<Place>> {
        let places = match &self.places {
            None => vec![Place::at(self.position.unwrap_or_default())],
            Some(Rows::List(places)) => places.clone(),
            Some(Rows::Table(name)) => {
                draft.table(name, Layouts { choices: &[PLACE], required: 2 }, |table| {
                    let columns = table.columns().clone();
                    table.collect(MAX_TRIANGLES, |row| {
                        columns.filled(row, 0..PLACE.len())?;
                        let [x, y, z, heading_deg, _] = row.map(Option::unwrap_or_default);
                        Ok(Place { x, y, z, heading_deg, scale: row[4].unwrap_or(1.0) })
                    })
                })?
            }
        };
        require!(!places.is_empty(), "there are none");
        let own = |place: Place| {
            let (heading_deg, scale) = (place.heading_deg + self.heading_deg, place.scale * self.scale);
            require!(is_position(place.position()), "{} must be finite and within 1e10 m", place.position());
            require!(
                heading_deg.is_finite() && scale.is_finite() && scale > 0.0,
                "the place at {} needs a finite heading_deg and a positive scale",
                place.position()
            );
            Ok(Place { heading_deg, scale, ..place })
        };
        places.into_iter().map(own).collect()
    }
}

/// Rows of three numbers.
fn triples(rows: &Rows<[f64; 3]>, columns: [Column; 3], draft: &mut Draft) -> Result<Vec<[f64; 3]>> {
    match rows {
        Rows::List(rows) => Ok(rows.clone()),
        Rows::Table(name) => draft.table(name, Layouts { choices: &[columns], required: 3 }, |table| {
            let columns = table.columns().clone();
            table.collect(3 * MAX_TRIANGLES, |row| {
                columns.filled(row, 0..3).map(|()| row.map(Option::unwrap_or_default))
            })
        }),
    }
}
