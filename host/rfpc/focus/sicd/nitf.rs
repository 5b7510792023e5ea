//! The NITF 2.1 file around a SICD, as SICD Volume 2 lays it out.
//!
//! A file header is followed by image segments, each a subheader and some rows of pixels, and then by a data extension
//! segment that holds the XML. Every field is text of a fixed width, and the comments give the standard's names.

use super::xml::NAMESPACE;
use crate::rfpc::earth::Geodetic;
use jiff::Timestamp;
use num_complex::Complex32;
use std::ops::Range;

/// The most bytes of pixels in a segment. An image that needs several has at most so many rows in each.
const MAX_SEGMENT_BYTES: usize = 9_999_999_998;
const MAX_SEGMENT_ROWS: usize = 99_999;

/// A longer side of a block of pixels is written as 0.
const MAX_BLOCK: usize = 8192;

/// The headers of one image.
pub struct Nitf {
    pub rows: usize,
    pub columns: usize,
    /// Of the collection. It also stands for the time of writing.
    pub start: Timestamp,
    /// Clockwise from the first pixel.
    pub corners: [Geodetic; 4],
    pub xml: String,
}

impl Nitf {
    pub fn row_bytes(&self) -> usize {
        self.columns * size_of::<Complex32>()
    }

    /// The rows of each image segment.
    pub fn segments(&self) -> Vec<Range<usize>> {
        let fitting = MAX_SEGMENT_BYTES / self.row_bytes();
        let most = if self.rows <= fitting { self.rows } else { fitting.min(MAX_SEGMENT_ROWS) };
        (0..self.rows).step_by(most).map(|first| first..self.rows.min(first + most)).collect()
    }

    pub fn file_bytes(&self) -> usize {
        let subheaders = self.segments().len() * self.subheader(0).len();
        self.header_of(0).len() + subheaders + self.rows * self.row_bytes() + self.extension().len()
    }

    pub fn header(&self) -> String {
        self.header_of(self.file_bytes())
    }

    fn header_of(&self, file_bytes: usize) -> String {
        let (segments, subheader) = (self.segments(), self.subheader(0).len());
        // FHDR, FVER, CLEVEL, STYPE, OSTAID, FDT, FTITLE; the security; FSCOP, FSCPYS, ENCRYP, FBKGC, ONAME, OPHONE, FL
        let front = format!(
            "NITF02.10{:02}BF01{:10}{}{:80}{}00000000000\0\0\0{:24}{:18}{file_bytes:012}",
            self.complexity(file_bytes),
            "Radiant",
            self.date(),
            "SICD",
            unclassified(),
            "",
            ""
        );
        // NUMI, and LISH and LI of each; NUMS, NUMX, NUMT; NUMDES, LDSH, LD; NUMRES, UDHDL, XHDL
        let lengths =
            segments.iter().map(|rows| format!("{subheader:06}{:010}", rows.len() * self.row_bytes()));
        let back = format!(
            "{:03}{}000000000001{:04}{:09}0000000000000",
            segments.len(),
            lengths.collect::<String>(),
            self.extension().len() - self.xml.len(),
            self.xml.len()
        );
        // HL
        format!("{front}{:06}{back}", front.len() + 6 + back.len())
    }

    /// CLEVEL, by table G-1 of the Joint BIIF Profile. Larger sizes cannot occur without a block that is too long.
    fn complexity(&self, file_bytes: usize) -> u8 {
        match self.rows.max(self.columns) {
            ..2048 if file_bytes < 50 << 20 => 3,
            ..MAX_BLOCK => 5,
            MAX_BLOCK => 6,
            _ => 9,
        }
    }

    /// What precedes the rows of the segment with this index.
    pub fn subheader(&self, index: usize) -> String {
        let segments = self.segments();
        let (rows, above) =
            (&segments[index], index.checked_sub(1).map_or(0, |before| segments[before].len()));
        let [across, down] = [self.columns, rows.len()].map(|side| if side > MAX_BLOCK { 0 } else { side });
        // A segment's corners lie on the image's edges, and its last are the next one's first.
        let corner = |(from, to, row): (usize, usize, usize)| {
            let [from, to] = [from, to].map(|i| Geodetic { height_m: 0.0, ..self.corners[i] }.to_ecef());
            let place = Geodetic::from_ecef(from.lerp(to, (row as f64 / (self.rows - 1) as f64).min(1.0)));
            sexagesimal(place.lat_deg, 2, ['N', 'S']) + &sexagesimal(place.lon_deg, 3, ['E', 'W'])
        };
        let corners =
            [(0, 3, rows.start), (1, 2, rows.start), (1, 2, rows.end), (0, 3, rows.end)].map(corner);
        [
            // IM, IID1, IDATIM, TGTID, IID2
            format!(
                "IMSICD{:03}   {}{:17}{:80}",
                if segments.len() > 1 { index + 1 } else { 0 },
                self.date(),
                "",
                "SICD"
            ),
            unclassified(),
            // ENCRYP, ISORCE, NROWS, NCOLS, PVTYPE, IREP, ICAT, ABPP, PJUST, ICORDS, IGEOLO
            format!(
                "0{:42}{:08}{:08}R  NODISPLYSAR     32RG{}",
                "Radiant",
                rows.len(),
                self.columns,
                corners.concat()
            ),
            // NICOM, IC, NBANDS, and of each band IREPBAND, ISUBCAT, IFC, IMFLT and NLUTS
            format!("0NC2{}", ['I', 'Q'].map(|band| format!("  {band:6}N   0")).concat()),
            // ISYNC, IMODE, NBPR, NBPC, NPPBH, NPPBV, NBPP, IDLVL, IALVL, ILOC, IMAG, UDIDL, IXSHDL
            format!(
                "0P00010001{across:04}{down:04}32{:03}{index:03}{above:05}000001.0 0000000000",
                index + 1
            ),
        ]
        .concat()
    }

    /// What follows the pixels.
    pub fn extension(&self) -> String {
        let ring = [0, 1, 2, 3, 0]
            .map(|i| format!("{:+012.8}{:+013.8}", self.corners[i].lat_deg, self.corners[i].lon_deg));
        // DESCRC, DESSHFT, DESSHDT, DESSHRP, DESSHSI, DESSHSV, DESSHSD, DESSHTN, DESSHLPG, and four that are blank
        let fields = format!(
            "99999XML     {}{:40}{:60}{:10}2021-11-30T00:00:00Z{NAMESPACE:120}{}{:365}",
            self.start.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "",
            "SICD Volume 1 Design & Implementation Description Document",
            "1.3.0",
            ring.concat(),
            ""
        );
        // DE, DESID, DESVER; the security; DESSHL
        format!("DE{:25}01{}{:04}{fields}{}", "XML_DATA_CONTENT", unclassified(), fields.len(), self.xml)
    }

    fn date(&self) -> String {
        self.start.strftime("%Y%m%d%H%M%S").to_string()
    }
}

/// The sixteen fields of security, of which only the first is needed.
fn unclassified() -> String {
    format!("{:167}", "U")
}

/// An angle in degrees, minutes and seconds, and then its letter for a positive or a negative one.
fn sexagesimal(angle_deg: f64, digits: usize, letters: [char; 2]) -> String {
    let seconds = (angle_deg.abs() * 3600.0).round() as u32;
    let letter = letters[usize::from(angle_deg < 0.0)];
    format!("{:0digits$}{:02}{:02}{letter}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The offsets are those of tables of MIL-STD-2500C.
    #[test]
    fn an_image_past_the_limit_has_segments_that_join() {
        let corner = |(lat_deg, lon_deg)| Geodetic { lat_deg, lon_deg, height_m: 0.0 };
        let corners = [(1.0, -2.0), (1.0, -1.0), (-0.5, -1.0), (-0.5, -2.0)].map(corner);
        for (rows, columns, heights) in [
            (124_999, 10_000, &[124_999][..]),
            (125_000, 10_000, &[99_999, 25_001]),
            (60_000, 50_000, &[24_999, 24_999, 10_002]),
        ] {
            let nitf = Nitf { rows, columns, start: Timestamp::UNIX_EPOCH, corners, xml: "<SICD/>".into() };
            let (header, number) = (nitf.header(), |text: &str| text.parse::<usize>().unwrap());
            assert_eq!((number(&header[354..360]), number(&header[360..363])), (header.len(), heights.len()));
            let (mut bytes, mut edge) = (header.len() + 973 + 7, "010000N0020000W010000N0010000W".to_owned());
            for (i, &height) in heights.iter().enumerate() {
                let (subheader, lengths) = (nitf.subheader(i), &header[363 + 16 * i..]);
                assert_eq!(
                    [number(&lengths[..6]), number(&lengths[6..16])],
                    [subheader.len(), 8 * height * columns]
                );
                assert_eq!(subheader[6..9], format!("{:03}", if heights.len() > 1 { i + 1 } else { 0 }));
                assert_eq!((number(&subheader[333..341]), &subheader[372..402]), (height, &*edge));
                let above = if i == 0 { 0 } else { heights[i - 1] };
                assert_eq!(subheader[482..498], format!("{:03}{i:03}{above:05}00000", i + 1));
                edge = [&subheader[417..432], &subheader[402..417]].concat();
                bytes += subheader.len() + 8 * height * columns;
            }
            assert_eq!((number(&header[342..354]), &*edge), (bytes, "003000S0020000W003000S0010000W"));
        }
    }
}
