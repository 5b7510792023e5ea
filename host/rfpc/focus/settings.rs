//! What a user can choose about an image, apart from its pixels.

use super::window::Window;
use crate::Result;
use crate::error::require;
use crate::rfpc::Method;

/// A chosen limit on the pixels that are verified, each of which takes a pass over its pulses' samples.
const MOST_VERIFIED: usize = 100_000;

/// How the pulses and the frequencies are weighted, and how they are summed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The window that weights the band, and each pixel's aperture.
    pub window: Window,
    /// The width along the track of the processed beam. A pixel takes the pulses that have it within this
    /// beam, and 180 takes all the pulses. The default is the one-way 3 dB beam of the antenna that sweeps
    /// over the scene, and 180 if none does.
    pub beam_deg: Option<f64>,
    /// How the sum is formed.
    pub method: Method,
    /// The image's largest relative L2 distance from the sum in f64, from 1e-4 to 0.1.
    pub tolerance: f64,
    /// So many pixels of each channel are compared with that sum, for [`Formation`](super::Formation).
    pub verified_pixels: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            window: Window::None,
            beam_deg: None,
            method: Method::Auto,
            tolerance: 1e-3,
            verified_pixels: 0,
        }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        let Self { tolerance, verified_pixels, .. } = *self;
        require!((1e-4..=0.1).contains(&tolerance), "the tolerance ({tolerance:e}) must be from 1e-4 to 0.1");
        require!(
            verified_pixels <= MOST_VERIFIED,
            "at most {MOST_VERIFIED} pixels can be verified, not {verified_pixels}"
        );
        Ok(())
    }
}
