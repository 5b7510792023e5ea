//! An image that is held as a bare array, on the card that formed it, and is written or compared later.

use super::calibration::Calibration;
use super::focuser::Focuser;
use super::formation::Formation;
use super::grid::Grid;
use super::image::Image;
use super::map::Map;
use super::slc::Slc;
use crate::cuda::{Resident, Stream};
use crate::error::require;
use crate::memory::zeros;
use crate::rfpc::array::ComplexArray;
use crate::{Complex32, Monitor, Result};
use rayon::prelude::*;

impl Focuser<'_> {
    /// Forms an image with the [`shape`](Self::shape) of a .npy. It stays on the card that formed it, if that can spare the
    /// memory. The monitor's progress counts the pulses of all the channels.
    pub fn array(
        &self,
        grid: &Grid,
        calibration: Option<Calibration>,
        monitor: &Monitor,
    ) -> Result<(ComplexArray, Formation)> {
        let (bytes, card) =
            (self.channels().len() * self.image_len(grid)? * size_of::<Complex32>(), self.backend.card());
        let Some((device, all)) =
            card.zip(card.map(|card| Resident::for_result(card, bytes)).transpose()?.flatten())
        else {
            return self
                .on_host(grid, calibration, monitor)
                .map(|(pixels, formation)| (pixels.into(), formation));
        };
        // SAFETY: nothing else has the new memory yet.
        let mut images = unsafe { all.view_mut(device) };
        let formation = if calibration.is_none() && self.settings.verified_pixels == 0 {
            self.form_on_card(&grid.pixels(self.task)?, device, images, monitor)?
        } else {
            // Calibrating and verifying are the host's work.
            let (pixels, formation) = self.on_host(grid, calibration, monitor)?;
            images.upload(&Stream::new(device)?, &pixels).map(|()| formation)?
        };
        Ok((ComplexArray::Card(all), formation))
    }

    fn on_host(
        &self,
        grid: &Grid,
        calibration: Option<Calibration>,
        monitor: &Monitor,
    ) -> Result<(Vec<Complex32>, Formation)> {
        if calibration.is_none() {
            return self.image(grid, monitor).map(|Image { pixels, formation, .. }| (pixels, formation));
        }
        let (sites, mut pixels) =
            (grid.sites(self.task)?, zeros(self.channels().len() * self.image_len(grid)?)?);
        let (formation, _) =
            self.form_calibrated(&sites.pixels(), &sites, calibration, monitor, &mut |strip| {
                strip.copy_to(&mut pixels, grid.columns());
                Ok(())
            })?;
        Ok((pixels, formation))
    }

    /// Refuses pixels that [`Self::array`] would not give now, since their echo or they themselves have been changed.
    pub(super) fn check_unchanged(
        &self,
        grid: &Grid,
        calibration: Option<Calibration>,
        pixels: &[Complex32],
        monitor: &Monitor,
    ) -> Result<()> {
        let (again, _) = self.on_host(grid, calibration, monitor)?;
        let power = |pixel: Complex32| f64::from(pixel.re).powi(2) + f64::from(pixel.im).powi(2);
        let change: f64 = again.par_iter().zip(pixels).map(|(now, then)| power(now - then)).sum();
        require!(
            change <= (2.0 * self.settings.tolerance).powi(2) * again.into_par_iter().map(power).sum::<f64>(),
            "this file is focused afresh from the echo, and that or the image has been changed since: focus it again"
        );
        Ok(())
    }

    /// The pixels that [`Self::array`] gave for this grid, for [`interfere`](super::interfere). They know their place on a map if the grid fits one.
    pub fn slc<'p>(&self, grid: &Grid, pixels: &'p [Complex32]) -> Result<Slc<'p>> {
        let map = Map::of(grid, self.task).ok().filter(|map| !map.sites.is_moved());
        Ok(Slc::of_shape(pixels, &self.shape(grid))?.at(map.map(|map| map.place)))
    }
}
