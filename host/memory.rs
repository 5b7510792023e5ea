//! Large arrays in host memory.

use crate::bytes::in_binary_units;
use crate::{Error, Result};
use bytemuck::Pod;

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

/// [`zeros`], once `fill` has written them. While it prepares to, other threads have the system provide the pages, which
/// takes longer than writing to them does.
pub(crate) fn filled<T: Pod, R>(len: usize, fill: impl FnOnce(&mut [T]) -> Result<R>) -> Result<(Vec<T>, R)> {
    let mut values = zeros(len)?;
    let outcome = rayon::in_place_scope(|scope| {
        let (start, bytes) = (values.as_ptr() as usize, size_of_val(&*values));
        let share = (bytes / rayon::current_num_threads().div_ceil(4)).max(LARGE_PAGE_BYTES);
        for first in (0..bytes).step_by(share) {
            scope.spawn(move |_| populate(start + first..start + bytes.min(first + share)));
        }
        fill(&mut values)
    })?;
    Ok((values, outcome))
}

/// That of x86-64, and of most Arm systems.
const LARGE_PAGE_BYTES: usize = 2 << 20;

/// Asks for the large pages that lie wholly within some addresses, one at a time, since each call holds up those who map memory.
fn populate(addresses: std::ops::Range<usize>) {
    for _page in addresses.start.div_ceil(LARGE_PAGE_BYTES)..addresses.end / LARGE_PAGE_BYTES {
        #[cfg(target_os = "linux")]
        // SAFETY: the advice changes no byte.
        unsafe {
            libc::madvise((_page * LARGE_PAGE_BYTES) as *mut _, LARGE_PAGE_BYTES, libc::MADV_POPULATE_WRITE)
        };
    }
}
