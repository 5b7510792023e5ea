//! What a user can choose about an image, apart from its pixels.

use super::window::Window;

/// How the pulses and the frequencies are weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The window that weights the band, and each pixel's aperture.
    pub window: Window,
    /// The width along the track of the processed beam. A pixel takes the pulses that have it within this
    /// beam, and 180 takes all the pulses. The default is the one-way 3 dB beam of the antenna that sweeps
    /// over the scene, and 180 if none does.
    pub beam_deg: Option<f64>,
}
