//! What CPHD and CRSD files share: a text header that places the blocks, the XML, and the arrays of samples.

use super::xml::{Element, shown};
use crate::bytes::in_binary_units;
use crate::error::require;
use crate::rfpc::focus::array::{BinaryFile, Encoding};
use crate::rfpc::model::{MAX_FREQ_COUNT, MAX_TABLE_PULSES, Task};
use crate::{Error, Result};
use num_complex::Complex32;
use std::path::Path;

/// A chosen limit. A file of 64 channels has under 2 MiB.
const MAX_XML_BYTES: u64 = 16 << 20;

/// A form feed and a line feed end the header.
const END_OF_SECTION: &[u8] = b"\x0c\n";

/// An open file whose XML has been read.
pub struct NgaFile {
    pub bytes: BinaryFile,
    pub xml: Element,
    /// The lines after the first, each a key and a value.
    header: String,
}

/// Where one channel's samples are.
pub struct SignalArray {
    pub name: String,
    pub rows: usize,
    pub columns: usize,
    /// Where its vectors' parameters start in their block.
    pub parameters_offset: u64,
    offset: u64,
    encoding: Encoding,
}

impl NgaFile {
    /// The first line must be one of `kinds`, which belong to the `standard`.
    pub fn open(path: &Path, standard: &str, kinds: &[&str]) -> Result<Self> {
        let bytes = BinaryFile::open(path)?;
        let head = bytes.head()?;
        let end = head.windows(2).position(|pair| pair == END_OF_SECTION);
        let text = String::from_utf8_lossy(&head[..end.unwrap_or(head.len())]);
        let (kind, header) = text.split_once('\n').unwrap_or((&text, ""));
        require!(kind.starts_with(standard), "this is not {standard}: it starts with {}", shown(kind));
        require!(
            kinds.contains(&kind.trim()),
            "it is {}, and only {} can be read",
            shown(kind),
            kinds.join(" or ")
        );
        require!(end.is_some(), "this is not {standard}, or it is cut short: its header has no end");

        let mut file = Self { bytes, xml: Element::default(), header: header.into() };
        let size = file.number("XML_BLOCK_SIZE")?;
        require!(
            size <= MAX_XML_BYTES,
            "its XML_BLOCK_SIZE is {size}, and may be at most {}",
            in_binary_units(MAX_XML_BYTES)
        );
        let (offset, mut xml) = (file.place("XML", "the XML", 0, size)?, vec![0; size as usize]);
        file.bytes.read_at(offset, &mut xml)?;
        file.xml = Element::parse(&xml)?;
        Ok(file)
    }

    fn number(&self, key: &str) -> Result<u64> {
        let mut pairs = self.header.lines().filter_map(|line| line.split_once(":="));
        let (_, value) = (pairs.find(|(found, _)| found.trim() == key))
            .ok_or_else(|| Error::Input(format!("its header has no {key}")))?;
        let wrong = |_| format!("its {key} is {}, and must be a whole number of bytes", shown(value.trim()));
        value.trim().parse().map_err(wrong).map_err(Error::Input)
    }

    /// The place in the file of `what`, which has so many bytes from `offset` on in a block. It must lie in the block,
    /// and that in the file and in no other block.
    pub fn place(&self, block: &str, what: &str, offset: u64, bytes: u64) -> Result<u64> {
        let span = |block: &str| {
            let start = self.number(&format!("{block}_BLOCK_BYTE_OFFSET"))?;
            Ok::<_, Error>(start..start.saturating_add(self.number(&format!("{block}_BLOCK_SIZE"))?))
        };
        let (own, end) = (span(block)?, offset.saturating_add(bytes));
        self.bytes.check_reaches(own.end).map_err(|error| error.at(format_args!("its {block} block")))?;
        require!(own.start >= self.header.len() as u64, "its {block} block starts within its header");
        for other in ["XML", "SUPPORT", "PPP", "PVP", "SIGNAL"].into_iter().filter(|&other| other != block) {
            let overlaps = span(other).is_ok_and(|its| its.start.max(own.start) < its.end.min(own.end));
            require!(!overlaps, "by their offsets and sizes, its {block} and {other} blocks overlap");
        }
        let size = own.end - own.start;
        require!(
            end <= size,
            "{what} would end at byte {end} of its block, and its {block}_BLOCK_SIZE is {size}"
        );
        Ok(own.start + offset)
    }

    /// The arrays that an element describes. A channel's name is in its child `id`.
    pub fn signal_arrays(&self, data: &Element, id: &str) -> Result<Vec<SignalArray>> {
        let encoding = match data.text("SignalArrayFormat")? {
            "CF8" => Encoding::Cf8,
            "CI4" => Encoding::Ci4,
            "CI2" => Encoding::Ci2,
            _ => return Err(data.wrong("SignalArrayFormat", "must be CI2, CI4 or CF8")),
        };
        Task::check_channel_count(data.all("Channel").count())?;
        let array = |channel: &Element| {
            let name = channel.get(id)?.content.clone();
            let rows = channel.count("NumVectors", 1, MAX_TABLE_PULSES)?;
            let columns = channel.count("NumSamples", 1, MAX_FREQ_COUNT)?;
            let what =
                format!("the NumVectors ({rows}) by NumSamples ({columns}) of channel {}", shown(&name));
            let bytes = rows as u64 * (columns * encoding.bytes()) as u64;
            let offset = self.place("SIGNAL", &what, channel.offset("SignalArrayByteOffset")?, bytes)?;
            let parameters_offset = channel.offset("PVPArrayByteOffset")?;
            Ok((SignalArray { name, rows, columns, parameters_offset, offset, encoding }, bytes))
        };
        let arrays: Vec<_> = data.all("Channel").map(array).collect::<Result<_>>()?;
        let rows: usize = arrays.iter().map(|(array, _)| array.rows).sum();
        require!(
            rows <= MAX_TABLE_PULSES,
            "it has {rows} vectors in all, and may have at most {MAX_TABLE_PULSES}"
        );
        // An array that is said to be narrower than it is would be read askew. Only padding may be left over, which is
        // less than a sample for each vector.
        let (bytes, size) =
            (arrays.iter().map(|(_, bytes)| bytes).sum::<u64>(), self.number("SIGNAL_BLOCK_SIZE")?);
        require!(
            bytes <= size && size - bytes < (rows * encoding.bytes()).max(64 * arrays.len()) as u64,
            "by their NumVectors, NumSamples and SignalArrayFormat its channels have {bytes} bytes, and its \
             SIGNAL_BLOCK_SIZE is {size}"
        );
        Ok(arrays.into_iter().map(|(array, _)| array).collect())
    }
}

impl SignalArray {
    /// Fills `samples` from a column of a row on, as [`BinaryFile::read_numbers`] does.
    pub fn read(
        &self,
        file: &BinaryFile,
        [row, column]: [usize; 2],
        factors: [f32; 2],
        samples: &mut [Complex32],
    ) -> Result<()> {
        let index = row as u64 * self.columns as u64 + column as u64;
        file.read_numbers(self.offset + index * self.encoding.bytes() as u64, self.encoding, factors, samples)
    }

    /// For `map_err`, on what belongs to this channel.
    pub fn at(&self) -> impl Fn(Error) -> Error {
        |error| error.at(format_args!("channel {}", shown(&self.name)))
    }
}
