//! The picture of an image: the power of its channels in dB, all on one scale.
//!
//! A level is 10 log10 of the mean of |pixel|^2 over its looks. A channel is a panel in shades of grey. The
//! polarisations of one receiver are one panel in the colours of the Pauli basis,
//!
//! ```text
//! red = HH - VV,    green = HV + VH,    blue = HH + VV
//! ```
//!
//! which show double bounces, volumes and single bounces. Where only one of HV and VH is there, it counts twice.

use super::image::Image;
use crate::error::require;
use crate::files::{Output, png};
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};
use crate::rfpc::model::Polarisation::{HH, HV, VH, VV};
use crate::{Picture, Result};
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

/// An image of point targets is shown from its peak down by this much, which is chosen to reach their far
/// sidelobes.
const POINTS_DB: f64 = 50.0;

/// An image of terrain is shown between these quantiles of its pixels' power. They are chosen so that a few
/// extreme pixels do not set the scale.
const TERRAIN_QUANTILES: [f64; 2] = [0.01, 0.99];
/// The chosen limits on that dynamic range. Without the upper one, shadows would widen it without bound.
/// Without the lower one, uniform ground would show nothing but speckle.
const TERRAIN_DB: [f64; 2] = [10.0, 28.0];

/// Up to this many panels stand in one row. More are laid out in a square.
const MAX_IN_ONE_ROW: usize = 4;
/// The pixels above and below a caption.
const CAPTION_MARGIN: usize = 4;

impl Image {
    /// Writes the power in dB as a PNG, each of whose pixels averages `looks` by `looks` of the
    /// image's. `black_and_white_db` are the levels at the two ends of the scale, and are chosen to
    /// suit the image if not given. It returns them, unless they are not given and the image is all zero.
    ///
    /// Channels are shown in grey, side by side on one scale. Those of one receiver that has HH, VV, and HV or
    /// VH make one picture in the colours of the Pauli basis.
    pub fn write_png(
        &self,
        output: Output,
        looks: usize,
        black_and_white_db: Option<[f64; 2]>,
    ) -> Result<Option<[f64; 2]>> {
        self.made_from.check_not_input(output.path())?;
        require!((1..=u16::MAX.into()).contains(&looks), "looks ({looks}) must be from 1 to {}", u16::MAX);
        require!(
            black_and_white_db.is_none_or(|[black, white]| black < white && (white - black).is_finite()),
            "the level of black must be below that of white, and both must be finite"
        );
        Panels::of(self).write(output, looks, black_and_white_db)
    }

    /// What each panel of the PNG shows, from left to right.
    #[cfg(feature = "cli")]
    pub(crate) fn captions(&self) -> Vec<String> {
        Panels::of(self).captions()
    }
}

/// What a panel shows, by the numbers of the task's channels.
#[derive(Clone, Copy, PartialEq)]
enum Panel {
    Grey(usize),
    /// HH, HV, VH and VV.
    Pauli([usize; 4]),
}

/// The panels of an image, in the order of their first channels.
struct Panels<'a> {
    image: &'a Image,
    panels: Vec<Panel>,
}

impl<'a> Panels<'a> {
    pub fn of(image: &'a Image) -> Self {
        let channels = &image.made_from.task.channels;
        let pauli = |own: usize| {
            let find = |polarisation| {
                image.channels.clone().find(|&other| {
                    channels[other].polarisation == Some(polarisation)
                        && channels[other].has_receiver_of(&channels[own])
                })
            };
            let all = [find(HH)?, find(HV).or(find(VH))?, find(VH).or(find(HV))?, find(VV)?];
            all.contains(&own).then_some(Panel::Pauli(all))
        };
        let mut panels = Vec::new();
        for panel in image.channels.clone().map(|own| pauli(own).unwrap_or(Panel::Grey(own))) {
            if !panels.contains(&panel) {
                panels.push(panel);
            }
        }
        Self { image, panels }
    }

    /// What each panel shows.
    pub fn captions(&self) -> Vec<String> {
        let name = |channel: usize| &self.image.made_from.task.channels[channel].name;
        let caption = |&panel| match panel {
            Panel::Grey(channel) => name(channel).clone(),
            Panel::Pauli(channels) => {
                let [hh, hv, vh, vv] = channels.map(name);
                format!("red {hh} - {vv}, green {hv} + {vh}, blue {hh} + {vv}")
            }
        };
        self.panels.iter().map(caption).collect()
    }

    /// Writes the picture, and returns the levels of its black and its white, unless it is all zero.
    pub fn write(&self, output: Output, looks: usize, ends_db: Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
        let levels: Vec<_> = self.panels.iter().map(|&panel| self.levels_db(panel, looks)).collect();
        let of_terrain = self.image.made_from.task.has_terrain();
        let ends_db = ends_db.or_else(|| black_and_white_db(levels.iter().flatten().flatten(), of_terrain));
        let [black_db, white_db] = ends_db.unwrap_or([0.0, 1.0]);
        let shade =
            |level: f32| (255.0 * (f64::from(level) - black_db) / (white_db - black_db)).round() as u8;
        let width = self.image.grid.columns().div_ceil(looks);
        let picture = |colours: &[Vec<f32>]| {
            let [red, green, blue] = [0, 1, 2].map(|colour| &colours[colour % colours.len()]);
            let pixel =
                |i: usize| u32::from_le_bytes([shade(red[i]), shade(green[i]), shade(blue[i]), u8::MAX]);
            Picture::new(width, (0..red.len()).map(pixel).collect())
        };
        match self.panels[..] {
            [Panel::Grey(_)] => {
                png::write_grey(output, width, &Vec::from_iter(levels[0][0].iter().copied().map(shade)))
            }
            [_] => picture(&levels[0]).write_png(output),
            _ => {
                let panels = levels.into_iter().zip(self.captions());
                let panels: Vec<_> =
                    panels.map(|(colours, text)| captioned(picture(&colours), &text)).collect();
                let count = panels.len();
                let in_a_row = if count <= MAX_IN_ONE_ROW { count } else { (count - 1).isqrt() + 1 };
                Picture::side_by_side(&panels, in_a_row).write_png(output)
            }
        }
        .map(|()| ends_db)
    }

    /// The levels of a panel's one or three colours.
    fn levels_db(&self, panel: Panel, looks: usize) -> Vec<Vec<f32>> {
        let channels: Vec<_> = self.image.channels().collect();
        let pixels = |channel: usize| channels[channel - self.image.channels.start];
        let wide = |pixel: Complex32| Complex64::new(pixel.re.into(), pixel.im.into());
        let size = [self.image.grid.columns(), self.image.grid.rows()];
        match panel {
            Panel::Grey(channel) => vec![levels_db(size, looks, |i| wide(pixels(channel)[i]))],
            Panel::Pauli(channels) => {
                let [hh, hv, vh, vv] = channels.map(pixels);
                let colour = |(a, sign, b): (&[Complex32], f64, &[Complex32])| {
                    levels_db(size, looks, |i| wide(a[i]) + sign * wide(b[i]))
                };
                [(hh, -1.0, vv), (hv, 1.0, vh), (hh, 1.0, vv)].map(colour).into()
            }
        }
    }
}

/// The mean power in dB over squares of `looks` by `looks` pixels, which may be smaller at the edges.
fn levels_db(
    [columns, rows]: [usize; 2],
    looks: usize,
    pixel: impl Fn(usize) -> Complex64 + Sync,
) -> Vec<f32> {
    let level = |left: usize, top: usize| {
        let (across, down) = (left..columns.min(left + looks), top..rows.min(top + looks));
        let count = across.len() * down.len();
        let powers =
            down.flat_map(|y| across.clone().map(move |x| y * columns + x)).map(|i| pixel(i).norm_sqr());
        10.0 * f64::log10(powers.sum::<f64>() / count as f64) as f32
    };
    let tops = (0..rows).into_par_iter().step_by(looks);
    tops.flat_map_iter(|top| (0..columns).step_by(looks).map(move |left| level(left, top))).collect()
}

/// The levels of black and of white that suit a picture, unless every pixel is zero.
fn black_and_white_db<'a>(levels_db: impl Iterator<Item = &'a f32>, of_terrain: bool) -> Option<[f64; 2]> {
    let mut levels: Vec<_> = levels_db.copied().filter(|level| level.is_finite()).collect();
    let last = levels.len().checked_sub(1)?;
    let [low_db, white_db] = if of_terrain { TERRAIN_QUANTILES } else { [0.0, 1.0] }.map(|quantile| {
        let level = *levels.select_nth_unstable_by((quantile * last as f64) as usize, f32::total_cmp).1;
        (10.0 * f64::from(level)).ceil() / 10.0
    });
    let depth_db =
        if of_terrain { (white_db - low_db).clamp(TERRAIN_DB[0], TERRAIN_DB[1]) } else { POINTS_DB };
    Some([white_db - depth_db, white_db])
}

fn captioned(picture: Picture, text: &str) -> Picture {
    picture.with_legend(text.chars().count() * LETTER_WIDTH, |width| {
        let mut caption = Picture::blank(width, LETTER_HEIGHT + 2 * CAPTION_MARGIN);
        caption.write_text(text, width / 2, CAPTION_MARGIN);
        caption
    })
}
