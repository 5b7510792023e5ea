//! Builds a page of HTML. All text that it is given stays text.

use crate::files::png;
use crate::{Picture, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;

const STYLE: &str = "body{font:15px/1.45 system-ui,sans-serif;color:#222;max-width:960px;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\
h2{border-bottom:1px solid #bbb;margin-top:1.6em;break-after:avoid}figure{margin:1em 0;break-inside:avoid}img{max-width:100%;max-height:90vh}\
figcaption{color:#555}table{border-collapse:collapse;margin:1em 0;min-width:60%}caption{text-align:left;font-weight:600}\
caption::first-letter{text-transform:uppercase}th,td{border-top:1px solid #ddd;padding:.15em .7em;text-align:left}\
.number{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}.warning{background:#fff3cd;padding:.5em}\
.colour{width:1em;print-color-adjust:exact}";

pub struct Page(String);

pub enum Cell {
    Text(String),
    Number(String),
    /// A pixel's.
    Colour(u32),
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Page {
    pub fn new(title: &str) -> Self {
        let mut page = Self(format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/><style>{STYLE}</style>"
        ));
        page.element("title", "", title);
        page.0 += "</head><body>\n";
        page.element("h1", "", title);
        page
    }

    fn element(&mut self, tag: &str, attributes: &str, text: &str) {
        self.0 += &format!("<{tag}{attributes}>{}</{tag}>\n", escape(text));
    }

    pub fn heading(&mut self, text: &str) {
        self.element("h2", "", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.element("p", "", text);
    }

    pub fn warning(&mut self, text: &str) {
        self.element("p", " class=\"warning\"", &format!("Warning: {text}"));
    }

    /// Pictures with their captions.
    pub fn figures(&mut self, figures: Vec<(Picture, String)>) -> Result<()> {
        for (picture, caption) in figures {
            let file = BASE64_STANDARD.encode(png::bytes(picture.width(), picture.pixels())?);
            self.0 +=
                &format!("<figure><img alt=\"{}\" src=\"data:image/png;base64,{file}\"/>", escape(&caption));
            self.element("figcaption", "", &caption);
            self.0 += "</figure>\n";
        }
        Ok(())
    }

    /// It is left out if it has no rows.
    pub fn table(&mut self, caption: &str, headings: &[&str], rows: impl Iterator<Item = Vec<Cell>>) {
        let mut rows = rows.peekable();
        let Some(first) = rows.peek() else { return };
        self.0 += "<table>";
        self.element("caption", "", caption);
        self.0 += "<tr>";
        for (heading, cell) in headings.iter().zip(first) {
            self.element("th", if let Cell::Number(_) = cell { " class=\"number\"" } else { "" }, heading);
        }
        for row in rows {
            self.0 += "</tr><tr>";
            for cell in row {
                match cell {
                    Cell::Text(text) => self.element("td", "", &text),
                    Cell::Number(text) => self.element("td", " class=\"number\"", &text),
                    Cell::Colour(pixel) => self.element(
                        "td",
                        &format!(" class=\"colour\" style=\"background:#{:08x}\"", pixel.swap_bytes()),
                        "",
                    ),
                }
            }
        }
        self.0 += "</tr></table>\n";
    }

    pub fn finish(self) -> String {
        self.0 + "</body></html>\n"
    }
}
