//! A window with its OpenGL context, and the drawing of one frame in it.

use super::first_size::Contents;
use super::screen::Screen;
use super::strip::strip;
use super::texture::Layer;
use super::zoom::{Frame, Zoom};
use super::{Live, help};
use crate::{Error, Picture, Result};
use glutin::context::PossiblyCurrentContext;
use glutin::surface::{GlSurface, Surface, WindowSurface};
use std::num::NonZeroU32;
use winit::dpi::PhysicalSize;
use winit::monitor::MonitorHandle;
use winit::window::Window;

/// What a frame is drawn on. Each field needs those after it, which are dropped later.
pub(super) struct Canvas {
    pub zoom: Zoom,
    pub shows_help: bool,
    /// The view that the job last painted, until the job changes.
    painted: Option<Frame>,
    /// In the screen's own pixels.
    size: [i32; 2],
    /// The monitor that the window's size was chosen for.
    monitor: Option<MonitorHandle>,
    /// What is in view, from a job that paints parts.
    part: Layer,
    strip: Layer,
    help: Layer,
    pub screen: Screen,
    surface: Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    pub window: Window,
}

impl Canvas {
    pub fn new(
        screen: Screen,
        surface: Surface<WindowSurface>,
        context: PossiblyCurrentContext,
        window: Window,
    ) -> Result<Self> {
        let size = window.inner_size().into();
        Ok(Self {
            zoom: Zoom::new(screen.size(), size),
            shows_help: false,
            painted: None,
            size,
            monitor: None,
            part: screen.layer()?,
            strip: screen.layer()?,
            help: screen.layer()?,
            screen,
            surface,
            context,
            window,
        })
    }

    /// Puts the window on the desktop, in a size that suits the job.
    pub fn reveal(&mut self, live: &mut dyn Live) -> Result<()> {
        self.help.set(help::panel(&help::lines(live)));
        self.update(live, None)?;
        self.fit_monitor();
        self.window.set_visible(true);
        Ok(())
    }

    /// Gives the window its first size again, if it is not on the monitor that that was for.
    pub fn follow_monitor(&mut self) {
        if self.window.current_monitor() != self.monitor {
            self.fit_monitor();
        }
    }

    fn fit_monitor(&mut self) {
        self.monitor = self.window.current_monitor();
        let monitor = self.monitor.as_ref().map(|monitor| monitor.size().into());
        let contents =
            Contents { picture: self.screen.size(), help: self.help.size(), strip: self.strip.size()[1] };
        let wanted = PhysicalSize::<u32>::from(contents.first_size(monitor, self.window.scale_factor()));
        let size = self.window.request_inner_size(wanted).unwrap_or_else(|| self.window.inner_size());
        self.resize(size.width, size.height);
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        if let (Some(across), Some(down)) = (NonZeroU32::new(width), NonZeroU32::new(height)) {
            self.surface.resize(&self.context, across, down);
            self.size = [width as i32, height as i32];
            self.lay_out();
        }
    }

    /// The picture gets what the strip leaves.
    fn lay_out(&mut self) {
        self.zoom.area = [self.size[0], self.size[1] - self.strip.size()[1] as i32].map(|side| side.max(1));
    }

    /// Has the job paint again for the next frame.
    pub fn outdate(&mut self) {
        self.painted = None;
    }

    fn paint(&mut self, live: &mut dyn Live) -> Result<()> {
        let frame = self.zoom.exact_frame();
        if self.painted.is_some_and(|painted| painted == frame || !self.zoom.sharp) {
            return Ok(());
        }
        let [width, height] = frame.size.map(|side| side as usize);
        let pixels = live.paint_part(frame.part, [width, height]).transpose()?;
        (self.painted, self.zoom.sharp) = (Some(frame), pixels.is_some());
        let Some(pixels) = pixels else { return self.screen.update(live) };
        assert_eq!(pixels.len(), width * height);
        self.part.set(Picture::new(width, pixels));
        Ok(())
    }

    /// Brings the picture and the strip up to date, and returns what is under the cursor.
    fn update(&mut self, live: &mut dyn Live, cursor: Option<[f64; 2]>) -> Result<Option<String>> {
        self.paint(live)?;
        let place = cursor.and_then(|cursor| self.zoom.seen_at(cursor));
        let reading = place.map_or(Ok(None), |place| live.reading(place))?;
        let width = self.size[0].max(1) as usize;
        self.strip.set(strip(width, live.legend(width), reading.as_deref().unwrap_or_default()));
        // A legend that comes or goes changes the view.
        self.lay_out();
        self.paint(live)?;
        Ok(reading)
    }

    /// Draws a frame, and returns what is under the cursor.
    pub fn show(&mut self, live: &mut dyn Live, cursor: Option<[f64; 2]>) -> Result<Option<String>> {
        let reading = self.update(live, cursor)?;
        let (frame, area, height) = (self.zoom.frame(), self.zoom.area, self.size[1]);
        self.screen.clear();
        match self.zoom.sharp {
            true => self.part.draw(frame.corner, frame.size, height),
            false => self.screen.draw(frame, height),
        }
        self.strip.draw([0, area[1]], self.strip.size().map(|side| side as i32), height);
        if self.shows_help {
            // In the middle of the picture's area, and shrunk only if that is too small.
            let panel = self.help.size();
            let fitted = Zoom::new(panel, area).frame().size;
            let size = [0, 1].map(|axis| fitted[axis].min(panel[axis] as i32));
            self.help.draw([0, 1].map(|axis| (area[axis] - size[axis]) / 2), size, height);
        }
        self.screen.checked()?;
        self.surface
            .swap_buffers(&self.context)
            .map_err(|error| Error::Failed(format!("the window failed: {error}")))?;
        Ok(reading)
    }
}
