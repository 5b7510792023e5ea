//! Reads a CPHD or CRSD file back, by the offsets that its own header and XML give.

use crate::command::Folder;
use crate::task_files::task_with;
use num_complex::{Complex32, Complex64};
use radiant::DVec3;
use serde_json::{Value, json};

/// At latitude and longitude 0, east, north and up are Earth-fixed y, z and x.
pub fn earth_fixed(local: impl Into<DVec3>) -> DVec3 {
    let DVec3 { x, y, z } = local.into();
    DVec3::new(6_378_137.0 + z, x, y)
}

/// The content of an XML element.
#[derive(Clone, Copy)]
pub struct Xml<'a>(pub &'a str);

impl<'a> Xml<'a> {
    /// Every element of this name within it, with the text of its attributes.
    pub fn all(self, name: &str) -> Vec<(&'a str, Self)> {
        let element = |rest: &'a str| {
            let (attributes, rest) = rest.split_once('>').filter(|_| rest.starts_with(['>', ' ']))?;
            Some((attributes, Self(rest.split_once(&format!("</{name}>"))?.0)))
        };
        let start = format!("<{name}");
        self.0.match_indices(&start).filter_map(|(i, _)| element(&self.0[i + start.len()..])).collect()
    }

    /// The first element of each name in turn, as in `Data/NumBytesPVP`.
    #[track_caller]
    pub fn at(self, path: &str) -> Self {
        path.split('/').fold(self, |xml, name| xml.all(name).first().unwrap_or_else(|| panic!("no {path}")).1)
    }

    /// The element of this name that has this identifier.
    pub fn with_id(self, name: &str, id: &str) -> Self {
        self.all(name).into_iter().find(|(_, xml)| xml.at("Identifier").0 == id).unwrap().1
    }

    pub fn number(self, path: &str) -> f64 {
        self.at(path).0.parse().unwrap()
    }

    /// Its value as a polynomial in one variable or two.
    pub fn value(self, variables: &[f64]) -> f64 {
        let term = |(attributes, coefficient): (&str, Self)| {
            let powers = attributes.split('"').skip(1).step_by(2).zip(variables);
            powers.map(|(power, x)| x.powi(power.parse().unwrap())).product::<f64>()
                * coefficient.0.parse::<f64>().unwrap()
        };
        self.all("Coef").into_iter().map(term).sum()
    }
}

pub struct Cphd {
    bytes: Vec<u8>,
    xml: String,
}

impl Cphd {
    /// The file of [`task_with`] these changes, at latitude and longitude 0.
    pub fn of(mut changes: Value) -> Self {
        changes["origin"] = json!({ "lat_deg": 0, "lon_deg": 0 });
        let folder = Folder::new();
        folder.write("task.json", task_with(changes));
        Self::in_folder(&folder)
    }

    /// The file of a folder's task.
    pub fn in_folder(folder: &Folder) -> Self {
        let planned = folder.json("rfpc task.json -o echo.cphd --backend cpu --dry-run");
        folder.run("rfpc task.json -o echo.cphd --backend cpu");
        let mut file = Self { bytes: folder.read("echo.cphd"), xml: String::new() };
        assert!(file.bytes.starts_with(b"CPHD/1.1.0\n"));
        assert_eq!(planned["files"][0]["bytes"], file.bytes.len());
        assert_eq!(file.block("SIGNAL").end, file.bytes.len());
        file.xml = String::from_utf8(file.bytes[file.block("XML")].into()).unwrap();
        file
    }

    /// A CRSD file, which is laid out alike.
    pub fn of_crsd(bytes: Vec<u8>) -> Self {
        let mut file = Self { bytes, xml: String::new() };
        assert!(file.bytes.starts_with(b"CRSDsar/1.0\n"));
        assert_eq!(file.block("SIGNAL").end, file.bytes.len());
        file.xml = String::from_utf8(file.bytes[file.block("XML")].into()).unwrap();
        file
    }

    /// The bytes that the header gives to a block.
    pub fn block(&self, name: &str) -> std::ops::Range<usize> {
        let header = String::from_utf8_lossy(&self.bytes[..490]);
        let [start, size] = ["BYTE_OFFSET", "SIZE"].map(|field| {
            let key = format!("{name}_BLOCK_{field} := ");
            header.lines().find_map(|line| line.strip_prefix(&key)).unwrap().parse::<usize>().unwrap()
        });
        start..start + size
    }

    pub fn xml(&self) -> Xml<'_> {
        Xml(&self.xml)
    }

    /// The vectors of the channel that has this identifier.
    pub fn vectors(&self, id: &str) -> Vec<Vector<'_>> {
        let (data, layout) = (self.xml().at("Data"), self.xml().at("PVP"));
        let is_named = |xml: &Xml| xml.0.split(['>', '<']).nth(2) == Some(id);
        let channel = data.all("Channel").into_iter().map(|(_, xml)| xml).find(is_named).unwrap();
        let size = |name| channel.number(name) as usize;
        let parameters = &self.bytes[self.block("PVP")][size("PVPArrayByteOffset")..];
        let samples = &self.bytes[self.block("SIGNAL")][size("SignalArrayByteOffset")..];
        let rows = parameters
            .chunks(data.number("NumBytesPVP") as usize)
            .zip(samples.chunks(8 * size("NumSamples")));
        let vectors = rows.map(|(parameters, samples)| Vector { layout, parameters, samples });
        let vectors: Vec<_> = vectors.take(size("NumVectors")).collect();
        assert_eq!(vectors.len(), size("NumVectors"));
        vectors
    }
}

/// One pulse of one channel.
pub struct Vector<'a> {
    layout: Xml<'a>,
    parameters: &'a [u8],
    samples: &'a [u8],
}

impl Vector<'_> {
    pub fn words<const N: usize>(&self, name: &str) -> [f64; N] {
        let first = self.layout.at(name).number("Offset") as usize;
        std::array::from_fn(|i| f64::from_be_bytes(self.parameters.as_chunks().0[first + i]))
    }

    pub fn number(&self, name: &str) -> f64 {
        self.words::<1>(name)[0]
    }

    pub fn xyz(&self, name: &str) -> DVec3 {
        self.words(name).into()
    }

    /// A parameter of CRSD that is an integer and a fraction.
    pub fn split(&self, name: &str) -> f64 {
        let [whole, fraction] = self.words(name);
        whole.to_bits() as i64 as f64 + fraction
    }

    pub fn values(&self) -> impl Iterator<Item = Complex32> {
        let parts = self.samples.as_chunks().0.chunks(2);
        parts.map(|sample| Complex32::new(f32::from_be_bytes(sample[0]), f32::from_be_bytes(sample[1])))
    }

    /// Each sample with its frequency.
    pub fn samples(&self) -> impl Iterator<Item = (f64, Complex64)> {
        let (first_hz, step_hz) = (self.number("SC0"), self.number("SCSS"));
        let sample = move |(k, value): (usize, Complex32)| {
            (first_hz + k as f64 * step_hz, Complex64::new(value.re.into(), value.im.into()))
        };
        self.values().enumerate().map(sample)
    }
}
