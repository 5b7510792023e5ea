//! Where the planes of a frame lie in memory.

use super::Format;
use crate::Result;
use crate::cuda::{Pitch, Size};
use crate::error::require;

/// The longest side of a frame, in pixels. A [`Tap`](gpu::frames::Tap) counts in 16 bits.
pub(super) const MOST_SIDE: u32 = 32_768;
/// The largest frame, padding included.
pub(super) const MOST_BYTES: usize = 1 << 30;

/// One plane of a frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlaneLayout {
    /// Bytes from the start of the frame.
    pub offset: usize,
    pub size: Size,
    pub channels: usize,
    pub pitch: Pitch,
}

impl PlaneLayout {
    /// A plane by itself, without padding.
    pub fn tight(size: Size, channels: usize) -> Self {
        Self { offset: 0, size, channels, pitch: Pitch(size.width as usize * channels) }
    }

    pub fn row_bytes(self) -> usize {
        self.size.width as usize * self.channels
    }

    /// Where it lies in its frame.
    pub fn bytes(self) -> std::ops::Range<usize> {
        self.offset..self.offset.saturating_add(self.pitch.0.saturating_mul(self.size.height as usize))
    }
}

/// A frame, whose planes follow one another.
#[derive(Clone, Copy, Debug)]
pub(super) struct FrameLayout {
    pub size: Size,
    /// That of the first plane. A plane of chroma has it in proportion to its rows, rounded up.
    pub pitch: Pitch,
    pub format: Format,
}

impl FrameLayout {
    /// Without padding. The size is not checked.
    pub fn tight(size: Size, format: Format) -> Self {
        Self { size, pitch: PlaneLayout::tight(size, format.channels()[0]).pitch, format }
    }

    pub fn is_padded(self) -> bool {
        self.pitch != Self::tight(self.size, self.format).pitch
    }

    pub fn planes(self) -> impl Iterator<Item = PlaneLayout> {
        let mut offset = 0;
        self.format.channels().iter().enumerate().map(move |(i, &channels)| {
            let subsampling = self.format.subsampling(i);
            let tight = PlaneLayout::tight(subsampling.of(self.size), channels);
            let pitch =
                if channels == 1 { self.pitch.0.div_ceil(1 << subsampling.0[0]) } else { self.pitch.0 };
            let plane = PlaneLayout { offset, pitch: Pitch(pitch.max(tight.pitch.0)), ..tight };
            offset = plane.bytes().end;
            plane
        })
    }

    pub fn frame_bytes(self) -> usize {
        self.planes().last().map_or(0, |plane| plane.bytes().end)
    }

    pub fn checked(self) -> Result<Self> {
        let Self { size, pitch, format } = self;
        require!(
            [size.width, size.height].iter().all(|side| (1..=MOST_SIDE).contains(side)),
            "a frame of {size} is refused: each side must be from 1 to {MOST_SIDE} pixels"
        );
        pitch.check_holds(size.width, format.channels()[0])?;
        require!(
            self.frame_bytes() <= MOST_BYTES,
            "a frame of {size} {format} with a pitch of {} bytes is over the limit of 1 GiB",
            pitch.0
        );
        Ok(self)
    }
}
