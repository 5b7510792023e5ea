//! `radiant.frames`.

use crate::document::Lent;
use crate::flags::{Choice, Parsed, parse};
use crate::session::Session;
use crate::work::run;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use radiant::Error;
use radiant::cuda::Size;
use radiant::face::frames::{Summary, write};
use radiant::frames::{Conversion, Format, Matrix, Op, Pipeline, Range, Video};
use serde::Deserialize;
use std::num::NonZeroU32;
use std::path::PathBuf;

/// Ctrl-C is heeded after each so many bytes, or each frame.
const PIECE_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
struct Flags {
    op: Vec<Parsed<Op>>,
    in_format: Choice<Format>,
    size: Option<[u32; 2]>,
    out_format: Option<Choice<Format>>,
    matrix: Option<Choice<Matrix>>,
    range: Option<Choice<Range>>,
    rate: Option<[NonZeroU32; 2]>,
}

#[pyclass(frozen, module = "radiant._native")]
pub struct Frames {
    conversion: Conversion,
    #[pyo3(get)]
    bytes: Py<PyArray1<u8>>,
    #[pyo3(get)]
    summary: String,
}

fn lent(bytes: &PyReadonlyArray1<u8>) -> PyResult<Lent<u8>> {
    let all = bytes.as_slice()?;
    // SAFETY: that slice is the array's own memory.
    Ok(unsafe { Lent::new(bytes, all.as_ptr(), all.len()) })
}

#[pyfunction]
pub fn frames(
    session: &Session,
    watcher: &Bound<PyAny>,
    input: PyReadonlyArray1<u8>,
    flags: &str,
) -> PyResult<Frames> {
    let (Flags { op, size, in_format, out_format, matrix, range, rate }, input) =
        (parse(flags)?, lent(&input)?);
    let (ops, format) = (Vec::from_iter(op.into_iter().map(|op| op.0)), out_format.unwrap_or(in_format).0);
    let [width, height] = size.ok_or_else(|| PyValueError::new_err("frames in YUV need their `size`"))?;
    let mut video = Video::new(Size::new(width, height), in_format.0);
    (video.matrix, video.range) = (matrix.map(|choice| choice.0), range.map(|choice| choice.0));
    video.rate = rate.map(|[frames, seconds]| (frames.get(), seconds.get()));
    let (conversion, bytes, summary) = run(session, watcher, "frames", move |context| {
        let (conversion, input, monitor) =
            (Conversion::for_video(&video, &ops, format)?, input.as_ref(), &context.monitor);
        conversion.warnings().iter().for_each(|warning| monitor.warn(warning));
        let (from, to) = (conversion.input_bytes(), conversion.output_bytes());
        let (count, at_once) = (input.len() / from, PIECE_BYTES.div_ceil(from.max(to)));
        if count == 0 || !input.len().is_multiple_of(from) {
            let (len, Video { size, format, .. }) = (input.len(), &video);
            return Err(Error::Input(format!(
                "{len} bytes are not whole frames of {size} {format}, each of which has {from}"
            )));
        }
        let mut output = radiant::face::zeros(count.saturating_mul(to))?;
        let backend = context.session.start(monitor, |backends| {
            let (mut pipeline, progress) =
                (Pipeline::new(&conversion, &backends[0])?, monitor.start(count as u64));
            for (input, output) in input.chunks(at_once * from).zip(output.chunks_mut(at_once * to)) {
                monitor.check().and_then(|()| pipeline.convert(input, output))?;
                progress.add((input.len() / from) as f64);
            }
            Ok(backends[0].clone())
        })?;
        let seconds = context.start.elapsed().as_secs_f64();
        let summary =
            Summary { frames: count as u64, conversion: &conversion, format, container: "raw", seconds };
        let summary = summary.json(&backend, &context.warnings()).to_string();
        Ok((conversion, output, summary))
    })?;
    Ok(Frames { conversion, bytes: PyArray1::from_vec(watcher.py(), bytes).unbind(), summary })
}

#[pymethods]
impl Frames {
    fn save(&self, session: &Session, watcher: &Bound<PyAny>, path: PathBuf) -> PyResult<()> {
        let (conversion, bytes) = (self.conversion.clone(), lent(&self.bytes.bind(watcher.py()).extract()?)?);
        run(session, watcher, "frames", move |_| write(&conversion, bytes.as_ref(), &path))
    }
}
