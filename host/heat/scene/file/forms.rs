//! The outlines of a scene file.

use crate::error::require;
use crate::files::json::needs_one_of;
use crate::heat::scene::geometry::{AXES, Circle, Form, Outline, across};
use crate::heat::scene::numbers::bounded;
use crate::{Error, Result};
use glam::{DVec2, DVec3, dvec2};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `from`, `to` and `radius`")]
pub struct CylinderEntry {
    from: DVec3,
    to: DVec3,
    radius: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `polygon`, `axis`, `from` and `to`")]
pub struct ExtrusionEntry {
    pub polygon: Vec<DVec2>,
    axis: String,
    from: f64,
    to: f64,
}

/// The keys of a shape that may give its outline.
pub struct FormEntry {
    pub rect: Option<[f64; 4]>,
    pub circle: Option<[f64; 3]>,
    pub polygon: Option<Vec<DVec2>>,
    pub r#box: Option<[f64; 6]>,
    pub cylinder: Option<CylinderEntry>,
    pub extrusion: Option<ExtrusionEntry>,
}

/// The outlines of two dimensions, and their counterparts in three.
const KEYS: [[&str; 3]; 2] = [["rect", "circle", "polygon"], ["box", "cylinder", "extrusion"]];

impl FormEntry {
    pub fn form(self, is_3d: bool) -> Result<Form> {
        let flat = |outline| Form { outline, axis: 2, span: [0.0, 1.0] };
        let mut given = [
            [
                self.rect.map(|own| rect(own).map(flat)),
                self.circle.map(|[x, y, radius]| circle(dvec2(x, y), radius).map(flat)),
                self.polygon.map(|own| polygon(own).map(flat)),
            ],
            [
                self.r#box.map(cuboid),
                self.cylinder.map(CylinderEntry::form),
                self.extrusion.map(ExtrusionEntry::form),
            ],
        ];
        let (own, other) = (usize::from(is_3d), usize::from(!is_3d));
        if let Some(kind) = given[other].iter().position(Option::is_some) {
            return Err(Error::Input(format!(
                "`{}` is for {} dimensions, and `size_m` has {} numbers: use `{}`",
                KEYS[other][kind],
                2 + other,
                2 + own,
                KEYS[own][kind]
            )));
        }
        let ([first, second, third], mut given) = (KEYS[own], given[own].iter_mut().filter_map(Option::take));
        let (Some(form), None) = (given.next(), given.next()) else {
            return Err(needs_one_of(&format!("`{first}`, `{second}` and `{third}`")));
        };
        let form = form?;
        form.bounds()
            .iter()
            .flat_map(|corner| corner.to_array())
            .try_for_each(|end| bounded(end).map(drop))?;
        Ok(form)
    }
}

fn rect(rect @ [x0, y0, x1, y1]: [f64; 4]) -> Result<Outline> {
    require!(x0 < x1 && y0 < y1, "`rect` is x0, y0, x1, y1, with x0 < x1 and y0 < y1, not {rect:?}");
    Ok(Outline::rectangle([dvec2(x0, y0), dvec2(x1, y1)]))
}

fn circle(centre: DVec2, radius: f64) -> Result<Outline> {
    require!(radius > 0.0, "its radius must be positive, not {radius}");
    Ok(Outline::Circle(Circle { centre, radius }))
}

fn polygon(corners: Vec<DVec2>) -> Result<Outline> {
    require!(corners.len() >= 3, "a `polygon` needs at least 3 corners");
    Ok(Outline::Polygon(corners))
}

fn cuboid(numbers: [f64; 6]) -> Result<Form> {
    let corners = [0, 3].map(|first| DVec3::from_slice(&numbers[first..]));
    require!(
        corners[0].cmplt(corners[1]).all(),
        "`box` is x0, y0, z0, x1, y1, z1, with x0 < x1, y0 < y1 and z0 < z1, not {numbers:?}"
    );
    Ok(Form::cuboid(corners, 2))
}

impl CylinderEntry {
    fn form(self) -> Result<Form> {
        let [axis] = Vec::from_iter((0..3).filter(|&axis| self.from[axis] != self.to[axis]))[..] else {
            return Err(Error::Input(
                "a `cylinder` runs along x, y or z, so its `from` and `to` must differ in exactly one number"
                    .into(),
            ));
        };
        let outline = circle(across(axis).map(|other| self.from[other]).into(), self.radius)?;
        Ok(Form { outline, axis, span: [self.from.min(self.to)[axis], self.from.max(self.to)[axis]] })
    }
}

impl ExtrusionEntry {
    fn form(self) -> Result<Form> {
        let axis = AXES.iter().position(|name| name.eq_ignore_ascii_case(&self.axis));
        let axis = axis.ok_or_else(|| {
            Error::Input(format!("`axis` is \"x\", \"y\" or \"z\", and not {:?}", self.axis))
        })?;
        Ok(Form {
            outline: polygon(self.polygon)?,
            axis,
            span: [self.from.min(self.to), self.from.max(self.to)],
        })
    }
}
