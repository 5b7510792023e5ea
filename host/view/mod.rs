//! A window that shows a job live, and the OpenGL behind it.
//!
//! The X11 and OpenGL libraries are opened when a window is, so the binary starts without them.

mod canvas;
mod desktop;
mod events;
mod first_size;
pub mod headless;
mod help;
mod mouse;
mod screen;
mod strip;
mod texture;
mod viewer;
mod zoom;

pub use viewer::Viewer;
pub use zoom::Part;

use crate::cuda::{Device, Stream, ViewMut};
use crate::{Error, Picture, Result};

/// What a window shows. Pixels are RGBA, red lowest, top row first.
pub trait Live {
    /// The job's name, which starts the title and the names of saved pictures.
    fn name(&self) -> &'static str;

    /// The width and the height of what it paints.
    fn size(&self) -> [usize; 2];

    /// What follows the name in the title.
    fn status(&self) -> String;

    /// The job's own inputs and their effects. The window adds those that every job has.
    fn controls(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Does a frame's work.
    fn advance(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes a key. An error is shown, and the window stays open.
    fn key(&mut self, _key: char) -> Result<()> {
        Ok(())
    }

    /// Whether the left button goes to [`Self::point`]. If not, it pans.
    fn uses_clicks(&self) -> bool {
        false
    }

    /// Takes a click or a drag on this pixel of the whole picture, which may lie outside it.
    fn point(&mut self, _x: i32, _y: i32) -> Result<()> {
        Ok(())
    }

    /// What is at a place inside the picture, in fractional pixels of the whole of it from its top left.
    /// It is asked for in each frame, after the painting.
    fn reading(&mut self, _at: [f64; 2]) -> Result<Option<String>> {
        Ok(None)
    }

    /// What the colours stand for, in a picture of just this width, which may be as little as 1. It is
    /// asked for in each frame, after the painting.
    fn legend(&mut self, _width: usize) -> Option<Picture> {
        None
    }

    /// The picture, in host memory.
    fn paint(&mut self) -> Result<Vec<u32>>;

    /// A part of the picture in so many pixels across and down, if the job can paint at any resolution.
    /// The window then shows this in place of the whole picture magnified, and zooms much further.
    fn paint_part(&mut self, _part: Part, _size: [usize; 2]) -> Option<Result<Vec<u32>>> {
        None
    }

    /// The card on which [`Self::paint_on_card`] works, if there is one.
    fn card(&self) -> Option<&Device> {
        None
    }

    /// Queues a kernel that writes the picture.
    fn paint_on_card(&mut self, _stream: &Stream, _pixels: ViewMut<u32>) -> Result<()> {
        Err(Error::Failed(format!("{} paints only in host memory", self.name())))
    }

    /// The picture as it is saved, which may have a scale as well.
    fn picture(&mut self) -> Result<Picture>;
}
