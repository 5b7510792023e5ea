//! The list of a window's controls, as text and as a panel.

use super::Live;
use crate::Picture;
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};

/// The pixels around the panel's text.
const MARGIN: usize = 12;

/// A line for each control, the job's own first.
pub fn lines(live: &dyn Live) -> Vec<String> {
    let common = [
        ("wheel, + -", "zoom in or out"),
        (if live.uses_clicks() { "right drag, arrows" } else { "drag, arrows" }, "pan"),
        ("0, Home", "show the whole picture"),
        ("Space", "pause or go on"),
        ("w", "write a picture"),
        ("h, ?, F1", "show or hide the help"),
        ("Esc", "hide the help, or quit"),
    ];
    let controls = || live.controls().iter().chain(&common);
    let width = controls().map(|(input, _)| input.len()).max().unwrap_or(0);
    controls().map(|(input, effect)| format!("{input:width$}  {effect}")).collect()
}

/// The lines in black on white, in a black border.
pub fn panel(lines: &[String]) -> Picture {
    let letters = lines.iter().map(String::len).max().unwrap_or(0);
    let (width, height) = (letters * LETTER_WIDTH + 2 * MARGIN, lines.len() * LETTER_HEIGHT + 2 * MARGIN);
    let mut panel = Picture::blank(width, height);
    for (row, line) in lines.iter().enumerate() {
        panel.write_text(&format!("{line:letters$}"), width / 2, MARGIN + row * LETTER_HEIGHT);
    }
    for (i, pixel) in panel.pixels.iter_mut().enumerate() {
        if [0, width - 1].contains(&(i % width)) || [0, height - 1].contains(&(i / width)) {
            *pixel = u32::from_le_bytes([0, 0, 0, 255]);
        }
    }
    panel
}
