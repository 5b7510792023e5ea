//! What is known of a video besides its pixels, and how an operation changes that.

use super::format::Subsampling;
use super::{Format, Matrix, Op, Range};
use crate::cuda::Size;

/// A description of frames: one that you make for raw video, or the one in a Y4M header.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Video {
    /// The size of a frame.
    pub size: Size,
    /// How its pixels are stored.
    pub format: Format,
    /// So many frames in so many seconds. Y4M needs a rate, and is given 25 a second if there is none.
    pub rate: Option<(u32, u32)>,
    /// The range of YUV or gray. If there is none, YUV is limited and gray is full.
    pub range: Option<Range>,
    /// The matrix for a change between YUV and RGB. Y4M does not record it. If there is none, it is BT.601.
    pub matrix: Option<Matrix>,
    pub(super) scan: Option<Scan>,
    /// A pixel's width to its height.
    pub(super) aspect: Option<(u32, u32)>,
    /// How far a chroma sample lies right of and below the middle of the pixels that share it, in pixels.
    pub(super) siting: Option<[f64; 2]>,
    /// The other tags of a Y4M header, which are passed on.
    pub(super) comments: Vec<Vec<u8>>,
}

/// Whether a frame is one picture, or two fields in alternate rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scan {
    Progressive,
    TopFieldFirst,
    BottomFieldFirst,
}

impl Video {
    /// Frames of which nothing else is known.
    pub fn new(size: Size, format: Format) -> Self {
        let (scan, aspect, siting, comments) = (None, None, None, Vec::new());
        Self { size, format, rate: None, range: None, matrix: None, scan, aspect, siting, comments }
    }

    /// The range, whether stated or assumed.
    pub(super) fn levels(&self) -> Range {
        match self.range {
            Some(range) if !self.format.is_rgb() => range,
            _ if self.format.is_yuv() => Range::Limited,
            _ => Range::Full,
        }
    }

    /// Follows an operation that gives frames of `size`, and returns a warning if it harms the picture.
    pub(super) fn apply(&mut self, op: Op, size: Size) -> Option<String> {
        let Subsampling(shifts) = self.format.subsampling(1);
        let splits_chroma =
            |pixels: [u32; 2]| [0, 1].map(|axis| !pixels[axis].is_multiple_of(1 << shifts[axis]));
        let warning = match (self.follow_fields(op, size), op) {
            (true, _) => Some(format!(
                "{op} mixes the two fields of interlaced video: deinterlace it first, as with ffmpeg's -vf yadif"
            )),
            (_, Op::Crop(region)) if splits_chroma([region.x, region.y]).contains(&true) => Some(format!(
                "{op} starts between two samples of {} chroma, so colour lies a pixel off: \
                 an even offset avoids that",
                self.format
            )),
            _ => None,
        };

        let from = self.size;
        self.aspect = self.aspect.map(|(wide, high)| match op {
            Op::Rotate90 | Op::Rotate270 => (high, wide),
            // The picture keeps its shape on the screen, as with ffmpeg's `scale`.
            Op::Resize(_) | Op::Shrink(_) => {
                let product = |factors: [u32; 3]| factors.map(u64::from).iter().product();
                reduced(product([wide, from.width, size.height]), product([high, from.height, size.width]))
            }
            _ => (wide, high),
        });
        self.siting = self.siting.map(|[x, y]| {
            let pixel_if = |odd: [bool; 2]| odd.map(|odd| f64::from(u8::from(odd)));
            // Mirroring an odd side pairs each pixel with its other neighbour.
            let [odd_x, odd_y] = pixel_if(splits_chroma([from.width, from.height]));
            let (mirrored_x, mirrored_y) = (-x - odd_x, -y - odd_y);
            match op {
                Op::HFlip => [mirrored_x, y],
                Op::VFlip => [x, mirrored_y],
                Op::Rotate90 => [mirrored_y, x],
                Op::Rotate180 => [mirrored_x, mirrored_y],
                Op::Rotate270 => [y, mirrored_x],
                Op::Crop(region) => {
                    let [odd_x, odd_y] = pixel_if(splits_chroma([region.x, region.y]));
                    [x - odd_x, y - odd_y]
                }
                _ => [
                    x * f64::from(size.width) / f64::from(from.width),
                    y * f64::from(size.height) / f64::from(from.height),
                ],
            }
        });
        self.size = size;
        warning
    }

    /// Updates the order of the fields, and says whether the operation mixes them.
    fn follow_fields(&mut self, op: Op, size: Size) -> bool {
        let other_order = match self.scan {
            Some(Scan::TopFieldFirst) => Scan::BottomFieldFirst,
            Some(Scan::BottomFieldFirst) => Scan::TopFieldFirst,
            _ => return false,
        };
        // The row that becomes the top one.
        let top = match op {
            Op::Crop(region) => region.y,
            Op::VFlip | Op::Rotate180 => self.size.height - 1,
            Op::HFlip | Op::Negate => 0,
            Op::Resize(_) | Op::Shrink(_) if size.height == self.size.height => 0,
            _ => {
                self.scan = Some(Scan::Progressive);
                return true;
            }
        };
        if top % 2 == 1 {
            self.scan = Some(other_order);
        }
        // Rows of chroma alternate between the fields too, and may now belong to the wrong ones.
        (top >> self.format.subsampling(1).0[1]) % 2 != top % 2
    }

    /// The same frames in another format. The range is kept between two YUV formats, and is otherwise the
    /// usual one.
    pub(super) fn converted(&self, format: Format) -> Self {
        let mut video = Self { format, ..self.clone() };
        if format != self.format && !(format.is_yuv() && self.format.is_yuv()) {
            video.range = Some(if format.is_yuv() { Range::Limited } else { Range::Full });
            // Chroma that is made from RGB is that of the top left pixel.
            video.siting = self.format.is_rgb().then_some([-0.5, -0.5]);
        }
        video
    }
}

/// A ratio in its lowest terms, or nearly that ratio if they do not fit the signed 32 bits that readers
/// allow.
fn reduced(a: u64, b: u64) -> (u32, u32) {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let divisor = divisor * (a.max(b) / divisor).div_ceil(i32::MAX as u64);
    ((a / divisor).max(1) as u32, (b / divisor).max(1) as u32)
}
