//! A network of conductances with any links between its nodes, as the mesh of a scene gives.
//!
//! | Module | Its passes |
//! |---|---|
//! | `prisms` | Make the network of a mesh, and read and write its nodes |
//! | `pairing` | Merge nodes in pairs, into a coarser network |
//! | `cycle` | Apply a network's operator, for conjugate gradients and for multigrid |

pub mod cycle;
pub mod pairing;
pub mod prisms;

use super::Array;
use bytemuck::{Pod, Zeroable};

/// The number of no node.
pub const NO_NODE: u32 = u32::MAX;

/// One end of a conductance. The other node has its twin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Link {
    /// The other node.
    pub to: u32,
    /// It is negative across a few obtuse triangles.
    pub conductance: f32,
}

/// Where a node's entries lie in a list.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Span {
    /// The first.
    pub start: u32,
    /// That after the last.
    pub end: u32,
}

impl Span {
    #[inline(always)]
    fn indices(self) -> core::ops::Range<isize> {
        self.start as isize..self.end as isize
    }
}

/// The operator `(A u)[i] = anchor[i] u[i] + sum of g (u[i] - u[j])` over the links of node `i`. As in a
/// [`Level`](super::Level), the diagonal is never stored.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Network {
    /// How many nodes there are.
    pub len: isize,
    /// For each node. There may be gaps between them.
    pub spans: Array<Span>,
    /// What the spans refer to.
    pub links: Array<Link>,
    /// Each node's conductance to fixed temperatures.
    pub anchor: Array<f64>,
    /// One over each node's diagonal. It is zero for a node that is held or not solid, which the solver leaves alone.
    pub inverse: Array<f32>,
}

impl Network {
    /// The sum of a term for each of a node's links, given the other node and the conductance.
    #[inline(always)]
    unsafe fn over_links<T: core::ops::Add<Output = T>>(
        &self,
        node: isize,
        first: T,
        term: impl Fn(isize, f32) -> T,
    ) -> T {
        self.spans.get(node).indices().fold(first, |sum, index| {
            let link = self.links.get(index);
            sum + term(link.to as isize, link.conductance)
        })
    }

    /// `(A u)[node]`.
    #[inline(always)]
    unsafe fn outflow(&self, node: isize, u: Array<f64>) -> f64 {
        let own = u.get(node);
        self.over_links(node, self.anchor.get(node) * own, |to, g| f64::from(g) * (own - u.get(to)))
    }
}

/// Defines passes over a list. Each has its fields, the length of the list, and the work for one index, whose value is
/// a [`Tally`](super::Tally) if the pass says that it tallies.
macro_rules! list_passes {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } for $i:ident in $len:expr $(, $tallies:ident)? => $body:block)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        #[allow(missing_docs)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl $crate::heat::steady::Pass for $name {
            $(const TALLIES: bool = !stringify!($tallies).is_empty();)?

            fn extent(&self) -> [isize; 2] {
                let Self { $($field),* } = *self;
                $crate::heat::steady::Grid::of_list($len as usize).extent()
            }

            #[inline(always)]
            unsafe fn at(&self, column: isize, row: isize) -> $crate::heat::steady::Tally {
                let (Self { $($field),* }, $i) = (*self, row * $crate::heat::steady::THREADS as isize + column);
                if $i < $len { $body.into() } else { $crate::heat::steady::Tally::NONE }
            }
        }
    )*};
}
use list_passes;
