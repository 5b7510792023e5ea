//! Stands in for rust-cuda's toolkit lookup, so that no CUDA toolkit is needed to build.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Links nothing: `host` opens the driver at run time.
pub fn include_cuda() {}

/// There is no toolkit.
pub fn find_cuda_root() -> Option<PathBuf> {
    None
}

/// There are no toolkit libraries.
pub fn find_cuda_lib_dirs() -> Vec<PathBuf> {
    Vec::new()
}

/// A folder with the library that the `nvvm` crate links to, whose build script calls this. The library is
/// compiled there from `stubs/nvvm.rs`, so it is in the format that the system's linker reads.
pub fn find_libnvvm_bin_dir() -> String {
    let given = |name| env::var(name).unwrap_or_else(|_| panic!("cargo gives a build script {name}"));
    let (folder, target, flags) = (given("OUT_DIR"), given("TARGET"), given("CARGO_ENCODED_RUSTFLAGS"));
    let library = if target.ends_with("-msvc") { "nvvm.lib" } else { "libnvvm.a" };
    let [source, library] = ["nvvm.rs", library].map(|name| PathBuf::from(&folder).join(name));
    fs::write(&source, include_str!("../stubs/nvvm.rs")).expect("OUT_DIR can be written");
    // To a linker, an rlib is an ordinary static library.
    let mut rustc = Command::new(given("RUSTC"));
    rustc.args(["--edition=2024", "--crate-type=rlib", "--target", &target, "-o"]).args([library, source]);
    rustc.args(flags.split_terminator('\x1f'));
    assert!(rustc.status().is_ok_and(|status| status.success()), "{rustc:?} failed");
    folder
}
