//! The library inside a program that uses CUDA itself. The tests play that program, through a handle
//! of their own to the driver.

use crate::suite::Suite;
use crate::{alone, fake_driver};
use radiant::cuda::{Array, Device, Pinned, Pitch, Pitched, Pixel, Size, Source, Target};
use radiant::frames::{Conversion, Format, Op, Pipeline};
use radiant::heat::{Plate, Relaxation};
use radiant::rfpc::focus::{Grid, Settings, Surface, focus};
use radiant::rfpc::{self, Method, Options, Pulse, Radar, Reference, Task, simulate};
use radiant::{Backend, Result};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::Duration;

pub fn register(suite: &mut Suite) {
    suite.gpu(calls_leave_the_thread_s_contexts_as_they_were);
    suite.gpu(jobs_and_drops_do_not_wait_for_the_program_s_work);
    suite.gpu(dropped_memory_goes_back_to_the_card);
    suite.gpu(pinned_memory_that_is_reused_starts_as_zero);
}

static DRIVER: LazyLock<libloading::Library> =
    // SAFETY: loading the driver runs only its own initialisers.
    LazyLock::new(|| unsafe { libloading::Library::new(fake_driver::NAME) }.unwrap());

/// Calls the driver, and gives the status. Handles and addresses are passed as `usize`.
macro_rules! status {
    ($name:ident($($argument:expr => $type:ty),*)) => {
        // SAFETY: each use has the signature that cuda.h gives, and live handles.
        unsafe {
            let entry = DRIVER.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name).as_bytes());
            entry.unwrap()($($argument),*)
        }
    };
}

/// Calls the driver, which must succeed.
macro_rules! cuda {
    ($($call:tt)*) => { assert_eq!(status!($($call)*), 0, stringify!($($call)*)) };
}

fn current_context() -> usize {
    let mut context = 0;
    cuda!(cuCtxGetCurrent(&mut context => *mut usize));
    context
}

fn pop_context() -> usize {
    let mut context = 0;
    cuda!(cuCtxPopCurrent_v2(&mut context => *mut usize));
    context
}

/// Makes the first card's primary context current, as the CUDA runtime would.
fn enter_the_primary_context() {
    let mut context = 0;
    cuda!(cuDevicePrimaryCtxRetain(&mut context => *mut usize, 0 => i32));
    cuda!(cuCtxPushCurrent_v2(context => usize));
}

/// Sets up, runs and drops an echo by each method, an image, sweeps, a steady state and some 2D copies.
/// `check` is called after each.
fn run_jobs(device: &Device, check: &dyn Fn(&str)) -> Result<()> {
    let backend = Backend::Gpu(device.clone());
    let radar = Radar { start_freq_hz: 9.6e9, step_freq_hz: 2e6, freq_count: 64, power_w: 1.0 };
    let task = Task::builder(radar, Reference::Point([0.0; 3].into()))
        .pulses((-32..32).map(|i| Pulse::at([-3000.0, i as f64, 3000.0])).collect::<Vec<_>>())
        .targets([rfpc::Target::point([4.0, 3.0, 0.0], 1.0)])
        .build()?;
    let grid = Grid::new([-10.0, 10.0], [-10.0, 10.0], 0.5, Surface::Plane(0.0))?;
    for method in [Method::Direct, Method::Fast] {
        let mut options = Options::default();
        options.method = method;
        let echo = simulate(&task, &backend, &options)?;
        check("an echo");
        focus(&task, &echo, &grid, &backend, &Settings::default())?;
        check("an image");
    }

    let plate = Plate::new(200, 200)?.with_chamfer(20);
    let mut relaxation = Relaxation::new(&plate, &backend)?;
    relaxation.sweep(20)?;
    check("sweeps");
    drop(relaxation);
    check("dropping a relaxation");
    plate.steady(&backend, None)?;
    check("a steady state");

    let (size, pitch) = (Size::new(16, 4), Pitch(64));
    let (mut image, mut pinned) = (Pitched::<Pixel>::new(device, size)?, Pinned::<u8>::new(device, 256)?);
    device.copy_2d(Source::host(&[7; 256], size, pitch)?, image.target())?;
    device.copy_2d(image.source(), Target::host(&mut pinned, size, pitch)?)?;
    assert_eq!(*pinned, [7; 256]);
    check("2D copies");
    drop(image);
    check("dropping a pitched buffer");
    drop(pinned);
    check("dropping pinned memory");
    Ok(())
}

fn calls_leave_the_thread_s_contexts_as_they_were(_: &Device) {
    let use_the_library = |expected: usize| -> Result<()> {
        let check = |after: &str| assert_eq!(current_context(), expected, "after {after}");
        let device = Device::open(0)?;
        check("opening the card");
        run_jobs(&device, &check)?;
        let conversion = Conversion::new(Size::new(2, 1), &[Op::HFlip], Format::Rgb24)?;
        Pipeline::new(&conversion, &Backend::Gpu(device.clone()))?.stream(&[0; 16][..], Vec::new(), || ())?;
        drop(Array::new(&device, Size::new(2, 1))?);
        check("frames");
        assert!(Pitched::<Pixel>::new(&device, Size::new(1 << 20, 1 << 20)).is_err());
        check("an error");
        drop(device);
        check("closing the card");
        Ok(())
    };
    // A new thread has no context.
    let on_a_new_thread = move || {
        use_the_library(0).unwrap();
        let own = [(); 2].map(|()| {
            let mut context = 0;
            cuda!(cuCtxCreate_v2(&mut context => *mut usize, 0 => u32, 0 => i32));
            context
        });
        use_the_library(own[1]).unwrap();
        assert_eq!([pop_context(), pop_context(), current_context()], [own[1], own[0], 0]);
        own.into_iter().for_each(|context| cuda!(cuCtxDestroy_v2(context => usize)));
    };
    std::thread::spawn(on_a_new_thread).join().unwrap();
}

/// The program's streams are held at a gate, which opens only after the library's calls have returned.
/// Other tests load kernels, which waits for such a gate, so this one has a process to itself.
fn jobs_and_drops_do_not_wait_for_the_program_s_work(device: &Device) {
    const NON_BLOCKING: u32 = 1;
    const LEGACY_DEFAULT_STREAM: usize = 0;
    const NOT_READY: u32 = 600;
    if !alone::is_alone() {
        return alone::run("embedding::jobs_and_drops_do_not_wait_for_the_program_s_work::gpu", |command| {
            command
        });
    }
    // The driver waits for the whole context when it loads a kernel, so all are loaded first.
    run_jobs(device, &|_| ()).unwrap();

    enter_the_primary_context();
    let (mut stream, mut word) = (0, std::ptr::null_mut());
    cuda!(cuStreamCreate(&mut stream => *mut usize, NON_BLOCKING => u32));
    cuda!(cuMemAllocHost_v2(&mut word => *mut *mut u32, 4 => usize));
    // SAFETY: the word is aligned, and is never freed.
    let gate = unsafe { AtomicU32::from_ptr(word) };
    for held in [stream, LEGACY_DEFAULT_STREAM] {
        gate.store(0, SeqCst);
        cuda!(cuStreamWaitValue32_v2(held => usize, word => *mut u32, 1 => u32, 0 => u32));
        let (running, ended) = mpsc::channel::<()>();
        let keeper = std::thread::spawn(move || {
            // The limit only turns a deadlock into a failure.
            let _ = ended.recv_timeout(Duration::from_secs(20));
            gate.store(1, SeqCst);
        });
        let check = |what: &str| {
            assert_eq!(status!(cuStreamQuery(held => usize)), NOT_READY, "{what} waited for stream {held}");
        };
        run_jobs(device, &check).unwrap();
        drop(running);
        keeper.join().unwrap();
        cuda!(cuStreamSynchronize(held => usize));
    }
}

fn dropped_memory_goes_back_to_the_card(device: &Device) {
    enter_the_primary_context();
    let free_bytes = || {
        let (mut free, mut total) = (0, 0);
        cuda!(cuMemGetInfo_v2(&mut free => *mut usize, &mut total => *mut usize));
        free
    };
    // Other tests share the card, so the image is much larger than anything that they take meanwhile.
    let (bytes, row_bytes) = (free_bytes() / 4, 1 << 16);
    let image = Pitched::<u8>::new(device, Size::new(row_bytes as u32, (bytes / row_bytes) as u32)).unwrap();
    let while_held = free_bytes();
    drop(image);
    assert!(free_bytes() > while_held + bytes / 2);
    pop_context();
}

fn pinned_memory_that_is_reused_starts_as_zero(_: &Device) {
    // No other test takes spare memory from this device.
    let device = Device::open(0).unwrap();
    let mut first = Pinned::<u32>::new(&device, 1000).unwrap();
    first.fill(7);
    let address = first.as_ptr();
    drop(first);
    let second = Pinned::<u32>::new(&device, 900).unwrap();
    assert_eq!((second.as_ptr(), &*second), (address, &[0; 900][..]));
}
