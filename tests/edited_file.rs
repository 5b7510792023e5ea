//! Takes a CPHD or CRSD file apart and puts it together again, so that a test can make another program's file of it.

use crate::cphd_file::Xml;

#[derive(Clone)]
pub struct EditedFile {
    /// The header's first line.
    pub kind: String,
    pub xml: String,
    /// The binary blocks in order, by their names. The last two are PVP and SIGNAL.
    pub blocks: Vec<(&'static str, Vec<u8>)>,
}

impl EditedFile {
    pub fn new(bytes: &[u8]) -> Self {
        let header = String::from_utf8_lossy(&bytes[..490]);
        let block = |name: &'static str| {
            let [start, size] = ["BYTE_OFFSET", "SIZE"].map(|field| {
                let key = format!("{name}_BLOCK_{field} := ");
                header.lines().find_map(|line| line.strip_prefix(&key)?.parse::<usize>().ok())
            });
            Some((name, bytes[start?..][..size?].to_vec()))
        };
        Self {
            kind: header.lines().next().unwrap().into(),
            xml: String::from_utf8(block("XML").unwrap().1).unwrap(),
            blocks: ["SUPPORT", "PPP", "PVP", "SIGNAL"].into_iter().filter_map(block).collect(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut header, mut body) = (format!("{}\n", self.kind), Vec::new());
        for (name, block) in [("XML", self.xml.clone().into_bytes())].iter().chain(&self.blocks) {
            header += &format!(
                "{name}_BLOCK_SIZE := {}\n{name}_BLOCK_BYTE_OFFSET := {}\n",
                block.len(),
                512 + body.len()
            );
            body.extend(block);
        }
        [format!("{:\0<512}", header + "\x0c\n").into_bytes(), body].concat()
    }

    /// Replaces each `from` in the XML, which must have one.
    #[track_caller]
    pub fn replace(mut self, from: &str, to: &str) -> Self {
        assert!(self.xml.contains(from), "no {from}");
        self.xml = self.xml.replace(from, to);
        self
    }

    /// Gives the first element on a path another content.
    #[track_caller]
    pub fn set(mut self, path: &str, content: &str) -> Self {
        let old = Xml(&self.xml).at(path).0;
        let start = old.as_ptr().addr() - self.xml.as_ptr().addr();
        self.xml.replace_range(start..start + old.len(), content);
        self
    }

    /// Takes out what only Radiant writes, and with it the Antenna block of a CPHD.
    pub fn foreign(self) -> Self {
        let file = self.replace(r#"name="Radiant""#, r#"name="other""#);
        if file.kind.starts_with("CPHD") {
            Self { xml: file.xml.replace("Antenna>", "Other>"), ..file }
        } else {
            file
        }
    }

    /// Adds a word to each vector's parameters.
    pub fn with_field(mut self, name: &str, format: &str, word: [u8; 8]) -> Self {
        let (size, at) = (Xml(&self.xml).number("NumBytesPVP") as usize, self.blocks.len() - 2);
        self.blocks[at].1 = self.blocks[at].1.chunks(size).flat_map(|row| [row, &word].concat()).collect();
        let field = format!(
            "<{name}><Offset>{}</Offset><Size>1</Size><Format>{format}</Format></{name}></PVP>",
            size / 8
        );
        self.replace("</PVP>", &field).set("NumBytesPVP", &(size + 8).to_string())
    }

    /// Changes the first word of a field in each row of the block PVP or PPP.
    pub fn edit(mut self, block: &str, field: &str, change: impl Fn(usize, f64) -> f64) -> Self {
        let xml = Xml(&self.xml);
        let (size, word) =
            (xml.number(&format!("NumBytes{block}")), xml.at(block).at(field).number("Offset"));
        let (_, bytes) = self.blocks.iter_mut().find(|(name, _)| *name == block).unwrap();
        for (index, row) in bytes.chunks_mut(size as usize).enumerate() {
            let word = &mut row.as_chunks_mut().0[word as usize];
            *word = change(index, f64::from_be_bytes(*word)).to_be_bytes();
        }
        self
    }

    /// Puts in place of each sample the bytes that `encode` makes of its row, its column and its value.
    pub fn samples(mut self, encode: impl Fn(usize, usize, radiant::Complex32) -> Vec<u8>) -> Self {
        let (columns, (_, bytes)) =
            (Xml(&self.xml).number("Data/NumSamples") as usize, self.blocks.last_mut().unwrap());
        let values = bytes.as_chunks().0.chunks(2).map(|pair| [0, 1].map(|i| f32::from_be_bytes(pair[i])));
        *bytes = values
            .enumerate()
            .flat_map(|(i, [re, im])| encode(i / columns, i % columns, radiant::Complex32::new(re, im)))
            .collect();
        self
    }
}

/// A sample in the format CF8.
pub fn cf8(sample: radiant::Complex32) -> Vec<u8> {
    [sample.re.to_be_bytes(), sample.im.to_be_bytes()].concat()
}
