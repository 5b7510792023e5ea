//! Turns the reference's description of a radar and a scene into the library's.

use crate::reference::echo::{self, Beam, Case, Table};
use radiant::DVec3;
use radiant::rfpc::{self, Amplitude, Antenna, Pattern, Pulse, Radar, Reference, Target, Task, TaskBuilder};

pub fn task(case: &Case) -> Task {
    let pulses =
        case.pulses.iter().map(|&(position, axes)| Pulse::at(position).with_axes(axes.map(DVec3::from)));
    let builder =
        builder(case).pulses(Vec::from_iter(pulses)).targets(Vec::from_iter(case.targets.iter().map(target)));
    case.beam
        .iter()
        .fold(builder, |builder, beam| builder.antenna(antenna(beam, case.cutoff_db)))
        .build()
        .unwrap()
}

/// All but the pulses, the targets and the antenna.
pub fn builder(case: &Case) -> TaskBuilder {
    let &Case { start_hz, step_hz, freq_count, power_w, .. } = case;
    let radar = Radar { start_freq_hz: start_hz, step_freq_hz: step_hz, freq_count, power_w };
    let reference = case.reference.map_or_else(|point| Reference::Point(point.into()), Reference::Range);
    let builder = Task::builder(radar, reference)
        .gate_m(case.gate[0]..=case.gate[1])
        .amplitude(if case.field { Amplitude::Field } else { Amplitude::Power });
    (0..)
        .zip(&case.classes)
        .fold(builder, |builder, (class, &coefficients)| builder.class(class, coefficients))
}

pub fn target(target: &echo::Target) -> Target {
    let plain = match target.surface {
        Some((normal, class)) => Target::surface(target.position, normal, class as u32, target.size),
        None => Target::point(target.position, target.size),
    };
    plain.with_phase(target.phase)
}

pub fn antenna(beam: &Beam, cutoff_db: Option<f64>) -> Antenna {
    let antenna = Antenna::new(match beam {
        &Beam::Aperture { length, height } => rfpc::Beam::Aperture { length_m: length, height_m: height },
        &Beam::Sinc { max_db, weight } => rfpc::Beam::Sinc { max_gain_db: max_db, weight },
        Beam::Tables([tx, rx]) => rfpc::Beam::Tables { tx: pattern(tx), rx: pattern(rx) },
    });
    cutoff_db.into_iter().fold(antenna, Antenna::with_cutoff_db)
}

fn pattern(table: &Table) -> Pattern {
    let angle = |[first, last]: [f64; 2], line: usize, lines: usize| {
        first + (last - first) * line as f64 / (lines - 1) as f64
    };
    let mut rows = Vec::new();
    for (i, gains) in table.gains.iter().enumerate() {
        let theta = angle(table.theta, i, table.gains.len());
        rows.extend(
            gains.iter().enumerate().map(|(j, &gain)| [theta, angle(table.phi, j, gains.len()), gain]),
        );
    }
    Pattern::from_rows(&rows).unwrap()
}

/// Axes whose Z points from the antenna to a spot, and whose X is near `along`.
pub fn pointing(antenna: DVec3, spot: DVec3, along: DVec3) -> [[f64; 3]; 3] {
    let z = (spot - antenna).normalize();
    let y = z.cross(along).normalize();
    [y.cross(z), y, z].map(Into::into)
}
