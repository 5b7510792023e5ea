//! Gathers a frame's planes into sheets, the rectangles of bytes that cross the bus in one copy each.
//!
//! The bus idles for microseconds between two copies, and a plane of 1080p chroma takes only ten. So a plane
//! goes below the one before it if their rows are equally long, or two rows abreast if its own are half as
//! long. Without padding, and at an even width, a frame of any format is one sheet.

use super::kernel::{Input, Output, whole_plane};
use crate::cuda::{Pitch, Pitched, Region, Size};
use crate::frames::layout::{FrameLayout, PlaneLayout};
use gpu::frames::kernels::Plane;

/// The most rows of a CUDA array, on every card that runs the kernels.
const MOST_ROWS: u32 = 65_536;

/// The sheets of a frame in host memory, and where its planes are in them.
pub struct Sheets {
    /// Each as an image of one channel.
    pub sheets: Vec<PlaneLayout>,
    places: Vec<Place>,
    frame_bytes: usize,
}

/// One plane's place.
#[derive(Clone, Copy)]
struct Place {
    sheet: usize,
    plane: PlaneLayout,
    is_paired: bool,
}

impl Sheets {
    /// For the first `planes` planes of a frame.
    pub fn new(frame: FrameLayout, planes: usize) -> Self {
        let (mut sheets, mut places) = (Vec::<PlaneLayout>::new(), Vec::new());
        let can_stack = planes as u32 * frame.size.height <= MOST_ROWS;
        for plane in frame.planes().take(planes) {
            let (row, Pitch(pitch)) = (plane.row_bytes(), plane.pitch);
            let above = sheets.last().filter(|_| can_stack).map(|sheet| (sheet.row_bytes(), sheet.pitch.0));
            let is_paired = row == pitch && above == Some((2 * row, 2 * row));
            if !is_paired && above != Some((row, pitch)) {
                sheets.push(PlaneLayout { size: Size::new(row as u32, 0), channels: 1, ..plane });
            }
            // U may end in the middle of a row, which V then completes.
            let last = sheets.len() - 1;
            let sheet = &mut sheets[last];
            sheet.size.height = ((plane.bytes().end - sheet.offset) / sheet.pitch.0) as u32;
            places.push(Place { sheet: last, plane, is_paired });
        }
        Self { sheets, places, frame_bytes: frame.frame_bytes() }
    }

    /// How many frames that follow one another in memory can share their copies, one below the other.
    pub fn most_frames(&self) -> usize {
        match self.sheets[..] {
            [sheet] if sheet.bytes().len() == self.frame_bytes => (MOST_ROWS / sheet.size.height) as usize,
            _ => 1,
        }
    }

    /// A plane of the `frame`th frame, in the card's copies of the sheets.
    pub fn input<'a>(&self, plane: usize, frame: usize, copies: &'a [Pitched<u8>]) -> Input<'a> {
        let copy = &copies[self.places[plane].sheet];
        (copy.view(), self.plane(self.places[plane], frame, copy.pitch()))
    }

    /// The same to write.
    pub fn output<'a>(&self, plane: usize, frame: usize, copies: &'a mut [Pitched<u8>]) -> Output<'a> {
        let (_, found) = self.input(plane, frame, copies);
        (copies[self.places[plane].sheet].view_mut(), found)
    }

    fn plane(&self, place: Place, frame: usize, pitch: Pitch) -> Plane {
        let start = frame * self.frame_bytes + place.plane.offset - self.sheets[place.sheet].offset;
        let top = (start / place.plane.pitch.0) as u32;
        Plane { top, paired: place.is_paired.into(), ..whole_plane(place.plane, pitch) }
    }
}

/// The part of a sheet that so many frames fill.
pub fn filled(sheet: PlaneLayout, frames: usize) -> Region {
    Region { x: 0, y: 0, size: Size::new(sheet.size.width, sheet.size.height * frames as u32) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frames::Format::*;

    /// Follows each row from where a kernel looks for it back to the host's memory.
    #[test]
    fn kernels_find_every_row_where_the_copies_put_it() {
        for format in [Bgra, Rgb24, Gray, Yuv420p, Nv12, Yuv422p, Yuv444p] {
            for (width, height, padding) in
                [(1, 1, 0), (2, 1, 0), (6, 5, 0), (7, 6, 0), (6, 6, 2), (7, 5, 1), (2, 32_768, 0)]
            {
                let tight = FrameLayout::tight(Size::new(width, height), format);
                let frame = FrameLayout { pitch: Pitch(tight.pitch.0 + padding), ..tight };
                let sheets = Sheets::new(frame, format.channels().len());
                assert!(sheets.sheets.len() == 1 || width % 2 == 1 || padding > 0 || height > 20_000);
                let frames = sheets.most_frames().min(3);
                for (k, &place) in (0..frames).flat_map(|k| sheets.places.iter().map(move |place| (k, place)))
                {
                    let (sheet, plane) = (sheets.sheets[place.sheet], sheets.plane(place, k, Pitch(512)));
                    let Size { width, height } = filled(sheet, frames).size;
                    for y in 0..plane.height {
                        let (row, column) = (plane.row_start(y) / 512, plane.row_start(y) % 512);
                        assert!(column + place.plane.row_bytes() <= width as usize);
                        assert!(row < height as usize && height <= MOST_ROWS);
                        assert_eq!(
                            sheet.offset + row * sheet.pitch.0 + column,
                            k * frame.frame_bytes() + place.plane.offset + y as usize * place.plane.pitch.0
                        );
                    }
                }
            }
        }
    }
}
