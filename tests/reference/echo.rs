//! The echo, term by term in f64, as docs/task.md defines it.

use num_complex::{Complex32, Complex64};
use std::f64::consts::PI;

pub const LIGHT: f64 = 299_792_458.0;

pub type V = [f64; 3];

#[derive(Clone)]
pub struct Case {
    pub start_hz: f64,
    pub step_hz: f64,
    pub freq_count: usize,
    pub power_w: f64,
    /// A range, or else a point.
    pub reference: Result<f64, V>,
    pub gate: [f64; 2],
    pub field: bool,
    pub beam: Option<Beam>,
    pub cutoff_db: Option<f64>,
    pub classes: Vec<[f64; 6]>,
    /// Each with its X, Y and Z axes.
    pub pulses: Vec<(V, [V; 3])>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub position: V,
    pub size: f64,
    pub phase: f64,
    /// The normal and the class.
    pub surface: Option<(V, usize)>,
}

#[derive(Clone, Debug)]
pub enum Beam {
    Aperture { length: f64, height: f64 },
    Sinc { max_db: f64, weight: f64 },
    Tables([Table; 2]),
}

/// `gains[theta][phi]`, evenly spaced between the two ends of each angle, in degrees.
#[derive(Clone, Debug)]
pub struct Table {
    pub theta: [f64; 2],
    pub phi: [f64; 2],
    pub gains: Vec<Vec<f64>>,
}

fn minus(a: V, b: V) -> V {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: V, b: V) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: V, b: V) -> V {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

fn length(a: V) -> f64 {
    dot(a, a).sqrt()
}

fn unit(a: V) -> V {
    a.map(|x| x / length(a))
}

/// A ray's direction in some axes, by Cramer's rule.
fn in_axes(axes: [V; 3], ray: V) -> V {
    let [a, b, c] = axes.map(unit);
    let volume = dot(a, cross(b, c));
    unit([cross(b, c), cross(c, a), cross(a, b)].map(|side| dot(ray, side) / volume))
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { x.sin() / x }
}

impl Table {
    fn gain(&self, theta: f64, phi: f64) -> f64 {
        let on_grid = |phi: &f64| (self.phi[0]..=self.phi[1]).contains(phi);
        let Some(phi) = [phi, phi + 360.0, phi - 360.0].into_iter().find(on_grid) else { return 0.0 };
        if theta < self.theta[0] || theta > self.theta[1] || theta > 90.0 {
            return 0.0;
        }
        let locate = |angle: f64, [first, last]: [f64; 2], lines: usize| {
            let place = (angle - first) / (last - first) * (lines - 1) as f64;
            let line = (place as usize).min(lines - 2);
            (line, place - line as f64)
        };
        let (i, a) = locate(theta, self.theta, self.gains.len());
        let (j, b) = locate(phi, self.phi, self.gains[0].len());
        let g = &self.gains;
        (1.0 - a) * ((1.0 - b) * g[i][j] + b * g[i][j + 1])
            + a * ((1.0 - b) * g[i + 1][j] + b * g[i + 1][j + 1])
    }

    fn peak(&self) -> f64 {
        self.gains.iter().flatten().fold(0.0, |peak, &gain| gain.max(peak))
    }
}

impl Case {
    fn wavelength(&self) -> f64 {
        LIGHT / (self.start_hz + self.step_hz * (self.freq_count - 1) as f64 / 2.0)
    }

    /// The nulls of an aperture that lie between its boresight and a ray.
    pub fn nulls(&self, axes: [V; 3], ray: V) -> f64 {
        let (Some(Beam::Aperture { length, height }), [x, y, _]) = (&self.beam, in_axes(axes, ray)) else {
            return 0.0;
        };
        (length * x / self.wavelength()).abs().floor() + (height * y / self.wavelength()).abs().floor()
    }

    fn gain(&self, axes: [V; 3], ray: V) -> f64 {
        let (gain, peak) = self.gain_and_peak(axes, ray);
        if self.beam.is_some() && self.cutoff_db.is_some_and(|db| gain < peak * 10f64.powf(db / 10.0)) {
            0.0
        } else {
            gain
        }
    }

    pub fn gain_and_peak(&self, axes: [V; 3], ray: V) -> (f64, f64) {
        let Some(beam) = &self.beam else { return (1.0, 1.0) };
        let [x, y, z] = in_axes(axes, ray);
        let (theta, phi) = (x.hypot(y).atan2(z), y.atan2(x));
        match beam {
            Beam::Aperture { length, height } => {
                let peak = 4.0 * PI * length * height / self.wavelength().powi(2);
                let field =
                    sinc(PI * length * x / self.wavelength()) * sinc(PI * height * y / self.wavelength());
                (if z > 0.0 { (peak * field * field).powi(2) } else { 0.0 }, peak * peak)
            }
            Beam::Sinc { max_db, weight } => {
                (10f64.powf(2.0 * max_db * sinc(weight * theta) / 10.0), 10f64.powf(2.0 * max_db / 10.0))
            }
            Beam::Tables([tx, rx]) => {
                let (theta, phi) = (theta.to_degrees(), phi.to_degrees());
                (tx.gain(theta, phi) * rx.gain(theta, phi), tx.peak() * rx.peak())
            }
        }
    }

    pub fn amplitude(&self, pulse: usize, target: &Target) -> f64 {
        let (antenna, axes) = self.pulses[pulse];
        let ray = minus(target.position, antenna);
        let range = length(ray);
        if range < self.gate[0] || range > self.gate[1] {
            return 0.0;
        }
        let mut sigma = target.size;
        if let Some((normal, class)) = target.surface {
            let (p, theta) = (self.classes[class], length(cross(ray, normal)).atan2(-dot(ray, normal)));
            if length(normal) <= 1e-3 || theta >= PI / 2.0 || p == [0.0; 6] {
                return 0.0;
            }
            sigma *=
                10f64.powf((p[0] + p[1] * (-p[2] * theta).exp() + p[3] * (p[4] * theta + p[5]).cos()) / 10.0);
        }
        let common = self.gain(axes, ray) * self.power_w * sigma / range.powi(4);
        match self.field {
            true => (common * self.wavelength().powi(2) / (4.0 * PI).powi(3)).sqrt(),
            false => common / (4.0 * PI).powi(2),
        }
    }

    /// A pulse at every `stride`-th frequency.
    pub fn pulse(&self, pulse: usize, stride: usize) -> Exact {
        let antenna = self.pulses[pulse].0;
        let reference = self.reference.unwrap_or_else(|point| length(minus(point, antenna)));
        let term = |target: &Target| {
            (self.amplitude(pulse, target), target.phase, length(minus(target.position, antenna)) - reference)
        };
        self.row(self.targets.iter().map(term), stride)
    }

    /// The sum of some terms, each with its amplitude, its own phase and its range beyond the reference.
    pub fn row(&self, terms: impl Iterator<Item = (f64, f64, f64)>, stride: usize) -> Exact {
        let (mut row, mut squares) = (vec![Complex64::ZERO; self.freq_count.div_ceil(stride)], 0.0);
        for (amplitude, phase, beyond) in terms.filter(|term| term.0 != 0.0) {
            squares += amplitude * amplitude;
            let rad_per_hz = -4.0 * PI * beyond / LIGHT;
            let mut term = Complex64::from_polar(amplitude, phase + rad_per_hz * self.start_hz);
            let step = Complex64::cis(rad_per_hz * self.step_hz * stride as f64);
            for sample in &mut row {
                *sample += term;
                term *= step;
            }
        }
        Exact { row, stride, squares }
    }
}

/// Every `stride`-th sample of a pulse, and the sum of its squared amplitudes.
pub struct Exact {
    row: Vec<Complex64>,
    stride: usize,
    squares: f64,
}

impl Exact {
    /// The error of a whole row.
    pub fn error(&self, found: &[Complex32]) -> f64 {
        let found = found.iter().step_by(self.stride).map(|z| Complex64::new(z.re.into(), z.im.into()));
        let distance: f64 = found.zip(&self.row).map(|(found, exact)| (found - exact).norm_sqr()).sum();
        let norm: f64 = self.row.iter().map(|z| z.norm_sqr()).sum();
        if distance == 0.0 { 0.0 } else { (distance / norm.max(self.row.len() as f64 * self.squares)).sqrt() }
    }
}
