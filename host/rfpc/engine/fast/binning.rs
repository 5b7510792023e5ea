//! Sizes the bins and the range profiles for one chunk over one subaperture.
//!
//! A target has four coordinates q: the three components of its direction from the subaperture's origin, and
//! its distance. A bin is a box in them. By the mean value theorem, at every pulse
//!
//! ```text
//! |R(target) - R(centre of its bin)| <= reach = sum over i of  slope_i width_i / (2 count_i)
//! ```
//!
//! where R is the range, slope_i bounds |dR / dq_i|, width_i is the chunk's extent in q_i, and count_i is the
//! number of bins along it. [`PolarBox`] gives the slopes and the widths. The counts are chosen to keep the
//! reach within [`widest_reach_m`], where the series of `gpu::rfpc::moments` meet the tolerance.

use super::settings::Fast;
use super::spreading_kernel::SpreadingKernel;
use super::subaperture::PolarBox;
use crate::rfpc::engine::chunk::Chunk;
use crate::rfpc::engine::costs::Costs;
use crate::rfpc::engine::options::sum_len;
use bytemuck::Zeroable;
use gpu::rfpc::bins::{Axis, Bins, Centre};
use gpu::rfpc::moments::{Column, Spreading, TAPS};
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::subaperture::Subaperture;
use std::f64::consts::TAU;

/// The index of the distance in a [`PolarBox`].
const DISTANCE: usize = 3;

/// The cell to which a bin is rounded can lie this far outside the ranges of its targets. The bin's reach and
/// the rounding come to at most `SpreadingKernel::reach_cells`, which is below 2.
const MARGIN_CELLS: f64 = 2.0;

/// The bits of a key that may number bins. One more marks the targets that need f64, and the last stays
/// clear.
const MOST_BIN_BITS: u32 = 30;

/// A margin for the rounding of a range in f64, relative to the range. It is some thousands of ulps.
const RANGE_ROUNDING: f64 = 1e-12;

/// The kernels expand sqrt(R^2 + s) to the square of s. For a target at d from the range R of its bin, the
/// first term left out is d^3 / (2 R^2). At k radians a metre, k d^3 / R^2 <= tolerance / 5 therefore keeps
/// the error of the phase to a tenth of the tolerance.
const PHASE_DIVISOR: f64 = 5.0;

/// The kernels take the falloff with range as linear within a bin. The steepest is the power law's R^-4,
/// whose relative error is then 10 (d / R)^2. So (d / R)^2 <= tolerance / 250 keeps that error to 1/25 of the
/// tolerance. The shares of a tenth and of 1/25 are choices, which `long_waves_and_short` and
/// `tracks_around_and_through_the_scene` test.
const FALLOFF_DIVISOR: f64 = 250.0;

/// The phase in fixed point has room for 2^18 turns on either side of a bin's centre. A bin takes half.
const MOST_REACH_TURNS: f64 = (1 << 17) as f64;

/// How one pass over a chunk turns its targets into range profiles.
#[derive(Clone)]
pub struct Binning {
    pub spreading: Spreading,
    /// A bound on the partial sums of one pulse. A partial sum is up to `sum_len` targets of one bin, which
    /// are added in f32 and then go into the profile together.
    pub most_sums: f64,
    /// An estimate of the partial sums for each target, which only affects the costs and the tiles.
    sums_per_target: f64,
    pub tolerance: f64,
    /// Whether there are no bins, and each pair is followed and spread alone.
    pub is_pairwise: bool,
    /// The centre of each strip. No target's range differs from that of its strip's centre by more than
    /// `depth_m`.
    centres: Vec<Centre>,
    depth_m: f64,
    gate_near_m: f64,
}

impl Binning {
    /// Bins for the chunk in so many strips. `None` if a key has too few bits to number them.
    pub fn binned(
        fast: &Fast,
        subaperture: &Subaperture,
        chunk: &Chunk,
        polar: &PolarBox,
        strips: u32,
    ) -> Option<Self> {
        let reach_m = widest_reach_m(fast, fast.kernel_for(chunk), polar.nearest_m);
        let widths = polar.widths();
        // The spread of ranges within a strip that each coordinate can cause.
        let mut depths: [f64; 4] = std::array::from_fn(|i| widths[i] * polar.range_slopes[i]);
        depths[0] /= strips as f64;

        // A bin may be twice its reach deep. Each coordinate in turn gets an equal share of the depth that is
        // still unspent. The directions go first, from the shallowest, because they may need less.
        let mut order = [0, 1, 2, DISTANCE];
        order[..DISTANCE].sort_by(|&a, &b| depths[a].total_cmp(&depths[b]));
        let (mut counts, mut unspent_m) = ([1f64; 4], 2.0 * reach_m);
        // The targets of a bin share a bearing in the antenna's axes, which limits its length along the track.
        counts[0] = (widths[0] / strips as f64 / fast.laws.gain.widest_group_rad()).ceil().max(1.0);
        for (i, axis) in order.into_iter().enumerate() {
            counts[axis] = (depths[axis] * (4 - i) as f64 / unspent_m).ceil().max(counts[axis]);
            unspent_m -= depths[axis] / counts[axis];
        }
        let strip_len = counts[0] as u32;
        counts[0] *= strips as f64;

        let (mut axes, mut shift) = ([Axis::zeroed(); 4], 0);
        for i in (0..4).rev() {
            // The distance has one number to spare, so that no key has all its bits set, as `LEFT_OUT` does.
            let bits = (counts[i] + f64::from(i == DISTANCE)).log2().ceil() as u32;
            if shift + bits.min(31) > MOST_BIN_BITS {
                return None;
            }
            let (width, count) = (widths[i] / counts[i], counts[i] as u32);
            let per_width = if count == 1 { 0.0 } else { width.recip() };
            axes[i] = Axis {
                low: polar.bounds[i][0],
                width,
                per_width,
                count,
                shift,
                mask: (1 << bits) - 1,
                padding: 0,
            };
            shift += bits;
        }
        let bins = Bins {
            subaperture: *subaperture,
            distance: axes[DISTANCE],
            direction: [axes[0], axes[1], axes[2]],
            reach_m: reach_m - unspent_m / 2.0 + RANGE_ROUNDING * polar.bounds[DISTANCE][1],
            f64_bit: 1 << shift,
            key_bits: shift + 1,
            strip_len,
            strip_count: strips,
            ..Bins::zeroed()
        };
        let centres = (0..strips).map(|strip| bins.strip_centre(strip)).collect();
        let mut binning =
            Self::new(fast, chunk, bins, centres, depths.iter().sum::<f64>() / 2.0, polar.nearest_m);

        // Targets mostly lie on a surface, which crosses only about `crossed` of the bins. With n targets
        // placed at random among m bins, m (1 - exp(-n / m)) of the bins are occupied on average.
        let live = chunk.live as f64;
        let crossed = counts[DISTANCE] * (counts[0] + counts[1] + counts[2] - 2.0);
        let splits = live / binning.spreading.sum_len as f64;
        binning.sums_per_target = ((crossed * -(-live / crossed).exp_m1() + splits) / live).min(1.0);
        // A sum ends at each new key, of which a bin has two (f32 and f64), after `sum_len` targets, and at
        // the end of a tile.
        binning.most_sums =
            (2.0 * counts.iter().product::<f64>() + splits + live / binning.tile_len() as f64 + 1.0)
                .min(live);
        Some(binning)
    }

    /// Makes each target a bin of its own. That is slow, but it holds for any track.
    pub fn one_per_target(fast: &Fast, subaperture: &Subaperture, chunk: &Chunk) -> Self {
        let ray = chunk.centre() - subaperture.origin;
        let whole = Axis { count: 1, ..Axis::zeroed() };
        let bins = Bins {
            subaperture: *subaperture,
            distance: whole,
            direction: [whole; 3],
            reach_m: RANGE_ROUNDING * (ray.length() + chunk.radius_m() + subaperture.radius_m),
            one_per_target: 1,
            f64_bit: 2,
            key_bits: 2,
            strip_len: 1,
            strip_count: 1,
            ..Bins::zeroed()
        };
        let centre = Centre { ray, distance_m: ray.length(), excess_m2: 0.0 };
        let nearest_m = chunk.nearest_m2(subaperture.origin).sqrt() - subaperture.radius_m;
        let mut binning = Self::new(fast, chunk, bins, vec![centre], chunk.radius_m(), nearest_m);
        binning.spreading.sum_len = 1;
        binning
    }

    /// Spreads each pair alone, over the whole range period. It is slower still, and holds for two antennas and
    /// for targets that move.
    pub fn pairwise(fast: &Fast, chunk: &Chunk) -> Self {
        let mut binning = Self::one_per_target(fast, &Subaperture::zeroed(), chunk);
        binning.spreading.cell_count = binning.spreading.period + TAPS as u32;
        Self { is_pairwise: true, ..binning }
    }

    fn new(
        fast: &Fast,
        chunk: &Chunk,
        bins: Bins,
        centres: Vec<Centre>,
        depth_m: f64,
        nearest_m: f64,
    ) -> Self {
        let (physics, period) = (&fast.laws.physics, fast.kernel.period);
        let cells_per_m = fast.cells_per_m();
        let swath_cells = (2.0 * depth_m).min(physics.far_m - physics.near_m) * cells_per_m;
        // The phase about a bin's centre is at most half a turn plus the reach, and `turns_per_m` is
        // negative. With a bit for the sign, that must fit 32 bits once it is shifted.
        let range_shift = (1.0 - bins.reach_m * physics.turns_per_m).log2().ceil() as u32 + 1;
        // The f32 amplitude is a linear function of the phase, about a point up to a quarter of a wavelength
        // from the bin. That is too coarse within a wavelength, or two turns, of the antenna.
        let is_near = nearest_m * -physics.turns_per_m < 2.0;
        // An f32 range is in doubt by the rounding of its offset in the bin, by that of the whole range in
        // f64, and by twice the cubic term that is left out. 1e-6 and 1e-14 are margins of at least 8 and 45
        // ulps, which `gates_and_facets_that_turn_away` tests.
        let rounding_m = 1e-6 * (bins.reach_m - 0.5 / physics.turns_per_m)
            + 1e-14 * (centres[0].distance_m + depth_m + bins.subaperture.radius_m);
        let cubic_m = if bins.one_per_target == 1 { 0.0 } else { bins.reach_m.powi(3) / nearest_m.powi(2) };
        let spreading = Spreading {
            bins,
            cells_per_m,
            taps: fast.kernel_for(chunk).taps,
            period: period as u32,
            // There is a margin at each end, and a third for rounding the ends to whole cells.
            cell_count: (swath_cells + 3.0 * MARGIN_CELLS).min(period as f64) as u32 + TAPS as u32,
            sum_len: sum_len(fast.kernel_for(chunk).tolerance) as u32,
            range_shift,
            m_per_unit: ((range_shift as f64 - 32.0).exp2() / physics.turns_per_m) as f32,
            all_f64: (fast.laws.gain.needs_f64 || is_near).into(),
            gate_doubt_m: (rounding_m + cubic_m) as f32,
            padding: 0,
        };
        let live = chunk.live as f64;
        Self {
            spreading,
            sums_per_target: 1.0,
            most_sums: live,
            tolerance: fast.tolerance,
            is_pairwise: false,
            centres,
            depth_m,
            gate_near_m: physics.near_m,
        }
    }

    /// The cost of one target at one pulse, with its share of starting and finishing a partial sum.
    pub fn pair_cost(&self, costs: &Costs) -> f64 {
        let pair = match (self.is_pairwise, self.spreading.all_f64) {
            (true, _) => costs.followed_pair,
            (_, 1) => costs.f64_pair,
            _ => costs.pair,
        };
        pair + self.sums_per_target * costs.partial_sum
    }

    /// The consecutive targets that one warp takes. Each of its partial sums waits for memory in turn, so a
    /// tile holds about 8 of them, and at most 224 targets. Both numbers are tuned for speed.
    pub fn tile_len(&self) -> usize {
        (8.0 / self.sums_per_target).min(224.0) as usize
    }

    /// The bins, for one of the passes.
    pub fn bins(&self, pass: u32) -> Bins {
        Bins { pass, ..self.spreading.bins }
    }

    /// Where the whole chunk's range profile lies at a pulse.
    pub fn pulse_column(&self, apc: &PhaseCentre) -> Column {
        match self.is_pairwise {
            true => Column { reference_m: apc.reference_m, first_cell: 0, scale: 1.0 },
            false => self.column(self.range_m(0, apc), apc.reference_m),
        }
    }

    /// Where a strip's range profile lies at a node. Its reference range is that of the strip's centre.
    pub fn strip_column(&self, strip: usize, node: &PhaseCentre) -> Column {
        let range_m = self.range_m(strip, node);
        self.column(range_m, range_m)
    }

    fn range_m(&self, strip: usize, apc: &PhaseCentre) -> f64 {
        self.centres[strip].range_m2(apc.position - self.spreading.bins.subaperture.origin).sqrt()
    }

    fn column(&self, centre_m: f64, reference_m: f64) -> Column {
        let near_m = (centre_m - self.depth_m).max(self.gate_near_m);
        let first_cell = ((near_m - reference_m) * self.spreading.cells_per_m).floor() - MARGIN_CELLS;
        Column { reference_m, first_cell: first_cell as i64 as i32, scale: 1.0 }
    }
}

/// The farthest that a target's range may be from that of its bin's centre.
fn widest_reach_m(fast: &Fast, kernel: &SpreadingKernel, nearest_m: f64) -> f64 {
    let rad_per_m = fast.laws.highest_rad_per_m();
    // Rounding the bin's range to a cell takes half a cell of the spreading kernel's reach.
    let by_kernel = (kernel.reach_cells - 0.5) / fast.cells_per_m();
    let by_phase = (kernel.tolerance / PHASE_DIVISOR * nearest_m * nearest_m / rad_per_m).cbrt();
    let by_falloff = nearest_m * (kernel.tolerance / FALLOFF_DIVISOR).sqrt();
    let by_word = MOST_REACH_TURNS * TAU / rad_per_m;
    by_kernel.min(by_phase).min(by_falloff).min(by_word)
}
