//! The geometry of shapes. Everything follows from where an outline crosses a grid line.

use std::f64::consts::TAU;

/// x and y, in metres.
pub type Point = [f64; 2];

#[derive(Clone, Debug)]
pub enum Outline {
    Circle {
        centre: Point,
        radius: f64,
    },
    /// Corners in either order. Where sides cross, the even-odd rule decides.
    Polygon(Vec<Point>),
}

/// Where an outline meets a line along one axis.
#[derive(Clone, Copy)]
pub struct Crossing {
    /// The coordinate along the line.
    pub at: f64,
    /// The cosine between the line and the outline's normal, from 0 to 1.
    pub cosine: f64,
    /// Which of a polygon's sides it is on, if that slants.
    pub slanting_side: Option<usize>,
}

/// One side of a polygon, or a whole circle.
pub struct Stretch {
    pub length: f64,
    /// Points spread along it, each with a unit normal.
    pub samples: [(Point, Point); 9],
}

impl Outline {
    pub fn rectangle([x0, y0, x1, y1]: [f64; 4]) -> Self {
        Self::Polygon(vec![[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    }

    /// The least and the greatest coordinate on an axis.
    pub fn span(&self, axis: usize) -> [f64; 2] {
        match self {
            Self::Circle { centre, radius } => [centre[axis] - radius, centre[axis] + radius],
            Self::Polygon(corners) => (corners.iter())
                .fold([f64::MAX, f64::MIN], |[low, high], p| [low.min(p[axis]), high.max(p[axis])]),
        }
    }

    /// The crossings of the line along `axis` whose other coordinate is `level`, in order. The line
    /// is inside from the first to the second, from the third to the fourth, and so on.
    pub fn crossings(&self, axis: usize, level: f64) -> Vec<Crossing> {
        let other = 1 - axis;
        let mut crossings = Vec::new();
        match self {
            Self::Circle { centre, radius } => {
                let half = (radius.powi(2) - (level - centre[other]).powi(2)).sqrt();
                if half > 0.0 {
                    let crossing = |offset| Crossing {
                        at: centre[axis] + offset,
                        cosine: half / radius,
                        slanting_side: None,
                    };
                    crossings.extend([-half, half].map(crossing));
                }
            }
            Self::Polygon(corners) => {
                let crosses =
                    |(_, (a, b)): &(usize, (Point, Point))| (a[other] <= level) != (b[other] <= level);
                for (side, (a, b)) in sides(corners).enumerate().filter(crosses) {
                    let slope = (b[axis] - a[axis]) / (b[other] - a[other]);
                    let at = a[axis] + slope * (level - a[other]);
                    crossings.push(Crossing {
                        at,
                        cosine: slope.hypot(1.0).recip(),
                        slanting_side: (slope != 0.0).then_some(side),
                    });
                }
                crossings.sort_by(|a, b| a.at.total_cmp(&b.at));
            }
        }
        crossings
    }

    pub fn contains(&self, [x, y]: Point) -> bool {
        self.crossings(0, y).partition_point(|crossing| crossing.at <= x) % 2 == 1
    }

    /// The length of one of a polygon's sides.
    pub fn side_m(&self, side: usize) -> f64 {
        let Self::Polygon(corners) = self else { return 0.0 };
        let (a, b) = (corners[side], corners[(side + 1) % corners.len()]);
        (b[0] - a[0]).hypot(b[1] - a[1])
    }

    pub fn stretches(&self) -> Vec<Stretch> {
        fn stretch(length: f64, sample: impl Fn(f64) -> (Point, Point)) -> Stretch {
            Stretch { length, samples: std::array::from_fn(|i| sample((i as f64 + 0.5) / 9.0)) }
        }
        match self {
            &Self::Circle { centre: [x, y], radius } => vec![stretch(TAU * radius, |share| {
                let (sin, cos) = (TAU * share).sin_cos();
                ([x + radius * cos, y + radius * sin], [cos, sin])
            })],
            Self::Polygon(corners) => sides(corners)
                .map(|(a, b)| {
                    let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
                    let length = dx.hypot(dy);
                    stretch(length, |share| {
                        ([a[0] + share * dx, a[1] + share * dy], [dy / length, -dx / length])
                    })
                })
                .collect(),
        }
    }
}

fn sides(corners: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// A point as a message shows it, without the noise of rounding.
pub fn show(point: Point) -> String {
    let [x, y] = point.map(|metres| metres as f32);
    format!("({x}, {y})")
}
