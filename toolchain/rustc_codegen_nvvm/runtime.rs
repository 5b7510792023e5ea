// Spliced into cuda_std's crate root: what it expects NVVM and libdevice to supply.

macro_rules! asm { ($($t:tt)*) => { ::core::arch::asm!($($t)*) }; }

// Kernels and shared memory are marked with sections, which the linker then reads.
#[macro_export]
macro_rules! nvvm_internal {
    attr(kernel($($hint:tt)*)) ($f:item) => { #[link_section = ".nvvm.kernel"] $f };
    attr(addrspace(3)) ($(#[$m:meta])* static $n:ident: $t:ty;) => { $(#[$m])* static $n: $t; };
    attr(addrspace(3i32)) ($s:item) => { #[link_section = ".nvvm.shared"] $s };
}

mod nvvm_runtime {
    use core::arch::nvptx::*;
    use core::intrinsics::*;

    macro_rules! supply {
        ($($name:ident($($arg:ident),*) -> $ty:ty = $with:expr;)*) => {$(
            #[no_mangle]
            unsafe extern "C" fn $name($($arg: $ty),*) -> $ty { $with($($arg),*) as $ty }
        )*};
    }

    supply! {
        __nvvm_thread_idx_x() -> u32 = _thread_idx_x;
        __nvvm_thread_idx_y() -> u32 = _thread_idx_y;
        __nvvm_thread_idx_z() -> u32 = _thread_idx_z;
        __nvvm_block_idx_x() -> u32 = _block_idx_x;
        __nvvm_block_idx_y() -> u32 = _block_idx_y;
        __nvvm_block_idx_z() -> u32 = _block_idx_z;
        __nvvm_block_dim_x() -> u32 = _block_dim_x;
        __nvvm_block_dim_y() -> u32 = _block_dim_y;
        __nvvm_block_dim_z() -> u32 = _block_dim_z;
        __nvvm_grid_dim_x() -> u32 = _grid_dim_x;
        __nvvm_grid_dim_y() -> u32 = _grid_dim_y;
        __nvvm_grid_dim_z() -> u32 = _grid_dim_z;
        __nvvm_block_barrier() -> () = _syncthreads;

        // The methods of `GpuFloat` that are one instruction. Any other fails the link.
        __nv_sqrtf(x) -> f32 = sqrtf32;
        __nv_sqrt(x) -> f64 = sqrtf64;
        __nv_fmaf(x, y, z) -> f32 = fmaf32;
        __nv_fma(x, y, z) -> f64 = fmaf64;
        __nv_floorf(x) -> f32 = floorf32;
        __nv_floor(x) -> f64 = floorf64;
        __nv_ceilf(x) -> f32 = ceilf32;
        __nv_ceil(x) -> f64 = ceilf64;
        __nv_truncf(x) -> f32 = truncf32;
        __nv_trunc(x) -> f64 = truncf64;
        __nv_fabsf(x) -> f32 = f32::abs;
        __nv_fabs(x) -> f64 = f64::abs;
    }

    #[no_mangle]
    unsafe extern "C" fn __nvvm_trap() -> ! { trap() }
}
