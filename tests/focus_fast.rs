//! The fast method of focusing against the direct one, which `focus` and `focus_bistatic` hold to the sum in f64.

use crate::butterfly::decades;
use crate::geotiff::GeoTiff;
use crate::suite::Suite;
use crate::terrain::with_dem;
use fastrand::Rng;
use radiant::rfpc::focus::{Focuser, Grid, Image, Settings, Surface, Window};
use radiant::rfpc::{
    Channel, Method, Options, Pulse, Radar, Reference, Sweep, Target, Task, Terrain, Timing, Waveform,
    simulate,
};
use radiant::{Backend, Complex32, DVec3, Monitor};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

pub fn register(suite: &mut Suite) {
    suite.both(random_collections_keep_to_the_tolerance);
    suite.both(a_chirp_on_the_move_is_merged);
    suite.both(a_wide_image_has_every_level_and_several_parts);
    suite.plain(auto_merges_only_where_that_pays);
    suite.plain(verify_estimates_the_whole_image_s_error);
    suite.plain(a_dark_image_gets_advice_that_works);
}

const LIGHT_M_PER_S: f64 = 299_792_458.0;
const PRF_HZ: f64 = 200.0;

/// The direct method's tolerance where it is the reference.
const EXACT: f64 = 1e-4;

fn noise(task: &Task, rng: &mut Rng) -> Vec<Complex32> {
    let len = task.channel_count() * task.pulse_count() * task.sample_count();
    (0..len).map(|_| Complex32::new(rng.f32() - 0.5, rng.f32() - 0.5)).collect()
}

/// The relative L2 distance of each pixel from the nearest of its expected values.
fn distance(found: &Image, expected: &[Image]) -> f64 {
    let square = |z: Complex32| f64::from(z.re).powi(2) + f64::from(z.im).powi(2);
    let nearest = |(i, found): (usize, &Complex32)| {
        expected.iter().map(|image| square(found - image.pixels()[i])).reduce(f64::min).unwrap()
    };
    let error: f64 = found.pixels().iter().enumerate().map(nearest).sum();
    (error / expected[0].pixels().iter().copied().map(square).sum::<f64>()).sqrt()
}

#[derive(Clone)]
struct Case {
    task: Task,
    echo: Vec<Complex32>,
    grid: Grid,
    settings: Settings,
}

impl Case {
    fn image(&self, backend: &Backend, method: Method, tolerance: f64, monitor: &Monitor) -> Image {
        let mut settings = self.settings;
        (settings.method, settings.tolerance) = (method, tolerance);
        Focuser::new(&self.task, &self.echo, backend, &settings).unwrap().image(&self.grid, monitor).unwrap()
    }

    /// The fast image and its error, which must be within the tolerance.
    #[track_caller]
    fn check(&self, backend: &Backend, tolerance: f64) -> (Image, f64) {
        let [fast, direct] = [(Method::Fast, tolerance), (Method::Direct, EXACT)]
            .map(|(method, tolerance)| self.image(backend, method, tolerance, &Monitor::default()));
        assert_eq!(direct.formation().method, Method::Direct);
        let mut expected = vec![direct];
        if distance(&fast, &expected) >= tolerance {
            // As the manual says, a pixel within a millionth of the beam's edge may be on either side of it.
            for factor in [1.0 - 1e-6, 1.0 + 1e-6] {
                let mut case = self.clone();
                case.settings.beam_deg = self.settings.beam_deg.map(|beam_deg| factor * beam_deg);
                expected.push(case.image(backend, Method::Direct, EXACT, &Monitor::default()));
            }
        }
        let error = distance(&fast, &expected);
        assert!(error < tolerance, "{error:e} at a tolerance of {tolerance:e}");
        (fast, error)
    }
}

/// A spotlight along y, whose square cells are 1 m wide.
fn spotlight(pulses: usize, freq_count: usize, targets: Vec<Target>) -> Task {
    let step_freq_hz = LIGHT_M_PER_S / 2.0 / 0.6 / freq_count as f64;
    let radar = Radar { start_freq_hz: 9.5e9, step_freq_hz, freq_count, power_w: 1.0 };
    let pulse = |i: usize| Pulse::at([-6000.0, 156.0 * (i as f64 / pulses as f64 - 0.5), 8000.0]);
    let task =
        Task::builder(radar, Reference::Point(DVec3::ZERO)).pulses(Vec::from_iter((0..pulses).map(pulse)));
    task.targets(targets).build().unwrap()
}

fn plane(x_m: [f64; 2], y_m: [f64; 2], spacing_m: f64) -> Grid {
    Grid::new(x_m, y_m, spacing_m, Surface::Plane(0.0)).unwrap()
}

/// From 100 m to orbit: a line, an arc, sway or jitter; one antenna or two; a beam or none; a gate; a plane or hills;
/// noise or a few points. The sizes follow the resolution cell, so that most of them can be merged.
fn random_case(rng: &mut Rng, backend: &Backend) -> Case {
    let (range_m, wavelength_m) = (decades(rng, 2.0, 5.9), decades(rng, -1.7, -0.3));
    let cell_m = (wavelength_m * decades(rng, 0.3, 2.0)).min(range_m / 400.0).max(wavelength_m);
    let (freq_count, pulses) = (rng.usize(40..200), rng.usize(300..900));
    let radar = Radar {
        start_freq_hz: LIGHT_M_PER_S / wavelength_m,
        step_freq_hz: LIGHT_M_PER_S / (2.0 * cell_m * freq_count as f64),
        freq_count,
        power_w: 1.0,
    };
    let (spacing_m, size) = (cell_m * decades(rng, -0.7, 0.2), [rng.usize(20..170), rng.usize(20..170)]);
    let [x_m, y_m] = size.map(|pixels| [-0.5, 0.5].map(|end| end * pixels as f64 * spacing_m));

    let (angle, has_beam) = (wavelength_m / (2.0 * cell_m), rng.bool());
    let length_m = angle * range_m * if has_beam { 1.5 } else { 1.0 };
    let (heading, grazing, squint) = (7.0 * rng.f64(), 0.3 + 0.8 * rng.f64(), 0.6 * (rng.f64() - 0.5));
    let along = DVec3::new(heading.cos(), heading.sin(), 0.0);
    let middle =
        range_m * (along.cross(DVec3::Z) * grazing.cos() + DVec3::Z * grazing.sin() + along * squint);
    let (bend, sway_m) =
        (rng.usize(..2) as f64 / range_m, rng.usize(..2) as f64 * wavelength_m * decades(rng, -1.0, 1.0));
    let jitter_m = if rng.usize(..4) == 0 { wavelength_m * decades(rng, -3.0, 0.0) } else { 0.0 };
    let mut track = |middle: DVec3, length_m: f64| {
        let pulse = |i: usize| {
            let flown_m = length_m * (i as f64 / pulses as f64 - 0.5);
            let sway = DVec3::new(0.021, 0.033, 0.05).map(|rate| (rate * i as f64).sin()) * sway_m;
            let jitter = DVec3::new(rng.f64(), rng.f64(), rng.f64()) * jitter_m;
            let curve = along.cross(DVec3::Z) * bend * flown_m * flown_m / 2.0;
            let (boresight, position) =
                (-middle.normalize(), middle + along * flown_m - curve + sway + jitter);
            let x_axis = along.reject_from(boresight).normalize();
            // Time is scaled so that no platform is faster than a satellite.
            Pulse::at(position)
                .with_axes([x_axis, boresight.cross(x_axis), boresight])
                .with_time_s(i as f64 / PRF_HZ * (1.0 + angle * range_m / 1e4))
        };
        Vec::from_iter((0..pulses).map(pulse))
    };
    let (own, other) = (track(middle, length_m), track(middle * DVec3::new(0.8, 0.5, 0.7), 0.5 * length_m));
    let mut task = Task::builder(radar, Reference::Point(DVec3::ZERO)).pulses(own);
    task = match rng.usize(..4) {
        0 => task.channel(Channel::new("apart").with_pulses(other)),
        1 => task.timing(Timing::Continuous),
        _ if rng.bool() => task.gate_m(middle.length() + x_m[0] / 2.0..=2.0 * range_m),
        _ => task,
    };

    let mut place = || DVec3::new(x_m[1] * (2.0 * rng.f64() - 1.0), y_m[1] * (2.0 * rng.f64() - 1.0), 0.0);
    task = task.targets([DVec3::ZERO, place(), place()].map(|at| Target::point(at, 1.0)));
    let (kind, reach_m) = (rng.usize(..4), x_m[1].max(y_m[1]));
    let hills = GeoTiff::square(40, reach_m / 16.0, |x, y| {
        0.2 * reach_m * (4.0 * x / reach_m).sin() * (3.0 * y / reach_m).cos()
    });
    let folder = with_dem(&hills);
    if kind == 0 {
        let mut terrain = Terrain::new(folder.path("dem.tif"), reach_m / 8.0);
        terrain.class = Some(1);
        task = task.origin(0.0, 0.0, 0.0).terrain(terrain).class(1, [-10.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    }
    let task = task.build().unwrap();

    let mut settings = Settings::default();
    settings.window = [Window::None, Window::None, Window::Taylor, Window::Hann][rng.usize(..4)];
    settings.beam_deg = has_beam.then_some(angle.to_degrees());
    Case {
        echo: if kind == 1 {
            simulate(&task, backend, &Options::default()).unwrap()
        } else {
            noise(&task, rng)
        },
        grid: Grid::new(x_m, y_m, spacing_m, if kind == 0 { Surface::Terrain } else { Surface::Plane(0.0) })
            .unwrap(),
        task,
        settings,
    }
}

/// `RADIANT_HUNT=N cargo test random_collections` tries N of them.
fn random_collections_keep_to_the_tolerance(backend: &Backend) {
    let count = std::env::var("RADIANT_HUNT").map_or(32, |count| count.parse().unwrap());
    let is_merged = |&seed: &u64| {
        let rng = &mut Rng::with_seed(seed);
        let tolerance = [3e-4, 1e-3, 1e-3, 1e-2, 0.1][rng.usize(..5)];
        let checked = catch_unwind(AssertUnwindSafe(|| {
            let mut case = random_case(rng, backend);
            case.settings.verified_pixels = 40;
            let (image, _) = case.check(backend, tolerance);
            let estimate = image.formation().verification.unwrap().rms_error;
            assert!(estimate < tolerance, "{estimate:e} from the sum in f64");
            image.formation().method == Method::Fast
        }));
        checked.unwrap_or_else(|_| panic!("seed {seed}"))
    };
    // The last has a pixel on the beam's edge.
    let merged = (0..count).chain([1049]).filter(is_merged).count() as u64;
    assert!(merged > count * 2 / 3, "only {merged} of {count} were merged");
}

/// A drone's long sweeps, in which Doppler moves a pixel by several cells.
fn a_chirp_on_the_move_is_merged(backend: &Backend) {
    let pulse = |i: usize| Pulse::at([-120.0, 0.04 * i as f64 - 14.0, 90.0]).with_time_s(i as f64 / 100.0);
    let task =
        Task::raw_builder(Waveform::new(Sweep::Fmcw, 5.8e9, 3e8, 1e-2, 3e4), 120.0..=180.0, DVec3::ZERO);
    let task = task.pulses(Vec::from_iter((0..700).map(pulse))).timing(Timing::Continuous);
    let task = task.targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap();
    let (echo, mut settings) = (noise(&task, &mut Rng::with_seed(1)), Settings::default());
    settings.verified_pixels = 40;
    let formation = Case { task, echo, grid: plane([-6.0, 6.0], [-8.0, 8.0], 0.1), settings }
        .check(backend, 1e-3)
        .0
        .formation();
    assert!(
        formation.method == Method::Fast && formation.verification.unwrap().rms_error < 1e-3,
        "{formation:?}"
    );
}

/// It is wider than the largest subimage, and its pulses are so dense that each order of subimage has a level.
fn a_wide_image_has_every_level_and_several_parts(backend: &Backend) {
    let task = spotlight(2500, 32, vec![Target::point(DVec3::ZERO, 1.0)]);
    let (echo, mut settings) = (noise(&task, &mut Rng::with_seed(2)), Settings::default());
    settings.verified_pixels = 200;
    let case = Case { task, echo, grid: plane([0.0, 10.0], [-560.0, 560.0], 0.25), settings };
    let formation = case.image(backend, Method::Fast, 1e-3, &Monitor::default()).formation();
    assert!(
        formation.method == Method::Fast && formation.verification.unwrap().rms_error < 1e-3,
        "{formation:?}"
    );
}

fn auto_merges_only_where_that_pays() {
    for (pulses, side_m, method) in
        [(400, 100.0, Method::Fast), (400, 20.0, Method::Direct), (20, 100.0, Method::Direct)]
    {
        let task = spotlight(pulses, 32, vec![Target::point(DVec3::ZERO, 1.0)]);
        let (echo, grid) = (noise(&task, &mut Rng::with_seed(3)), plane([0.0, side_m], [0.0, side_m], 0.7));
        let image = Case { task, echo, grid, settings: Settings::default() }.image(
            &Backend::Cpu,
            Method::Auto,
            1e-3,
            &Monitor::default(),
        );
        assert_eq!(image.formation().method, method, "{pulses} pulses, {side_m} m");
    }
}

/// For speckle, and for one point, whose error lies on a few pixels that an even draw would miss.
fn verify_estimates_the_whole_image_s_error() {
    let task = spotlight(400, 128, vec![Target::point([21.0, -17.0, 0.0], 1.0)]);
    let echoes =
        [noise(&task, &mut Rng::with_seed(4)), simulate(&task, &Backend::Cpu, &Options::default()).unwrap()];
    for (echo, tolerance) in echoes.into_iter().flat_map(|echo| [(echo.clone(), 1e-3), (echo, 0.03)]) {
        let mut settings = Settings::default();
        settings.verified_pixels = 400;
        let case =
            Case { task: task.clone(), echo, grid: plane([-50.0, 50.0], [-50.0, 50.0], 0.7), settings };
        let (image, error) = case.check(&Backend::Cpu, tolerance);
        let found = image.formation().verification.unwrap();
        assert!(
            found.samples == 400 && (0.75..1.33).contains(&(found.rms_error / error)),
            "{found:?} for {error:e}"
        );
    }
}

/// The image has only the far sidelobes of a target beside it.
fn a_dark_image_gets_advice_that_works() {
    let task = spotlight(400, 128, vec![Target::point([0.0, 70.0, 0.0], 1.0)]);
    let (echo, mut settings) =
        (simulate(&task, &Backend::Cpu, &Options::default()).unwrap(), Settings::default());
    (settings.window, settings.verified_pixels) = (Window::Hamming, 200);
    let warnings = |north_m: f64| {
        let (said, grid) = (Arc::new(Mutex::new(Vec::new())), plane([-20.0, 20.0], [-20.0, north_m], 0.7));
        let list = said.clone();
        let monitor =
            Monitor::default().on_warning(move |warning| list.lock().unwrap().push(warning.to_owned()));
        Case { task: task.clone(), echo: echo.clone(), grid, settings }.image(
            &Backend::Cpu,
            Method::Fast,
            1e-3,
            &monitor,
        );
        said.lock().unwrap().join("\n")
    };
    let said = warnings(20.0);
    assert!(
        said.contains("more than the tolerance") && said.contains("take in the bright targets"),
        "{said}"
    );
    assert_eq!(warnings(80.0), "");
}
