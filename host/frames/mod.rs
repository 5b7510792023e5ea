//! Video, as Y4M or raw frames, through crops, flips, rotations, resizing and blurs, the same to the
//! byte on both backends.
//!
//! ```
//! use radiant::frames::{Conversion, Format, Op, Pipeline};
//! use radiant::{Backend, cuda::Size};
//!
//! let conversion = Conversion::new(Size::new(2, 1), &[Op::HFlip], Format::Rgb24)?;
//! let mut output = [0; 6];
//! Pipeline::new(&conversion, &Backend::auto())?.convert(&[1, 2, 3, 4, 5, 6, 7, 8], &mut output)?;
//! assert_eq!(output, [7, 6, 5, 3, 2, 1]);
//! # radiant::Result::Ok(())
//! ```
//!
//! A Y4M stream describes itself:
//!
//! ```
//! use radiant::frames::{Conversion, Op, Pipeline, Reader, Y4mWriter};
//!
//! let input = Reader::new(&b"YUV4MPEG2 W3 H1 F30:1 Ip A1:1 Cmono\nFRAME\nabc"[..])?;
//! let video = input.video().expect("the input is Y4M");
//! let conversion = Conversion::for_video(video, &[Op::Rotate270], video.format)?;
//! let mut y4m = Vec::new();
//! let output = Y4mWriter::new(&mut y4m, &conversion)?;
//! Pipeline::new(&conversion, &radiant::Backend::auto())?.stream(input, output, || ())?;
//! assert_eq!(y4m, b"YUV4MPEG2 W1 H3 F30:1 Ip A1:1 Cmono\nFRAME\ncba");
//! # radiant::Result::Ok(())
//! ```

mod colour;
mod container;
mod conversion;
mod cpu;
mod format;
mod gpu;
mod header;
mod layout;
mod misfit;
mod op;
mod pass;
mod reader;
mod ring;
mod video;
mod writer;

pub use conversion::Conversion;
pub use format::{Format, Matrix, Range};
pub use op::Op;
#[cfg(feature = "cli")]
pub(crate) use reader::Foreign;
pub use reader::Reader;
pub use video::Video;
pub use writer::Y4mWriter;

use crate::cuda::{Device, Pitch, Size};
use crate::error::require;
use crate::{Backend, Error, Result};
use std::io::{Read, Write};

/// A [`Conversion`] with the memory that it needs on a backend.
pub struct Pipeline {
    conversion: Conversion,
    worker: Worker,
}

enum Worker {
    Cpu(Box<cpu::Worker>),
    Gpu(Box<gpu::Worker>),
}

impl Pipeline {
    /// A pipeline holds memory for a few frames, however many pass through it.
    ///
    /// It is an [`Error::NoGpu`] if the card's driver cannot compile the kernels.
    pub fn new(conversion: &Conversion, backend: &Backend) -> Result<Self> {
        let worker = match backend {
            Backend::Cpu => Worker::Cpu(Box::new(cpu::Worker::new(conversion))),
            Backend::Gpu(device) => Worker::Gpu(Box::new(gpu::Worker::new(conversion, device)?)),
        };
        Ok(Self { conversion: conversion.clone(), worker })
    }

    /// Converts frames that are in memory. `input` holds whole frames, and `output` has room for
    /// exactly as many.
    ///
    /// A card reaches the speed of its bus only when both are [`Pinned`](crate::cuda::Pinned).
    pub fn convert(&mut self, input: &[u8], output: &mut [u8]) -> Result<()> {
        let (input_bytes, output_bytes) = (self.conversion.input_bytes(), self.conversion.output_bytes());
        misfit::check(self.conversion.input, input.len() as u64)?;
        let count = input.len() / input_bytes;
        require!(
            count.checked_mul(output_bytes) == Some(output.len()),
            "the output has {} bytes, and needs {output_bytes} for each of {count} frames",
            output.len()
        );
        for plane in self.conversion.output.planes().filter(|plane| plane.pitch.0 > plane.row_bytes()) {
            for frame in output.chunks_exact_mut(output_bytes) {
                frame[plane.bytes()]
                    .chunks_exact_mut(plane.pitch.0)
                    .for_each(|row| row[plane.row_bytes()..].fill(0));
            }
        }
        match &mut self.worker {
            Worker::Cpu(worker) => {
                let frames = input.chunks_exact(input_bytes).zip(output.chunks_exact_mut(output_bytes));
                frames.for_each(|(input, output)| worker.convert(input, output));
            }
            Worker::Gpu(worker) => worker.convert(input, output)?,
        }
        Ok(())
    }

    /// Converts frames until `input` ends, reading, converting and writing at the same time. Each
    /// frame is written and flushed as soon as it is ready, and then `written` is called.
    ///
    /// A last frame that is cut short is an [`Error::Input`], after the whole ones are written.
    /// [`Error::NoGpu`] means that the driver cannot pin memory. Nothing has then been read, so the same
    /// input can go to a pipeline on the CPU.
    pub fn stream(
        &mut self,
        mut input: impl Read + Send,
        mut output: impl Write + Send,
        mut written: impl FnMut() + Send,
    ) -> Result<()> {
        let ends = ring::Ends { input: &mut input, output: &mut output, written: &mut written };
        let bytes_read = match &mut self.worker {
            Worker::Cpu(worker) => worker.stream(ends)?,
            Worker::Gpu(worker) => worker.stream(ends)?,
        };
        misfit::check(self.conversion.input, bytes_read)
    }
}

/// For `radiant doctor`: runs every kernel on a small frame, and compares with the CPU.
pub(crate) fn check(device: &Device) -> Result<String> {
    let ops = [Op::Rotate90, Op::Blur3, Op::Resize(Size::new(50, 41)), Op::Shrink(Size::new(33, 17))];
    let video = Video::new(Size::new(67, 35), Format::Nv12);
    let conversion = Conversion::for_video(&video, &ops, Format::Rgb24)?.with_input_pitch(Pitch(300))?;
    let input: Vec<u8> = (0..conversion.input_bytes()).map(|i| (i * i % 251) as u8).collect();
    let on = |backend| {
        let mut output = vec![0; conversion.output_bytes()];
        Pipeline::new(&conversion, &backend)?.convert(&input, &mut output).map(|()| output)
    };
    if on(Backend::Gpu(device.clone()))? == on(Backend::Cpu)? {
        Ok("exact".into())
    } else {
        Err(Error::Failed("the card's frame differs from the CPU's".into()))
    }
}
