//! Defines the driver entry points that `cust` links against, and forwards them to
//! `libcuda.so.1` or `nvcuda.dll` at run time, so that one binary starts with or without an NVIDIA driver.
//! The definitions are hidden, so a shared library that holds them does not export them, and they
//! cannot stand in for the driver's own in the rest of a process.
//!
//! `cust` knows only the error codes of CUDA 11.4, and any other would be an invalid value of its
//! enum. So it is told only that a call failed; the real code is kept here for the message.

use crate::{Error, Result};
use cust::sys::CUresult;
use libloading::Library;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

static LIBRARY: LazyLock<std::result::Result<Library, libloading::Error>> = LazyLock::new(load);

#[cfg(not(windows))]
fn load() -> std::result::Result<Library, libloading::Error> {
    // SAFETY: loading the driver runs only its own initialisers.
    unsafe { Library::new("libcuda.so.1") }
}

/// Looks beside the program and in the system's folder. By default Windows would go on to the current folder,
/// which holds the user's data.
#[cfg(windows)]
fn load() -> std::result::Result<Library, libloading::Error> {
    use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, Library};
    // SAFETY: loading the driver runs only its own initialisers.
    unsafe { Library::load_with_flags("nvcuda.dll", LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) }.map(Into::into)
}

const NOT_FOUND: u32 = CUresult::CUDA_ERROR_NOT_FOUND as u32;

thread_local! {
    /// The name and code of this thread's latest call that failed.
    #[allow(clippy::missing_const_for_thread_local)] // With MinGW, clippy overlooks the `const`.
    static FAILURE: Cell<(&'static str, u32)> = const { Cell::new(("the driver", 0)) };
}

/// Loads and starts the driver.
pub(super) fn start() -> Result<()> {
    if let Err(error) = &*LIBRARY {
        // On Windows the error names only the call, and its source says what went wrong.
        let why =
            std::error::Error::source(error).map_or(error.to_string(), |why| format!("nvcuda.dll: {why}"));
        return Err(Error::NoGpu(format!("the NVIDIA driver is not installed ({why})")));
    }
    cust::init(cust::CudaFlags::empty()).map_err(|_| Error::NoGpu(latest_failure()))
}

/// Turns the status of a call through `cust::sys` into a `Result`.
pub(super) fn check(status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Error::Gpu(latest_failure())),
    }
}

/// For `map_err`, on a call through `cust`.
pub(super) fn failed(_: cust::error::CudaError) -> Error {
    Error::Gpu(latest_failure())
}

/// The driver's code for the latest failure on this thread.
pub(super) fn latest_code() -> u32 {
    FAILURE.get().1
}

/// The driver's own words for the latest failure on this thread.
pub(super) fn latest_failure() -> String {
    let (call, code) = FAILURE.get();
    let mut text: *const c_char = std::ptr::null();
    // SAFETY: on success the driver points `text` at a static string.
    let text = match unsafe { cuGetErrorString(code, (&raw mut text).cast()) } {
        // SAFETY: as above.
        CUresult::CUDA_SUCCESS => unsafe { CStr::from_ptr(text) }.to_string_lossy(),
        _ => "unknown error".into(),
    };
    format!("{text} (CUDA error {code} in {call})")
}

fn status(call: &'static str, code: u32) -> CUresult {
    if code == 0 {
        return CUresult::CUDA_SUCCESS;
    }
    FAILURE.set((call, code));
    CUresult::CUDA_ERROR_UNKNOWN
}

macro_rules! forward {
    ($($name:ident($($arg:ident: $ty:ty),*);)*) => {$(
        // Rust has no stable attribute for a symbol's visibility. This directive belongs to the ELF
        // format, and is the same for every processor.
        #[cfg(target_os = "linux")]
        std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($arg: $ty),*) -> CUresult {
            type Entry = unsafe extern "C" fn($($ty),*) -> u32;
            static ENTRY: LazyLock<Option<Entry>> = LazyLock::new(|| {
                // SAFETY: the signature is the one in cuda.h, and the library is never unloaded.
                Some(*unsafe { LIBRARY.as_ref().ok()?.get(stringify!($name).as_bytes()) }.ok()?)
            });
            // SAFETY: the caller keeps the entry point's own contract.
            status(stringify!($name), ENTRY.map_or(NOT_FOUND, |entry| unsafe { entry($($arg),*) }))
        }
    )*};
}

type Ptr = *mut c_void;

// A call that is missing here fails to link.
forward! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: Ptr);
    cuGetErrorString(error: u32, text: Ptr);

    cuDeviceGet(device: Ptr, ordinal: i32);
    cuDeviceGetAttribute(value: Ptr, attribute: u32, device: i32);
    cuDeviceGetCount(count: Ptr);
    cuDeviceGetName(name: Ptr, length: i32, device: i32);
    cuDeviceTotalMem_v2(bytes: Ptr, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuDevicePrimaryCtxRetain(context: Ptr, device: i32);
    cuCtxPopCurrent_v2(context: Ptr);
    cuCtxPushCurrent_v2(context: Ptr);
    cuCtxSynchronize();

    cuModuleGetFunction(function: Ptr, module: Ptr, name: Ptr);
    cuModuleLoadDataEx(module: Ptr, image: Ptr, count: u32, options: Ptr, values: Ptr);
    cuModuleUnload(module: Ptr);
    cuFuncSetAttribute(function: Ptr, attribute: u32, value: i32);
    cuLaunchCooperativeKernel(function: Ptr, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: Ptr, params: Ptr);
    cuLaunchKernel(function: Ptr, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: Ptr, params: Ptr, extra: Ptr);

    cuStreamCreate(stream: Ptr, flags: u32);
    cuStreamDestroy_v2(stream: Ptr);
    cuStreamSynchronize(stream: Ptr);
    cuStreamWaitEvent(stream: Ptr, event: Ptr, flags: u32);
    cuEventCreate(event: Ptr, flags: u32);
    cuEventDestroy_v2(event: Ptr);
    cuEventRecord(event: Ptr, stream: Ptr);
    cuEventSynchronize(event: Ptr);

    cuGLGetDevices_v2(count: Ptr, devices: Ptr, most: u32, list: u32);
    cuGraphicsGLRegisterBuffer(resource: Ptr, buffer: u32, flags: u32);
    cuGraphicsMapResources(count: u32, resources: Ptr, stream: Ptr);
    cuGraphicsResourceGetMappedPointer_v2(pointer: Ptr, bytes: Ptr, resource: Ptr);
    cuGraphicsUnmapResources(count: u32, resources: Ptr, stream: Ptr);
    cuGraphicsUnregisterResource(resource: Ptr);

    cuMemAllocHost_v2(pointer: Ptr, bytes: usize);
    cuMemAlloc_v2(pointer: Ptr, bytes: usize);
    cuMemFreeAsync(pointer: u64, stream: Ptr);
    cuMemFreeHost(pointer: Ptr);
    cuMemFree_v2(pointer: u64);
    cuMemGetInfo_v2(free: Ptr, total: Ptr);
    cuMemcpyDtoHAsync_v2(to: Ptr, from: u64, bytes: usize, stream: Ptr);
    cuMemcpyHtoDAsync_v2(to: u64, from: Ptr, bytes: usize, stream: Ptr);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Ptr);
    cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: Ptr);

    cuArrayCreate_v2(array: Ptr, descriptor: Ptr);
    cuArrayDestroy(array: Ptr);
    cuMemAllocPitch_v2(pointer: Ptr, pitch: Ptr, row_bytes: usize, rows: usize, access_bytes: u32);
    cuMemcpy2DAsync_v2(copy: Ptr, stream: Ptr);
}

/// Defines calls that always fail. Their arguments can be left out, because C's callers clean up.
#[cfg(windows)]
macro_rules! refuse {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> CUresult {
            status(stringify!($name), CUresult::CUDA_ERROR_NOT_SUPPORTED as u32)
        }
    )*};
}

// Windows' linkers want every call that `cust` names, even in code that they then discard. These are the ones
// that Radiant never makes. To use one, move it to the list above.
#[cfg(windows)]
refuse! {
    cuArray3DCreate_v2 cuArray3DGetDescriptor_v2 cuCtxCreate_v2 cuCtxDestroy_v2 cuCtxGetApiVersion
    cuCtxGetCacheConfig cuCtxGetCurrent cuCtxGetDevice cuCtxGetFlags cuCtxGetLimit cuCtxGetSharedMemConfig
    cuCtxGetStreamPriorityRange cuCtxSetCacheConfig cuCtxSetCurrent cuCtxSetLimit cuCtxSetSharedMemConfig
    cuDestroyExternalMemory cuDevicePrimaryCtxReset_v2 cuDevicePrimaryCtxSetFlags_v2 cuEventElapsedTime
    cuEventQuery cuExternalMemoryGetMappedBuffer cuFuncGetAttribute cuFuncSetCacheConfig
    cuFuncSetSharedMemConfig cuGraphAddKernelNode cuGraphCreate cuGraphDebugDotPrint cuGraphDestroy
    cuGraphGetEdges cuGraphGetNodes cuGraphKernelNodeGetParams cuGraphNodeGetType cuImportExternalMemory
    cuLaunchHostFunc cuLinkAddData_v2 cuLinkComplete cuLinkCreate_v2 cuLinkDestroy cuMemAdvise cuMemAllocAsync
    cuMemAllocManaged cuMemPrefetchAsync cuMemcpy2D_v2 cuMemcpyAtoH_v2 cuMemcpyDtoD_v2 cuMemcpyDtoH_v2
    cuMemcpyHtoA_v2 cuMemcpyHtoD_v2 cuMemsetD16Async cuMemsetD16_v2 cuMemsetD32Async cuMemsetD32_v2
    cuMemsetD8_v2 cuModuleGetGlobal_v2 cuModuleLoad cuModuleLoadData cuOccupancyAvailableDynamicSMemPerBlock
    cuOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxPotentialBlockSize cuStreamCreateWithPriority
    cuStreamGetFlags cuStreamGetPriority cuSurfObjectCreate cuSurfObjectDestroy cuSurfObjectGetResourceDesc
    cuTexObjectCreate cuTexObjectDestroy cuTexObjectGetResourceDesc
}
