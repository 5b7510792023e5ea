//! `radiant frames`: raw video from a file or a pipe, through operations, to a file or a pipe.

use super::backend::BackendArgs;
use super::console::{notice, print, progress};
use crate::cuda::{Pitch, Size};
use crate::error::require;
use crate::files::{Output, pipe};
use crate::frames::{Conversion, Format, Op, Pipeline};
use crate::{Error, Result};
use indicatif::ProgressBar;
use serde_json::json;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  ffmpeg -i in.mp4 -f rawvideo -pix_fmt bgra - |
    radiant frames - - --size 1920x1080 --op resize=1280x720 |
    ffmpeg -f rawvideo -pix_fmt bgra -s 1280x720 -r 30 -i - out.mp4")]
pub struct Args {
    /// Headerless BGRA frames, 8 bits a channel; `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where the frames go; `-` is standard output
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// The size of an input frame, in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080")]
    size: Size,
    /// Bytes from one input row to the next [default: the row's bytes]
    #[arg(long, value_name = "BYTES")]
    pitch: Option<usize>,
    /// Bytes from one output row to the next, padded with zeros [default: the row's bytes]
    #[arg(long, value_name = "BYTES")]
    out_pitch: Option<usize>,
    /// Stop after this many frames
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// crop=W:H:X:Y, hflip, vflip, rotate=90|180|270, negate, resize=WxH or blur=3|5. Repeat it to
    /// apply several, in order
    #[arg(long)]
    op: Vec<Op>,
    /// The channels of an output pixel
    #[arg(long, value_name = "FORMAT", default_value = "bgra", ignore_case = true)]
    out_format: Format,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: BackendArgs,
}

impl Args {
    fn conversion(&self) -> Result<Conversion> {
        let mut conversion = Conversion::new(self.size, &self.op, self.out_format)?;
        if let Some(bytes) = self.pitch {
            conversion = conversion.with_input_pitch(Pitch(bytes)).map_err(|error| error.at("--pitch"))?;
        }
        if let Some(bytes) = self.out_pitch {
            conversion =
                conversion.with_output_pitch(Pitch(bytes)).map_err(|error| error.at("--out-pitch"))?;
        }
        Ok(conversion)
    }
}

/// The path, unless it stands for a standard stream.
fn named(path: &Path) -> Option<&Path> {
    (path.as_os_str() != "-").then_some(path)
}

pub fn run(args: Args) -> Result<()> {
    let conversion = args.conversion()?;
    let (in_path, out_path) = (named(&args.input), named(&args.output));
    let in_name = in_path.unwrap_or(Path::new("standard input"));
    let out_name = out_path.unwrap_or(Path::new("standard output"));

    let stdout = pipe::unbuffered(io::stdout()).map_err(Error::write(Path::new("standard output")))?;
    let earlier = out_path.map_or_else(|| stdout.metadata(), Path::metadata);
    let is_output =
        |file: &File| matches!((file.metadata(), &earlier), (Ok(a), Ok(b)) if pipe::same_file(&a, b));
    require!(
        !(args.json && (out_path.is_none() || is_output(&stdout))),
        "--json and the frames cannot share standard output: name a file as OUT"
    );
    let input =
        in_path.map_or_else(|| pipe::unbuffered(io::stdin()), File::open).map_err(Error::read(in_name))?;
    require!(!input.is_terminal(), "IN is a terminal: pipe frames in, or name a file");
    require!(!is_output(&input), "OUT and IN are the same file, {}: name another as OUT", in_name.display());
    let output = out_path.map(super::outputs::create).transpose()?;
    let sink = output.as_ref().map_or(&stdout, Output::file);
    require!(!sink.is_terminal(), "OUT is a terminal: pipe the frames on, or name a file");
    pipe::enlarge(&input);
    pipe::enlarge(sink);

    let mut backend = args.backend.open()?;
    let start = Instant::now();
    let frame_bytes = conversion.input_bytes() as u64;
    let limit = args.count.unwrap_or(u64::MAX).saturating_mul(frame_bytes);
    let bar = match input.metadata() {
        Ok(file) if file.is_file() => progress(file.len().min(limit) / frame_bytes, "frames"),
        // A pipe has no length, and the program that feeds it may be drawing its own progress.
        _ => ProgressBar::hidden(),
    };
    // A card that cannot do the job says so before any input is read, so the CPU gets every frame.
    let streamed = args.backend.start(&mut backend, |backend| {
        Pipeline::new(&conversion, backend)?.stream((&input).take(limit), sink, || bar.inc(1))
    });
    let frames = bar.position();
    drop(bar);

    let outcome = match streamed {
        // A reader that has had enough, as `head` or `ffmpeg -frames`, is no failure.
        Err(Error::Write { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(Error::Write { source, .. }) => return Err(Error::write(out_name)(source)),
        Err(Error::Read { source, .. }) => return Err(Error::read(in_name)(source)),
        Err(Error::Input(cut_short)) if frames > 0 => {
            Err(Error::Input(format!("{}: {cut_short}. Whole frames written: {frames}", in_name.display())))
        }
        other => Ok(other.map(|()| true).map_err(|error| error.at(in_name.display()))?),
    };
    output.map_or(Ok(()), Output::finish)?;
    let input_ended = outcome?;
    if let Some(count) = args.count.filter(|&count| input_ended && frames < count) {
        notice!("--count is {count}, and the input ended after {frames}");
    }

    let (seconds, size) = (start.elapsed().as_secs_f64(), conversion.output_size());
    let rate = frames as f64 / seconds;
    if args.json {
        return print(json!({
            "frames": frames,
            "width": size.width,
            "height": size.height,
            "format": args.out_format.to_string(),
            "pitch_bytes": conversion.output_bytes() / size.height as usize,
            "backend": backend.kind(),
            "device": backend.name(),
            "seconds": seconds,
            "frames_per_s": rate,
        }));
    }
    let (format, plural) = (args.out_format, if frames == 1 { "" } else { "s" });
    notice!(
        "{frames} frame{plural} of {size} {format} in {seconds:.2} s, {rate:.0} frames/s ({})",
        backend.name()
    );
    Ok(())
}
