//! The line that starts a Y4M stream, such as `YUV4MPEG2 W1920 H1080 F30:1 Ip A1:1 C420mpeg2`.
//!
//! The `y4m` crate reads the size, the rate, the aspect and the colour space. It neither reads nor writes
//! interlacing, and does not read the `X` tags, so those and the writing are here.

use super::layout::FrameLayout;
use super::video::Scan;
use super::{Format, Range, Video};
use crate::cuda::Size;
use crate::error::require;
use crate::{Error, Result};
use y4m::Colorspace;

pub(super) const MAGIC: &[u8] = b"YUV4MPEG2";

/// The colour spaces of 4:2:0, and where each has its chroma.
const SITINGS: [(&str, [f64; 2]); 3] =
    [("420jpeg", [0.0, 0.0]), ("420mpeg2", [-0.5, 0.0]), ("420paldv", [-0.5, -0.5])];
const SCANS: [(&str, Scan); 3] =
    [("p", Scan::Progressive), ("t", Scan::TopFieldFirst), ("b", Scan::BottomFieldFirst)];
const RANGES: [(&str, Range); 2] = [("LIMITED", Range::Limited), ("FULL", Range::Full)];

/// ffmpeg's tag for the range.
const RANGE: &str = "XCOLORRANGE=";
/// The tag that gave the colour space before `C` did. ffmpeg still writes both.
const OLD_COLOUR_SPACE: &str = "XYSCSS=";

/// Reads a header, without its line end. `advise` gives the command that converts the stream to a format.
pub(super) fn parse(line: &[u8], advise: impl Fn(Format) -> String) -> Result<Video> {
    let text = String::from_utf8_lossy(line);
    let tag = |name: &str| text.split(' ').skip(1).filter_map(|tag| tag.strip_prefix(name)).last();
    let malformed = || {
        let example = "YUV4MPEG2 W1920 H1080 F30:1 Ip A1:1 C420mpeg2";
        Error::Input(format!("the Y4M header `{}` is not of the form `{example}`", text.escape_debug()))
    };

    let space = tag("C").or(tag(OLD_COLOUR_SPACE)).unwrap_or("420jpeg").to_lowercase();
    if let Some(format) = nearest_format(&space) {
        return Err(Error::Input(format!(
            "this Y4M is C{space}, and only 4:2:0, 4:2:2, 4:4:4 and mono of 8 bits are read. Convert it: {}",
            advise(format)
        )));
    }
    // The crate sets aside a frame, though it never touches it here, so the size is checked first.
    let side = |name| tag(name).and_then(|side| side.parse().ok()).ok_or_else(malformed);
    let size = FrameLayout::tight(Size::new(side("W")?, side("H")?), Format::Gray).checked()?.size;
    let whole = [line, b" C", space.as_bytes(), b"\n"].concat();
    let header = y4m::decode(&whole[..]).map_err(|error| match error {
        y4m::Error::OutOfMemory => Error::Input(format!("a frame of {size} is over the limit of 1 GiB")),
        _ => malformed(),
    })?;
    let (format, siting) = match header.get_colorspace() {
        Colorspace::Cmono => (Format::Gray, None),
        Colorspace::C420 | Colorspace::C420jpeg => (Format::Yuv420p, Some(SITINGS[0].1)),
        Colorspace::C420mpeg2 | Colorspace::C420paldv => (Format::Yuv420p, meaning(&SITINGS, &space)),
        Colorspace::C422 => (Format::Yuv422p, Some([-0.5, 0.0])),
        Colorspace::C444 => (Format::Yuv444p, None),
        _ => return Err(malformed()),
    };
    // A ratio with a zero in it stands for one that is not known.
    let ratio = |name, y4m::Ratio { num, den }| match (u32::try_from(num), u32::try_from(den)) {
        (Ok(num), Ok(den)) => Ok(tag(name).and((num > 0 && den > 0).then_some((num, den)))),
        _ => Err(malformed()),
    };
    require!(
        tag("I") != Some("m"),
        "this Y4M mixes interlaced and progressive frames (Im), and only one kind can be read"
    );
    let scan = tag("I").filter(|&scan| scan != "?").map(|scan| meaning(&SCANS, scan).ok_or_else(malformed));
    let range = tag(RANGE).map(|range| meaning(&RANGES, range).ok_or_else(malformed));
    let is_comment = |tag: &&[u8]| {
        tag.starts_with(b"X")
            && ![RANGE, OLD_COLOUR_SPACE].iter().any(|name| tag.starts_with(name.as_bytes()))
    };
    Ok(Video {
        rate: ratio("F", header.get_framerate())?,
        aspect: ratio("A", header.get_pixel_aspect())?,
        scan: scan.transpose()?,
        range: range.transpose()?,
        siting,
        comments: line.split(|&byte| byte == b' ').filter(is_comment).map(Vec::from).collect(),
        ..Video::new(size, format)
    })
}

/// The format of ours that loses least, for a colour space that ffmpeg reads and we do not.
fn nearest_format(space: &str) -> Option<Format> {
    let deep = [
        ("420p", Format::Yuv420p),
        ("422p", Format::Yuv422p),
        ("444p", Format::Yuv444p),
        ("mono", Format::Gray),
    ];
    match space.split_at_checked(4) {
        Some((sampling, "9" | "10" | "12" | "14" | "16")) => meaning(&deep, sampling),
        _ => meaning(&[("411", Format::Yuv422p), ("444alpha", Format::Yuv444p)], space),
    }
}

fn meaning<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn spelling<T: PartialEq>(table: &[(&'static str, T)], value: Option<T>) -> Option<&'static str> {
    table.iter().find(|entry| Some(&entry.1) == value.as_ref()).map(|entry| entry.0)
}

/// The header of a video whose format fits Y4M, with its line end. The tags are in ffmpeg's order.
pub(super) fn write(video: &Video) -> Vec<u8> {
    let space = match video.format {
        Format::Gray => "mono",
        Format::Yuv422p => "422",
        Format::Yuv444p => "444",
        _ => nearest_siting(video.siting.unwrap_or_default()),
    };
    let Size { width, height } = video.size;
    let ((frames, seconds), (wide, high)) = (video.rate.unwrap_or((25, 1)), video.aspect.unwrap_or((0, 0)));
    let scan = spelling(&SCANS, video.scan).unwrap_or("?");
    let mut tags = format!("W{width} H{height} F{frames}:{seconds} I{scan} A{wide}:{high} C{space}");
    if video.format != Format::Gray {
        tags += &format!(" {OLD_COLOUR_SPACE}{}", space.to_uppercase());
    }
    if let Some(range) = spelling(&RANGES, video.range) {
        tags += &format!(" {RANGE}{range}");
    }
    let mut line = vec![MAGIC, tags.as_bytes()];
    line.extend(video.comments.iter().map(Vec::as_slice));
    [&line.join(&b' ')[..], b"\n"].concat()
}

/// Y4M names only three sitings. Of two that are equally near, this is the one nearer the middle.
fn nearest_siting([x, y]: [f64; 2]) -> &'static str {
    let distance = |(_, at): &(&str, [f64; 2])| (at[0] - x).powi(2) + (at[1] - y).powi(2);
    SITINGS.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(SITINGS[0]).0
}
