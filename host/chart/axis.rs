//! A linear axis, with ticks at round numbers.

/// An axis has at most one more tick than this.
const MOST_STEPS: f64 = 7.0;

/// An axis about some values spans at least this share of their size, so that a flat curve looks flat.
const LEAST_SPAN: f64 = 0.02;

pub struct Axis {
    ends: [f64; 2],
    /// Where those are drawn.
    pixels: [f64; 2],
}

impl Axis {
    /// From one value to another, or about them if they are the same.
    pub fn between([first, last]: [f64; 2], pixels: [f64; 2]) -> Self {
        let spread = if first == last { first.abs().max(1.0) * LEAST_SPAN } else { 0.0 };
        Self { ends: [first.min(last) - spread, first.max(last) + spread], pixels }
    }

    /// From the least of some values to the greatest. With a margin, it reaches that share of their span further.
    pub fn around(values: impl Iterator<Item = f64>, margin: f64, pixels: [f64; 2]) -> Self {
        let [low, high] =
            values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], v| [low.min(v), high.max(v)]);
        let short = if margin > 0.0 { (LEAST_SPAN * high.abs() - (high - low)) / 2.0 } else { 0.0 };
        let more = short.max(margin * (high - low));
        Self::between([low - more, high + more], pixels)
    }

    /// Where a value is drawn. One beyond an end is drawn at that end.
    pub fn pixel(&self, value: f64) -> f64 {
        let ([low, high], [from, to]) = (self.ends, self.pixels);
        from + (to - from) * ((value - low) / (high - low)).clamp(0.0, 1.0)
    }

    /// The multiples of 1, 2 or 5 times a power of ten, each with its pixel and its text.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let [low, high] = self.ends;
        let least = (high - low) / MOST_STEPS;
        let decade = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|k| k * decade)
            .find(|&step| step >= least)
            .unwrap_or(10.0 * decade);
        let places = (-(step.log10() + 1e-9).floor()).max(0.0) as usize;
        let values = (0..=MOST_STEPS as usize).map(move |i| ((low / step).ceil() + i as f64) * step);
        values
            .take_while(move |&value| value <= high)
            .map(move |value| (self.pixel(value), format!("{value:.places$}")))
    }
}
