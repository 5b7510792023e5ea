//! A fixed picture, painted anew for each frame: the check of a window and of interop.

use crate::cuda::{Buffer, Device, DeviceSlice, Shape, Stream, launch};
use crate::error::require;
use crate::files::{Output, png};
use crate::view::Live;
use crate::{Backend, Error, Result};
use gpu::pattern::{THREADS, pixel};
use rayon::prelude::*;

const MAX_PIXELS: usize = 1 << 28;

/// A width and a height that the pattern can have.
#[derive(Clone, Copy)]
pub struct Size([u32; 2]);

impl Size {
    pub fn new([width, height]: [usize; 2]) -> Result<Self> {
        require!(
            (1..=MAX_PIXELS).contains(&width.saturating_mul(height)),
            "a pattern of {width}x{height} pixels: there must be 1 to {MAX_PIXELS} in all"
        );
        Ok(Self([width as u32, height as u32]))
    }

    fn pixels(self) -> usize {
        (self.0[0] * self.0[1]) as usize
    }
}

pub struct Pattern {
    size: Size,
    backend: Backend,
    frames: u64,
}

impl Pattern {
    pub fn new(size: Size, backend: &Backend) -> Self {
        Self { size, backend: backend.clone(), frames: 0 }
    }
}

impl Live for Pattern {
    fn name(&self) -> &'static str {
        "pattern"
    }

    fn status(&self) -> String {
        format!("{} frames", self.frames)
    }

    fn advance(&mut self) -> Result<()> {
        self.frames += 1;
        Ok(())
    }

    fn paint(&mut self) -> Result<Vec<u32>> {
        let (Size([width, height]), pixels) = (self.size, self.size.pixels());
        let Backend::Gpu(device) = &self.backend else {
            return Ok((0..width * height)
                .into_par_iter()
                .map(|i| pixel(i % width, i / width, width, height))
                .collect());
        };
        let (stream, mut buffer) = (Stream::new(device)?, Buffer::new(device, pixels)?);
        self.paint_on_card(&stream, buffer.as_slice())?;
        buffer.to_vec(&stream)
    }

    fn card(&self) -> Option<&Device> {
        self.backend.card()
    }

    fn paint_on_card(&mut self, stream: &Stream, mut pixels: DeviceSlice<u32>) -> Result<()> {
        assert_eq!(pixels.len(), self.size.pixels());
        let (Size([width, height]), shape) = (self.size, Shape::covering(pixels.len(), THREADS));
        // SAFETY: there are `width * height` pixels.
        unsafe { launch!(stream, shape, gpu::pattern::pattern_paint(pixels.as_mut_ptr(), width, height)) }
    }

    fn save(&mut self, output: Output) -> Result<()> {
        png::write(output, self.size.0[0] as usize, bytemuck::cast_slice(&self.paint()?))
    }
}

/// For `doctor`: the kernel against the CPU.
pub fn check(device: &Device) -> Result<String> {
    let size = Size::new([301, 203])?;
    let on_gpu = Pattern::new(size, &Backend::Gpu(device.clone())).paint()?;
    let on_cpu = Pattern::new(size, &Backend::Cpu).paint()?;
    let [on_gpu, on_cpu]: [&[u8]; 2] = [&on_gpu, &on_cpu].map(|pixels| bytemuck::cast_slice(pixels));
    match on_gpu.iter().zip(on_cpu).map(|(a, b)| a.abs_diff(*b)).max() {
        Some(0) => Ok("exact".into()),
        Some(1) => Ok("within 1 of 255".into()),
        _ => Err(Error::Failed("the pixels differ from the CPU's by more than 1".into())),
    }
}
