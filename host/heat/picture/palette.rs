//! Colour maps, and the range of temperatures that one is stretched over.

use gpu::heat::paint::{COLOURS, Shading};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum ColourMap {
    /// Blue at 0 degrees to red at 255, with held cells black
    Classic,
    /// Perceptually uniform, from black through red to yellow
    Inferno,
    /// Perceptually uniform, from violet through green to yellow
    Viridis,
    /// Perceptually uniform, and the same with colour blindness
    Cividis,
    /// A smooth rainbow, which shows small differences
    Turbo,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Isotherms {
    None,
    /// About ten, at round temperatures.
    Round,
    /// At the multiples of this many degrees.
    Every(f32),
}

/// How the user wants temperatures drawn.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub map: ColourMap,
    /// The temperatures at the two ends of the map, if not those of the data.
    pub range: Option<[f32; 2]>,
    pub isotherms: Isotherms,
    pub scale: bool,
}

/// A style, fitted to the temperatures in one picture.
pub struct Palette {
    pub colours: [u32; COLOURS],
    pub shading: Shading,
    pub(super) range: [f32; 2],
    pub(super) scale: bool,
    /// A colour that is not in the map, so that an outline is not taken for an isotherm.
    pub(super) outline: u32,
}

impl Style {
    pub const CLASSIC: Self =
        Self { map: ColourMap::Classic, range: None, isotherms: Isotherms::None, scale: false };

    /// For temperatures from `lowest` to `highest`.
    pub fn palette(&self, [lowest, highest]: [f32; 2]) -> Palette {
        let range = match (self.range, self.map) {
            (Some(range), _) => range,
            (None, ColourMap::Classic) => [0.0, COLOURS as f32],
            (None, _) if highest - lowest > 1e-30 => [lowest, highest],
            (None, _) => [lowest - lowest.abs().max(1.0) / 2.0, lowest + lowest.abs().max(1.0) / 2.0],
        };
        let span = range[1] - range[0];
        let shading = Shading {
            lowest: range[0],
            colours_per_degree: COLOURS as f32 / span,
            isotherm_step: match self.isotherms {
                Isotherms::None => f32::INFINITY,
                Isotherms::Round => round_step(f64::from(span) / 15.0) as f32,
                Isotherms::Every(degrees) => degrees,
            },
            held_black: u32::from(self.map == ColourMap::Classic),
        };
        let outline = u32::from_le_bytes(match self.map {
            ColourMap::Classic | ColourMap::Inferno => [0, 170, 160, 255],
            ColourMap::Viridis | ColourMap::Cividis | ColourMap::Turbo => [240, 50, 200, 255],
        });
        let colours = std::array::from_fn(|i| self.map.colour(i));
        Palette { colours, shading, range, scale: self.scale, outline }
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
