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
