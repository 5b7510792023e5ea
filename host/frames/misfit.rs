//! Explains an input that is not a whole number of frames.

use super::Format;
use super::layout::{FrameLayout, MOST_SIDE};
use crate::cuda::Size;
use crate::{Error, Result};

/// Sizes of video, screens and cameras, the commonest first.
#[rustfmt::skip]
const COMMON: [(u32, u32); 24] = [
    (1920, 1080), (1280, 720), (3840, 2160), (640, 480), (2560, 1440), (640, 360), (1920, 1200), (4096, 2160),
    (720, 480), (720, 576), (854, 480), (800, 600), (960, 540), (1024, 768), (1280, 960), (1280, 1024),
    (1366, 768), (1920, 1088), (2048, 1080), (7680, 4320), (2208, 1242), (672, 376), (352, 288), (320, 240),
];

/// Fails unless `bytes` is a whole number of frames, and says what would fit.
pub(super) fn check(layout: FrameLayout, bytes: u64) -> Result<()> {
    let expected = layout.frame_bytes() as u64;
    let (whole, found) = (bytes / expected, bytes % expected);
    if found == 0 {
        return Ok(());
    }
    let FrameLayout { size, pitch, format } = layout;
    let name = format.to_string().to_uppercase();
    let mut message = format!(
        "frame {} is cut short: found {found} bytes, expected {expected} ({size} {name}, pitch {}). ",
        whole + 1,
        pitch.0
    );
    let sizes = fitting_sizes(size, format, bytes);
    message += &match sizes.is_empty() {
        true => format!("No {name} size fits its {bytes} bytes"),
        false => format!("Sizes that would fit its {bytes} bytes, without padding: {}", sizes.join(", ")),
    };
    let fits = |&other: &Format| bytes.is_multiple_of(FrameLayout::tight(size, other).frame_bytes() as u64);
    let others = [Format::Yuv420p, Format::Nv12, Format::Rgb24, Format::Bgra, Format::Rgba, Format::Gray];
    let others: Vec<String> = others
        .into_iter()
        .filter(|&other| other != format)
        .filter(fits)
        .map(|other| other.to_string())
        .collect();
    if !others.is_empty() {
        message += &format!(". It would also be whole frames of {}: see --in-format", others.join(" or "));
    }
    Err(Error::Input(message))
}

/// The size that was given and the common ones, if they fit; then those nearest to the given one.
fn fitting_sizes(given: Size, format: Format, bytes: u64) -> Vec<String> {
    let frames = |size| {
        let frame_bytes = FrameLayout::tight(size, format).frame_bytes() as u64;
        bytes.is_multiple_of(frame_bytes).then(|| bytes / frame_bytes)
    };
    let mut sizes = vec![given];
    sizes.extend(COMMON.map(|(width, height)| Size::new(width, height)));
    let distance = |size: &Size| {
        let ratio = |a: u32, b: u32| (f64::from(a) / f64::from(b)).ln().abs();
        ratio(size.width, given.width) + ratio(size.height, given.height)
    };
    let sides: Vec<u32> = (1..=MOST_SIDE).filter(|&side| bytes.is_multiple_of(side.into())).collect();
    let mut nearest: Vec<Size> = (sides.iter())
        .flat_map(|&width| sides.iter().map(move |&height| Size::new(width, height)))
        .filter(|&size| frames(size).is_some())
        .collect();
    nearest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    sizes.extend(nearest.into_iter().take(3));

    let mut texts = Vec::new();
    for (size, count) in sizes.into_iter().filter_map(|size| Some((size, frames(size)?))) {
        let text = format!("{size} ({count} frame{})", if count == 1 { "" } else { "s" });
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    texts
}
