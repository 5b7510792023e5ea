//! One band of a change of format.

use super::band::{Band, Image, map};
use gpu::frames::colour::{Repack, word};
use gpu::with_channels;
use multiversion::multiversion;

/// Gathers each row's pixels as words, and then mixes them, so that each step is a plain loop.
#[multiversion(targets("x86_64+avx2"))]
pub fn apply(how: &Repack, from: &[Image], mut to: Band) {
    let (how, channels) = (*how, to.layout.channels);
    let width = from[0].layout.size.width as usize;
    // With a spare one, an odd row has whole pairs.
    let mut pixels = vec![0; width.next_multiple_of(2)];
    for (y, row) in to.sample_rows() {
        let y = y << how.output_shift[1];
        with_channels!(from[0].layout.channels, N => map(&mut pixels, from[0].row::<N>(y), |pixel| word(*pixel)));
        let y = y >> how.chroma_shift[1];
        match how.planes {
            1 => {}
            2 => add_chroma(&mut pixels, how.chroma_shift[0], from[1].row(y).iter().copied()),
            _ => {
                let chroma = from[1].samples(y).iter().zip(from[2].samples(y)).map(|(&u, &v)| [u, v]);
                add_chroma(&mut pixels, how.chroma_shift[0], chroma);
            }
        }
        with_channels!(channels, N => {
            let row = row.as_chunks_mut::<N>().0;
            match how.output_shift[0] {
                0 => map(row, &pixels, |pixel| how.apply(*pixel)),
                _ => map(row, pixels.as_chunks::<2>().0, |pair| how.apply(pair[0])),
            }
        });
    }
}

/// Gives pixels of luma their U and V, which serve one pixel each or two.
#[inline(always)]
fn add_chroma(pixels: &mut [u32], shift: u32, chroma: impl Iterator<Item = [u8; 2]>) {
    let with = |luma: u32, [u, v]: [u8; 2]| word([luma as u8, u, v]);
    if shift == 0 {
        for (pixel, chroma) in pixels.iter_mut().zip(chroma) {
            *pixel = with(*pixel, chroma);
        }
    } else {
        for (pair, chroma) in pixels.as_chunks_mut::<2>().0.iter_mut().zip(chroma) {
            *pair = [with(pair[0], chroma), with(pair[1], chroma)];
        }
    }
}
