//! Writes the starters' made-up meshes as OBJ files.

use glam::DVec3;
use std::fmt::Write;

/// The text of an OBJ file, to which solids are added.
pub(super) struct Solids(pub String);

impl Solids {
    pub fn new(title: &str) -> Self {
        Self(format!("# {title}, in metres, with z up and y forward\n"))
    }

    /// Names the material of what follows.
    pub fn of(&mut self, material: &str) -> &mut Self {
        let _ = writeln!(self.0, "usemtl {material}");
        self
    }

    pub fn face(&mut self, corners: &[DVec3]) -> &mut Self {
        for DVec3 { x, y, z } in corners {
            let _ = writeln!(self.0, "v {x:.3} {y:.3} {z:.3}");
        }
        let _ = writeln!(
            self.0,
            "f{}",
            String::from_iter((1..=corners.len()).rev().map(|back| format!(" -{back}")))
        );
        self
    }

    /// The faces between two outlines that have as many corners.
    pub fn sides(&mut self, first: &[DVec3], second: &[DVec3]) -> &mut Self {
        let pairs = (0..first.len()).map(|i| (i, (i + 1) % first.len()));
        pairs.fold(self, |solids, (i, j)| solids.face(&[first[i], first[j], second[j], second[i]]))
    }

    /// A box. Its top is smaller by `taper_m` on each side.
    pub fn block(&mut self, [x, y, z]: [[f64; 2]; 3], taper_m: f64) -> &mut Self {
        let top = rectangle([x[0] + taper_m, x[1] - taper_m], [y[0] + taper_m, y[1] - taper_m], z[1]);
        self.sides(&rectangle(x, y, z[0]), &top).face(&top).face(&rectangle(x, y, z[0]))
    }
}

/// A level one.
pub(super) fn rectangle(x: [f64; 2], y: [f64; 2], z: f64) -> [DVec3; 4] {
    [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(i, j)| DVec3::new(x[i], y[j], z))
}
