//! Plain loops that follow the definitions, and share no code with the kernels or the library.

pub mod acquisition;
pub mod echo;
pub mod focus;
pub mod frames;
pub mod heat;
pub mod raw;
pub mod steady;
