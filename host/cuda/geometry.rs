//! Sizes and places in an image. Everything is in pixels, but for [`Pitch`], which is in bytes.

use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// The size of an image, in pixels. It is written and parsed as `1920x1080`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// `width` by `height` pixels.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = text.split_once(['x', 'X', '×', ':']);
        sides
            .and_then(|(width, height)| {
                Some(Self::new(width.trim().parse().ok()?, height.trim().parse().ok()?))
            })
            .ok_or_else(|| Error::Input(format!("`{text}` is not a size in pixels, such as 1920x1080")))
    }
}

/// A rectangle of an image, in pixels from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// Its size.
    pub size: Size,
}

impl Region {
    /// Fails unless the region lies inside an image of this size.
    pub(crate) fn check_inside(self, image: Size) -> Result<()> {
        let fits = |start: u32, len: u32, whole: u32| start.checked_add(len).is_some_and(|end| end <= whole);
        let Self { x, y, size } = self;
        crate::error::require!(
            fits(x, size.width, image.width) && fits(y, size.height, image.height),
            "a region of {size} at column {x}, row {y} does not lie inside an image of {image}"
        );
        Ok(())
    }
}

/// The bytes from the start of one row to the start of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitch(pub usize);

impl Pitch {
    /// Fails unless there is room for a row of `width` pixels.
    pub(crate) fn check_holds(self, width: u32, pixel_bytes: usize) -> Result<()> {
        let row_bytes = (width as usize).saturating_mul(pixel_bytes);
        crate::error::require!(
            self.0 >= row_bytes,
            "a pitch of {} bytes is below the {row_bytes} bytes of a row of {width} pixels",
            self.0
        );
        Ok(())
    }
}
