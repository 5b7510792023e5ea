//! Frames on a card: each plane goes from the host to a CUDA array, to pitched memory, through kernels and
//! back.
//!
//! Uploads, work on the card and downloads each have a stream, so that both directions of the bus
//! stay busy. A frame belongs to a lane, whose events order its three stages and guard its reuse.

mod stage;

use super::layout::{FrameLayout, PlaneLayout};
use super::pass::Chain;
use super::{Conversion, ring};
use crate::Result;
use crate::cuda::{ByteArray, Device, Event, Pinned, Source, Stream, Target};
use stage::{Image, Stage};

pub(super) struct Worker {
    queue: Queue,
    lanes: Vec<Lane>,
}

/// What all frames share.
struct Queue {
    conversion: Conversion,
    upload: Stream,
    compute: Stream,
    download: Stream,
    /// The passes of each plane.
    stages: Vec<Vec<Stage>>,
}

/// What one frame under way has to itself.
struct Lane {
    /// The input's planes.
    arrays: Vec<ByteArray>,
    /// The same after their last passes.
    results: Vec<Image>,
    /// The output's planes, unless they are the results.
    repacked: Vec<Image>,
    uploaded: Event,
    computed: Event,
    downloaded: Event,
}

impl Worker {
    /// Loads every kernel that the conversion needs, so that a driver that cannot compile them gives
    /// `Error::NoGpu` here, before any frame is read.
    pub fn new(conversion: &Conversion, device: &Device) -> Result<Self> {
        let compute = Stream::new(device)?;
        let stages = |chain: &Chain| {
            chain
                .passes
                .iter()
                .zip(chain.images())
                .map(|(pass, input)| Stage::new(&compute, pass, input))
                .collect()
        };
        let stages = conversion.chains.iter().map(stages).collect::<Result<_>>()?;
        if !conversion.repacks.is_empty() {
            device.load(gpu::frames::kernels::frame_repack)?;
        }
        let (upload, download) = (Stream::new(device)?, Stream::new(device)?);
        let queue = Queue { conversion: conversion.clone(), upload, compute, download, stages };
        Ok(Self { queue, lanes: Vec::new() })
    }

    /// Makes a lane for each of `frames`, up to the most. Allocating is slow, and one image needs one.
    fn open_lanes(&mut self, frames: usize) -> Result<()> {
        let (device, conversion) = (self.queue.upload.device(), &self.queue.conversion);
        let Conversion { input, chains, repacks, output, .. } = conversion;
        let array = |plane: PlaneLayout| ByteArray::new(device, plane.size_in_samples());
        let image = |plane| Image::new(device, plane);
        while self.lanes.len() < frames.min(conversion.frames_in_flight()) {
            self.lanes.push(Lane {
                arrays: input.planes().take(chains.len()).map(array).collect::<Result<_>>()?,
                results: chains.iter().map(Chain::result).map(image).collect::<Result<_>>()?,
                repacked: output.planes().take(repacks.len()).map(image).collect::<Result<_>>()?,
                uploaded: Event::new(device)?,
                computed: Event::new(device)?,
                downloaded: Event::new(device)?,
            });
        }
        Ok(())
    }

    /// Converts frames where they lie.
    pub fn convert<'a>(
        &mut self,
        frames: impl ExactSizeIterator<Item = (&'a [u8], &'a mut [u8])>,
    ) -> Result<()> {
        self.open_lanes(frames.len())?;
        let Self { queue, lanes } = self;
        let queued = frames.zip((0..lanes.len()).cycle()).try_for_each(|((input, output), lane)| {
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
    /// Queues one frame's whole route. The output's padding is not written. If only a part of the route
    /// could be queued, this waits for all three streams before it returns the error.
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
        for (plane, array) in self.conversion.input.planes().zip(&mut lane.arrays) {
            let source = Source::host(&input[plane.bytes()], plane.size_in_samples(), plane.pitch)?;
            // SAFETY: the caller holds `input`, and the lane's previous frame has left the array.
            unsafe { self.upload.copy_2d(source, array.target()) }?;
        }
        self.upload.record(&lane.uploaded)?;

        self.compute.wait_for(&lane.uploaded)?;
        self.compute.wait_for(&lane.downloaded)?;
        self.compute(lane)?;
        self.compute.record(&lane.computed)?;

        self.download.wait_for(&lane.computed)?;
        let images = if lane.repacked.is_empty() { &lane.results } else { &lane.repacked };
        for (plane, image) in self.conversion.output.planes().zip(images) {
            let target = Target::host(&mut output[plane.bytes()], plane.size_in_samples(), plane.pitch)?;
            // SAFETY: the caller holds `output`, and the lane's next frame waits for `downloaded`.
            unsafe { self.download.copy_2d(image.samples.source(), target) }?;
        }
        self.download.record(&lane.downloaded)
    }

    /// Queues the way from the lane's arrays to its output, all of which the compute stream now owns.
    fn compute(&mut self, lane: &mut Lane) -> Result<()> {
        let stream = &self.compute;
        for ((array, stages), result) in lane.arrays.iter().zip(&mut self.stages).zip(&mut lane.results) {
            let mut stages = stages.iter_mut().peekable();
            let first = stages.peek_mut().map_or(&mut *result, |stage| &mut stage.input);
            // SAFETY: both sides are on the card, and no other stream uses them before `computed`.
            unsafe { stream.copy_2d(array.source(), first.samples.target()) }?;
            while let Some(stage) = stages.next() {
                let output = stages.peek_mut().map_or(&mut *result, |next| &mut next.input);
                // SAFETY: the next stage's image, or the chain's result, is the plane after this pass.
                unsafe { stage.launch(stream, output) }?;
            }
        }
        for (how, output) in self.conversion.repacks.iter().zip(&mut lane.repacked) {
            // SAFETY: the images were made from the same conversion as `how`.
            unsafe { stage::repack(stream, *how, &lane.results, output) }?;
        }
        Ok(())
    }
}
