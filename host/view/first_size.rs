//! How large a window is when it opens.

/// The shares of a monitor's width and height that leave room for a title bar and the desktop's panels.
const SHARES: [f64; 2] = [0.9, 0.85];
/// In points, for a monitor that does not tell its size.
const USUAL_MONITOR: [f64; 2] = [1366.0, 768.0];

/// What a window has to hold.
pub struct Contents {
    pub picture: [usize; 2],
    /// In the screen's own pixels, like the strip's height.
    pub help: [usize; 2],
    pub strip: usize,
}

impl Contents {
    /// In the screen's own pixels, of which `scale_factor` make a point. The picture has a point for
    /// each pixel, unless that would leave no room for the help or be too large for the monitor.
    pub fn first_size(&self, monitor: Option<[u32; 2]>, scale_factor: f64) -> [u32; 2] {
        // X11 without RandR reports a monitor of one pixel.
        let monitor = (monitor.filter(|sides| sides[0] > 1))
            .map_or(USUAL_MONITOR.map(|side| side * scale_factor), |sides| sides.map(f64::from));
        let strip = [0.0, self.strip as f64];
        let room = [0, 1].map(|axis| (monitor[axis] * SHARES[axis] - strip[axis]).floor().max(1.0));
        let [picture, help] = [self.picture, self.help].map(|size| size.map(|side| side as f64));
        let zoom_to_fit = |area: [f64; 2]| (area[0] / picture[0]).min(area[1] / picture[1]);
        // A whole number keeps the pixels of a small picture all alike.
        let wanted = if zoom_to_fit(help) > scale_factor { zoom_to_fit(help).ceil() } else { scale_factor };
        let zoom = wanted.min(zoom_to_fit(room));
        [0, 1]
            .map(|axis| ((picture[axis] * zoom).round().max(help[axis]).min(room[axis]) + strip[axis]) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_holds_its_contents_and_fits_its_monitor() {
        let size = |picture, monitor, scale_factor| {
            Contents { picture, help: [570, 260], strip: 80 }.first_size(Some(monitor), scale_factor)
        };
        assert_eq!(size([640, 640], [1920, 1080], 1.0), [640, 720]);
        assert_eq!(size([640, 640], [3840, 2160], 2.0), [1280, 1360]);
        assert_eq!(size([640, 640], [1920, 1080], 2.0), [838, 918]);
        assert_eq!(size([300, 120], [1920, 1080], 1.0), [600, 340]);
        assert_eq!(size([9000, 3], [800, 600], 1.0), [720, 340]);
        assert_eq!(size([640, 640], [320, 240], 1.0), [288, 204]);
        assert_eq!(size([640, 640], [1, 1], 1.0), [572, 652]);
    }
}
