//! Plans every kernel of the build's PTX against the limits of each generation of card, with no GPU.
//!
//! The PTX gives a kernel's launch bounds, static shared memory and parameters. What only a launch
//! knows is stated in [`dynamic_shared_bytes`] and [`threads_without_bounds`], and a kernel that is
//! missing there fails.
//!
//! The limits are those of NVIDIA's `cuda::arch_traits` (CCCL, `cuda/__device/arch_traits.h`), and the
//! units of allocation are those of `cuda_occupancy.h` in the CUDA toolkit.

use crate::suite::Suite;
use gpu::rfpc::butterfly::spread;
use gpu::simt::{AlignedComplex, WARP};
use gpu::{focus, heat, pattern, probe, rfpc};
use std::collections::HashSet;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

const KB: usize = 1024;
const THREADS_PER_BLOCK: usize = 1024;
/// A block can have more shared memory than this only as dynamic memory, by opting in.
const STATIC_SHARED_BYTES: usize = 48 * KB;
const PARAMETER_BYTES: usize = 4 * KB;
const REGISTERS_PER_THREAD: usize = 255;
/// A thread is given registers in multiples of this, which is 256 for its warp.
const REGISTER_UNIT: usize = 8;
/// A multiprocessor's 65,536 registers are in four partitions, and each warp lives in one.
const PARTITIONS: usize = 4;
const REGISTERS_PER_PARTITION: usize = 65_536 / PARTITIONS;

/// The limits of one multiprocessor.
struct Card {
    sm: u32,
    threads: usize,
    blocks: usize,
    shared_bytes: usize,
}

const CARDS: [Card; 7] = [
    Card { sm: 75, threads: 1024, blocks: 16, shared_bytes: 64 * KB },
    Card { sm: 80, threads: 2048, blocks: 32, shared_bytes: 164 * KB },
    Card { sm: 86, threads: 1536, blocks: 16, shared_bytes: 100 * KB },
    Card { sm: 87, threads: 1536, blocks: 16, shared_bytes: 164 * KB },
    Card { sm: 89, threads: 1536, blocks: 24, shared_bytes: 100 * KB },
    Card { sm: 90, threads: 2048, blocks: 32, shared_bytes: 228 * KB },
    Card { sm: 120, threads: 1536, blocks: 24, shared_bytes: 100 * KB },
];

pub fn register(suite: &mut Suite) {
    suite.plain(every_kernel_fits_every_card);
    suite.plain(each_limit_is_noticed);
}

/// The most dynamic shared memory with which a kernel is launched.
fn dynamic_shared_bytes(kernel: &str) -> Option<usize> {
    let of_heat_warps = |warps: u32| (warps * heat::SHARED_CELLS_PER_WARP) as usize * size_of::<f32>();
    Some(match kernel {
        name if name.starts_with("butterfly_spread") => {
            let of = |geometry| spread::shared_bytes(spread::widest_window(geometry), geometry);
            of(rfpc::pair::geometry::MONOSTATIC).max(of(rfpc::pair::geometry::BISTATIC))
        }
        "echo_sum" => rfpc::direct::SHARED_LEN * size_of::<AlignedComplex>(),
        "echo_transform" => rfpc::fft::SHARED_LEN * size_of::<AlignedComplex>(),
        name if name.starts_with("focus_backproject") => size_of::<focus::backproject::Shared>(),
        "focus_merge" => size_of::<focus::merge::Shared>(),
        "heat_sweep_resident" => of_heat_warps(heat::resident::WARPS),
        "heat_sweep_tiled" => of_heat_warps(heat::tiled::WARPS),
        "probe" => probe::THREADS as usize * size_of::<u32>(),
        // One macro makes all of these, and they share one launch.
        _ if kernel.starts_with("steady_") || kernel.starts_with("network_") => {
            heat::steady::THREADS as usize * size_of::<heat::steady::Tally>()
        }
        _ => return None,
    })
}

/// The threads in a block of a kernel that has no launch bounds.
fn threads_without_bounds(kernel: &str) -> Option<usize> {
    Some(match kernel {
        "heat_paint" | "heat_reset" | "heat_sweep_once" => heat::THREADS,
        "pattern_paint" => pattern::THREADS,
        _ => return None,
    } as usize)
}

/// What a kernel asks of a multiprocessor.
struct Kernel {
    name: String,
    threads: usize,
    /// The blocks that its launch bounds plan for a multiprocessor, if it has bounds.
    blocks: Option<usize>,
    static_bytes: usize,
    dynamic_bytes: usize,
    parameter_bytes: usize,
}

/// A declaration such as `.shared .align 16 .b8 tile[4096];` or `.param .u64 .ptr .align 1 rows,`.
struct Variable<'a> {
    name: &'a str,
    align: usize,
    /// None for the array that stands for dynamic shared memory.
    bytes: Option<usize>,
}

/// The variables that `text` declares in a state space.
fn variables<'a>(text: &'a str, space: &'a str) -> impl Iterator<Item = Variable<'a>> {
    text.lines().filter_map(move |line| {
        let line = line.trim().trim_start_matches(".extern ").trim_start_matches(".visible ");
        let words: Vec<&str> =
            line.strip_prefix(space)?.trim_end_matches([',', ';']).split_whitespace().collect();
        let (align, element, declarator) = match words[..] {
            [".align", align, element, declarator] => (align.parse().ok(), element, declarator),
            [element, .., declarator] => (None, element, declarator),
            _ => panic!("cannot read the declaration {line}"),
        };
        let element_bytes = element[2..].parse::<usize>().expect(line) / 8;
        let (name, len) = declarator.trim_end_matches(']').split_once('[').unwrap_or((declarator, "1"));
        let bytes = (!len.is_empty()).then(|| len.parse::<usize>().expect(line) * element_bytes);
        Some(Variable { name, align: align.unwrap_or(element_bytes), bytes })
    })
}

/// The size of variables that are laid out in order, each at its alignment.
fn total_bytes<'a>(variables: impl Iterator<Item = Variable<'a>>) -> usize {
    variables.fold(0, |end, variable| end.next_multiple_of(variable.align) + variable.bytes.unwrap_or(0))
}

/// Reads each kernel, or says what has not been stated about it.
fn kernels(ptx: &str) -> impl Iterator<Item = Result<Kernel, String>> {
    assert!(
        !ptx.contains(".func "),
        "a function was not inlined, and its shared memory would not be counted"
    );
    ptx.split(".entry ").skip(1).map(move |text| {
        let (name, text) = text.split_once('(').expect("a list of parameters");
        let (head, text) = text.split_once("\n{\n").expect("a body");
        let body = text.split_once("// -- End function").expect("the end of the body").0;
        let directive = |name: &str| {
            head.lines().find_map(|line| line.strip_prefix(name)).map(|n| n.trim().parse().expect(name))
        };
        // An array that several kernels use is declared outside them all.
        let words: HashSet<&str> = body.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let shared: Vec<_> = variables(ptx, ".shared ").filter(|array| words.contains(array.name)).collect();
        let dynamic_bytes = match shared.iter().any(|array| array.bytes.is_none()) {
            true => dynamic_shared_bytes(name).ok_or(format!("state the dynamic shared memory of {name}"))?,
            false => 0,
        };
        let threads = directive(".maxntid").or(threads_without_bounds(name));
        Ok(Kernel {
            name: name.into(),
            threads: threads.ok_or(format!("give {name} launch bounds, or state its threads"))?,
            blocks: directive(".minnctapersm"),
            static_bytes: total_bytes(shared.into_iter()),
            dynamic_bytes,
            parameter_bytes: total_bytes(variables(head, ".param ")),
        })
    })
}

/// A line for each of the card's limits that the kernel exceeds.
fn excesses(kernel: &Kernel, card: &Card) -> Vec<String> {
    let (reserved_bytes, shared_unit) = if card.sm >= 80 { (KB, 128) } else { (0, 256) };
    let (blocks, warps) = (kernel.blocks.unwrap_or(1), kernel.threads.div_ceil(WARP as usize));
    let block_bytes = kernel.static_bytes + kernel.dynamic_bytes;
    let allocated_bytes = (block_bytes + reserved_bytes).next_multiple_of(shared_unit);

    // PTX does not say how many registers a thread has. Without bounds the assembler may use all that a
    // thread can address. With them it keeps to the thread's share, and CI checks that nothing spills.
    let partition_threads = (blocks * warps).div_ceil(PARTITIONS) * WARP as usize;
    let share = REGISTERS_PER_PARTITION / partition_threads / REGISTER_UNIT * REGISTER_UNIT;
    let registers =
        if kernel.blocks.is_some() { share.min(REGISTERS_PER_THREAD) } else { REGISTERS_PER_THREAD };
    let partition_registers = partition_threads * registers.next_multiple_of(REGISTER_UNIT);

    [
        ("threads in a block", kernel.threads, THREADS_PER_BLOCK),
        ("threads on a multiprocessor", blocks * warps * WARP as usize, card.threads),
        ("blocks on a multiprocessor", blocks, card.blocks),
        ("registers in a partition", partition_registers, REGISTERS_PER_PARTITION),
        ("bytes of static shared memory", kernel.static_bytes, STATIC_SHARED_BYTES),
        ("bytes of shared memory in a block", block_bytes, card.shared_bytes - reserved_bytes),
        ("bytes of shared memory on a multiprocessor", blocks * allocated_bytes, card.shared_bytes),
        ("bytes of parameters", kernel.parameter_bytes, PARAMETER_BYTES),
    ]
    .into_iter()
    .filter(|(_, needed, limit)| needed > limit)
    .map(|(what, needed, limit)| format!("{} on sm_{}: {needed} {what}, over {limit}", kernel.name, card.sm))
    .collect()
}

/// Everything that keeps the kernels of `ptx` from running as planned, a line for each.
fn faults(ptx: &str) -> String {
    let of_kernel = |kernel: Result<Kernel, String>| match kernel {
        Ok(kernel) => CARDS.iter().flat_map(|card| excesses(&kernel, card)).collect(),
        Err(unstated) => vec![unstated],
    };
    kernels(ptx).flat_map(of_kernel).collect::<Vec<_>>().join("\n")
}

fn every_kernel_fits_every_card() {
    let faults = faults(PTX);
    assert!(faults.is_empty(), "{faults}");

    // The reader finds what the sources declare, inside a kernel and outside.
    let read = |name: &str| kernels(PTX).flatten().find(|kernel| kernel.name == name).expect(name);
    assert_eq!(read("sort_count").static_bytes, rfpc::sort::DIGITS * size_of::<u32>());
    let staged_bytes = rfpc::spread::WARPS * size_of::<rfpc::spread::Stage>();
    assert_eq!(read("echo_spread").static_bytes, staged_bytes);
    let probe = read("probe");
    assert_eq!((probe.threads, probe.blocks), (256, Some(1)));
    assert_eq!((probe.dynamic_bytes, probe.parameter_bytes), (1024, 16));
}

fn each_limit_is_noticed() {
    let module = |name: &str, parameter_bytes: usize, [threads, blocks]: [usize; 2], shared_len: &str| {
        format!(
            ".shared .align 4 .b8 tile[{shared_len}];\n.visible .entry {name}(\n\
             .param .u32 count,\n.param .align 8 .b8 job[{parameter_bytes}]\n)\n\
             .maxntid {threads}\n.minnctapersm {blocks}\n{{\nmov.u64 %rd1, tile;\n// -- End function\n}}\n"
        )
    };
    assert_eq!(faults(&module("new", 4088, [512, 2], "32768")), "");
    for (ptx, expected) in [
        (module("new", 8, [1056, 1], "4"), "sm_90: 1056 threads in a block"),
        (module("new", 8, [512, 4], "4"), "sm_86: 2048 threads on a multiprocessor"),
        (module("new", 8, [32, 17], "4"), "sm_75: 17 blocks"),
        (module("new", 8, [32, 1], "49156"), "sm_90: 49156 bytes of static"),
        (module("new", 8, [32, 3], "21764"), "sm_75: 66048 bytes of shared memory on a multiprocessor"),
        (module("new", 8, [32, 4], "25600"), "sm_89: 106496 bytes of shared memory on a multiprocessor"),
        (module("new", 4092, [32, 1], "4"), "sm_120: 4100 bytes of parameters"),
        (module("new", 8, [32, 1], ""), "state the dynamic shared memory of new"),
        (module("new", 8, [32, 1], "4").replace(".maxntid", "//"), "give new launch bounds"),
    ] {
        assert!(faults(&ptx).contains(expected), "no \"{expected}\" in: {}", faults(&ptx));
    }

    let unbounded = Kernel {
        name: "new".into(),
        threads: 288,
        blocks: None,
        static_bytes: 4,
        dynamic_bytes: 99 * KB,
        parameter_bytes: 0,
    };
    let faults = excesses(&unbounded, &CARDS[2]).join("\n");
    assert!(
        faults.contains("24576 registers") && faults.contains("101380 bytes of shared memory in a block")
    );
}
