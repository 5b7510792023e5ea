//! Traces rays over triangle meshes, and turns what they meet into echoes. `docs/mesh-method.md` has the method.
//!
//! | Module | What it does |
//! |---|---|
//! | [`bvh`] | Finds the face that a ray meets |
//! | [`body`], [`patch`] | Hold the meshes that move together, and cut them into the pieces where rays start |
//! | [`shaft`], [`pieces`] | Split a broad patch where the edge of a shadow or of a face crosses its beam |
//! | [`field`] | Reflects a polarised wave |
//! | [`radar`] | Finds the ways from a point to an antenna: straight, or off the ground |
//! | [`optics`] | Bounces a patch's ray, and radiates from each face by physical optics |
//! | [`fringe`], [`diffraction`] | Give the currents that an edge adds, and radiate them |
//! | [`path`] | Gives one path's echo at any frequency |
//! | [`echo`], [`rcs`] | Collect the paths: into a pulse's range profiles, or into a scattering matrix |
//! | [`kernels`] | Do all that on a card, and cast a body's shadows on terrain |
//!
//! A card and the CPU must find the same paths. So all that comes before [`path`] uses only the operations that
//! IEEE 754 rounds exactly, which gives both the same bits.
//!
//! Waves vary as exp(j omega t). A path's amplitude is the root of its cross-section, in metres.

pub mod body;
pub mod bvh;
pub mod diffraction;
pub mod echo;
pub mod field;
pub mod fringe;
pub mod kernels;
pub mod optics;
pub mod patch;
pub mod path;
pub mod pieces;
pub mod radar;
pub mod rcs;
pub mod shaft;

use bytemuck::Pod;

/// The same value, of which a card's optimiser then knows nothing. Work on it is not moved out of a loop, where its
/// result would take registers during each walk of the tree.
#[inline(always)]
fn unknown<T: Pod, const WORDS: usize>(value: T) -> T {
    if cfg!(target_os = "cuda") {
        bytemuck::cast(bytemuck::cast::<T, [u32; WORDS]>(value).map(crate::simt::opaque))
    } else {
        value
    }
}

/// An element of one of a body's arrays, which are aligned to 16 bytes. A card does not check the index.
#[inline(always)]
fn fetch<T: Pod>(array: &[T], index: u32) -> T {
    #[cfg(not(target_os = "cuda"))]
    return array[index as usize];
    // SAFETY: on a card the arrays come from `CardBody::get`, whose caller vouches for every index in them.
    #[cfg(target_os = "cuda")]
    unsafe {
        crate::simt::load_wide(array.as_ptr().add(index as usize))
    }
}
