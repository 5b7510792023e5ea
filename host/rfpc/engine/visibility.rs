//! Finds the targets that some pulses cannot see, from their box alone, so that they need never be made.

use super::chunk::Chunk;
use super::division::TileList;
use super::division::quarters;
use super::fast::subaperture;
use super::laws::Laws;
use glam::{DVec2, DVec3};
use gpu::rfpc::antenna::{Beam, kind};
use gpu::rfpc::pair::{PhaseCentre, Physics, geometry};
use gpu::rfpc::variation::{Levels, Variation};

/// The beam is bounded over so many pulses at a time. Fewer would give a tighter bound, and take longer.
const PULSES_AT_ONCE: usize = 128;

/// A square of at most so many tiles that is seen at all is taken whole.
const TILES_AT_ONCE: usize = 16;

/// Whether anything can be cut off: by the gate, by the antenna's cutoff, or by the end of its table.
fn can_be_dark(laws: &Laws) -> bool {
    let Physics { near_m, far_m, joint_cutoff, .. } = laws.physics;
    let has_edge = |beam: &Beam| beam.cutoff > 0.0 || beam.kind >= kind::TABLE;
    near_m > 0.0 || far_m < f64::MAX || joint_cutoff > 0.0 || laws.beams().any(has_edge)
}

/// Whether a box certainly adds nothing at any of these pulses.
pub(super) fn is_dark(laws: &Laws, apcs: &[PhaseCentre], targets: &Chunk) -> bool {
    let is_gated = |apc: &PhaseCentre| is_gated(&laws.physics, apc, targets);
    can_be_dark(laws)
        && apcs.chunks(PULSES_AT_ONCE).all(|apcs| {
            apcs.iter().all(is_gated) || (laws.has_beam() && is_outside_beam(laws, apcs, targets))
        })
}

fn is_gated(physics: &Physics, apc: &PhaseCentre, targets: &Chunk) -> bool {
    let (centre, half) = (targets.centre(), (targets.high - targets.low) / 2.0);
    let ranges_m =
        |from: DVec3| DVec2::new(targets.nearest_m2(from).sqrt(), ((from - centre).abs() + half).length());
    let mut both_m = ranges_m(apc.position);
    if physics.geometry != geometry::MONOSTATIC {
        let receiver = apc.pose(1).position;
        let flown_m = subaperture::arrivals(apc, targets)
            .map(|(arrival, _)| arrival.distance(receiver))
            .fold(0.0, f64::max);
        both_m = both_m.midpoint(ranges_m(receiver) + DVec2::new(-flown_m, flown_m));
    }
    // The 1e-9 is a margin for rounding.
    both_m.y * (1.0 + 1e-9) < physics.near_m || both_m.x * (1.0 - 1e-9) > physics.far_m
}

fn is_outside_beam(laws: &Laws, apcs: &[PhaseCentre], targets: &Chunk) -> bool {
    let (physics, patterns, half) = (&laws.physics, laws.gain.patterns(), (targets.high - targets.low) / 2.0);
    // The direction of the box in an antenna's axes, and how far from that any of its points is ever seen.
    let sight = |antenna: usize| {
        let bounds = subaperture::around(apcs, antenna);
        let (look, distance_m) = (targets.centre() - bounds.origin).normalize_and_length();
        // Across the box, a component of the direction moves by its slope at the centre, and a remainder.
        let nearest_m = targets.nearest_m2(bounds.origin).sqrt();
        let across = DVec3::from([0, 1, 2].map(|i| {
            let axis = bounds.to_antenna.row(i);
            (axis - axis.dot(look) * look).abs().dot(half) / distance_m
                + axis.length() * (half / nearest_m).length_squared()
        }));
        let drift =
            subaperture::beam_drift(&bounds, targets, apcs.iter().map(|apc| apc.pose(antenna))) + across;
        drift.is_finite().then(|| ((bounds.to_antenna * look).as_vec3(), drift.as_vec3()))
    };
    if physics.geometry != geometry::BISTATIC {
        return sight(0)
            .is_some_and(|(seen, drift)| physics.beam.variation(patterns, seen, drift) == Variation::Zero);
    }
    let levels = |antenna: usize, beam: &Beam| {
        sight(antenna).map_or(Levels::ABRUPT, |(seen, drift)| beam.levels_of_two(patterns, seen, drift, true))
    };
    levels(0, &physics.beam).and(levels(1, &physics.receiver)).variation(physics.joint_cutoff_f32())
        == Variation::Zero
}

/// Appends the numbers of those tiles that the pulses may see. It descends the quadtree, so a large square
/// that is dark costs one test.
pub(super) fn visible_tiles(laws: &Laws, apcs: &[PhaseCentre], list: TileList, visible: &mut Vec<u32>) {
    if !can_be_dark(laws) {
        visible.extend(list.numbers);
    } else if is_dark(laws, apcs, &list.summary(laws)) {
    } else if list.numbers.len() <= TILES_AT_ONCE {
        visible.extend(list.numbers);
    } else {
        quarters(list).for_each(|quarter| visible_tiles(laws, apcs, quarter, visible));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rfpc::engine::laws::phase_centre;
    use crate::rfpc::{Antenna, Beam, Pattern, Pulse, Radar, Reference, Target, Task};
    use bytemuck::Zeroable;
    use gpu::rfpc::pair::Scatterer;

    #[test]
    fn a_box_that_is_dark_has_no_point_that_is_lit() {
        let (rng, mut dark) = (&mut fastrand::Rng::with_seed(2), 0);
        let radar = Radar { start_freq_hz: 3e9, step_freq_hz: 1e6, freq_count: 4, power_w: 1.0 };
        let rows = [0.0, 5.0, 10.0].map(|theta| [0.0, 360.0].map(|phi| [theta, phi, 11.0 - theta]));
        let table = || Pattern::from_rows(rows.as_flattened()).unwrap();
        let beams = [
            Beam::Aperture { length_m: 2.0, height_m: 0.5 },
            Beam::Sinc { max_gain_db: 20.0, weight: 15.0 },
            Beam::Tables { tx: table(), rx: table() },
        ];
        for trial in 0..600 {
            let (cutoff_db, far_m, count) =
                (-10.0 - 40.0 * rng.f64(), 800.0 + 2000.0 * rng.f64(), rng.usize(1..300));
            let mut point = || DVec3::from([(); 3].map(|()| 2.0 * rng.f64() - 1.0));
            let (step, skew) = (0.3 * point(), 0.01 * point());
            let pulses = (0..count)
                .map(|i| Pulse::at(step * i as f64).with_axes([DVec3::X + skew, DVec3::Y, DVec3::Z]));
            let antenna = Antenna::new(beams[trial % 3].clone()).with_cutoff_db(cutoff_db);
            let builder =
                Task::builder(radar, Reference::Range(1.0)).pulses(Vec::from_iter(pulses)).antenna(antenna);
            let task = builder.gate_m(700.0..=far_m).targets([Target::point([1.0; 3], 1.0)]).build().unwrap();
            let (laws, apcs) = (
                Laws::new(&task, 1e-5).unwrap(),
                Vec::from_iter((0..count).map(|i| phase_centre(&task, None, i))),
            );

            let (centre, half) = (500.0 * point() + 1000.0 * DVec3::Z, 100.0 * point().abs());
            let chunk =
                Chunk { live: 1, low: centre - half, high: centre + half, brightest: 1.0, ..Chunk::EMPTY };
            if is_dark(&laws, &apcs, &chunk) {
                dark += 1;
                let physics = chunk.physics(&laws, &apcs);
                for position in chunk.corners().into_iter().chain((0..20).map(|_| centre + half * point())) {
                    let target = Scatterer { position, weight: 1.0, ..Scatterer::zeroed() };
                    assert!(
                        apcs.iter()
                            .all(|apc| laws.scene(&physics).range_and_amplitude(apc, &target).1 == 0.0),
                        "trial {trial}"
                    );
                }
            }
        }
        assert!((150..450).contains(&dark), "{dark}");
    }
}
