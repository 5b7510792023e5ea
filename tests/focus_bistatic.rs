//! Backprojection of several channels, two antennas and continuous timing, against the sum in f64.

use crate::reference::focus::{half_path, hamming, profile, sine_along_track};
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::rfpc::focus::{Focuser, Grid, Settings, Surface, Window, focus};
use radiant::rfpc::{Antenna, Beam, Channel, Pulse, Radar, Reference, Target, Task, Timing};
use radiant::{Backend, Complex32, DVec3, Monitor};
use std::ops::RangeInclusive;

/// Relative L2, on white noise, as for one antenna.
const TOLERANCE: f64 = 1e-3;

pub fn register(suite: &mut Suite) {
    suite.both(each_channel_is_the_sum_over_its_half_paths);
    suite.both(continuous_timing_follows_the_receiver_to_each_pixel);
    suite.both(coarse_pixels_keep_their_phase);
    suite.both(the_gate_and_the_beam_are_those_of_both_antennas);
    suite.both(a_transmitter_that_stands_still_leaves_the_beam_to_the_receiver);
    suite.plain(a_chosen_channel_has_the_pixels_and_the_grid_of_the_whole);
    suite.plain(the_beam_is_that_of_the_antenna_that_passes_sooner);
}

const PULSES: usize = 267;
const PRF_HZ: f64 = 250.0;
const HEIGHT_M: f64 = 7.5;

/// A platform on a parabola. Its antenna's X axis is along y, and it looks at the y axis.
#[derive(Clone, Copy)]
struct Platform {
    middle: DVec3,
    velocity: DVec3,
    acceleration: DVec3,
}

const AIRCRAFT: Platform = Platform::along_y([-800.0, 0.0, 600.0], 150.0);
const TOWER: Platform = Platform::along_y([-70.0, -40.0, 30.0], 0.0);
/// It closes on the scene, so that the receiver's motion changes the range.
const SATELLITE: Platform =
    Platform { acceleration: DVec3::new(0.5, 0.0, -8.0), ..Platform::along_y([-4e5, -3e5, 6e5], 7500.0) };

impl Platform {
    const fn along_y(middle: [f64; 3], speed: f64) -> Self {
        Self {
            middle: DVec3::from_array(middle),
            velocity: DVec3::new(0.0, speed, 0.0),
            acceleration: DVec3::ZERO,
        }
    }

    fn at(&self, pulse: usize, after_s: f64) -> DVec3 {
        let time_s = (pulse as f64 - (PULSES / 2) as f64) / PRF_HZ + after_s;
        self.middle + self.velocity * time_s + self.acceleration * time_s * time_s / 2.0
    }

    fn axes(&self) -> [DVec3; 3] {
        let boresight = -self.middle.with_y(0.0).normalize();
        [DVec3::Y, boresight.cross(DVec3::Y), boresight]
    }

    fn pulses(&self) -> Vec<Pulse> {
        let pulse = |i| Pulse::at(self.at(i, 0.0)).with_axes(self.axes()).with_time_s(i as f64 / PRF_HZ);
        (0..PULSES).map(pulse).collect()
    }
}

/// A channel's receiver, and the shares of the transmitter and of it in the place across the beam.
#[derive(Clone)]
struct Receiver {
    channel: Channel,
    platform: Platform,
    shares: [f64; 2],
}

#[derive(Clone)]
struct Case {
    radar: Radar,
    transmitter: Platform,
    receivers: Vec<Receiver>,
    timing: Timing,
    reference: Reference,
    gate_m: RangeInclusive<f64>,
    grid: Grid,
    settings: Settings,
}

fn grid(x_m: [f64; 2], y_m: [f64; 2], spacing_m: f64) -> Grid {
    Grid::new(x_m, y_m, spacing_m, Surface::Plane(HEIGHT_M)).unwrap()
}

impl Case {
    fn new(transmitter: Platform, timing: Timing) -> Self {
        Self {
            radar: Radar { start_freq_hz: 9.5e9, step_freq_hz: 4e6, freq_count: 32, power_w: 1.0 },
            transmitter,
            receivers: Vec::new(),
            timing,
            reference: Reference::Point(DVec3::new(3.0, -4.0, 0.0)),
            gate_m: 0.0..=f64::INFINITY,
            grid: grid([-30.0, 30.0], [-14.0, 18.0], 0.9),
            settings: Settings::default(),
        }
    }

    fn channel(&self) -> Channel {
        Channel::new(format!("rx{}", self.receivers.len()))
    }

    fn offset(mut self, offset_m: [f64; 3]) -> Self {
        let shift: DVec3 = self.transmitter.axes().iter().zip(offset_m).map(|(axis, by)| axis * by).sum();
        let platform = Platform { middle: self.transmitter.middle + shift, ..self.transmitter };
        self.receivers.push(Receiver {
            channel: self.channel().with_offset_m(offset_m),
            platform,
            shares: [0.5; 2],
        });
        self
    }

    fn apart(mut self, platform: Platform, shares: [f64; 2]) -> Self {
        self.receivers.push(Receiver {
            channel: self.channel().with_pulses(platform.pulses()),
            platform,
            shares,
        });
        self
    }

    fn task(&self) -> Task {
        let task = Task::builder(self.radar, self.reference).gate_m(self.gate_m.clone()).timing(self.timing);
        let task = self.receivers.iter().fold(task, |task, receiver| task.channel(receiver.channel.clone()));
        task.pulses(self.transmitter.pulses()).targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap()
    }

    fn noise(&self) -> Vec<Complex32> {
        let mut random = fastrand::Rng::with_seed(1);
        let sample = |_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5);
        (0..self.receivers.len() * PULSES * self.radar.freq_count).map(sample).collect()
    }

    /// `None` if rounding decides whether a pulse is in the gate or the beam.
    fn expected(&self, receiver: &Receiver, echo: &[Complex32], point: DVec3) -> Option<Complex64> {
        let window = |u| if self.settings.window == Window::Hamming { hamming(u) } else { 1.0 };
        let flight = if self.timing == Timing::Continuous { 1.0 } else { 0.0 };
        let mut sum = Complex64::ZERO;
        for (p, row) in echo.chunks(self.radar.freq_count).enumerate() {
            let sender = self.transmitter.at(p, 0.0);
            let trip = |to| half_path(sender, |after_s| receiver.platform.at(p, flight * after_s), to);
            let (range_m, arrival) = trip(point);
            let reference_m = match self.reference {
                Reference::Range(range_m) => range_m,
                Reference::Point(point) => trip(point).0,
                _ => unreachable!(),
            };
            let u = self.settings.beam_deg.map_or((2 * p + 1) as f64 / PULSES as f64 - 1.0, |beam_deg| {
                let sines = [sender, arrival].map(|antenna| sine_along_track(antenna, DVec3::Y, point));
                (sines[0] * receiver.shares[0] + sines[1] * receiver.shares[1])
                    / (beam_deg / 2.0).to_radians().sin()
            });
            let margins = [u.abs() - 1.0, range_m - self.gate_m.start(), range_m - self.gate_m.end()];
            if margins.iter().any(|margin| margin.abs() < 1e-5) {
                return None;
            }
            if u.abs() <= 1.0 && self.gate_m.contains(&range_m) {
                sum += profile(&self.radar, row, range_m - reference_m, window) * window(u);
            }
        }
        Some(sum)
    }

    /// Compares every eleventh pixel of each channel, and returns the share of each one's pixels that are zero.
    #[track_caller]
    fn check(&self, backend: &Backend, tolerance: f64) -> Vec<f64> {
        let (echo, columns, len) =
            (self.noise(), self.grid.columns(), self.grid.columns() * self.grid.rows());
        let images = focus(&self.task(), &echo, &self.grid, backend, &self.settings).unwrap();
        assert_eq!(images.len(), self.receivers.len() * len);
        let echoes = echo.chunks(PULSES * self.radar.freq_count);
        for (channel, (image, echo)) in images.chunks(len).zip(echoes).enumerate() {
            let (mut difference, mut power) = (0.0, 0.0);
            for (i, pixel) in image.iter().enumerate().step_by(11) {
                let [x, y] = self.grid.place(i % columns, i / columns);
                let point = DVec3::new(x, y, HEIGHT_M);
                let Some(expected) = self.expected(&self.receivers[channel], echo, point) else { continue };
                difference += (expected - Complex64::new(pixel.re.into(), pixel.im.into())).norm_sqr();
                power += expected.norm_sqr();
            }
            let error = (difference / power).sqrt();
            assert!(error < tolerance, "channel {channel}: {error:e}");
        }
        let zeros = |image: &[Complex32]| image.iter().filter(|&&pixel| pixel == Complex32::ZERO).count();
        images.chunks(len).map(|image| zeros(image) as f64 / len as f64).collect()
    }
}

fn each_channel_is_the_sum_over_its_half_paths(backend: &Backend) {
    let case = Case::new(AIRCRAFT, Timing::StopAndGo).offset([0.0; 3]).offset([1.5, -2.0, 0.3]);
    let mut case = case.apart(TOWER, [0.0; 2]).apart(SATELLITE, [0.0; 2]);
    case.check(backend, TOLERANCE);
    // A drone that receives among the pixels, and at the middle pulse on one of them.
    let [x, y] = case.grid.place(11, 0);
    case.receivers.clear();
    (case.radar.start_freq_hz, case.reference, case.settings.window) =
        (1e9, Reference::Range(480.0), Window::Hamming);
    case.apart(Platform::along_y([x, y, HEIGHT_M], 25.0), [0.0; 2]).check(backend, TOLERANCE);
}

fn continuous_timing_follows_the_receiver_to_each_pixel(backend: &Backend) {
    let case = Case::new(SATELLITE, Timing::Continuous).offset([0.0; 3]).offset([2.4, 0.0, 0.0]);
    let case = case.apart(AIRCRAFT, [0.0; 2]);
    case.check(backend, TOLERANCE);
    // These pixels' echoes come a third of a millisecond after the target's.
    let far = grid([1e5, 1e5 + 60.0], [0.0, 30.0], 0.9);
    Case { grid: far, reference: Reference::Range(7e5), ..case }.check(backend, TOLERANCE);
    Case::new(TOWER, Timing::Continuous).apart(SATELLITE, [0.0; 2]).check(backend, TOLERANCE);
}

fn coarse_pixels_keep_their_phase(backend: &Backend) {
    for spacing_m in [7.9, 40.0, 1000.0] {
        let grid = grid([0.0, 33.0 * spacing_m], [0.0, 31.0 * spacing_m], spacing_m);
        Case { grid, ..Case::new(SATELLITE, Timing::Continuous) }
            .offset([9.0, 200.0, 0.0])
            .check(backend, TOLERANCE);
    }
}

fn the_gate_and_the_beam_are_those_of_both_antennas(backend: &Backend) {
    for (window, beam_deg, timing) in [
        (Window::None, 1.5, Timing::StopAndGo),
        (Window::None, 12.0, Timing::Continuous),
        (Window::Hamming, 3.0, Timing::Continuous),
    ] {
        let case = Case::new(AIRCRAFT, timing).offset([0.0; 3]).offset([4.0, 0.0, -30.0]);
        let mut case = case.apart(Platform::along_y([-700.0, 200.0, 700.0], 0.0), [1.0, 0.0]);
        (case.grid, case.gate_m) = (grid([-60.0, 60.0], [0.0, 150.0], 1.5), 975.0..=1090.0);
        (case.settings.window, case.settings.beam_deg) = (window, Some(beam_deg));
        let zeros = case.check(backend, TOLERANCE);
        assert!(zeros.iter().all(|share| (0.01..0.7).contains(share)), "{zeros:?}");
    }
}

fn a_transmitter_that_stands_still_leaves_the_beam_to_the_receiver(backend: &Backend) {
    let mut case = Case::new(TOWER, Timing::StopAndGo).apart(AIRCRAFT, [0.0, 1.0]);
    (case.settings.window, case.settings.beam_deg) = (Window::Hamming, Some(4.0));
    case.check(backend, TOLERANCE);
}

fn a_chosen_channel_has_the_pixels_and_the_grid_of_the_whole() {
    let case = Case::new(AIRCRAFT, Timing::StopAndGo).offset([0.0; 3]).apart(TOWER, [0.0; 2]);
    let (task, echo) = (case.task(), case.noise());
    let focuser = || Focuser::new(&task, &echo, &Backend::Cpu, &case.settings).unwrap();
    let (all, one) = (focuser(), focuser().with_channel("RX1").unwrap());
    assert_eq!((all.channels(), one.channels()), (0..2, 1..2));
    assert_eq!(all.grid(None, None, None).unwrap(), one.grid(None, None, None).unwrap());
    let [of_all, of_one] =
        [&all, &one].map(|focuser| focuser.image(&case.grid, &Monitor::default()).unwrap());
    assert!(of_all.channels().nth(1) == Some(of_one.pixels()) && of_one.channels().len() == 1);

    let refusal = all.image(&grid([0.0, 16e3], [0.0, 16e3], 1.0), &Monitor::default()).err().unwrap();
    assert!(refusal.to_string().contains("2 channels of 16001 x 16001 pixels"), "{refusal}");
    let refusal = Focuser::new(&task, &echo[1..], &Backend::Cpu, &case.settings).err().unwrap();
    assert!(refusal.to_string().contains("2 channels of 267 pulses of 32 frequencies"), "{refusal}");
}

fn the_beam_is_that_of_the_antenna_that_passes_sooner() {
    let radar = Radar { start_freq_hz: 1e10, step_freq_hz: 0.0, freq_count: 1, power_w: 1.0 };
    let antenna = |length_m| Antenna::new(Beam::Aperture { length_m, height_m: 0.2 });
    let satellite = Platform::along_y([-4e5, 0.0, 6e5], 7500.0);
    // The lengths of the antennas that send and receive, and of the one whose beam is processed.
    for (transmitter, receiver, [sending_m, receiving_m], length_m) in [
        (AIRCRAFT, Some(TOWER), [1.0, 4.0], Some(1.0)),
        (TOWER, Some(AIRCRAFT), [4.0, 1.0], Some(1.0)),
        (satellite, Some(AIRCRAFT), [5.0, 1.0], Some(1.0)),
        (satellite, Some(AIRCRAFT), [5.0, 0.1], Some(5.0)),
        (AIRCRAFT, None, [2.0, 1.0], Some(2.0)),
        (AIRCRAFT, None, [1.0, 2.0], Some(2.0)),
        (TOWER, Some(TOWER), [1.0, 2.0], None),
    ] {
        let channel = Channel::new("rx").with_antenna(antenna(receiving_m));
        let channel = receiver.iter().fold(channel, |channel, own| channel.with_pulses(own.pulses()));
        let task = Task::builder(radar, Reference::Range(0.0)).antenna(antenna(sending_m)).channel(channel);
        let task =
            task.pulses(transmitter.pulses()).targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap();
        let found = Focuser::new(&task, &[Complex32::ZERO; PULSES], &Backend::Cpu, &Settings::default())
            .unwrap()
            .beam_deg();
        let expected = length_m.map(|length_m: f64| (0.8859 * 0.029_979 / length_m).to_degrees());
        assert_eq!(found.is_some(), expected.is_some());
        assert!(
            found.zip(expected).is_none_or(|(a, b)| (a / b - 1.0).abs() < 2e-3),
            "{found:?}, {expected:?}"
        );
    }
}
