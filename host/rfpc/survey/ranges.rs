//! Finds the nearest and the farthest of the targets that one pulse sees, while asking about few of them.

use super::interval::Interval;
use super::sampling::box_around;
use crate::rfpc::gain::{SWATH_LEVEL, View};
use glam::DVec3;

/// So many targets are passed over together if none of them can lie beyond those found so far. It is tuned.
const GROUP_LEN: usize = 32;

/// Some targets, and the least and the greatest corner of the box around them.
pub(super) type Group<'a> = (&'a [DVec3], [DVec3; 2]);

pub(super) fn grouped(targets: &[DVec3]) -> Vec<Group<'_>> {
    targets.chunks(GROUP_LEN).map(|group| (group, box_around(group))).collect()
}

/// The ranges of the targets whose `level` is that of the swath.
pub(super) fn seen_ranges_m<'a>(
    view: &View<'a>,
    groups: &[Group],
    level: fn(&View<'a>, DVec3) -> f64,
) -> Interval {
    let with_bounds = |&(group, corners)| (group, bounds_m(view, |antenna| box_squares(corners, antenna)));
    let groups = Vec::from_iter(groups.iter().map(with_bounds));
    let nearest = groups.iter().min_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    let farthest = groups.iter().max_by(|a, b| a.1[1].total_cmp(&b.1[1]));
    let mut found = Interval::EMPTY;
    for &(group, of_box_m) in nearest.into_iter().chain(farthest).chain(&groups) {
        let is_known = |bounds_m: [f64; 2]| bounds_m.into_iter().all(|range_m| found.contains(range_m));
        // A box says little about targets that are in no order.
        if is_known(of_box_m) || is_known(bounds_m(view, |antenna| squares(group, antenna))) {
            continue;
        }
        for &target in group {
            let range_m = view.range_m(target);
            if !found.contains(range_m) && level(view, target) >= SWATH_LEVEL {
                found = found.join(Interval::from_iter([range_m]));
            }
        }
    }
    found
}

/// No range of a group is less than the first, or greater than the second. `squares` gives the same for the squares of its
/// distances from an antenna.
fn bounds_m(view: &View, squares: impl Fn(DVec3) -> [f64; 2]) -> [f64; 2] {
    let antennas = &view.antennas;
    if antennas.course.is_some() {
        // Each target has a place of its own for the receiver.
        return [0.0, f64::INFINITY];
    }
    let (from, to) = (antennas.transmitter.position, antennas.receiver.position);
    let outward_m = squares(from).map(f64::sqrt);
    let back_m = if to == from { outward_m } else { squares(to).map(f64::sqrt) };
    [0, 1].map(|end| outward_m[end].midpoint(back_m[end]))
}

fn box_squares([low, high]: [DVec3; 2], antenna: DVec3) -> [f64; 2] {
    let (below, above) = (low - antenna, antenna - high);
    [below.max(above).max(DVec3::ZERO), below.min(above)].map(DVec3::length_squared)
}

fn squares(group: &[DVec3], antenna: DVec3) -> [f64; 2] {
    // The bits of numbers that are not negative are in their order, and are quicker to compare.
    let squares = group.iter().map(|target| target.distance_squared(antenna).to_bits());
    let ends = squares.fold([u64::MAX, 0], |[least, most], square| [least.min(square), most.max(square)]);
    ends.map(f64::from_bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rfpc::gain::Beams;
    use crate::rfpc::{Channel, Line, Radar, Reference, Target, Task, Timing};

    #[test]
    fn the_ranges_are_those_of_a_search_through_every_target() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let radar = Radar { start_freq_hz: 1e9, step_freq_hz: 1e6, freq_count: 8, power_w: 1.0 };
            let line = |x: f64| Line::centred_on([x, 0.0, 500.0], [0.0, 100.0, 0.0]);
            let mut builder = Task::builder(radar, Reference::Point(DVec3::ZERO))
                .path(line(-900.0), 3, 100.0)
                .gate_m(900.0 + 100.0 * rng.f64()..=1050.0 + 100.0 * rng.f64())
                .timing(if rng.bool() { Timing::Continuous } else { Timing::StopAndGo })
                .targets([Target::point(DVec3::ZERO, 1.0)]);
            if rng.bool() {
                builder = builder.channel(Channel::new("other").with_path(line(850.0), None));
            }
            let task = builder.build().unwrap();
            let mut targets = Vec::from_iter(
                (0..rng.usize(0..500)).map(|_| 200.0 * DVec3::new(rng.f64(), rng.f64(), 0.0) - 100.0),
            );
            if rng.bool() {
                targets.sort_by(|a, b| a.x.total_cmp(&b.x));
            }
            let beams = Beams::of(&task, 0);
            let view = beams.view(&task, 1);
            let seen = targets.iter().filter(|&&target| view.level(target) >= SWATH_LEVEL);
            let expected: Interval = seen.map(|&target| view.range_m(target)).collect();
            assert_eq!(seen_ranges_m(&view, &grouped(&targets), View::level).ends(), expected.ends());
        }
    }
}
