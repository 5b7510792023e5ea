//! From temperatures to pixels. A pixel is RGBA bytes, red lowest.

use super::{Row, Rules, THREADS};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, thread};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Colours in a colour map.
pub const COLOURS: usize = 256;

const BLACK: u32 = 0xff00_0000;

/// Which colour a temperature gets, and where the isotherms are.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shading {
    /// The temperature at which the first colour starts.
    pub lowest: f32,
    /// Colours in a degree.
    pub colours_per_degree: f32,
    /// Degrees between isotherms, which lie at its multiples. Infinite for none.
    pub isotherm_step: f32,
    /// 1 if held cells are black, and 0 if they are coloured like the rest.
    pub held_black: u32,
}

impl Shading {
    /// A temperature's place in the colour map.
    #[inline(always)]
    pub fn colour(&self, temperature: f32) -> usize {
        (((temperature - self.lowest) * self.colours_per_degree) as u32).min(COLOURS as u32 - 1) as usize
    }

    /// The pixel for a cell, from its temperature and those to its right and below it.
    /// A neighbour that is NaN makes no isotherm.
    #[inline(always)]
    pub fn pixel(&self, colours: &[u32; COLOURS], [here, right, below]: [f32; 3]) -> u32 {
        let colour = colours[self.colour(here)];
        let band = |temperature: f32| (temperature / self.isotherm_step).floor();
        let crosses = |other: f32| (band(other) - band(here)).abs() > 0.0;
        if self.isotherm_step.is_finite() && (crosses(right) | crosses(below)) {
            contrasting(colour)
        } else {
            colour
        }
    }

    /// The pixel for a cell of a plate, whose temperatures `cell(column, row)` gives.
    #[inline(always)]
    pub fn plate_pixel(
        &self,
        colours: &[u32; COLOURS],
        rules: &Rules,
        spans: Row,
        [column, row]: [u32; 2],
        cell: impl Fn(u32, u32) -> f32,
    ) -> u32 {
        match rules.held(spans, column, row) {
            Some(_) if self.held_black == 1 => BLACK,
            Some(temperature) => colours[self.colour(temperature)],
            None => self.pixel(colours, [cell(column, row), cell(column + 1, row), cell(column, row + 1)]),
        }
    }
}

/// A light colour taken half way to black, and a dark one half way to white.
#[inline(always)]
pub fn contrasting(colour: u32) -> u32 {
    let [red, green, blue, _] = colour.to_le_bytes().map(u32::from);
    let half = colour >> 1 & 0x007f_7f7f | BLACK;
    if 3 * red + 6 * green + blue > 1400 {
        half
    } else {
        half | 0x0080_8080
    }
}

/// Colours a plate, a cell to a thread.
///
/// # Safety
/// `cells` has `pitch * height` elements, `pixels` `width * height` and `rows` `height`.
#[kernel]
pub unsafe fn heat_paint(
    cells: *const f32,
    rows: *const Row,
    colours: *const [u32; COLOURS],
    pixels: *mut u32,
    rules: Rules,
    shading: Shading,
) {
    let pixel = thread::block_idx_x() * THREADS + thread::thread_idx_x();
    let (column, row) = (pixel % rules.width, pixel / rules.width);
    if row < rules.height {
        let cell = |column, row| *cells.add((row * rules.pitch() + column) as usize);
        *pixels.add(pixel as usize) =
            shading.plate_pixel(&*colours, &rules, *rows.add(row as usize), [column, row], cell);
    }
}
