//! Frames on the CPU: each pass is shared out in bands of rows, whose loops vectorise.

mod band;
mod passes;
mod repack;

use super::layout::PlaneLayout;
use super::pass::Chain;
use super::{Conversion, ring};
use crate::Result;
use band::{Image, each_band};

/// The images between a plane's passes, written in turn.
type Scratch = [Vec<u8>; 2];

pub(super) struct Worker {
    conversion: Conversion,
    scratch: Vec<Scratch>,
}

impl Worker {
    pub fn new(conversion: &Conversion) -> Self {
        let scratch = |chain: &Chain| {
            let most = chain.images().skip(1).map(|image| image.bytes().len()).max().unwrap_or(0);
            [vec![0; most], vec![0; most]]
        };
        Self { conversion: conversion.clone(), scratch: conversion.chains.iter().map(scratch).collect() }
    }

    /// Converts one frame. The output's padding is not written.
    pub fn convert(&mut self, input: &[u8], output: &mut [u8]) {
        let Conversion { input: from, chains, repacks, output: to, .. } = &self.conversion;
        let inputs = from.planes().map(|layout| Image { bytes: input, layout });
        let planes = inputs.zip(chains).zip(&mut self.scratch);
        if repacks.is_empty() {
            for (((image, chain), scratch), layout) in planes.zip(to.planes()) {
                // The last pass writes to the output.
                let image = run(chain, chain.passes.len().saturating_sub(1), image, scratch);
                each_band(output, layout, |band| match chain.passes.last() {
                    Some(pass) => passes::apply(&pass.work, image, band),
                    None => passes::copy(image, band),
                });
            }
        } else {
            let images: Vec<Image> = planes
                .map(|((image, chain), scratch)| run(chain, chain.passes.len(), image, scratch))
                .collect();
            for (how, layout) in repacks.iter().zip(to.planes()) {
                each_band(output, layout, |band| repack::apply(how, &images, band));
            }
        }
    }

    /// Converts a stream, and returns the bytes read.
    pub fn stream(&mut self, ends: ring::Ends) -> Result<u64> {
        let conversion = &self.conversion;
        let slot =
            |_| Slot { input: vec![0; conversion.input_bytes()], output: vec![0; conversion.output_bytes()] };
        let slots = (0..conversion.frames_in_flight()).map(slot).collect();
        ring::circulate(slots, ends, |slot| {
            self.convert(&slot.input, &mut slot.output);
            Ok(())
        })
    }
}

struct Slot {
    input: Vec<u8>,
    output: Vec<u8>,
}

impl ring::Slot for Slot {
    fn input(&mut self) -> Result<&mut [u8]> {
        Ok(&mut self.input)
    }

    fn output(&mut self) -> Result<&[u8]> {
        Ok(&self.output)
    }
}

/// Takes a plane through the first `count` passes of its chain.
fn run<'a>(chain: &Chain, count: usize, input: Image<'a>, [done, next]: &'a mut Scratch) -> Image<'a> {
    let mut latest: Option<PlaneLayout> = None;
    for (pass, layout) in chain.passes[..count].iter().zip(chain.images().skip(1)) {
        let from = latest.map_or(input, |layout| Image { bytes: done, layout });
        each_band(next, layout, |band| passes::apply(&pass.work, from, band));
        std::mem::swap(done, next);
        latest = Some(layout);
    }
    latest.map_or(input, |layout| Image { bytes: done, layout })
}
