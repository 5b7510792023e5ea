//! Finds what compiling kernels needs beyond rustc, wherever `toolchain/install-tools` put it.
//!
//! `PATH` is not searched: an `llc` of another version may be on it.

use crate::Result;
use std::env;
use std::path::PathBuf;
use std::process::Command;

/// Passes the folder of LLVM's tools on to the linker.
pub const LLVM_BIN: &str = "NVPTX_BACKEND_LLVM_BIN";

pub struct Tools {
    pub llvm_bin: PathBuf,
    pub library_source: PathBuf,
}

pub fn find() -> Result<Tools> {
    if cfg!(windows) {
        return Err("the kernels must be compiled, because their sources differ from those of \
                    gpu/kernels.ptx, and that needs Linux. Run this there, or in WSL:\n\n    \
                    toolchain/install-tools && RADIANT_UPDATE_PTX=1 cargo check\n"
            .into());
    }
    let sysroot = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?;
    let sysroot = PathBuf::from(String::from_utf8(sysroot.stdout)?.trim());
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"))
        .join("radiant-tools");

    let rustup_bin = sysroot.join("lib/rustlib").join(env::var("HOST")?).join("bin");
    let llvm_bin = [rustup_bin, cache.join("llvm/bin")]
        .into_iter()
        .find(|bin| ["llvm-link", "opt", "llc"].iter().all(|tool| bin.join(tool).is_file()));
    let library_source = [sysroot, cache.join("src")]
        .map(|root| root.join("lib/rustlib/src/rust/library"))
        .into_iter()
        .find(|library| library.is_dir());

    match (llvm_bin, library_source) {
        (Some(llvm_bin), Some(library_source)) => Ok(Tools { llvm_bin, library_source }),
        _ => Err("the kernels must be compiled, because their sources differ from those of \
                  gpu/kernels.ptx, and that needs rust-src and LLVM's tools. Install them with:\n\n    \
                  toolchain/install-tools\n"
            .into()),
    }
}
