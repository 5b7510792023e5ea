//! Makes meshes for tests and benchmarks.

use radiant::DVec3;
use radiant::rfpc::Mesh;
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

/// Triangles that share no vertices.
#[derive(Clone, Default)]
pub struct Solid(pub Vec<[DVec3; 3]>);

impl Solid {
    /// A surface over the unit square, in so many cells each way.
    pub fn sheet([columns, rows]: [usize; 2], point: impl Fn(f64, f64) -> DVec3) -> Self {
        let at = |column: usize, row: usize| point(column as f64 / columns as f64, row as f64 / rows as f64);
        let cell = |i: usize, j: usize| {
            [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]]
        };
        Self((0..columns * rows).flat_map(|i| cell(i % columns, i / columns)).collect())
    }

    /// A parallelogram, from a corner and two sides.
    pub fn plate(corner: impl Into<DVec3>, first: DVec3, second: DVec3) -> Self {
        let corner = corner.into();
        Self::sheet([1, 1], |u, v| corner + first * u + second * v)
    }

    /// A box between two corners, each of whose faces has so many cells a side.
    pub fn block(low: impl Into<DVec3>, high: impl Into<DVec3>, cells: usize) -> Self {
        let (low, high) = (low.into(), high.into());
        let side = |axis: usize| DVec3::AXES[axis % 3] * (high - low);
        let face = |i: usize| {
            Self::sheet([cells; 2], |u, v| low + side(i) * (i / 3) as f64 + side(i + 1) * u + side(i + 2) * v)
        };
        (0..6).map(face).fold(Self::default(), Self::and)
    }

    /// An ellipsoid about the origin with these radii, in so many cells around.
    pub fn ellipsoid(radii: DVec3, around: usize) -> Self {
        Self::sheet([around, around / 2], |u, v| {
            let ((sin, cos), (rise, height)) = ((TAU * u).sin_cos(), (PI * v).sin_cos());
            DVec3::new(rise * cos, rise * sin, height) * radii
        })
    }

    /// The surface that an outline of radii and heights sweeps about z, in so many cells around and along each stretch.
    pub fn turned(outline: &[[f64; 2]], cells: [usize; 2]) -> Self {
        let band = |[from, to]: &[[f64; 2]; 2]| {
            Self::sheet(cells, |u, v| {
                let ([radius, z], (sin, cos)) =
                    ([0, 1].map(|i| from[i] + (to[i] - from[i]) * v), (TAU * u).sin_cos());
                DVec3::new(radius * cos, radius * sin, z)
            })
        };
        outline.array_windows().map(band).fold(Self::default(), Self::and)
    }

    /// A tracked vehicle of 10 m with its gun, which stands on z = 0 and points along y. It has 1,024 triangles
    /// times the square of `detail`, of which a few at the poles have no area.
    pub fn vehicle(detail: usize) -> Self {
        let hull = Self::block([-1.5, -4.0, 0.5], [1.5, 3.0, 1.6], 3 * detail)
            .moved(|p| p.with_y(if p.y > 0.0 { p.y * (1.0 - 0.25 * (p.z - 0.5)) } else { p.y }));
        let turret =
            Self::ellipsoid(DVec3::new(1.2, 1.6, 0.8), 14 * detail).moved(|p| p + DVec3::new(0.0, -0.5, 1.7));
        let gun =
            Self::turned(&[[0.11, 0.0], [0.08, 5.2], [0.06, 5.2], [0.06, 4.0]], [6 * detail, 2 * detail]);
        let wheel = Self::turned(
            &[[0.0, 0.2], [0.3, 0.2], [0.3, 0.35], [0.42, 0.35], [0.42, 0.0]],
            [6 * detail, detail],
        );
        let wheels = (0..12).map(|i| {
            let (side, y) = (f64::from(i % 2 * 2 - 1), f64::from(i / 2) * 1.1 - 3.3);
            wheel.clone().moved(|p| DVec3::new(side * (1.5 + p.z), y + p.x, 0.42 + p.y))
        });
        let boxes = [([-1.4, -3.8, 1.6], [-0.3, -2.9, 2.1]), ([0.4, -3.6, 1.6], [1.3, -2.6, 1.9])];
        let guards = [-1.9, 1.5].map(|x| ([x, -4.0, 1.0], [x + 0.4, 3.0, 1.05]));
        let blocks = boxes
            .into_iter()
            .chain(guards)
            .chain([([-0.3, -0.9, 2.3], [0.3, -0.3, 2.7]), ([0.5, 1.2, 1.6], [1.1, 1.6, 1.8])]);
        let parts = [turret, gun.moved(|p| DVec3::new(p.x, 0.8 + p.z, 2.0 + p.y))].into_iter().chain(wheels);
        parts.chain(blocks.map(|(low, high)| Self::block(low, high, detail))).fold(hull, Self::and)
    }

    pub fn and(mut self, mut other: Self) -> Self {
        self.0.append(&mut other.0);
        self
    }

    pub fn moved(self, to: impl Fn(DVec3) -> DVec3) -> Self {
        Self(self.0.into_iter().map(|corners| corners.map(&to)).collect())
    }

    fn numbers(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.0.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2])
    }

    pub fn mesh(&self) -> Mesh {
        Mesh::new(self.0.as_flattened().iter().copied(), self.numbers())
    }

    /// As a task's `mesh`, with some more keys.
    pub fn json(&self, mut keys: Value) -> Value {
        (keys["vertices"], keys["triangles"]) =
            (json!(self.0.as_flattened()), self.numbers().map(|own| json!(own)).collect());
        keys
    }

    /// As a binary STL file.
    pub fn stl(&self) -> Vec<u8> {
        let mut bytes = [&[0; 80][..], &(self.0.len() as u32).to_le_bytes()].concat();
        for corners in &self.0 {
            bytes.extend(
                [&[0; 12][..], bytemuck::cast_slice(&corners.map(|corner| corner.as_vec3())), &[0; 2]]
                    .concat(),
            );
        }
        bytes
    }
}
