//! The figures of a design. Their names are the keys of `radiant design --json`.

use crate::rfpc::focus::Window;
use glam::DVec3;
use serde::Serialize;

/// What a radar's image of level ground would be like. `docs/design.md` defines the figures.
///
/// A figure is `None` where the task does not define it, and [`Performance::notes`] then says which key would.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Performance {
    /// The channel that the figures describe, if the task has `channels`.
    pub channel: Option<String>,
    /// The mean of the frequencies.
    pub centre_freq_hz: f64,
    /// From the lowest frequency to the highest.
    pub bandwidth_hz: f64,
    /// The time in which a pulse sweeps them.
    pub pulse_length_s: Option<f64>,
    /// The mean pulse repetition frequency, without any pauses between bursts.
    pub prf_hz: Option<f64>,
    /// The share of the time in which the radar transmits, within a burst.
    pub duty_cycle: Option<f64>,
    /// The power of a pulse times that share.
    pub mean_power_w: Option<f64>,
    /// The complex samples of all the channels, within a burst.
    pub samples_per_s: Option<f64>,
    /// The same in bits of the ADC.
    pub data_rate_bit_per_s: Option<f64>,
    /// The Doppler band of the antennas' 3 dB beam.
    pub doppler_band_hz: Option<f64>,
    /// The window of the image.
    pub window: Window,
    /// The width of its processed beam, or `None` if every pixel takes all the pulses.
    pub beam_deg: Option<f64>,
    /// The class whose backscatter the ambiguity ratios assume. Without one, sigma0 goes as the cosine of the incidence.
    pub class: Option<u32>,
    /// From the first point of the swath to the last, along the ground.
    pub swath_width_m: f64,
    /// Evenly spaced points, from the near edge to the far one.
    pub swath: Vec<SwathPoint>,
    /// Whether the echo can be heard. A radar that listens while it sends has none.
    pub timing: Option<TimingDiagram>,
    /// The channel with each other receiver, and with a repeat pass.
    pub pairs: Vec<Pair>,
    /// How the task was understood, and what would give the figures that are missing.
    pub notes: Vec<String>,
    /// What is wrong with the design.
    pub warnings: Vec<String>,
}

/// The image at one point of the ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SwathPoint {
    /// In the task's x, y and z.
    pub position: DVec3,
    /// The half path at the middle pulse.
    pub range_m: f64,
    /// The angle between the vertical there and the line of sight, which for two antennas is their bisector.
    pub incidence_deg: f64,
    /// The 3 dB width of a point's response along the line of sight.
    pub slant_resolution_m: Option<f64>,
    /// The same on the ground.
    pub ground_resolution_m: Option<f64>,
    /// The same across the line of sight.
    pub azimuth_resolution_m: Option<f64>,
    /// The noise-equivalent sigma zero: the backscatter whose image is as bright as the thermal noise.
    pub nesz_db: Option<f64>,
    /// The range ambiguity-to-signal ratio: the power that other ranges add to a pixel, over its own.
    pub rasr_db: Option<f64>,
    /// The azimuth ambiguity-to-signal ratio: the same for other Doppler shifts.
    pub aasr_db: Option<f64>,
}

/// The PRFs at which the ground cannot be heard, about the task's own PRF and swath.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimingDiagram {
    /// How many more pulses leave before the echo of the swath's near edge returns. It is also called the rank.
    pub pulses_in_flight: u64,
    /// Whether some of the swath's echo arrives during a pulse.
    pub is_eclipsed: bool,
    /// Whether the nadir's echo of a later pulse falls in the window.
    pub has_nadir_echo: bool,
    /// If either holds, the nearest lower PRF at which neither does.
    pub lower_prf_hz: Option<f64>,
    /// The nearest higher one.
    pub higher_prf_hz: Option<f64>,
    /// The lowest and the highest PRF of the diagram. The bands are cut off there.
    pub prf_hz: [f64; 2],
    /// The incidence of each of its rows.
    pub incidence_deg: Vec<f64>,
    /// The half path of each.
    pub range_m: Vec<f64>,
    /// Where the echo arrives during a pulse.
    pub transmit: Vec<BlindBand>,
    /// Where it arrives with the nadir's echo.
    pub nadir: Vec<BlindBand>,
}

/// One band of a timing diagram.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BlindBand {
    /// The pulse that is in the way is so many after the echo's own.
    pub order: u64,
    /// Its lower and its upper edge in each row.
    pub prf_hz: Vec<[f64; 2]>,
}

/// A second image of the same ground.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The name of its channel, if it has one.
    pub channel: Option<String>,
    /// Whether it has a transmitter of its own. Otherwise one transmitter serves both receivers.
    pub is_repeat_pass: bool,
    /// The figures at each point of the swath. It is empty if the two never see that at the same Doppler shift.
    pub swath: Vec<Baseline>,
}

/// What the phase between two images measures at one point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Baseline {
    /// The distance between the two receivers, at right angles to the line of sight and to the track.
    pub perpendicular_m: f64,
    /// The perpendicular baseline at which level ground loses all its coherence.
    pub critical_m: Option<f64>,
    /// The height that turns the phase by a cycle, if there is a perpendicular baseline.
    pub height_of_ambiguity_m: Option<f64>,
    /// The distance between the receivers along the track, across the line of sight. A repeat pass has none.
    pub along_track_m: Option<f64>,
    /// The time between the two images, if there is such a distance.
    pub lag_s: Option<f64>,
    /// The speed along the line of sight that turns the phase by a cycle in that time.
    pub blind_speed_m_per_s: Option<f64>,
}

impl Pair {
    /// As `channel "aft"`.
    pub(crate) fn name(&self) -> String {
        match &self.channel {
            Some(name) if !self.is_repeat_pass => format!("channel {name:?}"),
            _ => "the repeat pass".into(),
        }
    }
}
