//! Gives a file's antennas the axes and the beams from which the processed beam is chosen, as it is for any task.
//!
//! | What the file has | The boresight | The beam's width |
//! |---|---|---|
//! | An antenna whose gain falls by half | Its own | Its own |
//! | A centre of dwell (COD) that moves over the image area | To where the COD is the pulse's time | The dwell at the area's centre |
//! | A fixed SRP, in any mode but STRIPMAP | To the SRP | None |
//! | Anything else | The antenna's, or to an SRP that moves, or else fixed to the platform | What the PRF tells apart |
//!
//! The width is handed on as that of a uniformly lit aperture. So it serves to choose pulses, and not to calibrate.

use super::antenna::FileAntenna;
use super::scene::{Info, Scene};
use super::sightings::{Sighting, Sightings, State};
use super::xml::Element;
use crate::Result;
use crate::rfpc::model::{Antenna, Beam};
use crate::rfpc::output::nga::sheet::Sheet;
use crate::rfpc::output::{ANTENNA_OF, AS_TRANSMITTER, ISOTROPIC};
use crate::rfpc::survey::{Interval, SINC_WIDTH};
use glam::{DMat3, DVec2, DVec3};
use rayon::prelude::*;

/// A beam whose width comes from the PRF has this share of the unambiguous band. Radars usually sample their beam's band
/// 1.2 to 1.3 times.
const PRF_SHARE: f64 = 0.8;
/// The COD moves if it changes over the image area by this share of the dwell. It is a choice, above the change that
/// a spotlight's has from near to far.
const MOVING_COD: f64 = 0.1;
/// Axes whose boresight never comes this near the SRP are placeholders. It is the cosine of 60 degrees, a choice.
const AT_THE_SCENE: f64 = 0.5;

type Axes = Vec<[DVec3; 3]>;

/// The centre and the length of the time for which each place of the image area is to be processed.
pub struct Dwell([Sheet; 2]);

impl Dwell {
    /// The polynomials in `block` that `ids` names.
    pub fn read(block: Option<&Element>, ids: Option<&Element>) -> Result<Option<Self>> {
        let Some((block, ids)) = block.zip(ids) else { return Ok(None) };
        let [centre, length] = [("CODTime", "CODId"), ("DwellTime", "DwellId")].map(|(name, id)| {
            block.with_id(name, "Identifier", ids.text(id)?)?.polynomial(&format!("{name}Poly"))
        });
        Ok(Some(Self([centre?, length?])))
    }
}

/// Where a channel's beams come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    /// The antennas of the task that Radiant simulated, with their true gains.
    Task,
    Pattern,
    Dwell,
    Spotlight,
    Prf,
    /// The PRF, and a boresight that is assumed.
    Guess,
}

/// A channel's transmitter and its receiver.
pub struct Beams {
    pub axes: [Axes; 2],
    /// `None` for the transmitter has no beam, and for the receiver the transmitter's.
    pub antennas: [Option<Antenna>; 2],
    pub basis: Basis,
}

/// All that decides a channel's beams.
pub struct Clues<'a> {
    pub scene: &'a Scene,
    pub info: Info<'a>,
    pub sightings: &'a Sightings,
    pub wavelength_m: f64,
    /// Whether the receiver is not where the transmitter is.
    pub is_apart: bool,
}

impl Clues<'_> {
    pub fn beams(&self, given: Option<[FileAntenna; 2]>, dwell: Option<&Dwell>) -> Result<Beams> {
        let stated = self.stated(given.as_ref())?;
        let is_usable =
            |given: &[FileAntenna; 2]| (0..2).all(|end| self.is_usable(&given[end], end, stated.is_some()));
        let edges = given.as_ref().map(|given| given.each_ref().map(|antenna| antenna.edges));
        let axes = given.filter(is_usable).map(|given| given.map(|antenna| antenna.axes));
        let to_srp = || self.aimed(|sighting, _| (sighting.srp, None));
        let (axes, antennas, basis) = match (axes, stated, edges) {
            (Some(axes), Some(stated), _) => (axes, stated, Basis::Task),
            (None, Some([None, None]), _) => (self.unknown_axes(), [None, None], Basis::Task),
            (Some(axes), _, Some(edges)) if edges != [[None; 2]; 2] => {
                (axes, self.apertures(edges), Basis::Pattern)
            }
            (axes, ..) => {
                match (dwell.and_then(|dwell| self.by_dwell(dwell)), self.sightings.has_fixed_srp()) {
                    (Some((axes, edge)), _) => (axes, self.leading(edge), Basis::Dwell),
                    (None, true) if self.info.mode() != "STRIPMAP" => {
                        (axes.unwrap_or_else(to_srp), [None, None], Basis::Spotlight)
                    }
                    (None, is_fixed) => {
                        let basis = if is_fixed && axes.is_none() { Basis::Guess } else { Basis::Prf };
                        (axes.unwrap_or_else(|| self.unknown_axes()), self.leading(self.edge_of_prf()), basis)
                    }
                }
            }
        };
        Ok(Beams { axes, antennas, basis })
    }

    /// The task's own antennas, if Radiant wrote the file and could state them both.
    fn stated(&self, given: Option<&[FileAntenna; 2]>) -> Result<Option<[Option<Antenna>; 2]>> {
        let text = |id: &str| self.info.setting(&format!("{ANTENNA_OF}{id}"));
        let texts =
            given.map_or([text("Tx"), Some(AS_TRANSMITTER)], |given| given.each_ref().map(|of| text(&of.id)));
        let [Some(sending), Some(receiving)] = texts else { return Ok(None) };
        let [sending, receiving] = [sending, receiving].map(|text| match text {
            ISOTROPIC | AS_TRANSMITTER => Ok(None),
            text => {
                Antenna::from_json(text).map(Some).map_err(|error| error.at("its Parameter for an antenna"))
            }
        });
        Ok(Some([sending?, receiving?]))
    }

    fn is_usable(&self, antenna: &FileAntenna, end: usize, is_trusted: bool) -> bool {
        let looks = |(axes, sighting): (&[DVec3; 3], &Sighting)| {
            axes[2].dot((sighting.srp - sighting.ends[end].position).normalize()) >= AT_THE_SCENE
        };
        antenna.axes.iter().all(|axes| axes[1].is_finite())
            && (is_trusted
                || antenna.edges == [None; 2]
                || antenna.axes.iter().zip(&self.sightings.0).any(looks))
    }

    /// For each end, the uniformly lit aperture whose beam has these edges.
    fn apertures(&self, edges: [[Option<f64>; 2]; 2]) -> [Option<Antenna>; 2] {
        // A side of a hundredth of a wavelength has the same gain everywhere.
        let side_m = |edge: Option<f64>| {
            (edge.map_or(0.01, |edge| SINC_WIDTH / 2.0 / edge) * self.wavelength_m).min(1e3)
        };
        let [sending, receiving] =
            edges.map(|[x, y]| Antenna::new(Beam::Aperture { length_m: side_m(x), height_m: side_m(y) }));
        let receiving = Some(receiving).filter(|receiving| *receiving != sending);
        [Some(sending), receiving]
    }

    /// The end whose line of sight turns faster.
    fn leader(&self) -> usize {
        let Sighting { ends, srp, .. } = self.sightings.middle();
        let turning = |State { position, velocity, .. }: State| {
            velocity.cross(srp - position).length() / srp.distance_squared(position)
        };
        usize::from(self.is_apart && turning(ends[1]) > turning(ends[0]))
    }

    /// The antennas in which only the leader has a beam. One that is wider than can be is none.
    fn leading(&self, edge: f64) -> [Option<Antenna>; 2] {
        let has_beam = |end: usize| end == self.leader() || !self.is_apart;
        match edge > 0.0 && edge < 1.0 {
            true => self.apertures([0, 1].map(|end| [has_beam(end).then_some(edge); 2])),
            false => [None, None],
        }
    }

    /// The axes of each end, from the point at which it aims. X lies along the track, or across a direction that
    /// `aim` gives too.
    fn aimed(&self, aim: impl Fn(&Sighting, &State) -> (DVec3, Option<DVec3>) + Sync) -> [Axes; 2] {
        let axes = |sighting: &Sighting, end: &State| {
            let (point, across) = aim(sighting, end);
            let z = (point - end.position).normalize_or(DVec3::NEG_Z);
            let x = across.map_or(end.velocity, |across| across.cross(z)).reject_from_normalized(z);
            let x = x.normalize_or(z.any_orthonormal_vector());
            [x, z.cross(x), z]
        };
        [0, 1].map(|end| {
            self.sightings.0.par_iter().map(|sighting| axes(sighting, &sighting.ends[end])).collect()
        })
    }

    /// The axes of antennas of which a file says nothing. They follow the SRP, unless that is fixed in a stripmap. Each
    /// is then fixed to its platform, and has the image area's centre on its boresight at the middle vector.
    fn unknown_axes(&self) -> [Axes; 2] {
        if self.info.mode() != "STRIPMAP" || !self.sightings.has_fixed_srp() {
            return self.aimed(|sighting, _| (sighting.srp, None));
        }
        let (earth, centre) =
            (self.scene.frame.to_local(DVec3::ZERO), self.scene.position(self.scene.area.centre()));
        let body = |end: &State| {
            let forward = end.velocity.try_normalize()?;
            let right = forward.cross(end.position - earth).try_normalize()?;
            Some(DMat3::from_cols(forward, right, forward.cross(right)))
        };
        let middle = self.sightings.middle().ends;
        let [[sending, _], [_, receiving]] = middle.map(|then| {
            let fixed = body(&then).map(|body| body.transpose() * (centre - then.position));
            self.aimed(|_, end| {
                (body(end).zip(fixed).map_or(centre, |(body, fixed)| end.position + body * fixed), None)
            })
        });
        [sending, receiving]
    }

    /// A point at the sine u from the boresight gains 2 u d / wavelength turns on the boresight's, when the antennas move
    /// by d on average. The PRF tells those apart up to half a turn.
    fn edge_of_prf(&self) -> f64 {
        let step_m = |[from, to]: &[Sighting; 2]| {
            let [sending, receiving] =
                [0, 1].map(|end| from.ends[end].position.distance(to.ends[end].position));
            sending.midpoint(receiving)
        };
        let mut steps_m = Vec::from_iter(self.sightings.0.array_windows().map(step_m));
        steps_m.sort_unstable_by(f64::total_cmp);
        steps_m.get(steps_m.len() / 2).map_or(1.0, |step_m| PRF_SHARE * self.wavelength_m / (4.0 * step_m))
    }

    /// The axes and the leader's edge, if the COD moves.
    fn by_dwell(&self, Dwell([centre_s, length_s]): &Dwell) -> Option<([Axes; 2], f64)> {
        let (scene, middle) = (self.scene, self.scene.area.centre());
        let (middle_s, dwell_s) = (centre_s.at(middle), length_s.at(middle));
        let moves_s =
            scene.area.corners().map(|corner| centre_s.at(corner)).into_iter().collect::<Interval>().width();
        let gradient = DVec2::from(
            DVec2::AXES.map(|step| (centre_s.at(middle + step) - centre_s.at(middle - step)) / 2.0),
        );
        let (ahead, s_per_m) =
            (gradient.try_normalize().filter(|_| moves_s > MOVING_COD * dwell_s)?, gradient.length());
        // The polynomial holds within the area, and is continued from there along its gradient.
        let reach_m = (scene.area.size() / 2.0 / ahead.abs()).min_element();
        let time_s = |sighting: &Sighting| sighting.ends[0].time_s + sighting.after_s / 2.0;
        let axes = self.aimed(|sighting, _| {
            let nearer = |along_m: f64, _| {
                let inside_m = along_m.min(reach_m).max(-reach_m);
                inside_m + (time_s(sighting) - centre_s.at(middle + ahead * inside_m)) / s_per_m
            };
            let place = middle + ahead * (0..3).fold(0.0, nearer);
            let point = scene.position(place);
            (point, Some(scene.position(place + ahead.perp()) - point))
        });
        // The rate at which the area's centre crosses the beam also holds where the collection cuts its dwell short.
        let (end, all) = (self.leader(), &self.sightings.0);
        let [first, last] = [-0.5, 0.5].map(|side| {
            all.partition_point(|sighting| time_s(sighting) < middle_s + side * dwell_s).min(all.len() - 1)
        });
        let sine =
            |i: usize| axes[end][i][0].dot((scene.position(middle) - all[i].ends[end].position).normalize());
        let edge =
            ((sine(last) - sine(first)) / (time_s(&all[last]) - time_s(&all[first])) * dwell_s / 2.0).abs();
        (edge > 0.0).then_some((axes, edge))
    }
}
