//! Joins the truth of the pixels that are averaged into one.

use super::truth::Seen;
use crate::rfpc::focus::geotiff::Sample;

/// The bits of the mask.
const SHADOW: u8 = 1;
const LAYOVER: u8 = 2;

impl Sample for u8 {
    const FORMAT: u16 = 1;
    const NODATA: Self = u8::MAX;
    const NODATA_TEXT: &str = "255";
}

/// The ground of some pixels.
#[derive(Clone, Default)]
pub struct GroundTally {
    count: f64,
    heights_m: f64,
    /// How many have each class, with -1 for none. They are in the order in which they were met.
    classes: Vec<(i32, u32)>,
}

impl GroundTally {
    /// Forgets the pixels, and keeps the memory.
    pub fn clear(&mut self) {
        (self.count, self.heights_m) = (0.0, 0.0);
        self.classes.clear();
    }

    pub fn add(&mut self, height_m: f64, class: Option<u32>) {
        (self.count, self.heights_m) = (self.count + 1.0, self.heights_m + height_m);
        let class = class.map_or(Sample::NODATA, |class| class as i32);
        match self.classes.iter_mut().find(|(known, _)| *known == class) {
            Some((_, count)) => *count += 1,
            None => self.classes.push((class, 1)),
        }
    }

    /// The mean height, and the commonest class. Of several, that is the lowest.
    pub fn values(&self) -> (f32, i32) {
        let commonest = self.classes.iter().max_by_key(|&&(class, count)| (count, -class));
        ((self.heights_m / self.count) as f32, commonest.map_or(Sample::NODATA, |&(class, _)| class))
    }
}

/// Some pixels as one channel sees them.
#[derive(Clone, Copy, Default)]
pub struct SeenTally {
    count: f64,
    incidences_rad: f64,
    sigma0: f64,
    in_shadow: f64,
    in_layover: f64,
    /// How many have an object's echo, and the highest of those objects' numbers.
    on_objects: f64,
    object: u32,
}

impl SeenTally {
    /// Adds a pixel, and the object whose echo falls on it.
    pub fn add_object(&mut self, object: Option<u32>) {
        self.count += 1.0;
        self.on_objects += f64::from(object.is_some());
        self.object = self.object.max(object.unwrap_or(0));
    }

    /// Adds that pixel's ground.
    pub fn add(&mut self, seen: &Seen, sigma0: f64) {
        self.incidences_rad += seen.incidence_rad;
        self.sigma0 += sigma0;
        self.in_shadow += f64::from(seen.is_in_shadow);
        self.in_layover += f64::from(seen.is_in_layover);
    }

    pub fn incidence_deg(&self) -> f32 {
        (self.incidences_rad / self.count).to_degrees() as f32
    }

    pub fn sigma0(&self) -> f32 {
        (self.sigma0 / self.count) as f32
    }

    /// It is 0 unless at least half of the pixels have an object.
    pub fn object(&self) -> i32 {
        match self.count {
            0.0 => Sample::NODATA,
            count if 2.0 * self.on_objects >= count => self.object as i32,
            _ => 0,
        }
    }

    /// It has each bit that at least half of the pixels have.
    pub fn mask(&self) -> u8 {
        let bit = |bit: u8, count: f64| if 2.0 * count >= self.count { bit } else { 0 };
        if self.count > 0.0 {
            bit(SHADOW, self.in_shadow) | bit(LAYOVER, self.in_layover)
        } else {
            Sample::NODATA
        }
    }
}
