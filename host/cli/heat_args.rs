//! The flags of `radiant heat`, for the plate and for a scene.

use super::backend::BackendArgs;
use super::picture::PictureArgs;
use crate::Result;
use crate::face::heat::{SWEEPS, slice};
use crate::face::values;
use crate::heat::{Pipe, Plate, Temperatures};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Jacobi sweeps, or with --window those of each frame
    #[arg(long, value_name = "N", default_value_t = SWEEPS, allow_negative_numbers = true)]
    pub iters: u64,
    /// Solve for the steady state, in place of sweeping
    #[arg(long, conflicts_with = "iters")]
    pub steady: bool,
    /// The largest error that the solver of the equations leaves [default: 1e-5 of the span of temperatures, and 1e-6 for a scene]
    #[arg(long, value_name = "DEGREES", requires = "steady", value_parser = tolerance, allow_hyphen_values = true)]
    pub tolerance: Option<f64>,
    /// Show it live in a window
    #[arg(long)]
    pub window: bool,
    /// A picture (.png) or the temperatures (.npy), or a scene's report (.html), mesh (.vtk) or history (.csv); may be repeated [default: heat.png, and none with --window]
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub plate: PlateArgs,
    #[command(flatten)]
    pub section: SceneArgs,
    #[command(flatten)]
    pub picture: PictureArgs,
    #[command(flatten)]
    pub backend: BackendArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The plate")]
pub struct PlateArgs {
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

#[derive(clap::Args)]
#[command(next_help_heading = "A scene")]
pub struct SceneArgs {
    /// Materials, shapes and edges, in place of the plate. Without --steady, its `transient` runs if it has one
    #[arg(long, value_name = "FILE.json", conflicts_with_all = ["iters", "PlateArgs"])]
    pub scene: Option<PathBuf>,
    /// The share by which a flow may be out; temperatures get half of it, of their range [default: 0.005]
    #[arg(long, value_name = "SHARE", requires = "scene", allow_hyphen_values = true)]
    pub accuracy: Option<f64>,
    /// A slice of three dimensions to show, as y=0.1; may be repeated [default: one across each axis]
    #[arg(long, value_name = "AXIS=METRES", requires = "scene", value_parser = slice)]
    pub slice: Vec<(usize, f64)>,
    /// The size of a cell of the .npy, in place of the scene's `cell_m`
    #[arg(long, value_name = "METRES", requires = "scene", allow_hyphen_values = true)]
    pub cell: Option<f64>,
    /// Solve again with elements and time steps of half the size, and say how far each figure moved
    #[arg(long, requires = "scene", conflicts_with = "window")]
    pub refine: bool,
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
    pub fn plate(&self) -> Result<Plate> {
        let plate = Plate::new(self.size[0], self.size[1]).map_err(|error| error.at("--size"))?;
        let plate = plate.with_pipe(self.pipe.unwrap_or(plate.pipe())).map_err(|error| error.at("--pipe"))?;
        let temperatures = Temperatures { source: self.t_source, air: self.t_air, ground: self.t_ground };
        plate.with_chamfer(self.chamfer).with_temperatures(temperatures)
    }
}
