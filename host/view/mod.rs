//! A window that shows a job live, and the OpenGL behind it.
//!
//! The X11 and OpenGL libraries are opened when a window is, so the binary starts without them.

mod canvas;
mod desktop;
mod events;
pub mod headless;
mod screen;
mod viewer;

pub use viewer::Viewer;

use crate::cuda::{Device, Stream, ViewMut};
use crate::{Error, Picture, Result};

/// What a window shows. Pixels are RGBA, red lowest, top row first.
pub trait Live {
    /// The job's name, which starts the title and the names of saved pictures.
    fn name(&self) -> &'static str;

    /// The width and the height of what it paints.
    fn size(&self) -> [usize; 2];

    /// The rest of the title.
    fn status(&self) -> String;

    /// The job's own inputs and their effects. The window adds Space, w and Esc.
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

    /// Takes a click or a drag on this pixel, which may lie outside the picture.
    fn point(&mut self, _x: i32, _y: i32) -> Result<()> {
        Ok(())
    }

    /// The picture, in host memory.
    fn paint(&mut self) -> Result<Vec<u32>>;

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
