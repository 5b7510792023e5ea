//! Replaces the fused multiply-adds of MinGW's C library, which round several times.
//!
//! `mul_add` calls these from code that is not compiled for the processor's own instruction. The shared maths
//! has its accuracy, and the same bits everywhere, only if they round once.

#[no_mangle]
extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    libm::fmaf(a, b, c)
}

#[no_mangle]
extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}
