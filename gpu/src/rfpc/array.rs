//! Arrays as the fields of a kernel's parameter, where a slice cannot stand.

/// An array in a card's memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CardArray<T> {
    /// Its address.
    pub start: *const T,
    /// Its count of elements.
    pub len: usize,
}
