//! Warns when the kinks of unsigned apertures make a large bistatic sum slow.

use super::estimate::on_backend;
use super::laws::phase_centre;
use super::plan::Plan;
use glam::DVec3;
use gpu::rfpc::antenna::{Beam, kind};
use gpu::rfpc::pair::geometry;

/// A sum earns the warning if it would take this long with every pair followed, and if this share of its targets
/// cross a null. Both are choices. A butterfly without kinks is then hundreds of times quicker than that, and with
/// them only tens of times.
const LEAST_PAIRWISE_S: f64 = 60.0;
const LEAST_CROSSING: f64 = 0.25;
/// So many targets are followed through so many pulses.
const SAMPLED_TARGETS: usize = 256;
const SAMPLED_PULSES: usize = 9;

pub(super) fn sidelobe_warning(plan: &Plan) -> Option<String> {
    let (task, laws, count) = (&plan.task, &plan.laws, plan.task.pulse_count());
    let largest = task.sources.iter().max_by_key(|source| source.len())?;
    let pairwise_s = on_backend(plan, largest.len() as f64 * count as f64 * plan.costs.followed_pair);
    let has_kinks = |beam: &Beam| beam.kind == kind::APERTURE && beam.is_signed == 0 && laws.power() == 1;
    let may_gain =
        plan.butterfly.is_some() && laws.physics.geometry == geometry::BISTATIC && !largest.has_velocities();
    if !may_gain || pairwise_s < LEAST_PAIRWISE_S || !laws.beams().any(has_kinks) {
        return None;
    }
    let apcs = (0..SAMPLED_PULSES).map(|i| phase_centre(task, None, i * (count - 1) / (SAMPLED_PULSES - 1)));
    let (apcs, places) = (Vec::from_iter(apcs), largest.sample().ok()?);
    let crosses = |place: &&DVec3| {
        laws.beams().enumerate().filter(|(_, beam)| has_kinks(beam)).any(|(antenna, beam)| {
            let lobe = |index: usize| {
                let pose = apcs[index].pose(antenna);
                let seen = (pose.to_antenna * (**place - pose.position)).normalize();
                [0, 1].map(|axis| (beam.shape[axis] * seen[axis]).trunc())
            };
            (1..SAMPLED_PULSES).any(|index| lobe(index) != lobe(0))
        })
    };
    let sampled = places.iter().step_by(places.len().div_ceil(SAMPLED_TARGETS).max(1));
    (sampled.clone().filter(crosses).count() as f64 > LEAST_CROSSING * sampled.count() as f64).then(|| {
        "between two antennas, an aperture's amplitude has a kink at each null, which makes this scene several times \
         slower; \"signed_sidelobes\": true beside each `aperture` gives the sidelobes their true signs and avoids that"
            .into()
    })
}
