//! The echo between two antennas, in flight and from targets that move, as docs/channels.md and docs/motion.md
//! define it. An amplitude is the geometric mean of the two that each antenna would give alone.

use super::echo::{Beam, Case, Exact, LIGHT, Target, V};
use radiant::DVec3;
use std::f64::consts::PI;

#[derive(Clone)]
pub struct Acquisition {
    /// The radar, the transmitter and the targets at the time 0.
    pub case: Case,
    pub times: Vec<f64>,
    pub continuous: bool,
    pub receiver: Receiver,
    /// Whether apertures keep the signs of their sidelobes.
    pub signed: bool,
    /// One for each target, or none.
    pub velocities: Vec<DVec3>,
    pub body: Option<Body>,
}

/// The default is the transmitter itself.
#[derive(Clone, Default)]
pub struct Receiver {
    pub pulses: Option<Vec<(V, [V; 3])>>,
    pub offset: DVec3,
    pub beam: Option<Beam>,
}

#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub pivot: DVec3,
    pub velocity: DVec3,
    /// In radians a second.
    pub spin: DVec3,
}

impl Body {
    /// Rodrigues's formula.
    fn turned(&self, vector: DVec3, time: f64) -> DVec3 {
        let (axis, (sin, cos)) = (self.spin.normalize_or_zero(), (self.spin.length() * time).sin_cos());
        vector * cos + axis.cross(vector) * sin + axis * axis.dot(vector) * (1.0 - cos)
    }
}

impl Acquisition {
    /// A monostatic radar over targets that stand still.
    pub fn of(case: Case, prf: f64) -> Self {
        let times = (0..case.pulses.len()).map(|pulse| pulse as f64 / prf).collect();
        Self {
            case,
            times,
            continuous: false,
            receiver: Receiver::default(),
            signed: false,
            velocities: Vec::new(),
            body: None,
        }
    }

    /// A target at some time.
    fn target(&self, index: usize, time: f64) -> Target {
        let target = self.case.targets[index];
        let own =
            DVec3::from(target.position) + self.velocities.get(index).map_or(DVec3::ZERO, |v| *v * time);
        let Some(body) = self.body else { return Target { position: own.into(), ..target } };
        let position = (body.pivot + body.velocity * time + body.turned(own - body.pivot, time)).into();
        let surface = target.surface.map(|(normal, class)| (body.turned(normal.into(), time).into(), class));
        Target { position, surface, ..target }
    }

    /// The receiver as a pulse leaves, and a function that gives its position so long after that.
    fn receiver(&self, pulse: usize) -> ((V, [V; 3]), impl Fn(f64) -> DVec3) {
        let (rows, times) = (self.receiver.pulses.as_ref().unwrap_or(&self.case.pulses), &self.times);
        let (start, axes) = rows[pulse];
        let offset: DVec3 = (0..3).map(|i| DVec3::from(axes[i]).normalize() * self.receiver.offset[i]).sum();
        let start = DVec3::from(start) + offset;

        let last = rows.len() - 1;
        let places = (0..self.case.targets.len())
            .map(|i| DVec3::from(self.target(i, times[0].midpoint(times[last])).position));
        let middle = places.clone().reduce(DVec3::min).unwrap().midpoint(places.reduce(DVec3::max).unwrap());
        let back = times[pulse]
            + (middle.distance(self.case.pulses[pulse].0.into()) + middle.distance(start)) / LIGHT;
        let nearest =
            (0..=last).min_by(|&a, &b| (times[a] - back).abs().total_cmp(&(times[b] - back).abs())).unwrap();
        let step = (((back - times[last]) * last as f64 / (times[last] - times[0])).ceil() as usize)
            .clamp(1, last / 2);
        let three = [0, 1, 2].map(|i| (nearest + 1).clamp(2, last) - i * step);
        let lagrange = move |after: f64| {
            let weight = |row: usize| {
                let others = three.into_iter().filter(move |&other| other != row);
                others
                    .map(|other| (after - (times[other] - times[pulse])) / (times[row] - times[other]))
                    .product::<f64>()
            };
            let from_start = |row: usize| DVec3::from(rows[row].0) - DVec3::from(rows[pulse].0);
            start + three.into_iter().map(|row| from_start(row) * weight(row)).sum::<DVec3>()
        };
        ((start.into(), axes), lagrange)
    }

    pub fn pulse(&self, pulse: usize) -> Exact {
        let (receiver, course) = self.receiver(pulse);
        self.pulse_with(pulse, receiver, course)
    }

    /// The same with the receiver's course given.
    pub fn pulse_with(&self, pulse: usize, receiver: (V, [V; 3]), course: impl Fn(f64) -> DVec3) -> Exact {
        let (case, poses, sent) = (&self.case, [self.case.pulses[pulse], receiver], self.times[pulse]);
        let beams = [case.beam.as_ref(), self.receiver.beam.as_ref().or(case.beam.as_ref())];
        let alone = [0, 1].map(|side| {
            let beam = beams[side].map(|beam| match beam {
                Beam::Tables(both) => Beam::Tables([both[side].clone(), both[side].clone()]),
                other => other.clone(),
            });
            let (classes, pulses, gate) = (case.classes.clone(), vec![poses[side]], [0.0, f64::INFINITY]);
            Case { beam, cutoff_db: None, gate, classes, pulses, targets: Vec::new(), ..*case }
        });
        let antennas = poses.map(|(position, _)| DVec3::from(position));
        let rounds = if self.continuous { 0..8 } else { 0..0 };
        let legs = |point: DVec3| {
            let out = point.distance(antennas[0]);
            [
                out,
                rounds.clone().fold(point.distance(antennas[1]), |back, _| {
                    point.distance(course((out + back) / LIGHT))
                }),
            ]
        };
        let reference = case.reference.unwrap_or_else(|point| legs(point.into()).iter().sum::<f64>() / 2.0);

        let term = |index: usize| {
            let chase =
                |met: Target, _| self.target(index, sent + antennas[0].distance(met.position.into()) / LIGHT);
            let target = rounds.clone().fold(self.target(index, sent), chase);
            let ([out, back], rays) =
                (legs(target.position.into()), antennas.map(|at| DVec3::from(target.position) - at));
            let range = (out + back) / 2.0;
            let gains = [0, 1].map(|side| alone[side].gain_and_peak(poses[side].1, rays[side].into()));
            let level = (gains[0].0 / gains[0].1 * gains[1].0 / gains[1].1).sqrt();
            if range < case.gate[0]
                || range > case.gate[1]
                || case.cutoff_db.is_some_and(|db| level < 10f64.powf(db / 10.0))
            {
                return (0.0, 0.0, 0.0);
            }
            let stretch =
                (rays[0].length() * rays[1].length() / (out * back)).powi(if case.field { 1 } else { 2 });
            let amplitude =
                alone[0].amplitude(0, &target).sqrt() * alone[1].amplitude(0, &target).sqrt() * stretch;
            let nulls = |side: usize| {
                if self.signed && case.field {
                    alone[side].nulls(poses[side].1, rays[side].into())
                } else {
                    0.0
                }
            };
            (amplitude, target.phase + PI * (nulls(0) + nulls(1)), range - reference)
        };
        case.row((0..case.targets.len()).map(term), 1)
    }
}
