//! `radiant heat`.

use super::backend::BackendArgs;
use super::console::{print, progress, say};
use super::heat_scene::{self, SceneArgs};
use super::picture::PictureArgs;
use super::values;
use crate::error::require;
use crate::files::{self, Output, npy};
use crate::heat::live::LivePlate;
use crate::heat::picture::{ColourMap, Isotherms, Style};
use crate::heat::{Pipe, Plate, Relaxation, SteadyPlate, Temperatures};
use crate::view::Window;
use crate::{Backend, Result};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// Jacobi sweeps, or with --window those of each frame
    #[arg(long, value_name = "N", default_value_t = 50, allow_negative_numbers = true)]
    iters: u64,
    /// Solve for the steady state, in place of sweeping
    #[arg(long, conflicts_with = "iters")]
    pub steady: bool,
    /// The largest error in any cell [default: 1e-5 of the span of temperatures, and 1e-6 for a scene]
    #[arg(long, value_name = "DEGREES", requires = "steady", value_parser = tolerance, allow_hyphen_values = true)]
    pub tolerance: Option<f64>,
    /// Show it live in a window
    #[arg(long)]
    pub window: bool,
    /// A picture (.png), the temperatures (.npy) or a transient scene's history (.csv); may be repeated [default: heat.png, and none with --window]
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    plate: PlateArgs,
    #[command(flatten)]
    pub section: SceneArgs,
    #[command(flatten)]
    pub picture: PictureArgs,
    #[command(flatten)]
    pub backend: BackendArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The plate")]
struct PlateArgs {
    /// Columns and rows
    #[arg(long, value_name = "WxH", default_value = "640x640", value_parser = values::size)]
    size: [usize; 2],
    /// The pipe's centre and radius, in cells from the top left [default: W/2,H/2,W/10]
    #[arg(long, value_name = "X,Y,R", value_parser = pipe, allow_hyphen_values = true)]
    pipe: Option<Pipe>,
    /// Cells cut off each top corner
    #[arg(long, value_name = "CELLS", default_value_t = Plate::CHAMFER, allow_negative_numbers = true)]
    chamfer: i32,
    /// The temperature of the pipe
    #[arg(long, value_name = "DEGREES", default_value_t = Temperatures::default().source, allow_hyphen_values = true)]
    t_source: f32,
    /// The temperature of the top and the sides, and of every cell at the start
    #[arg(long, value_name = "DEGREES", default_value_t = Temperatures::default().air, allow_hyphen_values = true)]
    t_air: f32,
    /// The temperature of the bottom row
    #[arg(long, value_name = "DEGREES", default_value_t = Temperatures::default().ground, allow_hyphen_values = true)]
    t_ground: f32,
}

fn pipe(text: &str) -> std::result::Result<Pipe, &'static str> {
    let [x, y, radius] =
        values::list(text, &[',']).ok_or("expected a column, a row and a radius, as 320,320,64")?;
    Ok(Pipe { x, y, radius })
}

fn tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    let degrees = text.parse().ok().filter(|&degrees: &f64| degrees > 0.0 && degrees.is_finite());
    degrees.ok_or("expected a positive number of degrees, as 0.001")
}

impl PlateArgs {
    fn plate(&self) -> Result<Plate> {
        let plate = Plate::new(self.size[0], self.size[1]).map_err(|error| error.at("--size"))?;
        let plate = plate.with_pipe(self.pipe.unwrap_or(plate.pipe())).map_err(|error| error.at("--pipe"))?;
        let temperatures = Temperatures { source: self.t_source, air: self.t_air, ground: self.t_ground };
        plate.with_chamfer(self.chamfer).with_temperatures(temperatures)
    }
}

pub fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.section.scene {
        return heat_scene::run(path, &args);
    }
    let plate = args.plate.plate()?;
    let style = args.picture.style(ColourMap::Classic, Isotherms::None);
    let paths =
        if args.output.is_empty() && !args.window { vec!["heat.png".into()] } else { args.output.clone() };
    for path in &paths {
        let known = matches!(&*files::extension(path), "png" | "npy");
        require!(known, "-o {}: the name must end in .png or .npy", path.display());
    }
    let outputs = paths.iter().map(|path| Output::create(path)).collect::<Result<Vec<_>>>()?;

    let window = args.window.then(|| Window::open([plate.width(), plate.height()])).transpose()?;
    let backend = args.backend.open_for(window.as_ref())?;
    let start = Instant::now();
    let steady = args.steady.then(|| plate.steady(&backend, args.tolerance)).transpose()?;
    let solving = start.elapsed();
    let mut relaxation = Relaxation::new(&plate, &backend)?;
    if let Some(steady) = &steady {
        relaxation.set_temperatures(&steady.temperatures)?;
    }
    let start = Instant::now();
    match window {
        Some(window) => window.run(&mut LivePlate::new(&mut relaxation, &backend, style, args.iters), say)?,
        None if args.steady => {}
        None => sweep(&mut relaxation, args.iters)?,
    }
    let seconds = (solving + start.elapsed()).as_secs_f64();

    for output in outputs {
        write(&mut relaxation, &style, output)?;
    }
    report(&relaxation, steady.as_ref(), &backend, seconds, &paths, args.json)
}

/// Sweeps in batches that grow until they are long enough to hide the wait after each.
fn sweep(relaxation: &mut Relaxation, count: u64) -> Result<()> {
    let bar = progress(count, "sweeps");
    let mut batch = 80;
    while relaxation.sweeps() < count {
        let start = Instant::now();
        relaxation.sweep(batch.min(count - relaxation.sweeps()))?;
        bar.set_position(relaxation.sweeps());
        if start.elapsed() < Duration::from_millis(50) {
            batch *= 4;
        }
    }
    Ok(())
}

fn write(relaxation: &mut Relaxation, style: &Style, output: Output) -> Result<()> {
    let plate = relaxation.plate();
    if files::extension(output.path()) == "npy" {
        return npy::write(output, &[plate.height(), plate.width()], &relaxation.temperatures()?);
    }
    let palette = style.palette(plate.temperatures().range());
    relaxation.picture(&palette)?.with_scale(&palette).write(output)
}

fn report(
    relaxation: &Relaxation,
    steady: Option<&SteadyPlate>,
    backend: &Backend,
    seconds: f64,
    paths: &[PathBuf],
    json: bool,
) -> Result<()> {
    let (plate, sweeps, cells) = (relaxation.plate(), relaxation.sweeps(), relaxation.temperatures()?);
    let (lowest, highest, sum) =
        cells.iter().fold((f32::MAX, f32::MIN, 0.0), |(lowest, highest, sum), &cell| {
            (lowest.min(cell), highest.max(cell), sum + f64::from(cell))
        });
    let mean = sum / cells.len() as f64;
    let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    if json {
        return print(json!({
            "width": plate.width(),
            "height": plate.height(),
            "sweeps": sweeps,
            "solver": steady.map(|steady| json!({ "iterations": steady.iterations, "error": steady.error })),
            "temperature": { "min": lowest, "mean": mean, "max": highest },
            "backend": backend.kind(),
            "device": backend.name(),
            "seconds": seconds,
            "outputs": paths,
        }));
    }
    let work = match steady.filter(|_| sweeps == 0) {
        Some(steady) => {
            format!("steady to {:.1e} degrees after {} iterations", steady.error, steady.iterations)
        }
        None => format!("{sweeps} sweeps"),
    };
    print(format_args!(
        "{}x{} cells, {work} in {:.2?} ({})\n\
         temperature: min {lowest:.3}, mean {mean:.3}, max {highest:.3}",
        plate.width(),
        plate.height(),
        Duration::from_secs_f64(seconds),
        backend.name(),
    ))?;
    paths.iter().try_for_each(|path| print(format_args!("wrote {path}")))
}
