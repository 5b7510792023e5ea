//! What a file says of an antenna: where its beam points at each vector, and how wide that is.
//!
//! The antenna's frame has the axes X and Y, and Z = X x Y. The beam is steered to the electrical boresight, which has
//! the direction cosines DCX and DCY with those axes. A pattern gives the one-way gain about that.

use super::header::NgaFile;
use super::sightings::Sightings;
use super::table::{Field, Row, Table};
use super::xml::Element;
use crate::Result;
use crate::rfpc::earth::Frame;
use crate::rfpc::platform::bisect;
use glam::{DVec2, DVec3};
use rayon::prelude::*;

const HALF_POWER_DB: f64 = -3.010_299_956_639_812;

/// The Earth-fixed X and Y of an antenna's frame, and its electrical boresight.
#[derive(Clone, Copy)]
pub struct Aim([DVec3; 2], DVec2);

/// The fields of a vector or a pulse that hold an [`Aim`].
#[derive(Clone, Copy)]
pub struct AimFields([Field<DVec3>; 2], Field<DVec2>);

impl AimFields {
    /// `prefix` starts the path of each.
    pub fn new(table: &Table, prefix: &str) -> Result<Self> {
        let axes = table.fields([&format!("{prefix}ACX"), &format!("{prefix}ACY")])?;
        Ok(Self(axes, table.field(&format!("{prefix}EB"))?))
    }

    pub fn get(self, row: Row) -> Aim {
        Aim(self.0.map(|axis| row.get(axis)), row.get(self.1))
    }
}

impl Aim {
    /// The axes of a task's antenna, whose Z is the electrical boresight. They are NaN if the file's make no frame.
    fn axes(&self, frame: &Frame) -> [DVec3; 3] {
        let Self([x, y], cosines) = *self;
        let boresight = x * cosines.x + y * cosines.y + x.cross(y) * (1.0 - cosines.length_squared()).sqrt();
        let [z, x] =
            [boresight, x.reject_from(boresight)].map(|axis| frame.axes().transpose() * axis.normalize());
        [x, z.cross(x), z]
    }
}

/// One end of a channel.
pub struct FileAntenna {
    /// The name of its phase centre.
    pub id: String,
    /// At each sighting.
    pub axes: Vec<[DVec3; 3]>,
    /// The sines of half the width of the one-way 3 dB beam, along X and along Y, where the gain falls that far.
    pub edges: [Option<f64>; 2],
}

impl FileAntenna {
    /// From CPHD's Antenna block, for the end that a channel's `ids` call Tx or Rcv. Polynomials in time stand in for
    /// `aims` if the vectors have none.
    pub fn of_cphd(
        xml: &Element,
        (ids, end): (&Element, usize),
        (sightings, aims): (&Sightings, &[Aim]),
        frame: &Frame,
    ) -> Result<Self> {
        let (block, name) = (xml.get("Antenna")?, ["Tx", "Rcv"][end]);
        let id = ids.text(&format!("{name}APCId"))?;
        let pattern = block.with_id("AntPattern", "Identifier", ids.text(&format!("{name}APATId"))?)?;
        let gain_db = pattern.polynomial("Array/GainPoly")?;
        let axes = if aims.is_empty() {
            let centre = block.with_id("AntPhaseCenter", "Identifier", id)?;
            let turning = block.with_id("AntCoordFrame", "Identifier", centre.text("ACFId")?)?;
            let paths = ["X", "Y"].map(|axis| ["X", "Y", "Z"].map(|part| format!("{axis}AxisPoly/{part}")));
            let parts = paths.as_flattened().iter().map(|path| turning.polynomial(path));
            let steering = ["EB/DCXPoly", "EB/DCYPoly"].map(|path| pattern.polynomial(path));
            let parts: Vec<_> = parts.chain(steering).collect::<Result<_>>()?;
            let aim = |time_s| {
                let values: [f64; 8] = std::array::from_fn(|i| parts[i].at(DVec2::new(time_s, 0.0)));
                Aim([0, 3].map(|i| DVec3::from_slice(&values[i..])), DVec2::from_slice(&values[6..]))
            };
            sightings.0.par_iter().map(|sighting| aim(sighting.ends[end].time_s).axes(frame)).collect()
        } else {
            aims.par_iter().map(|aim| aim.axes(frame)).collect()
        };
        Ok(Self { id: id.into(), axes, edges: edges(|offset| gain_db.at(offset)) })
    }

    /// From CRSD's Antenna block, whose patterns are support arrays. `ids` names the end that it calls Tx or Rcv.
    pub fn of_crsd(
        file: &NgaFile,
        (ids, end): (&Element, usize),
        aims: &[Aim],
        frame: &Frame,
    ) -> Result<Self> {
        let (xml, name) = (&file.xml, ["Tx", "Rcv"][end]);
        let pattern =
            xml.get("Antenna")?.with_id("AntPattern", "Identifier", ids.text(&format!("{name}APATId"))?)?;
        let id = pattern.text("ArrayGPId")?;
        let (grid, gains) =
            (xml.get("SupportArray")?.with_id("GainPhaseArray", "Identifier", id)?, Pairs::new(file, id)?);
        let first = DVec2::new(grid.number("X0")?, grid.number("Y0")?);
        let step = DVec2::new(grid.number("XSS")?, grid.number("YSS")?);
        let gain_db = |offset: DVec2| {
            let place = (offset - first) / step;
            let (corner, within) = (place.floor(), place.fract_gl());
            let weighted = |i: u32| {
                let side = DVec2::new((i % 2).into(), (i / 2).into());
                let weight = (1.0 - side - within).abs().element_product();
                if weight == 0.0 {
                    0.0
                } else {
                    weight * gains.get(corner + side).map_or(f64::NAN, |pair| pair.x)
                }
            };
            (0..4).map(weighted).sum()
        };
        let axes = aims.par_iter().map(|aim| aim.axes(frame)).collect();
        Ok(Self { id: ids.text(&format!("{name}APCId"))?.into(), axes, edges: edges(gain_db) })
    }
}

/// A support array of CRSD whose elements are two f32. It stays in the file.
pub struct Pairs<'a> {
    file: &'a NgaFile,
    offset: u64,
    /// Its rows and its columns.
    pub size: DVec2,
}

impl<'a> Pairs<'a> {
    pub fn new(file: &'a NgaFile, id: &str) -> Result<Self> {
        let array = file.xml.get("Data/Support")?.with_id("SupportArray", "SAId", id)?;
        let [rows, columns] = ["NumRows", "NumCols"].map(|name| array.count(name, 1, 1 << 24));
        let (rows, columns) = (rows? as u64, columns? as u64);
        let bytes = rows * columns * array.count("BytesPerElement", 8, 8)? as u64;
        let offset = file.place("SUPPORT", "a SupportArray", array.offset("ArrayByteOffset")?, bytes)?;
        Ok(Self { file, offset, size: DVec2::new(rows as f64, columns as f64) })
    }

    /// The element in a row and a column, if there is one.
    pub fn get(&self, place: DVec2) -> Option<DVec2> {
        let is_inside = place.cmpge(DVec2::ZERO).all() && place.cmplt(self.size).all();
        let (index, mut pair) = (is_inside.then_some(place.x * self.size.y + place.y)?, [[0; 4]; 2]);
        self.file.bytes.read_at(self.offset + 8 * index as u64, pair.as_flattened_mut()).ok()?;
        Some(pair.map(|bytes| f64::from(f32::from_be_bytes(bytes))).into())
    }
}

/// [`FileAntenna::edges`] for a pattern. On each side, the search widens by half at a time, and then bisects.
fn edges(gain_db: impl Fn(DVec2) -> f64) -> [Option<f64>; 2] {
    let edge_db = gain_db(DVec2::ZERO) + HALF_POWER_DB;
    let reach = |ray: DVec2| {
        let is_beyond = |sine: f64| gain_db(ray * sine) < edge_db;
        let mut sines =
            std::iter::successors(Some(1e-6), |sine| Some(sine * 1.5)).take_while(|&sine| sine < 1.0);
        let beyond = sines.find(|&sine| is_beyond(sine))?;
        Some(bisect([beyond / 1.5, beyond], |sine| !is_beyond(sine)))
    };
    DVec2::AXES.map(|axis| Some(reach(axis)?.midpoint(reach(-axis)?)))
}
