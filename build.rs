//! Provides the kernels' PTX: the checked-in copy if it was made from these very sources, and
//! otherwise a new one from `cuda_builder`. See docs/toolchain.md.

use cuda_builder::{CudaBuilder, NvvmArch};
use rustc_codegen_nvvm::{Result, Stamp};
use std::path::Path;
use std::{env, fs};

const CHECKED_IN: &str = "gpu/kernels.ptx";

/// When set, the kernels are compiled in any case and the checked-in copy is replaced.
const UPDATE: &str = "RADIANT_UPDATE_PTX";

fn main() {
    rustc_codegen_nvvm::main(provide_ptx);
}

fn provide_ptx() -> Result<()> {
    println!("cargo:rerun-if-changed={CHECKED_IN}");
    println!("cargo:rerun-if-env-changed={UPDATE}");
    let stamp = Stamp::of_workspace()?;
    let update = env::var_os(UPDATE).is_some();

    let checked_in = fs::read_to_string(CHECKED_IN).unwrap_or_default().replace("\r\n", "\n");
    let ptx = if checked_in.starts_with(&stamp.line()) && !update {
        checked_in.clone()
    } else {
        stamp.line() + &compile(&stamp)?
    };
    if update && ptx != checked_in {
        fs::write(CHECKED_IN, &ptx)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.ptx"), ptx)?)
}

fn compile(stamp: &Stamp) -> Result<String> {
    // SAFETY: a build script has one thread.
    unsafe { rustc_codegen_nvvm::install(stamp)? };
    let ptx = CudaBuilder::new("gpu")
        .arch(NvvmArch::Compute75)
        // As on the CPU, nothing is fused unless the source says `mul_add`.
        .fma_contraction(false)
        .override_libm(false)
        .build()
        .map_err(|error| format!("the kernels did not compile: {error}"))?;
    Ok(fs::read_to_string(ptx)?)
}
