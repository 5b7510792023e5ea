//! The matrices that take one pixel format to another.
//!
//! With R, G and B from 0 to 1, and the standard's weights Kr, Kg and Kb (ITU-R BT.601 and BT.709):
//!
//! ```text
//! Y = Kr R + Kg G + Kb B      U = (B - Y) / (2 - 2 Kb)      V = (R - Y) / (2 - 2 Kr)
//! ```
//!
//! In limited range the bytes are 16 + 219 Y and 128 + 224 U or V. In full range they are 255 Y and 128 + 255
//! U or V.

use super::{Format, Matrix, Range, Video};
use glam::{DMat3, DVec3};
use gpu::frames::colour::{FRACTION_BITS, Mix, Repack};

const ONE: i32 = 1 << FRACTION_BITS;

/// Three rows of weights, in units of 1 / [`ONE`].
type Weights = [[i32; 3]; 3];

/// BT.601 in limited range as OpenCV's `cvtColor` has it, from coefficients of three decimals.
const OPENCV_TO_YUV: Weights =
    [[269_484, 528_482, 102_760], [-155_188, -305_135, 460_324], [460_324, -385_875, -74_448]];
const OPENCV_TO_RGB: Weights =
    [[1_220_542, 0, 1_673_527], [1_220_542, -409_993, -852_492], [1_220_542, 2_116_026, 0]];
/// OpenCV's gray from RGB, which has weights of 15 bits.
const OPENCV_TO_GRAY: [i32; 3] = [9798 * (ONE >> 15), 19235 * (ONE >> 15), 3735 * (ONE >> 15)];
const IDENTITY: Weights = [[ONE, 0, 0], [0, ONE, 0], [0, 0, ONE]];

/// How each plane of `to` is made from those of `from`, or nothing if they are its planes already. Between
/// two YUV formats, the chroma must have been resized to suit `to`.
pub(super) fn repacks(from: &Video, to: &Video) -> Vec<Repack> {
    let stays_yuv = from.format.is_yuv() && to.format.is_yuv();
    if from.format == to.format || (stays_yuv && from.format.channels() == to.format.channels()) {
        return Vec::new();
    }
    let matrix = from.matrix.unwrap_or(Matrix::Bt601);
    let is_opencv = |yuv: &Video| matrix == Matrix::Bt601 && yuv.levels() == Range::Limited;
    let mut floor = 0;
    let weights = if from.format.is_rgb() {
        match to.format {
            Format::Gray => [OPENCV_TO_GRAY; 3],
            format if format.is_rgb() => IDENTITY,
            _ if is_opencv(to) => OPENCV_TO_YUV,
            _ => fixed(rgb_to_yuv(matrix, to.levels())),
        }
    } else if from.format.is_yuv() && to.format.is_rgb() {
        if is_opencv(from) {
            floor = 16;
            OPENCV_TO_RGB
        } else {
            fixed(rgb_to_yuv(matrix, from.levels()).inverse())
        }
    } else if stays_yuv {
        IDENTITY
    } else {
        // One side is gray, so only luma passes.
        let gain = excursions(to.levels()).x / excursions(from.levels()).x;
        let luma = [(gain * f64::from(ONE)).round() as i32, 0, 0];
        if to.format.is_rgb() { [luma; 3] } else { [luma, [0; 3], [0; 3]] }
    };

    let (from_black, to_black) = (black(from), black(to));
    let mixes = in_memory_order(to.format, [0, 1, 2]).map(|row| {
        let at_black: i32 = (0..3).map(|c| weights[row][c] * from_black[c]).sum();
        Mix {
            weights: in_memory_order(from.format, weights[row]),
            offset: to_black[row] * ONE - at_black + ONE / 2,
        }
    });
    let repack = |plane: usize| {
        let mixes = std::array::from_fn(|c| mixes[(plane + c) % 3]);
        let needs_chroma = to.format.is_rgb() || plane > 0;
        Repack {
            planes: if needs_chroma { from.format.channels().len() as u32 } else { 1 },
            chroma_shift: if stays_yuv { to.format } else { from.format }.subsampling(1).0,
            output_shift: to.format.subsampling(plane).0,
            floor,
            mixes,
        }
    };
    (0..to.format.channels().len()).map(repack).collect()
}

/// From bytes of RGB to bytes of YUV, less those of black.
fn rgb_to_yuv(matrix: Matrix, range: Range) -> DMat3 {
    let (red, blue) = match matrix {
        Matrix::Bt601 => (0.299, 0.114),
        Matrix::Bt709 => (0.2126, 0.0722),
    };
    let y = DVec3::new(red, 1.0 - red - blue, blue);
    let rows = DMat3::from_cols(y, (DVec3::Z - y) / (2.0 - 2.0 * blue), (DVec3::X - y) / (2.0 - 2.0 * red));
    DMat3::from_diagonal(excursions(range) / 255.0) * rows.transpose()
}

/// The steps that span Y, U and V.
fn excursions(range: Range) -> DVec3 {
    match range {
        Range::Limited => DVec3::new(219.0, 224.0, 224.0),
        Range::Full => DVec3::splat(255.0),
    }
}

fn fixed(matrix: DMat3) -> Weights {
    [0, 1, 2].map(|row| (matrix.row(row) * f64::from(ONE)).round().as_ivec3().to_array())
}

/// The bytes of a black pixel.
fn black(video: &Video) -> [i32; 3] {
    match video.levels() {
        _ if video.format.is_rgb() => [0; 3],
        Range::Limited => [16, 128, 128],
        Range::Full => [0, 128, 128],
    }
}

/// Three things that belong to R, G and B, or to Y, U and V, in the order in which a format stores them.
fn in_memory_order<T>(format: Format, [a, b, c]: [T; 3]) -> [T; 3] {
    if format == Format::Bgra { [c, b, a] } else { [a, b, c] }
}
