//! Operations, and how they are spelt.

use crate::cuda::{Region, Size};
use crate::error::require;
use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// An operation on a frame. It is written and parsed as `--op` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// `crop=W:H:X:Y` keeps a region, which must lie inside the frame.
    Crop(Region),
    /// `hflip` swaps left and right.
    HFlip,
    /// `vflip` swaps top and bottom.
    VFlip,
    /// `rotate=90` is a quarter turn clockwise.
    Rotate90,
    /// `rotate=180` is a half turn.
    Rotate180,
    /// `rotate=270` is a quarter turn anticlockwise.
    Rotate270,
    /// `negate` takes each sample from 255, but for alpha.
    Negate,
    /// `resize=WxH` is bilinear, as OpenCV's `INTER_LINEAR_EXACT`.
    Resize(Size),
    /// `blur=3` has the weights 1 2 1 along each axis.
    Blur3,
    /// `blur=5` has the weights 1 4 6 4 1 along each axis.
    Blur5,
    /// `resize=WxH:area` makes each pixel the mean of those that it covers, as OpenCV's `INTER_AREA`. Neither
    /// side may grow.
    Shrink(Size),
}

/// The operations that have one spelling.
const FIXED: [(Op, &str); 8] = [
    (Op::HFlip, "hflip"),
    (Op::VFlip, "vflip"),
    (Op::Rotate90, "rotate=90"),
    (Op::Rotate180, "rotate=180"),
    (Op::Rotate270, "rotate=270"),
    (Op::Negate, "negate"),
    (Op::Blur3, "blur=3"),
    (Op::Blur5, "blur=5"),
];

impl Op {
    /// The size that it gives a frame. It is an error if it does not suit the frame.
    pub(super) fn size_after(self, from: Size) -> Result<Size> {
        Ok(match self {
            Self::Crop(region) => region.check_inside(from).map(|()| region.size)?,
            Self::Resize(size) => size,
            Self::Shrink(size) => {
                require!(
                    size.width <= from.width && size.height <= from.height,
                    "the area filter only shrinks, and the frame is {from}: to enlarge it, write resize={size}"
                );
                size
            }
            Self::Rotate90 | Self::Rotate270 => Size::new(from.height, from.width),
            _ => from,
        })
    }
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spelling = text.trim().to_lowercase();
        if let Some((op, _)) = FIXED.iter().find(|(_, fixed)| *fixed == spelling) {
            return Ok(*op);
        }
        let (name, value) = spelling.split_once('=').unwrap_or((&spelling, ""));
        let advice = match name {
            _ if spelling.contains(',') => "give one operation at a time, and separate its numbers with `:`",
            "crop" => match value.split(':').map(str::parse).collect::<Vec<_>>()[..] {
                [Ok(width), Ok(height), Ok(x), Ok(y)] => {
                    return Ok(Self::Crop(Region { x, y, size: Size::new(width, height) }));
                }
                _ => "write crop=W:H:X:Y, the size and then the top left corner, in pixels",
            },
            "resize" => match (value.parse(), value.strip_suffix(":area").map(str::parse)) {
                (Ok(size), _) => return Ok(Self::Resize(size)),
                (_, Some(Ok(size))) => return Ok(Self::Shrink(size)),
                _ => "write resize=WxH, such as resize=1280x720, or resize=WxH:area for the area filter",
            },
            "rotate" => "write rotate=90, rotate=180 or rotate=270, in degrees clockwise",
            "blur" => "write blur=3 or blur=5",
            _ => {
                "there are crop=W:H:X:Y, hflip, vflip, rotate=90|180|270, negate, resize=WxH[:area] and blur=3|5"
            }
        };
        Err(Error::Input(format!("`{text}` is not an operation: {advice}")))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Crop(Region { x, y, size }) => write!(f, "crop={}:{}:{x}:{y}", size.width, size.height),
            Self::Resize(size) => write!(f, "resize={size}"),
            Self::Shrink(size) => write!(f, "resize={size}:area"),
            _ => {
                FIXED.iter().filter(|(op, _)| op == self).try_for_each(|(_, spelling)| f.write_str(spelling))
            }
        }
    }
}
