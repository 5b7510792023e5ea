//! Chooses a SICD's grid, fits the polynomials that describe it, and refuses what they cannot describe.

use super::cover::Cover;
use super::flight::{Dwell, Flight, OTHER_FORMATS, arp};
use super::plane::Plane;
use super::samples::Samples;
use super::spectrum::{Response, Spectrum};
use crate::Result;
use crate::error::require;
use crate::rfpc::focus::channel::Channel;
use crate::rfpc::model::{Amplitude, LIGHT_M_PER_S, Rectangle};
use crate::rfpc::output::nga::collection::Collection;
use crate::rfpc::output::nga::platform::Platform;
use crate::rfpc::output::nga::sheet::Sheet;
use crate::rfpc::survey::Interval;
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use std::f64::consts::{FRAC_PI_2, PI};

/// Pixels are this much denser than the bandwidth at the SCP needs, which is a choice, or as dense as any pixel's spectrum
/// needs. sarkit's checker allows up to the second figure.
const OVERSAMPLING: f64 = 1.25;
const MOST_OVERSAMPLING: f64 = 2.2;

/// The standard's limit on the rows and on the columns, and a chosen one on the pixels, below its own and a grid's.
const MAX_SIDE: f64 = 1e6;
const MAX_PIXELS: f64 = 5e10;

/// The image reaches this many pixels beyond what it covers. It is chosen to hold a point's main lobe.
const MARGIN_PIXELS: f64 = 4.0;

/// The widest angle under which the SCP may be seen. It is a choice: beyond it, a spectrum is nothing like a rectangle.
const WIDEST_DEG: f64 = 60.0;

/// The pulses at which a range history is compared. It is chosen to be plenty for a parabola.
const HISTORY: usize = 21;

/// A polynomial gains no terms once it is within this share of the aperture or of the bandwidth, and earns a warning if it
/// misses by the second. Both are choices.
const CLOSE: f64 = 0.002;
const FAR: f64 = 0.1;

/// The quadratic phase error at which a response is about 6% wider.
const BLUR_RAD: f64 = FRAC_PI_2;

/// The standard's description of one of the image's two coordinates. Frequencies are in cycles per metre.
pub struct Direction {
    pub spacing_m: f64,
    /// The pixels, and the number of the SCP's.
    pub count: usize,
    pub scp: usize,
    pub bandwidth: f64,
    /// What is taken out of the pixels' phase, and where the spectrum's centre then lies.
    pub carrier: f64,
    pub centre: Sheet,
    pub response: Response,
}

impl Direction {
    pub fn coordinate_m(&self, pixel: usize) -> f64 {
        (pixel as f64 - self.scp as f64) * self.spacing_m
    }
}

/// All that a SICD says of its pixels.
pub struct Plan {
    pub flight: Flight,
    pub plane: Plane,
    /// The antenna at the SCP's centre of aperture.
    pub platform: Platform,
    /// Down the rows, and along the columns.
    pub directions: [Direction; 2],
    /// The task's numbers of the first and the last pulse that serve a pixel.
    pub used: [usize; 2],
    /// The SCP's.
    pub dwell: Dwell,
    pub samples: Samples,
    pub warnings: Vec<String>,
}

impl Plan {
    /// `echo` is the channel's number, and the law of its amplitudes.
    pub fn new(
        collection: &Collection,
        channel: &Channel,
        echo: (usize, Amplitude),
        cover: &Cover,
    ) -> Result<Self> {
        let (scp, bursts) = (cover.centre, channel.bursts());
        let burst = bursts.of_point(scp);
        let is_in_burst = |point: DVec3| {
            require!(
                bursts.of_point(point) == burst,
                "a SICD holds one burst, and this image would have more. Give a smaller extent, in the middle of a burst. \
                 {OTHER_FORMATS}"
            );
            Ok(())
        };
        let flight = Flight::new(collection, channel, scp)?;
        let dwell = flight.dwell(scp);
        let (mut plane, platform) = Plane::new(&flight, &collection.frame, scp, flight.centre_s(dwell));
        check_aperture(&flight, dwell, &platform, scp)?;

        let covered: Vec<_> = cover.points.par_iter().map(|&point| (point, flight.dwell(point))).collect();
        let timed = || covered.iter().map(|&(point, dwell)| (point, flight.centre_s(dwell)));
        require!(
            timed().all(|point| plane.are_on_one_side([point, (scp, platform.state.time_s)])),
            "a SICD lies on one side of the track, and this extent has ground on both. Give one that is to one side"
        );
        let area = Rectangle::around(timed().map(|(point, time_s)| plane.place_at(point, time_s)));
        let samples = Samples::new(&flight, &plane, area, dwell);
        let times_s = samples.all.iter().map(|&(_, dwell)| flight.centre_s(dwell));
        let aperture_s = flight.time_s(dwell.0[1]) - flight.time_s(dwell.0[0]);
        plane.centre_s =
            samples.fit(platform.state.time_s, times_s, CLOSE * aperture_s, flight.arp.is_smooth()).0;
        samples.all.iter().try_for_each(|&(place, _)| is_in_burst(plane.ground(place)))?;

        let spectrum = Spectrum { channel, flight: &flight, plane: &plane };
        let own = spectrum.support(DVec2::ZERO, dwell);
        let supports: Vec<_> =
            samples.all.par_iter().map(|&(place, dwell)| spectrum.support(place, dwell)).collect();
        let density =
            supports.iter().fold(own.bandwidth * OVERSAMPLING, |most, support| most.max(support.reach));
        require!(
            density.cmple(own.bandwidth * MOST_OVERSAMPLING).all(),
            "a SICD has one bandwidth, and over this extent the spectrum grows to {:.1} times that in the middle. Give a \
             smaller extent. {OTHER_FORMATS}",
            (density / own.bandwidth).max_element()
        );
        let places = Vec::from_iter(timed().map(|(point, time_s)| plane.place(point, time_s)));
        let (first, counts) = span(Rectangle::around(places.iter().copied().chain([DVec2::ZERO])), density)?;

        let (mut axis, mut worst) = (0, 0.0);
        let directions = spectrum.responses(&collection.task, echo, dwell).map(|response| {
            let (carrier, bandwidth) = ([own.centre.x, 0.0][axis], own.bandwidth[axis]);
            let centres = supports.iter().map(|support| support.centre[axis] - carrier);
            let (centre, miss) = samples.fit(own.centre[axis] - carrier, centres, CLOSE * bandwidth, true);
            worst = f64::max(worst, miss / bandwidth);
            let (spacing_m, count, scp) =
                (density[axis].recip(), counts[axis] as usize, -first[axis] as usize);
            axis += 1;
            Direction { spacing_m, count, scp, bandwidth, carrier, centre, response }
        });
        require!(
            directions.iter().all(|direction| direction.response.width_m > 0.0),
            "SICD needs a resolution, and too few pulses have any weight at the middle of the extent. {OTHER_FORMATS}"
        );
        let misfit = (worst > FAR).then(|| {
            format!(
                "the SICD's DeltaKCOAPoly misses the middle of some pixels' spectrum by {:.0}% of the bandwidth. That \
                 happens where the track cuts the aperture short; a smaller extent avoids it",
                100.0 * worst
            )
        });
        let blur = blur(channel, &flight, &plane, covered.iter().copied().zip(places));
        let served =
            samples.all.iter().map(|&(_, dwell)| dwell).chain([dwell]).filter(|dwell| dwell.len() > 0.0);
        let used = served
            .map(Dwell::pulses)
            .fold([usize::MAX, 0], |[a, b], more| [a.min(more.start), b.max(more.end - 1)]);
        let (used, warnings) =
            (used.map(|pulse| flight.first + pulse), misfit.into_iter().chain(blur).collect());
        Ok(Self { flight, plane, platform, directions, used, dwell, samples, warnings })
    }

    /// The coordinates of the pixel in a row and a column.
    pub fn place(&self, pixel: [usize; 2]) -> DVec2 {
        [0, 1].map(|axis| self.directions[axis].coordinate_m(pixel[axis])).into()
    }
}

/// Refuses an aperture that gives the SCP no slant plane.
fn check_aperture(flight: &Flight, dwell: Dwell, platform: &Platform, scp: DVec3) -> Result<()> {
    require!(
        dwell.pulses().len() > 1,
        "a SICD is described from the middle of its extent, {scp:.1}, and fewer than two pulses have that in their beam. \
         Give an extent that the beam passes over"
    );
    let sights = || flight.pulses[dwell.pulses()].iter().map(|sent| (arp(sent) - scp).normalize());
    let middle = (flight.arp.at(platform.state.time_s) - scp).normalize();
    let angle_deg = 2.0 * sights().map(|sight| sight.angle_between(middle).to_degrees()).fold(0.0, f64::max);
    require!(
        angle_deg <= WIDEST_DEG,
        "a SICD has one direction of range, and the line of sight turns by {angle_deg:.0} degrees, where {WIDEST_DEG} are \
         allowed. {OTHER_FORMATS}"
    );
    require!(
        sights().any(|sight| sight.distance(middle) > 1e-9)
            && platform.to_antenna.z > 0.0
            && platform.slant_normal().z > 0.0,
        "SICD needs an antenna that moves past the middle of the extent, above its horizon and to one side of it. \
         {OTHER_FORMATS}"
    );
    Ok(())
}

/// The first pixel, from the SCP's, and the counts of pixels that cover an area with so many to the metre.
fn span(area: Rectangle, density: DVec2) -> Result<(DVec2, DVec2)> {
    let first = (area.low * density).floor() - MARGIN_PIXELS;
    let counts = (area.high * density).ceil() + MARGIN_PIXELS + 1.0 - first;
    require!(
        counts.cmple(DVec2::splat(MAX_SIDE)).all() && counts.element_product() <= MAX_PIXELS,
        "the SICD would have {} rows and {} columns, and it may have {MAX_SIDE} of each and {MAX_PIXELS:e} pixels. \
         Give a smaller extent",
        counts.x,
        counts.y
    );
    Ok((first, counts))
}

/// A warning if any of some points, each with its dwell and its coordinates, is out of focus. Its range history differs
/// from that of its pixel's ground by a parabola, whose depth is the quadratic phase error.
fn blur(
    channel: &Channel,
    flight: &Flight,
    plane: &Plane,
    points: impl Iterator<Item = ((DVec3, Dwell), DVec2)>,
) -> Option<String> {
    let rad_per_m = 4.0 * PI * channel.band_hz(flight.first)[0] / LIGHT_M_PER_S;
    let error_rad = |((point, dwell), place): ((DVec3, Dwell), DVec2)| {
        let (ground, pulses) = (plane.ground(place), &flight.pulses[dwell.pulses()]);
        let step = pulses.len().div_ceil(HISTORY).max(1);
        let sampled = pulses.iter().step_by(step).chain(pulses.last());
        let further_m: Interval = sampled.map(|sent| sent.range_m(point) - sent.range_m(ground)).collect();
        (rad_per_m * further_m.width(), point.z)
    };
    let (worst_rad, z) = points.map(error_rad).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (worst_rad > BLUR_RAD).then(|| {
        format!(
            "the SICD is focused at z = {:.1} m, and the track's curve blurs what lies at z = {z:.1} m with a phase error of \
             {worst_rad:.1} rad. For a sharp image of that, give it as the height",
            plane.scp.z
        )
    })
}
