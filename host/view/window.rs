//! Opens a window with an OpenGL context.

use super::Live;
use super::events::Session;
use super::screen::{Frame, Screen};
use crate::{Error, Result, cuda};
use glutin::config::{ConfigTemplateBuilder, GlConfig};
use glutin::context::{ContextAttributesBuilder, NotCurrentGlContext, PossiblyCurrentContext};
use glutin::display::{Display, DisplayApiPreference, GlDisplay};
use glutin::surface::{GlSurface, Surface, SwapInterval, WindowSurface};
use glutin_winit::GlWindow;
use std::num::NonZeroU32;
use winit::dpi::LogicalSize;
use winit::event_loop::EventLoop;
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::platform::x11::register_xlib_error_hook;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};

/// A window that has not started to show anything. A process can open one.
pub struct Window {
    canvas: Canvas,
    events: EventLoop<()>,
}

/// What a frame is drawn on. Each field needs those after it, which are dropped later.
pub(super) struct Canvas {
    pub screen: Screen,
    surface: Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    pub window: winit::window::Window,
    /// In the screen's own pixels.
    size: [i32; 2],
}

type Failure = Box<dyn std::error::Error>;

impl Window {
    /// For a picture of this width and height.
    pub fn open(picture: [usize; 2]) -> Result<Self> {
        let cannot = |why: Failure| {
            Error::Failed(format!("cannot open a window: {why}. Without --window, -o writes a file"))
        };
        let events = event_loop().map_err(cannot)?;
        let (display, window, context, surface) = gl_window(&events, picture).map_err(cannot)?;
        // SAFETY: the context is current, and the canvas keeps it so until the screen is dropped.
        let screen = unsafe { Screen::new(&display, picture)? };
        let size = window.inner_size().into();
        Ok(Self { canvas: Canvas { screen, surface, context, window, size }, events })
    }

    /// The card that draws the window, if it is one of CUDA's.
    pub fn card(&self) -> Option<u32> {
        cuda::gl_card()
    }

    /// Shows `live` until the user quits. `say` gets the controls and the notices.
    pub fn run(mut self, live: &mut dyn Live, say: fn(&str)) -> Result<()> {
        let screen = &mut self.canvas.screen;
        match live.card().map(|device| screen.register(device)) {
            Some(Ok(())) => {}
            Some(Err(error)) => say(&format!(
                "pixels go through host memory: the card cannot write the buffers of {} ({error})",
                screen.renderer()
            )),
            None => say("pixels go through host memory: they are painted on the CPU"),
        }
        let mut session = Session::new(&mut self.canvas, live, say);
        // Unlike `run_app`, this leaves the display open for the canvas to close its context on.
        let ended = self.events.run_app_on_demand(&mut session);
        session.outcome.and(ended.map_err(|error| Error::Failed(format!("the window failed: {error}"))))
    }
}

impl Canvas {
    pub fn frame(&self) -> Frame {
        Frame::fit(self.screen.size(), self.size)
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        if let (Some(across), Some(down)) = (NonZeroU32::new(width), NonZeroU32::new(height)) {
            self.surface.resize(&self.context, across, down);
            self.size = [width as i32, height as i32];
        }
    }

    pub fn show(&mut self, live: &mut dyn Live) -> Result<()> {
        self.screen.update(live)?;
        self.screen.draw(self.frame(), self.size[1])?;
        self.surface
            .swap_buffers(&self.context)
            .map_err(|error| Error::Failed(format!("the window failed: {error}")))
    }
}

fn event_loop() -> std::result::Result<EventLoop<()>, Failure> {
    let display = std::env::var("DISPLAY").unwrap_or_default();
    if display.is_empty() {
        return Err("there is no display (DISPLAY is not set)".into());
    }
    // SAFETY: the library has no initialisers. winit would panic without it.
    unsafe { libloading::Library::new("libxkbcommon-x11.so.0") }
        .map_err(|_| "libxkbcommon-x11 is not installed")?;
    EventLoop::new().map_err(|error| {
        // winit starts its message with a place in its own source.
        let error = error.to_string();
        format!("display {display}: {}", error.split_once(": ").map_or(&*error, |(_, cause)| cause)).into()
    })
}

fn gl_window(
    events: &EventLoop<()>,
    picture: [usize; 2],
) -> std::result::Result<
    (Display, winit::window::Window, PossiblyCurrentContext, Surface<WindowSurface>),
    Failure,
> {
    let preference = DisplayApiPreference::GlxThenEgl(Box::new(register_xlib_error_hook));
    // SAFETY: the display's handle is the event loop's, which outlives all that is made here, and
    // the window's handle is that of the window, which outlives the context and the surface.
    unsafe {
        let display = Display::new(events.display_handle()?.as_raw(), preference)?;
        let configs = display.find_configs(ConfigTemplateBuilder::new().with_alpha_size(0).build())?;
        // A blit that scales cannot draw on a multisampled surface.
        let config = configs.min_by_key(GlConfig::num_samples).ok_or("OpenGL offers no pixel format")?;
        let attributes = winit::window::Window::default_attributes()
            .with_title("radiant")
            .with_inner_size(first_size(picture));
        let window = glutin_winit::finalize_window(events, attributes, &config)?;
        let attributes = ContextAttributesBuilder::new().build(Some(window.window_handle()?.as_raw()));
        let surface =
            display.create_window_surface(&config, &window.build_surface_attributes(Default::default())?)?;
        let context = display.create_context(&config, &attributes)?.make_current(&surface)?;
        // Where the swap cannot wait for the monitor, the session's own pace holds.
        let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
        Ok((display, window, context, surface))
    }
}

/// A point for each pixel, unless that would be too small to use or too large for a desktop.
fn first_size(picture: [usize; 2]) -> LogicalSize<f64> {
    let [width, height] = picture.map(|side| side as f64);
    let zoom = (256.0 / width.max(height)).ceil().min(1280.0 / width).min(900.0 / height);
    LogicalSize::new((width * zoom).max(64.0), (height * zoom).max(64.0))
}
