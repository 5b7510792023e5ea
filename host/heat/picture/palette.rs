//! Colour maps, and the range of temperatures that one is stretched over.

use super::style::{ColourMap, Isotherms, Scale, Style};
use gpu::heat::paint::{COLOURS, Shading};

/// A style, fitted to the temperatures in one picture.
pub struct Palette {
    pub colours: [u32; COLOURS],
    pub shading: Shading,
    pub(super) range: [f32; 2],
    pub(super) scale: Scale,
    /// A colour that is not in the map, so that an outline is not taken for an isotherm.
    pub outline: u32,
}

impl Palette {
    /// For temperatures from `lowest` to `highest`.
    pub fn new(style: &Style, [lowest, highest]: [f32; 2]) -> Self {
        let range = match (style.range, style.map) {
            (Some(range), _) => range,
            (None, ColourMap::Classic) => [0.0, COLOURS as f32],
            (None, _) if highest - lowest > 1e-30 => [lowest, highest],
            (None, _) => [lowest - lowest.abs().max(1.0) / 2.0, lowest + lowest.abs().max(1.0) / 2.0],
        };
        let span = range[1] - range[0];
        let shading = Shading {
            lowest: range[0],
            colours_per_degree: COLOURS as f32 / span,
            isotherm_step: match style.isotherms {
                Isotherms::None => f32::INFINITY,
                Isotherms::Round => round_step(f64::from(span) / 15.0) as f32,
                Isotherms::Every(degrees) => degrees,
            },
            held_black: u32::from(style.map == ColourMap::Classic),
        };
        let outline = u32::from_le_bytes(match style.map {
            ColourMap::Classic | ColourMap::Inferno => [0, 170, 160, 255],
            ColourMap::Viridis | ColourMap::Cividis | ColourMap::Turbo => [240, 50, 200, 255],
        });
        let colours = std::array::from_fn(|i| style.map.colour(i));
        Self { colours, shading, range, scale: style.scale, outline }
    }
}

impl ColourMap {
    fn colour(self, index: usize) -> u32 {
        let gradient = match self {
            Self::Classic => return u32::from_le_bytes([index as u8, 0, 255 - index as u8, 255]),
            Self::Inferno => colorous::INFERNO,
            Self::Viridis => colorous::VIRIDIS,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
        };
        let colorous::Color { r, g, b } = gradient.eval_rational(index, COLOURS);
        u32::from_le_bytes([r, g, b, 255])
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `step`.
pub(super) fn round_step(step: f64) -> f64 {
    let power = 10f64.powf(step.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|&round| round >= step)
        .unwrap_or(10.0 * power)
}
