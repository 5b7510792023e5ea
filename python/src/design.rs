//! `radiant.design`.

use crate::document::Document;
use crate::flags::{Choice, parse};
use crate::session::Session;
use crate::work::run;
use pyo3::prelude::*;
use radiant::Output;
use radiant::face::design::{check_output, mission, summary, write};
use radiant::rfpc::focus::{Settings, Window};
use radiant::rfpc::{Mission, Performance};
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Deserialize)]
struct Flags {
    channel: Option<String>,
    window: Choice<Window>,
    beam: Option<f64>,
    class_: Option<u32>,
}

#[pyclass(frozen, module = "radiant._native")]
pub struct Design {
    found: Arc<(Mission, Performance)>,
    #[pyo3(get)]
    summary: String,
}

#[pyfunction]
pub fn design(
    session: &Session,
    watcher: &Bound<PyAny>,
    task: &Document,
    repeat: Option<&Document>,
    flags: &str,
) -> PyResult<Design> {
    let (Flags { channel, window, beam, class_ }, mut settings) = (parse(flags)?, Settings::default());
    (settings.window, settings.beam_deg) = (window.0, beam);
    let (task, repeat) = (task.0.clone(), repeat.map(|repeat| repeat.0.clone()));
    run(session, watcher, "steps", move |context| {
        let mission = mission(&task, repeat.as_ref(), channel.as_deref(), class_)?;
        let performance = mission.performance(&settings)?;
        performance.warnings.iter().for_each(|warning| context.monitor.warn(warning));
        Ok(Design {
            summary: summary(&performance, &[]).to_string(),
            found: Arc::new((mission, performance)),
        })
    })
}

#[pymethods]
impl Design {
    fn save(&self, session: &Session, watcher: &Bound<PyAny>, path: PathBuf) -> PyResult<()> {
        let found = self.found.clone();
        run(session, watcher, "steps", move |_| {
            check_output(&path, &found.0).and_then(|()| write(&found.1, Output::create(&path)?))
        })
    }
}
