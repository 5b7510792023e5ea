//! The last checks and edits, on the PTX itself.

use crate::Result;
use crate::edit::replace_once;
use regex::Regex;

const ENTRY: &str = ".visible .entry ";

/// Refuses unresolved symbols, and turns each `launch_bounds` comment into directives.
pub fn finish(ptx: &str) -> Result<String> {
    let unresolved = Regex::new(r"(?m)^\.extern \.(?:func|global|const).*?([\w$]+)[\[\]\d;(]*$")?;
    let names: Vec<&str> = unresolved.captures_iter(ptx).map(|c| c.extract::<1>().1[0]).collect();
    if !names.is_empty() {
        let names = names.join(", ");
        return Err(format!("kernels use {names}, which nothing defines: see docs/toolchain.md").into());
    }

    let bounds = Regex::new(r"// launch_bounds (\d+) (\d+)")?;
    let parts = ptx.split(ENTRY).map(|kernel| match bounds.captures(kernel) {
        Some(c) => {
            let kernel = kernel.replacen("\n{\n", "\n@body\n", 1);
            replace_once(&kernel, "@body", &format!(".maxntid {}\n.minnctapersm {}\n{{", &c[1], &c[2]))
        }
        None => Ok(kernel.to_string()),
    });
    Ok(parts.collect::<Result<Vec<_>>>()?.join(ENTRY))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unresolved_symbol_fails_the_build() {
        let error = finish(".extern .func  (.param .b32 func_retval0) __nv_sinf\n(\n").unwrap_err();
        assert!(error.to_string().contains("use __nv_sinf,"), "{error}");
        assert!(finish(".extern .shared .align 16 .b8 shared_0[];\n").is_ok());
    }

    #[test]
    fn launch_bounds_reach_their_own_kernel() {
        let ptx = ".visible .entry a()\n{\n}\n.visible .entry b()\n{\n// launch_bounds 256 2\n}\n";
        let bounded = ptx.replace("b()\n", "b()\n.maxntid 256\n.minnctapersm 2\n");
        assert_eq!(finish(ptx).unwrap(), bounded);
    }
}
