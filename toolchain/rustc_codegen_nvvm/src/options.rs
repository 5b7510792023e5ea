//! The options that `CudaBuilder` passes to its code generator, in `-Cllvm-args`.

use crate::Result;

/// The options that this code generator can honour.
#[derive(Debug, PartialEq)]
pub struct Options {
    /// The oldest card, as `sm_75`.
    pub cpu: String,
    /// Whether a product and a sum may be fused without being asked.
    pub fma_contraction: bool,
    /// Whether f32 subnormals are flushed to zero.
    pub ftz: bool,
    /// Whether f32 square roots are approximate.
    pub fast_sqrt: bool,
    /// Whether f32 division is approximate.
    pub fast_div: bool,
}

impl Options {
    /// Reads the options, and refuses one that would otherwise be ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let mut options =
            Self { cpu: String::new(), fma_contraction: true, ftz: false, fast_sqrt: false, fast_div: false };
        for option in text.split_whitespace() {
            match option {
                "-fma=0" => options.fma_contraction = false,
                "-ftz=1" => options.ftz = true,
                "-prec-sqrt=0" => options.fast_sqrt = true,
                "-prec-div=0" => options.fast_div = true,
                _ => match option.strip_prefix("-arch=compute_") {
                    Some(version) => options.cpu = format!("sm_{version}"),
                    None => return Err(format!("CudaBuilder's option `{option}` is not supported").into()),
                },
            }
        }
        if options.cpu.is_empty() {
            return Err("CudaBuilder named no architecture".into());
        }
        Ok(options)
    }

    /// The same options in `llc`'s words.
    pub fn llc_flags(&self) -> Vec<String> {
        let flags = [
            (self.fma_contraction, "-fp-contract=fast"),
            (!self.fma_contraction, "-nvptx-fma-level=0"),
            (self.ftz, "-denormal-fp-math-f32=preserve-sign"),
            (self.fast_sqrt, "-nvptx-prec-sqrtf32=0"),
            (self.fast_div, "-nvptx-prec-divf32=0"),
        ];
        let chosen = flags.iter().filter(|(on, _)| *on).map(|(_, flag)| flag.to_string());
        chosen.chain([format!("-mcpu={}", self.cpu)]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_reach_llc() {
        let flags = |text| Options::parse(text).unwrap().llc_flags().join(" ");
        assert_eq!(flags("-arch=compute_75"), "-fp-contract=fast -mcpu=sm_75");
        assert_eq!(
            flags("-arch=compute_80 -ftz=1 -fma=0"),
            "-nvptx-fma-level=0 -denormal-fp-math-f32=preserve-sign -mcpu=sm_80"
        );
    }

    #[test]
    fn an_option_is_never_ignored() {
        let error = Options::parse("-arch=compute_75 --override-libm").unwrap_err();
        assert!(error.to_string().contains("--override-libm"));
        assert!(Options::parse("-fma=0").is_err());
    }
}
