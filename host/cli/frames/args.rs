//! The flags of `radiant frames`.

use crate::cli::backend::BackendArgs;
use crate::cuda::Size;
use crate::frames::{Format, Matrix, Op, Range};
use clap::ValueEnum;
use clap::builder::{PossibleValue, TypedValueParser};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ffmpeg -i in.mp4 -f yuv4mpegpipe - | radiant frames - - --op hflip | ffmpeg -i - out.mp4
  radiant frames in.y4m out.y4m --op resize=640x360:area
  radiant frames camera.nv12 out.y4m --in-format nv12 --size 1280x720 --rate 30")]
pub struct Args {
    /// Y4M, or raw frames; `-` is standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// Where the frames go; `-` is standard output
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
    /// crop=W:H:X:Y, hflip, vflip, rotate=90|180|270, negate, resize=WxH, resize=WxH:area or blur=3|5. Repeat
    /// it to apply several, in order
    #[arg(long)]
    pub op: Vec<Op>,
    /// Stop after this many frames
    #[arg(long, value_name = "N")]
    pub count: Option<u64>,
    /// The matrix between YUV and RGB, for a change from one to the other [default: bt601]
    #[arg(long, ignore_case = true)]
    pub matrix: Option<Matrix>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// The size of a frame, in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", help_heading = RAW_INPUT)]
    pub size: Option<Size>,
    /// How its pixels are stored [default: bgra]
    #[arg(long, value_name = "FORMAT", value_parser = InFormat, ignore_case = true, help_heading = RAW_INPUT)]
    pub in_format: Option<Format>,
    /// Bytes from one row to the next, in the first plane [default: the row's bytes]
    #[arg(long, value_name = "BYTES", help_heading = RAW_INPUT)]
    pub pitch: Option<usize>,
    /// Frames a second, such as 30 or 30000/1001, for the header of Y4M output [default: 25]
    #[arg(long, value_name = "FPS", value_parser = parse_rate, help_heading = RAW_INPUT)]
    pub rate: Option<(u32, u32)>,
    /// The levels of black and white [default: limited for YUV, full for gray]
    #[arg(long, ignore_case = true, help_heading = RAW_INPUT)]
    pub range: Option<Range>,

    /// How the output's pixels are stored [default: as the input's, or as OUT's name needs]
    #[arg(long, value_name = "FORMAT", ignore_case = true, help_heading = OUTPUT)]
    pub out_format: Option<Format>,
    /// Whether the output has headers [default: by OUT's name, or else as the input]
    #[arg(long, value_name = "KIND", ignore_case = true, help_heading = OUTPUT)]
    pub out_container: Option<Container>,
    /// Bytes from one raw output row to the next, padded with zeros [default: the row's bytes]
    #[arg(long, value_name = "BYTES", help_heading = OUTPUT)]
    pub out_pitch: Option<usize>,

    #[command(flatten)]
    pub backend: BackendArgs,
}

const RAW_INPUT: &str = "Raw input (Y4M describes itself)";
const OUTPUT: &str = "Output";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Container {
    /// YUV4MPEG2, which records the size, the rate and the format
    Y4m,
    /// The frames alone
    Raw,
}

/// Reads a format. For an unknown one, clap would suggest the nearest name, which is another layout of bytes.
#[derive(Clone)]
struct InFormat;

impl TypedValueParser for InFormat {
    type Value = Format;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        name: &OsStr,
    ) -> Result<Format, clap::Error> {
        Format::from_str(&name.to_string_lossy(), true).map_err(|_| {
            let known = Vec::from_iter(Format::value_variants().iter().copied().map(spelt)).join(", ");
            let message = format!(
                "--in-format must be one of {known}. Let ffmpeg convert any other: ffmpeg -f rawvideo -pix_fmt FORMAT \
                 -s WxH -i IN -pix_fmt yuv420p -f yuv4mpegpipe - | radiant frames - OUT\n"
            );
            clap::Error::raw(clap::error::ErrorKind::InvalidValue, message)
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Format::value_variants().iter().filter_map(Format::to_possible_value)))
    }
}

/// The path, unless it stands for a standard stream.
pub fn named(path: &Path) -> Option<&Path> {
    (path.as_os_str() != "-").then_some(path)
}

/// A flag's value as it is typed.
pub fn spelt(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map_or_else(String::new, |value| value.get_name().into())
}

/// Takes `30`, `29.97`, `30000/1001` or `30000:1001`.
fn parse_rate(text: &str) -> Result<(u32, u32), &'static str> {
    // Readers of Y4M hold each term in a signed 32 bits.
    let term = |digits: &str| digits.parse().ok().filter(|&term: &i32| term > 0).map(i32::cast_unsigned);
    let terms = match (text.split_once(['/', ':']), text.split_once('.')) {
        (Some((frames, seconds)), _) => term(frames).zip(term(seconds)),
        (_, Some((whole, places))) => {
            term(&format!("{whole}{places}")).zip(term(&format!("1{}", "0".repeat(places.len()))))
        }
        _ => term(text).zip(Some(1)),
    };
    terms.ok_or("write frames a second, such as 30, 29.97 or 30000/1001")
}
