//! Working tasks to start from, with all the files that they name.

mod farm;
mod island;
mod raster;
mod ship;
mod solids;
mod tables;
mod town;

pub(super) use raster::CENTRE;

use super::model::Task;
use crate::error::require;
use crate::files::Output;
use crate::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

/// A working task to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Starter {
    /// Five reflectors, seen from an aircraft
    Points,
    /// A made-up island, seen from an aircraft
    Airborne,
    /// The same island, seen from a satellite
    Orbit,
    /// Fringes of height, from two satellites side by side
    Interferometry,
    /// Fringes of sinking ground, and lost coherence, from two passes
    Subsidence,
    /// Vehicles on a road, seen by two receivers along the track
    MovingTargets,
    /// An airliner that turns before a radar that stands still
    Isar,
    /// Fields and reflectors in four polarisations
    Polarimetry,
    /// An image that a swaying track blurs, and the true track restores
    MotionErrors,
    /// The island, seen by a receiver far from the transmitter
    Bistatic,
    /// Raw chirps of the island, from an L-band satellite
    LBand,
    /// Dechirped sweeps of fields, from a drone
    Fmcw,
    /// Houses and a tower on terrain, with their double bounces, layover and shadows
    Town,
    /// A ship's mesh that turns on the sea, before a radar that stands still
    Ship,
}

impl Starter {
    /// Writes the task and the files that it names into a folder, which need not exist, and returns
    /// their paths. The first is `task.json`. It overwrites no file that has other contents.
    pub fn write(self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let folder = folder.as_ref();
        let files: Vec<_> =
            self.files().into_iter().map(|(name, bytes)| (folder.join(name), bytes)).collect();
        for (path, bytes) in &files {
            let is_free = path.symlink_metadata().is_err()
                || (path.is_file() && fs::read(path).is_ok_and(|old| old == *bytes));
            require!(
                is_free,
                "{} is there already: name another folder, as `radiant init points new`",
                path.display()
            );
        }
        fs::create_dir_all(folder).map_err(Error::write(folder))?;
        let write = |(path, bytes): (PathBuf, Vec<u8>)| {
            let mut output = Output::create(&path)?;
            output.write(&bytes)?;
            output.finish().map(|()| path)
        };
        files.into_iter().map(write).collect()
    }

    /// The name and the contents of each file. The task is the first.
    fn files(self) -> Vec<(&'static str, Vec<u8>)> {
        let one = |name, text: &str| vec![(name, Vec::from(text))];
        let two = |names: [_; 2], contents: [_; 2]| Vec::from_iter(names.into_iter().zip(contents));
        let island = || two(["island.tif", "island-cover.tif"], island::heights_and_cover());
        let farm = || two(["farm.tif", "farm-cover.tif"], farm::heights_and_cover());
        let (task, others) = match self {
            Self::Points => (include_str!("points.json"), vec![]),
            Self::Airborne => (include_str!("airborne.json"), vec![island()]),
            Self::Orbit => {
                (include_str!("orbit.json"), vec![island(), one("orbit.csv", &tables::state_vectors())])
            }
            Self::Interferometry => (include_str!("interferometry.json"), vec![island()]),
            Self::Subsidence => {
                let later = one("later.json", include_str!("subsidence-later.json"));
                let changes = two(["bowl.tif", "coherence.tif"], island::bowl_and_coherence());
                (include_str!("subsidence.json"), vec![later, island(), changes])
            }
            Self::MovingTargets => (include_str!("moving-targets.json"), vec![farm()]),
            Self::Isar => {
                let circling = one("circling.json", include_str!("isar-circling.json"));
                (include_str!("isar.json"), vec![circling, one("airliner.csv", &tables::airliner())])
            }
            Self::Polarimetry => (include_str!("polarimetry.json"), vec![farm()]),
            Self::MotionErrors => {
                let true_track = one("true-track.json", include_str!("motion-errors-true-track.json"));
                (include_str!("motion-errors.json"), vec![true_track, farm()])
            }
            Self::Bistatic => (include_str!("bistatic.json"), vec![island()]),
            Self::LBand => (include_str!("l-band.json"), vec![island()]),
            Self::Fmcw => (include_str!("fmcw.json"), vec![farm()]),
            Self::Town => {
                let meshes = [
                    ("house.obj", town::house()),
                    ("tower.obj", town::tower()),
                    ("houses.csv", town::houses()),
                ];
                let meshes = meshes.into_iter().map(|(name, text)| (name, text.into())).collect();
                (include_str!("town.json"), vec![vec![("ground.tif", town::heights())], meshes])
            }
            Self::Ship => {
                let circling = one("circling.json", include_str!("ship-circling.json"));
                (include_str!("ship.json"), vec![circling, one("ship.obj", &ship::ship())])
            }
        };
        let first = [one("task.json", task), one("task.schema.json", &Task::schema())];
        first.into_iter().chain(others).flatten().collect()
    }
}
