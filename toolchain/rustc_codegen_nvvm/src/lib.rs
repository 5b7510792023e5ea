//! A code generator for `cuda_builder`, built on rustc's own NVPTX target.
//!
//! `cuda_builder` runs a nested `cargo build`. The build script re-enters itself from there, as
//! cargo's rustc wrapper (`wrapper.rs`) and as the linker (`link.rs`). See docs/toolchain.md.

mod edit;
mod ir;
mod link;
mod options;
mod ptx;
mod stamp;
mod tools;
mod wrapper;

use std::path::PathBuf;
use std::process::{Command, exit};
use std::{env, fs};

pub use stamp::Stamp;

/// Every failure here is a message for whoever runs the build.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Tells the re-entered build script which part it plays.
const ROLE: &str = "NVPTX_BACKEND_ROLE";

/// Runs `build_script`, unless this process was started as the wrapper or the linker.
pub fn main(build_script: fn() -> Result<()>) {
    let args: Vec<String> = env::args().skip(1).collect();
    let outcome = match env::var(ROLE).as_deref() {
        Ok("rustc") => wrapper::run(&args),
        Ok("linker") => link::run(&args),
        _ => build_script(),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        exit(1);
    }
}

/// Makes the next `CudaBuilder::build` use this code generator.
///
/// # Safety
/// It sets environment variables, so the process must have one thread.
pub unsafe fn install(stamp: &Stamp) -> Result<()> {
    let tools = tools::find()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // cuda_builder only checks that a file of this name is on the library path.
    fs::write(out.join("librustc_codegen_nvvm.so"), "")?;
    let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let library_path = env::join_paths([out.clone()].into_iter().chain(env::split_paths(&inherited)))?;
    // Cargo cannot see the flags that the wrapper adds, so each version of this crate gets a
    // target folder of its own, beside the profiles' (OUT_DIR is PROFILE/build/PACKAGE/out).
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?;
    let target = target.join("kernels").join(stamp.toolchain());

    // SAFETY: the caller vouches that there is one thread.
    unsafe {
        env::set_var("LD_LIBRARY_PATH", library_path);
        env::set_var(ROLE, "rustc");
        env::set_var(tools::LLVM_BIN, tools.llvm_bin);
        env::set_var("__CARGO_TESTS_ONLY_SRC_ROOT", tools.library_source);
        env::set_var("RUSTC_WRAPPER", env::current_exe()?);
        env::set_var("RUSTC_BOOTSTRAP", "1");
        env::set_var("CARGO_TARGET_DIR", target);
        // With PROFILE set, cuda_builder would pick the target folder itself.
        env::remove_var("PROFILE");
        env::remove_var("RUSTC_WORKSPACE_WRAPPER");
    }
    Ok(())
}

/// Runs a program to its end, and fails if it does.
fn execute(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} failed ({status})").into()),
        Err(error) => Err(format!("cannot run {program}: {error}").into()),
    }
}
