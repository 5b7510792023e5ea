//! Stands in for rust-cuda's toolkit lookup, so that no CUDA toolkit is needed to build.

use std::path::PathBuf;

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

/// A folder with an empty `libnvvm.so`: the `nvvm` crate links to it, and nothing calls it.
pub fn find_libnvvm_bin_dir() -> String {
    concat!(env!("CARGO_MANIFEST_DIR"), "/stubs").into()
}
