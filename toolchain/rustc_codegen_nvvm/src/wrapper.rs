//! Cargo's rustc wrapper: turns a call meant for NVVM into one for rustc's NVPTX target.

use crate::edit::replace_once;
use crate::options::Options;
use crate::{ROLE, Result, execute};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Passes `CudaBuilder`'s options on to the linker.
pub const OPTIONS: &str = "NVPTX_BACKEND_OPTIONS";

pub fn run(args: &[String]) -> Result<()> {
    let (rustc, args) = args.split_first().ok_or("the wrapper was called without rustc")?;
    let mut command = Command::new(rustc);
    if !args.iter().any(|arg| arg == "nvptx64-nvidia-cuda") {
        return execute(command.args(args));
    }

    let is_cuda_std = value_of(args, "--crate-name").is_ok_and(|name| name == "cuda_std");
    for arg in args.iter().filter(|arg| !arg.starts_with("-Zcodegen-backend=")) {
        if let Some(options) = arg.strip_prefix("-Cllvm-args=") {
            command.arg(format!("-Ctarget-cpu={}", Options::parse(options)?.cpu));
            command.env(OPTIONS, options);
        } else if arg == r#"feature="panic_immediate_abort""# {
            // `core` refuses this feature now that it is a panic strategy, which is set below.
            command.arg("panic_immediate_abort_is_now_a_strategy");
        } else if is_cuda_std && arg.ends_with("src/lib.rs") {
            command.arg(copy_cuda_std(Path::new(arg), Path::new(value_of(args, "--out-dir")?))?);
        } else {
            command.arg(arg);
        }
    }
    command.args(["-Zunstable-options", "-Cpanic=immediate-abort", "-Zmerge-functions=disabled"]);
    // rustc does not know that a barrier must not be copied into both arms of a branch, so all
    // optimisation waits until the linker has marked the code convergent.
    command.args(["-Zmir-enable-passes=-JumpThreading", "-Cno-prepopulate-passes"]);
    if args.iter().any(|arg| arg == "cdylib") {
        command
            .arg(format!("-Clinker={}", env::current_exe()?.display()))
            .args(["-Clinker-flavor=llbc", "-Clink-self-contained=no"])
            .arg("-Zcrate-attr=feature(macro_attr)")
            .env(ROLE, "linker");
    }
    execute(&mut command)
}

/// The argument after `flag`.
pub fn value_of<'a>(args: &'a [String], flag: &str) -> Result<&'a str> {
    let pair = args.windows(2).find(|pair| pair[0] == flag);
    Ok(&pair.ok_or_else(|| format!("no {flag} among the arguments"))?[1])
}

/// Copies cuda_std's sources, with a crate root for today's rustc, and returns that root.
fn copy_cuda_std(root: &Path, out_dir: &Path) -> Result<PathBuf> {
    let source = root.parent().ok_or("cuda_std's root has no folder")?;
    let copy = out_dir.join("cuda_std");
    for entry in walkdir::WalkDir::new(source) {
        let entry = entry?;
        let to = copy.join(entry.path().strip_prefix(source)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(to)?;
            continue;
        }
        let text = fs::read_to_string(entry.path())?;
        fs::write(&to, if entry.path() == root { modernise(&text)? } else { text })?;
        // A source newer than the start of its build would be rebuilt every time.
        fs::File::open(to)?.set_modified(entry.metadata()?.modified()?)?;
    }
    Ok(copy.join("lib.rs"))
}

/// Exchanges the feature gates of 2021 for today's, and adds what NVVM would have supplied.
fn modernise(root: &str) -> Result<String> {
    let root = replace_once(root, "register_attr,", "macro_attr, stdarch_nvptx, core_intrinsics,")?;
    let root = replace_once(&root, "register_attr(nvvm_internal)", "")?;
    let runtime = concat!("extern crate alloc;\n", include_str!("../runtime.rs"));
    replace_once(&root, "extern crate alloc;", runtime)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_known_crate_root_is_modernised() {
        let root = "#![feature(register_attr, asm), register_attr(nvvm_internal)]\nextern crate alloc;";
        let modern = modernise(root).unwrap();
        assert!(!modern.contains("register_attr") && modern.contains("__nvvm_block_barrier"));
        assert!(modernise("extern crate alloc;").is_err());
    }
}
