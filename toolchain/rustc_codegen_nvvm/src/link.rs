//! The linker: LLVM bitcode in, PTX out.

use crate::options::Options;
use crate::wrapper::{OPTIONS, value_of};
use crate::{Result, execute, ir, ptx, tools};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Loops of constant length unroll up to about this many instructions. Rust has no unroll
/// pragma, and an array stays in registers only if every loop over it is unrolled.
const UNROLL_THRESHOLD: u32 = 2500;

pub fn run(args: &[String]) -> Result<()> {
    let options = Options::parse(&env::var(OPTIONS)?)?;
    let bin = env::var(tools::LLVM_BIN)?;
    let tool = |name: &str| Command::new(Path::new(&bin).join(name));
    let out = value_of(args, "-o")?;
    let module = format!("{out}.ll");

    let inputs = args.iter().filter(|arg| arg.ends_with(".o") || arg.ends_with(".rlib"));
    execute(tool("llvm-link").args(inputs).args(["--ignore-non-bitcode", "-S", "-o", &module]))?;

    let lowered = ir::lower(&fs::read_to_string(&module)?)?;
    fs::write(&module, lowered.text)?;
    execute(
        tool("opt")
            .arg("-passes=internalize,globaldce,default<O3>")
            .arg(format!("-internalize-public-api-list={}", lowered.kernels.join(",")))
            .arg(format!("-unroll-threshold={UNROLL_THRESHOLD}"))
            .args(["-S", &module, "-o", &module]),
    )?;

    execute(tool("llc").args(options.llc_flags()).args(["-O3", &module, "-o", out]))?;
    Ok(fs::write(out, ptx::finish(&fs::read_to_string(out)?)?)?)
}
