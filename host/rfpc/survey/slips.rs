//! Recognises tasks that are valid, but whose numbers were probably meant in another frame or unit.

use super::sampling::{SAMPLED_PULSES, sampled_pulses};
use crate::rfpc::model::{Reference, Task, Track};
use glam::{DVec3, Vec3Swizzles};
use gpu::rfpc::terrain::point::SLACK_M;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// The distances from the Earth's centre of the ground and of aircraft, and of low orbits too, in round figures.
const GROUND_M: RangeInclusive<f64> = 6.35e6..=6.41e6;
const UP_TO_LOW_ORBIT_M: RangeInclusive<f64> = 6.35e6..=7.4e6;

/// The scene of a task whose x, y and z are east, north and up lies within this of their origin, as terrain must.
const SCENE_M: f64 = 1e6;

/// A line of sight that is longer than this and rises by less than a degree is no view that a radar has of the
/// ground. Map coordinates are larger still: an easting in UTM is at least 160 km.
const FAR_M: f64 = 1e5;

/// The Earth falls away by less than this at the corners of such a scene.
const BEYOND_HORIZON_M: f64 = 2e5;

/// A target this far under a terrain is not there by the DEM's error alone. It is a chosen depth, which a geoid
/// exceeds nearly everywhere.
const BURIED_M: f64 = 5.0;

/// A frequency below this was surely written in MHz or GHz. The lowest radars work at some MHz.
const LEAST_HZ: f64 = 1e5;

/// A warning for each such slip. `bounds` are the corners of the box around the targets.
pub(super) fn warnings(task: &Task, bounds: [DVec3; 2]) -> impl Iterator<Item = String> {
    let frame = wrong_frame(task, &*task.track, bounds).or_else(|| wrong_receivers(task, bounds));
    frame.into_iter().chain(wrong_unit(task))
}

/// A warning if the frequency looks like MHz or GHz.
pub(crate) fn wrong_unit(task: &Task) -> Option<String> {
    let (key, hz) = match task.waveform() {
        Some(waveform) => ("centre_freq_hz", waveform.centre_freq_hz),
        None => ("start_freq_hz", task.radar.start_freq_hz),
    };
    (hz > 0.0 && hz < LEAST_HZ).then(|| format!("{key} is {hz}, and is in hertz: 9.6 GHz is written 9.6e9"))
}

/// The first slip in the frame of a receiver's own pulses, with all the channels that have it.
fn wrong_receivers(task: &Task, bounds: [DVec3; 2]) -> Option<String> {
    let slips: Vec<_> =
        task.channels.iter().map(|channel| wrong_frame(task, channel.track.as_deref()?, bounds)).collect();
    let first = slips.iter().flatten().next()?;
    Some(task.of_channels(|channel| slips[channel].as_ref() == Some(first), format!("receiver: {first}")))
}

/// Warns if most of the targets that are neither terrain nor meshes lie under one, as they do when their heights are above sea
/// level and the terrain's are above the ellipsoid, or if one is so deep that it has no echo. `samples` has the sample of each source.
pub(super) fn buried(task: &Task, samples: &[Vec<DVec3>]) -> Option<String> {
    let grounds: Vec<_> = task.sources.iter().filter_map(|source| source.ground()).collect();
    let others = task
        .sources
        .iter()
        .zip(samples)
        .filter(|(source, _)| source.ground().is_none() && source.traced().is_none());
    let depth_m =
        |target: &DVec3| Some(grounds.iter().find_map(|ground| ground.position(target.xy()))?.z - target.z);
    let mut depths_m: Vec<_> = others.flat_map(|(_, sample)| sample).filter_map(depth_m).collect();
    depths_m.sort_by(f64::total_cmp);
    let mostly = depths_m.get(depths_m.len() / 2).filter(|&&depth_m| depth_m > BURIED_M).map(|depth_m| {
        format!(
            "the targets lie about {depth_m:.0} m under the terrain: check that both have their heights above the \
             ellipsoid, and in the same unit"
        )
    });
    let is_hidden =
        |&&depth_m: &&f64| depth_m > SLACK_M && grounds.iter().all(|ground| ground.shades_targets());
    mostly.or(depths_m.last().filter(is_hidden).map(|depth_m| {
        format!("a target lies {depth_m:.0} m under the terrain, and `shadows_on_targets` hides it from every side")
    }))
}

fn wrong_frame(task: &Task, track: &dyn Track, [low, high]: [DVec3; 2]) -> Option<String> {
    let antennas: Vec<_> =
        sampled_pulses(track.len(), SAMPLED_PULSES).map(|i| track.pulse(i).position).collect();
    let all = |holds: &dyn Fn(DVec3) -> bool| antennas.iter().all(|&antenna| holds(antenna));
    let centre = low.midpoint(high);
    let scene_is_local = centre.length() < SCENE_M;
    let earth_fixed = |what: &str| {
        format!(
            "the {what} look Earth-fixed, but x, y and z are east, north and up. If they are, name the table's \
             columns x_ecef, y_ecef and z_ecef, and give the task an `origin`"
        )
    };
    if scene_is_local && all(&|antenna| UP_TO_LOW_ORBIT_M.contains(&antenna.length())) {
        return Some(earth_fixed("pulses' positions"));
    }
    // A northing in UTM can have the same size, but comes with a small z.
    if GROUND_M.contains(&centre.length())
        && centre.z.abs() > 1e4
        && all(&|antenna| antenna.length() < 3.0 * SCENE_M)
    {
        return Some(earth_fixed("targets' positions"));
    }
    if task.frame.is_some() && low.z < -BEYOND_HORIZON_M && high.z > -BEYOND_HORIZON_M {
        return Some(format!(
            "some targets lie {:.0} km below the origin, and so far round the Earth: check the signs of their \
             latitudes and longitudes",
            -low.z / 1e3
        ));
    }
    let sight = |antenna: DVec3| antenna - antenna.clamp(low, high);
    let is_far_and_low =
        |sight: DVec3| sight.length() > FAR_M && sight.z.abs() < sight.length() * 1_f64.to_radians();
    let stray = match task.reference {
        Reference::Point(point) if sight(point).xy().length() > FAR_M => Some(("reference point", point)),
        _ => all(&|antenna| is_far_and_low(sight(antenna))).then_some(("antenna", antennas[0])),
    };
    if let Some((other, position)) = stray {
        return Some(format!(
            "the targets lie about x = {:.0}, y = {:.0} m, which is {:.0} km from the {other}. If one of the two is \
             in map coordinates such as UTM, give it as latitude and longitude, or from the same origin as the other",
            centre.x,
            centre.y,
            sight(position).length() / 1e3
        ));
    }
    // One end of a bistatic pair may well stand on the ground, in a valley or beyond the horizon.
    let is_station =
        task.channels.iter().any(|channel| channel.track.is_some()) && all(&|antenna| antenna == antennas[0]);
    (scene_is_local && !is_station && all(&|antenna| antenna.z < low.z.min(0.0) - 1.0)).then(|| {
        "the antenna is below z = 0 and below every target, but z is up. If the track is north, east and down, swap \
         its x and y and change the sign of z".into()
    })
}
