//! `radiant rcs`: from a mesh to its radar cross-section.

use super::backend::BackendArgs;
use super::console::print;
use super::rfpc_summary::{print_lines, with_prefix};
use super::watch::Watch;
use crate::Result;
use crate::face::rcs::{Surface, summary};
use crate::rfpc::{CrossSections, Looks, Mesh, rcs};
use std::path::PathBuf;
use std::time::Instant;

/// Under this name, clap takes a list for one value.
type Steps = Vec<f64>;

#[derive(clap::Args)]
pub struct Args {
    /// An OBJ, STL, PLY or glTF file
    #[arg(value_name = "MESH")]
    mesh: PathBuf,
    /// The frequency in Hz, or several as FIRST:LAST:STEP
    #[arg(long, value_name = "HZ", value_parser = Looks::steps, allow_hyphen_values = true)]
    freq: Steps,
    /// The radar's angle from +z, or several likewise
    #[arg(long, value_name = "DEG", default_value = "90", value_parser = Looks::steps, allow_hyphen_values = true)]
    theta: Steps,
    /// Its angle from +x towards +y, or several likewise
    #[arg(long, value_name = "DEG", default_value = "0:360:1", value_parser = Looks::steps, allow_hyphen_values = true)]
    phi: Steps,
    /// As .csv, a table in dBsm; as .npy, the complex matrices; as .png or .svg, a picture; may be repeated
    #[arg(short, long, value_name = "FILE", default_value = "rcs.csv")]
    output: Vec<PathBuf>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    surface: Surface,
    #[command(flatten)]
    backend: BackendArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (mesh, looks) =
        (args.surface.of(Mesh::from_file(&args.mesh)), Looks::new(args.freq, args.theta, args.phi));
    let create = |path: &PathBuf| CrossSections::check_name(path).and_then(|()| super::outputs::create(path));
    let outputs = args.output.iter().map(create).collect::<Result<Vec<_>>>()?;
    let (mut backend, watch, start) = (args.backend.open()?, Watch::new("looks"), Instant::now());
    let found = args.backend.start(&mut backend, |backend| rcs(&mesh, &looks, backend, &watch.monitor))?;
    let seconds = start.elapsed().as_secs_f64();
    outputs.into_iter().try_for_each(|output| found.write(output))?;
    let summary = summary(&found, &backend, seconds, &args.output, &watch.finish());
    if args.json {
        return print(summary);
    }
    let ([freqs, thetas, phis], (peak, peak_dbsm)) = (looks.shape(), found.peak());
    let [freq_hz, theta_deg, phi_deg] = looks.iter().nth(peak).unwrap_or_default();
    let names = Vec::from_iter(args.output.iter().map(|path| path.to_string_lossy()));
    print_lines(vec![
        ("mesh", found.description),
        ("looks", format!("{freqs} x {thetas} x {phis} in frequency, theta and phi")),
        (
            "peak",
            format!(
                "{peak_dbsm:.2} dBsm at {}Hz, theta {theta_deg} and phi {phi_deg} deg",
                with_prefix(freq_hz)
            ),
        ),
        ("device", backend.name()),
        ("time", format!("{seconds:.3} s for {}rays", with_prefix(found.rays as f64))),
        ("wrote", names.join(", ")),
    ])
}
