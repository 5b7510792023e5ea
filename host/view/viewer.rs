//! Opens a window with an OpenGL context.

use super::Live;
use super::canvas::Canvas;
use super::desktop::{self, Failure};
use super::events::Session;
use super::screen::Screen;
use crate::error::require;
use crate::{Error, Result, cuda};
use glutin::context::{ContextAttributesBuilder, NotCurrentGlContext, PossiblyCurrentContext};
use glutin::display::{Display, GetGlDisplay, GlDisplay};
use glutin::surface::{GlSurface, Surface, SwapInterval, WindowSurface};
use glutin_winit::GlWindow;
use std::num::NonZeroU32;
use winit::dpi::PhysicalSize;
use winit::event_loop::EventLoop;
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::raw_window_handle::HasWindowHandle;

/// A window on the desktop, in which a job is shown live. A process can open only one in its life,
/// and it stays on the thread that opened it. It needs OpenGL 3, and on Linux X11 or XWayland.
///
/// Open it before choosing the backend, so that the job can run on the card that draws it:
///
/// ```no_run
/// use radiant::heat::{Plate, Relaxation, Style};
/// use radiant::{Backend, Viewer, cuda::Device};
///
/// let plate = Plate::new(640, 400)?;
/// let viewer = Viewer::open([plate.width(), plate.height()])?;
/// let backend = viewer.card().map(Device::open).transpose()?.map_or(Backend::Cpu, Backend::Gpu);
/// Relaxation::new(&plate, &backend)?.show(viewer, &Style::PLATE, 50, |line| eprintln!("{line}"))?;
/// # Ok::<(), radiant::Error>(())
/// ```
pub struct Viewer {
    canvas: Canvas,
    events: EventLoop<()>,
}

impl Viewer {
    /// Opens the window, for a picture of this width and height in pixels. It appears when a job is
    /// shown in it, in a size that fits the monitor.
    pub fn open(picture: [usize; 2]) -> Result<Self> {
        require!(!picture.contains(&0), "a window must show at least one pixel each way");
        let cannot = |why: Failure| Error::Failed(format!("cannot open a window: {why}"));
        let events = desktop::event_loop().map_err(cannot)?;
        let (display, window, context, surface) = gl_window(&events).map_err(cannot)?;
        // SAFETY: the context is current, and the canvas keeps it so until the screen is dropped.
        let screen = unsafe { Screen::new(&display, picture)? };
        Ok(Self { canvas: Canvas::new(screen, surface, context, window)?, events })
    }

    /// The number of the card that draws the window, if it is one of CUDA's.
    pub fn card(&self) -> Option<u32> {
        cuda::gl_card()
    }

    /// Shows `live` until the user quits. `say` gets the controls and the notices.
    pub(crate) fn run(mut self, live: &mut dyn Live, mut say: impl FnMut(&str)) -> Result<()> {
        let screen = &mut self.canvas.screen;
        let ([across, down], [width, height]) = (screen.size(), live.size());
        require!(
            [across, down] == [width, height],
            "the viewer was opened for {across}x{down} pixels, and the picture has {width}x{height}"
        );
        match live.card().map(|device| screen.register(device)) {
            Some(Ok(())) => {}
            Some(Err(error)) => say(&format!(
                "pixels go through host memory: the card cannot write the buffers of {} ({error})",
                screen.renderer()
            )),
            None => say("pixels go through host memory: they are painted on the CPU"),
        }
        self.canvas.reveal(live)?;
        let mut session = Session::new(&mut self.canvas, live, &mut say);
        // Unlike `run_app`, this leaves the display open for the canvas to close its context on.
        let ended = self.events.run_app_on_demand(&mut session);
        session.outcome.and(ended.map_err(|error| Error::Failed(format!("the window failed: {error}"))))
    }
}

fn gl_window(
    events: &EventLoop<()>,
) -> std::result::Result<
    (Display, winit::window::Window, PossiblyCurrentContext, Surface<WindowSurface>),
    Failure,
> {
    // The size is settled when there is a job. Till then it is one that has room for a legend.
    let attributes = winit::window::Window::default_attributes()
        .with_title("radiant")
        .with_visible(false)
        .with_inner_size(PhysicalSize::new(640, 480));
    // SAFETY: the display's handle is the event loop's, which outlives all that is made here, and
    // the window's handle is that of the window, which outlives the context and the surface.
    unsafe {
        let (window, config) = desktop::window(events, attributes)?;
        let display = config.display();
        let attributes = ContextAttributesBuilder::new().build(Some(window.window_handle()?.as_raw()));
        let surface =
            display.create_window_surface(&config, &window.build_surface_attributes(Default::default())?)?;
        let context = display.create_context(&config, &attributes)?.make_current(&surface)?;
        // Where the swap cannot wait for the monitor, the session's own pace holds.
        let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
        Ok((display, window, context, surface))
    }
}
