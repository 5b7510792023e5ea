//! Gets a window, and a pixel format for OpenGL to draw it in, from X11 or from Windows.

use glutin::config::{Config, ConfigTemplateBuilder, GlConfig};
use glutin::display::{Display, DisplayApiPreference, GlDisplay};
use winit::event_loop::EventLoop;
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{Window, WindowAttributes};

pub use system::{event_loop, window};

pub type Failure = Box<dyn std::error::Error>;

/// # Safety
/// The event loop, and any window that the other arguments name, must outlive the result.
unsafe fn pixel_format(
    events: &EventLoop<()>,
    preference: DisplayApiPreference,
    template: ConfigTemplateBuilder,
) -> Result<Config, Failure> {
    // SAFETY: the caller vouches for the handles.
    unsafe {
        let display = Display::new(events.display_handle()?.as_raw(), preference)?;
        let configs = display.find_configs(template.with_alpha_size(0).build())?;
        // A blit that scales cannot draw on a multisampled surface.
        Ok(configs.min_by_key(GlConfig::num_samples).ok_or("OpenGL offers no pixel format")?)
    }
}

#[cfg(not(windows))]
mod system {
    use super::*;
    use winit::platform::x11::{EventLoopBuilderExtX11, register_xlib_error_hook};

    pub fn event_loop() -> Result<EventLoop<()>, Failure> {
        let display = std::env::var("DISPLAY").unwrap_or_default();
        if display.is_empty() {
            return Err("there is no display (DISPLAY is not set)".into());
        }
        // SAFETY: the library has no initialisers. winit would panic without it.
        unsafe { libloading::Library::new("libxkbcommon-x11.so.0") }
            .map_err(|_| "libxkbcommon-x11 is not installed")?;
        // winit would panic on any thread but the main one, which a library cannot count on having.
        EventLoop::builder().with_any_thread(true).build().map_err(|error| {
            // winit starts its message with a place in its own source.
            let error = error.to_string();
            format!("display {display}: {}", error.split_once(": ").map_or(&*error, |(_, cause)| cause))
                .into()
        })
    }

    /// X11 makes a window for a pixel format, so the format comes first.
    ///
    /// # Safety
    /// The event loop must outlive the result.
    pub unsafe fn window(
        events: &EventLoop<()>,
        attributes: WindowAttributes,
    ) -> Result<(Window, Config), Failure> {
        let preference = DisplayApiPreference::GlxThenEgl(Box::new(register_xlib_error_hook));
        // SAFETY: the caller vouches for the event loop, and no window is named.
        let config = unsafe { pixel_format(events, preference, ConfigTemplateBuilder::new())? };
        Ok((glutin_winit::finalize_window(events, attributes, &config)?, config))
    }
}

#[cfg(windows)]
mod system {
    use super::*;
    use winit::platform::windows::EventLoopBuilderExtWindows;
    use winit::raw_window_handle::HasWindowHandle;

    pub fn event_loop() -> Result<EventLoop<()>, Failure> {
        // winit would panic on any thread but the main one, which a library cannot count on having.
        Ok(EventLoop::builder().with_any_thread(true).build()?)
    }

    /// WGL offers no more than OpenGL 1.1 until it is shown a window, so the window comes first.
    ///
    /// # Safety
    /// The event loop must outlive the result, and the window all use of the format.
    pub unsafe fn window(
        events: &EventLoop<()>,
        attributes: WindowAttributes,
    ) -> Result<(Window, Config), Failure> {
        #[allow(deprecated)] // winit would have it made in a running loop, which only phones need.
        let window = events.create_window(attributes)?;
        let handle = window.window_handle()?.as_raw();
        let template = ConfigTemplateBuilder::new().compatible_with_native_window(handle);
        // SAFETY: the caller vouches for both.
        let config = unsafe { pixel_format(events, DisplayApiPreference::Wgl(Some(handle)), template)? };
        Ok((window, config))
    }
}
