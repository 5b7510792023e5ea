//! The formulas of `docs/task.md`, `docs/channels.md` and `docs/motion.md`, term by term in f64.

use crate::rfpc::model::{
    Amplitude, Antenna, Antennas, Beam, Pattern, Pulse, Reference, RigidMotion, Target, Task,
};
use glam::{DQuat, DVec3};
use num_complex::Complex64;
use std::f64::consts::PI;

pub const C_M_PER_S: f64 = 299_792_458.0;
/// Each round of the search for a time of flight divides its error by c over a speed, which is over 1,000.
const ROUNDS: usize = 5;

/// The sum of a sample's terms, and of the squares of their amplitudes.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub value: Complex64,
    pub squares: f64,
}

impl Sum {
    pub fn and(self, other: Self) -> Self {
        Self { value: self.value + other.value, squares: self.squares + other.squares }
    }
}

/// Some targets, and how they move.
pub struct Targets<'a> {
    pub targets: &'a [Target],
    /// One for each, or none.
    pub velocities: &'a [DVec3],
    pub motion: Option<&'a RigidMotion>,
}

impl Targets<'_> {
    /// Where one is at some time, and how it is turned.
    pub fn at(&self, index: usize, time_s: f64) -> (DVec3, DQuat) {
        let position = self.targets[index].position;
        let own = self.velocities.get(index).map_or(position, |&velocity| position + velocity * time_s);
        let placement = self.motion.map(|motion| motion.at(time_s));
        placement.map_or((own, DQuat::IDENTITY), |placement| (placement.to_world(own), placement.rotation))
    }
}

/// The echo's formula, with the numbers that are the same for every term.
pub struct Formula<'a> {
    /// It has one channel.
    pub task: &'a Task,
    /// The transmitter's and the receiver's.
    antennas: [Option<&'a Antenna>; 2],
    /// At the mean frequency.
    wavelength_m: f64,
    /// A two-way gain below this counts as zero.
    least_gain: f64,
}

/// An antenna at one pulse.
#[derive(Clone, Copy)]
struct Pose {
    position: DVec3,
    /// The axes need not be at right angles, so a direction's components are its products with these.
    reciprocal_axes: [DVec3; 3],
}

impl Pose {
    fn of(pulse: Pulse) -> Self {
        let [x, y, z] = pulse.axes.unwrap_or(DVec3::AXES).map(DVec3::normalize);
        Self {
            position: pulse.position,
            reciprocal_axes: [y.cross(z), z.cross(x), x.cross(y)].map(|axis| axis / x.dot(y.cross(z))),
        }
    }
}

/// The antennas as a wave leaves.
pub struct Moment {
    antennas: Antennas,
    poses: [Pose; 2],
}

impl Moment {
    pub fn of(antennas: Antennas) -> Self {
        Self { antennas, poses: [antennas.transmitter, antennas.receiver].map(Pose::of) }
    }
}

/// Rt and Rr, for a point that is there when the wave is.
fn ranges_m(Antennas { transmitter, receiver, course }: &Antennas, point: DVec3) -> [f64; 2] {
    let (outward_m, mut back_m) = (point.distance(transmitter.position), point.distance(receiver.position));
    for course in course.iter().cycle().take(ROUNDS) {
        back_m = point.distance(course.at((outward_m + back_m) / C_M_PER_S).position);
    }
    [outward_m, back_m]
}

impl<'a> Formula<'a> {
    pub fn new(task: &'a Task) -> Self {
        let mean_hz =
            task.radar.start_freq_hz + task.radar.step_freq_hz * (task.radar.freq_count - 1) as f64 / 2.0;
        let antennas = [task.antenna.as_ref(), task.receiver_antenna(0)];
        let mut formula = Self { task, antennas, wavelength_m: C_M_PER_S / mean_hz, least_gain: 0.0 };
        let peak = |side: usize| match antennas[side].map(|antenna| &antenna.beam) {
            Some(Beam::Tables { tx, rx }) => [tx, rx][side].gain.iter().copied().fold(0.0, f64::max),
            _ => formula.one_way_gain(side, DVec3::Z),
        };
        let cutoffs = antennas.iter().flatten().filter_map(|antenna| antenna.cutoff_db);
        formula.least_gain = peak(0) * peak(1) * cutoffs.map(|db| 10f64.powf(db / 10.0)).fold(0.0, f64::max);
        formula
    }

    /// The range that has no phase.
    pub fn reference_m(&self, pulse: usize) -> f64 {
        match self.task.reference {
            Reference::Range(range_m) => range_m,
            Reference::Point(point) => {
                ranges_m(&self.task.reported(0, pulse), point).iter().sum::<f64>() / 2.0
            }
        }
    }

    /// The sum at one pulse and one frequency.
    pub fn sum(&self, pulse: usize, freq: usize, targets: &Targets) -> Sum {
        let (radar, moment) = (&self.task.radar, Moment::of(self.task.actual(0, pulse)));
        let freq_hz = radar.start_freq_hz + radar.step_freq_hz * freq as f64;
        let reference_m = self.reference_m(pulse);
        let term = |(index, target): (usize, &Target)| {
            let (range_m, amplitude) =
                self.echo(&moment, targets, index, |range_m| self.task.gate_m.contains(&range_m));
            let phase = target.phase_rad - 4.0 * PI * freq_hz * (range_m - reference_m) / C_M_PER_S;
            amplitude.map(|amplitude| Sum {
                value: Complex64::from_polar(amplitude, phase),
                squares: amplitude * amplitude,
            })
        };
        targets
            .targets
            .iter()
            .enumerate()
            .filter(|(_, target)| target.size_m2 > 0.0)
            .filter_map(term)
            .fold(Sum::default(), Sum::and)
    }

    /// A target's half path, and its amplitude if that range is heard and it adds anything.
    pub fn echo(
        &self,
        Moment { antennas, poses }: &Moment,
        targets: &Targets,
        index: usize,
        is_heard: impl Fn(f64) -> bool,
    ) -> (f64, Option<f64>) {
        let (target, sent_s) = (targets.targets[index], antennas.transmitter.time_s.unwrap_or_default());
        let chases =
            antennas.course.is_some() && (targets.motion.is_some() || !targets.velocities.is_empty());
        let (mut position, mut rotation) = targets.at(index, sent_s);
        for _ in (0..ROUNDS).filter(|_| chases) {
            (position, rotation) =
                targets.at(index, sent_s + position.distance(poses[0].position) / C_M_PER_S);
        }
        let (normal, ranges_m) = (
            targets.motion.map_or(target.normal, |_| rotation * target.normal),
            ranges_m(antennas, position),
        );
        let range_m = (ranges_m[0] + ranges_m[1]) / 2.0;
        (
            range_m,
            is_heard(range_m)
                .then(|| self.amplitude(&Target { position, normal, ..target }, poses, ranges_m))
                .flatten(),
        )
    }

    /// `None` if the target adds nothing.
    fn amplitude(&self, target: &Target, poses: &[Pose; 2], [outward_m, back_m]: [f64; 2]) -> Option<f64> {
        let task = self.task;
        let (rays, mut sigma_m2) = (poses.map(|pose| target.position - pose.position), target.size_m2);
        if let Some(class) = target.class {
            let (p, facing) = (task.classes[&class], rays.map(|ray| -ray.dot(target.normal)));
            if target.normal.length() <= 0.001 || facing[0] <= 0.0 || facing[1] <= 0.0 || p == [0.0; 6] {
                return None;
            }
            let sigma0_db = |side: usize| {
                let theta = rays[side].cross(target.normal).length().atan2(facing[side]);
                p[0] + p[1] * (-p[2] * theta).exp() + p[3] * (p[4] * theta + p[5]).cos()
            };
            let mean_db = if rays[0] == rays[1] { sigma0_db(0) } else { sigma0_db(0).midpoint(sigma0_db(1)) };
            sigma_m2 *= 10f64.powf(mean_db / 10.0);
        }
        let seen = |side: usize| DVec3::from(poses[side].reciprocal_axes.map(|axis| axis.dot(rays[side])));
        let signed_gain = self.one_way_gain(0, seen(0)) * self.one_way_gain(1, seen(1));
        let power =
            signed_gain.abs() * task.radar.power_w * sigma_m2 / (4.0 * PI * outward_m * back_m).powi(2);
        (signed_gain.abs() >= self.least_gain).then(|| match task.amplitude {
            Amplitude::Power => power,
            Amplitude::Field => (power * self.wavelength_m.powi(2) / (4.0 * PI)).sqrt().copysign(signed_gain),
        })
    }

    /// The gain of the transmitter for 0, and of the receiver for 1. It has the sign of the field.
    fn one_way_gain(&self, side: usize, direction: DVec3) -> f64 {
        let Some(Antenna { beam, signed_sidelobes, .. }) = self.antennas[side] else { return 1.0 };
        let DVec3 { x, y, z } = direction.normalize();
        let (theta, sinc) = (|| x.hypot(y).atan2(z), |u: f64| if u == 0.0 { 1.0 } else { u.sin() / u });
        match beam {
            Beam::Aperture { .. } if z <= 0.0 => 0.0,
            Beam::Aperture { length_m, height_m } => {
                let (length, height) = (length_m / self.wavelength_m, height_m / self.wavelength_m);
                let field = sinc(PI * length * x) * sinc(PI * height * y);
                4.0 * PI * length * height * field * if *signed_sidelobes { field.abs() } else { field }
            }
            Beam::Sinc { max_gain_db, weight } => 10f64.powf(max_gain_db * sinc(weight * theta()) / 10.0),
            Beam::Tables { tx, rx } => {
                // Adding zero turns -0 into 0, so that phi is 0 on the boresight.
                tabulated_gain([tx, rx][side], theta().to_degrees(), (y + 0.0).atan2(x + 0.0).to_degrees())
                    .unwrap_or(0.0)
            }
        }
    }
}

/// Bilinear in linear gain. `None` off the grid, and behind the antenna.
fn tabulated_gain(Pattern { theta, phi, gain }: &Pattern, theta_deg: f64, phi_deg: f64) -> Option<f64> {
    /// Rounding must not push a direction that lies on an edge of the grid off it.
    const SLACK_DEG: f64 = 1e-9;
    // The line of the grid below an angle, and the weight of the line above.
    let locate = |first_deg: f64, last_deg: f64, count: usize, angle_deg: f64| {
        let place = (angle_deg - first_deg) / (last_deg - first_deg) * (count - 1) as f64;
        let line = (place as usize).min(count - 2);
        let is_on_grid = (first_deg - SLACK_DEG..=last_deg + SLACK_DEG).contains(&angle_deg);
        is_on_grid.then_some((line, (place - line as f64).clamp(0.0, 1.0)))
    };
    let (row, a) = locate(theta.first_deg, theta.last_deg, theta.count, theta_deg)?;
    let turns = [phi_deg, phi_deg + 360.0, phi_deg - 360.0];
    let (column, b) =
        turns.into_iter().find_map(|deg| locate(phi.first_deg, phi.last_deg, phi.count, deg))?;
    let along =
        |row: usize| (1.0 - b) * gain[row * phi.count + column] + b * gain[row * phi.count + column + 1];
    (theta_deg <= 90.0 + SLACK_DEG).then(|| (1.0 - a) * along(row) + a * along(row + 1))
}
