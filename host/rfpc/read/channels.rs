//! Reads the `channels` of a task file. `docs/channels.md` describes them.

use super::antenna::AntennaEntry;
use super::pulses::PulsesEntry;
use crate::Result;
use crate::rfpc::channel::receiver_track;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Polarisation, ReceiveChannel};
use schemars::JsonSchema;
use serde::Deserialize;

/// What one receiver takes in one polarisation.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a `name`")]
pub struct ChannelEntry {
    /// The channel's name in the outputs.
    name: String,
    /// The default is the transmitter's own antenna.
    receiver: Option<ReceiverEntry>,
    /// What is transmitted, and then what is received.
    polarisation: Option<Polarisation>,
}

/// How a receiver differs from the transmitter.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `offset_m`, `pulses` or `antenna`")]
struct ReceiverEntry {
    /// Its place along the antenna's axes X, Y and Z.
    #[serde(default)]
    offset_m: [f64; 3],
    /// Where it is as each pulse leaves. A path takes the transmitter's `count` and `prf_hz` by default.
    pulses: Option<PulsesEntry>,
    antenna: Option<AntennaEntry>,
}

impl ChannelEntry {
    /// Adds it to a draft that has the transmitter's pulses. `prf_hz` is theirs, if they are on a path.
    pub fn add_to(self, draft: &mut Draft, prf_hz: Option<f64>) -> Result<()> {
        let Self { name, receiver, polarisation } = self;
        let ReceiverEntry { offset_m, pulses, antenna } = receiver.unwrap_or_default();
        let antenna = antenna.map(|antenna| antenna.read(draft)).transpose();
        let (antenna, count) =
            (antenna.map_err(|error| error.at("receiver: antenna"))?, draft.task.pulse_count());
        let track = pulses.map(|pulses| {
            receiver_track(draft, antenna.as_ref(), |draft| pulses.by_default(count, prf_hz).add_to(draft))
        });
        let track = track.transpose().map_err(|error| error.at("receiver"))?;
        draft.add_channel(ReceiveChannel { name, offset_m: offset_m.into(), track, antenna, polarisation });
        Ok(())
    }
}
