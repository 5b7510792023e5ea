//! Puts a grid on a map.
//!
//! The map is the orthographic projection of WGS 84 about the task's origin (EPSG method 9840), in which a place has
//! the x and the y of its foot on the ellipsoid. A pixel at the height h above its foot has an x and a y that are
//! larger by about h / R, for the Earth's radius R. The size of the map's pixels takes up that scale.
//!
//! On terrain, h in this sense is the origin's height everywhere (see `terrain::chart`), so little else is left. A plane
//! rises from the ellipsoid as d^2 / (2 R) at the distance d, which leaves up to d^3 / (2 R^2), or 0.8 m at 40 km. Where
//! no square pixels fit that, the pixels are moved along the surface to where the map has them.

use super::grid::{Grid, Sites, Surface};
use crate::error::require;
use crate::rfpc::earth::{Frame, Geodetic};
use crate::rfpc::model::Task;
use crate::rfpc::terrain::tags::{GEO_KEYS, GEO_NUMBERS, GEO_TEXTS, PIXEL_SCALE, TIE_POINTS, Tags};
use crate::rfpc::terrain::{MAX_REACH_M, keys, lon_lat};
use crate::{Error, Result};
use glam::{DVec2, Vec3Swizzles};
use tiff_reader::TagValue;

/// A pixel lies within this share of its size of where the map has it. It is half of what the manual promises.
const FIT: f64 = 0.05;
/// The map keeps the grid's own round numbers if they are right to this share. It is a choice.
const ROUND_FIT: f64 = 0.005;
/// The fit is made and checked at so many steps along each side, which is ample for a cubic.
const STEPS: i32 = 16;

/// Two files are on one grid if their pixels agree to this share of their size. It is a margin for rounding.
const SAME: f64 = 1e-6;

/// Two terrains are the same if their mean heights agree to this. It is a margin for rounding.
const SAME_HEIGHT_M: f64 = 5e-3;

// GeoTIFF's keys for the centre of a projection, and its number for the orthographic one.
const CENTRE_LON: u16 = 3088;
const CENTRE_LAT: u16 = 3089;
const ORTHOGRAPHIC: u16 = 21;

/// Where a file's pixels are on the Earth.
#[derive(Clone, Debug)]
pub(super) struct Georeference {
    /// The projection's centre, in degrees.
    pub lon_lat: DVec2,
    /// The north-west corner of the first pixel, and a pixel's width and height.
    pub corner: DVec2,
    pub pixel_m: DVec2,
    /// What they lie on, in words.
    pub surface: String,
    /// On terrain, the mean height of some of them above the ellipsoid.
    pub mean_height_m: Option<f64>,
}

/// The pixels of a GeoTIFF.
pub(super) struct Map<'a> {
    pub place: Georeference,
    /// They are the grid's own, unless those do not fit the map.
    pub sites: Sites<'a>,
}

impl<'a> Map<'a> {
    pub fn of(grid: &Grid, task: &'a Task) -> Result<Self> {
        let frame = task.frame.ok_or_else(|| {
            Error::Input(
                "a GeoTIFF needs to know where on the Earth x, y and z are: give the task an `origin`, with `lat_deg` \
                 and `lon_deg`"
                    .into(),
            )
        })?;
        let (origin, surface, extent) = (frame.origin(), grid.surface(), grid.extent());
        let z = if let Surface::Plane(z) = surface { z } else { 0.0 };
        require!(
            extent
                .x_m
                .into_iter()
                .chain(extent.y_m)
                .chain([z, grid.spacing_m()])
                .all(|m| m.abs() <= MAX_REACH_M),
            "the extent and the height of a GeoTIFF must lie within {} km of `origin`",
            MAX_REACH_M / 1e3
        );

        // Each sample is a share of the way from the middle to the edges, and where that is on the map.
        let size = DVec2::new(grid.columns() as f64, -(grid.rows() as f64));
        let (middle, half) = (extent.rectangle().centre(), size * grid.spacing_m() / 2.0);
        let shares = || (0..=STEPS).map(|step| f64::from(2 * step - STEPS) / f64::from(STEPS));
        let samples = shares().flat_map(|x| shares().map(move |y| DVec2::new(x, y)));
        let samples =
            Vec::from_iter(samples.map(|share| (share, project(&frame, surface, middle + half * share))));
        let fits = |(middle, half): (DVec2, DVec2), share_of_pixel: f64| {
            let most_m = share_of_pixel * (2.0 * half / size).min_element();
            samples.iter().all(|&(share, on_map)| on_map.distance(middle + half * share) <= most_m)
        };
        let sum = |term: fn(&(DVec2, DVec2)) -> DVec2| samples.iter().map(term).sum::<DVec2>();
        let least_squares = (
            sum(|(_, on_map)| *on_map) / samples.len() as f64,
            sum(|(share, on_map)| share * on_map) / sum(|(share, _)| share * share),
        );
        let fit @ (middle, half) =
            if fits((middle, half), ROUND_FIT) { (middle, half) } else { least_squares };

        let (corner, step) = (middle - half, 2.0 * half / size.abs());
        let mut sites = grid.sites(task)?;
        if !fits(fit, FIT) {
            sites = sites.moved(move |column, row| {
                unproject(&frame, surface, corner + step * (DVec2::new(column as f64, row as f64) + 0.5))
            });
        }
        let lon_deg = if origin.lon_deg > 180.0 { origin.lon_deg - 360.0 } else { origin.lon_deg };
        let (surface, mean_height_m) = match surface {
            Surface::Plane(z) => {
                (format!("the plane {:.6} m above the ellipsoid", origin.height_m + z), None)
            }
            Surface::Terrain => ("the terrain".into(), mean_height_m(&frame, &sites)),
        };
        let lon_lat = DVec2::new(lon_deg, origin.lat_deg);
        Ok(Self {
            place: Georeference { lon_lat, corner, pixel_m: step.abs(), surface, mean_height_m },
            sites,
        })
    }
}

fn mean_height_m(frame: &Frame, sites: &Sites) -> Option<f64> {
    let steps = |len: usize| (0..=STEPS as usize).map(move |step| step * (len - 1) / STEPS as usize);
    let pixels =
        steps(sites.grid.rows()).flat_map(|row| steps(sites.grid.columns()).map(move |column| (column, row)));
    let heights_m = Vec::from_iter(
        pixels.filter_map(|(column, row)| Some(frame.geodetic(sites.site(column, row)?.position).height_m)),
    );
    (!heights_m.is_empty()).then(|| heights_m.iter().sum::<f64>() / heights_m.len() as f64)
}

/// Where the map has the pixel with this x and y.
fn project(frame: &Frame, surface: Surface, place: DVec2) -> DVec2 {
    let place = match surface {
        Surface::Plane(z) => frame.geodetic(place.extend(z)),
        Surface::Terrain => {
            let DVec2 { x: lon_deg, y: lat_deg } = lon_lat(frame, place);
            Geodetic { lat_deg, lon_deg, height_m: 0.0 }
        }
    };
    frame.local(Geodetic { height_m: 0.0, ..place }).xy()
}

/// The inverse of [`project`].
fn unproject(frame: &Frame, surface: Surface, on_map: DVec2) -> DVec2 {
    let (foot, up) = frame.ellipsoid_below(on_map);
    let height_m = match surface {
        Surface::Plane(z) => (z - foot.z) / up.z,
        Surface::Terrain => frame.origin().height_m,
    };
    on_map + up.xy() * height_m
}

impl Georeference {
    /// The items of GDAL's metadata that have the surface and its mean height.
    const SURFACE: &str = "SURFACE";
    const MEAN_HEIGHT: &str = "MEAN_HEIGHT_M";

    /// The names and the texts of those items.
    pub fn items(&self) -> impl Iterator<Item = (&'static str, String)> {
        let height = self.mean_height_m.map(|height_m| (Self::MEAN_HEIGHT, format!("{height_m:.4}")));
        [(Self::SURFACE, self.surface.clone())].into_iter().chain(height)
    }

    /// That of blocks of so many columns and rows.
    pub fn in_blocks(&self, [columns, rows]: [usize; 2]) -> Self {
        Self { pixel_m: self.pixel_m * DVec2::new(columns as f64, rows as f64), ..self.clone() }
    }

    /// GeoTIFF's tags for it.
    pub fn tags(&self) -> [(u16, TagValue); 5] {
        let Self { lon_lat, corner, pixel_m, .. } = *self;
        let name = format!("WGS 84 / Orthographic at {:.6} {:.6}|", lon_lat.y, lon_lat.x);
        // Each has its key, the tag that holds its value or else 0, a length, and the value or its offset.
        let entries = [
            // Projected, with pixels that are areas.
            [keys::MODEL_TYPE, 0, 1, 1],
            [keys::RASTER_TYPE, 0, 1, 1],
            [keys::CITATION, GEO_TEXTS, name.len() as u16, 0],
            // EPSG's codes for WGS 84, the degree and the metre.
            [keys::GEOGRAPHIC_TYPE, 0, 1, 4326],
            [keys::ANGULAR_UNIT, 0, 1, 9102],
            [keys::PROJECTED_TYPE, 0, 1, keys::USER_DEFINED],
            [keys::PROJECTION, 0, 1, keys::USER_DEFINED],
            [keys::METHOD, 0, 1, ORTHOGRAPHIC],
            [keys::LINEAR_UNIT, 0, 1, 9001],
            [CENTRE_LON, GEO_NUMBERS, 1, 0],
            [CENTRE_LAT, GEO_NUMBERS, 1, 1],
        ];
        [
            (PIXEL_SCALE, TagValue::Double(vec![pixel_m.x, pixel_m.y, 0.0])),
            (TIE_POINTS, TagValue::Double(vec![0.0, 0.0, 0.0, corner.x, corner.y, 0.0])),
            (GEO_KEYS, TagValue::Short([&[1, 1, 0, entries.len() as u16], entries.as_flattened()].concat())),
            (GEO_NUMBERS, TagValue::Double(lon_lat.to_array().into())),
            (GEO_TEXTS, TagValue::Ascii(name)),
        ]
    }

    /// The inverse of [`Self::tags`], also for a file that GDAL has cut or copied.
    pub fn read(tags: Tags) -> Option<Self> {
        let found = tags.geo_keys();
        let to_map = tags.transform(found.pixel_is_point()).ok()?;
        let [east, south] = [to_map.matrix2.x_axis, to_map.matrix2.y_axis];
        let is_north_up = east.x > 0.0 && east.y == 0.0 && south.x == 0.0 && south.y < 0.0;
        (is_north_up && found.code(keys::METHOD)? == ORTHOGRAPHIC).then_some(Self {
            lon_lat: DVec2::new(found.number(CENTRE_LON)?, found.number(CENTRE_LAT)?),
            corner: to_map.transform_point2(DVec2::splat(-0.5)),
            pixel_m: DVec2::new(east.x, -south.y),
            surface: tags.item(Self::SURFACE)?.into(),
            mean_height_m: tags.item(Self::MEAN_HEIGHT).and_then(|text| text.parse().ok()),
        })
    }

    /// The mean heights of two files' terrains, if they differ. A file that was cut keeps that of the whole.
    pub fn other_terrain(&self, other: &Self) -> Option<(f64, f64)> {
        self.mean_height_m.zip(other.mean_height_m).filter(|(own, other)| (own - other).abs() > SAME_HEIGHT_M)
    }

    /// How two files of so many columns and rows differ, if they do: in what, and what each has.
    pub fn difference(
        &self,
        other: &Self,
        [columns, rows]: [usize; 2],
    ) -> Option<(&'static str, [String; 2])> {
        let both = |text: fn(&Self) -> String| [text(self), text(other)];
        let is_same = |off_m: DVec2| (off_m / self.pixel_m).length() <= SAME;
        // GDAL keeps 15 digits of an angle.
        if !self.lon_lat.abs_diff_eq(other.lon_lat, 1e-11) {
            Some(("origins", both(|own| format!("latitude {}, longitude {}", own.lon_lat.y, own.lon_lat.x))))
        } else if self.surface != other.surface {
            Some(("surfaces", both(|own| own.surface.clone())))
        } else if !is_same((self.pixel_m - other.pixel_m) * DVec2::new(columns as f64, rows as f64)) {
            Some(("spacings", both(|own| format!("{} m", own.pixel_m))))
        } else {
            (!is_same(self.corner - other.corner))
                .then(|| ("corners", both(|own| format!("{} m", own.corner))))
        }
    }
}
