//! A picture that depends only on a pixel's place: the smallest use of an OpenGL pixel buffer.

use crate::math::fast_phasor;
use core::f32::consts::TAU;
use cuda_std::{kernel, thread};

/// Threads in a block of [`pattern_paint`].
pub const THREADS: u32 = 256;

/// RGBA (0, g, 0, 255), red lowest, where g = trunc(128 + 127 sin(|100 fx| - |100 fy|)),
/// fx = x / width - 0.5 and fy = y / height - 0.5.
#[inline(always)]
pub fn pixel(x: u32, y: u32, width: u32, height: u32) -> u32 {
    let radians = |at: u32, size: u32| (100.0 * (at as f32 / size as f32 - 0.5)).abs();
    // There are fewer than eight turns either way, which leaves 28 bits for the fraction.
    let turns = ((radians(x, width) - radians(y, height)) * ((1 << 28) as f32 / TAU)) as i32;
    let green = (128.0 + 127.0 * fast_phasor((turns as u32) << 4).im) as u8;
    u32::from_le_bytes([0, green, 0, 255])
}

/// Paints the pattern, a pixel to a thread, top row first.
///
/// # Safety
/// `pixels` has `width * height` elements.
#[kernel]
pub unsafe fn pattern_paint(pixels: *mut u32, width: u32, height: u32) {
    let i = thread::block_idx_x() * THREADS + thread::thread_idx_x();
    if i < width * height {
        *pixels.add(i as usize) = pixel(i % width, i / width, width, height);
    }
}
