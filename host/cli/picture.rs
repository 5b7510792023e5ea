//! The flags that say how temperatures are drawn.

use crate::face::heat::restyled;
use crate::face::values;
use crate::heat::{ColourMap, Isotherms, Style};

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
    isotherms: Option<Option<Isotherms>>,
    /// Add a scale below the picture [default: in a window, and with every map but classic]
    #[arg(long, overrides_with = "no_scale")]
    scale: bool,
    /// Leave the scale out
    #[arg(long)]
    no_scale: bool,
}

impl PictureArgs {
    /// `style`, with what the flags change in it.
    pub fn style(&self, style: Style) -> crate::Result<Style> {
        let isotherms = self.isotherms.map(|step| step.unwrap_or(Isotherms::Round));
        restyled(
            style,
            self.colours,
            self.range,
            isotherms,
            (self.scale || self.no_scale).then_some(self.scale),
        )
    }
}

fn range(text: &str) -> Result<[f32; 2], &'static str> {
    values::list(text, &[','])
        .filter(|&[low, high]| Style::PLATE.with_range(low, high).is_ok())
        .ok_or("expected two finite temperatures, the lower first, as 0,100")
}

fn step(text: &str) -> Result<Isotherms, &'static str> {
    let every = |degrees| if degrees == 0.0 { Isotherms::None } else { Isotherms::Every(degrees) };
    (text.parse().ok().map(every))
        .filter(|&isotherms| Style::PLATE.with_isotherms(isotherms).is_ok())
        .ok_or("expected a positive number of degrees, or 0")
}
