//! `radiant heat --scene`.

use super::console::notice;
use super::heat_args::Args;
use super::heat_summary::Summary;
use super::viewer;
use super::watch::Watch;
use crate::error::require;
use crate::heat::{Conduction, Scene, Style};
use crate::{Backend, Output, Result, files};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub fn run(path: &Path, args: &Args) -> Result<()> {
    let mut scene = Scene::load(path)?;
    if let Some(cell_m) = args.section.cell {
        scene = scene.with_cell(cell_m).map_err(|error| error.at("--cell"))?;
    }
    let refined =
        args.section.refine.then(|| scene.refined().map_err(|error| error.at("--refine"))).transpose()?;
    let (coarse, scene) = match refined {
        Some(refined) => (Some(scene), refined),
        None => (None, scene),
    };
    let transient = !args.steady && scene.steps().is_some();
    let paths = output_paths(args, transient, &scene)?;
    let outputs = paths.iter().map(super::outputs::create).collect::<Result<Vec<_>>>()?;
    let (histories, outputs): (Vec<_>, Vec<_>) =
        outputs.into_iter().partition(|output| files::extension(output.path()) == "csv");
    let style = args.picture.style(Style::SCENE)?;
    let viewer = viewer::open_if(args.window, scene.picture_size())?;
    let mut backend = args.backend.open_for(viewer.as_ref())?;

    let (clock, before, mut conduction) = args.backend.start(&mut backend, |backend| {
        let clock = Instant::now();
        let start =
            |scene| start(scene, backend, transient, args.tolerance).map_err(|e| e.at(path.display()));
        let mut before = None;
        if let Some(coarse) = &coarse {
            let mut conduction = start(coarse)?;
            run_to_the_end(&mut conduction, Vec::new())?;
            before = Some(conduction.figures());
        }
        Ok((clock, before, start(&scene)?))
    })?;
    conduction.warnings().iter().for_each(|warning| notice!("warning: {warning}"));
    match viewer {
        #[cfg(feature = "window")]
        Some(viewer) => conduction.show(viewer, &style, super::console::say)?,
        None => run_to_the_end(&mut conduction, histories)?,
    }
    let elapsed = clock.elapsed();

    for output in outputs {
        match &*files::extension(output.path()) {
            "npy" => conduction.write_npy(output)?,
            _ => conduction.picture(&style)?.write_png(output)?,
        }
    }
    Summary { conduction: &conduction, before, backend: &backend, elapsed, paths: &paths }.print(args.json)
}

fn output_paths(args: &Args, transient: bool, scene: &Scene) -> Result<Vec<PathBuf>> {
    let mut paths = args.output.clone();
    if paths.is_empty() && !args.window {
        paths.push("heat.png".into());
        paths.extend(transient.then(|| "heat.csv".into()));
    }
    for path in &paths {
        let (kind, name) = (files::extension(path), path.display());
        require!(
            matches!(&*kind, "png" | "npy" | "csv"),
            "-o {name}: the name must end in .png, .npy or .csv"
        );
        require!(
            kind != "csv" || (transient && !args.window),
            "-o {name}: a .csv file is the history of a transient run without --window"
        );
        require!(
            !files::is_among(path, scene.tables()),
            "{name}: the scene reads this file, so it cannot be the output"
        );
    }
    Ok(paths)
}

fn start(scene: &Scene, backend: &Backend, transient: bool, tolerance: Option<f64>) -> Result<Conduction> {
    if transient {
        Conduction::transient(scene, backend)
    } else {
        Conduction::steady(scene, backend, tolerance)
    }
}

/// [`Conduction::run`], with a progress bar.
fn run_to_the_end(conduction: &mut Conduction, histories: Vec<Output>) -> Result<()> {
    conduction.run(histories, &Watch::new("steps").monitor)
}
