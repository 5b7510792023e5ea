//! Pixels that OpenGL holds, and the scaling blit that draws them.

use super::zoom::Frame;
use crate::{Error, Picture, Result};
use glow::HasContext;
use std::rc::Rc;

/// A texture, with a framebuffer to read it through. They are freed with their context.
pub struct Texture {
    gl: Rc<glow::Context>,
    texture: glow::Texture,
    framebuffer: glow::Framebuffer,
}

impl Texture {
    /// # Safety
    /// The context is current on this thread for as long as the result is used.
    pub unsafe fn new(gl: &Rc<glow::Context>) -> Result<Self> {
        // SAFETY: the context is current, and no call reads host memory.
        unsafe {
            let texture = gl.create_texture().map_err(Error::Failed)?;
            let framebuffer = gl.create_framebuffer().map_err(Error::Failed)?;
            let made = Self { gl: gl.clone(), texture, framebuffer };
            made.bind();
            let (target, attachment) = (glow::READ_FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
            gl.framebuffer_texture_2d(target, attachment, glow::TEXTURE_2D, Some(texture), 0);
            Ok(made)
        }
    }

    /// Makes this the texture that OpenGL's calls write and read.
    pub fn bind(&self) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_texture(glow::TEXTURE_2D, Some(self.texture));
            self.gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffer));
        }
    }

    /// Gives it a size, and its pixels if there are any yet.
    pub fn fill(&self, [width, height]: [usize; 2], pixels: Option<&[u32]>) {
        assert!(pixels.is_none_or(|pixels| pixels.len() == width * height));
        let pixels = glow::PixelUnpackData::Slice(pixels.map(bytemuck::cast_slice));
        self.bind();
        // SAFETY: the context is current, and the slice has every pixel.
        unsafe {
            // A bound buffer would be read in place of the slice.
            self.gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            self.gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                glow::RGBA8 as i32,
                width as i32,
                height as i32,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                pixels,
            );
        }
    }

    /// Draws a part, which is of whole pixels, into a window `height` pixels high.
    pub fn draw(&self, frame: Frame, height: i32) {
        let [[x, y], [w, h]] = [frame.part.corner, frame.part.size].map(|pair| pair.map(|n| n as i32));
        let ([left, top], [across, down]) = (frame.corner, frame.size);
        let filter = if across < w { glow::LINEAR } else { glow::NEAREST };
        // OpenGL counts rows from the bottom.
        let (right, top, bottom) = (left + across, height - top, height - top - down);
        self.bind();
        // SAFETY: the context is current.
        unsafe {
            self.gl.blit_framebuffer(
                x,
                y,
                x + w,
                y + h,
                left,
                top,
                right,
                bottom,
                glow::COLOR_BUFFER_BIT,
                filter,
            )
        };
    }
}

/// A picture from host memory, which is sent to OpenGL only when it changes.
pub struct Layer {
    texture: Texture,
    picture: Picture,
}

impl Layer {
    pub fn new(texture: Texture) -> Self {
        Self { texture, picture: Picture::blank(1, 0) }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.picture.width(), self.picture.height()]
    }

    pub fn set(&mut self, picture: Picture) {
        if picture != self.picture {
            self.picture = picture;
            self.texture.fill(self.size(), Some(&self.picture.pixels));
        }
    }

    /// Draws all of it into a rectangle of a window `height` pixels high.
    pub fn draw(&self, corner: [i32; 2], size: [i32; 2], height: i32) {
        self.texture.draw(Frame::whole(self.size(), corner, size), height);
    }
}
