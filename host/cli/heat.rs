//! `radiant heat`: the plate with a pipe.

use super::console::print;
use super::heat_args::Args;
use super::watch::Watch;
use super::{heat_scene, viewer};
use crate::face::heat::{check_name, plate_summary};
use crate::heat::{Relaxation, Statistics, SteadyPlate, Style};
use crate::{Result, files};
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.section.scene {
        return heat_scene::run(path, &args);
    }
    let plate = args.plate.plate()?;
    let style = args.picture.style(Style::PLATE)?;
    let paths =
        if args.output.is_empty() && !args.window { vec!["heat.png".into()] } else { args.output.clone() };
    paths.iter().try_for_each(|path| check_name(path, None, false))?;
    let outputs = paths.iter().map(super::outputs::create).collect::<Result<Vec<_>>>()?;

    let viewer = viewer::open_if(args.window, [plate.width(), plate.height()])?;
    let mut backend = args.backend.open_for(viewer.as_ref())?;
    let (steady, solving, mut relaxation) = args.backend.start(&mut backend, |backend| {
        let start = Instant::now();
        let steady = args.steady.then(|| plate.steady(backend, args.tolerance)).transpose()?;
        Ok((steady, start.elapsed(), Relaxation::new(&plate, backend)?))
    })?;
    if let Some(steady) = &steady {
        relaxation.set_temperatures(&steady.temperatures)?;
    }
    let start = Instant::now();
    match viewer {
        #[cfg(feature = "window")]
        Some(viewer) => relaxation.show(viewer, &style, args.iters, super::console::say)?,
        None if args.steady => {}
        None => relaxation.run(args.iters, &Watch::new("sweeps").monitor)?,
    }
    let seconds = (solving + start.elapsed()).as_secs_f64();

    for output in outputs {
        match &*files::extension(output.path()) {
            "npy" => relaxation.write_npy(output)?,
            _ => relaxation.picture(&style)?.write_png(output)?,
        }
    }
    report(&relaxation, steady.as_ref(), seconds, &paths, args.json)
}

fn report(
    relaxation: &Relaxation,
    steady: Option<&SteadyPlate>,
    seconds: f64,
    paths: &[PathBuf],
    json: bool,
) -> Result<()> {
    let (plate, sweeps, backend) = (relaxation.plate(), relaxation.sweeps(), relaxation.backend());
    if json {
        return print(plate_summary(relaxation, steady, seconds, paths)?);
    }
    let Statistics { min, mean, max } = relaxation.statistics()?;
    let work = match steady.filter(|_| sweeps == 0) {
        Some(steady) => {
            format!("steady to {:.1e} degrees after {} iterations", steady.error, steady.iterations)
        }
        None => format!("{sweeps} sweeps"),
    };
    print(format_args!(
        "{}x{} cells, {work} in {:.2?} ({})\n\
         temperature: min {min:.3}, mean {mean:.3}, max {max:.3}",
        plate.width(),
        plate.height(),
        Duration::from_secs_f64(seconds),
        backend.name(),
    ))?;
    paths.iter().try_for_each(|path| print(format_args!("wrote {}", path.display())))
}
