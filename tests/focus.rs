//! Backprojection through the library, against the sum in f64.

use crate::reference::focus::{hamming, profile, sine_along_track};
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::cuda::Device;
use radiant::rfpc::focus::{Grid, Settings, Surface, Window, focus};
use radiant::rfpc::{Channel, Method, Pulse, Radar, Reference, Target, Task};
use radiant::{Backend, Complex32, DVec3, Error};
use std::ops::RangeInclusive;

pub fn register(suite: &mut Suite) {
    suite.both(an_image_is_the_sum_from_orbit_and_from_close_by);
    suite.both(a_beam_a_gate_and_a_window_weight_each_pixel);
    suite.both(coarse_pixels_keep_their_phase);
    suite.both(each_method_keeps_to_each_tolerance);
    suite.both(each_length_of_profile_is_compressed);
    suite.both(the_smallest_echoes_and_images_work);
    suite.both(a_large_image_is_put_together_from_its_parts);
    suite.both(rows_are_handed_over_only_once_every_channel_has_them);
    suite.gpu(rows_are_handed_over_only_once_every_batch_is_in_them);
    suite.both(a_long_track_is_summed_in_batches);
    suite.both(an_image_has_the_same_bits_twice);
    suite.plain(a_wrong_echo_or_grid_is_refused);
}

#[derive(Clone)]
struct Case {
    radar: Radar,
    reference: Reference,
    pulses: Vec<Pulse>,
    gate_m: RangeInclusive<f64>,
    grid: Grid,
    settings: Settings,
}

const HEIGHT_M: f64 = 7.5;

fn grid(x_m: [f64; 2], y_m: [f64; 2], spacing_m: f64) -> Grid {
    Grid::new(x_m, y_m, spacing_m, Surface::Plane(HEIGHT_M)).unwrap()
}

/// A shaky flight along y that looks east, with more pulses than a step and ragged tiles.
fn flight(middle: [f64; 3], step_m: f64) -> Case {
    let mut random = fastrand::Rng::with_seed(5);
    let pulse = |i: i32| {
        let shake = DVec3::new(random.f64(), random.f64(), random.f64()) * 0.1;
        let boresight = -DVec3::from(middle).with_y(0.0).normalize();
        let position = DVec3::from(middle) + DVec3::Y * step_m * f64::from(i) + shake;
        Pulse::at(position).with_axes([DVec3::Y, boresight.cross(DVec3::Y), boresight])
    };
    Case {
        radar: Radar { start_freq_hz: 9.5e9, step_freq_hz: 4e6, freq_count: 32, power_w: 1.0 },
        reference: Reference::Point(DVec3::new(3.0, -4.0, 0.0)),
        pulses: (-133..134).map(pulse).collect(),
        gate_m: 0.0..=f64::INFINITY,
        grid: grid([-30.0, 30.0], [-14.0, 18.0], 0.9),
        settings: Settings::default(),
    }
}

impl Case {
    fn task(&self) -> Task {
        let task = Task::builder(self.radar, self.reference).gate_m(self.gate_m.clone());
        task.pulses(self.pulses.clone()).targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap()
    }

    /// As faint as a "power" echo from orbit.
    fn noise(&self) -> Vec<Complex32> {
        let mut random = fastrand::Rng::with_seed(1);
        let sample = |_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5) * 1e-26;
        (0..self.pulses.len() * self.radar.freq_count).map(sample).collect()
    }

    fn image(&self, backend: &Backend) -> Vec<Complex32> {
        focus(&self.task(), &self.noise(), &self.grid, backend, &self.settings).unwrap()
    }

    /// `None` if rounding decides whether a pulse is in the gate or the beam.
    fn expected(&self, echo: &[Complex32], point: DVec3) -> Option<Complex64> {
        let mut on_edge = false;
        let window = |u| if self.settings.window == Window::Hamming { hamming(u) } else { 1.0 };
        let term = |(p, (pulse, row)): (usize, (&Pulse, &[Complex32]))| {
            let u = match self.settings.beam_deg {
                Some(beam_deg) => {
                    sine_along_track(pulse.position, DVec3::Y, point) / (beam_deg / 2.0).to_radians().sin()
                }
                None => (2 * p + 1) as f64 / self.pulses.len() as f64 - 1.0,
            };
            let reference_m = match self.reference {
                Reference::Range(range_m) => range_m,
                Reference::Point(point) => point.distance(pulse.position),
                _ => unreachable!(),
            };
            let range_m = point.distance(pulse.position);
            let margins = [u.abs() - 1.0, range_m - self.gate_m.start(), range_m - self.gate_m.end()];
            on_edge |= self.settings.beam_deg.is_some() && margins.iter().any(|margin| margin.abs() < 1e-5);
            let served = u.abs() <= 1.0 && self.gate_m.contains(&range_m);
            served.then(|| profile(&self.radar, row, range_m - reference_m, window) * window(u))
        };
        let sum =
            self.pulses.iter().zip(echo.chunks(self.radar.freq_count)).enumerate().filter_map(term).sum();
        (!on_edge).then_some(sum)
    }

    /// Compares every third pixel of the image of white noise, which fills the band to its edges, and returns the image.
    #[track_caller]
    fn check(&self, backend: &Backend) -> Vec<Complex32> {
        let (image, echo, columns) = (self.image(backend), self.noise(), self.grid.columns());
        assert_eq!(image.len(), columns * self.grid.rows());
        let (mut difference, mut power) = (0.0, 0.0);
        for (i, pixel) in image.iter().enumerate().step_by(3) {
            let [x, y] = self.grid.place(i % columns, i / columns);
            let Some(expected) = self.expected(&echo, DVec3::new(x, y, HEIGHT_M)) else { continue };
            difference += (expected - Complex64::new(pixel.re.into(), pixel.im.into())).norm_sqr();
            power += expected.norm_sqr();
        }
        let error = (difference / power).sqrt();
        assert!(error < self.settings.tolerance, "{error:e}");
        image
    }
}

fn an_image_is_the_sum_from_orbit_and_from_close_by(backend: &Backend) {
    // The scene is wider than the range period, and in the second case 100 km from the reference.
    flight([-4e5, 0.0, 6e5], 30.0).check(backend);
    Case { reference: Reference::Range(6.2e5), ..flight([-4e5, 1e5, 6e5], 30.0) }.check(backend);
    // A drone that flies among the pixels, and through one of them.
    let mut drone = flight([-2.0, 0.0, 9.0], 0.1);
    let [x, y] = drone.grid.place(3, 0);
    drone.pulses[7].position = DVec3::new(x, y, HEIGHT_M);
    drone.radar.start_freq_hz = 1e9;
    drone.radar.freq_count = 37;
    drone.settings.window = Window::Hamming;
    drone.check(backend);
}

fn a_beam_a_gate_and_a_window_weight_each_pixel(backend: &Backend) {
    for (window, beam_deg) in [(Window::None, 1.5), (Window::None, 9.0), (Window::Hamming, 3.0)] {
        let mut case = flight([-800.0, 0.0, 600.0], 0.6);
        case.grid = grid([-60.0, 60.0], [0.0, 170.0], 1.5);
        case.gate_m = 975.0..=1090.0;
        (case.settings.window, case.settings.beam_deg) = (window, Some(beam_deg));
        let image = case.check(backend);
        // The north is beyond the beam, and the west is nearer than the gate.
        let south_west = image.len() - case.grid.columns();
        assert!(image[40] == Complex32::ZERO && image[south_west] == Complex32::ZERO);
    }
}

fn coarse_pixels_keep_their_phase(backend: &Backend) {
    for spacing_m in [7.9, 40.0, 1000.0] {
        let reach_m = [0.0, 33.0 * spacing_m];
        Case { grid: grid(reach_m, [0.0, 4.0 * spacing_m], spacing_m), ..flight([-4e5, 0.0, 6e5], 30.0) }
            .check(backend);
    }
}

fn each_method_keeps_to_each_tolerance(backend: &Backend) {
    for (method, tolerance) in
        [(Method::Fast, 1e-4), (Method::Fast, 1e-3), (Method::Fast, 0.1), (Method::Direct, 1e-4)]
    {
        let mut case = flight([-4e5, 0.0, 6e5], 10.0);
        (case.settings.method, case.settings.tolerance) = (method, tolerance);
        case.radar.freq_count = 64;
        case.check(backend);
    }
}

/// The card's FFT starts with each radix, and ends in either of its two arrays.
fn each_length_of_profile_is_compressed(backend: &Backend) {
    for freq_count in [64, 127, 130, 512, 1000, 2047, 2049] {
        let mut case = flight([-3000.0, 0.0, 3000.0], 1.0);
        case.radar = Radar { freq_count, step_freq_hz: 1e8 / freq_count as f64, ..case.radar };
        case.pulses.truncate(5);
        case.grid = grid([-700.0, 700.0], [0.0, 0.0], 2.3);
        case.check(backend);
    }
}

fn the_smallest_echoes_and_images_work(backend: &Backend) {
    for (freq_count, step_freq_hz, pulses) in [(1, 0.0, 267), (2, 4e6, 1), (3, 4e6, 2), (40_001, 1e3, 35)] {
        let mut case = flight([-3000.0, 0.0, 3000.0], 1.0);
        case.radar = Radar { freq_count, step_freq_hz, ..case.radar };
        case.pulses.truncate(pulses);
        case.grid = grid([5.0, 5.0], [0.0, if freq_count > 3 { 9.0 } else { 99.0 }], 1.0);
        case.check(backend);
    }
}

/// A tile takes only a corner of such coarse pixels, so there are more tiles than are worked on at once.
fn a_large_image_is_put_together_from_its_parts(backend: &Backend) {
    let mut case = flight([-4e5, 0.0, 6e5], 30.0);
    case.pulses.truncate(1);
    case.grid = grid([0.0, 2000.0 * 365.0], [0.0, 2000.0 * 360.0], 2000.0);
    case.check(backend);
}

/// It has so many tiles that its top is finished long before its bottom.
fn tall_image(pulses: i32) -> Case {
    let mut case = flight([-4e5, 0.0, 6e5], 30.0);
    case.pulses = (0..pulses).map(|i| Pulse::at([-4e5, 0.1 * f64::from(i), 6e5])).collect();
    (case.radar.freq_count, case.grid) = (8, grid([0.0, 2000.0 * 63.0], [0.0, 2000.0 * 199.0], 2000.0));
    case
}

fn rows_are_handed_over_only_once_every_channel_has_them(backend: &Backend) {
    let case = tall_image(2);
    let task = Task::builder(case.radar, case.reference).pulses(case.pulses.clone());
    let task = task.channel(Channel::new("a")).channel(Channel::new("b"));
    let task = task.targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap();
    let images = focus(&task, &case.noise().repeat(2), &case.grid, backend, &case.settings).unwrap();
    assert!(images == case.check(backend).repeat(2));
}

fn rows_are_handed_over_only_once_every_batch_is_in_them(device: &Device) {
    let case = tall_image(17_000);
    let (image, echo) = (case.image(&Backend::Gpu(device.clone())), case.noise());
    let (mut difference, mut power) = (0.0, 0.0);
    for (row, pixels) in image.chunks(case.grid.columns()).enumerate().step_by(5) {
        let [x, y] = case.grid.place(0, row);
        let expected = case.expected(&echo, DVec3::new(x, y, HEIGHT_M)).unwrap();
        difference += (expected - Complex64::new(pixels[0].re.into(), pixels[0].im.into())).norm_sqr();
        power += expected.norm_sqr();
    }
    assert!((difference / power).sqrt() < case.settings.tolerance);
}

fn a_long_track_is_summed_in_batches(backend: &Backend) {
    let mut case = flight([-3000.0, 0.0, 3000.0], 1.0);
    case.pulses = (0..17_000).map(|i| Pulse::at([-3000.0, 0.01 * f64::from(i), 3000.0])).collect();
    (case.radar.freq_count, case.settings.method) = (8, Method::Fast);
    case.grid = grid([0.0, 4.0], [0.0, 40.0], 1.0);
    case.check(backend);
}

fn an_image_has_the_same_bits_twice(backend: &Backend) {
    let mut case = flight([-4e5, 0.0, 6e5], 10.0);
    case.settings.method = Method::Fast;
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert!(case.image(backend) == alone.install(|| case.image(backend)));
}

fn a_wrong_echo_or_grid_is_refused() {
    #[track_caller]
    fn refused<T>(outcome: radiant::Result<T>, words: &str) {
        assert!(matches!(outcome, Err(Error::Input(message)) if message.contains(words)), "{words}");
    }
    let case @ Case { grid, settings, .. } = &flight([-3000.0, 0.0, 3000.0], 1.0);
    let (task, mut echo) = (case.task(), case.noise());
    refused(focus(&task, &echo[1..], grid, &Backend::Cpu, settings), "267 pulses of 32 frequencies");
    let draped = Grid::new([0.0; 2], [0.0; 2], 1.0, Surface::Terrain).unwrap();
    refused(focus(&task, &echo, &draped, &Backend::Cpu, settings), "no terrain");
    for tolerance in [9e-5, 0.11, f64::NAN] {
        let mut settings = *settings;
        settings.tolerance = tolerance;
        refused(focus(&task, &echo, grid, &Backend::Cpu, &settings), "from 1e-4 to 0.1");
    }
    echo[260 * 32 + 5].im = f32::NAN;
    refused(focus(&task, &echo, grid, &Backend::Cpu, settings), "pulse 260");

    let plane = Surface::Plane(0.0);
    refused(Grid::new([1.0, 0.0], [0.0, 1.0], 1.0, plane), "ascending");
    refused(Grid::new([0.0, f64::NAN], [0.0, 1.0], 1.0, plane), "finite");
    refused(Grid::new([0.0, 1.0], [0.0, 1.0], 0.0, plane), "positive");
    refused(Grid::new([0.0, 1.0], [0.0, 1.0], 1e-300, plane), "at most");
    refused(Grid::new([0.0, 1.0], [0.0, 1.0], 1.0, Surface::Plane(f64::NAN)), "height");
}
