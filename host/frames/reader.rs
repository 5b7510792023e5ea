//! Finds out what an input holds, and gives the bytes of its frames.

use super::layout::FrameLayout;
use super::{Format, Video, container, header};
use crate::error::require;
use crate::{Error, Result};
use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};
use std::path::Path;

/// The longest header of a stream or a frame. The `y4m` crate takes a little more, and ffmpeg much less.
const MOST_LINE_BYTES: usize = 1000;

/// Video as it comes: Y4M, or raw frames. Reading it gives the frames alone, as
/// [`Pipeline::stream`](super::Pipeline::stream) takes them.
///
/// It never waits for a byte that it does not need, so it suits a live source. A Y4M stream that is cut short
/// or damaged gives an `io::Error` that holds an [`Error::Input`], which `stream` returns as it is.
pub struct Reader<R> {
    /// The bytes that showed what the input is, and then the rest. The buffer is of one byte, so that lines
    /// can be read without reading past them, while frames go straight to the caller's memory.
    input: BufReader<Chain<Cursor<Vec<u8>>, R>>,
    video: Option<Video>,
    /// The Y4M frames that have been started.
    frames: u64,
    /// The bytes of the last one that are still to come.
    left: usize,
}

/// An input that ffmpeg must convert first.
#[derive(Clone, Copy)]
pub(crate) enum Foreign {
    /// A file of compressed video, which ffmpeg may be unable to read from a pipe.
    Container,
    /// Y4M in a colour space that is nearest to this format.
    Y4m(Format),
}

impl Foreign {
    /// The command that writes it to standard output as Y4M that can be read. `input` is a word for the
    /// shell.
    pub fn command(self, input: Option<&str>) -> String {
        let (unnamed, format) = match self {
            Self::Container => ("FILE", Format::Yuv420p),
            Self::Y4m(format) => ("-", format),
        };
        format!("ffmpeg -i {} -pix_fmt {format} -f yuv4mpegpipe -", input.unwrap_or(unnamed))
    }
}

impl<R: Read> Reader<R> {
    /// Reads the start of `input`. It is an [`Error::Input`] if that is a container such as MP4, or Y4M of
    /// more than 8 bits, and the message gives the ffmpeg command that converts it.
    pub fn new(input: R) -> Result<Self> {
        Self::advising(input, |foreign| foreign.command(None))
    }

    /// The same, with the caller's own command in such a message.
    pub(crate) fn advising(mut input: R, advise: impl Fn(Foreign) -> String) -> Result<Self> {
        let failed = Error::read(Path::new("the input"));
        let mut start = Vec::new();
        while container::is_undecided(&start) || header::MAGIC.starts_with(&start) {
            if input.by_ref().take(1).read_to_end(&mut start).map_err(&failed)? == 0 {
                break;
            }
            if let Some(kind) = container::recognise(&start) {
                let command = advise(Foreign::Container);
                return Err(Error::Input(format!(
                    "this is {kind}, not Y4M or raw frames. Decode it: {command}"
                )));
            }
        }
        let is_y4m = start.starts_with(header::MAGIC);
        let input = BufReader::with_capacity(1, Cursor::new(start).chain(input));
        let mut reader = Self { input, video: None, frames: 0, left: 0 };
        if is_y4m {
            let mut line = reader.line().map_err(failed)?;
            require!(
                line.pop() == Some(b'\n'),
                "the Y4M header is cut short, or is longer than {MOST_LINE_BYTES} bytes"
            );
            reader.video = Some(header::parse(&line, |format| advise(Foreign::Y4m(format)))?);
        }
        Ok(reader)
    }

    /// What the Y4M header says, or `None` if the frames are raw.
    pub fn video(&self) -> Option<&Video> {
        self.video.as_ref()
    }

    /// The next line, with its end if it has one.
    fn line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.input.by_ref().take(MOST_LINE_BYTES as u64).read_until(b'\n', &mut line)?;
        Ok(line)
    }

    fn damaged(&self, how: &str) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, Error::Input(format!("frame {} {how}", self.frames)))
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(&Video { size, format, .. }) = self.video.as_ref().filter(|_| !buffer.is_empty()) else {
            return self.input.read(buffer);
        };
        let expected = FrameLayout::tight(size, format).frame_bytes();
        if self.left == 0 {
            let line = self.line()?;
            if line.is_empty() {
                return Ok(0);
            }
            self.frames += 1;
            // A frame's own parameters are skipped: none changes how its bytes are read.
            match line.strip_prefix(b"FRAME") {
                Some(b"\n" | [b' ', .., b'\n']) => self.left = expected,
                _ if line.starts_with(header::MAGIC) => {
                    return Err(self.damaged("is the header of a second stream: convert each by itself"));
                }
                _ if b"FRAME ".starts_with(&line) => {
                    return Err(self.damaged("is cut short in its FRAME line"));
                }
                _ => {
                    return Err(self.damaged(&format!(
                        "does not start with a FRAME line: the stream is damaged, or is not {size} {format}"
                    )));
                }
            }
        }
        let wanted = self.left.min(buffer.len());
        let bytes = self.input.read(&mut buffer[..wanted])?;
        if bytes == 0 {
            let found = expected - self.left;
            return Err(self.damaged(&format!("is cut short: found {found} bytes, expected {expected}")));
        }
        self.left -= bytes;
        Ok(bytes)
    }
}
