//! Which part of a picture is in view, and where it lies in the window.

/// A picture of fixed pixels is magnified until one of them is this many of the screen's across.
const LARGEST_PIXEL: f64 = 64.0;
/// A picture that is painted anew for each view is magnified about a million times at most.
const MOST_DOUBLINGS: f64 = 20.0;

/// A rectangle in a picture, in fractional pixels of the whole picture from its top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub corner: [f64; 2],
    pub size: [f64; 2],
}

/// A part of a picture, and the screen's own pixels that it fills, from the window's top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub part: Part,
    pub corner: [i32; 2],
    pub size: [i32; 2],
}

impl Frame {
    /// All of a picture, in this rectangle of the window.
    pub fn whole(picture: [usize; 2], corner: [i32; 2], size: [i32; 2]) -> Self {
        Self { part: Part { corner: [0.0; 2], size: picture.map(|side| side as f64) }, corner, size }
    }

    /// The place in the picture that is drawn at a pixel of the window.
    pub fn place_at(self, position: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let offset = position[axis].floor() + 0.5 - f64::from(self.corner[axis]);
            self.part.corner[axis] + offset * self.part.size[axis] / f64::from(self.size[axis])
        })
    }
}

/// A view of a picture, which starts with all of it: as large as fits without stretching, and centred.
pub struct Zoom {
    /// The screen's pixels that the picture may fill, from the window's top left.
    pub area: [i32; 2],
    /// Whether the job paints the part in view at the screen's resolution.
    pub sharp: bool,
    picture: [f64; 2],
    /// The place in the picture that is in the middle of the area.
    centre: [f64; 2],
    doublings: f64,
}

impl Zoom {
    pub fn new(picture: [usize; 2], area: [i32; 2]) -> Self {
        let picture = picture.map(|side| side as f64);
        Self { area, sharp: false, picture, centre: picture.map(|side| side / 2.0), doublings: 0.0 }
    }

    /// The screen's pixels to one of the picture's.
    fn scale(&self) -> f64 {
        let [across, down] = [0, 1].map(|axis| f64::from(self.area[axis]) / self.picture[axis]);
        across.min(down) * self.doublings.exp2()
    }

    pub fn middle(&self) -> [f64; 2] {
        self.area.map(|side| f64::from(side) / 2.0)
    }

    pub fn show_whole(&mut self) {
        self.doublings = 0.0;
        self.pan([0.0; 2]);
    }

    /// Doubles the picture's size so many times, keeping still what is at this position in the window.
    pub fn magnify(&mut self, doublings: f64, about: [f64; 2]) {
        let (before, middle) = (self.scale(), self.middle());
        let most = if self.sharp { MOST_DOUBLINGS } else { self.doublings + (LARGEST_PIXEL / before).log2() };
        self.doublings = (self.doublings + doublings).min(most.max(self.doublings)).max(0.0);
        let growth = self.scale() / before - 1.0;
        self.pan([0, 1].map(|axis| (middle[axis] - about[axis]) * growth));
    }

    /// Moves the picture by so many of the screen's pixels. No edge comes further into the window than
    /// it is in the whole view.
    pub fn pan(&mut self, by: [f64; 2]) {
        self.centre = [0, 1].map(|axis| {
            let margin = self.picture[axis] / 2.0 / self.doublings.exp2();
            (self.centre[axis] - by[axis] / self.scale()).clamp(margin, self.picture[axis] - margin)
        });
    }

    /// Just what is in view.
    pub fn exact_frame(&self) -> Frame {
        self.frame_of(|span| span)
    }

    /// What is drawn. Unless the picture is sharp that is whole pixels of it, which may overhang the area.
    pub fn frame(&self) -> Frame {
        if self.sharp { self.exact_frame() } else { self.frame_of(|[from, to]| [from.floor(), to.ceil()]) }
    }

    /// `widen` is given the two ends of what is in view along each axis.
    fn frame_of(&self, widen: impl Fn([f64; 2]) -> [f64; 2]) -> Frame {
        let (scale, middle) = (self.scale(), self.middle());
        let places = [0, 1].map(|axis| {
            let ends = [-1.0, 1.0].map(|side| self.centre[axis] + side * middle[axis] / scale);
            widen(ends.map(|place| place.clamp(0.0, self.picture[axis])))
        });
        let pixels = [0, 1].map(|axis| {
            places[axis]
                .map(|place| (middle[axis] + (place - self.centre[axis]) * scale + 0.5).floor() as i32)
        });
        Frame {
            part: Part { corner: places.map(|[from, _]| from), size: places.map(|[from, to]| to - from) },
            corner: pixels.map(|[from, _]| from),
            size: pixels.map(|[from, to]| (to - from).max(1)),
        }
    }

    /// The place in the picture at this position in the window, if the picture is seen there.
    pub fn seen_at(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let place = self.frame().place_at(position);
        let inside = [0, 1].iter().all(|&axis| (0.0..self.picture[axis]).contains(&place[axis]));
        (inside && self.covers(position)).then_some(place)
    }

    /// Whether a position in the window is in the area.
    pub fn covers(&self, position: [f64; 2]) -> bool {
        [0, 1].iter().all(|&axis| (0.0..f64::from(self.area[axis])).contains(&position[axis]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wide_picture(sharp: bool) -> Zoom {
        Zoom { sharp, ..Zoom::new([100, 50], [400, 400]) }
    }

    #[test]
    fn a_click_finds_the_pixel_under_it() {
        let zoom = wide_picture(false);
        assert_eq!(zoom.frame(), Frame::whole([100, 50], [0, 100], [400, 200]));
        assert_eq!(zoom.seen_at([3.9, 100.0]), Some([0.875, 0.125]));
        assert_eq!(zoom.seen_at([399.0, 299.0]), Some([99.875, 49.875]));
        assert_eq!(zoom.frame().place_at([4.0, 99.0]), [1.125, -0.125]);
        assert_eq!(zoom.seen_at([4.0, 99.0]), None);
    }

    #[test]
    fn fixed_pixels_are_drawn_whole_and_only_so_large() {
        let mut zoom = wide_picture(false);
        zoom.magnify(30.0, zoom.middle());
        let part = Part { corner: [46.0, 21.0], size: [8.0, 8.0] };
        assert_eq!(zoom.frame(), Frame { part, corner: [-56, -56], size: [512, 512] });
        assert_eq!(zoom.seen_at([200.0, 400.0]), None);
    }

    #[test]
    fn a_sharp_picture_fills_the_area_and_keeps_still_under_the_cursor() {
        let mut zoom = wide_picture(true);
        (0..34).for_each(|_| zoom.magnify(0.5, [30.5, 120.5]));
        let frame = zoom.frame();
        assert_eq!((frame.corner, frame.size), ([0, 0], [400, 400]));
        let pixel = 0.25 / 131_072.0;
        for (axis, place) in [7.625, 5.125].into_iter().enumerate() {
            assert!((frame.part.size[axis] / pixel - 400.0).abs() < 1e-3, "{frame:?}");
            assert!((frame.place_at([30.0, 120.0])[axis] - place).abs() < 1e-3 * pixel, "{frame:?}");
        }
    }

    #[test]
    fn the_picture_cannot_be_lost() {
        let mut zoom = wide_picture(true);
        let whole = zoom.frame();
        zoom.magnify(2.0, zoom.middle());
        zoom.pan([1e9, 1e9]);
        assert_eq!((zoom.frame().part.corner, zoom.frame().corner), ([0.0; 2], whole.corner));
        zoom.magnify(-9.0, [399.0, 0.0]);
        assert_eq!(zoom.frame(), whole);
    }
}
