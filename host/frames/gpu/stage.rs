//! Each kind of pass on a card: its tables, and the launches of its kernels.

use crate::Result;
use crate::cuda::{Buffer, Device, Pitched, Shape, Size, Stream, launch};
use crate::frames::layout::PlaneLayout;
use crate::frames::pass::{Pass, Work};
use bytemuck::Pod;
use gpu::frames::area::{Block, Cover};
use gpu::frames::colour::Repack;
use gpu::frames::kernels::{self, Plane, THREADS, TILE};
use gpu::frames::{Rearrangement, Tap};

/// A plane in pitched memory, as rows of samples `S`.
pub struct Image<S = u8> {
    pub samples: Pitched<S>,
    plane: Plane,
}

impl<S: Pod> Image<S> {
    pub fn new(device: &Device, layout: PlaneLayout) -> Result<Self> {
        let samples = Pitched::new(device, layout.size_in_samples())?;
        let Size { width, height } = layout.size;
        let plane =
            Plane { width, height, channels: layout.channels as u32, pitch_bytes: samples.pitch().0 as u32 };
        Ok(Self { samples, plane })
    }
}

/// A pass, and the image that it reads.
pub struct Stage {
    pub input: Image,
    kernel: Kernel,
}

enum Kernel {
    Rearrange(Rearrangement),
    Resize { columns: Buffer<Tap>, rows: Buffer<Tap> },
    Area { columns: Buffer<Cover>, rows: Buffer<Cover>, block: Block, sums: Image<f32> },
    Blur { side: u32 },
}

impl Stage {
    /// Loads the kernels of a pass over a plane like `input`, and uploads its tables.
    pub fn new(stream: &Stream, pass: &Pass, input: PlaneLayout) -> Result<Self> {
        let device = stream.device();
        let kernel = match &pass.work {
            Work::Rearrange(how) => {
                device.load(kernels::frame_rearrange)?;
                Kernel::Rearrange(*how)
            }
            Work::Resize { columns, rows } => {
                device.load(kernels::frame_resize)?;
                Kernel::Resize {
                    columns: Buffer::from_slice(stream, columns)?,
                    rows: Buffer::from_slice(stream, rows)?,
                }
            }
            Work::Area { columns, rows, block } => {
                device.load(kernels::frame_area_across)?;
                device.load(kernels::frame_area_down)?;
                let narrowed =
                    PlaneLayout::tight(Size::new(pass.size.width, input.size.height), input.channels);
                Kernel::Area {
                    columns: Buffer::from_slice(stream, columns)?,
                    rows: Buffer::from_slice(stream, rows)?,
                    block: *block,
                    sums: Image::new(device, narrowed)?,
                }
            }
            Work::Blur { side } => {
                device.load(kernels::frame_blur)?;
                Kernel::Blur { side: *side }
            }
        };
        Ok(Self { input: Image::new(device, input)?, kernel })
    }

    /// # Safety
    /// `output` has the size and the channels that the pass was planned for, and no other stream is using it.
    pub unsafe fn launch(&mut self, stream: &Stream, output: &mut Image) -> Result<()> {
        let (from, to) = (self.input.plane, output.plane);
        let (input, output) = (self.input.samples.view(), output.samples.view_mut());
        // SAFETY: the images are distinct and have these shapes, from which the pass's tables were made.
        unsafe {
            match &mut self.kernel {
                Kernel::Rearrange(how) => {
                    launch!(stream, tiles(to), kernels::frame_rearrange(input, from, output, to, *how))
                }
                Kernel::Resize { columns, rows } => {
                    let (columns, rows) = (columns.view(), rows.view());
                    launch!(stream, tiles(to), kernels::frame_resize(input, from, output, to, columns, rows))
                }
                Kernel::Area { columns, rows, block, sums: Image { samples, plane: between } } => {
                    let (between, columns, rows) = (*between, columns.view(), rows.view());
                    let sums = samples.view_mut().cast::<f32>();
                    launch!(
                        stream,
                        tiles(between),
                        kernels::frame_area_across(input, from, sums, between, columns)
                    )?;
                    // Going down the columns, each channel is a column of its own.
                    let [from, to] = [between, to].map(|plane| Plane {
                        width: plane.width * plane.channels,
                        channels: 1,
                        ..plane
                    });
                    let sums = samples.view().cast::<f32>();
                    launch!(stream, tiles(to), kernels::frame_area_down(sums, from, output, to, rows, *block))
                }
                Kernel::Blur { side } => {
                    launch!(stream, tiles(to), kernels::frame_blur(input, from, output, to, *side))
                }
            }
        }
    }
}

/// Makes one plane of the output's format.
///
/// # Safety
/// `planes` and `output` are those that `how` was planned for, and no other stream is using them.
pub unsafe fn repack(stream: &Stream, how: Repack, planes: &[Image], output: &mut Image) -> Result<()> {
    // The first stands in for those that there are not, which the kernel does not read.
    let planes = [0, 1, 2].map(|i| planes.get(i).unwrap_or(&planes[0]));
    let ([first, u, v], from) = (planes.map(|image| image.samples.view()), planes.map(|image| image.plane));
    let (to, output) = (output.plane, output.samples.view_mut());
    // SAFETY: the caller's duty, and the borrows keep the output apart from the inputs.
    unsafe { launch!(stream, tiles(to), kernels::frame_repack(first, u, v, from, output, to, how)) }
}

fn tiles(plane: Plane) -> Shape {
    Shape::grid(plane.width.div_ceil(TILE) as usize, plane.height.div_ceil(TILE) as usize, THREADS)
}
