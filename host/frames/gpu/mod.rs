//! Frames on a card: host, CUDA array, pitched memory, kernels, host.
//!
//! Uploads, work on the card and downloads each have a stream, so that both directions of the bus
//! stay busy. A frame, or a batch of small ones, belongs to a lane, whose events order its three stages and
//! guard its reuse.

mod kernel;
mod sheet;

use super::layout::FrameLayout;
use super::pass::{Chain, Pass, Work};
use super::{Conversion, ring};
use crate::Result;
use crate::cuda::{ByteArray, Device, Event, Pinned, Pitched, Size, Source, Stream, Target};
use gpu::frames::Rearrangement;
use kernel::{Image, Kernel};
use sheet::{Sheets, filled};

/// Frames share a copy up to this size, which takes 200 microseconds on PCIe 5 and so hides the gap after it.
const BATCH_BYTES: usize = 10_000_000;
/// Beyond this, launches and not copies limit the rate.
const MOST_IN_BATCH: usize = 8;

pub(super) struct Worker {
    queue: Queue,
    lanes: Vec<Lane>,
}

/// What all frames share.
struct Queue {
    conversion: Conversion,
    input: Sheets,
    output: Sheets,
    /// The most frames that a lane takes at once.
    batch: usize,
    upload: Stream,
    compute: Stream,
    download: Stream,
    /// The input's sheets, where kernels can read them.
    linear: Vec<Pitched<u8>>,
    /// The passes of each plane.
    stages: Vec<Vec<Stage>>,
}

/// A pass, and the image that it writes, unless that is a plane of the output.
type Stage = (Kernel, Option<Image>);

/// What one batch under way has to itself.
struct Lane {
    /// The input's sheets.
    arrays: Vec<ByteArray>,
    /// The output's sheets.
    results: Vec<Pitched<u8>>,
    uploaded: Event,
    computed: Event,
    downloaded: Event,
}

/// Memory for each of the sheets, with room for so many frames.
fn allocate<T>(sheets: &Sheets, frames: usize, new: impl Fn(Size) -> Result<T>) -> Result<Vec<T>> {
    sheets.sheets.iter().map(|&sheet| new(filled(sheet, frames).size)).collect()
}

/// The stages of a plane. If it `is_output`, the last writes to the output, so there is at least one.
fn stages(stream: &Stream, chain: &Chain, is_output: bool) -> Result<Vec<Stage>> {
    let copy = [Pass { work: Work::Rearrange(Rearrangement::NONE), size: chain.result().size }];
    let passes = if is_output && chain.passes.is_empty() { &copy[..] } else { &chain.passes };
    let mut images = chain.images().skip(1).take(passes.len() - usize::from(is_output));
    let stage = |(pass, input)| {
        let image = images.next().map(|layout| Image::new(stream.device(), layout));
        Ok((Kernel::new(stream, pass, input)?, image.transpose()?))
    };
    passes.iter().zip(chain.images()).map(stage).collect()
}

impl Worker {
    /// Loads every kernel that the conversion needs, so that a driver that cannot compile them gives
    /// `Error::NoGpu` here, before any frame is read.
    pub fn new(conversion: &Conversion, device: &Device) -> Result<Self> {
        let Conversion { input, chains, repacks, output, .. } = conversion;
        let (upload, compute, download) = (Stream::new(device)?, Stream::new(device)?, Stream::new(device)?);
        let stages =
            chains.iter().map(|chain| stages(&compute, chain, repacks.is_empty())).collect::<Result<_>>()?;
        if !repacks.is_empty() {
            device.load(gpu::frames::kernels::frame_repack)?;
        }
        let wanted = BATCH_BYTES / input.frame_bytes().max(output.frame_bytes());
        let (input, output) =
            (Sheets::new(*input, chains.len()), Sheets::new(*output, output.planes().count()));
        let batch = wanted.clamp(1, MOST_IN_BATCH).min(input.most_frames()).min(output.most_frames());
        let linear = allocate(&input, batch, |size| Pitched::new(device, size))?;
        let conversion = conversion.clone();
        let queue = Queue { conversion, input, output, batch, upload, compute, download, linear, stages };
        Ok(Self { queue, lanes: Vec::new() })
    }

    /// Makes a lane for each of `batches`, up to the most. Allocating is slow, and one image needs one.
    fn open_lanes(&mut self, batches: usize) -> Result<()> {
        let Queue { conversion, input, output, batch, upload, .. } = &self.queue;
        let device = upload.device();
        while self.lanes.len() < batches.min(conversion.frames_in_flight()) {
            self.lanes.push(Lane {
                arrays: allocate(input, *batch, |size| ByteArray::new(device, size))?,
                results: allocate(output, *batch, |size| Pitched::new(device, size))?,
                uploaded: Event::new(device)?,
                computed: Event::new(device)?,
                downloaded: Event::new(device)?,
            });
        }
        Ok(())
    }

    /// Converts frames where they lie. Both slices hold the same number of whole ones.
    pub fn convert(&mut self, input: &[u8], output: &mut [u8]) -> Result<()> {
        let Queue { conversion, batch, .. } = &self.queue;
        let inputs = input.chunks(batch * conversion.input_bytes());
        let batches = inputs.zip(output.chunks_mut(batch * conversion.output_bytes()));
        self.open_lanes(batches.len())?;
        let Self { queue, lanes } = self;
        let queued = batches.zip((0..lanes.len()).cycle()).try_for_each(|((input, output), lane)| {
            // SAFETY: the frames stay borrowed until the wait below, which an error does not skip.
            unsafe { queue.push(&mut lanes[lane], input, output) }
        });
        queued.and(queue.download.synchronize())
    }

    /// Converts a stream through a pair of pinned buffers a lane, and returns the bytes read. All
    /// of them are pinned before the first byte is read.
    pub fn stream(&mut self, ends: ring::Ends) -> Result<u64> {
        self.open_lanes(usize::MAX)?;
        let Self { queue, lanes } = self;
        let pinned = |layout: FrameLayout| Pinned::new(queue.upload.device(), layout.frame_bytes());
        let Conversion { input, output, .. } = queue.conversion;
        let slot = |lane| Ok(Slot { lane, input: pinned(input)?, output: pinned(output)? });
        let slots = lanes.iter_mut().map(slot).collect::<Result<_>>()?;
        ring::circulate(slots, ends, |slot| slot.start(queue))
    }
}

/// A lane and its frame in host memory. Each way to the memory first waits until the card has left it,
/// and so does dropping it.
struct Slot<'a> {
    lane: &'a mut Lane,
    input: Pinned<u8>,
    output: Pinned<u8>,
}

impl Slot<'_> {
    fn start(&mut self, queue: &mut Queue) -> Result<()> {
        self.lane.downloaded.synchronize()?;
        // SAFETY: nothing reaches the two buffers without waiting for `downloaded`.
        unsafe { queue.push(self.lane, &self.input, &mut self.output) }
    }
}

impl ring::Slot for Slot<'_> {
    fn input(&mut self) -> Result<&mut [u8]> {
        self.lane.downloaded.synchronize()?;
        Ok(&mut self.input)
    }

    fn output(&mut self) -> Result<&[u8]> {
        self.lane.downloaded.synchronize()?;
        Ok(&self.output)
    }
}

impl Queue {
    /// Queues the whole route of a batch of frames. The output's padding is not written. If only a part of the
    /// route could be queued, this waits for all three streams before it returns the error.
    ///
    /// # Safety
    /// `input` and `output` stay alive and untouched until `lane.downloaded` is reached.
    unsafe fn push(&mut self, lane: &mut Lane, input: &[u8], output: &mut [u8]) -> Result<()> {
        // SAFETY: the caller holds the memory after a success, and the waits cover an error.
        unsafe { self.queue_route(lane, input, output) }.inspect_err(|_| {
            [&self.upload, &self.compute, &self.download]
                .iter()
                .for_each(|stream| drop(stream.synchronize()));
        })
    }

    /// # Safety
    /// As for [`Self::push`], and after an error until the streams are idle.
    unsafe fn queue_route(&mut self, lane: &mut Lane, input: &[u8], output: &mut [u8]) -> Result<()> {
        self.upload.wait_for(&lane.computed)?;
        let frames = input.len() / self.conversion.input_bytes();
        for (&sheet, array) in self.input.sheets.iter().zip(&mut lane.arrays) {
            let region = filled(sheet, frames);
            let source = Source::host(&input[sheet.offset..], region.size, sheet.pitch)?;
            // SAFETY: the caller holds `input`, and the lane's previous batch has left the array.
            unsafe { self.upload.copy_2d(source, array.target().region(region)?) }?;
        }
        self.upload.record(&lane.uploaded)?;

        self.compute.wait_for(&lane.uploaded)?;
        self.compute.wait_for(&lane.downloaded)?;
        for ((&sheet, array), linear) in self.input.sheets.iter().zip(&lane.arrays).zip(&mut self.linear) {
            let region = filled(sheet, frames);
            // SAFETY: both sides are on the card, and no other stream uses them before `computed`.
            unsafe { self.compute.copy_2d(array.source().region(region)?, linear.target().region(region)?) }?;
        }
        (0..frames).try_for_each(|frame| self.compute(frame, &mut lane.results))?;
        self.compute.record(&lane.computed)?;

        self.download.wait_for(&lane.computed)?;
        for (&sheet, result) in self.output.sheets.iter().zip(&lane.results) {
            let region = filled(sheet, frames);
            let target = Target::host(&mut output[sheet.offset..], region.size, sheet.pitch)?;
            // SAFETY: the caller holds `output`, and the lane's next batch waits for `downloaded`.
            unsafe { self.download.copy_2d(result.source().region(region)?, target) }?;
        }
        self.download.record(&lane.downloaded)
    }

    /// Queues the kernels of one frame of a batch. The compute stream now owns the lane's `results`.
    fn compute(&mut self, frame: usize, results: &mut [Pitched<u8>]) -> Result<()> {
        assert!(frame < self.batch);
        let mut planes = Vec::new();
        for (i, stages) in self.stages.iter_mut().enumerate() {
            let mut from = self.input.input(i, frame, &self.linear);
            for (kernel, image) in stages {
                let to = image.as_mut().map_or_else(|| self.output.output(i, frame, results), Image::output);
                // SAFETY: the sheets have room for this frame, and these are the plane before and after the pass.
                unsafe { kernel.launch(&self.compute, from, to) }?;
                from = image.as_ref().map_or(from, Image::input);
            }
            planes.push(from);
        }
        for (i, how) in self.conversion.repacks.iter().enumerate() {
            // SAFETY: as above, and the planes come from the same conversion as `how`.
            unsafe { kernel::repack(&self.compute, *how, &planes, self.output.output(i, frame, results)) }?;
        }
        Ok(())
    }
}
