//! Writes a task's pulses as a table that reads back to the same bits.

use crate::files::Output;
use crate::rfpc::model::{Pulse, Task};
use crate::{Error, Result};

impl Task {
    /// Writes the positions, times and axes of the pulses as a .csv table, which a task can name as
    /// its `pulses`.
    pub fn write_track(&self, output: Output) -> Result<()> {
        self.write_track_of(None, false, output)
    }

    /// The same for the receiver of the `channel` with this name, or else the transmitter. With `is_true`, the
    /// positions include the track's errors.
    pub fn write_track_of(&self, channel: Option<&str>, is_true: bool, output: Output) -> Result<()> {
        let receiver = channel.map(|name| self.channel_index(name)).transpose()?;
        let antennas = if is_true { Self::actual } else { Self::reported };
        write(self, output, |pulse| match receiver {
            Some(channel) => antennas(self, channel, pulse).receiver,
            None => antennas(self, 0, pulse).transmitter,
        })
    }

    /// Whether the transmitter, or the receiver of the `channel` with this name, has track errors.
    #[cfg(feature = "cli")]
    pub(crate) fn has_track_errors(&self, channel: Option<&str>) -> Result<bool> {
        let receiver = channel.map(|name| self.channel_index(name)).transpose()?;
        Ok(receiver.map_or(&*self.track, |channel| self.receiver_track(channel)).has_errors())
    }
}

fn write(task: &Task, output: Output, pulse: impl Fn(usize) -> Pulse) -> Result<()> {
    let path = output.path();
    task.check_not_input(path)?;
    output.check_extension("csv")?;
    let pulses = || (0..task.pulse_count()).map(&pulse);
    let timed = pulses().all(|pulse| pulse.time_s.is_some());
    let pointed = pulses().all(|pulse| pulse.axes.is_some());
    let write = || -> csv::Result<()> {
        let mut table = csv::Writer::from_writer(output.file());
        let axes = ["xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"].into_iter().filter(|_| pointed);
        table.write_record(["x", "y", "z"].into_iter().chain(timed.then_some("time_s")).chain(axes))?;
        for pulse in pulses() {
            let axes = pulse.axes.filter(|_| pointed).into_iter().flatten().flat_map(|axis| axis.to_array());
            let cells =
                pulse.position.to_array().into_iter().chain(pulse.time_s.filter(|_| timed)).chain(axes);
            table.write_record(cells.map(|cell| cell.to_string()))?;
        }
        Ok(table.flush()?)
    };
    write().map_err(|error| Error::write(path)(error.into()))?;
    output.finish()
}
