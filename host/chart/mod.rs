//! Charts with labelled axes, as PNG or SVG. A [`Chart`] lays itself out as a drawing, which has both forms.

mod axis;
mod drawing;

pub use drawing::Colour;

use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};
use axis::Axis;
use drawing::{Drawing, Point, Shape};

/// Colours for curves, from Okabe and Ito's set for colour-blind readers.
pub const PALETTE: [Colour; 6] =
    [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [0, 0, 0]];
const GRID: Colour = [222; 3];
const FRAME: Colour = [70; 3];

/// All lengths are in pixels. These are a panel's width and height, and the margins of its plot to the left, above, to
/// the right and below, with one line of legend.
const PANEL: Point = [720.0, 470.0];
const MARGINS: [f64; 4] = [110.0, 66.0, 34.0, 72.0];
const COLUMNS: usize = 2;
const LINE: f64 = LETTER_HEIGHT as f64 + 6.0;
const LETTER: f64 = LETTER_WIDTH as f64;

/// The length of a series' sample in the legend.
const SWATCH: f64 = 24.0;

/// Panels in two columns, under some lines of text.
pub struct Chart {
    pub headings: Vec<String>,
    pub panels: Vec<Panel>,
}

/// One plot with its title, its legend and its axes.
pub struct Panel {
    pub title: &'static str,
    /// Of x and of y, with their units.
    pub labels: [&'static str; 2],
    /// The ends of x and of y. By default they take in all the series.
    pub limits: Option<[[f64; 2]; 2]>,
    pub series: Vec<Series>,
    /// What stands in place of the plot if there are no series.
    pub absent: &'static str,
}

/// Some paths that are drawn alike, and have one entry in the legend.
pub struct Series {
    pub name: String,
    pub colour: Colour,
    pub mark: Mark,
    pub paths: Vec<Vec<Point>>,
}

/// How a path is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Line,
    /// A thick line.
    Bar,
    /// All that it encloses.
    Area,
}

impl Chart {
    pub fn draw(&self) -> Drawing {
        let (width, top) =
            (PANEL[0] * COLUMNS.min(self.panels.len()) as f64, LINE * (self.headings.len() as f64 + 1.0));
        let height = top + PANEL[1] * self.panels.len().div_ceil(COLUMNS) as f64;
        let mut drawing = Drawing { size: [width, height], shapes: Vec::new() };
        for (i, heading) in self.headings.iter().enumerate() {
            drawing.text(&shortened(heading, width), [width / 2.0, LINE * (i as f64 + 1.0)]);
        }
        for (i, panel) in self.panels.iter().enumerate() {
            panel
                .draw(&mut drawing, [PANEL[0] * (i % COLUMNS) as f64, top + PANEL[1] * (i / COLUMNS) as f64]);
        }
        drawing
    }
}

impl Panel {
    fn draw(&self, drawing: &mut Drawing, corner: Point) {
        let [left, right] = [corner[0] + MARGINS[0], corner[0] + PANEL[0] - MARGINS[2]];
        drawing.text(self.title, [left.midpoint(right), corner[1] + LINE * 0.8]);
        let more_lines = self.draw_legend(drawing, [left, right], corner[1] + LINE * 1.9);
        let [top, bottom] = [corner[1] + MARGINS[1] + LINE * more_lines, corner[1] + PANEL[1] - MARGINS[3]];
        if self.series.is_empty() {
            drawing.text(self.absent, [left.midpoint(right), top.midpoint(bottom)]);
        } else {
            self.draw_plot(drawing, [left, right], [bottom, top]);
        }
        let frame = vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
        drawing.shapes.push(Shape::Line { points: frame, width: 1.0, colour: FRAME });
    }

    /// Returns how many lines it takes after the first.
    fn draw_legend(&self, drawing: &mut Drawing, [left, right]: [f64; 2], y: f64) -> f64 {
        let (mut x, mut lines) = (left, 0.0);
        for series in &self.series {
            let name = shortened(&series.name, right - left - SWATCH - LETTER);
            let width = SWATCH + LETTER + length(&name);
            if x + width > right {
                (x, lines) = (left, lines + 1.0);
            }
            let y = y + LINE * lines;
            let thickness = if series.mark == Mark::Area { 14.0 } else { series.mark.width() };
            drawing.shapes.push(Shape::Line {
                points: vec![[x, y], [x + SWATCH, y]],
                width: thickness,
                colour: series.colour,
            });
            drawing.text(&name, [x + width - length(&name) / 2.0, y]);
            x += width + 2.0 * LETTER;
        }
        lines
    }

    fn draw_plot(
        &self,
        drawing: &mut Drawing,
        across @ [left, right]: [f64; 2],
        up @ [bottom, top]: [f64; 2],
    ) {
        let [x, y] = [(0, across), (1, up)].map(|(i, pixels)| {
            let values =
                self.series.iter().flat_map(|series| series.paths.iter().flatten()).map(|point| point[i]);
            match self.limits {
                Some(limits) => Axis::between(limits[i], pixels),
                None => Axis::around(values, if i == 0 { 0.0 } else { 0.08 }, pixels),
            }
        });
        let rule =
            |from: Point, to: Point, colour| Shape::Line { points: vec![from, to], width: 1.0, colour };
        for (at, label) in x.ticks() {
            drawing
                .shapes
                .extend([rule([at, top], [at, bottom], GRID), rule([at, bottom], [at, bottom + 6.0], FRAME)]);
            drawing.text(&label, [at, bottom + LINE * 0.75]);
        }
        for (at, label) in y.ticks() {
            drawing
                .shapes
                .extend([rule([left, at], [right, at], GRID), rule([left - 6.0, at], [left, at], FRAME)]);
            drawing.text(&label, [left - 10.0 - length(&label) / 2.0, at]);
        }
        drawing.text(self.labels[0], [left.midpoint(right), bottom + LINE * 1.75]);
        let centre = [left - MARGINS[0] + LINE * 0.75, top.midpoint(bottom)];
        drawing.shapes.push(Shape::Text { text: self.labels[1].into(), centre, is_upright: true });

        for &Series { colour, mark, ref paths, .. } in &self.series {
            for path in paths.iter().filter(|path| !path.is_empty()) {
                let mut points =
                    Vec::from_iter(path.iter().map(|point| [x.pixel(point[0]), y.pixel(point[1])]));
                let ([x, y], mut width) = (points[0], mark.width());
                // A path that is too short to see becomes a square.
                if mark != Mark::Area && points.iter().all(|point| (point[0] - x).hypot(point[1] - y) < 8.0) {
                    (points, width) = (vec![[x - 4.0, y], [x + 4.0, y]], 8.0);
                }
                drawing.shapes.push(match mark {
                    Mark::Area => Shape::Area { points, colour },
                    _ => Shape::Line { points, width, colour },
                });
            }
        }
    }
}

impl Mark {
    fn width(self) -> f64 {
        if self == Self::Bar { 6.0 } else { 2.5 }
    }
}

fn length(text: &str) -> f64 {
    text.chars().count() as f64 * LETTER
}

/// A text that ends in dots if it would be wider than this.
fn shortened(text: &str, width: f64) -> String {
    match length(text) <= width {
        true => text.into(),
        false => text.chars().take((width / LETTER) as usize - 3).chain("...".chars()).collect(),
    }
}
