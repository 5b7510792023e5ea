//! Settles what the input is and what the output will be, from the header, the flags and the files' names.

use super::advice::{needs_ffmpeg, pipeline};
use super::args::{Args, Container, spelt};
use crate::Result;
use crate::cuda::{Pitch, Size};
use crate::error::require;
use crate::files::extension;
use crate::frames::{Conversion, Foreign, Format, Video};
use std::path::Path;

/// The usual names of raw formats that are not read or written.
const OTHER_LAYOUTS: [&str; 7] = ["yuyv", "yuy2", "uyvy", "nv21", "yv12", "p010", "bgr"];

pub struct Plan {
    pub conversion: Conversion,
    pub format: Format,
    pub container: Container,
    pub warnings: Vec<String>,
}

impl Plan {
    /// `header` is that of the input, if it is Y4M.
    pub fn new(args: &Args, header: Option<&Video>) -> Result<Self> {
        let mut video = match header {
            Some(header) => from_header(args, header)?,
            None => from_flags(args)?,
        };
        video.matrix = args.matrix;
        require!(
            !(args.range.is_some() && video.format.is_rgb()),
            "--range describes an input of YUV or gray, and this one is {}",
            video.format
        );
        require!(
            !needs_ffmpeg(&args.output),
            "{}: only Y4M and raw frames can be written. Let ffmpeg encode them: {}",
            args.output.display(),
            pipeline(args, None)
        );

        // Scripts keep BGRA under any name, so where nothing else describes the input, a name only earns a
        // warning.
        let is_described = header.is_some() || args.in_format.is_some();
        let in_name = format_named(&args.input, video.format);
        let out_name = format_named(&args.output, video.format);
        let container = args.out_container.unwrap_or(match extension(&args.output).as_str() {
            "y4m" => Container::Y4m,
            "raw" | "bin" => Container::Raw,
            _ if header.is_none() || out_name.is_some() || args.out_pitch.is_some() => Container::Raw,
            _ if args.out_format.is_some_and(|format| !format.fits_y4m()) => Container::Raw,
            _ => Container::Y4m,
        });
        let format = args.out_format.unwrap_or(match container {
            Container::Y4m if !video.format.fits_y4m() => Format::Yuv420p,
            Container::Raw if is_described => out_name.unwrap_or(video.format),
            _ => video.format,
        });

        let mut conversion = Conversion::for_video(&video, &args.op, format)?;
        if let Some(bytes) = args.pitch {
            conversion = conversion.with_input_pitch(Pitch(bytes)).map_err(|error| error.at("--pitch"))?;
        }
        if let Some(bytes) = args.out_pitch {
            conversion =
                conversion.with_output_pitch(Pitch(bytes)).map_err(|error| error.at("--out-pitch"))?;
        }

        let mut warnings = conversion.warnings().to_vec();
        if let Some(named) = in_name.filter(|&named| !is_described && named != video.format) {
            let path = args.input.display();
            warnings.push(format!(
                "{path} is read as bgra. If it is what its name says, give --in-format {named}"
            ));
        }
        if let Some(named) = out_name.filter(|&named| args.out_format.is_none() && named != format) {
            let path = args.output.display();
            warnings.push(format!(
                "{path} is written as {format}. For what its name says, give --out-format {named}"
            ));
        }
        for (path, how, format) in [(&args.input, "read", video.format), (&args.output, "written", format)] {
            if OTHER_LAYOUTS.contains(&extension(path).as_str()) {
                warnings.push(format!("{} is {how} as {format}, and not as its name says", path.display()));
            }
        }
        if header.is_none() && args.in_format.is_some() && args.size.is_none() {
            warnings.push(format!("the input is taken as {}: if it is not, give --size", video.size));
        }
        if container == Container::Y4m && video.rate.is_none() {
            warnings.push(
                "the input has no rate, so the output says 25 frames a second: set it with --rate".into(),
            );
        }
        Ok(Self { conversion, format, container, warnings })
    }
}

fn from_flags(args: &Args) -> Result<Video> {
    let path = args.input.display();
    require!(extension(&args.input) != "y4m", "{path}: it does not start with YUV4MPEG2, so it is not Y4M");
    require!(
        !needs_ffmpeg(&args.input),
        "{path}: by its name, this is not Y4M or raw frames. Decode it: {}",
        pipeline(args, Some(Foreign::Container))
    );
    let mut video =
        Video::new(args.size.unwrap_or(Size::new(1920, 1080)), args.in_format.unwrap_or(Format::Bgra));
    (video.rate, video.range) = (args.rate, args.range);
    Ok(video)
}

/// A flag may repeat what the header says, or say what it leaves out.
fn from_header(args: &Args, header: &Video) -> Result<Video> {
    let agree = |flag: &str, given: Option<String>, found: Option<String>, instead: &str| {
        let Some((given, found)) = given.zip(found) else { return Ok(()) };
        require!(
            given == found,
            "{flag} is {given}, but the Y4M header says {found}: leave the flag out{instead}"
        );
        Ok(())
    };
    let resize = args.size.map_or_else(String::new, |size| format!(", or resize with --op resize={size}"));
    agree("--size", args.size.map(|size| size.to_string()), Some(header.size.to_string()), &resize)?;
    agree(
        "--in-format",
        args.in_format.map(spelt),
        Some(spelt(header.format)),
        ", or convert with --out-format",
    )?;
    agree("--range", args.range.map(spelt), header.range.map(spelt), "")?;
    // To three places, so that 29.97 is 30000/1001.
    let per_second = |(frames, seconds): (u32, u32)| format!("{:.3}", f64::from(frames) / f64::from(seconds));
    agree("--rate", args.rate.map(per_second), header.rate.map(per_second), "")?;
    require!(args.pitch.is_none(), "--pitch is for raw frames, and the input is Y4M, which has no padding");
    let mut video = header.clone();
    (video.rate, video.range) = (header.rate.or(args.rate), header.range.or(args.range));
    Ok(video)
}

/// The format that a raw file's name stands for. `.yuv` may be any YUV, and is that of the input if it can
/// be.
fn format_named(path: &Path, input: Format) -> Option<Format> {
    match extension(path).as_str() {
        "yuv" if input.is_yuv() => Some(input),
        "yuv" | "i420" => Some(Format::Yuv420p),
        "rgb" => Some(Format::Rgb24),
        name => clap::ValueEnum::from_str(name, true).ok(),
    }
}
