//! Arrays in a card's memory that a kernel finds through a struct of parameters.

use super::model::Body;
use crate::Result;
use crate::cuda::{Addresses, Buffer, Stream, WithViews};
use bytemuck::Pod;
use gpu::rfpc::array::CardArray;
use gpu::rfpc::mesh::body::{CardBody, Face, Measure};
use gpu::rfpc::mesh::bvh::{Node, Triangle};
use gpu::rfpc::mesh::field::Material;
use gpu::rfpc::mesh::patch::{Panel, Rim};
use gpu::rfpc::mesh::radar::Plane;

/// A copy of a slice. Even an empty one takes an element, because a slice's address cannot be null.
pub(super) struct HeldArray<T> {
    buffer: Buffer<T>,
    len: usize,
}

impl<T: Pod> HeldArray<T> {
    pub fn new(stream: &Stream, values: &[T]) -> Result<Self> {
        let mut buffer = Buffer::new(stream.device(), values.len().max(1))?;
        buffer.slice_mut(0..values.len()).upload(stream, values)?;
        Ok(Self { buffer, len: values.len() })
    }

    pub fn parameter<'a>(&'a self, addresses: &Addresses<'a>) -> CardArray<T> {
        CardArray { start: addresses.of(self.buffer.view()), len: self.len }
    }
}

/// A copy of a body. It is as [`CardBody::get`] asks, since every [`Body`] is valid.
pub(super) struct HeldBody {
    measure: Measure,
    nodes: HeldArray<Node>,
    triangles: HeldArray<Triangle>,
    faces: HeldArray<Face>,
    materials: HeldArray<Material>,
    panels: HeldArray<Panel>,
    broad_panels: HeldArray<Panel>,
    rims: HeldArray<Rim>,
    pub grounds: HeldArray<Plane>,
}

impl HeldBody {
    pub fn new(stream: &Stream, body: &Body) -> Result<Self> {
        Ok(Self {
            measure: body.measure,
            nodes: HeldArray::new(stream, &body.nodes)?,
            triangles: HeldArray::new(stream, &body.triangles)?,
            faces: HeldArray::new(stream, &body.faces)?,
            materials: HeldArray::new(stream, &body.materials)?,
            panels: HeldArray::new(stream, &body.panels)?,
            broad_panels: HeldArray::new(stream, &body.broad_panels)?,
            rims: HeldArray::new(stream, &body.rims)?,
            grounds: HeldArray::new(stream, &body.grounds)?,
        })
    }

    pub fn parameter<'a>(&'a self, stream: &'a Stream) -> WithViews<'a, CardBody> {
        WithViews::new(stream.device(), |addresses| CardBody {
            measure: self.measure,
            nodes: self.nodes.parameter(addresses),
            triangles: self.triangles.parameter(addresses),
            faces: self.faces.parameter(addresses),
            materials: self.materials.parameter(addresses),
            panels: self.panels.parameter(addresses),
            broad_panels: self.broad_panels.parameter(addresses),
            rims: self.rims.parameter(addresses),
        })
    }
}
