//! The interferogram and the coherence of two complex images A and B on one grid.
//!
//! Each of its pixels stands for a block of the images' pixels, its looks, and is their complex coherence:
//!
//! ```text
//! gamma = sum of A conj(B) / sqrt(sum of |A|^2 * sum of |B|^2)
//! ```
//!
//! Its angle is the interferometric phase, and its magnitude the coherence. `docs/interferometry.md` is the manual.

use super::fringes;
use super::geotiff::{GeoTiff, Header, Sample, is_tif};
use super::grid::MAX_PIXELS;
use super::map::Georeference;
use super::slc::Slc;
use crate::error::require;
use crate::files::{Output, is_among, npy};
use crate::{Error, Monitor, Result};
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The complex coherence of two images, row by row as they are.
#[derive(Clone)]
pub struct Interferogram {
    columns: usize,
    pixels: Vec<Complex32>,
    /// The root of the geometric mean of the two images' mean powers, in each pixel.
    amplitudes: Vec<f32>,
    totals: Totals,
    /// Where its pixels are, if both images said where theirs were.
    place: Option<Georeference>,
    /// No output may replace these.
    inputs: Vec<PathBuf>,
}

/// The sums of the module's formula, and how many terms they have.
#[derive(Clone, Copy, Default)]
struct Block {
    product: Complex64,
    powers: [f64; 2],
    count: f64,
}

/// Sums over the pixels of the images.
#[derive(Clone, Copy, Default)]
struct Totals {
    product: Complex64,
    /// Each pixel adds the coherence of its block.
    coherence: f64,
    count: f64,
    not_finite: u64,
}

/// The interferogram `a conj(b)` over blocks of `looks` rows and columns, which may be smaller at the southern and
/// the eastern edge. The monitor's progress counts the images' rows.
///
/// Two GeoTIFFs must lie on the same map. A pixel that is 0, nodata or not finite in either image is left out, and a block with no other pixel is 0.
///
/// ```
/// use radiant::rfpc::focus::{Slc, interfere};
/// use radiant::{Complex32, Monitor};
///
/// let a: Vec<_> = (0..64).map(|i| Complex32::cis((i * i) as f32)).collect();
/// let b: Vec<_> = a.iter().map(|pixel| pixel * Complex32::cis(-0.5)).collect();
/// let pair = interfere(&Slc::new(&a, 8)?, &Slc::new(&b, 8)?, [4, 4], &Monitor::default())?;
/// assert!((pair.mean_phase_rad() - 0.5).abs() < 1e-6 && pair.mean_coherence() > 0.999);
/// # Ok::<(), radiant::Error>(())
/// ```
pub fn interfere(a: &Slc, b: &Slc, looks: [usize; 2], monitor: &Monitor) -> Result<Interferogram> {
    let ([down, across], [a_name, b_name]) = (looks, [a, b].map(Slc::name));
    require!(down > 0 && across > 0, "the looks ({down} x {across}) must each be at least 1");
    require!(
        (a.rows, a.columns) == (b.rows, b.columns),
        "{a_name} has {} rows of {} pixels, and {b_name} has {} of {}. They must lie on one grid, so focus both with \
         the same extent, spacing and height",
        a.rows,
        a.columns,
        b.rows,
        b.columns
    );
    let places = a.place().zip(b.place());
    if let Some((what, [first, second])) =
        places.and_then(|(own, other)| own.difference(other, [a.columns, a.rows]))
    {
        return Err(Error::Input(format!(
            "{a_name} and {b_name} have different {what}: {first}, and {second}. They must lie on one grid, so focus both \
             with the same extent, spacing, height and origin, which is a task's `origin`, or `--origin` for a file alone"
        )));
    }
    if let Some((first_m, second_m)) = places.and_then(|(own, other)| own.other_terrain(other)) {
        monitor.warn(&format!(
            "{a_name} and {b_name} were focused on terrain with mean heights of {first_m:.2} and {second_m:.2} m. Unless they \
             were cut from different extents, the phase has that difference: focus both on the same DEM and geoid"
        ));
    }
    let (rows, columns) = (a.rows.div_ceil(down), a.columns.div_ceil(across));
    require!(
        rows * columns <= MAX_PIXELS,
        "the interferogram would be {columns} x {rows} pixels, and it may have at most {MAX_PIXELS}; take more looks"
    );

    let progress = monitor.start(a.rows as u64);
    let (mut pixels, mut amplitudes) = (vec![Complex32::ZERO; rows * columns], vec![0.0; rows * columns]);
    let fill_row = |(row, (pixels, amplitudes)): (usize, (&mut [Complex32], &mut [f32]))| {
        let band = row * down..a.rows.min((row * down).saturating_add(down));
        let (blocks, not_finite) = sum_band([a, b], band.clone(), across, monitor)?;
        let mut totals = Totals { not_finite, ..Totals::default() };
        for (x, &Block { product, powers, count }) in
            blocks.iter().enumerate().filter(|(_, block)| block.count > 0.0)
        {
            let power = powers[0].sqrt() * powers[1].sqrt();
            let gamma = product / power;
            (pixels[x], amplitudes[x]) =
                (Complex32::new(gamma.re as f32, gamma.im as f32), (power / count).sqrt() as f32);
            totals = totals.plus(Totals {
                product,
                coherence: count * gamma.norm().min(1.0),
                count,
                not_finite: 0,
            });
        }
        progress.add(band.len() as f64);
        Ok(totals)
    };
    let of_rows =
        pixels.par_chunks_mut(columns).zip(amplitudes.par_chunks_mut(columns)).enumerate().map(fill_row);
    let totals = of_rows.collect::<Result<Vec<_>>>()?.into_iter().fold(Totals::default(), Totals::plus);

    require!(
        totals.count > 0.0,
        "every pixel is 0 or not finite in {a_name} or in {b_name}, so there is no phase"
    );
    if totals.not_finite > 0 {
        monitor.warn(&format!(
            "pixels that are not finite in one image or both are left out: {}",
            totals.not_finite
        ));
    }
    if looks == [1, 1] {
        monitor.warn("with one look the coherence is always 1; take more looks to estimate it");
    }
    let inputs = [a, b].into_iter().filter_map(Slc::path).map(Into::into).collect();
    let place = places.map(|(place, _)| place.in_blocks([across, down]));
    Ok(Interferogram { columns, pixels, amplitudes, totals, place, inputs })
}

/// The blocks of some rows, each `across` pixels wide, and how many of their pixels are not finite.
fn sum_band(
    images: [&Slc; 2],
    rows: Range<usize>,
    across: usize,
    monitor: &Monitor,
) -> Result<(Vec<Block>, u64)> {
    let columns = images[0].columns;
    let (mut blocks, mut not_finite) = (vec![Block::default(); columns.div_ceil(across)], 0);
    let [mut a, mut b] = [(); 2].map(|()| vec![Complex32::ZERO; columns]);
    for row in rows {
        monitor.check()?;
        images[0].read(row, &mut a)?;
        images[1].read(row, &mut b)?;
        for (block, (a, b)) in blocks.iter_mut().zip(a.chunks(across).zip(b.chunks(across))) {
            for pair in a.iter().zip(b) {
                // The power of an image from orbit is too small for f32.
                let [a, b] = [pair.0, pair.1].map(|pixel| Complex64::new(pixel.re.into(), pixel.im.into()));
                if !(a.is_finite() && b.is_finite()) {
                    not_finite += 1;
                } else if a != Complex64::ZERO && b != Complex64::ZERO {
                    block.product += a * b.conj();
                    block.powers = [block.powers[0] + a.norm_sqr(), block.powers[1] + b.norm_sqr()];
                    block.count += 1.0;
                }
            }
        }
    }
    Ok((blocks, not_finite))
}

impl Totals {
    fn plus(self, other: Self) -> Self {
        Self {
            product: self.product + other.product,
            coherence: self.coherence + other.coherence,
            count: self.count + other.count,
            not_finite: self.not_finite + other.not_finite,
        }
    }
}

impl Interferogram {
    /// Pixels across.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Pixels down.
    pub fn rows(&self) -> usize {
        self.pixels.len() / self.columns
    }

    /// Each pixel's angle is its phase, and its magnitude is its coherence.
    pub fn pixels(&self) -> &[Complex32] {
        &self.pixels
    }

    /// The mean of the coherence, in which a block counts by the number of its pixels that are not left out.
    pub fn mean_coherence(&self) -> f64 {
        self.totals.coherence / self.totals.count
    }

    /// The angle of the sum of `a conj(b)` over the whole images, in which bright pixels count for more.
    pub fn mean_phase_rad(&self) -> f64 {
        self.totals.product.arg()
    }

    /// Writes the pixels as a NumPy array of complex64, with the shape (rows, columns).
    pub fn write_npy(&self, output: Output) -> Result<()> {
        check_not_input(output.path(), &self.inputs)?;
        npy::write(output, &[self.rows(), self.columns], &self.pixels)
    }

    /// Writes a GeoTIFF of float32, whose two bands are the phase in radians and the coherence. Both images must have
    /// been GeoTIFFs.
    pub fn write_tif(&self, output: Output) -> Result<()> {
        let name = output.path().display();
        check_not_input(output.path(), &self.inputs)?;
        require!(
            is_tif(output.path()) || output.path().extension().is_none(),
            "{name}: the name must end in .tif"
        );
        let place = self.place.clone().ok_or_else(|| no_map(output.path()))?;
        let (size, bands) = ([self.columns, self.rows()], vec!["phase".into(), "coherence".into()]);
        let mut file = GeoTiff::create(output, &Header { size, place, bands, quantity: "interferogram" })?;
        file.add(self.rows(), |band, i| match band {
            _ if self.amplitudes[i] == 0.0 => f32::NODATA,
            0 => self.pixels[i].arg(),
            _ => self.pixels[i].norm().min(1.0),
        })?;
        file.finish()
    }

    /// Writes a PNG of the phase in colour, beside the coherence in grey.
    pub fn write_png(&self, output: Output) -> Result<()> {
        check_not_input(output.path(), &self.inputs)?;
        fringes::picture(self.columns, &self.pixels, &self.amplitudes).write_png(output)
    }
}

/// The refusal of a GeoTIFF whose images are not.
pub(crate) fn no_map(path: &Path) -> Error {
    Error::Input(format!(
        "{}: a GeoTIFF needs images that say where their pixels are, and a .npy does not. Focus both to .tif, or use \
         .npy or .png here",
        path.display()
    ))
}

/// Refuses an output that would replace one of the images.
pub(crate) fn check_not_input(path: &Path, images: &[impl AsRef<Path>]) -> Result<()> {
    require!(!is_among(path, images), "{} is one of the images, so it cannot be the output", path.display());
    Ok(())
}
