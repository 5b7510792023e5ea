//! `radiant interfere`: from two complex images to their interferogram and its coherence.

use super::console::print;
use super::watch::Watch;
use crate::face::interferogram::{Pair, check_name, write};
use crate::face::values;
use crate::rfpc::focus::{Slc, check_not_input, interfere, is_tif, no_map};
use crate::{Output, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A complex image from `focus`, as .tif or .npy. Alone, it is an image of several channels, two of which are compared
    #[arg(value_name = "A")]
    first: PathBuf,
    /// Another on the same grid. The interferogram is A times the conjugate of B
    #[arg(value_name = "B")]
    second: Option<PathBuf>,
    /// As .tif, a map of the phase and the coherence; as .png, a picture of both; as .npy, complex64 whose angle is
    /// the phase and whose magnitude is the coherence; may be repeated
    #[arg(short, long, value_name = "FILE", default_value = "interferogram.png")]
    output: Vec<PathBuf>,
    /// The channel of A and that of B, counted from 0 [default: 0,1 of a lone image]
    #[arg(long, value_name = "I,J", value_parser = channels, allow_hyphen_values = true)]
    channels: Option<[usize; 2]>,
    /// Average over blocks of N x N pixels, or of R rows by C columns
    #[arg(long, value_name = "N|RxC", default_value = "5", value_parser = looks, allow_hyphen_values = true)]
    looks: [usize; 2],
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

fn channels(text: &str) -> std::result::Result<[usize; 2], &'static str> {
    values::list(text, &[','])
        .ok_or("expected two numbers from 0, as 0,1. `focus` prints each channel's number")
}

fn looks(text: &str) -> std::result::Result<[usize; 2], &'static str> {
    let looks = text.parse().map(|side| [side; 2]).or_else(|_| values::size(text)).ok();
    looks
        .filter(|looks| !looks.contains(&0))
        .ok_or("expected a whole number from 1, or rows by columns, as 2x8")
}

pub fn run(args: Args) -> Result<()> {
    let paths = [&args.first, args.second.as_ref().unwrap_or(&args.first)];
    let images = [Slc::open(paths[0])?, Slc::open(paths[1])?];
    let pair = Pair::new(images, args.second.is_none(), args.channels)?;
    let Pair { images: [a, b], channels } = &pair;
    let has_map = a.is_on_a_map() && b.is_on_a_map();
    let outputs: Vec<_> =
        args.output.iter().map(|path| create(path, &paths, has_map)).collect::<Result<_>>()?;

    let watch = Watch::new("rows");
    let interferogram = interfere(a, b, args.looks, &watch.monitor)?;
    outputs.into_iter().try_for_each(|output| write(&interferogram, output))?;
    let warnings = watch.finish();

    let names: Vec<_> = args.output.iter().map(|path| path.to_string_lossy()).collect();
    let (columns, rows, [down, across]) = (interferogram.columns(), interferogram.rows(), args.looks);
    let (coherence, phase_rad) = (interferogram.mean_coherence(), interferogram.mean_phase_rad());
    if args.json {
        return print(pair.summary(&interferogram, args.looks, &args.output, &warnings));
    }
    let [first, second] = [(a, 0), (b, 1)].map(|(image, i)| match image.channel_count() {
        1 => paths[i].display().to_string(),
        _ => format!("channel {} of {}", channels[i], paths[i].display()),
    });
    print(format_args!("pair       {first} times the conjugate of {second}"))?;
    print(format_args!(
        "size       {columns} x {rows} pixels, each of {down} rows by {across} columns of the images"
    ))?;
    print(format_args!("coherence  {coherence:.3} on average"))?;
    print(format_args!("phase      {phase_rad:.3} rad ({:.1} degrees) on average", phase_rad.to_degrees()))?;
    print(format_args!("wrote      {}", names.join(", ")))
}

fn create(path: &Path, images: &[&PathBuf], has_map: bool) -> Result<Output> {
    check_name(path)?;
    if is_tif(path) && !has_map {
        return Err(no_map(path));
    }
    check_not_input(path, images)?;
    super::outputs::create(path)
}
