//! How brightly a channel's image shows a reflector, and the ground.
//!
//! Let a be the amplitude of the echo of 1 m^2 by the radar equation, and W and w the window over the band and over
//! the aperture. A reflector of the cross-section sigma peaks at
//!
//! ```text
//! sqrt(sigma) * sum over the pulses of  w a mean(W)
//! ```
//!
//! The half path has the gradient g, as in `aperture`, which changes by dg from one pulse to the next. At the frequency
//! f, a pulse of the bandwidth B so adds to the image's spectrum the area J = (2 B / c) (2 f / c) |g x dg|, in the slant
//! plane, whose unit normal m lies along g x dg. By Parseval's theorem, ground gives a pixel the mean power
//!
//! ```text
//! beta0 * sum over the pulses of  w^2 a^2 mean(W^2 / J),      beta0 = sigma0 / |n . m|
//! ```
//!
//! where n is the ground's normal (L. M. H. Ulander, "Radiometric slope correction of synthetic-aperture radar images",
//! IEEE Trans. Geosci. Remote Sens. 34(5), 1996). The frequencies of a sweep that are not heard have no W.
//!
//! That sum is taken as an integral over parts of the aperture. A part counts by the share of it that is in the beam and
//! the gate, so the result does not step with each pulse that a pixel gains.

use super::channel::Channel;
use super::focuser::Focuser;
use super::processing::{Processing, weight_across};
use super::settings::Settings;
use crate::Result;
use crate::rfpc::gain::Beams;
use crate::rfpc::model::{Amplitude, Antennas, LIGHT_M_PER_S, Sweep, Task};
use crate::rfpc::survey::Interval;
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use std::f64::consts::TAU;
use std::sync::OnceLock;

/// The pulses are cut into at least so many parts, and a part crosses at most this share of a beam's half width. Both
/// are chosen to keep the integral within 0.01 dB.
const PARTS: usize = 64;
const STEP_ACROSS: f64 = 1.0 / 16.0;

/// A part has a gap if its steps are so many times as long as those at its ends. It is chosen to lie above the
/// unevenness of a staggered PRF, whose pulses count by their mean step.
const GAP: f64 = 1.5;

/// Ground whose two-way gain stays more than 40 dB below the peak is not lit. It is a choice: nearer a null, a pixel
/// shows only the sidelobes of other ground, and dividing by its gain would make them glare.
const LEAST_LEVEL: f64 = 0.01;

/// An aperture comes back on itself if it turns this much more than the angle that it covers, which would add 0.1 dB.
const RETRACED: f64 = 1.01;

/// How the ground about a point shows in the image. Its directions are means over the aperture, by the pulses' shares
/// of the power, and so are a little shorter than 1.
#[derive(Clone, Copy)]
pub(super) struct Response {
    /// The natural logarithm of a pixel's mean power, where beta0 is 1.
    pub log_power: f32,
    /// The module's m, upwards.
    pub slant_normal: Vec3,
    /// The direction to the antenna, or midway between those to two.
    pub towards: Vec3,
}

impl Response {
    /// The cosine of the local incidence on ground with this unit normal. It is negative if that faces away.
    pub fn cos_incidence(&self, normal: Vec3) -> f32 {
        normal.dot(self.towards)
    }
}

/// The antennas and the weights of one channel.
pub(super) struct Illumination<'a> {
    task: &'a Task,
    channel: Channel<'a>,
    beams: Beams,
    /// The default processing, whose beam is the antenna's own.
    by_default: Processing<'a>,
    /// The means of W and of W^2 fc / f that the frequencies below each one make, for the band's middle fc.
    band: Vec<DVec2>,
    /// The pulses that were not recorded, in order.
    silent: Vec<usize>,
    /// Those that have been asked for.
    pulses: Vec<OnceLock<Box<Sent>>>,
}

/// What is kept of a pulse.
struct Sent {
    antennas: Antennas,
    /// Where the wave leaves and arrives.
    ends: [DVec3; 2],
    /// Their vectors across the processed beam, and across the antenna's own.
    sweeps: [[DVec3; 2]; 2],
    weight: f64,
    /// How far the two antennas together move to the next pulse, or from the one before the last.
    step_m: f64,
    /// (2 B / c) (2 fc / c).
    area_per_m2: f64,
    /// The times after the pulse's centre in which no samples are taken.
    deaf_s: Vec<[f64; 2]>,
}

/// A point as one pulse has it.
#[derive(Clone, Copy)]
struct Seen<'a> {
    pulse: usize,
    sent: &'a Sent,
    gradient: DVec3,
    range_m: f64,
    /// Its place in the processed beam and in the antenna's own, whose edges are at -1 and 1.
    across: [f64; 2],
    /// The antennas' level, and the module's a. They are left at 0 well outside the processed beam.
    level: f64,
    amplitude: f64,
}

impl<'a> Illumination<'a> {
    /// For the channel with this number, and a scene about a point.
    pub fn new(focuser: &'a Focuser, number: usize, scene: DVec3) -> Result<Self> {
        let (task, channel) = (focuser.apertures[number].task, focuser.channel(number));
        let (count, [start_hz, step_hz]) = (channel.freq_count(), channel.band_hz(0));
        let mut band = vec![DVec2::ZERO];
        for k in 0..count {
            let weight = channel.window_across_band().weight(k, count);
            let [middle_hz, own_hz] = [(count - 1) as f64 / 2.0, k as f64].map(|k| start_hz + k * step_hz);
            band.push(band[k] + DVec2::new(weight, weight * weight * middle_hz / own_hz) / count as f64);
        }
        Ok(Self {
            task,
            beams: Beams::of(task, number),
            by_default: Processing::new(task, number, &Settings::default(), scene)?,
            band,
            silent: (0..channel.pulse_count())
                .filter(|&pulse| !focuser.echo.has_signal(number, pulse))
                .collect(),
            pulses: (0..channel.pulse_count()).map(|_| OnceLock::new()).collect(),
            channel,
        })
    }

    /// The burst that a point takes. The response jumps from one to the next.
    pub fn burst(&self, point: DVec3) -> usize {
        self.channel.bursts().of_point(point)
    }

    /// The peak of a reflector of 1 m^2.
    pub fn peak(&self, point: DVec3) -> f64 {
        let ([near_m, far_m], window) =
            (self.channel.gate_m(), self.channel.window_across_beam().polynomial());
        let term = |pulse| {
            let sent = self.send(pulse);
            let Seen { range_m, across: [across, _], amplitude, .. } = self.see(pulse, &sent, point);
            let weight = sent.weight * weight_across(window, across) * self.heard(&sent, range_m).x;
            if (near_m..=far_m).contains(&range_m) { weight * amplitude } else { 0.0 }
        };
        self.channel
            .bursts()
            .pulses(self.burst(point))
            .filter(|pulse| self.silent.binary_search(pulse).is_err())
            .map(term)
            .sum()
    }

    /// It is `None` if no pulse lights the point, or if they resolve nothing there.
    pub fn response(&self, point: DVec3) -> Option<Response> {
        let window = self.channel.window_across_beam().polynomial();
        let (mut total, mut level, mut slant_normal, mut towards) = (0.0, 0.0_f64, DVec3::ZERO, DVec3::ZERO);
        self.parts(point, &mut |ends @ [a, b], [from, to]| {
            let (steps, middle) = ((b.pulse - a.pulse) as f64, from.midpoint(to));
            let [first, last] = ends.map(|&Seen { sent, amplitude, range_m, .. }| {
                (sent.weight * amplitude).powi(2) * self.heard(sent, range_m).y / sent.area_per_m2
            });
            let across = a.across[0] + (b.across[0] - a.across[0]) * middle;
            let (normal, turn) = a.gradient.cross(b.gradient).normalize_and_length();
            let power =
                weight_across(window, across).powi(2) * (first + (last - first) * middle.clamp(0.0, 1.0));
            let power = power * (to - from) * (steps - self.silent_steps(a.pulse, b.pulse)) * steps / turn;
            (total, level) = (total + power, level.max(a.level).max(b.level));
            slant_normal += normal * power.copysign(normal.z);
            towards -= a.gradient.lerp(b.gradient, middle).normalize() * power;
        });
        (total > 0.0 && total.is_finite() && level >= LEAST_LEVEL).then(|| Response {
            log_power: total.ln() as f32,
            slant_normal: (slant_normal / total).as_vec3(),
            towards: (towards / total).as_vec3(),
        })
    }

    /// Whether a point is seen from some bearings twice. Those pulses add in amplitude, and not in power.
    pub fn is_retraced(&self, point: DVec3) -> bool {
        let (mut bearings_rad, mut turned_rad, mut before) = (vec![0.0], 0.0, None);
        self.parts(point, &mut |[a, b], _| {
            let [from, to] = [a, b].map(|end| end.gradient.xy());
            let turn_rad = |from: DVec2, to: DVec2| from.perp_dot(to).atan2(from.dot(to));
            let start_rad = bearings_rad[bearings_rad.len() - 1] + turn_rad(before.unwrap_or(from), from);
            bearings_rad.extend([start_rad, start_rad + turn_rad(from, to)]);
            (turned_rad, before) = (turned_rad + turn_rad(from, to).abs(), Some(to));
        });
        turned_rad > RETRACED * Interval::from_iter(bearings_rad).width().min(TAU)
    }

    /// Gives `take` each part of a point's aperture: its first and its last pulse, and from where to where between
    /// those it serves the point, as shares.
    fn parts<'s>(&'s self, point: DVec3, take: &mut impl FnMut([&Seen<'s>; 2], [f64; 2])) {
        let (all, gate_m) = (self.channel.bursts().pulses(self.burst(point)), self.channel.gate_m());
        let see =
            |pulse: usize| self.see(pulse, self.pulses[pulse].get_or_init(|| self.send(pulse).into()), point);
        let (mut a, mut ahead) = (see(all.start), vec![see(all.end - 1)]);
        while let Some(b) = ahead.last() {
            let steps = b.pulse - a.pulse;
            if steps > 1 && (steps > all.len().div_ceil(PARTS) || is_coarse(&a, b)) {
                ahead.push(see(a.pulse + steps / 2));
                continue;
            }
            // The first and the last pulse each stand for half a step more.
            let more = |is_end: bool| if is_end { 0.5 / steps as f64 } else { 0.0 };
            let whole = [-more(a.pulse == all.start), 1.0 + more(b.pulse + 1 == all.end)];
            let in_beam = within(whole, [a.across[0], b.across[0]], [-1.0, 1.0]);
            let [from, to] = within(in_beam, [a.range_m, b.range_m], gate_m);
            if steps > 0 && from < to {
                take([&a, b], [from, to]);
            }
            a = *b;
            ahead.pop();
        }
    }

    /// How many of the steps from one pulse to another were not recorded. The two ends count for half a step each.
    fn silent_steps(&self, first: usize, last: usize) -> f64 {
        let before = |pulse: usize| self.silent.partition_point(|&silent| silent < pulse);
        (before(last) + before(last + 1) - before(first) - before(first + 1)) as f64 / 2.0
    }

    fn send(&self, pulse: usize) -> Sent {
        let (task, number, geometry) = (self.task, self.beams.channel, self.channel.geometry(pulse).bistatic);
        let (count, [start_hz, step_hz]) = (self.channel.freq_count() as f64, self.channel.band_hz(pulse));
        let deaf_s = task.window.iter().flat_map(|window| {
            let gaps = task.transmit_gaps(number, pulse).map(|gap| [gap.start as f64, gap.end as f64]);
            gaps.chain([[window.sample_count as f64, f64::INFINITY]])
                .map(|gap| gap.map(|at| window.time_s(at)))
        });
        let neighbour = if pulse + 1 < task.pulse_count() { pulse + 1 } else { pulse.saturating_sub(1) };
        let antennas = Antennas { course: None, ..task.reported(number, pulse) };
        Sent {
            step_m: moved_m(&antennas, &task.reported(number, neighbour)),
            antennas,
            ends: [geometry.transmitter, geometry.receiver],
            sweeps: [geometry.sweeps, self.by_default.sweeps(pulse)],
            weight: self.channel.weight(pulse),
            area_per_m2: 4.0 * count * step_hz * (start_hz + (count - 1.0) / 2.0 * step_hz)
                / LIGHT_M_PER_S.powi(2),
            deaf_s: deaf_s.collect(),
        }
    }

    fn see<'s>(&self, pulse: usize, sent: &'s Sent, point: DVec3) -> Seen<'s> {
        let [(outward, outward_m), (back, back_m)] =
            sent.ends.map(|end| (point - end).normalize_and_length());
        let across = sent.sweeps.map(|sweeps| sweeps[0].dot(outward) + sweeps[1].dot(back));
        let (mut level, mut amplitude) = (0.0, 0.0);
        if across[0].abs() <= 2.0 {
            let view = self.beams.view_from(self.task, sent.antennas);
            level = view.ungated_level(point);
            amplitude = level * view.amplitude_at_peak(point, Amplitude::Field);
        }
        let (gradient, range_m) = (outward.midpoint(back), outward_m.midpoint(back_m));
        Seen { pulse, sent, gradient, range_m, across, level, amplitude }
    }

    /// The two means of `band`, over the frequencies that are heard from a range.
    fn heard(&self, sent: &Sent, range_m: f64) -> DVec2 {
        let count = self.band.len() - 1;
        let Some(window) = &self.task.window else { return self.band[count] };
        let sign = if window.waveform.sweep == Sweep::DownChirp { -1.0 } else { 1.0 };
        let below = |time_s: f64| {
            let share =
                0.5 + sign * (time_s - 2.0 * range_m / LIGHT_M_PER_S) / window.waveform.pulse_length_s;
            self.band[((share * count as f64 + 0.5) as usize).min(count)]
        };
        sent.deaf_s
            .iter()
            .fold(self.band[count], |heard, &[from, to]| heard - sign * (below(to) - below(from)))
    }
}

/// Whether the part between two pulses may serve a point, and is too long to follow a beam, its cutoff or a gap.
/// Beyond the antenna's main lobe, where there is little power, steps may be longer.
fn is_coarse(a: &Seen, b: &Seen) -> bool {
    let ends = |beam: usize| [a.across[beam], b.across[beam]];
    let off_centre = |[from, to]: [f64; 2]| if from * to > 0.0 { from.abs().min(to.abs()) } else { 0.0 };
    let is_long =
        |ends: [f64; 2]| (ends[1] - ends[0]).abs() > STEP_ACROSS * off_centre(ends).max(1.0).powi(2);
    let has_gap = || {
        let step_m = a.sent.step_m.min(b.sent.step_m);
        moved_m(&a.sent.antennas, &b.sent.antennas) > GAP * step_m * (b.pulse - a.pulse) as f64
    };
    off_centre(ends(0)) <= 1.0
        && (is_long(ends(0)) || is_long(ends(1)) || (a.level == 0.0) != (b.level == 0.0) || has_gap())
}

fn moved_m(from: &Antennas, to: &Antennas) -> f64 {
    from.transmitter.position.distance(to.transmitter.position)
        + from.receiver.position.distance(to.receiver.position)
}

/// Those of some shares at which a line, with these values at 0 and at 1, lies between two limits.
fn within([from, to]: [f64; 2], [first, last]: [f64; 2], limits: [f64; 2]) -> [f64; 2] {
    let [a, b] = limits.map(|limit| (limit - first) / (last - first));
    [from.max(a.min(b)), to.min(a.max(b))]
}
