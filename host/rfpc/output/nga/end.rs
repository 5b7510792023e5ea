//! The antennas of a collection, and their frames.
//!
//! A frame's Z is the boresight, its X the part of the task's X that is at right angles to that, and its Y is Z x X.

use super::collection::Collection;
use super::main_lobe::MainLobe;
use crate::rfpc::gain::Lobe;
use crate::rfpc::model::{Antenna, Beam, Pulse, Task, Track};
use glam::{DMat3, DQuat, DVec3};

/// An antenna of the collection. A receiver is known by a channel that has it.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Transmitter,
    Receiver(usize),
}

impl End {
    /// The transmitter and then each receiver, by its first channel; and the place of each channel's among those.
    pub fn all(task: &Task) -> (Vec<Self>, Vec<usize>) {
        let place = |channel| {
            1 + task.receivers().take_while(|&first| first < task.first_with_receiver_of(channel)).count()
        };
        let ends = std::iter::once(Self::Transmitter).chain(task.receivers().map(Self::Receiver));
        (ends.collect(), (0..task.channel_count()).map(place).collect())
    }

    /// Channels count from 1 here.
    pub fn id(self) -> String {
        match self {
            Self::Transmitter => "Tx".into(),
            Self::Receiver(channel) => format!("Rcv{}", channel + 1),
        }
    }

    pub fn antenna(self, task: &Task) -> Option<&Antenna> {
        match self {
            Self::Transmitter => task.antenna.as_ref(),
            Self::Receiver(channel) => task.receiver_antenna(channel),
        }
    }

    fn track(self, task: &Task) -> &dyn Track {
        match self {
            Self::Transmitter => &*task.track,
            Self::Receiver(channel) => task.receiver_track(channel),
        }
    }

    pub fn has_axes(self, task: &Task, pulse: usize) -> bool {
        usable_axes(&self.track(task).pulse(pulse)).is_some()
    }

    /// The matrix that turns a direction in the frame into the task's antenna axes. Those need not be at right
    /// angles, and their angles at the middle pulse serve for all.
    fn frame_to_axes(self, collection: &Collection) -> DMat3 {
        let middle = self.track(&collection.task).pulse(collection.reference_pulse());
        usable_axes(&middle).map_or(DMat3::IDENTITY, |axes| axes.inverse() * square(axes))
    }

    /// The phase centre in the frame, whose origin is the antenna's place before its offset.
    pub fn centre_m(self, collection: &Collection) -> DVec3 {
        let offset_m = match self {
            Self::Transmitter => DVec3::ZERO,
            Self::Receiver(channel) => collection.task.channels[channel].offset_m,
        };
        self.frame_to_axes(collection).inverse() * offset_m
    }

    /// `None` if the gain is the same everywhere.
    pub fn main_lobe(self, collection: &Collection) -> Option<MainLobe> {
        let task = &collection.task;
        let lobe = match self {
            Self::Transmitter => Lobe::sending(task),
            Self::Receiver(channel) => Lobe::receiving(task, channel),
        };
        let table = match &self.antenna(task)?.beam {
            Beam::Tables { tx, rx } => Some(if self == Self::Transmitter { tx } else { rx }),
            _ => None,
        };
        Some(MainLobe::new(lobe?, table, self.frame_to_axes(collection)))
    }

    /// The Earth-fixed axes of the frame at a pulse, for a file that puts the antenna at `position`. Those of pulses
    /// with no axes are east, north and up.
    pub fn frame(self, collection: &Collection, pulse: usize, position: DVec3) -> DMat3 {
        let task = &collection.task;
        let axes =
            |pulse: &Pulse| collection.frame.axes() * usable_axes(pulse).map_or(DMat3::IDENTITY, square);
        let Self::Receiver(channel) = self else { return axes(&task.track.pulse(pulse)) };
        // The echo has the receiver's gain as the pulse leaves. So that the file gives that gain from where the
        // echo arrives, the frame turns as the line of sight does in between.
        let receiver = task.reported(channel, pulse).receiver;
        let [from, to] = [collection.frame.to_ecef(receiver.position), position]
            .map(|position| (collection.scene_ecef - position).normalize_or_zero());
        DMat3::from_quat(DQuat::from_scaled_axis(from.cross(to))) * axes(&receiver)
    }
}

/// A pulse's unit axes. Without an antenna they may be missing, or singular.
pub fn usable_axes(pulse: &Pulse) -> Option<DMat3> {
    pulse.unit_axes().filter(|_| pulse.check(true).is_ok())
}

/// The frame of the module's header.
fn square(axes: DMat3) -> DMat3 {
    let x = axes.x_axis.reject_from(axes.z_axis).normalize();
    DMat3::from_cols(x, axes.z_axis.cross(x), axes.z_axis)
}
