//! Large arrays in host memory.

use crate::bytes::in_binary_units;
use crate::{Error, Result};
use bytemuck::Pod;
use rayon::prelude::*;

/// The sizes of a large and of a small page on x86-64. Others work too, if more slowly.
const PAGE_BYTES: [usize; 2] = [2 << 20, 4 << 10];

/// Zeros, unless the machine has too little memory. Linux would promise more than it has, and then
/// kill the process. Large pages make the first touch several times cheaper.
pub(crate) fn zeroed<T: Pod>(len: usize) -> Option<Vec<T>> {
    bytemuck::try_zeroed_vec(len).ok().filter(take_large_pages)
}

/// The same with an error that says how much was needed.
pub fn zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    zeroed(len).ok_or_else(|| too_little::<T>(len))
}

/// The same for an empty vector that has room for so many.
pub(crate) fn room_for<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let is_reserved = values.try_reserve_exact(len).is_ok() && take_large_pages(&values);
    is_reserved.then_some(values).ok_or_else(|| too_little::<T>(len))
}

fn too_little<T>(len: usize) -> Error {
    Error::Failed(format!(
        "there is not enough memory for {}",
        in_binary_units(len.saturating_mul(size_of::<T>()) as u64)
    ))
}

/// Asks for large pages for all a vector's capacity, and says whether the machine has so much memory.
#[cfg(target_os = "linux")]
fn take_large_pages<T>(values: &Vec<T>) -> bool {
    let (start, bytes) = (values.as_ptr().cast::<u8>(), values.capacity() * size_of::<T>());
    if bytes < PAGE_BYTES[0] {
        return true;
    }
    // SAFETY: these only read the system's figures.
    let [page, pages] =
        [libc::_SC_PAGESIZE, libc::_SC_PHYS_PAGES].map(|n| unsafe { libc::sysconf(n) } as usize);
    let skipped = start.align_offset(page).min(bytes);
    // SAFETY: the span is inside the vector, and the advice changes nothing in it.
    unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), bytes - skipped, libc::MADV_HUGEPAGE) };
    bytes / page <= pages
}

#[cfg(not(target_os = "linux"))]
fn take_large_pages<T>(_: &Vec<T>) -> bool {
    true
}

/// Has the system provide the pages of some [`zeros`], from many threads. That takes longer than writing to them does, so
/// it is worth doing while there is nothing to write yet.
pub(crate) fn provide<T: Pod + Send>(zeros: &mut [T]) {
    let [large, small] = PAGE_BYTES.map(|bytes| bytes.div_ceil(size_of::<T>()));
    // Two threads that meet in one large page would both clear it.
    let (first, rest) = zeros.split_at_mut(zeros.as_ptr().align_offset(PAGE_BYTES[0]).min(zeros.len()));
    (rayon::iter::once(first).chain(rest.par_chunks_mut(large))).for_each(|page| {
        page.iter_mut().step_by(small).for_each(|value| *value = std::hint::black_box(T::zeroed()))
    });
}
