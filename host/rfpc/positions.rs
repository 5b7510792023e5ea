//! The three ways in which a table may give positions, and how each becomes the task's x, y and z.

use super::draft::Draft;
use super::earth::{Frame, Geodetic};
use crate::files::table::Quantity::{Degrees, Metres};
use crate::files::table::{Column, Layouts, Row, Table, units};
use crate::{Error, Result};
use glam::DVec3;
use std::path::Path;

/// The first three columns of a table.
pub const X: Column = Column::new("x", Metres, &["x", "east"]);
pub const Y: Column = Column::new("y", Metres, &["y", "north"]);
pub const Z: Column = Column::new("z", Metres, &["z", "up"]);

/// What may stand in their place. An `elevation` is left out, because that is a height above sea level.
const GEODETIC: [Column; 3] = [
    Column::new("lat_deg", Degrees, &["lat", "latitude"]),
    Column::new("lon_deg", Degrees, &["lon", "long", "lng", "longitude"]),
    Column::new(
        "height_above_ellipsoid_m",
        Metres,
        &[
            "height",
            "h",
            "hae",
            "heightaboveellipsoid",
            "ellipsoidalheight",
            "ellipsoidheight",
            "alt",
            "altitude",
            "z",
        ],
    ),
];
const EARTH_FIXED: [Column; 3] = [
    Column::new("x_ecef", Metres, &["xecef", "ecefx"]),
    Column::new("y_ecef", Metres, &["yecef", "ecefy"]),
    Column::new("z_ecef", Metres, &["zecef", "ecefz"]),
];

/// How a table gives its positions.
#[derive(Clone, Copy)]
pub enum Positions {
    /// As x, y and z.
    Plain,
    Geodetic(Frame),
    EarthFixed(Frame),
}

impl Positions {
    /// Has `read` read a table whose `columns` start with [`X`], [`Y`] and [`Z`].
    pub fn table<const N: usize, T>(
        draft: &mut Draft,
        name: &Path,
        columns: [Column; N],
        read: impl FnOnce(&mut Table<N>, Self) -> Result<T>,
    ) -> Result<T> {
        let mut choices = [columns; 3];
        choices[1][..3].copy_from_slice(&GEODETIC);
        choices[2][..3].copy_from_slice(&EARTH_FIXED);
        let (frame, mut is_geodetic, mut has_sea_level) = (draft.task.frame, false, false);
        let needs_origin =
            || Error::Input("its positions are on the Earth, so the task needs an `origin`".into());
        let read = draft.table(name, Layouts { choices: &choices, required: 3 }, |table| {
            let positions = match table.columns().layout {
                0 => Self::Plain,
                1 => Self::Geodetic(frame.ok_or_else(needs_origin)?),
                _ => Self::EarthFixed(frame.ok_or_else(needs_origin)?),
            };
            is_geodetic = matches!(positions, Self::Geodetic(_));
            has_sea_level = matches!(table, Table::Csv(csv) if speaks_of_sea_level(&csv.title));
            read(table, positions)
        })?;
        if is_geodetic {
            draft
                .task
                .notes
                .push(format!("{}: heights are taken as above the WGS 84 ellipsoid", name.display()));
        }
        if is_geodetic && has_sea_level {
            draft.task.warnings.push(format!(
                "{}: its title speaks of heights above sea level, but they are taken as above the ellipsoid, which \
                 may be 100 m off; add the geoid's height to them",
                name.display()
            ));
        }
        Ok(read)
    }

    /// Hands `make` a row in the task's x, y and z. Each of `directions` is the first of three cells that hold a
    /// direction. Beside a latitude and longitude, those are east, north and up at that place.
    #[inline]
    pub fn with_local<const N: usize, T>(
        &self,
        row: &Row<N>,
        directions: &[usize],
        make: impl FnOnce(&Row<N>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Plain => make(row),
            _ => make(&self.local(row, directions)?),
        }
    }

    /// A row with its latitude, longitude and height as Earth-fixed x, y and z. Any other is as it was.
    pub fn earth_fixed<const N: usize>(&self, row: &Row<N>) -> Result<Row<N>> {
        let mut row = *row;
        if let (Self::Geodetic(_), [Some(lat), Some(lon), Some(height)]) = (self, &mut row[..3]) {
            [*lat, *lon, *height] = place(DVec3::new(*lat, *lon, *height))?.to_ecef().to_array();
        }
        Ok(row)
    }

    fn local<const N: usize>(&self, row: &Row<N>, directions: &[usize]) -> Result<Row<N>> {
        let vector = |first: usize| Some(DVec3::new(row[first]?, row[first + 1]?, row[first + 2]?));
        let (position, turn) = match (self, vector(0)) {
            (Self::Plain, _) | (_, None) => return Ok(*row),
            (Self::EarthFixed(frame), Some(ecef)) => (frame.to_local(ecef), frame.axes().transpose()),
            (Self::Geodetic(frame), Some(cells)) => {
                let place = place(cells)?;
                (frame.local(place), frame.axes().transpose() * Frame::new(place).axes())
            }
        };
        let turned = directions.iter().filter_map(|&first| Some((first, turn * vector(first)?)));
        let mut local = *row;
        for (first, vector) in turned.chain([(0, position)]) {
            local[first..first + 3].copy_from_slice(&vector.to_array().map(Some));
        }
        Ok(local)
    }
}

/// RTKLIB writes `lat/lon/height=WGS84/geodetic` for such heights.
fn speaks_of_sea_level(title: &str) -> bool {
    let words = format!("_{}_", units::words(title));
    ["_wgs84_geodetic_q_", "_msl_", "_amsl_", "_orthometric_", "_sea_level_"]
        .iter()
        .any(|mark| words.contains(mark))
}

/// The place at a latitude, a longitude and a height, which may be that of an orbit.
fn place(cells: DVec3) -> Result<Geodetic> {
    let ground = Geodetic { lat_deg: cells.x, lon_deg: cells.y, height_m: 0.0 };
    ground.check().map(|()| Geodetic { height_m: cells.z, ..ground })
}
