//! The pipeline that does what was asked, when a file at either end needs ffmpeg.

use super::args::{Args, named, spelt};
use crate::files::{extension, quoted, shell::REMARK};
use crate::frames::{Foreign, Matrix};
use std::path::Path;

/// The names of files that ffmpeg decodes and encodes.
#[rustfmt::skip]
const ENCODED: [&str; 30] = [
    "mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi", "flv", "ogv", "ts", "mts", "m2ts", "mpg", "mpeg", "vob",
    "h264", "h265", "hevc", "nut", "ivf", "wmv", "mxf", "gif", "png", "jpg", "jpeg", "webp", "bmp", "tif", "tiff",
];

/// Has the encoder say which colours it was given.
const BT709: &str = "-vf setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709 ";
const LOSSES: &str =
    "Y4M carries no sound, alpha or colour label; docs/frames.md shows how to keep the sound and the label";

pub fn needs_ffmpeg(path: &Path) -> bool {
    ENCODED.contains(&extension(path).as_str())
}

/// The command line, with ffmpeg before it if the input is `foreign`, and after it if OUT needs an encoder.
pub fn pipeline(args: &Args, foreign: Option<Foreign>) -> String {
    let [input, output] = [&args.input, &args.output].map(|path| named(path).map(quoted));
    let encodes = needs_ffmpeg(&args.output);
    let mut line = foreign.map_or_else(String::new, |foreign| foreign.command(input.as_deref()) + " | ");
    let [from, to] = [input.as_deref().filter(|_| foreign.is_none()), output.as_deref().filter(|_| !encodes)];
    line += &format!("radiant frames {} {}", from.unwrap_or("-"), to.unwrap_or("-"));

    let mut flags: Vec<_> = args.op.iter().map(|op| ("op", Some(op.to_string()))).collect();
    flags.extend([("count", args.count.map(|count| count.to_string())), ("matrix", args.matrix.map(spelt))]);
    if foreign.is_none() {
        flags.extend([
            ("size", args.size.map(|size| size.to_string())),
            ("in-format", args.in_format.map(spelt)),
            ("pitch", args.pitch.map(|bytes| bytes.to_string())),
            ("rate", args.rate.map(|(frames, seconds)| format!("{frames}/{seconds}"))),
            ("range", args.range.map(spelt)),
        ]);
    }
    flags.push(("out-format", args.out_format.filter(|format| !encodes || format.fits_y4m()).map(spelt)));
    if encodes {
        flags.push(("out-container", foreign.is_none().then(|| "y4m".into())));
    } else {
        flags.push(("out-container", args.out_container.map(spelt)));
        flags.push(("out-pitch", args.out_pitch.map(|bytes| bytes.to_string())));
    }
    line.extend(flags.into_iter().filter_map(|(name, value)| Some(format!(" --{name} {}", value?))));
    let label = if args.matrix == Some(Matrix::Bt709) { BT709 } else { "" };
    line.extend(
        output.filter(|_| encodes).map(|output| format!(" | ffmpeg -i - {label}{output}{REMARK}{LOSSES}")),
    );
    line
}
