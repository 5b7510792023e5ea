//! Runs the smallest kernel, to tell a broken driver or toolchain from a broken job.

use super::{Buffer, Device, Shape, Stream, launch};
use crate::{Error, Result};
use gpu::probe::THREADS;

/// Checks that a kernel loads, and that shared memory, barriers and shuffles work.
pub(crate) fn check(device: &Device) -> Result<String> {
    let stream = Stream::new(device)?;
    let mut words: Vec<u32> = (1..=THREADS).collect();
    let mut data = Buffer::from_slice(&stream, &words)?;
    let mut doubled = Buffer::<u32>::new(device, 1)?;
    let shape = Shape::grid(1, 1, THREADS).with_shared::<u32>(words.len());
    // SAFETY: one block, with `THREADS` words of data and of shared memory, and one of `doubled`.
    unsafe { launch!(stream, shape, gpu::probe::probe(data.as_mut_ptr(), doubled.as_mut_ptr()))? };

    words[0] *= 2;
    let expected = (0..words.len()).map(|i| words[words.len() - 1 - (i ^ 1)]);
    if data.to_vec(&stream)?.into_iter().eq(expected) && doubled.to_vec(&stream)? == words[..1] {
        Ok("exact".into())
    } else {
        Err(Error::Failed("the kernel ran and gave wrong values".into()))
    }
}
