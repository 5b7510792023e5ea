//! A stand-in for `libcuda.so.1` or `nvcuda.dll`, with one card that computes nothing. `mod.rs` builds it.
//!
//! `FAKE_CUDA_FAILURE="CALL CODE N"` makes `CALL` return `CODE`, after it has succeeded `N` times.
//!
//! The process is aborted if the library breaks a rule of docs/embedding.md:
//!
//! - A call that needs a context arrives without one, or a context is still pushed at exit.
//! - A stream would synchronise with the legacy default stream.
//! - Memory is freed before every stream with work in it has been waited for.
//!
//! `cuCtxSetCurrent` and `cuCtxSynchronize` are missing on purpose.

#![allow(non_snake_case)]

use std::alloc::{Layout, alloc, dealloc};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

type Handle = usize;

const CONTEXT: Handle = 1;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// The contexts on the stacks of all threads.
static PUSHED: AtomicUsize = AtomicUsize::new(0);

/// The streams that have been given work since they were last waited for.
static BUSY: Mutex<BTreeSet<Handle>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    fn atexit(function: extern "C" fn()) -> i32;
}

/// The sizes of the pinned allocations, by their addresses.
static PINNED: Mutex<BTreeMap<usize, Layout>> = Mutex::new(BTreeMap::new());

fn require(holds: bool, complaint: &str) {
    if !holds {
        eprintln!("fake driver: {complaint}");
        std::process::abort();
    }
}

/// The code that this call is to fail with, if any.
fn injected(call: &str) -> Option<u32> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let failure = std::env::var("FAKE_CUDA_FAILURE").ok()?;
    let (code, successes) = failure.strip_prefix(call)?.strip_prefix(' ')?.split_once(' ')?;
    (CALLS.fetch_add(1, SeqCst) >= successes.parse().ok()?).then_some(code.parse().ok()?)
}

/// A new handle, or the address of a new allocation on the card.
fn fresh() -> Handle {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    COUNT.fetch_add(1, SeqCst) << 36
}

fn queue(stream: Handle) {
    require(stream != 0, "work was queued on the default stream");
    BUSY.lock().unwrap().insert(stream);
}

fn require_idle() {
    require(BUSY.lock().unwrap().is_empty(), "memory was freed while a stream had work");
}

extern "C" fn at_exit() {
    require(PUSHED.load(SeqCst) == 0, "a context was left on a thread's stack");
}

/// Defines entry points. A call may have more arguments than are named, since C's callers clean up.
macro_rules! calls {
    (needs_context: $needs_context:literal; $($name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            require(!$needs_context || DEPTH.get() > 0, concat!(stringify!($name), " had no context"));
            injected(stringify!($name)).unwrap_or_else(|| {
                unsafe { $body };
                0
            })
        }
    )*};
}

calls! {
    needs_context: false;
    cuInit() { atexit(at_exit); }
    cuDriverGetVersion(version: *mut i32) { *version = 13000 }
    cuGetErrorString(_code: u32, text: *mut *const c_char) { *text = c"injected".as_ptr() }
    cuDeviceGetCount(count: *mut i32) { *count = 1 }
    cuDeviceGet(card: *mut i32) { *card = 0 }
    cuDeviceGetName(name: *mut c_char) { name.copy_from(c"Fake".as_ptr(), 5) }
    cuDeviceGetAttribute(value: *mut i32, attribute: u32) {
        // The numbers are those of `CUdevice_attribute` in cuda.h, and the values are an H100's.
        *value = match attribute {
            16 => 132,     // multiprocessors
            75 => 9,       // the major compute capability
            95 | 115 => 1, // cooperative launches, and memory pools
            97 => 232_448, // shared memory for a block
            _ => 0,
        }
    }
    cuDeviceTotalMem_v2(bytes: *mut usize) { *bytes = 8 << 30 }
    cuDevicePrimaryCtxRetain(context: *mut Handle) { *context = CONTEXT }
    cuDevicePrimaryCtxRelease_v2() {}
    cuCtxPushCurrent_v2(context: Handle) {
        require(context == CONTEXT, "an unknown context was pushed");
        DEPTH.set(DEPTH.get() + 1);
        PUSHED.fetch_add(1, SeqCst);
    }
}

calls! {
    needs_context: true;
    cuCtxPopCurrent_v2(context: *mut Handle) {
        *context = CONTEXT;
        DEPTH.set(DEPTH.get() - 1);
        PUSHED.fetch_sub(1, SeqCst);
    }

    cuModuleLoadDataEx(module: *mut Handle) { *module = fresh() }
    cuModuleGetFunction(function: *mut Handle) { *function = fresh() }
    cuModuleUnload() {}
    cuFuncSetAttribute() {}
    cuLaunchKernel(_function: Handle, _gx: u32, _gy: u32, _gz: u32, _bx: u32, _by: u32, _bz: u32, _shared: u32, stream: Handle) {
        queue(stream)
    }
    cuLaunchCooperativeKernel(_function: Handle, _gx: u32, _gy: u32, _gz: u32, _bx: u32, _by: u32, _bz: u32, _shared: u32, stream: Handle) {
        queue(stream)
    }

    cuStreamCreate(stream: *mut Handle, flags: u32) {
        require(flags == 1, "a stream was made without CU_STREAM_NON_BLOCKING");
        *stream = fresh();
    }
    cuStreamSynchronize(stream: Handle) { BUSY.lock().unwrap().remove(&stream); }
    cuStreamDestroy_v2() {}
    cuStreamWaitEvent() {}
    cuEventCreate(event: *mut Handle) { *event = fresh() }
    cuEventRecord() {}
    cuEventSynchronize() {}
    cuEventDestroy_v2() {}

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) { (*free, *total) = (8 << 30, 8 << 30) }
    cuMemAlloc_v2(address: *mut Handle) { *address = fresh() }
    cuMemAllocPitch_v2(address: *mut Handle, pitch: *mut usize, row_bytes: usize) {
        (*address, *pitch) = (fresh(), row_bytes.next_multiple_of(512))
    }
    cuMemFreeAsync() { require_idle() }
    cuArrayCreate_v2(array: *mut Handle) { *array = fresh() }
    cuArrayDestroy() { require_idle() }
    cuMemAllocHost_v2(pointer: *mut *mut u8, bytes: usize) {
        let layout = Layout::from_size_align(bytes.max(1), 4096).unwrap();
        *pointer = alloc(layout);
        PINNED.lock().unwrap().insert((*pointer).addr(), layout);
    }
    cuMemFreeHost(pointer: *mut u8) {
        require_idle();
        dealloc(pointer, PINNED.lock().unwrap().remove(&pointer.addr()).unwrap());
    }

    cuMemcpyDtoDAsync_v2(_to: Handle, _from: Handle, _bytes: usize, stream: Handle) { queue(stream) }
    cuMemsetD8Async(_to: Handle, _value: u8, _bytes: usize, stream: Handle) { queue(stream) }
    cuMemcpyHtoDAsync_v2(_to: Handle, _from: *const u8, _bytes: usize, stream: Handle) { queue(stream) }
    cuMemcpyDtoHAsync_v2(to: *mut u8, _from: Handle, bytes: usize, stream: Handle) {
        to.write_bytes(0, bytes);
        queue(stream);
    }
    cuMemcpy2DAsync_v2(_copy: *const c_void, stream: Handle) { queue(stream) }
}
