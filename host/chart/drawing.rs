//! Lines, areas and text on white, which become SVG or pixels.

use crate::Picture;
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};
use ab_glyph_rasterizer::{Rasterizer, point};
use quick_xml::escape::escape;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// In a drawing, pixels from the left and from the top.
pub type Point = [f64; 2];

/// What is under an area shows through it by the rest.
const AREA_OPACITY: f32 = 0.75;

/// The letters of a monospaced font are about this share of its size apart.
const LETTER_SPACING: f64 = 0.6;

pub struct Drawing {
    pub size: Point,
    /// Each covers those before it.
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    Line {
        points: Vec<Point>,
        width: f64,
        colour: Colour,
    },
    Area {
        points: Vec<Point>,
        colour: Colour,
    },
    /// It is black, and reads upwards if it is upright.
    Text {
        text: String,
        centre: Point,
        is_upright: bool,
    },
}

impl Drawing {
    pub fn text(&mut self, text: &str, centre: Point) {
        self.shapes.push(Shape::Text { text: text.into(), centre, is_upright: false });
    }

    pub fn svg(&self) -> String {
        let ([width, height], size) = (self.size, LETTER_WIDTH as f64 / LETTER_SPACING);
        let list =
            |points: &[Point]| Vec::from_iter(points.iter().map(|[x, y]| format!("{x:.1},{y:.1}"))).join(" ");
        let hex = |[red, green, blue]: &Colour| format!("#{red:02x}{green:02x}{blue:02x}");
        let element = |shape: &Shape| match shape {
            Shape::Line { points, width, colour } => {
                format!(
                    r#"<polyline points="{}" fill="none" stroke="{}" stroke-width="{width}"/>"#,
                    list(points),
                    hex(colour)
                )
            }
            Shape::Area { points, colour } => {
                format!(
                    r#"<polygon points="{}" fill="{}" fill-opacity="{AREA_OPACITY}"/>"#,
                    list(points),
                    hex(colour)
                )
            }
            Shape::Text { text, centre: [x, y], is_upright } => {
                let turn = if *is_upright { " rotate(-90)" } else { "" };
                format!(
                    r#"<text transform="translate({x:.1} {y:.1}){turn}" y="{:.1}">{}</text>"#,
                    size / 3.0,
                    escape(text)
                )
            }
        };
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"monospace\" font-size=\"{size:.1}\" text-anchor=\"middle\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{}\n</svg>\n",
            Vec::from_iter(self.shapes.iter().map(element)).join("\n")
        )
    }

    pub fn picture(&self) -> Picture {
        let mut picture = Picture::blank(self.size[0] as usize, self.size[1] as usize);
        for shape in &self.shapes {
            match shape {
                Shape::Line { points, width, colour } => {
                    let strokes = points.windows(2).filter_map(|ends| stroke(ends[0], ends[1], *width));
                    fill(&mut picture, &Vec::from_iter(strokes), *colour, 1.0);
                }
                Shape::Area { points, colour } => {
                    fill(&mut picture, std::slice::from_ref(points), *colour, AREA_OPACITY)
                }
                Shape::Text { text, centre, is_upright } => write(&mut picture, text, *centre, *is_upright),
            }
        }
        picture
    }
}

/// The corners of a straight line. It is half a pixel longer at each end, which closes the joints of a curve.
fn stroke(from: Point, to: Point, width: f64) -> Option<Vec<Point>> {
    let [from, to] = [from, to].map(glam::DVec2::from);
    let along = (to - from).try_normalize()?;
    let ([from, to], side) = ([from - along / 2.0, to + along / 2.0], along.perp() * width / 2.0);
    Some([from + side, to + side, to - side, from - side].map(Into::into).into())
}

/// Paints all that some outlines enclose.
fn fill(picture: &mut Picture, outlines: &[Vec<Point>], colour: Colour, opacity: f32) {
    let end =
        |i: usize, pick: fn(f64, f64) -> f64| outlines.iter().flatten().map(|point| point[i]).reduce(pick);
    let [left, top] = [0, 1].map(|i| end(i, f64::min).unwrap_or(0.0).floor());
    let [right, bottom] = [0, 1].map(|i| end(i, f64::max).unwrap_or(0.0).ceil() + 1.0);
    let mut cover = Rasterizer::new((right - left) as usize, (bottom - top) as usize);
    let inside = |[x, y]: &Point| point((x - left) as f32, (y - top) as f32);
    for outline in outlines {
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        edges.for_each(|(from, to)| cover.draw_line(inside(from), inside(to)));
    }
    cover.for_each_pixel_2d(|x, y, share| {
        blend(
            picture,
            [left as usize + x as usize, top as usize + y as usize],
            colour,
            share.min(1.0) * opacity,
        );
    });
}

fn write(picture: &mut Picture, text: &str, centre: Point, is_upright: bool) {
    let length = text.chars().count().max(1) * LETTER_WIDTH;
    let mut line = Picture::blank(length, LETTER_HEIGHT);
    line.write_text(text, length / 2, 0);
    let size = if is_upright { [LETTER_HEIGHT, length] } else { [length, LETTER_HEIGHT] };
    let [left, top] = [0, 1].map(|i| (centre[i] - size[i] as f64 / 2.0).round() as usize);
    for (i, [white, ..]) in line.pixels().iter().enumerate() {
        let [x, y] =
            if is_upright { [i / length, length - 1 - i % length] } else { [i % length, i / length] };
        blend(picture, [left + x, top + y], [0; 3], f32::from(!white) / 255.0);
    }
}

fn blend(picture: &mut Picture, [x, y]: [usize; 2], colour: Colour, share: f32) {
    if x < picture.width && y < picture.height() && share > 1e-3 {
        let pixel = &mut picture.pixels[y * picture.width + x];
        let mut bytes = pixel.to_le_bytes();
        for (old, new) in bytes.iter_mut().zip(colour) {
            *old = (f32::from(*old) + share * (f32::from(new) - f32::from(*old))).round() as u8;
        }
        *pixel = u32::from_le_bytes(bytes);
    }
}
