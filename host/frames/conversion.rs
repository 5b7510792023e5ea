//! What is done to every frame: checked, and planned as a few passes over each plane.

use super::layout::{FrameLayout, MOST_BYTES};
use super::pass::Chain;
use super::{Format, Op, Video, colour};
use crate::Result;
use crate::cuda::{Pitch, Size};
use crate::error::require;
use gpu::frames::colour::Repack;

/// Each pass has an image of its own, so their number is bounded.
const MOST_OPS: usize = 64;
/// The rows of standard-definition video, above which the usual matrix is BT.709.
const MOST_SD_ROWS: u32 = 576;

/// The layout of input frames, the operations on them, and the layout of the output.
#[derive(Clone, Debug)]
pub struct Conversion {
    pub(super) input: FrameLayout,
    /// One for each plane of the input that the output needs.
    pub(super) chains: Vec<Chain>,
    /// One for each plane of the output, or none if the chains end in those planes.
    pub(super) repacks: Vec<Repack>,
    pub(super) output: FrameLayout,
    /// What is known of the output.
    pub(super) video: Video,
    warnings: Vec<String>,
}

impl Conversion {
    /// [`Self::for_video`], for BGRA frames of `size`.
    pub fn new(size: Size, ops: &[Op], format: Format) -> Result<Self> {
        Self::for_video(&Video::new(size, Format::Bgra), ops, format)
    }

    /// Frames of `source` go through `ops` in order, in their own format, and leave as `format`. Neither side
    /// has padding.
    ///
    /// A side is at most 32,768 pixels and a frame 1 GiB, and there are at most 64 operations.
    pub fn for_video(source: &Video, ops: &[Op], format: Format) -> Result<Self> {
        require!(ops.len() <= MOST_OPS, "there are {} operations, and the limit is {MOST_OPS}", ops.len());
        let input = FrameLayout::tight(source.size, source.format).checked()?;
        let mut chains: Vec<Chain> = input.planes().map(Chain::new).collect();
        let (mut video, mut warnings) = (source.clone(), Vec::new());
        for &op in ops {
            let after =
                op.size_after(video.size).and_then(|size| FrameLayout::tight(size, input.format).checked());
            let after = after.map_err(|error| error.at(op))?;
            for (i, (chain, plane)) in chains.iter_mut().zip(after.planes()).enumerate() {
                chain.apply(op, input.format.subsampling(i));
                chain.fit(plane.size);
            }
            warnings.extend(video.apply(op, after.size));
        }

        let output = FrameLayout::tight(video.size, format).checked()?;
        if format.is_yuv() {
            chains.iter_mut().skip(1).for_each(|chain| chain.fit(format.subsampling(1).of(video.size)));
        }
        let converted = video.converted(format);
        let repacks = colour::repacks(&video, &converted);
        if let Some(planes) = repacks.iter().map(|repack| repack.planes).max() {
            chains.truncate(planes as usize);
        }
        // The matrix goes with the size that the YUV has, or had when it was made.
        let yuv_size = match (source.format, format) {
            (from, to) if from.is_yuv() && to.is_rgb() => Some(source.size),
            (from, to) if from.is_rgb() && to.is_yuv() => Some(video.size),
            _ => None,
        };
        if let Some(size) = yuv_size.filter(|size| source.matrix.is_none() && size.height > MOST_SD_ROWS) {
            warnings.push(format!(
                "YUV is taken to be BT.601, but at {size} it is usually BT.709: \
                 say which with --matrix bt709 or bt601"
            ));
        }
        Ok(Self { input, chains, repacks, output, video: converted, warnings })
    }

    /// The same with padded input rows, the last one included. The padding is ignored.
    ///
    /// This is the pitch of the first plane. The chroma of NV12 has the same, and a plane of half the width
    /// has half of it, rounded up.
    pub fn with_input_pitch(self, pitch: Pitch) -> Result<Self> {
        Ok(Self { input: FrameLayout { pitch, ..self.input }.checked()?, ..self })
    }

    /// The same with output rows padded with zeros.
    pub fn with_output_pitch(self, pitch: Pitch) -> Result<Self> {
        Ok(Self { output: FrameLayout { pitch, ..self.output }.checked()?, ..self })
    }

    /// The bytes of an input frame.
    pub fn input_bytes(&self) -> usize {
        self.input.frame_bytes()
    }

    /// The bytes of an output frame.
    pub fn output_bytes(&self) -> usize {
        self.output.frame_bytes()
    }

    /// What is known of the output's frames.
    #[cfg(feature = "cli")]
    pub(crate) fn output_video(&self) -> &Video {
        &self.video
    }

    /// The size of an output frame.
    pub fn output_size(&self) -> Size {
        self.output.size
    }

    /// The pitch of an output frame's first plane.
    pub fn output_pitch(&self) -> Pitch {
        self.output.pitch
    }

    /// What may make the picture other than was meant, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How many frames are under way at once: one each being read, uploaded, downloaded and
    /// written, or fewer when they are very large.
    pub(super) fn frames_in_flight(&self) -> usize {
        (MOST_BYTES / (self.input_bytes() + self.output_bytes())).clamp(2, 4)
    }
}
