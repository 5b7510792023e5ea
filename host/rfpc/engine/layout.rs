//! How many rows the engine sums for each row of the echo.

/// A phase history has one order and one instant. Raw samples may have several of each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The orders of range ambiguity, which are summed one after another.
    pub orders: usize,
    /// The instants of a pulse, which are summed together.
    pub instants: usize,
    /// The length of a row that is summed.
    pub freq_count: usize,
}
