//! A stand-in for the toolkit's NVVM library. Nothing calls it, but Windows' linkers want every function that
//! the `nvvm` crate names, even in code that they then discard.

#![no_std]

macro_rules! refuse {
    ($($name:ident)*) => {$(
        /// Returns `NVVM_ERROR_PROGRAM_CREATION_FAILURE`.
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> u32 {
            2
        }
    )*};
}

refuse! {
    nvvmAddModuleToProgram nvvmCompileProgram nvvmCreateProgram nvvmDestroyProgram nvvmGetCompiledResult
    nvvmGetCompiledResultSize nvvmGetErrorString nvvmGetProgramLog nvvmGetProgramLogSize nvvmIRVersion
    nvvmLazyAddModuleToProgram nvvmVerifyProgram nvvmVersion
}
