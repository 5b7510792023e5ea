//! Writes pictures.

use super::Output;
use crate::{Error, Result};
use std::io::Write;

/// Writes rows of RGBA pixels, top row first, and finishes the file.
pub fn write(output: Output, width: usize, pixels: &[[u8; 4]]) -> Result<()> {
    save(output, width, pixels.as_flattened(), png::ColorType::Rgba)
}

/// The same for shades of grey.
pub fn write_grey(output: Output, width: usize, shades: &[u8]) -> Result<()> {
    save(output, width, shades, png::ColorType::Grayscale)
}

/// The bytes of such a file.
pub fn bytes(width: usize, pixels: &[[u8; 4]]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let encoded = encode(&mut file, width, pixels.as_flattened(), png::ColorType::Rgba);
    encoded.map(|()| file).map_err(|error| Error::Failed(format!("cannot encode a picture: {error}")))
}

fn save(output: Output, width: usize, bytes: &[u8], colour: png::ColorType) -> Result<()> {
    output.check_extension("png")?;
    encode(output.file(), width, bytes, colour).map_err(|error| Error::write(output.path())(error.into()))?;
    output.finish()
}

fn encode(
    file: impl Write,
    width: usize,
    bytes: &[u8],
    colour: png::ColorType,
) -> std::result::Result<(), png::EncodingError> {
    let height = bytes.len() / (width * colour.samples());
    let mut encoder = png::Encoder::new(file, width as u32, height as u32);
    encoder.set_color(colour);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()
}
