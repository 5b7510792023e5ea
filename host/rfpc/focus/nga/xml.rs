//! The XML block as a tree, which is bounded in depth and in size. No entity is ever expanded.

use crate::error::require;
use crate::rfpc::output::nga::sheet::Sheet;
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use std::fmt::Display;

/// Chosen limits. The standards nest about 8 deep, and a file of 64 channels has some 20,000 elements.
const MAX_DEPTH: usize = 64;
const MAX_ELEMENTS: usize = 200_000;
/// A chosen limit on a polynomial's exponents. Files have orders of up to about 10.
const MAX_EXPONENT: usize = 32;

/// The attributes that are kept.
const ATTRIBUTES: [&str; 3] = ["name", "exponent1", "exponent2"];

#[derive(Default)]
pub struct Element {
    /// Without its namespace.
    pub name: String,
    /// With any spaces around it.
    pub content: String,
    attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
}

/// The start of some text of a file, in quotes, for a message.
pub fn shown(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(60)))
}

fn malformed(why: impl Display) -> Error {
    Error::Input(format!("its XML is not well formed: {:.200}", why.to_string().escape_debug().to_string()))
}

impl Element {
    /// The root element of a document.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_str(str::from_utf8(bytes).map_err(malformed)?);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut count) = (Vec::<Self>::new(), 0);
        loop {
            let text = match reader.read_event().map_err(malformed)? {
                Event::Start(tag) => {
                    count += 1;
                    require!(open.len() < MAX_DEPTH, "its XML nests more than {MAX_DEPTH} deep");
                    require!(count <= MAX_ELEMENTS, "its XML has more than {MAX_ELEMENTS} elements");
                    open.push(Self::new(&tag)?);
                    continue;
                }
                Event::End(_) => {
                    let mut closed = open.pop().ok_or_else(|| malformed("it closes what is not open"))?;
                    closed.children.shrink_to_fit();
                    let Some(parent) = open.last_mut() else { return Ok(closed) };
                    parent.children.push(closed);
                    continue;
                }
                Event::Text(text) => text.decode().map_err(malformed)?,
                Event::CData(text) => text.decode().map_err(malformed)?,
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", name.decode().map_err(malformed)?);
                    unescape(&reference).map_err(malformed)?.into_owned().into()
                }
                Event::DocType(_) => {
                    return Err(Error::Input("its XML has a DOCTYPE, and entities are not read".into()));
                }
                Event::Eof => return Err(malformed("it ends before its elements do")),
                _ => continue,
            };
            if let Some(element) = open.last_mut() {
                element.content += &text;
            }
        }
    }

    fn new(tag: &BytesStart) -> Result<Self> {
        let mut element =
            Self { name: String::from_utf8_lossy(tag.local_name().into_inner()).into(), ..Self::default() };
        // The check for a repeated attribute takes a time that grows as the square of their count.
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            let known = ATTRIBUTES.into_iter().find(|key| key.as_bytes() == attribute.key.as_ref());
            if let Some(key) = known.filter(|key| element.attribute(key).is_none()) {
                element.attributes.push((key, attribute.unescape_value().map_err(malformed)?.into()));
            }
        }
        Ok(element)
    }

    fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| *known == key).map(|(_, value)| value.trim())
    }

    /// The children that have a name.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The first child of each name in turn, as in `Data/NumBytesPVP`.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| element.all(name).next())
    }

    pub fn get(&self, path: &str) -> Result<&Self> {
        self.find(path).ok_or_else(|| Error::Input(format!("its XML has no {}/{path}", self.name)))
    }

    pub fn text(&self, path: &str) -> Result<&str> {
        Ok(self.get(path)?.content.trim())
    }

    /// The child of a name whose own child `key` is `id`.
    pub fn with_id(&self, name: &str, key: &str, id: &str) -> Result<&Self> {
        let found = self.all(name).find(|child| child.text(key).is_ok_and(|text| text == id.trim()));
        found.ok_or_else(|| {
            Error::Input(format!("its XML has no {}/{name} whose {key} is {}", self.name, shown(id)))
        })
    }

    /// The text of the Parameter that has a name.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.all("Parameter").find(|child| child.attribute("name") == Some(name)).map(|of| of.content.trim())
    }

    /// The error for an element that is not as `rule` says.
    pub fn wrong(&self, path: &str, rule: impl Display) -> Error {
        let found = shown(self.text(path).unwrap_or_default());
        Error::Input(format!("its {}/{path} is {found}, and {rule}", self.name))
    }

    pub fn number(&self, path: &str) -> Result<f64> {
        finite(self.text(path)?).ok_or_else(|| self.wrong(path, "must be a finite number"))
    }

    /// A whole number from `least` to `most`.
    pub fn count(&self, path: &str, least: usize, most: usize) -> Result<usize> {
        let count = self.text(path)?.parse().ok().filter(|count| (least..=most).contains(count));
        count.ok_or_else(|| self.wrong(path, format_args!("must be a whole number from {least} to {most}")))
    }

    /// A count of bytes.
    pub fn offset(&self, path: &str) -> Result<u64> {
        self.text(path)?.parse().map_err(|_| self.wrong(path, "must be a whole number of bytes"))
    }

    pub fn pair(&self, path: &str, names: [&str; 2]) -> Result<DVec2> {
        let [x, y] = names.map(|name| self.number(&format!("{path}/{name}")));
        Ok(DVec2::new(x?, y?))
    }

    pub fn xyz(&self, path: &str) -> Result<DVec3> {
        Ok(self.pair(path, ["X", "Y"])?.extend(self.number(&format!("{path}/Z"))?))
    }

    pub fn polynomial(&self, path: &str) -> Result<Sheet> {
        let mut sheet = Sheet::default();
        for term in self.get(path)?.all("Coef") {
            let exponent = |key| term.attribute(key).map_or(Some(0), |text| text.parse().ok());
            let [i, j] = ["exponent1", "exponent2"].map(|key| exponent(key).filter(|&n| n <= MAX_EXPONENT));
            let (Some(i), Some(j), Some(value)) = (i, j, finite(term.content.trim())) else {
                return Err(Error::Input(format!(
                    "each Coef of its {}/{path} must be a finite number, with exponents of at most {MAX_EXPONENT}",
                    self.name
                )));
            };
            sheet.set([i, j], value);
        }
        Ok(sheet)
    }
}

pub fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
