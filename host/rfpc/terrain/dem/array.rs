//! A raster in memory. It spans its terrain's extent, with its first row in the north and its outer values on the edges.

use super::crs::{Crs, VerticalDatum};
use super::grid::{Grid, Window};
use super::tile::{Pixels, Reading, Tile};
use crate::error::require;
use crate::files::{Array, Numbers};
use crate::rfpc::earth::Frame;
use crate::{Error, Result};
use glam::{DAffine2, DVec2, USizeVec2};
use rayon::prelude::*;
use std::path::Path;

struct Values {
    numbers: Numbers,
    columns: usize,
    nodata: Option<f64>,
    unit_m: f64,
}

pub(super) fn open(name: &Path, array: &Array, reading: &Reading) -> Result<Tile> {
    let &Array::Rows(ref numbers, columns) = array else {
        return Err(Error::Input(
            "a raster is a plain array of rows and columns, and this is a table".into(),
        ));
    };
    numbers.check("the array")?;
    let size = USizeVec2::new(columns, numbers.rows(columns)?);
    require!(
        size.min_element() >= 2,
        "a raster needs at least 2 x 2 values, and this has {} x {}",
        size.y,
        size.x
    );
    let no_extent = || {
        Error::Input(r#"an array spans its terrain's `extent`, so give one, as {"x_m": [-500, 500], "y_m": [-500, 500]}"#.into())
    };
    let no_origin =
        || Error::Input(r#"terrain needs an origin, as "origin": {"lat_deg": 0, "lon_deg": 0}"#.into());
    let (area, origin) =
        (reading.extent.ok_or_else(no_extent)?.rectangle(), reading.origin.ok_or_else(no_origin)?);
    let step = DVec2::new(1.0, -1.0) * area.size() / (size - 1).as_dvec2();
    let to_map = DAffine2::from_scale_angle_translation(step, 0.0, area.low.with_y(area.high.y));
    let values = Values {
        numbers: numbers.clone(),
        columns,
        nodata: reading.nodata,
        unit_m: reading.unit_m.unwrap_or(1.0),
    };
    Ok(Tile {
        path: name.into(),
        grid: Grid::new(Crs::of_chart(Frame::new(origin)), to_map, size)?,
        datum: VerticalDatum::Unstated,
        warnings: Vec::new(),
        is_corrected: false,
        pixels: Box::new(values),
    })
}

impl Pixels for Values {
    fn read(&self, Window { start, size }: Window) -> Result<Vec<f32>> {
        let mut values = vec![0.0; size.element_product()];
        let read_row = |stored: &mut Vec<f64>, (row, values): (usize, &mut [f32])| {
            self.numbers.read((start.y + row) * self.columns + start.x, stored);
            for (value, &stored) in values.iter_mut().zip(&*stored) {
                // A float32 array holds the marker of its voids rounded.
                let is_void = self.nodata.is_some_and(|nodata| nodata as f32 == stored as f32);
                *value = if is_void { f32::NAN } else { (stored * self.unit_m) as f32 };
            }
        };
        values.par_chunks_mut(size.x).enumerate().for_each_init(|| vec![0.0; size.x], read_row);
        Ok(values)
    }
}
