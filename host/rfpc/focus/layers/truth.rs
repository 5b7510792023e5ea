//! What the simulator has at one pixel, as it is seen from the middle of that pixel's aperture.

use super::objects::Sight;
use crate::rfpc::focus::channel::Channel;
use crate::rfpc::focus::dwell::{Sent, served};
use crate::rfpc::model::{Classes, Ground, Layover, Task, Traced, Viewpoint, sigma0_db};
use glam::{DVec2, DVec3};
use rayon::prelude::*;

/// A task's terrain, with its test for layover.
pub type Terrain<'a> = (&'a dyn Ground, Layover<'a>);

/// The ground at a pixel.
pub struct Patch<'a> {
    terrain: &'a Terrain<'a>,
    map: DVec2,
    pub position: DVec3,
    normal: DVec3,
    /// The user's number, unless it has no scatterers.
    pub class: Option<u32>,
}

impl<'a> Patch<'a> {
    /// That of the first terrain that has scatterers at some map coordinates, or else of the first that has a height.
    pub fn at(terrains: &'a [Terrain<'a>], map: DVec2) -> Option<Self> {
        let patches = terrains.iter().filter_map(|terrain @ (ground, _)| {
            let (position, normal) = ground.position_and_normal(map)?;
            Some(Self { terrain, map, position, normal: normal.as_dvec3(), class: ground.class(map) })
        });
        patches.min_by_key(|patch| patch.class.is_none())
    }
}

/// A patch as one receiver and the transmitter see it.
pub struct Seen {
    /// From its normal to the antenna, or to midway between the directions of two.
    pub incidence_rad: f64,
    /// The same to each.
    incidences_rad: [f64; 2],
    pub is_in_shadow: bool,
    pub is_in_layover: bool,
}

impl Seen {
    /// The backscatter of a class, which for two antennas is the geometric mean of that at their two incidences.
    pub fn sigma0(&self, classes: &Classes, class: Option<u32>) -> f64 {
        // Six zeros make a class with no echo.
        let echoing =
            class.and_then(|class| classes.get(&class)).filter(|&&p| p != [0.0; 6] && !self.is_in_shadow);
        echoing.map_or(0.0, |&p| {
            10_f64.powf(self.incidences_rad.map(|rad| sigma0_db(p, rad)).iter().sum::<f64>() / 20.0)
        })
    }
}

/// The pulses of the channels that share a receiver.
pub struct Receiver<'a> {
    channel: Channel<'a>,
    /// As they are focused, and where the antennas truly are.
    pulses: Vec<Sent>,
    viewpoints: Vec<Viewpoint>,
    bodies: Vec<&'a dyn Traced>,
    wavelength_m: f64,
}

impl<'a> Receiver<'a> {
    /// `number` is the channel's.
    pub fn new(task: &Task, channel: Channel<'a>, number: usize, bodies: Vec<&'a dyn Traced>) -> Self {
        let all = 0..channel.pulse_count();
        let viewpoints = all.clone().into_par_iter().map(|pulse| task.viewpoint(number, pulse)).collect();
        Self {
            pulses: Sent::of(&channel, all),
            viewpoints,
            channel,
            bodies,
            wavelength_m: task.radar.wavelength_m(),
        }
    }

    /// A point from the middle of its aperture. It is `None` if no pulse has it in its processed beam.
    pub fn sight(&self, position: DVec3) -> Option<Sight> {
        let burst = self.channel.bursts().pulses(self.channel.bursts().of_point(position));
        let dwell = Some(served(&self.pulses[burst.clone()], position)).filter(|dwell| !dwell.is_empty())?;
        let middle = burst.start + dwell.start.midpoint(dwell.end);
        // The slant plane holds the line of sight, and its change over the middle half of the aperture.
        let quarter = dwell.len().div_ceil(4);
        let pulses =
            [middle.saturating_sub(quarter).max(burst.start), middle, (middle + quarter).min(burst.end - 1)];
        let [before, gradient, after] = pulses.map(|pulse| self.pulses[pulse].gradient(position));
        let seconds = self.viewpoints[pulses[2]].time_s - self.viewpoints[pulses[0]].time_s;
        Some(Sight {
            position,
            viewpoint: self.viewpoints[middle],
            gradient,
            change: after - before,
            seconds,
            blind_m_per_s: self.wavelength_m / 2.0 * (pulses[2] - pulses[0]).max(1) as f64 / seconds,
        })
    }

    /// Whether a mesh, or any ground that is given, hides a point from either antenna.
    fn is_hidden(&self, point: DVec3, viewpoint: &Viewpoint, ground: Option<&dyn Ground>) -> bool {
        ground.is_some_and(|ground| viewpoint.antennas().any(|antenna| ground.hides(point, antenna)))
            || self.bodies.iter().any(|body| body.obstacle().shadow(viewpoint)(point))
    }

    /// The number of the object whose echo falls on a pixel, which may lie on a patch.
    pub fn object(&self, sight: &Sight, patch: Option<&Patch>) -> Option<u32> {
        let ground = patch.map(|patch| patch.terrain.0).filter(|ground| ground.has_shadows());
        sight.object(&self.bodies, |point| self.is_hidden(point, &sight.viewpoint, ground))
    }

    /// A patch, whose sight this is, and on which some object's echo may fall.
    pub fn see(&self, patch: &Patch, sight: &Sight, has_object: bool) -> Seen {
        let (&Patch { terrain: (ground, lies_over), map, position, normal, .. }, viewpoint) =
            (patch, sight.viewpoint);
        let antennas = [viewpoint.transmitter, viewpoint.receiver.unwrap_or(viewpoint.transmitter)];
        let sights = antennas.map(|antenna| (antenna - position).normalize_or_zero());
        let incidence_rad = |sight: DVec3| normal.cross(sight).length().atan2(normal.dot(sight));
        Seen {
            incidence_rad: incidence_rad(sights[0] + sights[1]),
            incidences_rad: sights.map(incidence_rad),
            is_in_shadow: antennas.iter().any(|&antenna| normal.dot(antenna - position) <= 0.0)
                || (ground.has_shadows() && self.is_hidden(position, &viewpoint, Some(*ground))),
            is_in_layover: has_object || lies_over(map, antennas, sight.gradient.cross(sight.change)),
        }
    }
}
