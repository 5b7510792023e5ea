//! What is settled before any work: the method, the sizes of spans and chunks, and the memory.
//!
//! Only the budget depends on the machine. The rest decides the bits, and follows from the task,
//! the tolerance and the kind of backend.

use super::budget::Budget;
use super::costs::Costs;
use super::fast::{Fast, SHORTEST, Window};
use super::laws::Laws;
use super::options::{Method, Options, sum_len};
use super::processor::Size;
use super::{card, cpu};
use crate::rfpc::model::Task;
use crate::{Backend, Result};
use gpu::rfpc::pair::Scatterer;
use std::sync::Arc;

/// Longer spans share little more, and hold rows back for longer.
const LONGEST_SPAN: usize = 4096;

pub(super) struct Plan {
    pub task: Task,
    pub backend: Backend,
    pub laws: Arc<Laws>,
    /// `None` for the direct method.
    pub fast: Option<Fast>,
    /// The most terms in one f32 sum of the direct method.
    pub sum_len: usize,
    pub size: Size,
    pub budget: Budget,
}

impl Plan {
    pub fn new(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        options.check()?;
        let tolerance = options.tolerance;
        let laws = Arc::new(Laws::new(task, tolerance)?);
        let (longest_chunk, most_shortcut_bytes, strip_bytes) = match backend {
            Backend::Cpu => (cpu::CHUNK_LEN, cpu::SHORTCUT_BYTES, cpu::strip_bytes as fn(&_, _) -> _),
            Backend::Gpu(_) => (card::CHUNK_LEN, card::SHORTCUT_BYTES, card::strip_bytes as fn(&_, _) -> _),
        };
        let span_len = task.pulse_count().min(LONGEST_SPAN);
        let lens = || task.sources.iter().map(|source| source.len() as usize);
        let chunk_len = lens().max().unwrap_or(0).clamp(1, longest_chunk);
        let chunks = lens().map(|len| len.div_ceil(chunk_len)).sum();

        let window = Window::new(task.freq_count(), tolerance);
        let costs = Costs::new(backend, &laws, window.period);
        let is_fast = match options.method {
            Method::Auto => !costs.favour_direct(span_len, chunk_len),
            method => method == Method::Fast,
        };
        let interpolates = is_fast && span_len >= SHORTEST;
        // Strips that take more memory than this would not pay.
        let shortcut_bytes =
            if interpolates { most_shortcut_bytes.min(4 * chunk_len * size_of::<Scatterer>()) } else { 0 };
        let size = Size { chunk_len, span_len, period: is_fast.then_some(window.period), shortcut_bytes };
        let fast = is_fast.then(|| Fast {
            laws: laws.clone(),
            window,
            costs,
            tolerance,
            fine_window: Window::new(task.freq_count(), (tolerance / 30.0).max(2e-7)),
            interpolates,
            strip_bytes,
            shortcut_bytes,
        });

        let asked =
            options.memory_bytes.map(|bytes| (bytes.try_into().unwrap_or(usize::MAX), "the limit is"));
        let (needs, (limit, source)) = match backend {
            Backend::Cpu => {
                let needs = cpu::needs(&laws, &size);
                let default = (cpu::DEFAULT_BYTES.max(needs.least_bytes()), "");
                (needs, asked.unwrap_or(default))
            }
            Backend::Gpu(device) => {
                // The rest is for the driver, for the kernels' code and for whoever shares the card.
                let free = (device.free_bytes()? / 10 * 9, "the card has room for");
                (card::needs(&laws, &size), asked.filter(|asked| asked.0 < free.0).unwrap_or(free))
            }
        };
        // Chunks are used again only in another span or batch, and more rows than this gain nothing.
        let rows = span_len.min((2 << 30) / needs.row);
        let budget = needs.budget(limit, source, rows, chunks)?;
        let sum_len = sum_len(tolerance);
        Ok(Self { task: task.clone(), backend: backend.clone(), laws, fast, sum_len, size, budget })
    }
}
