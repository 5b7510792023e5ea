//! `radiant heat --scene`.

use super::console::{notice, progress, say};
use super::heat::Args;
use super::heat_summary::Summary;
use crate::error::require;
use crate::files::{self, Output, npy};
use crate::heat::picture::{ColourMap, Isotherms};
use crate::heat::scene::live::{Framing, LiveScene};
use crate::heat::{Conduction, Scene};
use crate::view::{Live, Window};
use crate::{Backend, Error, Result};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
#[command(next_help_heading = "A cross-section")]
pub struct SceneArgs {
    /// Materials, shapes and edges, in place of the plate. Without --steady, its `transient` runs if it has one
    #[arg(long, value_name = "FILE.json", conflicts_with_all = ["iters", "PlateArgs"])]
    pub scene: Option<PathBuf>,
    /// The size of a cell, in place of the scene's `cell_m`
    #[arg(long, value_name = "METRES", requires = "scene", allow_hyphen_values = true)]
    cell: Option<f64>,
    /// Solve again with cells and time steps of half the size, and say how far each figure moved
    #[arg(long, requires = "scene", conflicts_with = "window")]
    refine: bool,
}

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
    let outputs = paths.iter().map(|path| Output::create(path)).collect::<Result<Vec<_>>>()?;
    let (histories, outputs): (Vec<_>, Vec<_>) =
        outputs.into_iter().partition(|output| files::extension(output.path()) == "csv");
    let window = args.window.then(|| Window::open(Framing::new(&scene).pixels())).transpose()?;
    let backend = args.backend.open_for(window.as_ref())?;

    let clock = Instant::now();
    let start = |scene| start(scene, &backend, transient, args.tolerance).map_err(|e| e.at(path.display()));
    let warn = |conduction: &Conduction| conduction.warnings().iter().for_each(|w| notice!("warning: {w}"));
    let mut before = None;
    if let Some(coarse) = &coarse {
        let mut conduction = start(coarse)?;
        run_to_the_end(&mut conduction, &[])?;
        before = Some(conduction.figures());
    }
    let mut conduction = start(&scene)?;
    warn(&conduction);
    let style = args.picture.style(ColourMap::Inferno, Isotherms::Round);
    match window {
        Some(window) => window.run(&mut LiveScene::new(&mut conduction, style), say)?,
        None => run_to_the_end(&mut conduction, &histories)?,
    }
    let elapsed = clock.elapsed();

    for output in outputs {
        if files::extension(output.path()) == "npy" {
            let [columns, rows] = scene.cells();
            npy::write(output, &[rows, columns], &conduction.temperatures()?)?;
        } else {
            LiveScene::new(&mut conduction, style).save(output)?;
        }
    }
    histories.into_iter().try_for_each(Output::finish)?;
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
            !files::is_among(path, &scene.tables),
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

/// Takes every step, and writes a row to each of `histories` for the start and for each step.
fn run_to_the_end(conduction: &mut Conduction, histories: &[Output]) -> Result<()> {
    let Some(steps) = conduction.scene().steps() else { return Ok(()) };
    let mut writers: Vec<_> =
        histories.iter().map(|output| csv::Writer::from_writer(output.file())).collect();
    let mut write = |row: Vec<String>, last: bool| {
        writers.iter_mut().zip(histories).try_for_each(|(writer, output)| {
            let written = writer.write_record(&row).map_err(Into::into);
            written
                .and_then(|()| if last { writer.flush() } else { Ok(()) })
                .map_err(Error::write(output.path()))
        })
    };
    // A heading starts with our own word, so no name can make a formula of it.
    let figures = conduction.figures();
    let probes = figures.probes.keys().map(|name| format!("temperature {name}"));
    let flows = figures.heat_flow_w_per_m.keys().map(|name| format!("heat_flow_w_per_m {name}"));
    write(["time_s".into()].into_iter().chain(probes).chain(flows).collect(), false)?;

    let bar = progress(steps, "steps");
    for step in 0..=steps {
        let figures = conduction.figures();
        let values = figures.probes.into_values().chain(figures.heat_flow_w_per_m.into_values());
        let numbers = conduction.time_s().into_iter().chain(values);
        write(numbers.map(|number| format!("{number:?}")).collect(), step == steps)?;
        bar.inc(conduction.step()?.into());
    }
    Ok(())
}
