//! Chooses the grid that suits a task.
//!
//! Each pulse and frequency f fills the image's spectrum at 2 f / c cycles a metre times the gradient of
//! its half path, which for one antenna is the line of sight.
//! Pixels sample the image fully when their spacing is below 1 over the width of that spectrum.

use super::aperture::Aperture;
use super::focuser::Focuser;
use super::grid::{Grid, Surface};
use crate::error::require;
use crate::rfpc::model::{Extent, Rectangle};
use crate::{Error, Result};
use glam::{DVec2, DVec3, Vec3Swizzles};

/// By default, pixels are this much denser than the image's spectrum needs. It is a chosen margin.
const OVERSAMPLING: f64 = 1.2;
/// By default, there are at least this many pixels along the longer side, which is chosen so that a small
/// scene still makes a legible picture.
const MIN_PIXELS: f64 = 512.0;
/// Targets other than terrain get a margin of this many resolution cells, which is chosen to show their
/// sidelobes.
const MARGIN_CELLS: f64 = 12.0;
/// With no aperture, the margin is at most this share of the range. It is a choice.
const WIDEST_MARGIN: f64 = 0.1;

/// The survey's sample of a terrain leaves gaps of at most this share of its side.
const SAMPLE_SHARE: f64 = 1.0 / 64.0;

impl Focuser<'_> {
    /// A grid that holds the targets and samples their image fully, except where an argument says
    /// otherwise. Without a height it lies on the terrain, or else at the targets' middle height.
    ///
    /// A file alone has its image area in place of targets. A task with no targets needs an extent and a height.
    ///
    /// It suits all the task's channels, and so is the same whichever of them is focused.
    pub fn grid(
        &self,
        extent: Option<Extent>,
        spacing_m: Option<f64>,
        height_m: Option<f64>,
    ) -> Result<Grid> {
        require!(
            self.task.has_targets() || self.task.area.is_some() || (extent.is_some() && height_m.is_some()),
            "the task has no `targets`, so give both an extent and a height"
        );
        let ([low, high], has_terrain) = (self.survey()?.bounds, self.task.has_terrain());
        let extent = extent.map(Extent::rectangle);
        let middle_m = low.z.midpoint(high.z);
        let surface = match height_m {
            None if has_terrain => Surface::Terrain,
            _ => Surface::Plane(height_m.unwrap_or(middle_m)),
        };
        surface.check()?;
        let grid = |area: Rectangle, spacing_m| {
            Grid::new([area.low.x, area.high.x], [area.low.y, area.high.y], spacing_m, surface)
        };
        if let (Some(extent), Some(spacing_m)) = (extent, spacing_m) {
            return grid(extent, spacing_m);
        }

        let targets = match (self.task.area, has_terrain) {
            (Some(area), _) => area,
            (None, false) => Rectangle { low: low.xy(), high: high.xy() },
            (None, true) => self.terrain_area(Rectangle { low: low.xy(), high: high.xy() }),
        };
        let (judged, level_m) = (extent.unwrap_or(targets), height_m.unwrap_or(middle_m));
        let (bandwidths, has_aperture) = self.bandwidths(judged, level_m)?;
        let finest = bandwidths.iter().map(|bandwidth| bandwidth.max_element()).fold(0.0, f64::max);
        let margin_m = if has_aperture {
            // The margin is in cells of the coarser direction, but of at most eight times the finer one.
            let coarsest = bandwidths.iter().map(|bandwidth| bandwidth.min_element()).fold(finest, f64::min);
            MARGIN_CELLS / coarsest.max(finest / 8.0)
        } else {
            // Only range is resolved. It repeats after its period, and straight below the antenna its cells have no end.
            let range_m = self.task.reported(0, 0).trip(judged.centre().extend(level_m)).range_m();
            (MARGIN_CELLS / finest).min(self.task.radar.period_m() / 2.0).min(WIDEST_MARGIN * range_m)
        };
        let is_whole = has_terrain || self.task.area.is_some();
        let area = extent.unwrap_or(if is_whole { targets } else { targets.grown(margin_m) });
        let spacing_m = spacing_m.unwrap_or_else(|| {
            let fine_enough_m = (OVERSAMPLING * finest).recip();
            let large_enough_m = area.size().max_element().max(margin_m) / MIN_PIXELS;
            two_digits_below(fine_enough_m.min(large_enough_m))
        });
        let snapped = Rectangle {
            low: (area.low / spacing_m + 1e-6).floor() * spacing_m,
            high: (area.high / spacing_m - 1e-6).ceil() * spacing_m,
        };
        grid(
            if extent.is_none() && spacing_m > 0.0 && snapped.size().is_finite() { snapped } else { area },
            spacing_m,
        )
    }

    /// The extent of all the terrain. With a waveform, it leaves out what lies beyond the box of the swath's targets.
    fn terrain_area(&self, swath: Rectangle) -> Rectangle {
        let extents = || self.task.grounds().map(|ground| ground.extent());
        let within = |extent: Rectangle| {
            let Rectangle { low, high } = swath.grown(SAMPLE_SHARE * extent.size().max_element());
            Some(Rectangle { low: low.max(extent.low), high: high.min(extent.high) })
                .filter(|part| part.size().min_element() > 0.0)
        };
        let parts = Vec::from_iter(extents().filter(|_| self.task.window.is_some()).filter_map(within));
        Rectangle::around(
            if parts.is_empty() { extents().collect() } else { parts }
                .into_iter()
                .flat_map(Rectangle::corners),
        )
    }

    /// The [`bandwidth`] of each receiver that resolves anything in an area, and whether any has an aperture there.
    fn bandwidths(&self, area: Rectangle, height_m: f64) -> Result<(Vec<DVec2>, bool)> {
        let repeats = |own: &Aperture, other: &Aperture| {
            let channels = &own.task.channels;
            std::ptr::eq(own.task, other.task)
                && channels[own.channel].has_receiver_of(&channels[other.channel])
        };
        let (bandwidths, turns): (Vec<_>, Vec<_>) = (self.apertures.iter())
            .filter(|own| !self.apertures[..own.channel].iter().any(|other| repeats(own, other)))
            .map(|aperture| (aperture.task.radar.freq_count > 1, bandwidth(aperture, area, height_m)))
            .filter(|&(has_band, (bandwidth, turns))| (has_band || turns) && bandwidth.max_element() > 0.0)
            .map(|(_, found)| found)
            .unzip();
        (!bandwidths.is_empty()).then_some((bandwidths, turns.contains(&true))).ok_or_else(|| {
            Error::Input(
                "the pulses resolve nothing there, or the gate and the beam leave it out; to image it anyway, give \
                 both an extent and a spacing"
                    .into(),
            )
        })
    }
}

/// The width of an image's spectrum along x and along y, in cycles per metre. It is the greatest among 5 x 5
/// places of an area. With it comes whether the line of sight turns at any of them.
fn bandwidth(aperture: &Aperture, area: Rectangle, height_m: f64) -> (DVec2, bool) {
    area.lattice(5).filter_map(|place| aperture.lines_of_sight(place.extend(height_m))).fold(
        (DVec2::ZERO, false),
        |(widest, turns), lines| {
            let own = DVec2::new(lines.bandwidth(DVec3::X), lines.bandwidth(DVec3::Y));
            (widest.max(own), turns || lines.do_turn())
        },
    )
}

/// Rounds a number down to two significant digits.
fn two_digits_below(number: f64) -> f64 {
    let exponent = number.log10().floor() - 1.0;
    let digits = (number / 10_f64.powf(exponent)).floor();
    if exponent < 0.0 { digits / 10_f64.powf(-exponent) } else { digits * 10_f64.powf(exponent) }
}
