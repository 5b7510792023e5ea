//! Writes pictures.

use super::Output;
use crate::{Error, Result};

/// Writes rows of RGBA pixels, top row first, and finishes the file.
pub fn write(output: Output, width: usize, pixels: &[[u8; 4]]) -> Result<()> {
    let mut encoder = png::Encoder::new(output.file(), width as u32, (pixels.len() / width) as u32);
    encoder.set_color(png::ColorType::Rgba);
    let encoded = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()
    });
    encoded.map_err(|error| Error::write(output.path())(error.into()))?;
    output.finish()
}
