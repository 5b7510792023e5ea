//! Where a job runs.

use crate::cuda::Device;

/// Where a job runs.
#[derive(Clone, Debug)]
pub enum Backend {
    /// The threads of the current rayon pool, with the vector instructions that the CPU has.
    Cpu,
    /// One CUDA card.
    Gpu(Device),
}

impl Backend {
    /// The first card if there is a usable one, and otherwise the CPU.
    pub fn auto() -> Self {
        Device::open(0).map_or(Self::Cpu, Self::Gpu)
    }

    /// The card's name, or the CPU's count of threads.
    pub fn name(&self) -> String {
        match (self, rayon::current_num_threads()) {
            (Self::Gpu(device), _) => device.name().into(),
            (Self::Cpu, 1) => "CPU, 1 thread".into(),
            (Self::Cpu, threads) => format!("CPU, {threads} threads"),
        }
    }

    pub(crate) fn card(&self) -> Option<&Device> {
        match self {
            Self::Cpu => None,
            Self::Gpu(device) => Some(device),
        }
    }

    /// `"gpu"` or `"cpu"`, as `--backend` and `--json` spell it.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu(_) => "gpu",
        }
    }
}
