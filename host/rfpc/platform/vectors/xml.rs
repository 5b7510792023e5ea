//! Reads state vectors from XML. Four kinds of file differ in little but their names:
//!
//! ```text
//! Earth Explorer (.EOF)    <OSV>               <UTC>    <X> ... <VZ>  <Quality>
//! Sentinel-1 annotation    <orbitList><orbit>  <time>   <position><x> ... <velocity><z>  <frame>
//! NISAR                    <orbitStateVector>  <utc>    <x> ... <vz>
//! CCSDS OEM                <stateVector>       <EPOCH>  <X> ... <Z_DOT>, in kilometres
//! ```

use super::oem::Message;
use super::satellites;
use super::series::{Centred, Vectors, Wanted, number};
use crate::error::require;
use crate::rfpc::platform::time::{Instant, Scale};
use crate::{Error, Result};
use quick_xml::events::{BytesStart, Event};

/// A chosen limit on how deeply elements nest. These formats go seven deep.
const MAX_DEPTH: usize = 64;

/// An element that is open.
struct Element {
    /// In lower case, without its namespace.
    name: String,
    is_in_km: bool,
}

/// The parts of one vector that have been read so far.
#[derive(Default)]
struct Record {
    date: Option<String>,
    cells: [Option<f64>; 6],
    quality: Option<String>,
}

pub(super) fn read(text: &str, wanted: &Wanted) -> Result<Vectors> {
    let (mut read, mut message, mut record) = (Vectors::default(), Message::new(wanted), Record::default());
    let (mut is_oem, mut count) = (false, 0);
    walk(text, |open, text| {
        let names: Vec<_> = open.iter().map(|element| element.name.as_str()).collect();
        is_oem |= names.contains(&"oem");
        let Some(place) = (1..=names.len()).find(|&depth| is_vector(&names[..depth], is_oem)) else {
            return match names[names.len() - 1] {
                name if is_oem => message.keyword(&name.to_uppercase(), text),
                "ref_frame" => Centred::named(text).map(|axes| read.axes = Some(axes)),
                _ => Ok(()),
            };
        };
        let mut in_vector = || match &names[place..] {
            [] if is_oem => {
                let Record { date, cells, .. } = std::mem::take(&mut record);
                message.vector(&date.unwrap_or_default(), cells)
            }
            [] => std::mem::take(&mut record).add_to(&mut read),
            ["frame"] => Centred::named(text).map(|axes| read.axes = Some(axes)),
            within => record.set(within, text, open[open.len() - 1].is_in_km && !is_oem),
        };
        let done = in_vector().map_err(|error| error.at(format_args!("state vector {}", count + 1)));
        count += usize::from(place == names.len());
        done
    })?;
    require!(count > 0, "it has no state vectors, as an .EOF file, a Sentinel-1 annotation or an OEM has");
    if is_oem { message.finish() } else { satellites::refuse_a_choice(wanted).map(|()| read) }
}

/// Whether the last of these nested elements is a state vector.
fn is_vector(names: &[&str], is_oem: bool) -> bool {
    match names {
        [.., "statevector"] => is_oem,
        [.., "osv" | "orbitstatevector"] | [.., "orbitlist", "orbit"] => true,
        _ => false,
    }
}

impl Record {
    /// Takes the text of an element, which has these names below the vector's own.
    fn set(&mut self, names: &[&str], text: &str, is_in_km: bool) -> Result<()> {
        match names {
            ["utc" | "time" | "epoch"] => self.date = Some(text.into()),
            ["quality"] => self.quality = Some(text.into()),
            _ => {}
        }
        let axis = |name: &str| ["x", "y", "z"].iter().position(|axis| *axis == name);
        let cell = match *names {
            ["position", name] => axis(name),
            ["velocity", name] => axis(name.trim_start_matches('v')).map(|axis| axis + 3),
            [name] => match name.strip_prefix('v').or(name.strip_suffix("_dot")) {
                Some(name) => axis(name).map(|axis| axis + 3),
                None => axis(name),
            },
            _ => None,
        };
        if let Some(cell) = cell {
            self.cells[cell] = Some(number(text)? * if is_in_km { 1e3 } else { 1.0 });
        }
        Ok(())
    }

    fn add_to(self, read: &mut Vectors) -> Result<()> {
        let instant = self.date.map(|date| Instant::parse(&date, Scale::Utc)).transpose()?;
        let time_s = read.push(instant, &self.cells)?;
        // Missions that do not grade their vectors write a row of zeros.
        let is_flag =
            |quality: &String| !["", "NOMINAL"].contains(&&*quality.trim_matches('0').to_uppercase());
        read.flags.extend(self.quality.filter(is_flag).map(|quality| (time_s, quality)));
        Ok(())
    }
}

/// Hands `visit` each element as it closes: all that are then open, and its text.
fn walk(text: &str, mut visit: impl FnMut(&[Element], &str) -> Result<()>) -> Result<()> {
    let (mut xml, mut open, mut content) = (quick_xml::Reader::from_str(text), Vec::new(), String::new());
    loop {
        match xml.read_event().map_err(|error| Error::Input(format!("bad XML: {error}")))? {
            Event::Start(tag) => {
                require!(open.len() < MAX_DEPTH, "its elements nest more than {MAX_DEPTH} deep");
                open.push(Element::new(&tag));
                content.clear();
            }
            Event::Text(part) => content += &String::from_utf8_lossy(&part),
            Event::CData(part) => content += &String::from_utf8_lossy(&part),
            Event::End(_) => {
                visit(&open, content.trim())?;
                open.pop();
                content.clear();
            }
            Event::Eof => break,
            _ => {}
        }
    }
    require!(open.is_empty(), "the file is cut short");
    Ok(())
}

impl Element {
    fn new(tag: &BytesStart) -> Self {
        let mut units = tag.attributes().flatten().filter(|found| found.key.as_ref().starts_with(b"unit"));
        Self {
            name: String::from_utf8_lossy(tag.local_name().into_inner()).to_lowercase(),
            is_in_km: units.any(|unit| unit.value.starts_with(b"km")),
        }
    }
}
