//! The flags that say how temperatures are drawn.

use super::values;
use crate::heat::picture::{ColourMap, Isotherms, Style};

#[derive(clap::Args)]
#[command(next_help_heading = "The picture")]
pub struct PictureArgs {
    /// The colour map [default: classic, and inferno for a scene]
    #[arg(long, value_enum, value_name = "MAP", visible_alias = "colors", ignore_case = true)]
    colours: Option<ColourMap>,
    /// The temperatures at the two ends of the colour map [default: the coldest and the hottest]
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Option<[f32; 2]>,
    /// Draw isotherms, this many degrees apart or at round temperatures; 0 for none
    #[arg(long, value_name = "DEGREES", value_parser = step, allow_negative_numbers = true)]
    isotherms: Option<Option<f32>>,
    /// Add a scale below the picture [default: with every map but classic]
    #[arg(long, overrides_with = "no_scale")]
    scale: bool,
    /// Leave the scale out
    #[arg(long)]
    no_scale: bool,
}

impl PictureArgs {
    /// The style, with this map and these isotherms unless the flags name others.
    pub fn style(&self, map: ColourMap, isotherms: Isotherms) -> Style {
        let map = self.colours.unwrap_or(map);
        let isotherms = match self.isotherms {
            None => isotherms,
            Some(None) => Isotherms::Round,
            Some(Some(0.0)) => Isotherms::None,
            Some(Some(degrees)) => Isotherms::Every(degrees),
        };
        let scale = self.scale || (map != ColourMap::Classic && !self.no_scale);
        Style { map, range: self.range, isotherms, scale }
    }
}

fn range(text: &str) -> Result<[f32; 2], String> {
    values::list::<f32, 2>(text, &[','])
        .filter(|[low, high]| (1e-30..1e30).contains(&(high - low)))
        .ok_or("expected two finite temperatures, the lower first, as 0,100".into())
}

fn step(text: &str) -> Result<f32, String> {
    let degrees = text.parse::<f32>().ok();
    degrees
        .filter(|&d| d == 0.0 || (d > 0.0 && d.is_normal()))
        .ok_or("expected a positive number of degrees, or 0".into())
}
