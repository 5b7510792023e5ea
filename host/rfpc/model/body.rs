//! Meshes as they are traced: all that stand still together, or move together, are one body.

use super::aspect::Viewpoint;
use super::motion::RigidMotion;
use glam::{DAffine3, DVec3};
use gpu::rfpc::mesh::body::{self, Face, Measure};
use gpu::rfpc::mesh::bvh::{Node, Tree, Triangle};
use gpu::rfpc::mesh::echo::{Rules, Stance};
use gpu::rfpc::mesh::field::Material;
use gpu::rfpc::mesh::kernels::Shading;
use gpu::rfpc::mesh::patch::{Cursor, Cut, Panel, Rim};
use gpu::rfpc::mesh::radar::{Plane, Radar};
use gpu::rfpc::mesh::{diffraction, optics};
use multiversion::multiversion;
use std::ops::Range;
use std::sync::Arc;

/// The arrays of [`body::Body`], which are valid for it, and what is known of them all.
pub(crate) struct Body {
    pub measure: Measure,
    pub nodes: Vec<Node>,
    pub triangles: Vec<Triangle>,
    pub faces: Vec<Face>,
    pub materials: Vec<Material>,
    pub panels: Vec<Panel>,
    pub broad_panels: Vec<Panel>,
    pub rims: Vec<Rim>,
    /// The ground under each part. It is empty if the body moves, or has no ground.
    pub grounds: Vec<Plane>,
    /// The corners of a box around it.
    pub bounds: [DVec3; 2],
    pub area_m2: f64,
}

/// Consecutive sites of one kind.
#[derive(Clone)]
pub(crate) struct Sites {
    pub kind: Kind,
    pub numbers: Range<u32>,
}

/// What sites are cut from. Each kind has its own numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Patches,
    BroadPatches,
    Segments,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Patches, Self::BroadPatches, Self::Segments];

    /// Roughly how many narrow patches could be traced in the time of one of these.
    pub fn cost(self) -> usize {
        if self == Self::BroadPatches { 8 } else { 1 }
    }
}

/// All eight corners of a box.
pub(crate) fn corners(bounds: [DVec3; 2]) -> [DVec3; 8] {
    std::array::from_fn(|i| DVec3::new(bounds[i % 2].x, bounds[i / 2 % 2].y, bounds[i / 4].z))
}

fn site_count(all: &[impl Cut]) -> u32 {
    all.last().map_or(0, |last| last.first() + last.count())
}

impl Body {
    pub fn view(&self) -> body::Body<'_> {
        let Self { measure, nodes, triangles, faces, materials, panels, broad_panels, rims, .. } = self;
        body::Body {
            measure: *measure,
            tree: Tree { nodes, triangles },
            faces,
            materials,
            panels,
            broad_panels,
            rims,
        }
    }

    fn count(&self, kind: Kind) -> u32 {
        match kind {
            Kind::Patches => site_count(&self.panels),
            Kind::BroadPatches => site_count(&self.broad_panels),
            Kind::Segments => site_count(&self.rims),
        }
    }

    /// How many patches and segments it has.
    pub fn site_count(&self) -> u64 {
        Kind::ALL.into_iter().map(|kind| u64::from(self.count(kind))).sum()
    }

    /// All its sites, in runs that each have at most this [cost](Kind::cost).
    pub fn sites(&self, most: usize) -> impl Iterator<Item = Sites> + use<> {
        let all = Kind::ALL.map(|kind| Sites { kind, numbers: 0..self.count(kind) });
        all.into_iter().flat_map(move |sites| sites.cut(most / sites.kind.cost()))
    }

    /// The centre and the face of each of some sites.
    pub fn centres(&self, Sites { kind, numbers }: Sites) -> Vec<(DVec3, Face)> {
        let placed = |centre, face: u32| (centre, self.faces[face as usize]);
        if kind == Kind::Segments {
            let mut cursor = Cursor::new(&self.rims, numbers.start);
            return numbers
                .map(|number| cursor.site(number))
                .map(|site| placed(site.centre, site.rim.face))
                .collect();
        }
        let mut cursor =
            Cursor::new(if kind == Kind::Patches { &self.panels } else { &self.broad_panels }, numbers.start);
        numbers.map(|number| cursor.site(number)).map(|site| placed(site.centre, site.face)).collect()
    }

    /// Gives a radar the paths of some sites, on the CPU. `hidden` has a bit for each site that is to be left out, or
    /// is empty.
    pub fn trace<const N: usize>(&self, sites: &Sites, hidden: &[u32], radar: &mut impl Radar<N>) {
        trace(&self.view(), sites, hidden, radar)
    }

    /// A bound on the root of its cross-section, and on any part of the sum for that. The factor is a margin: all its
    /// faces and edges, in phase by all four ways, would give about 2.
    pub fn greatest_amplitude_m(&self, wavenumber: f64) -> f64 {
        let edges_m: f64 = self.rims.iter().map(|rim| f64::from(rim.length_m)).sum();
        let diffuse_m = (self.area_m2 * self.site_count() as f64).sqrt();
        64.0 * (wavenumber * self.area_m2 + edges_m + diffuse_m)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.faces[..])
            + size_of_val(&self.materials[..])
            + size_of_val(&self.panels[..])
            + size_of_val(&self.broad_panels[..])
            + size_of_val(&self.rims[..])
            + size_of_val(&self.grounds[..])
    }
}

impl Sites {
    /// The sum of their [costs](Kind::cost).
    pub fn cost(&self) -> f64 {
        (self.numbers.len() * self.kind.cost()) as f64
    }

    /// The same, at most so many at a time.
    pub fn cut(&self, most: usize) -> impl Iterator<Item = Self> + use<> {
        let (kind, end) = (self.kind, self.numbers.end);
        let starts = self.numbers.clone().step_by(most);
        starts.map(move |start| Self { kind, numbers: start..end.min(start.saturating_add(most as u32)) })
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn trace<const N: usize, R: Radar<N>>(body: &body::Body, sites: &Sites, hidden: &[u32], radar: &mut R) {
    let first = sites.numbers.start;
    let is_lit = |number: &u32| {
        let bit = (number - first) as usize;
        hidden.get(bit / 32).is_none_or(|word| word >> (bit % 32) & 1 == 0)
    };
    let numbers = sites.numbers.clone().filter(is_lit);
    match sites.kind {
        Kind::Patches => {
            let mut cursor = Cursor::new(body.panels, first);
            for number in numbers {
                optics::trace(body, cursor.find(number), radar);
            }
        }
        Kind::BroadPatches => {
            let mut cursor = Cursor::new(body.broad_panels, first);
            for number in numbers {
                optics::trace_broad(body, cursor.find(number), radar);
            }
        }
        Kind::Segments => {
            let mut cursor = Cursor::new(body.rims, first);
            for number in numbers {
                diffraction::trace(body, cursor.find(number), radar);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn hides(body: &body::Body, point: DVec3, antenna: DVec3) -> bool {
    body.hides(point, antenna)
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn first_hit(body: &body::Body, from: DVec3, direction: DVec3) -> u32 {
    body.tree.hit::<false>(&body.ray(from, direction.as_vec3(), 1.0, f32::MAX)).0
}

/// A body in the task's frame, where it casts shadows.
#[derive(Clone)]
pub(crate) struct Obstacle {
    pub body: Arc<Body>,
    pub motion: Option<RigidMotion>,
}

impl Obstacle {
    /// Takes the task's coordinates to the body's.
    pub fn to_body(&self, time_s: f64) -> DAffine3 {
        self.motion.as_ref().map_or(DAffine3::IDENTITY, |motion| {
            let placement = motion.at(time_s);
            DAffine3::from_rotation_translation(placement.rotation.inverse(), placement.to_body(DVec3::ZERO))
        })
    }

    /// A bound on the speed of any of its points.
    pub fn top_speed_m_per_s(&self) -> f64 {
        self.motion.as_ref().map_or(0.0, |motion| {
            let reaches_m = corners(self.body.bounds).map(|corner| corner.distance(motion.pivot));
            motion.top_speed_m_per_s(reaches_m.into_iter().fold(0.0, f64::max))
        })
    }

    /// The body as it lies before an antenna at some time.
    pub fn shading(&self, antenna: DVec3, time_s: f64) -> Shading {
        let to_body = self.to_body(time_s);
        Shading { to_body, antenna: to_body.transform_point3(antenna) }
    }

    /// Each point at which a whole line meets it above its ground at some time, in the order of the line's unit
    /// direction, and the object that is met.
    pub fn crossings(&self, point: DVec3, direction: DVec3, time_s: f64) -> Vec<(DVec3, u32)> {
        let (to_body, Body { bounds: [low, high], grounds, faces, measure, .. }) =
            (self.to_body(time_s), &*self.body);
        let (own, onward) = (to_body.transform_point3(point), to_body.transform_vector3(direction));
        let (mut distance_m, mut found) =
            ((measure.centre - own).dot(onward) - low.distance(*high), Vec::new());
        while let Some(face) =
            faces.get(first_hit(&self.body.view(), own + onward * distance_m, onward) as usize)
        {
            let to_face_m = (face.corner - own).dot(face.normal.into()) / onward.dot(face.normal.into());
            distance_m = to_face_m
                .min(distance_m + 2.0 * low.distance(*high))
                .max(distance_m + f64::from(measure.touch_m));
            if grounds
                .get(face.part as usize)
                .is_none_or(|ground| ground.height_m(own + onward * distance_m) >= 0.0)
            {
                found.push((point + direction * distance_m, face.object));
            }
        }
        found
    }

    /// A test of whether it hides a point from any of a viewpoint's antennas.
    pub fn shadow(&self, viewpoint: &Viewpoint) -> impl Fn(DVec3) -> bool + Sync {
        let shadings =
            Vec::from_iter(viewpoint.antennas().map(|antenna| self.shading(antenna, viewpoint.time_s)));
        let body = self.body.view();
        move |point| shadings.iter().any(|of| hides(&body, of.to_body.transform_point3(point), of.antenna))
    }
}

/// A source whose echo comes from the paths of rays, and not from targets.
pub(crate) trait Traced: Sync {
    /// Its body, and how that moves.
    fn obstacle(&self) -> &Obstacle;

    /// What decides its paths, behind this gate.
    fn rules(&self, gate_m: [f64; 2]) -> Rules;

    /// The ground under it at some time, in the task's frame, if it moves. Otherwise that is in [`Body::grounds`].
    fn passing_ground(&self, time_s: f64) -> Plane;

    /// How it lies at some time, before a transmitter and a receiver that are at these places in its own frame.
    /// It fails if either touches it.
    fn stance(&self, time_s: f64, antennas: [DVec3; 2]) -> crate::Result<Stance>;

    /// A bit for each of some sites that terrain hides from a viewpoint. It may be empty if there are none.
    fn hidden(&self, sites: &Sites, viewpoint: &Viewpoint) -> Vec<u32>;
}
