//! The network of a scene's mesh, which is a plane of triangles drawn out through layers into prisms.
//!
//! The elements are linear, with their capacity and their sources lumped at the nodes. In the plane, two nodes are
//! linked by the conductivity times half the cotangent of each angle that faces their edge. Across the layers, a node
//! conducts through its share of the triangles' area. A scene of two dimensions is one plane of nodes, a metre deep.
//!
//! Node `i` of plane `p` has the number `p * plane_len + i`. The unknown `x` is its temperature above a datum.

use super::{list_passes, Link, Network, Span};
use crate::heat::steady::{Array, Tally};
use bytemuck::{Pod, Zeroable};

/// What fills one region of a scene. All are zero where it is not solid.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Medium {
    /// The conductivity.
    pub conductivity: f64,
    /// The heat that warms a cubic metre by a degree.
    pub capacity: f64,
    /// The heat that arises in a cubic metre in a second.
    pub source: f64,
}

/// An edge of the plane, as one of its nodes has it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spoke {
    /// Half the cotangent of the angle that faces it, on each side.
    pub weights: [f64; 2],
    /// The column on each side.
    pub columns: [u32; 2],
    /// The other node.
    pub to: u64,
}

/// A node's share of the triangles of one column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sector {
    /// Its area.
    pub area_m2: f64,
    /// The column.
    pub column: u64,
}

/// What lies between two planes of nodes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Layer {
    /// Its thickness.
    pub thickness_m: f64,
    /// Where its regions start in [`Prisms::regions`].
    pub first_region: u64,
}

/// A mesh. Triangles that have the same region in each layer belong to one column.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Prisms {
    /// The nodes in a plane.
    pub plane_len: u32,
    /// How many planes there are.
    pub planes: u32,
    /// For each node of a plane, with no gaps.
    pub spoke_spans: Array<Span>,
    /// What they refer to.
    pub spokes: Array<Spoke>,
    /// For each node of a plane.
    pub sector_spans: Array<Span>,
    /// What they refer to.
    pub sectors: Array<Sector>,
    /// That below each plane, and that above the last.
    pub layers: Array<Layer>,
    /// For each layer and column, an index into `media`.
    pub regions: Array<u16>,
    /// One for each region.
    pub media: Array<Medium>,
}

/// A node, by its place in its plane and by the layers below and above it.
struct Node {
    own: isize,
    plane: u32,
    layers: [Layer; 2],
}

impl Prisms {
    #[inline(always)]
    fn len(&self) -> isize {
        (self.plane_len * self.planes) as isize
    }

    #[inline(always)]
    unsafe fn node(&self, number: isize) -> Node {
        let (plane, own) = (number as u32 / self.plane_len, number as u32 % self.plane_len);
        Node {
            own: own as isize,
            plane,
            layers: [self.layers.get(plane as isize), self.layers.get(plane as isize + 1)],
        }
    }

    #[inline(always)]
    unsafe fn medium(&self, layer: Layer, column: u64) -> Medium {
        self.media.get(self.regions.get((layer.first_region + column) as isize) as isize)
    }

    /// The integral of a property over a node's share of the area in one layer.
    #[inline(always)]
    unsafe fn over_area(&self, node: &Node, layer: Layer, property: impl Fn(Medium) -> f64) -> f64 {
        self.sector_spans.get(node.own).indices().fold(0.0, |sum, index| {
            let sector = self.sectors.get(index);
            sum + sector.area_m2 * property(self.medium(layer, sector.column))
        })
    }

    /// The same over its share of the volume.
    #[inline(always)]
    unsafe fn over_volume(&self, number: isize, property: impl Fn(Medium) -> f64 + Copy) -> f64 {
        let node = self.node(number);
        let half = |layer: Layer| 0.5 * layer.thickness_m * self.over_area(&node, layer, property);
        half(node.layers[0]) + half(node.layers[1])
    }
}

/// Some nodes, all different, with a value for each.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Selection {
    /// Their numbers.
    pub nodes: Array<u32>,
    /// Their values.
    pub values: Array<f64>,
    /// How many there are.
    pub len: isize,
}

list_passes! {
    /// Sets the links. A plane has room for one for each spoke, and for two more for each node.
    Connect { prisms: Prisms, network: Network } for i in prisms.len() => {
        let (node, plane_len) = (prisms.node(i), prisms.plane_len);
        let (spokes, [below, above]) = (prisms.spoke_spans.get(node.own), node.layers);
        let start = node.plane * prisms.spoke_spans.get(plane_len as isize - 1).end + spokes.start + 2 * i as u32;
        let mut end = start;
        let mut link = |to: u32, conductance: f64| {
            if conductance != 0.0 {
                network.links.set(end as isize, Link { to, conductance: conductance as f32 });
                end += 1;
            }
        };
        let across = |layer: Layer| prisms.over_area(&node, layer, |medium| medium.conductivity) / layer.thickness_m;
        if node.plane > 0 {
            link(i as u32 - plane_len, across(below));
        }
        for index in spokes.indices() {
            let Spoke { weights, columns, to } = prisms.spokes.get(index);
            let half = |layer: Layer| {
                let side = |side: usize| weights[side] * prisms.medium(layer, columns[side].into()).conductivity;
                0.5 * layer.thickness_m * (side(0) + side(1))
            };
            link(node.plane * plane_len + to as u32, half(below) + half(above));
        }
        if node.plane + 1 < prisms.planes {
            link(i as u32 + plane_len, across(above));
        }
        network.spans.set(i, Span { start, end });
    }

    /// `anchor = capacity rate`, where `rate` is one over the length of an implicit step, or zero for the steady state.
    Anchor { prisms: Prisms, anchor: Array<f64>, rate: f64 } for i in prisms.len() => {
        anchor.set(i, rate * prisms.over_volume(i, |medium| medium.capacity));
    }

    /// `x = value` at each of `len` nodes.
    Fill { x: Array<f64>, len: isize, value: f64 } for i in len => {
        x.set(i, value);
    }

    /// Sets `x` to the linear interpolant of the solution on a mesh of twice the spacing, whose planes have `coarse_len` nodes.
    /// `parents` has the two of those that each node of a plane lies between.
    Interpolate { prisms: Prisms, x: Array<f64>, coarse: Array<f64>, parents: Array<[u32; 2]>, coarse_len: isize } for i in prisms.len() => {
        let Node { own, plane, .. } = prisms.node(i);
        let [first, second] = parents.get(own);
        let in_plane = |plane: u32| {
            let start = plane as isize * coarse_len;
            coarse.get(start + first as isize) + coarse.get(start + second as isize)
        };
        x.set(i, 0.25 * (in_plane(plane / 2) + in_plane(plane.div_ceil(2))));
    }

    /// `start += blend (x - start)`, then `load = source + capacity rate start`. A steady state does not touch `start`.
    Load { prisms: Prisms, x: Array<f64>, start: Array<f64>, load: Array<f64>, rate: f64, blend: f64 } for i in prisms.len() => {
        let mut from = 0.0;
        if rate > 0.0 {
            from = (1.0 - blend) * start.get(i) + blend * x.get(i);
            start.set(i, from);
        }
        load.set(i, prisms.over_volume(i, |medium| medium.source + medium.capacity * rate * from));
    }

    /// Tallies the heat in the solid, `capacity . x`.
    Stored { prisms: Prisms, x: Array<f64> } for i in prisms.len(), tallies => {
        Tally { sum: prisms.over_volume(i, |medium| medium.capacity) * x.get(i), peak: 0.0 }
    }

    /// Adds the values to their nodes of an array.
    Scatter { selection: Selection, to: Array<f64> } for n in selection.len => {
        let i = selection.nodes.get(n) as isize;
        to.set(i, to.get(i) + selection.values.get(n));
    }

    /// Sets `x` to the values, and has the solver leave those nodes alone.
    Hold { selection: Selection, network: Network, x: Array<f64> } for n in selection.len => {
        let i = selection.nodes.get(n) as isize;
        x.set(i, selection.values.get(n));
        network.inverse.set(i, 0.0);
    }

    /// Reads the values from `x`.
    Gather { selection: Selection, x: Array<f64> } for n in selection.len => {
        selection.values.set(n, x.get(selection.nodes.get(n) as isize));
    }

    /// Sets the values to `A x - load`, which is the heat that it takes to hold a node.
    React { selection: Selection, network: Network, x: Array<f64>, load: Array<f64> } for n in selection.len => {
        let i = selection.nodes.get(n) as isize;
        selection.values.set(n, network.outflow(i, x) - load.get(i));
    }
}
