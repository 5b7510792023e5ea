//! A terrain's repeat pass: reads its displacement and its coherence, and holds the arrays from which
//! `gpu::rfpc::terrain::changes` changes each scatterer. `docs/passes.md` has the model.

use super::dem::{Content, Reading};
use super::files::open;
use super::settings::{GroundMap, Terrain};
use super::surface::{Layer, Places};
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Amplitude, Rectangle};
use crate::{Error, Result};
use glam::DVec3;
use gpu::random;
use gpu::rfpc::terrain::changes::{Changes, Field, Rules};
use gpu::rfpc::terrain::raster::Raster;
use gpu::rfpc::terrain::speckle::{Copolar, HH};
use std::ops::RangeInclusive;

/// A chosen limit, beyond what a glacier moves between passes, and short of the common marker of voids, -9999.
const MAX_DISPLACEMENT_M: f64 = 1000.0;

/// A key of the terrain that is a number or a file.
pub(super) struct Quantity<'a> {
    pub key: &'static str,
    pub given: Option<&'a GroundMap>,
    content: Content,
    range: RangeInclusive<f64>,
    /// The value that leaves the ground as it is.
    neutral: f64,
}

impl Terrain {
    /// The displacement to the east, to the north and up, and the coherence.
    pub(super) fn quantities(&self) -> [Quantity<'_>; 4] {
        let length = |key, given| {
            let range = -MAX_DISPLACEMENT_M..=MAX_DISPLACEMENT_M;
            Quantity { key, given, content: Content::Lengths, range, neutral: 0.0 }
        };
        let (moved, given) = (&self.displacement, self.coherence.as_ref());
        [
            length("displacement.east_m", moved.east_m.as_ref()),
            length("displacement.north_m", moved.north_m.as_ref()),
            length("displacement.up_m", moved.up_m.as_ref()),
            Quantity { key: "coherence", given, content: Content::Ratios, range: 0.0..=1.0, neutral: 1.0 },
        ]
    }
}

impl Quantity<'_> {
    /// Checks it, if it is a number.
    pub fn check(&self) -> Result<()> {
        let (Self { key, range, .. }, Some(GroundMap::Uniform(value))) = (self, self.given) else {
            return Ok(());
        };
        require!(range.contains(value), "{key} ({value}) must be from {} to {}", range.start(), range.end());
        Ok(())
    }

    fn read(
        &self,
        settings: &Terrain,
        places: &Places,
        extent: Rectangle,
        draft: &mut Draft,
    ) -> Result<PlacedField> {
        let name = match self.given {
            None => return Ok(PlacedField::uniform(self.neutral)),
            Some(&GroundMap::Uniform(value)) => return Ok(PlacedField::uniform(value)),
            Some(GroundMap::Grid(name)) => name,
        };
        let origin = draft.task.frame.map(|frame| frame.origin());
        let reading =
            Reading { content: self.content, origin, extent: settings.extent, ..Reading::default() };
        let file = open(std::slice::from_ref(name), &reading, draft)?;
        let layer = places.layer(&file, extent)?;
        let all_void = || Error::Input(format!("{}: it is void all over the terrain", file.name()));
        let [least, most] = layer.raster.extremes().ok_or_else(all_void)?.map(|value| value as f32);
        for value in [least, most] {
            require!(
                self.range.contains(&value.into()),
                "{}: it has a value of {value}, and all must be from {} to {}. If that marks voids, declare the \
                 stored value as the file's nodata",
                file.name(),
                self.range.start(),
                self.range.end()
            );
        }
        let Self { key, neutral, .. } = *self;
        draft.task.notes.push(format!(
            "{}: {key} is from {least} to {most}, and {neutral} wherever the file has no value",
            name.display()
        ));
        Ok(PlacedField { elsewhere: neutral, layer })
    }
}

/// Owns the arrays of a [`Field`].
pub(super) struct PlacedField {
    pub elsewhere: f64,
    pub layer: Layer,
}

impl PlacedField {
    pub fn uniform(value: f64) -> Self {
        Self { elsewhere: value, layer: Layer::default() }
    }

    fn is_all(&self, value: f64) -> bool {
        self.layer.raster.values.is_empty() && self.elsewhere == value
    }

    fn field(&self) -> Field<'_> {
        let Layer { raster, pixels } = &self.layer;
        let raster = Raster { size: raster.size.as_uvec2(), values: &raster.values };
        Field { elsewhere: self.elsewhere, raster, pixels }
    }
}

/// The state of the ground in one pass.
pub(super) struct RepeatPass {
    /// Those of HH.
    rules: Rules,
    displacement_m: [PlacedField; 3],
    coherence: PlacedField,
}

impl RepeatPass {
    /// Reads what the settings' files have within `extent`.
    pub fn read(settings: &Terrain, places: &Places, extent: Rectangle, draft: &mut Draft) -> Result<Self> {
        let [east, north, up, coherence] = settings.quantities().map(|quantity| {
            quantity.read(settings, places, extent, draft).map_err(|error| error.at(quantity.key))
        });
        let (displacement_m, coherence) = ([east?, north?, up?], coherence?);
        if settings.pass.is_none() && !coherence.is_all(1.0) {
            draft.task.warnings.push(
                "a terrain has a `coherence` and no `pass`, so it is pass 0: give each pass a number of its own, or \
                 they will not decorrelate"
                    .into(),
            );
        }
        Ok(Self::new(settings, places, draft.task.amplitude, displacement_m, coherence))
    }

    /// The fields must have been read for these places.
    pub fn new(
        settings: &Terrain,
        places: &Places,
        amplitude: Amplitude,
        displacement_m: [PlacedField; 3],
        coherence: PlacedField,
    ) -> Self {
        let (sin, cos) = places.frame.origin().lat_deg.to_radians().sin_cos();
        // No cell has so large a number, so these seeds are unrelated to every scatterer's place and phase.
        let seed = |stream: u64, pass: i64| random::bits(settings.seed, [1 << 32 | stream, pass as u64]);
        let rules = Rules {
            pole: DVec3::new(0.0, cos, sin),
            seeds: [seed(0, 0), seed(1, settings.pass.unwrap_or(0))],
            moves: displacement_m.iter().any(|part| !part.is_all(0.0)).into(),
            rescales: (!coherence.is_all(1.0)).into(),
            polarisation: HH,
            squared: (amplitude == Amplitude::Power).into(),
        };
        Self { rules, displacement_m, coherence }
    }

    /// What changes the scatterers in this pass and in a polarisation, or `None` if nothing does.
    pub fn changes<'a>(&'a self, polarisation: u32, copolars: &'a [Copolar]) -> Option<Changes<'a>> {
        let rescales = self.rules.rescales | u32::from(polarisation != HH);
        (self.rules.moves | rescales != 0).then(|| Changes {
            rules: Rules { rescales, polarisation, ..self.rules },
            displacement_m: self.displacement_m.each_ref().map(PlacedField::field),
            coherence: self.coherence.field(),
            copolars,
        })
    }
}
