//! Each kind of pass on a card: its tables, and the launches of its kernels.

use crate::Result;
use crate::cuda::{Buffer, Device, Pitch, Pitched, Shape, Size, Stream, View, ViewMut, launch};
use crate::frames::layout::PlaneLayout;
use crate::frames::pass::{Pass, Work};
use bytemuck::Pod;
use gpu::frames::area::{Block, Cover};
use gpu::frames::colour::Repack;
use gpu::frames::kernels::{self, Plane, THREADS, TILE};
use gpu::frames::{Rearrangement, Tap};

/// A plane to read, and the buffer that it is in.
pub type Input<'a> = (View<'a, u8>, Plane);
/// The same to write.
pub type Output<'a> = (ViewMut<'a, u8>, Plane);

/// A plane that has a buffer with this pitch to itself.
pub fn whole_plane(layout: PlaneLayout, pitch: Pitch) -> Plane {
    let Size { width, height } = layout.size;
    Plane { width, height, channels: layout.channels as u32, pitch_bytes: pitch.0 as u32, top: 0, paired: 0 }
}

/// A plane that has a pitched buffer to itself, as rows of samples `S`.
pub struct Image<S = u8> {
    samples: Pitched<S>,
    plane: Plane,
}

impl<S: Pod> Image<S> {
    pub fn new(device: &Device, layout: PlaneLayout) -> Result<Self> {
        let samples = Pitched::new(device, Size::new(layout.row_bytes() as u32, layout.size.height))?;
        Ok(Self { plane: whole_plane(layout, samples.pitch()), samples })
    }

    pub fn input(&self) -> Input<'_> {
        (self.samples.view(), self.plane)
    }

    pub fn output(&mut self) -> Output<'_> {
        (self.samples.view_mut(), self.plane)
    }
}

/// A pass, ready to launch.
pub enum Kernel {
    Rearrange(Rearrangement),
    Resize { columns: Buffer<Tap>, rows: Buffer<Tap> },
    Area { columns: Buffer<Cover>, rows: Buffer<Cover>, block: Block, sums: Image<f32> },
    Blur { side: u32 },
}

impl Kernel {
    /// Loads the kernels of a pass over a plane like `input`, and uploads its tables.
    pub fn new(stream: &Stream, pass: &Pass, input: PlaneLayout) -> Result<Self> {
        let device = stream.device();
        Ok(match &pass.work {
            Work::Rearrange(how) => {
                device.load(kernels::frame_rearrange)?;
                Self::Rearrange(*how)
            }
            Work::Resize { columns, rows } => {
                device.load(kernels::frame_resize)?;
                Self::Resize {
                    columns: Buffer::from_slice(stream, columns)?,
                    rows: Buffer::from_slice(stream, rows)?,
                }
            }
            Work::Area { columns, rows, block } => {
                device.load(kernels::frame_area_across)?;
                device.load(kernels::frame_area_down)?;
                let narrowed =
                    PlaneLayout::tight(Size::new(pass.size.width, input.size.height), input.channels);
                Self::Area {
                    columns: Buffer::from_slice(stream, columns)?,
                    rows: Buffer::from_slice(stream, rows)?,
                    block: *block,
                    sums: Image::new(device, narrowed)?,
                }
            }
            Work::Blur { side } => {
                device.load(kernels::frame_blur)?;
                Self::Blur { side: *side }
            }
        })
    }

    /// # Safety
    /// The planes lie in their buffers and are those that the pass was planned for. No other stream is using them.
    pub unsafe fn launch(
        &mut self,
        stream: &Stream,
        (input, from): Input,
        (output, to): Output,
    ) -> Result<()> {
        // SAFETY: the images are distinct and have these shapes, from which the pass's tables were made.
        unsafe {
            match self {
                Self::Rearrange(how) => {
                    launch!(stream, tiles(to), kernels::frame_rearrange(input, from, output, to, *how))
                }
                Self::Resize { columns, rows } => {
                    let (columns, rows) = (columns.view(), rows.view());
                    launch!(stream, tiles(to), kernels::frame_resize(input, from, output, to, columns, rows))
                }
                Self::Area { columns, rows, block, sums: Image { samples, plane: between } } => {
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
                Self::Blur { side } => {
                    launch!(stream, tiles(to), kernels::frame_blur(input, from, output, to, *side))
                }
            }
        }
    }
}

/// Makes one plane of the output's format.
///
/// # Safety
/// The planes lie in their buffers and are those that `how` was planned for. No other stream is using them.
pub unsafe fn repack(stream: &Stream, how: Repack, planes: &[Input], (output, to): Output) -> Result<()> {
    // The first stands in for those that there are not, which the kernel does not read.
    let planes = [0, 1, 2].map(|i| *planes.get(i).unwrap_or(&planes[0]));
    let ([first, u, v], from) = (planes.map(|(view, _)| view), planes.map(|(_, plane)| plane));
    // SAFETY: the caller's duty, and the borrows keep the output apart from the inputs.
    unsafe { launch!(stream, tiles(to), kernels::frame_repack(first, u, v, from, output, to, how)) }
}

fn tiles(plane: Plane) -> Shape {
    Shape::grid(plane.width.div_ceil(TILE) as usize, plane.height.div_ceil(TILE) as usize, THREADS)
}
