//! `radiant frames`: video from a file or a pipe, through operations, to a file or a pipe.

mod advice;
mod args;
mod plan;

pub use args::Args;

use super::console::{notice, print, progress};
use crate::error::require;
use crate::face::frames::Summary;
use crate::files::{Identity, Output, pipe, same_file};
use crate::frames::{Pipeline, Reader, Y4mWriter};
use crate::{Error, Result};
use args::{Container, named, spelt};
use indicatif::ProgressBar;
use plan::Plan;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::time::Instant;

pub fn run(args: Args) -> Result<()> {
    let (in_path, out_path) = (named(&args.input), named(&args.output));
    let in_name = in_path.unwrap_or(Path::new("standard input"));
    let out_name = out_path.unwrap_or(Path::new("standard output"));

    let stdout = pipe::unbuffered(io::stdout()).map_err(Error::write(Path::new("standard output")))?;
    let earlier = out_path.map_or_else(|| Identity::of(&stdout), Identity::at);
    let is_output = |file: &File| same_file(Identity::of(file), earlier);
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

    // The library does not know the names of the two ends.
    let with_names = |error| match error {
        Error::Write { source, .. } => Error::write(out_name)(source),
        Error::Read { source, .. } => Error::read(in_name)(source),
        other => other.at(in_name.display()),
    };
    let reader =
        Reader::advising(&input, |foreign| advice::pipeline(&args, Some(foreign))).map_err(with_names)?;
    let Plan { conversion, format, container, mut warnings } = Plan::new(&args, reader.video())?;

    let mut backend = args.backend.open()?;
    let start = Instant::now();
    let frame_bytes = conversion.input_bytes() as u64;
    let limit = args.count.unwrap_or(u64::MAX).saturating_mul(frame_bytes);
    let stored_bytes = frame_bytes + reader.video().map_or(0, |_| "FRAME\n".len() as u64);
    let bar = match pipe::length(&input) {
        Some(bytes) => progress((bytes / stored_bytes).min(limit / frame_bytes), "frames"),
        // A pipe has no length, and the program that feeds it may be drawing its own progress.
        None => ProgressBar::hidden(),
    };
    let mut reader = reader.take(limit);
    let writer: Result<Box<dyn Write + Send>> = match container {
        Container::Y4m => Y4mWriter::new(sink, &conversion).map(|writer| Box::new(writer) as _),
        Container::Raw => Ok(Box::new(sink)),
    };
    if let Err(refusal @ Error::Input(_)) = writer {
        return Err(refusal.at(out_name.display()));
    }
    warnings.iter().for_each(|warning| bar.suspend(|| notice!("warning: {warning}")));
    let streamed = writer.and_then(|mut writer| {
        // A card that cannot do the job says so before any frame is read, so the CPU gets them all.
        args.backend.start(&mut backend, |backend| {
            Pipeline::new(&conversion, backend)?.stream(&mut reader, &mut writer, || bar.inc(1))
        })
    });
    let frames = bar.position();
    drop(bar);

    let outcome = match streamed.map_err(with_names) {
        // A reader that has had enough, as `head` or `ffmpeg -frames`, is no failure.
        Err(Error::Write { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(Error::Input(cut_short)) if frames > 0 => {
            Err(Error::Input(format!("{cut_short}. Whole frames written: {frames}")))
        }
        other => Ok(other.map(|()| true)?),
    };
    // A decoder that fails sends nothing, and its header would have said what to write.
    if frames == 0 && limit > 0 && matches!(outcome, Ok(true)) {
        let is_guessed =
            container == Container::Y4m && reader.get_ref().video().is_none() && args.size.is_none();
        require!(!is_guessed, "{} is empty: if a decoder feeds it, that has failed", in_name.display());
        let warning = format!("{} has no frames", in_name.display());
        notice!("warning: {warning}");
        warnings.push(warning);
    }
    output.map_or(Ok(()), Output::finish)?;
    let input_ended = outcome?;
    if let Some(count) = args.count.filter(|&count| input_ended && frames < count) {
        notice!("--count is {count}, and the input ended after {frames}");
    }

    let (seconds, size) = (start.elapsed().as_secs_f64(), conversion.output_size());
    let rate = frames as f64 / seconds;
    if args.json {
        let written =
            Summary { frames, conversion: &conversion, format, container: &spelt(container), seconds };
        return print(written.json(&backend, &warnings));
    }
    let plural = if frames == 1 { "" } else { "s" };
    let kind = if container == Container::Y4m { " Y4M" } else { "" };
    notice!(
        "{frames} frame{plural} of {size} {format}{kind} in {seconds:.2} s, {rate:.0} frames/s ({})",
        backend.name()
    );
    Ok(())
}
