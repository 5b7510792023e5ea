//! `radiant focus`: from an echo to its image.

mod source;

use super::backend::BackendArgs;
use super::console::print;
use super::outputs;
use super::watch::Watch;
use crate::Result;
use crate::face::image::{Attempts, Outcome, Point, Request};
use crate::face::products::Products;
use crate::face::values::numbers;
use crate::rfpc::focus::{Cut, Formation, Measure, Settings, SicdGrid, Surface, Window, Written, is_nitf};
use crate::rfpc::{Extent, Method, Verification};
use serde_json::json;
use source::Source;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    products: Products,
    /// The least and greatest x and y of the pixels, in metres [default: around the targets]
    #[arg(long, value_name = "X0,X1,Y0,Y1", value_parser = numbers::<4>, allow_hyphen_values = true)]
    extent: Option<[f64; 4]>,
    /// Between pixels, in metres [default: finer than the resolution]
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    spacing: Option<f64>,
    /// Focus on the plane with this z, which counts from the origin and not from the ellipsoid [default: on the terrain, or else at the targets' middle height]
    #[arg(long, value_name = "Z", allow_negative_numbers = true)]
    height: Option<f64>,
    /// The weights over the band and the aperture
    #[arg(long, value_enum, default_value = "none")]
    window: Window,
    /// Give each pixel the pulses that have it within a beam this wide; 180 is all [default: the 3 dB
    /// beam of an antenna that sweeps over the scene, and otherwise 180]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    beam: Option<f64>,
    /// How to form the sum
    #[arg(long, value_enum, default_value = "auto")]
    method: Method,
    /// The image's largest relative L2 distance from the sum in f64, from 1e-4 to 0.1
    #[arg(long, default_value = "1e-3", allow_negative_numbers = true)]
    tolerance: f64,
    /// Estimate that distance from N pixels of each channel
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    verify: Option<u32>,
    /// Measure the image's 32 strongest point targets: position, resolution, PSLR and ISLR
    #[arg(long)]
    measure: bool,
    /// Measure the peak near this position; may be repeated
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    measure_at: Vec<[f64; 3]>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: BackendArgs,
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    args.products.check()?;
    let mut backend = args.backend.open()?;
    let settings = Settings {
        window: args.window,
        beam_deg: args.beam,
        method: args.method,
        tolerance: args.tolerance,
        verified_pixels: args.verify.unwrap_or(0) as usize,
    };
    let extent = args.extent.map(|[x0, x1, y0, y1]| Extent::new([x0, x1], [y0, y1]));
    let recording = args.source.load(extent)?;
    let request = Request {
        channel: args.source.channel.clone(),
        extent,
        spacing_m: args.spacing,
        height_m: args.height,
        settings,
        measures_strongest: args.measure,
        measured: args.measure_at.iter().map(|&position| position.into()).collect(),
        products: args.products.clone(),
    };
    let (watch, mut attempts) = (Watch::new("pulses"), Attempts::new(|path| outputs::create(path)));
    let outcome = args
        .backend
        .start(&mut backend, |backend| request.run(&recording, backend, &mut attempts, &watch.monitor))?;
    let warnings = watch.finish();
    if args.json {
        return print(request.summary(&outcome, &backend, start.elapsed().as_secs_f64(), &warnings));
    }

    let Outcome { focuser, grid, measures, written, .. } = outcome;
    let Written { black_and_white_db: picture_db, captions, compute_s, formation, sicd } = written;
    let (Formation { method, verification }, tolerance, task) = (formation, args.tolerance, recording.task());
    let channels: Vec<_> = focuser.channels().map(|channel| task.channel_names().nth(channel)).collect();
    let Extent { x_m: [west, east], y_m: [south, north] } = grid.extent();
    let names = args.products.names(&focuser);
    let height_m = if let Surface::Plane(z) = grid.surface() { Some(z) } else { None };
    let (columns, rows, spacing_m) = (grid.columns(), grid.rows(), grid.spacing_m());
    let surface = height_m.map_or("the terrain".into(), |z| format!("the plane z = {z:.2} m"));
    if !names.iter().all(|name| is_nitf(name.as_ref())) {
        print(format_args!("image      {columns} x {rows} pixels of {spacing_m} m on {surface}, north up"))?;
    }
    if let Some(SicdGrid { rows, columns, spacing_m: [down_m, across_m] }) = sicd {
        print(format_args!(
            "SICD       {rows} rows of {down_m:.3} m in slant range by {columns} columns of {across_m:.3} m"
        ))?;
    }
    print(format_args!("extent     x from {west:.2} to {east:.2} m, y from {south:.2} to {north:.2} m"))?;
    let apertures = focuser.beams_deg().zip(focuser.pulse_counts());
    for (i, (channel, (beam_deg, pulses))) in channels.iter().zip(apertures).enumerate() {
        let aperture = beam_deg.map_or(format!("all {pulses} pulses"), |beam_deg| {
            format!("those of {pulses} pulses that have a pixel in a beam of {beam_deg:.3} degrees")
        });
        print(match channel {
            Some(name) if args.source.channel.is_some() => format!("channel    {name}, from {aperture}"),
            Some(name) => format!("channel {i:<2} {name}, from {aperture}"),
            None => format!("aperture   {aperture}"),
        })?;
    }
    print(format_args!("focused    in {compute_s:.2} s on {}", backend.name()))?;
    print(format_args!("method     {}, within {tolerance:e}", json!(method).as_str().unwrap_or_default()))?;
    if let Some(Verification { samples, rms_error, worst_error }) = verification {
        print(format_args!(
            "verified   {samples} pixels: the image is {rms_error:.1e} from the sum in f64, and the worst of them {worst_error:.1e}"
        ))?;
    }
    if let Some(quantity) = args.products.calibrate {
        print(format_args!("calibrated to {}", quantity.name()))?;
    }
    if let Some([black, white]) = picture_db {
        print(format_args!("picture    black at {black:.1} dB, white at {white:.1} dB"))?;
        if channels.len() > 1 {
            print(format_args!("           {}", captions.join(" | ")))?;
        }
    }
    task.notes().iter().try_for_each(|note| print(format_args!("note       {note}")))?;
    print(format_args!("wrote      {}", names.join(", ")))?;
    measures.chunk_by(|a, b| a.channel == b.channel).try_for_each(print_measures)
}

/// Prints the table of one channel, which has at least one point.
fn print_measures(points: &[Point]) -> Result<()> {
    print(format_args!(
        "\n{:32} peak dB  along    offset m  resolution m  theory m  PSLR dB  ISLR dB{}",
        points[0].channel.map_or("target".into(), |name| format!("target in {name}")),
        if points.iter().any(|point| point.rcs_dbsm.is_some()) { "  RCS dBsm" } else { "" }
    ))?;
    for Point { target, peak: Measure { amplitude, range, azimuth, .. }, rcs_dbsm, .. } in points {
        let rcs = rcs_dbsm.map_or(String::new(), |dbsm| format!(" {dbsm:9.2}"));
        let heading = format!("{:32} {:7.1}", format!("{target:.2}"), 20.0 * amplitude.log10());
        for (heading, along, cut, rcs) in [(&*heading, "range", range, &*rcs), ("", "azimuth", azimuth, "")] {
            let Cut { offset_m, resolution_m, theory_m, pslr_db, islr_db } = cut;
            print(format_args!(
                "{heading:40}  {along:7} {offset_m:9.4} {resolution_m:13.4} {theory_m:9.4} {pslr_db:8.2} {islr_db:8.2}{rcs}"
            ))?;
        }
    }
    Ok(())
}
