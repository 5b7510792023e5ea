//! Puts the antennas of one pulse into the form that the kernels read.
//!
//! A rigid body is simulated in its own frame, where its targets stand still and the antennas move by the
//! inverse of its motion. So the kernels, the bins and the butterflies serve it as they are.

use crate::rfpc::model::{Antenna, Antennas, LIGHT_M_PER_S, Pulse, RigidMotion, Task};
use bytemuck::Zeroable;
use glam::{DMat3, DVec3};
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::trip::{Pose, Reception, Twist, kind};

/// The antennas at one pulse of a task with one channel, as a source with this motion sees them.
pub fn phase_centre(task: &Task, motion: Option<&RigidMotion>, index: usize) -> PhaseCentre {
    let actual @ Antennas { transmitter, receiver, course } = task.actual(0, index);
    let has_errors = task.track.has_errors() || task.receiver_track(0).has_errors();
    let reference_m = task.reference.range_m(|| if has_errors { task.reported(0, index) } else { actual });
    let pose = |pulse: Pulse, antenna: Option<&Antenna>| Pose {
        position: pulse.position,
        to_antenna: pulse.direction_in_axes(antenna.is_some()),
    };
    let (Pose { position, to_antenna }, sent_s) =
        (pose(transmitter, task.antenna.as_ref()), transmitter.time_s.unwrap_or_default());
    let mut reception = Reception { time_s: sent_s, ..Reception::zeroed() };
    if course.is_some() || !task.channels[0].is_monostatic() {
        (reception.kind, reception.receiver) = (kind::STILL, pose(receiver, task.receiver_antenna(0)));
    }
    if let Some(course) = course {
        let middle = motion.map_or(task.middle, |motion| motion.at(sent_s).to_world(motion.middle));
        let time_s = sent_s + middle.distance(position) / LIGHT_M_PER_S;
        let (slope, bend) =
            (course.velocity / LIGHT_M_PER_S, course.acceleration / (2.0 * LIGHT_M_PER_S.powi(2)));
        reception = Reception {
            kind: kind::IN_FLIGHT,
            arrival: [course.position, slope, bend],
            path_m: course.time_s * LIGHT_M_PER_S,
            time_s,
            outward_m: (time_s - sent_s) * LIGHT_M_PER_S,
            ..reception
        };
    }
    let apc = PhaseCentre { position, reference_m, to_antenna, reception };
    motion.map_or(apc, |motion| in_body_frame(apc, motion))
}

fn in_body_frame(apc: PhaseCentre, motion: &RigidMotion) -> PhaseCentre {
    let Reception { receiver, arrival: [arrival, slope, bend], time_s, .. } = apc.reception;
    let placement = motion.at(time_s);
    let turn = |vector: DVec3| placement.rotation.inverse() * vector;
    let moved = |pose: Pose| Pose {
        position: placement.to_body(pose.position),
        to_antenna: pose.to_antenna * DMat3::from_quat(placement.rotation),
    };
    let (Pose { position, to_antenna }, [velocity, spin]) =
        (moved(apc.pose(0)), motion.rates(time_s).map(turn));
    let reception = Reception {
        receiver: moved(receiver),
        arrival: [placement.to_body(arrival), turn(slope), turn(bend)],
        twist: Twist { pivot: motion.pivot, velocity, spin },
        ..apc.reception
    };
    PhaseCentre { position, to_antenna, reception, ..apc }
}
