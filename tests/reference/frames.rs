//! The operations on a frame, a pixel and a channel at a time, from their formulas.

/// Rows of BGRA pixels.
pub type Image = Vec<Vec<[u8; 4]>>;

fn image(width: usize, height: usize, channel: impl Fn(usize, usize, usize) -> u8) -> Image {
    (0..height).map(|y| (0..width).map(|x| [0, 1, 2, 3].map(|c| channel(x, y, c))).collect()).collect()
}

/// Applies an operation, spelt as for `--op`.
pub fn apply(from: &Image, op: &str) -> Image {
    let (width, height) = (from[0].len(), from.len());
    let mut words = op.split(['=', ':', 'x']);
    let name = words.next().unwrap();
    let numbers: Vec<usize> = words.map(|word| word.parse().unwrap()).collect();
    match (name, &numbers[..]) {
        ("crop", &[w, h, left, top]) => image(w, h, |x, y, c| from[top + y][left + x][c]),
        ("hflip", []) => image(width, height, |x, y, c| from[y][width - 1 - x][c]),
        ("vflip", []) => image(width, height, |x, y, c| from[height - 1 - y][x][c]),
        ("rotate", [90]) => image(height, width, |x, y, c| from[height - 1 - x][y][c]),
        ("rotate", [degrees]) => apply(&apply(from, "rotate=90"), &format!("rotate={}", degrees - 90)),
        ("negate", []) => {
            image(width, height, |x, y, c| if c < 3 { 255 - from[y][x][c] } else { from[y][x][c] })
        }
        ("resize", &[w, h]) => {
            image(w, h, |x, y, c| weigh(from, &bilinear(x, width, w), &bilinear(y, height, h), c))
        }
        ("blur", &[side]) => image(width, height, |x, y, c| {
            weigh(from, &binomial(x, width, side), &binomial(y, height, side), c)
        }),
        _ => panic!("no operation {op}"),
    }
}

/// A weighted mean of one channel, with halves rounded up. It is exact in f64.
fn weigh(from: &Image, columns: &[(usize, f64)], rows: &[(usize, f64)], channel: usize) -> u8 {
    let mut sum = 0.0;
    for (y, down) in rows {
        for (x, across) in columns {
            sum += down * across * f64::from(from[*y][*x][channel]);
        }
    }
    (sum + 0.5).floor() as u8
}

fn bilinear(i: usize, from: usize, to: usize) -> [(usize, f64); 2] {
    let position = ((1.0 / (to as f64 / from as f64)) * (i as f64 + 0.5) - 0.5).clamp(0.0, (from - 1) as f64);
    let share = (position.fract() * 256.0).round_ties_even() / 256.0;
    [(position.floor() as usize, 1.0 - share), (position.ceil() as usize, share)]
}

fn binomial(i: usize, len: usize, side: usize) -> Vec<(usize, f64)> {
    let weights: &[f64] = if side == 3 { &[0.25, 0.5, 0.25] } else { &[0.0625, 0.25, 0.375, 0.25, 0.0625] };
    let period = (2 * len as i64 - 2).max(1);
    let mirrored = |k: usize| {
        let phase = (i as i64 + k as i64 - side as i64 / 2).rem_euclid(period);
        phase.min(period - phase) as usize
    };
    weights.iter().enumerate().map(|(k, &weight)| (mirrored(k), weight)).collect()
}

/// The bytes of a frame in `format`, with `padding` after each row.
pub fn encode(image: &Image, format: &str, padding: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for row in image {
        for &[b, g, r, a] in row {
            match format {
                "bgra" => bytes.extend([b, g, r, a]),
                "rgba" => bytes.extend([r, g, b, a]),
                "rgb24" => bytes.extend([r, g, b]),
                "gray" => {
                    bytes.push(((3735 * b as u32 + 19235 * g as u32 + 9798 * r as u32 + 16384) >> 15) as u8)
                }
                _ => panic!("no format {format}"),
            }
        }
        bytes.extend(padding);
    }
    bytes
}
