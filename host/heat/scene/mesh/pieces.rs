//! A scene's shapes, as outlines that are all drawn out along one axis.

use crate::Result;
use crate::error::require;
use crate::heat::scene::Scene;
use crate::heat::scene::geometry::{AXES, Bounds, Finder, Form, across};
use glam::DVec3;

/// Part of a shape, or all of it.
pub struct Piece {
    pub region: usize,
    pub form: Form,
}

/// Coordinates are the mesh's: those across the axis, and then that along it.
pub struct Pieces {
    /// The scene's axis for each of the mesh's.
    pub axes: [usize; 3],
    pub size: DVec3,
    /// Points that are this near count as one.
    pub touch: f64,
    /// Later ones cover earlier ones.
    pub all: Vec<Piece>,
    finder: Finder,
}

impl Pieces {
    pub fn new(scene: &Scene) -> Result<Self> {
        let (size, touch) = (scene.size_m, scene.touch_m());
        let is_inside = |form: &Form| {
            form.bounds()[0].cmplt(size - touch).all() && form.bounds()[1].cmpgt(DVec3::splat(touch)).all()
        };
        let forms =
            scene.regions.iter().enumerate().filter_map(|(region, own)| Some((region, own.form.as_ref()?)));
        let forms = Vec::from_iter(forms.filter(|(_, form)| is_inside(form) || !scene.is_3d));
        let mut slanting = forms.iter().filter(|(_, form)| !form.outline.is_square());
        let first = slanting.next();
        let axis = first.map_or(2, |(_, form)| form.axis);
        if let Some((&(one, _), (other, form))) = first.zip(slanting.find(|(_, form)| form.axis != axis)) {
            let [one, other] = [one, *other].map(|region| &scene.regions[region].place);
            require!(
                false,
                "{other}: it runs along {}, and {one} along {}; all cylinders and slanting extrusions must run along one axis, so \
                 draw one of the two as boxes",
                AXES[form.axis],
                AXES[axis]
            );
        }
        let mut all = Vec::new();
        for (region, form) in forms {
            let forms =
                if form.outline.is_square() && scene.is_3d { form.cuboids(axis) } else { vec![form.clone()] };
            all.extend(forms.into_iter().map(|form| Piece { region, form }));
        }
        let [first, second] = across(axis);
        let axes = [first, second, axis];
        let size = DVec3::from(axes.map(|axis| size[axis]));
        all.iter_mut().for_each(|piece| piece.form.span = piece.form.span.map(|end| end.clamp(0.0, size.z)));
        let finder = Finder::new(all.iter().map(|piece| piece.form.outline.bounds()));
        Ok(Self { axes, size, touch, all, finder })
    }

    /// The later pieces that come near a rectangle, and that reach as far along the axis as this one.
    pub fn over(&self, index: usize, bounds: Bounds) -> impl Iterator<Item = &Piece> {
        let [from, to] = self.all[index].form.span;
        let later = self
            .finder
            .near(bounds, self.touch)
            .filter(move |&other| other > index)
            .map(|other| &self.all[other]);
        later.filter(move |later| later.form.span[0] <= from && to <= later.form.span[1])
    }

    /// The pieces whose outlines hold a point, the latest first.
    pub fn at(&self, point: glam::DVec2) -> impl Iterator<Item = &Piece> {
        let mut near = Vec::from_iter(self.finder.near([point; 2], 0.0));
        near.sort_unstable();
        near.into_iter()
            .rev()
            .map(|index| &self.all[index])
            .filter(move |piece| piece.form.outline.contains(point))
    }

    /// The box around each piece, within the scene, unless a later box hides it all.
    pub fn boxes(&self) -> impl Iterator<Item = (&Piece, [DVec3; 2])> {
        self.all.iter().enumerate().filter_map(|(index, piece)| {
            let (bounds, span) = (piece.form.outline.bounds(), piece.form.span);
            let hides = |later: &Piece| {
                let [low, high] = later.form.outline.bounds();
                later.form.outline.is_square() && low.cmple(bounds[0]).all() && high.cmpge(bounds[1]).all()
            };
            let corners = [0, 1].map(|end| bounds[end].extend(span[end]).clamp(DVec3::ZERO, self.size));
            (!self.over(index, bounds).any(hides)).then_some((piece, corners))
        })
    }
}
