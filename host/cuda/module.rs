//! Loads kernels from the PTX, each when a job first asks for it.
//!
//! The driver compiles a whole module before any of it runs. With a module for each kernel, a job
//! waits only for its own.

use super::driver::{check, failed, latest_code, latest_failure};
use crate::{Error, Result};
use cust::error::CudaError;
use cust::function::Function;
use cust::module::Module;
use cust::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{LazyLock, Mutex, PoisonError};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The kernels loaded on one card, by name.
#[derive(Default)]
pub(super) struct Modules(Mutex<HashMap<&'static str, Loaded>>);

struct Loaded {
    module: Module,
    /// The dynamic shared memory that the kernel has been allowed.
    shared_bytes: u32,
}

// SAFETY: a module belongs to its context, not to the thread that loaded it.
unsafe impl Send for Loaded {}

impl Modules {
    /// Loads the kernel with this name or path, unless it is loaded. It is an [`Error::NoGpu`] if the
    /// driver cannot compile it. The context must be current.
    pub fn load(&self, path: &'static str) -> Result<()> {
        let mut modules = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let explain = |error| match why_ptx_cannot_run(latest_code()) {
            Some(why) => Error::NoGpu(format!("{why}: {}", latest_failure())),
            None => failed(error),
        };
        find_or_load(&mut modules, name_of(path), explain).map(drop)
    }

    /// Calls `launch` with a kernel that may use `shared_bytes`. The context must be current.
    pub fn with_kernel(
        &self,
        path: &'static str,
        shared_bytes: u32,
        launch: impl FnOnce(&Function) -> Result<()>,
    ) -> Result<()> {
        let (mut modules, name) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), name_of(path));
        let loaded = find_or_load(&mut modules, name, failed)?;
        let function = loaded.module.get_function(name).map_err(failed)?;
        if shared_bytes > loaded.shared_bytes {
            let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded, and the driver checks the size against the card.
            check(unsafe {
                cust::sys::cuFuncSetAttribute(function.to_raw(), attribute, shared_bytes as i32)
            })?;
            loaded.shared_bytes = shared_bytes;
        }
        launch(&function)
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn find_or_load<'a>(
    modules: &'a mut HashMap<&'static str, Loaded>,
    name: &'static str,
    explain: impl FnOnce(CudaError) -> Error,
) -> Result<&'a mut Loaded> {
    Ok(match modules.entry(name) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            let ptx = only_kernel(name).ok_or_else(|| Error::Gpu(format!("{name} is not a kernel")))?;
            entry.insert(Loaded { module: Module::from_ptx(ptx, &[]).map_err(explain)?, shared_bytes: 0 })
        }
    })
}

/// What an error code from loading a module means, if the fault lies with the driver or the card. The
/// codes are those of `CUresult` in cuda.h.
fn why_ptx_cannot_run(code: u32) -> Option<&'static str> {
    match code {
        209 | 218 => Some("the driver cannot compile the kernels for this card"),
        221 => Some("the driver's PTX compiler is not installed"),
        222 => Some("the driver is too old for the kernels' PTX"),
        223 => Some("the driver's PTX compiler is switched off"),
        _ => None,
    }
}

const KERNEL_START: &str = ".visible .entry ";

/// The PTX in pieces: each kernel after its start, with its name, and the declarations between them. It is megabytes
/// long, and so is searched only once.
static PIECES: LazyLock<Vec<(Option<&str>, &str)>> = LazyLock::new(|| {
    const END: &str = "// -- End function\n}";
    let mut parts = PTX.split(KERNEL_START);
    let head = parts.next().map(|head| (None, head));
    let of_part = |part: &'static str| {
        let (kernel, rest) = part.split_at(part.find(END).map_or(part.len(), |end| end + END.len()));
        [(kernel.split('(').next(), kernel), (None, rest)]
    };
    head.into_iter().chain(parts.flat_map(of_part)).collect()
});

/// The PTX without its other kernels. Declarations and helper functions stay.
fn only_kernel(name: &str) -> Option<String> {
    let kept = PIECES.iter().filter(|(kernel, _)| kernel.is_none_or(|kernel| kernel == name));
    let module =
        kept.clone().flat_map(|&(kernel, text)| [kernel.map_or("", |_| KERNEL_START), text]).collect();
    kept.into_iter().any(|(kernel, _)| kernel.is_some()).then_some(module)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_holds_one_kernel() {
        let module = only_kernel("probe").unwrap();
        assert_eq!(module.matches(".entry").count(), 1);
        assert_eq!(module.matches('{').count(), module.matches('}').count());
        assert!(module.contains(".target sm_75") && module.contains(".entry probe("));
        assert_eq!(only_kernel("prob"), None);
    }

    #[test]
    fn a_barrier_is_not_copied_into_branches() {
        let module = only_kernel("probe").unwrap();
        assert_eq!(module.matches("bar.sync").count() + module.matches("barrier.sync").count(), 1);
    }
}
