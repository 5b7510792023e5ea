//! Edits to the linked LLVM IR, for the three things that rustc cannot say about GPU code.

use crate::Result;
use regex::{Captures, Regex};

pub struct Lowered {
    pub text: String,
    pub kernels: Vec<String>,
}

/// Marks kernels, shared memory and convergence, before anything is optimised.
pub fn lower(ir: &str) -> Result<Lowered> {
    let (ir, kernels) = mark_kernels(ir)?;
    let ir = mark_convergent(&move_to_shared_memory(&ir)?)?;
    match ir.lines().find(|line| line.contains(r#"section ".nvvm."#)) {
        Some(line) => Err(format!("this marker was not understood: {line}").into()),
        None => Ok(Lowered { text: ir, kernels }),
    }
}

fn mark_kernels(ir: &str) -> Result<(String, Vec<String>)> {
    let kernel = Regex::new(r#"(?m)^define .*?void @(\w+)(\(.*) section "\.nvvm\.kernel""#)?;
    let names: Vec<String> = kernel.captures_iter(ir).map(|c| c[1].to_string()).collect();
    if names.is_empty() {
        return Err("the crate has no #[kernel] function".into());
    }
    Ok((kernel.replace_all(ir, "define ptx_kernel void @$1$2").into_owned(), names))
}

/// Puts `shared_array!`'s statics and the dynamic array in address space 3, and casts each use.
fn move_to_shared_memory(ir: &str) -> Result<String> {
    let fixed = r#"(?m)^@(\S+) = .*?global (.*) (?:undef|zeroinitializer), section "\.nvvm\.shared".*$"#;
    let dynamic = r"(?m)^@(_Zcuda_std_dyn_shared) = .*$";
    let mut moved = Vec::new();
    let ir = Regex::new(fixed)?.replace_all(ir, |c: &Captures| {
        moved.push(c[1].to_string());
        format!("@shared_{} = internal addrspace(3) global {} undef, align 16", moved.len() - 1, &c[2])
    });
    let ir = Regex::new(dynamic)?.replace_all(&ir, |c: &Captures| {
        moved.push(c[1].to_string());
        format!("@shared_{} = external addrspace(3) global [0 x i8], align 16", moved.len() - 1)
    });
    let global = Regex::new(r#"@("[^"\n]*"|[\w.$-]+)"#)?;
    let cast = |c: &Captures| match moved.iter().position(|name| *name == c[1]) {
        Some(i) => format!("addrspacecast (ptr addrspace(3) @shared_{i} to ptr)"),
        None => c[0].to_string(),
    };
    Ok(global.replace_all(&ir, cast).into_owned())
}

/// Forbids the optimiser to copy a call, and so a barrier or a shuffle, into divergent branches.
fn mark_convergent(ir: &str) -> Result<String> {
    let group = Regex::new(r"(?m)^attributes #\d+ = \{")?;
    if !group.is_match(ir) {
        return Err("the IR has no attribute groups to mark convergent".into());
    }
    Ok(group.replace_all(ir, "$0 convergent").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = r#"@tile = internal global <{ [64 x i8] }> undef, section ".nvvm.shared", align 4
@tile.1 = internal constant i32 7
@_Zcuda_std_dyn_shared = external global i128
define dso_local void @step(ptr %out) unnamed_addr #0 section ".nvvm.kernel" {
  store ptr @tile, ptr @_Zcuda_std_dyn_shared
  store ptr @tile.1, ptr %out
  call void @helper() #1
}
define void @helper() #0 {
}
attributes #0 = { nounwind }
attributes #1 = { noinline }
"#;

    #[test]
    fn only_marked_functions_become_kernels() {
        let lowered = lower(IR).unwrap();
        assert_eq!(lowered.kernels, ["step"]);
        assert!(lowered.text.contains("define ptx_kernel void @step(ptr %out) unnamed_addr #0 {"));
        assert!(lowered.text.contains("define void @helper()"));
    }

    #[test]
    fn shared_statics_move_and_their_namesakes_stay() {
        let text = lower(IR).unwrap().text;
        assert!(text.contains("@shared_0 = internal addrspace(3) global <{ [64 x i8] }> undef, align 16"));
        assert!(text.contains("@shared_1 = external addrspace(3) global [0 x i8], align 16"));
        assert!(text.contains(
            "store ptr addrspacecast (ptr addrspace(3) @shared_0 to ptr), \
             ptr addrspacecast (ptr addrspace(3) @shared_1 to ptr)"
        ));
        assert!(text.contains("store ptr @tile.1, ptr %out"));
    }

    #[test]
    fn every_function_and_call_is_convergent() {
        let text = lower(IR).unwrap().text;
        assert!(
            text.contains("#0 = { convergent nounwind }") && text.contains("#1 = { convergent noinline }")
        );
    }

    #[test]
    fn an_edit_that_matches_nothing_fails() {
        assert!(lower(&IR.replace(r#" section ".nvvm.kernel""#, "")).is_err());
        assert!(lower(&IR.replace("attributes", "; attributes")).is_err());
        assert!(lower(&IR.replace("undef", r#"c"initialised""#)).is_err());
    }
}
