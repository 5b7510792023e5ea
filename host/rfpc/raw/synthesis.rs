//! Plans what the engine must sum for a raw task, and turns its rows into samples.
//!
//! A row of samples takes, for each order of range ambiguity, one row of the engine's for each instant.

use super::census::Census;
use super::chirp::Chirp;
use super::fmcw::Fmcw;
use super::interpolant::Interpolant;
use super::modulation::{Modulation, Scratch, add_products};
use super::orders::{Delays, Order};
use crate::Result;
use crate::rfpc::model::{Instants, LIGHT_M_PER_S, ReceiveWindow, Task};
use num_complex::Complex32;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Weights that no row in hand needs are dropped once they take this much memory. It is a choice.
const KEPT_WEIGHT_BYTES: usize = 64 << 20;

/// Beyond its instants a polynomial magnifies the engine's errors. This much is allowed at the very end of a fade,
/// where it has no weight. It is a choice.
const MOST_MAGNIFICATION: f64 = 30.0;

thread_local! {
    /// A row's spectrum, and room to transform it. Fresh memory for each row would cost as much as its FFT.
    static SCRATCH: RefCell<(Vec<Complex32>, Scratch)> = RefCell::default();
}

/// The pulse whose echoes a row has in one order, if it has any: its centroid, and how much earlier it left.
pub(crate) struct Sender(Option<(i64, f64)>);

pub(crate) struct Synthesis {
    task: Task,
    orders: Vec<Order>,
    interpolant: Interpolant,
    modulation: Box<dyn Modulation>,
    /// For each centroid, those of each instant.
    weights: BTreeMap<i64, Vec<Vec<Complex32>>>,
}

impl Synthesis {
    /// It reads every table of targets once.
    pub fn new(task: &Task, window: &ReceiveWindow) -> Result<Self> {
        let (censuses, half_s) = (Census::of(task)?, window.waveform.pulse_length_s / 2.0);
        let delays = Delays::of(task, window, &censuses);
        let interpolant = |span_s| Interpolant::new(task, window, &censuses, span_s);
        let (orders, interpolant, modulation): (_, _, Box<dyn Modulation>) = if window.waveform.is_fmcw() {
            let (fmcw, [near_s, far_s]) = (Fmcw::new(window, &delays)?, delays.all_s);
            // The fades need not be accurate, so the interpolant may reach into them while it stays tame.
            let least = interpolant([-half_s - far_s, half_s - near_s])?;
            let is_tame = fmcw.ends_s.iter().all(|&end_s| least.magnification(end_s) <= MOST_MAGNIFICATION);
            (
                vec![Order::whole(fmcw.reference_s)],
                if is_tame { least } else { interpolant(fmcw.ends_s)? },
                Box::new(fmcw),
            )
        } else {
            let guard_s = Chirp::guard_s(&window.waveform, &delays);
            let (orders, arrivals_s) = Order::all(task, window, &delays, guard_s)?;
            (orders, interpolant([-half_s, half_s])?, Box::new(Chirp::new(window, arrivals_s, guard_s)?))
        };
        Ok(Self { task: task.clone(), orders, interpolant, modulation, weights: BTreeMap::new() })
    }

    /// The orders of range ambiguity that may have echoes, from the swath's own outwards.
    pub fn orders(&self) -> impl ExactSizeIterator<Item = isize> {
        self.orders.iter().map(|order| order.number)
    }

    pub fn instant_count(&self) -> usize {
        self.interpolant.instants_s.len()
    }

    /// The task whose phase history has a channel's rows for one of those orders, by its index among them.
    pub fn phase_history(&self, channel: usize, order: usize) -> Task {
        let Order { number, reference_s, gate_m, .. } = &self.orders[order];
        let instants = Instants {
            task: self.task.channel(channel),
            order: *number,
            offsets_s: self.interpolant.instants_s.clone(),
        };
        instants.into_task(self.modulation.band(), reference_s * LIGHT_M_PER_S / 2.0, gate_m.clone())
    }

    /// What one order needs to know of some rows of one channel's samples.
    pub fn senders(&self, order: usize, rows: &Range<usize>) -> Vec<Sender> {
        let (Self { task, interpolant, .. }, count) = (self, self.task.pulse_count());
        let sender = |row: usize| {
            let sender = self.orders[order].sender(task, row % count);
            Sender(sender.map(|(pulse, lead_s)| (interpolant.centroid(task, row / count, pulse), lead_s)))
        };
        rows.clone().into_par_iter().map(sender).collect()
    }

    /// Adds one order to some rows, which for the first order may hold anything. `history` has the engine's rows for
    /// them.
    pub fn add(&mut self, order: usize, senders: &[Sender], history: &[Complex32], rows: &mut [Complex32]) {
        let (instants, freq_count) = (self.instant_count(), self.modulation.band().freq_count);
        self.prepare_weights(senders.iter().filter_map(|sender| Some(sender.0?.0)).collect());
        let Self { task, orders, modulation, weights, .. } = self;
        let each = rows.par_chunks_mut(task.sample_count()).zip(history.par_chunks(instants * freq_count));
        each.zip(senders).for_each(|((row, history), sender)| {
            if order == 0 {
                row.fill(Complex32::ZERO);
            }
            let Some((centroid, lead_s)) = sender.0 else { return };
            SCRATCH.with_borrow_mut(|(sum, scratch)| {
                sum.clear();
                sum.resize(freq_count, Complex32::ZERO);
                for (history, weights) in history.chunks(freq_count).zip(&weights[&centroid]) {
                    add_products(sum, history, weights, Complex32::ONE);
                }
                modulation.add_samples(sum, orders[order].reference_s, lead_s, scratch, row);
            });
        });
    }

    fn prepare_weights(&mut self, mut centroids: BTreeSet<i64>) {
        let (instants, Self { interpolant, modulation, weights, .. }) = (self.instant_count(), self);
        if weights.len() * instants * modulation.band().freq_count * size_of::<Complex32>()
            > KEPT_WEIGHT_BYTES
        {
            weights.retain(|centroid, _| centroids.contains(centroid));
        }
        centroids.retain(|centroid| !weights.contains_key(centroid));
        let of_centroid = |centroid: i64| {
            let of_instant =
                |instant| modulation.weights(interpolant, instant, centroid as f64 * interpolant.rate_step);
            (centroid, (0..instants).into_par_iter().map(of_instant).collect())
        };
        weights.par_extend(centroids.into_par_iter().map(of_centroid));
    }
}
