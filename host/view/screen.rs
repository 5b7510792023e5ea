//! The way from a job's pixels to the screen: pixel buffer, texture, and a scaling blit.

use super::Live;
use super::texture::{Layer, Texture};
use super::zoom::Frame;
use crate::cuda::{Device, GlPixels};
use crate::error::require;
use crate::{Error, Result};
use glow::HasContext;
use glutin::display::GlDisplay;
use std::rc::Rc;

/// The OpenGL objects for a picture of one size. They are freed with their context.
pub struct Screen {
    /// The pixel buffer as CUDA sees it, if it does.
    registered: Option<GlPixels>,
    gl: Rc<glow::Context>,
    texture: Texture,
    buffer: glow::Buffer,
    size: [i32; 2],
}

impl Screen {
    /// # Safety
    /// A context of `display` is current on this thread until the result is dropped, and nothing
    /// else uses it.
    pub unsafe fn new(display: &impl GlDisplay, [width, height]: [usize; 2]) -> Result<Self> {
        // SAFETY: the context is current, and no call reads host memory.
        unsafe {
            let gl = glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            if gl.version().major < 3 {
                return Err(Error::Failed(format!(
                    "a window needs OpenGL 3, and this is {}",
                    gl.version().major
                )));
            }
            // The lesser limit keeps the buffer's size in bytes within an i32.
            let most = gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE).min(16_384) as usize;
            require!(
                width.max(height) <= most,
                "a window here shows at most {most}x{most} pixels, not {width}x{height}"
            );
            let gl = Rc::new(gl);
            let texture = Texture::new(&gl)?;
            texture.fill([width, height], None);

            let (width, height) = (width as i32, height as i32);
            let buffer = gl.create_buffer().map_err(Error::Failed)?;
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(buffer));
            gl.buffer_data_size(glow::PIXEL_UNPACK_BUFFER, 4 * width * height, glow::STREAM_DRAW);
            let screen = Self { registered: None, gl, texture, buffer, size: [width, height] };
            screen.checked().map(|()| screen)
        }
    }

    pub fn size(&self) -> [usize; 2] {
        self.size.map(|side| side as usize)
    }

    /// A place for another picture. It must be dropped before the screen.
    pub fn layer(&self) -> Result<Layer> {
        // SAFETY: the context is current.
        unsafe { Texture::new(&self.gl) }.map(Layer::new)
    }

    fn len(&self) -> usize {
        (self.size[0] * self.size[1]) as usize
    }

    /// What draws, in the driver's words.
    pub fn renderer(&self) -> String {
        // SAFETY: the context is current.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    /// From now on, has kernels on this card write the pixel buffer.
    pub fn register(&mut self, device: &Device) -> Result<()> {
        // SAFETY: the buffer has that many pixels for as long as the context, which outlives `self`.
        self.registered = Some(unsafe { GlPixels::register(device, self.buffer.0.get(), self.len())? });
        Ok(())
    }

    /// Brings the texture up to date with the job.
    pub fn update(&mut self, live: &mut dyn Live) -> Result<()> {
        self.texture.bind();
        // SAFETY: the context is current.
        unsafe { self.gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(self.buffer)) };
        if let Some(registered) = &mut self.registered {
            registered.write(|stream, pixels| live.paint_on_card(stream, pixels))?;
        } else {
            let pixels = live.paint()?;
            assert_eq!(pixels.len(), self.len());
            // SAFETY: the context is current, and the slice is as large as the bound buffer.
            unsafe {
                self.gl.buffer_sub_data_u8_slice(glow::PIXEL_UNPACK_BUFFER, 0, bytemuck::cast_slice(&pixels))
            };
        }
        let ([width, height], buffer) = (self.size, glow::PixelUnpackData::BufferOffset(0));
        // SAFETY: the context is current, and the bound buffer is as large as the bound texture.
        unsafe {
            self.gl.tex_sub_image_2d(
                glow::TEXTURE_2D,
                0,
                0,
                0,
                width,
                height,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                buffer,
            )
        };
        self.checked()
    }

    /// Makes the window black.
    pub fn clear(&self) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.clear_color(0.0, 0.0, 0.0, 1.0);
            self.gl.clear(glow::COLOR_BUFFER_BIT);
        }
    }

    /// Draws a part of the texture into a window `height` pixels high.
    pub fn draw(&self, frame: Frame, height: i32) {
        self.texture.draw(frame, height);
    }

    /// The texture, as OpenGL has it.
    pub fn read_back(&self) -> Result<Vec<u32>> {
        self.texture.bind();
        let mut pixels = vec![0; self.len()];
        let ([width, height], into) =
            (self.size, glow::PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut pixels))));
        // SAFETY: the context is current, and the slice has room for every pixel.
        unsafe { self.gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into) };
        self.checked().map(|()| pixels)
    }

    /// Fails if any call to OpenGL has since the last check.
    pub fn checked(&self) -> Result<()> {
        // SAFETY: the context is current.
        match unsafe { self.gl.get_error() } {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => Err(Error::Failed("OpenGL ran out of memory".into())),
            code => Err(Error::Failed(format!("OpenGL failed with error {code:#x}"))),
        }
    }
}
