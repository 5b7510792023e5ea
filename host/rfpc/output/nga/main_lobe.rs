//! An antenna's one-way gain about its peak.
//!
//! A direction is given by its cosines with the X and Y of the antenna's frame. The standards call the peak's the
//! electrical boresight, and an offset here counts from that.

use crate::rfpc::gain::Lobe;
use crate::rfpc::model::Pattern;
use glam::{DMat3, DVec2, DVec3};

/// The lobe's edge is this far below the peak. Nearer to a null, dB soon defeat a polynomial.
const EDGE_DB: f64 = -10.0;
/// A gain that rises by this much again belongs to a sidelobe. A smaller rise is a ripple.
const RIPPLE_DB: f64 = 1.0;
/// The lobe ends at this sine from the frame's Z at the latest, since direction cosines crowd together beyond it.
const WIDEST_SINE: f64 = 0.95;

pub struct MainLobe {
    lobe: Lobe,
    to_axes: DMat3,
    pub boresight: DVec2,
    peak_level: f64,
}

impl MainLobe {
    /// `table` is the lobe's, if it has one, and `to_axes` turns a direction in the frame into the task's antenna axes.
    pub fn new(lobe: Lobe, table: Option<&Pattern>, to_axes: DMat3) -> Self {
        let boresight = (to_axes.inverse() * table.map_or(DVec3::Z, strongest)).normalize().truncate();
        let strongest_level = table.map_or(0.0, |table| lobe.level(strongest(table)));
        let this = Self { lobe, to_axes, boresight, peak_level: 1.0 };
        // The lobe's peak may lie on the edge of a table, or the table may have no gain in front at all.
        Self { peak_level: this.level(DVec2::ZERO).max(strongest_level).max(1e-30), ..this }
    }

    fn level(&self, offset: DVec2) -> f64 {
        let cosines = self.boresight + offset;
        self.lobe.level(self.to_axes * cosines.extend((1.0 - cosines.length_squared()).max(0.0).sqrt()))
    }

    pub fn peak_db(&self) -> f64 {
        self.lobe.peak_db() + 10.0 * self.peak_level.log10()
    }

    /// The gain over the peak's.
    pub fn gain_db(&self, offset: DVec2) -> f64 {
        10.0 * (self.level(offset) / self.peak_level).log10()
    }

    /// How far the lobe's edge is along a unit offset.
    pub fn reach(&self, ray: DVec2) -> f64 {
        let mut least_db = 0.0;
        let is_in_lobe = |&distance: &f64| {
            let db = self.gain_db(ray * distance);
            least_db = db.min(least_db);
            (self.boresight + ray * distance).length() <= WIDEST_SINE
                && db >= EDGE_DB
                && db <= least_db + RIPPLE_DB
        };
        // The search widens by 1% at a time.
        std::iter::successors(Some(1e-9), |distance| Some(distance * 1.01))
            .take_while(is_in_lobe)
            .last()
            .unwrap_or(0.0)
    }
}

/// The direction of a table's highest gain in front of the antenna. Of several, it is the nearest to Z.
fn strongest(Pattern { theta, phi, gain }: &Pattern) -> DVec3 {
    let angles_deg = |i: usize| {
        [(theta, i / phi.count), (phi, i % phi.count)]
            .map(|(axis, line)| axis.first_deg + line as f64 * axis.step_deg())
    };
    let in_front = (0..gain.len()).rev().filter(|&i| (0.0..90.0).contains(&angles_deg(i)[0]));
    let [theta, phi] = in_front
        .max_by(|&i, &j| gain[i].total_cmp(&gain[j]))
        .map_or([0.0; 2], angles_deg)
        .map(f64::to_radians);
    (DVec2::from_angle(phi) * theta.sin()).extend(theta.cos())
}
