//! Tries CUDA-OpenGL interop without a window, through EGL.

use super::Live;
use super::screen::Screen;
use crate::cuda::{self, Device};
use crate::{Error, Result};
use glutin::api::egl::{context::PossiblyCurrentContext, device, display::Display};
use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::ContextAttributesBuilder;
use glutin::display::GlDisplay;

/// Runs a few frames of each job as a window would, with kernels writing a registered pixel buffer,
/// and reads them back from OpenGL. Pixels other than the job's own are an error.
///
/// Returns the reason if kernels cannot write OpenGL's buffers here, and otherwise `None`.
pub fn why_no_interop(card: &Device, size: [usize; 2], jobs: &mut [&mut dyn Live]) -> Result<Option<String>> {
    let Ok(mut devices) = device::Device::query_devices() else {
        let why = match cfg!(windows) {
            true => "Windows has no OpenGL without a window: try `radiant pattern --window`",
            false => "libEGL is not installed, or lists no devices",
        };
        return Ok(Some(why.into()));
    };
    let on_card = |device| make_current(&device).filter(|_| cuda::gl_card() == Some(card.ordinal()));
    let Some((_context, display)) = devices.find_map(on_card) else {
        return Ok(Some("EGL has no OpenGL context on this card".into()));
    };
    // SAFETY: the context is current, and is dropped after the screen.
    let mut screen = unsafe { Screen::new(&display, size)? };
    if let Err(error) = screen.register(card) {
        return Ok(Some(error.to_string()));
    }
    for live in jobs {
        for _ in 0..3 {
            live.advance()?;
            screen.update(*live)?;
            if screen.read_back()? != live.paint()? {
                return Err(Error::Failed(format!(
                    "OpenGL read back other pixels than {} wrote",
                    live.name()
                )));
            }
        }
    }
    Ok(None)
}

fn make_current(device: &device::Device) -> Option<(PossiblyCurrentContext, Display)> {
    let template = ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).build();
    // SAFETY: no handle of a native display or window is involved.
    unsafe {
        let display = Display::with_device(device, None).ok()?;
        let config = display.find_configs(template).ok()?.next()?;
        let context = display.create_context(&config, &ContextAttributesBuilder::new().build(None)).ok()?;
        Some((context.make_current_surfaceless().ok()?, display))
    }
}
