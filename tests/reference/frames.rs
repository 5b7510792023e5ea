//! The operations on a frame, a sample at a time, from their formulas.

/// Rows of one channel.
type Channel = Vec<Vec<u8>>;

/// R, G, B and perhaps alpha; or Y, and perhaps U and V. The format has ffmpeg's name.
#[derive(Clone)]
pub struct Frame {
    format: String,
    channels: Vec<Channel>,
}

/// The channels in each of a format's planes, in the order of their bytes.
fn planes(format: &str) -> &'static [&'static [usize]] {
    match format {
        "bgra" => &[&[2, 1, 0, 3]],
        "rgba" => &[&[0, 1, 2, 3]],
        "rgb24" => &[&[0, 1, 2]],
        "gray" => &[&[0]],
        "nv12" => &[&[0], &[1, 2]],
        "yuv420p" | "yuv422p" | "yuv444p" => &[&[0], &[1], &[2]],
        _ => panic!("no format {format}"),
    }
}

/// The columns and the rows that share a sample of a channel.
fn steps(format: &str, channel: usize) -> (usize, usize) {
    match (format, channel) {
        ("yuv420p" | "nv12", 1..) => (2, 2),
        ("yuv422p", 1..) => (2, 1),
        _ => (1, 1),
    }
}

fn channel(width: usize, height: usize, mut sample: impl FnMut(usize, usize) -> u8) -> Channel {
    (0..height).map(|y| (0..width).map(|x| sample(x, y)).collect()).collect()
}

impl Frame {
    /// `sample(x, y, channel)` is asked at the top left pixel of those that share it.
    pub fn new(
        format: &str,
        width: usize,
        height: usize,
        mut sample: impl FnMut(usize, usize, usize) -> u8,
    ) -> Self {
        let channels = (0..planes(format).concat().len()).map(|c| {
            let (across, down) = steps(format, c);
            channel(width.div_ceil(across), height.div_ceil(down), |x, y| sample(x * across, y * down, c))
        });
        Self { format: format.into(), channels: channels.collect() }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.channels[0][0].len(), self.channels[0].len())
    }

    /// Applies an operation, spelt as for `--op`.
    pub fn apply(&self, op: &str) -> Self {
        let channels = self.channels.iter().enumerate().map(|(c, from)| match (op, c) {
            ("negate", 3) => from.clone(),
            _ => apply(from, op, steps(&self.format, c)),
        });
        Self { format: self.format.clone(), channels: channels.collect() }.fitted()
    }

    /// Resizes any chroma whose size does not suit the format.
    fn fitted(mut self) -> Self {
        let (width, height) = self.size();
        for (c, channel) in self.channels.iter_mut().enumerate() {
            *channel = apply(channel, &format!("resize={width}x{height}"), steps(&self.format, c));
        }
        self
    }

    /// The frame in another format, by the integer formulas of OpenCV for BT.601 in limited range.
    pub fn converted(&self, format: &str) -> Self {
        let is_yuv = |format| planes(format).len() > 1;
        if is_yuv(&self.format) && is_yuv(format) {
            return Self { format: format.into(), ..self.clone() }.fitted();
        }
        let (width, height) = self.size();
        Self::new(format, width, height, |x, y, c| {
            let at = |c: usize| {
                let (across, down) = steps(&self.format, c);
                self.channels.get(c).map_or(255, |channel| i32::from(channel[y / down][x / across]))
            };
            let dot = |weights: [i32; 3], pixel: [i32; 3]| (0..3).map(|i| weights[i] * pixel[i]).sum::<i32>();
            let fixed = |weights, pixel| (dot(weights, pixel) + (1 << 19)) >> 20;
            let pixel = [0, 1, 2].map(at);
            let value = match (self.format.as_str(), format, c) {
                (_, _, 3) => at(3),
                ("gray", to, 0) if is_yuv(to) => (16.0 + f64::from(at(0)) * 219.0 / 255.0).round() as i32,
                ("gray", to, _) if is_yuv(to) => 128,
                ("gray", _, _) => at(0),
                (from, "gray", _) if is_yuv(from) => (f64::from(at(0) - 16) * 255.0 / 219.0).round() as i32,
                (from, _, _) if is_yuv(from) => {
                    let [u, v] = [[0, 1673527], [-409993, -852492], [2116026, 0]][c];
                    fixed([1220542, u, v], [(at(0) - 16).max(0), at(1) - 128, at(2) - 128])
                }
                (_, "gray", _) => (dot([9798, 19235, 3735], pixel) + 16384) >> 15,
                (_, to, 0) if is_yuv(to) => 16 + fixed([269484, 528482, 102760], pixel),
                (_, to, 1) if is_yuv(to) => 128 + fixed([-155188, -305135, 460324], pixel),
                (_, to, _) if is_yuv(to) => 128 + fixed([460324, -385875, -74448], pixel),
                _ => at(c),
            };
            value.clamp(0, 255) as u8
        })
    }

    /// The pitch of the first plane, with so many bytes of padding.
    pub fn pitch(&self, padding: usize) -> usize {
        self.size().0 * planes(&self.format)[0].len() + padding
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.padded(0, 0)
    }

    /// Its bytes, with `padding` bytes of `filler` after each row of the first plane, and the other planes to
    /// match.
    pub fn padded(&self, padding: usize, filler: u8) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &plane in planes(&self.format) {
            let is_half = plane.len() == 1 && steps(&self.format, plane[0]).0 == 2;
            let pitch = self.pitch(padding).div_ceil(if is_half { 2 } else { 1 });
            for (y, row) in self.channels[plane[0]].iter().enumerate() {
                let end = bytes.len() + pitch;
                bytes.extend((0..row.len()).flat_map(|x| plane.iter().map(move |&c| self.channels[c][y][x])));
                bytes.resize(end.max(bytes.len()), filler);
            }
        }
        bytes
    }
}

/// An operation on a channel that has a sample for every `across` columns and `down` rows of the frame.
fn apply(from: &Channel, op: &str, (across, down): (usize, usize)) -> Channel {
    let (width, height) = (from[0].len(), from.len());
    let mut words = op.trim_end_matches(":area").split(['=', ':', 'x']);
    let name = words.next().unwrap();
    let numbers: Vec<usize> = words.map(|word| word.parse().unwrap()).collect();
    match (name, &numbers[..]) {
        ("crop", &[w, h, left, top]) => {
            channel(w.div_ceil(across), h.div_ceil(down), |x, y| from[top / down + y][left / across + x])
        }
        ("hflip", []) => channel(width, height, |x, y| from[y][width - 1 - x]),
        ("vflip", []) => channel(width, height, |x, y| from[height - 1 - y][x]),
        ("rotate", [90]) => channel(height, width, |x, y| from[height - 1 - x][y]),
        ("rotate", [degrees]) => {
            apply(&apply(from, "rotate=90", (1, 1)), &format!("rotate={}", degrees - 90), (1, 1))
        }
        ("negate", []) => channel(width, height, |x, y| 255 - from[y][x]),
        ("resize", &[w, h]) => match (w.div_ceil(across), h.div_ceil(down)) {
            (w, h) if op.ends_with(":area") => shrink(from, w, h),
            (w, h) => channel(w, h, |x, y| weigh(from, &bilinear(x, width, w), &bilinear(y, height, h))),
        },
        ("blur", &[side]) => {
            channel(width, height, |x, y| weigh(from, &binomial(x, width, side), &binomial(y, height, side)))
        }
        _ => panic!("no operation {op}"),
    }
}

/// A weighted mean, with halves rounded up. It is exact in f64.
fn weigh(from: &Channel, columns: &[(usize, f64)], rows: &[(usize, f64)]) -> u8 {
    let mut sum = 0.0;
    for (y, down) in rows {
        for (x, across) in columns {
            sum += down * across * f64::from(from[*y][*x]);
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

/// The area filter, rounded as OpenCV rounds it.
fn shrink(from: &Channel, width: usize, height: usize) -> Channel {
    let [across, down] =
        [(from[0].len(), width), (from.len(), height)].map(|(from, to)| 1.0 / (to as f64 / from as f64));
    channel(width, height, |x, y| {
        let (columns, rows) = (overlaps(x, across, from[0].len()), overlaps(y, down, from.len()));
        let mean = if across.fract() == 0.0 && down.fract() == 0.0 {
            let sum: u32 = rows
                .iter()
                .flat_map(|&(y, _)| columns.iter().map(move |&(x, _)| u32::from(from[y][x])))
                .sum();
            let mean = sum as f32 * (1.0 / (across * down) as f32);
            if (across, down) == (2.0, 2.0) { mean.round() } else { mean }
        } else {
            let row = |y: usize| columns.iter().map(|&(x, share)| share * f32::from(from[y][x])).sum::<f32>();
            rows.iter().map(|&(y, share)| share * row(y)).sum()
        };
        mean.round_ties_even() as u8
    })
}

/// The samples that lie under the `i`th stretch of `scale` of them, and each one's share of it.
fn overlaps(i: usize, scale: f64, len: usize) -> Vec<(usize, f32)> {
    let start = i as f64 * scale;
    let lengths =
        (start as usize..len).map(|k| (k, (start + scale).min(k as f64 + 1.0) - start.max(k as f64)));
    let lengths = lengths.take_while(|&(_, length)| length >= 0.0).filter(|&(_, length)| length > 1e-3);
    lengths.map(|(k, length)| (k, (length / scale.min(len as f64 - start)) as f32)).collect()
}
