//! Work at every position of a grid, written once for both backends.

use bytemuck::{Pod, Zeroable};

/// Positions of a row that the CPU takes together.
const STRIP: usize = 128;

/// What a pass adds up over its positions.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// The sum of the terms. It carries any NaN.
    pub sum: f64,
    /// The largest of some magnitudes.
    pub peak: f64,
}

impl Tally {
    /// The tally of no positions.
    pub const NONE: Self = Self { sum: 0.0, peak: 0.0 };

    /// The tally of both.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, peak: if other.peak > self.peak { other.peak } else { self.peak } }
    }
}

impl From<()> for Tally {
    #[inline(always)]
    fn from((): ()) -> Self {
        Self::NONE
    }
}

/// Work at every position of a rectangle. No position writes what another reads or writes.
pub trait Pass: Copy + Sync + 'static {
    /// Whether the results of [`Self::at`] are wanted.
    const TALLIES: bool = false;

    /// Columns and rows of positions.
    fn extent(&self) -> [isize; 2];

    /// Does the work of one position.
    ///
    /// # Safety
    /// The position is within the extent. Every array lives in the memory of the processor that
    /// runs this, and is as long as its field says; one on a grid includes the grid's margin.
    unsafe fn at(&self, column: isize, row: isize) -> Tally;

    /// Does the work of a row on the CPU, in a loop that vectorises.
    ///
    /// # Safety
    /// As for [`Self::at`].
    #[inline(always)]
    unsafe fn row(&self, row: isize) -> Tally {
        let columns = self.extent()[0];
        if !Self::TALLIES {
            for column in 0..columns {
                self.at(column, row);
            }
            return Tally::NONE;
        }
        // A tally for each column of a strip, so that no sum waits for the last.
        let (mut sums, mut peaks) = ([0.0; STRIP], [0.0; STRIP]);
        for start in (0..columns).step_by(STRIP) {
            for lane in 0..STRIP.min((columns - start) as usize) {
                let tally =
                    Tally { sum: sums[lane], peak: peaks[lane] }.and(self.at(start + lane as isize, row));
                (sums[lane], peaks[lane]) = (tally.sum, tally.peak);
            }
        }
        sums.into_iter().zip(peaks).fold(Tally::NONE, |tally, (sum, peak)| tally.and(Tally { sum, peak }))
    }
}

/// A pass that works out `N` values before it stores any.
///
/// A compiler cannot tell that a stencil's stores miss its loads. Kept apart, a thread's loads are
/// in flight together on the GPU, and those of a strip of positions vectorise on the CPU.
pub trait Staged<T, const N: usize> {
    /// Only reads.
    ///
    /// # Safety
    /// As for [`Pass::at`].
    unsafe fn find(&self, column: isize, row: isize) -> [T; N];

    /// Writes what was found.
    ///
    /// # Safety
    /// As for [`Pass::at`].
    unsafe fn store(&self, column: isize, row: isize, found: [T; N]);
}

/// The methods of [`Pass`] for one that is [`Staged`].
macro_rules! staged {
    () => {
        #[inline(always)]
        unsafe fn at(&self, column: isize, row: isize) -> Tally {
            self.store(column, row, self.find(column, row));
            Tally::NONE
        }

        #[inline(always)]
        unsafe fn row(&self, row: isize) -> Tally {
            super::pass::in_strips(self, self.extent()[0], row)
        }
    };
}
pub(super) use staged;

#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) unsafe fn in_strips<T: Pod, const N: usize>(
    pass: &impl Staged<T, N>,
    columns: isize,
    row: isize,
) -> Tally {
    let mut strips = [[T::zeroed(); STRIP]; N];
    for start in (0..columns).step_by(STRIP) {
        let lanes = STRIP.min((columns - start) as usize);
        for lane in 0..lanes {
            let found = pass.find(start + lane as isize, row);
            for n in 0..N {
                strips[n][lane] = found[n];
            }
        }
        for lane in 0..lanes {
            pass.store(start + lane as isize, row, core::array::from_fn(|n| strips[n][lane]));
        }
    }
    Tally::NONE
}
