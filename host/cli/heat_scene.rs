//! `radiant heat --scene`.

use super::console::notice;
use super::heat_args::{Args, SceneArgs};
use super::heat_summary::print_summary;
use super::viewer;
use super::watch::Watch;
use crate::face::heat::{SceneSummary, Study, Wishes, check_name, write_scene};
use crate::heat::{Scene, Style};
use crate::{Result, files};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub fn run(path: &Path, args: &Args) -> Result<()> {
    let SceneArgs { cell: cell_m, accuracy, slice: ref slices, refine: refines, .. } = args.section;
    let study =
        Study::new(Scene::load(path)?, Wishes { cell_m, accuracy, slices, refines, is_steady: args.steady })?;
    let paths = output_paths(args, study.is_transient, &study.scene)?;
    let outputs = paths.iter().map(super::outputs::create).collect::<Result<Vec<_>>>()?;
    let (histories, outputs): (Vec<_>, Vec<_>) =
        outputs.into_iter().partition(|output| files::extension(output.path()) == "csv");
    let style = args.picture.style(Style::SCENE)?;
    let viewer = viewer::open_if(args.window, study.scene.picture_size())?;
    let mut backend = args.backend.open_for(viewer.as_ref())?;

    let (clock, before, mut conduction) = args.backend.start(&mut backend, |backend| {
        let clock = Instant::now();
        let started = study.start(backend, args.tolerance, &Watch::new("steps").monitor);
        started
            .map(|(before, conduction)| (clock, before, conduction))
            .map_err(|error| error.at(path.display()))
    })?;
    let warn = |warnings: &[String]| warnings.iter().inspect(|warning| notice!("warning: {warning}")).count();
    let said = warn(conduction.warnings());
    match viewer {
        #[cfg(feature = "window")]
        Some(viewer) => conduction.show(viewer, &style, super::console::say)?,
        None => conduction.run(histories, &Watch::new("steps").monitor)?,
    }
    let elapsed = clock.elapsed();
    warn(&conduction.warnings()[said..]);

    outputs.into_iter().try_for_each(|output| write_scene(&mut conduction, output, &style))?;
    print_summary(
        &SceneSummary { conduction: &conduction, before, backend: &backend, elapsed, paths: &paths },
        args.json,
    )
}

fn output_paths(args: &Args, transient: bool, scene: &Scene) -> Result<Vec<PathBuf>> {
    let mut paths = args.output.clone();
    if paths.is_empty() && !args.window {
        paths.push("heat.png".into());
        paths.extend(transient.then(|| "heat.csv".into()));
    }
    paths.iter().try_for_each(|path| check_name(path, Some(scene), transient && !args.window))?;
    Ok(paths)
}
