//! Pixel formats, and what their numbers mean.

use crate::cuda::Size;
use std::fmt;

/// How a frame's pixels are stored, with a byte a sample, under ffmpeg's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// Blue, green, red, alpha
    Bgra,
    /// Red, green, blue, alpha
    Rgba,
    /// Red, green, blue
    Rgb24,
    /// Luma alone, from 0 to 255
    Gray,
    /// A plane of Y, then planes of U and V at half the width and height
    Yuv420p,
    /// A plane of Y, then one of UV pairs at half the width and height
    Nv12,
    /// A plane of Y, then planes of U and V at half the width
    Yuv422p,
    /// Planes of Y, U and V
    Yuv444p,
}

/// A plane has a sample for every `1 << shift` columns of the frame, and rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Subsampling(pub [u32; 2]);

impl Subsampling {
    pub const NONE: Self = Self([0, 0]);

    /// The size of such a plane. An odd last column or row has a sample of its own.
    pub fn of(self, frame: Size) -> Size {
        Size::new(frame.width.div_ceil(1 << self.0[0]), frame.height.div_ceil(1 << self.0[1]))
    }
}

impl Format {
    /// The channels of each plane.
    pub(super) fn channels(self) -> &'static [usize] {
        match self {
            Self::Bgra | Self::Rgba => &[4],
            Self::Rgb24 => &[3],
            Self::Gray => &[1],
            Self::Nv12 => &[1, 2],
            Self::Yuv420p | Self::Yuv422p | Self::Yuv444p => &[1, 1, 1],
        }
    }

    pub(super) fn subsampling(self, plane: usize) -> Subsampling {
        match (self, plane) {
            (Self::Yuv420p | Self::Nv12, 1..) => Subsampling([1, 1]),
            (Self::Yuv422p, 1..) => Subsampling([1, 0]),
            _ => Subsampling::NONE,
        }
    }

    pub(crate) fn is_rgb(self) -> bool {
        self.channels()[0] >= 3
    }

    pub(crate) fn is_yuv(self) -> bool {
        self.channels().len() > 1
    }

    /// Whether Y4M can hold it.
    pub(crate) fn fits_y4m(self) -> bool {
        self.channels().iter().all(|&channels| channels == 1)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The standard that relates YUV to RGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Matrix {
    /// Standard definition, and JPEG
    Bt601,
    /// High definition
    Bt709,
}

/// The levels of black and white in luma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Range {
    /// 16 and 235
    Limited,
    /// 0 and 255
    Full,
}
