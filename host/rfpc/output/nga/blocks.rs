//! The layout of a file: a text header, an XML block, and then binary blocks, whose numbers are big-endian.

use num_complex::Complex32;

/// The XML repeats these two.
pub const CLASSIFICATION: &str = "UNCLASSIFIED";
pub const RELEASE_INFO: &str = "UNRESTRICTED";

/// Where the XML starts. It is a round number that the header never reaches, however long its numbers are,
/// so the header's own length does not change the offsets in it.
pub const XML_OFFSET: usize = 512;

/// The standards' section terminator, a form feed and a line feed. It ends the header and the XML.
const END_OF_SECTION: &str = "\x0c\n";

/// All that precedes the binary blocks, which are given by their names and sizes. `kind` is the header's first line.
pub fn front(kind: &str, xml_offset: usize, xml: &str, blocks: &[(&str, usize)]) -> Vec<u8> {
    let lines = |name: &str, size: usize, offset: usize| {
        format!("{name}_BLOCK_SIZE := {size}\n{name}_BLOCK_BYTE_OFFSET := {offset}\n")
    };
    let first_offset = (xml_offset + xml.len() + END_OF_SECTION.len()).next_multiple_of(64);
    let (mut header, mut offset) = (format!("{kind}\n") + &lines("XML", xml.len(), xml_offset), first_offset);
    for &(name, size) in blocks {
        header += &lines(name, size, offset);
        offset += size;
    }
    header +=
        &format!("CLASSIFICATION := {CLASSIFICATION}\nRELEASE_INFO := {RELEASE_INFO}\n{END_OF_SECTION}");
    let mut front = format!("{header:\0<xml_offset$}{xml}{END_OF_SECTION}").into_bytes();
    front.resize(first_offset, 0);
    front
}

/// Fills `bytes` with samples in the format CF8.
pub fn put_samples(samples: impl IntoIterator<Item = Complex32>, bytes: &mut [u8]) {
    for (sample, bytes) in samples.into_iter().zip(bytes.chunks_exact_mut(size_of::<Complex32>())) {
        bytes.copy_from_slice([sample.re.to_be_bytes(), sample.im.to_be_bytes()].as_flattened());
    }
}
