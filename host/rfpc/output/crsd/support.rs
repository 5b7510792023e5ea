//! The support arrays: each antenna's one-way gain on a grid of direction cosines, and the transmitter's response over
//! its band, which is flat.

use super::antenna::{Antennas, ISOTROPIC};
use crate::rfpc::model::Waveform;
use crate::rfpc::output::nga::element::element;
use crate::rfpc::output::nga::main_lobe::MainLobe;
use glam::DVec2;

pub const FLAT: &str = "Flat";

/// A grid has so many steps from the peak to the main lobe's edge. Linear interpolation in dB is then within 0.05 dB
/// along each axis of a uniformly lit aperture.
const STEPS_TO_EDGE: f64 = 16.0;
/// It has at most so many each way, which take in that aperture's first two sidelobes.
const MOST_STEPS: f64 = 64.0;
/// A null has this gain, since an array must be finite.
const NULL_DB: f64 = -100.0;

pub struct SupportArray {
    id: String,
    /// The element that says what it holds.
    pub element: String,
    columns: usize,
    /// The first of each element's two numbers, row by row. The second is a phase, and 0.
    values: Vec<f32>,
}

impl SupportArray {
    /// In the order of the standard's schema.
    pub fn all(antennas: &Antennas, waveform: &Waveform) -> Vec<Self> {
        let isotropic = Self::gains(ISOTROPIC.into(), DVec2::ONE, DVec2::ONE, |_| 0.0);
        let lobes = antennas
            .all
            .iter()
            .filter_map(|antenna| Some(Self::of_lobe(antenna.end.id(), antenna.lobe.as_ref()?)));
        let element = element!("FxResponseArray":
            element!("Identifier": FLAT),
            element!("ElementFormat": "Amp=F4;Phase=F4;"),
            element!("Fx0FXR": waveform.centre_freq_hz - waveform.bandwidth_hz / 2.0),
            element!("FxSSFXR": waveform.bandwidth_hz / 2.0),
        );
        let flat = Self { id: FLAT.into(), element, columns: 3, values: vec![1.0; 3] };
        std::iter::once(isotropic).chain(lobes).chain([flat]).collect()
    }

    fn of_lobe(id: String, lobe: &MainLobe) -> Self {
        let reach =
            DVec2::from([DVec2::X, DVec2::Y].map(|axis| lobe.reach(axis).max(lobe.reach(-axis)).max(1e-9)));
        // With the digits of an f32, the multiples of a step are exact, and so a reader finds the peak on the grid.
        let step = (reach / STEPS_TO_EDGE).as_vec2().as_dvec2();
        let gain_db = |offset| if offset == DVec2::ZERO { 0.0 } else { lobe.gain_db(offset).max(NULL_DB) };
        Self::gains(id, step, step.recip().floor().min(DVec2::splat(MOST_STEPS)), gain_db)
    }

    /// A grid that has so many steps each way from the peak.
    fn gains(id: String, step: DVec2, steps: DVec2, gain_db: impl Fn(DVec2) -> f64) -> Self {
        let [rows, columns] = steps.to_array().map(|steps| 2 * steps as usize + 1);
        let offset = |i: usize| (DVec2::new((i / columns) as f64, (i % columns) as f64) - steps) * step;
        let element = element!("GainPhaseArray":
            element!("Identifier": id),
            element!("ElementFormat": "Gain=F4;Phase=F4;"),
            element!("X0": offset(0).x),
            element!("Y0": offset(0).y),
            element!("XSS": step.x),
            element!("YSS": step.y),
        );
        Self {
            id,
            element,
            columns,
            values: (0..rows * columns).map(|i| gain_db(offset(i)) as f32).collect(),
        }
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.values.iter().flat_map(|&value| [value, 0.0]).flat_map(f32::to_be_bytes)
    }

    /// The element that gives its size. It lies at `offset`, which is moved past it.
    pub fn describe_size(&self, offset: &mut usize) -> String {
        let (start, bytes) = (*offset, size_of::<[f32; 2]>());
        *offset += self.values.len() * bytes;
        element!("SupportArray":
            element!("SAId": self.id),
            element!("NumRows": self.values.len() / self.columns),
            element!("NumCols": self.columns),
            element!("BytesPerElement": bytes),
            element!("ArrayByteOffset": start),
        )
    }
}
