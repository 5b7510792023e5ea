//! The summary of converted frames, and the files of those that are held in memory.

use crate::frames::{Conversion, Format, Pipeline, Y4mWriter};
use crate::{Backend, Error, Output, Picture, Result, files};
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;

pub struct Summary<'a> {
    pub frames: u64,
    pub conversion: &'a Conversion,
    pub format: Format,
    pub container: &'a str,
    pub seconds: f64,
}

impl Summary<'_> {
    pub fn json(&self, backend: &Backend, warnings: &[String]) -> Value {
        let Self { frames, conversion, format, container, seconds } = *self;
        json!({
            "frames": frames,
            "width": conversion.output_size().width,
            "height": conversion.output_size().height,
            "format": format.to_string(),
            "container": container,
            "pitch_bytes": conversion.output_pitch().0,
            "backend": backend.kind(),
            "device": backend.name(),
            "seconds": seconds,
            "frames_per_s": frames as f64 / seconds,
            "warnings": warnings,
        })
    }
}

/// Writes what a conversion gave: as Y4M, as a PNG of the first frame, or under any other name raw.
pub fn write(conversion: &Conversion, frames: &[u8], path: &Path) -> Result<()> {
    let mut output = Output::create(path)?;
    match &*files::extension(path) {
        "y4m" => {
            let mut writer =
                Y4mWriter::new(output.file(), conversion).map_err(|error| error.at(path.display()))?;
            writer.write_all(frames).map_err(Error::write(path))?;
        }
        "png" => {
            let to_rgba = Conversion::for_video(conversion.output_video(), &[], Format::Rgba)?;
            let mut pixels = vec![0; to_rgba.output_bytes() / size_of::<u32>()];
            let first = &frames[..conversion.output_bytes().min(frames.len())];
            Pipeline::new(&to_rgba, &Backend::Cpu)?.convert(first, bytemuck::cast_slice_mut(&mut pixels))?;
            return Picture::new(to_rgba.output_size().width as usize, pixels).write_png(output);
        }
        _ => output.write(frames)?,
    }
    output.finish()
}
