//! Finds the truth of the pixels of a file, each of which stands for a square of the image's.

use super::tally::{GroundTally, SeenTally};
use super::truth::{Patch, Receiver, Terrain};
use crate::rfpc::earth::Frame;
use crate::rfpc::focus::focuser::Focuser;
use crate::rfpc::focus::grid::Sites;
use crate::rfpc::model::Classes;

/// An image's ground, in squares of pixels.
pub struct Looked<'a> {
    sites: &'a Sites<'a>,
    looks: usize,
    frame: Option<Frame>,
    terrains: Vec<Terrain<'a>>,
    /// Each receiver, with the bands that have it and their backscatter.
    receivers: Vec<(Receiver<'a>, Vec<(usize, Classes)>)>,
}

impl<'a> Looked<'a> {
    pub fn new(focuser: &'a Focuser, sites: &'a Sites<'a>, looks: usize) -> Self {
        let (task, first) = (focuser.task, focuser.channels().start);
        let receiver = |bands: Vec<usize>| {
            let (number, classes) = (first + bands[0], |band| (band, task.channel(first + band).classes));
            (
                Receiver::new(focuser.apertures[number].task, focuser.channel(number), number),
                bands.into_iter().map(classes).collect(),
            )
        };
        let receivers = focuser.receivers().into_iter().map(receiver).collect();
        let terrains = task.grounds().map(|ground| (ground, ground.layover())).collect();
        Self { sites, looks, frame: task.frame, terrains, receivers }
    }

    /// Adds the square in a column and a row to the tally of each band, and returns its height and its class.
    pub fn tally(
        &self,
        [column, row]: [usize; 2],
        ground: &mut GroundTally,
        bands: &mut [SeenTally],
    ) -> (f32, i32) {
        let side = |square: usize, count: usize| square * self.looks..count.min((square + 1) * self.looks);
        ground.clear();
        for row in side(row, self.sites.grid.rows()) {
            let places = side(column, self.sites.grid.columns()).map(|column| self.sites.place(column, row));
            for patch in places.filter_map(|place| Patch::at(&self.terrains, place)) {
                ground.add(
                    self.frame.map_or(f64::NAN, |frame| frame.geodetic(patch.position).height_m),
                    patch.class,
                );
                for (seen, own) in
                    self.receivers.iter().filter_map(|(receiver, own)| Some((receiver.see(&patch)?, own)))
                {
                    own.iter().for_each(|(band, classes)| {
                        bands[*band].add(&seen, seen.sigma0(classes, patch.class))
                    });
                }
            }
        }
        ground.values()
    }
}
