//! What threads of a warp do together, and other PTX that `cuda_std` 0.2 lacks.
//!
//! Every warp function here but [`together`] involves all 32 lanes: each must make the same call.

use cuda_std::gpu_only;

#[cfg(target_os = "cuda")]
use core::arch::asm;

/// Threads in a warp.
pub const WARP: u32 = 32;

/// Declares that blocks of this kernel have at most `THREADS` threads, and that `BLOCKS` of them
/// should fit on a multiprocessor, which caps its registers. Call it first in the kernel.
/// `tests/kernel_limits.rs` checks that so many blocks do fit, on every generation of card.
#[gpu_only]
#[inline(always)]
pub fn launch_bounds<const THREADS: u32, const BLOCKS: u32>() {
    // SAFETY: this is a comment, which the linker turns into directives.
    unsafe { asm!("// launch_bounds {} {}", const THREADS, const BLOCKS, options(nomem, nostack)) }
}

/// Waits for the warp, and makes its writes to shared memory visible within it.
///
/// # Safety
/// All 32 lanes make this call.
#[gpu_only]
#[inline(always)]
pub unsafe fn sync_warp() {
    asm!("bar.warp.sync -1;", options(nostack));
}

/// Does some work, and then waits for the lanes that came to it together. Lanes that leave a loop at different times
/// may otherwise stay apart, and each run all that follows alone. On the CPU it only does the work.
#[inline(always)]
pub fn together<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(not(target_os = "cuda"))]
    return work();
    // SAFETY: the mask has only lanes that are here, and each of them comes to the barrier.
    #[cfg(target_os = "cuda")]
    unsafe {
        let lanes: u32;
        asm!("activemask.b32 {};", out(reg32) lanes, options(nomem, nostack));
        let result = work();
        asm!("bar.warp.sync {};", in(reg32) lanes, options(nomem, nostack));
        result
    }
}

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident = $instruction:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// All 32 lanes make this call.
        #[gpu_only]
        #[inline(always)]
        pub unsafe fn $name<T: bytemuck::Pod>(value: T, by: u32) -> T {
            let value: u32 = bytemuck::cast(value);
            let result: u32;
            asm!($instruction, out(reg32) result, in(reg32) value, in(reg32) by, options(nomem, nostack));
            bytemuck::cast(result)
        }
    )*};
}

shuffles! {
    /// The 32-bit `value` of lane `by`.
    shuffle = "shfl.sync.idx.b32 {}, {}, {}, 31, -1;";
    /// The 32-bit `value` of the lane `by` below this one, or this lane's own where there is none.
    shuffle_up = "shfl.sync.up.b32 {}, {}, {}, 0, -1;";
    /// The 32-bit `value` of the lane `by` above this one, or this lane's own where there is none.
    shuffle_down = "shfl.sync.down.b32 {}, {}, {}, 31, -1;";
    /// The 32-bit `value` of the lane whose number is this one's xor `by`.
    shuffle_xor = "shfl.sync.bfly.b32 {}, {}, {}, 31, -1;";
}

/// A bit for each lane in which `condition` holds.
///
/// # Safety
/// All 32 lanes make this call.
#[gpu_only]
#[inline(always)]
pub unsafe fn ballot(condition: bool) -> u32 {
    let lanes;
    asm!(
        "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, -1; }}",
        out(reg32) lanes, in(reg32) condition as u32, options(nomem, nostack)
    );
    lanes
}

/// Adds to a word of global memory, atomically and without waiting.
///
/// # Safety
/// `to` is in global memory, and other threads touch it only atomically.
#[gpu_only]
#[inline(always)]
pub unsafe fn atomic_add_i64(to: *mut i64, value: i64) {
    asm!("red.global.add.u64 [{}], {};", in(reg64) to, in(reg64) value, options(nostack));
}

/// Sets bits in a word of global memory, atomically and without waiting.
///
/// # Safety
/// `to` is in global memory, and other threads touch it only atomically.
#[gpu_only]
#[inline(always)]
pub unsafe fn atomic_or_u32(to: *mut u32, bits: u32) {
    asm!("red.global.or.b32 [{}], {};", in(reg64) to, in(reg32) bits, options(nostack));
}

/// Raises a word of global memory to at least `value`, atomically and without waiting.
///
/// # Safety
/// `to` is in global memory, and other threads touch it only atomically.
#[gpu_only]
#[inline(always)]
pub unsafe fn atomic_max_u32(to: *mut u32, value: u32) {
    asm!("red.global.max.u32 [{}], {};", in(reg64) to, in(reg32) value, options(nostack));
}

/// Waits for the block, and says whether `condition` holds in any of its threads.
///
/// # Safety
/// All threads of the block make this call.
#[gpu_only]
#[inline(always)]
pub unsafe fn any_in_block(condition: bool) -> bool {
    let any: u32;
    asm!(
        "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; bar.red.or.pred p, 0, p; selp.u32 {0}, 1, 0, p; }}",
        out(reg32) any, in(reg32) condition as u32, options(nostack)
    );
    any != 0
}

/// Reads two words of global memory that another block may be writing. Each arrives whole.
///
/// # Safety
/// `from` is in global memory and aligned to 16 bytes.
#[gpu_only]
#[inline(always)]
pub unsafe fn load_relaxed(from: *const u64) -> [u64; 2] {
    let (a, b);
    asm!("ld.relaxed.gpu.global.v2.u64 {{{}, {}}}, [{}];", out(reg64) a, out(reg64) b, in(reg64) from, options(nostack));
    [a, b]
}

/// Writes two words of global memory for [`load_relaxed`] in another block.
///
/// # Safety
/// `to` is in global memory and aligned to 16 bytes.
#[gpu_only]
#[inline(always)]
pub unsafe fn store_relaxed(to: *mut u64, words: [u64; 2]) {
    let [a, b] = words;
    asm!("st.relaxed.gpu.global.v2.u64 [{}], {{{}, {}}};", in(reg64) to, in(reg64) a, in(reg64) b, options(nostack));
}

/// Reads a value of global memory that no thread writes, 16 bytes at a time.
///
/// # Safety
/// `from` is in global memory, and nothing writes there while the kernel runs. `T` is aligned to 16.
#[gpu_only]
#[inline(always)]
pub unsafe fn load_wide<T: bytemuck::Pod>(from: *const T) -> T {
    let mut value = core::mem::MaybeUninit::<T>::uninit();
    for i in 0..size_of::<T>() / 16 {
        let (a, b): (u64, u64);
        asm!(
            "ld.global.nc.v2.u64 {{{}, {}}}, [{}];",
            out(reg64) a, out(reg64) b, in(reg64) from.byte_add(16 * i), options(pure, readonly, nostack)
        );
        value.as_mut_ptr().cast::<[u64; 2]>().add(i).write([a, b]);
    }
    value.assume_init()
}

/// Reads a complex number of global memory that no thread writes, in one access.
///
/// # Safety
/// `from` is in global memory, and nothing writes there while the kernel runs.
#[gpu_only]
#[inline(always)]
pub unsafe fn load_complex(from: *const AlignedComplex) -> num_complex::Complex32 {
    let (re, im);
    asm!(
        "ld.global.nc.v2.f32 {{{}, {}}}, [{}];",
        out(reg32) re, out(reg32) im, in(reg64) from, options(pure, readonly, nostack)
    );
    num_complex::Complex32::new(re, im)
}

/// Asks for a value of global memory to be brought near, and does not wait.
///
/// # Safety
/// `from` is in global memory.
#[gpu_only]
#[inline(always)]
pub unsafe fn prefetch<T>(from: *const T) {
    for sector in 0..size_of::<T>().div_ceil(32) {
        asm!("prefetch.global.L1 [{}];", in(reg64) from.byte_add(32 * sector), options(nostack));
    }
}

/// `value`, of which the optimiser then knows nothing, so that work on it stays where it is written.
#[gpu_only]
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    let copy;
    // SAFETY: the instruction touches only its two registers.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) value, options(nomem, nostack)) };
    copy
}

/// A complex number that moves in one 8-byte access. `Complex32` itself is aligned to 4, and takes two.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct AlignedComplex(pub num_complex::Complex32);

/// An element of a table in shared memory, whose `row_len` is a power of two, and at least 16.
///
/// Shared memory serves 16 lanes of 8 bytes at once if their indices differ modulo 16. The column is
/// XORed with the row in its low four bits, so that this holds along a row and down a column alike.
/// A spare element in each row would do the same, but takes memory that Turing does not have.
#[inline(always)]
pub(crate) fn swizzled(
    table: *mut AlignedComplex,
    row_len: u32,
    row: u32,
    column: u32,
) -> *mut AlignedComplex {
    // In bytes and by XOR alone, so that an address with a constant row or column takes one instruction.
    let bytes = |elements: u32| elements * size_of::<AlignedComplex>() as u32;
    table.wrapping_byte_add((bytes(row * row_len) ^ bytes(row % 16) ^ bytes(column)) as usize)
}
