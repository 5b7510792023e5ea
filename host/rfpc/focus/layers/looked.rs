//! Finds the truth of the pixels of a file, each of which stands for a square of the image's.

use super::tally::{GroundTally, SeenTally};
use super::truth::{Patch, Receiver, Terrain};
use crate::rfpc::earth::Frame;
use crate::rfpc::focus::focuser::Focuser;
use crate::rfpc::focus::grid::{Sites, Surface};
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
                Receiver::new(
                    focuser.apertures[number].task,
                    focuser.channel(number),
                    number,
                    task.traced().collect(),
                ),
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
            for place in places {
                let patch = Patch::at(&self.terrains, place);
                let position = match (&patch, self.sites.grid.surface()) {
                    (Some(patch), _) => patch.position,
                    (None, Surface::Plane(height_m)) => place.extend(height_m),
                    (None, _) => continue,
                };
                if let Some(patch) = &patch {
                    ground.add(
                        self.frame.map_or(f64::NAN, |frame| frame.geodetic(position).height_m),
                        patch.class,
                    );
                }
                for (receiver, own) in &self.receivers {
                    let Some(sight) = receiver.sight(position) else { continue };
                    let object = receiver.object(&sight, patch.as_ref());
                    let seen = patch
                        .as_ref()
                        .map(|patch| (receiver.see(patch, &sight, object.is_some()), patch.class));
                    for (band, classes) in own {
                        bands[*band].add_object(object);
                        seen.iter()
                            .for_each(|(seen, class)| bands[*band].add(seen, seen.sigma0(classes, *class)));
                    }
                }
            }
        }
        ground.values()
    }
}
