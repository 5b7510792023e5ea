//! The strip below the picture: the job's legend, and a line of text.

use crate::Picture;
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};

const HINT: &str = "h: help";
/// The pixels above and below the text.
const PADDING: usize = 2;

/// The legend must have this width. Where the line is short of room, the hint gives way to the reading.
pub fn strip(width: usize, legend: Option<Picture>, reading: &str) -> Picture {
    let mut line = Picture::blank(width, LETTER_HEIGHT + 2 * PADDING);
    // Each with a letter's room at either end.
    let [left, right] = [reading, HINT].map(|text| (text.chars().count() + 2) * LETTER_WIDTH);
    line.write_text(reading, left / 2, PADDING);
    if left + right <= width {
        line.write_text(HINT, width - right / 2, PADDING);
    }
    let mut strip = legend.unwrap_or(Picture::blank(width, 0));
    assert_eq!(strip.width, width);
    strip.pixels.extend(line.pixels);
    strip
}
