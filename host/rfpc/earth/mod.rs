//! Scenes on the Earth.

pub(crate) mod frame;
