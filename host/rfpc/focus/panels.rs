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

use super::grid::MAX_PIXELS;
use super::looks::Looks;
use super::pixels::Strip;
use crate::error::require;
use crate::files::{Output, png};
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};
use crate::rfpc::model::Polarisation::{HH, HV, VH, VV};
use crate::rfpc::model::Task;
use crate::{Picture, Result};
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;

/// An image of point targets is shown from its peak down by this much, which is chosen to reach their far
/// sidelobes.
const POINTS_DB: f64 = 50.0;

/// An image of terrain is shown between these quantiles of its pixels' power. They are chosen so that a few
/// extreme pixels do not set the scale.
const TERRAIN_QUANTILES: [f64; 2] = [0.01, 0.99];
/// The chosen limits on that dynamic range. Without the upper one, shadows would widen it without bound.
/// Without the lower one, uniform ground would show nothing but speckle.
const TERRAIN_DB: [f64; 2] = [10.0, 28.0];

/// An echo whose targets are not known is shown as terrain if its upper quartile is within the first of these of the
/// higher quantile, and within the second of the peak. Speckle has 5 dB for the first, and the sidelobes of a few
/// points far more. Under a window those may sink to the level of rounding, which the second keeps dark.
const CLUTTER_DB: [f32; 2] = [20.0, 80.0];

/// Up to this many panels stand in one row. More are laid out in a square.
const MAX_IN_ONE_ROW: usize = 4;
/// The pixels above and below a caption.
const CAPTION_MARGIN: usize = 4;

pub(super) fn check_style(looks: usize, black_and_white_db: Option<[f64; 2]>) -> Result<()> {
    require!((1..=u16::MAX.into()).contains(&looks), "looks ({looks}) must be from 1 to {}", u16::MAX);
    require!(
        black_and_white_db.is_none_or(|[black, white]| black < white && (white - black).is_finite()),
        "the level of black must be below that of white, and both must be finite"
    );
    Ok(())
}

/// Refuses a picture that is too large to hold, of so many columns and rows before its looks.
pub(super) fn check_size([columns, rows]: [usize; 2], channels: usize, looks: usize) -> Result<()> {
    let fits = |looks: &usize| channels * columns.div_ceil(*looks) * rows.div_ceil(*looks) <= MAX_PIXELS;
    require!(
        fits(&looks),
        "a picture may have at most {MAX_PIXELS} pixels in all its channels, and the image is {columns} x {rows}; take \
         {} looks or more, or give a larger spacing or a smaller extent",
        (looks..).find(fits).unwrap_or(looks)
    );
    Ok(())
}

/// A pixel's power. That of an image from orbit is too small for f32.
#[inline]
pub(super) fn power(pixel: Complex32) -> f64 {
    f64::from(pixel.re).powi(2) + f64::from(pixel.im).powi(2)
}

/// What a panel shows, by the numbers of the task's channels.
#[derive(Clone, Copy, PartialEq)]
enum Panel {
    Grey(usize),
    /// HH, HV, VH and VV.
    Pauli([usize; 4]),
}

/// The panels of an image, in the order of their first channels.
pub(super) struct Panels<'a> {
    task: &'a Task,
    /// The number of the image's first channel.
    first: usize,
    panels: Vec<Panel>,
    /// For each panel, its one or three colours with their levels so far.
    colours: Vec<Vec<(Looks, Vec<f32>)>>,
}

impl<'a> Panels<'a> {
    /// For an image of some of a task's channels, with so many columns and rows.
    pub fn new(task: &'a Task, focused: Range<usize>, size: [usize; 2], looks: usize) -> Self {
        let channels = &task.channels;
        let pauli = |own: usize| {
            let find = |polarisation| {
                focused.clone().find(|&other| {
                    channels[other].polarisation == Some(polarisation)
                        && channels[other].has_receiver_of(&channels[own])
                })
            };
            let all = [find(HH)?, find(HV).or(find(VH))?, find(VH).or(find(HV))?, find(VV)?];
            all.contains(&own).then_some(Panel::Pauli(all))
        };
        let mut panels = Vec::new();
        for panel in focused.clone().map(|own| pauli(own).unwrap_or(Panel::Grey(own))) {
            if !panels.contains(&panel) {
                panels.push(panel);
            }
        }
        let colours = |panel: &Panel| {
            let count = if matches!(panel, Panel::Grey(_)) { 1 } else { 3 };
            (0..count).map(|_| (Looks::new(size, looks), Vec::new())).collect()
        };
        Self { task, first: focused.start, colours: panels.iter().map(colours).collect(), panels }
    }

    /// Takes the image's next rows.
    pub fn add(&mut self, strip: &Strip) {
        let pixels = |channel: usize| strip.channels[channel - self.first];
        let level_db = |power: f64| 10.0 * power.log10() as f32;
        for (&panel, colours) in self.panels.iter().zip(&mut self.colours) {
            for (colour, (looks, levels)) in colours.iter_mut().enumerate() {
                let rows = strip.rows.clone();
                match panel {
                    Panel::Grey(channel) => {
                        let pixels = pixels(channel);
                        looks.add(rows, |i| Some(power(pixels[i])), level_db, levels);
                    }
                    Panel::Pauli(channels) => {
                        let [hh, hv, vh, vv] = channels.map(pixels);
                        let (a, sign, b) = [(hh, -1.0, vv), (hv, 1.0, vh), (hh, 1.0, vv)][colour];
                        looks.add(rows, |i| Some(power(a[i] + b[i] * sign)), level_db, levels);
                    }
                }
            }
        }
    }

    /// What each panel shows.
    pub fn captions(&self) -> Vec<String> {
        let name = |channel: usize| &self.task.channels[channel].name;
        let caption = |&panel| match panel {
            Panel::Grey(channel) => name(channel).clone(),
            Panel::Pauli(channels) => {
                let [hh, hv, vh, vv] = channels.map(name);
                format!("red {hh} - {vv}, green {hv} + {vh}, blue {hh} + {vv}")
            }
        };
        self.panels.iter().map(caption).collect()
    }

    /// The highest level so far, unless every pixel is zero.
    pub fn peak_db(&self) -> Option<f32> {
        let levels = self.colours.par_iter().flatten().flat_map(|(_, levels)| levels).copied();
        levels.filter(|level| level.is_finite()).reduce_with(f32::max)
    }

    /// Writes the picture, and returns the levels of its black and its white, unless it is all zero.
    pub fn write(self, output: Output, ends_db: Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
        let (captions, width) = (self.captions(), self.colours[0][0].0.size()[0]);
        let of_terrain = self.task.has_targets().then(|| self.task.has_terrain());
        let levels =
            self.colours.into_iter().map(|panel| Vec::from_iter(panel.into_iter().map(|colour| colour.1)));
        let levels = Vec::from_iter(levels);
        let ends_db = ends_db.or_else(|| black_and_white_db(levels.iter().flatten().flatten(), of_terrain));
        let [black_db, white_db] = ends_db.unwrap_or([0.0, 1.0]);
        let shade =
            |level: f32| (255.0 * (f64::from(level) - black_db) / (white_db - black_db)).round() as u8;
        let picture = |colours: &[Vec<f32>]| {
            let [red, green, blue] = [0, 1, 2].map(|colour| &colours[colour % colours.len()]);
            let pixel =
                |i: usize| u32::from_le_bytes([shade(red[i]), shade(green[i]), shade(blue[i]), u8::MAX]);
            Picture::new(width, (0..red.len()).into_par_iter().map(pixel).collect())
        };
        match self.panels[..] {
            [Panel::Grey(_)] => png::write_grey(
                output,
                width,
                &Vec::from_par_iter(levels[0][0].par_iter().copied().map(shade)),
            ),
            [_] => picture(&levels[0]).write_png(output),
            _ => {
                let panels = levels.into_iter().zip(captions);
                let panels: Vec<_> =
                    panels.map(|(colours, text)| captioned(picture(&colours), &text)).collect();
                let count = panels.len();
                let in_a_row = if count <= MAX_IN_ONE_ROW { count } else { (count - 1).isqrt() + 1 };
                Picture::side_by_side(&panels, in_a_row).write_png(output)
            }
        }
        .map(|()| ends_db)
    }
}

/// The levels of black and of white that suit a picture, unless every pixel is zero. If it is not known whether the
/// picture is of terrain, its levels tell.
fn black_and_white_db<'a>(
    levels_db: impl Iterator<Item = &'a f32>,
    of_terrain: Option<bool>,
) -> Option<[f64; 2]> {
    let mut levels: Vec<_> = levels_db.copied().filter(|level| level.is_finite()).collect();
    let last = levels.len().checked_sub(1)?;
    let mut level =
        |quantile: f64| *levels.select_nth_unstable_by((quantile * last as f64) as usize, f32::total_cmp).1;
    let of_terrain = of_terrain.unwrap_or_else(|| {
        let [quartile, high, peak] = [0.75, TERRAIN_QUANTILES[1], 1.0].map(&mut level);
        high - quartile < CLUTTER_DB[0] && peak - quartile < CLUTTER_DB[1]
    });
    let [low_db, white_db] = if of_terrain { TERRAIN_QUANTILES } else { [0.0, 1.0] }
        .map(|quantile| (10.0 * f64::from(level(quantile))).ceil() / 10.0);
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
