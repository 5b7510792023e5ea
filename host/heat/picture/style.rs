//! How temperatures are to be drawn.

use crate::Result;
use crate::error::require;

/// The colours that stand for temperatures.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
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

/// The temperatures at which lines are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Isotherms {
    /// No lines.
    None,
    /// About ten, at round temperatures.
    Round,
    /// At the multiples of this many degrees.
    Every(f32),
}

/// Where the scale is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    Nowhere,
    InWindow,
    Everywhere,
}

/// How temperatures are drawn, in a picture or a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub(super) map: ColourMap,
    /// The temperatures at the two ends of the map, if not those of the data.
    pub(super) range: Option<[f32; 2]>,
    pub(super) isotherms: Isotherms,
    pub(super) scale: Scale,
}

impl Style {
    /// How `radiant heat` draws the plate: the classic map, with no isotherms, and a scale only in a window.
    pub const PLATE: Self =
        Self { map: ColourMap::Classic, range: None, isotherms: Isotherms::None, scale: Scale::InWindow };

    /// How `radiant heat` draws a scene: inferno, with round isotherms and a scale.
    pub const SCENE: Self =
        Self { map: ColourMap::Inferno, range: None, isotherms: Isotherms::Round, scale: Scale::Everywhere };

    /// The same style with another map, and with a scale. The classic map has it only in a window.
    #[must_use]
    pub fn with_colours(self, map: ColourMap) -> Self {
        let scale = if map == ColourMap::Classic { Scale::InWindow } else { Scale::Everywhere };
        Self { map, scale, ..self }
    }

    /// The same style with these temperatures at the two ends of the map.
    pub fn with_range(self, low: f32, high: f32) -> Result<Self> {
        require!(
            (1e-30..1e30).contains(&(high - low)),
            "the colours' range is {low:?} to {high:?}, and must be two finite temperatures, the lower first"
        );
        Ok(Self { range: Some([low, high]), ..self })
    }

    /// The same style with other isotherms.
    pub fn with_isotherms(self, isotherms: Isotherms) -> Result<Self> {
        if let Isotherms::Every(degrees) = isotherms {
            require!(
                degrees > 0.0 && degrees.is_normal(),
                "isotherms must be a positive number of degrees apart, not {degrees:?}"
            );
        }
        Ok(Self { isotherms, ..self })
    }

    /// The same style with or without a scale below the picture, in a window too.
    #[must_use]
    pub fn with_scale(self, scale: bool) -> Self {
        Self { scale: if scale { Scale::Everywhere } else { Scale::Nowhere }, ..self }
    }
}
