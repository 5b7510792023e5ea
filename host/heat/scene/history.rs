//! A transient run to its end, with its probes and flows recorded as a table.

use super::Conduction;
use crate::error::require;
use crate::files::Output;
use crate::{Error, Monitor, Result};
use std::fs::File;

impl Conduction {
    /// Takes every step that is left. `monitor` is told of progress in steps, and can cancel the run
    /// between two of them. A steady state has no steps.
    ///
    /// Each of `histories` becomes a CSV file, with a row for the present moment and one for each
    /// step. Its columns are `time_s`, `temperature NAME` for each probe, and
    /// `heat_flow_w_per_m NAME` for each flow, or `heat_flow_w NAME` in three dimensions. Pass `None` to record nothing.
    pub fn run(&mut self, histories: impl IntoIterator<Item = Output>, monitor: &Monitor) -> Result<()> {
        let outputs: Vec<Output> = histories.into_iter().collect();
        require!(
            outputs.is_empty() || self.time_s().is_some(),
            "a steady state has no history: start from `Conduction::transient`"
        );
        outputs.iter().try_for_each(|output| output.check_extension("csv"))?;
        let mut tables =
            outputs.iter().map(|output| History::new(output, self)).collect::<Result<Vec<_>>>()?;
        let steps = self.steps_left();
        monitor.progress(0, steps);
        for done in 1..=steps {
            monitor.check()?;
            self.step()?;
            tables.iter_mut().try_for_each(|table| table.record(self))?;
            monitor.progress(done, steps);
        }
        tables.into_iter().try_for_each(History::flush)?;
        outputs.into_iter().try_for_each(Output::finish)
    }
}

struct History<'a> {
    output: &'a Output,
    writer: csv::Writer<&'a File>,
}

impl<'a> History<'a> {
    /// Writes the headings and the first row.
    fn new(output: &'a Output, conduction: &Conduction) -> Result<Self> {
        let mut history = Self { output, writer: csv::Writer::from_writer(output.file()) };
        // A heading starts with our own word, so a spreadsheet never takes a name for a formula.
        let scene = conduction.scene();
        let flow = if scene.is_3d { "heat_flow_w" } else { "heat_flow_w_per_m" };
        let probes = scene.probes.keys().map(|name| format!("temperature {name}"));
        let flows = conduction.flows().into_keys().map(|name| format!("{flow} {name}"));
        history.write(["time_s".into()].into_iter().chain(probes).chain(flows))?;
        history.record(conduction)?;
        Ok(history)
    }

    fn record(&mut self, conduction: &Conduction) -> Result<()> {
        let values = conduction.probes().chain(conduction.flows().into_values());
        self.write(conduction.time_s().into_iter().chain(values).map(|number| format!("{number:?}")))
    }

    fn write(&mut self, row: impl Iterator<Item = String>) -> Result<()> {
        self.writer.write_record(row).map_err(|error| Error::write(self.output.path())(error.into()))
    }

    fn flush(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::write(self.output.path()))
    }
}
