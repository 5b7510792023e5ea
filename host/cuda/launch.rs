//! Launches whose arguments the compiler checks against the kernel's own parameters.

use super::Stream;
use super::driver::{check, failed};
use crate::Result;
use std::ffi::c_void;

/// How many blocks and threads a launch has, and its dynamic shared memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
    pub cooperative: bool,
}

impl Shape {
    /// A grid of `x` by `y` one-dimensional blocks.
    pub fn grid(x: usize, y: usize, threads: u32) -> Self {
        // A count too large stays too large, for the driver to refuse.
        let [x, y] = [x, y].map(|n| n.try_into().unwrap_or(u32::MAX));
        Self { blocks: [x, y, 1], threads: [threads, 1, 1], shared_bytes: 0, cooperative: false }
    }

    /// Enough one-dimensional blocks for a thread per item.
    pub fn covering(items: usize, threads: u32) -> Self {
        Self::grid(items.div_ceil(threads as usize), 1, threads)
    }

    /// The same with `len` elements of dynamic shared memory a block.
    pub fn with_shared<T>(self, len: usize) -> Self {
        Self { shared_bytes: (len * size_of::<T>()).try_into().unwrap_or(u32::MAX), ..self }
    }

    /// The same with all blocks running at once, so that they may wait for each other. The driver
    /// refuses a grid too large for that.
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }
}

/// A `#[kernel]` function whose parameters are the tuple `Args`.
pub(crate) trait Kernel<Args> {
    /// Calls `launch` with the address of each argument, as the driver wants them.
    fn with_addresses(args: &Args, launch: &mut dyn FnMut(&[*mut c_void]) -> Result<()>) -> Result<()>;
}

macro_rules! kernels {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Copy + 'static, $($rest: Copy + 'static),*> Kernel<($first, $($rest),*)>
            for unsafe extern "C" fn($first, $($rest),*)
        {
            #[allow(non_snake_case)]
            fn with_addresses(
                ($first, $($rest),*): &($first, $($rest),*),
                launch: &mut dyn FnMut(&[*mut c_void]) -> Result<()>,
            ) -> Result<()> {
                launch(&[address($first), $(address($rest)),*])
            }
        }
        kernels!($($rest)*);
    };
}
kernels!(A B C D E F G H I J K L);

fn address<T>(argument: &T) -> *mut c_void {
    std::ptr::from_ref(argument).cast_mut().cast()
}

impl Stream {
    /// What [`launch!`] expands to. `path` is the kernel function's full name.
    ///
    /// # Safety
    /// As for [`launch!`].
    pub unsafe fn launch_kernel<Args, K: Kernel<Args>>(
        &self,
        _signature: K,
        path: &'static str,
        shape: Shape,
        args: Args,
    ) -> Result<()> {
        K::with_addresses(&args, &mut |addresses| {
            // SAFETY: the addresses are those of the kernel's own parameters, in order.
            unsafe { self.launch_untyped(path, shape, addresses) }
        })
    }

    unsafe fn launch_untyped(&self, path: &'static str, shape: Shape, args: &[*mut c_void]) -> Result<()> {
        if shape.blocks.contains(&0) {
            return Ok(());
        }
        let name = path.rsplit("::").next().unwrap_or(path);
        let stream = self.bound()?;
        let [blocks, threads] = [shape.blocks, shape.threads].map(|[x, y, z]| (x, y, z));
        self.device().modules().with_kernel(name, shape.shared_bytes, |function| {
            if shape.cooperative {
                let ([gx, gy, gz], [bx, by, bz]) = (shape.blocks, shape.threads);
                let (function, stream, args) =
                    (function.to_raw(), stream.as_inner(), args.as_ptr().cast_mut());
                // SAFETY: the caller keeps the kernel's contract, and the driver only reads `args`.
                return check(unsafe {
                    cust::sys::cuLaunchCooperativeKernel(
                        function,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        shape.shared_bytes,
                        stream,
                        args,
                    )
                });
            }
            // SAFETY: the caller keeps the kernel's contract.
            unsafe { stream.launch(function, blocks, threads, shape.shared_bytes, args) }.map_err(failed)
        })
    }
}

/// Queues a kernel: `launch!(stream, shape, gpu::job::kernel(arguments...))`.
///
/// The arguments must have exactly the types of the function's parameters, or this does not
/// compile. A grid without blocks does nothing.
///
/// # Safety
/// The caller keeps the duties in the kernel's own Safety section.
macro_rules! launch {
    (@any $argument:expr) => { _ };
    ($stream:expr, $shape:expr, $($kernel:ident)::+($($argument:expr),+ $(,)?)) => {
        $stream.launch_kernel(
            $($kernel)::+ as unsafe extern "C" fn($($crate::cuda::launch!(@any $argument)),+),
            std::any::type_name_of_val(&$($kernel)::+),
            $shape,
            ($($argument,)+),
        )
    };
}
pub(crate) use launch;
