//! Large arrays in host memory.

use crate::bytes::in_binary_units;
use crate::{Error, Result};
use bytemuck::Pod;
use rayon::prelude::*;

/// Zeros, unless the machine has too little memory. Linux would promise more than it has, and then
/// kill the process. Large pages make the first touch several times cheaper.
pub(crate) fn zeroed<T: Pod>(len: usize) -> Option<Vec<T>> {
    let values = bytemuck::try_zeroed_vec::<T>(len).ok()?;
    #[cfg(target_os = "linux")]
    {
        let (start, bytes) = (values.as_ptr().cast::<u8>(), size_of_val(&*values));
        // SAFETY: these only read the system's figures.
        let [page, pages] =
            [libc::_SC_PAGESIZE, libc::_SC_PHYS_PAGES].map(|n| unsafe { libc::sysconf(n) } as usize);
        if bytes / page > pages {
            return None;
        }
        let skipped = start.align_offset(page).min(bytes);
        // SAFETY: the span is inside the vector, and the advice changes nothing in it.
        unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), bytes - skipped, libc::MADV_HUGEPAGE) };
    }
    Some(values)
}

/// The same with an error that says how much was needed.
pub(crate) fn zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = in_binary_units(len.saturating_mul(size_of::<T>()) as u64);
    zeroed(len).ok_or_else(|| Error::Failed(format!("there is not enough memory for {bytes}")))
}

/// Has the system provide the pages of some [`zeros`], from many threads. That takes longer than writing to them does, so
/// it is worth doing while there is nothing to write yet.
pub(crate) fn provide<T: Pod + Send>(zeros: &mut [T]) {
    /// The sizes of a large and of a small page on x86-64. Others work too, if more slowly.
    const PAGE_BYTES: [usize; 2] = [2 << 20, 4 << 10];
    let [large, small] = PAGE_BYTES.map(|bytes| bytes.div_ceil(size_of::<T>()));
    // Two threads that meet in one large page would both clear it.
    let (first, rest) = zeros.split_at_mut(zeros.as_ptr().align_offset(PAGE_BYTES[0]).min(zeros.len()));
    (rayon::iter::once(first).chain(rest.par_chunks_mut(large))).for_each(|page| {
        page.iter_mut().step_by(small).for_each(|value| *value = std::hint::black_box(T::zeroed()))
    });
}
