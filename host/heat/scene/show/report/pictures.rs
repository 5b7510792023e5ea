//! The pictures of a report.

use crate::Picture;
use crate::heat::picture::{BLACK, ColourMap, Isotherms, Palette, Style, WHITE};
use crate::heat::scene::Conduction;
use crate::heat::scene::geometry::{Bounds, across, bounds_of, show};
use crate::heat::scene::mesh::{Mesh, Spot};
use crate::heat::scene::model::Fill;
use crate::heat::scene::show::frame::{Frame, PIXELS};
use crate::heat::scene::show::painter::{Painter, arranged};
use glam::{DVec2, dvec2};

/// A scene gets a closer view too if all its inner corners lie within this share of its size.
const DETAIL: f64 = 0.2;
/// The scale of the flux ends at what this share of the picture stays under. Metals carry far more.
const FLUX_SHOWN: f64 = 0.99;
/// The pixels from one arrow to the next.
const ARROW_PITCH: usize = 30;
/// The pixels of the band that marks a boundary on an edge of the scene.
const EDGE_BAND: usize = 5;
const GREY: u32 = 0xff90_9090;

pub struct Pictures<'a> {
    painter: Painter<'a>,
    style: Style,
    /// The frames of each view, with its caption.
    views: Vec<(Vec<Frame>, String)>,
}

pub fn material_colour(index: usize) -> u32 {
    let colorous::Color { r, g, b } = colorous::DARK2[index % colorous::DARK2.len()];
    u32::from_le_bytes([r, g, b, 255])
}

impl<'a> Pictures<'a> {
    pub fn new(conduction: &'a Conduction, style: &Style) -> Self {
        let (scene, frames) = (&conduction.scene, conduction.frames());
        let caption = |[low, high]: Bounds| {
            format!(
                "From {} to {} m, with x to the right and y up",
                show(&low.to_array()),
                show(&high.to_array())
            )
        };
        let whole = if scene.is_3d {
            "Slices, with the earlier of the other two axes to the right and the later one up".into()
        } else {
            caption(frames[0].bounds)
        };
        let closer = detail(conduction).map(|bounds| {
            (vec![Frame { bounds, size: [PIXELS[0] as usize * 3 / 4; 2], ..frames[0] }], caption(bounds))
        });
        Self {
            painter: Painter::new(conduction, true),
            style: *style,
            views: [(frames, whole)].into_iter().chain(closer).collect(),
        }
    }

    /// A picture of each view, with its caption.
    pub fn each(&self, paint: impl Fn(&[Frame]) -> Picture) -> Vec<(Picture, String)> {
        self.views.iter().map(|(frames, caption)| (paint(frames), caption.clone())).collect()
    }

    fn coarse(&self) -> &Mesh {
        &self.painter.sampler.field.meshes.coarse
    }

    /// Air and held shapes go from pale blue to pale red with their temperatures.
    pub fn region_colour(&self, region: usize) -> u32 {
        let [low, high] = self.painter.range.map(f64::from);
        match self.coarse().scene().regions[region].fill {
            Fill::Solid(material, _) => material_colour(material),
            Fill::Ambient(..) => {
                let share = ((self.painter.sampler.field.conditions.values[region] - low) / (high - low))
                    .clamp(0.0, 1.0);
                u32::from_le_bytes([(190.0 + 65.0 * share) as u8, 215, (255.0 - 65.0 * share) as u8, 255])
            }
            Fill::Flux(_) => u32::from_le_bytes([255, 240, 150, 255]),
            Fill::Insulated => WHITE,
        }
    }

    fn regions(&self, frame: &Frame) -> Picture {
        let (mesh, colour) =
            (self.coarse(), |spot: Spot| self.region_colour(self.coarse().region(spot.triangle, spot.layer)));
        Picture::new(frame.size[0], mesh.sample(frame.grid(), |spot| spot.map_or(WHITE, colour)))
    }

    /// The regions, in a band that has the colours of the scene's edges where it reaches them.
    pub fn drawing(&self, frames: &[Frame]) -> Picture {
        let scene = self.coarse().scene();
        arranged(frames, scene.is_3d, |frame| {
            let mut picture = self.regions(frame);
            frame.draw_outlines(&mut picture, &self.painter.sampler.field.meshes.fine, BLACK);
            let ([width, height], axes) =
                (frame.size.map(|side| side + 2 * EDGE_BAND), across(frame.slice.0));
            let edge = |axis: usize, end: usize| {
                let is_reached = frame.bounds[end][axis] == end as f64 * scene.size_m[axes[axis]];
                if is_reached { self.region_colour(2 * axes[axis] + end) } else { WHITE }
            };
            let pixel =
                |index: usize| match [index % width, index / width].map(|own| own.checked_sub(EDGE_BAND)) {
                    [None, _] => edge(0, 0),
                    [_, None] => edge(1, 1),
                    [Some(x), _] if x >= frame.size[0] => edge(0, 1),
                    [_, Some(y)] if y >= frame.size[1] => edge(1, 0),
                    [Some(x), Some(y)] => picture.pixels[y * frame.size[0] + x],
                };
            Picture::new(width, (0..width * height).map(pixel).collect())
        })
    }

    pub fn isotherms(&self, frames: &[Frame]) -> Picture {
        self.painter.picture(frames, &Palette::new(&self.style, self.painter.range))
    }

    pub fn flux(&self, frames: &[Frame]) -> Picture {
        let (mesh, sampler) = (self.coarse(), &self.painter.sampler);
        // Its magnitude, and its part in the slice.
        let sample = |frame: &Frame| {
            let own_axes = across(frame.slice.0)
                .map(|axis| mesh.layout.axes.iter().position(|&own| own == axis).unwrap_or(0));
            mesh.sample(frame.grid(), |spot| {
                spot.and_then(|spot| sampler.flux(spot))
                    .map(|flux| (flux.length() as f32, own_axes.map(|axis| flux[axis] as f32)))
            })
        };
        let thinned = frames
            .iter()
            .flat_map(|frame| sample(&Frame { size: frame.size.map(|side| side.div_ceil(4)), ..*frame }));
        let mut magnitudes = Vec::from_iter(thinned.flatten().map(|(own, _)| own).chain([0.0]));
        let rank = (FLUX_SHOWN * (magnitudes.len() - 1) as f64) as usize;
        let style = Style::SCENE
            .with_colours(ColourMap::Viridis)
            .with_isotherms(Isotherms::None)
            .unwrap_or(Style::SCENE);
        let palette = Palette::new(&style, [0.0, *magnitudes.select_nth_unstable_by(rank, f32::total_cmp).1]);
        let paint = |frame: &Frame| {
            let (fluxes, width) = (sample(frame), frame.size[0]);
            let mut picture = Picture::paint(
                width,
                &Vec::from_iter(fluxes.iter().map(|own| own.map_or(f32::NAN, |own| own.0))),
                &palette,
            );
            frame.draw_outlines(&mut picture, &sampler.field.meshes.fine, palette.outline);
            for (index, own) in fluxes.iter().enumerate().filter(|(index, _)| {
                [index % width, index / width].map(|own| own % ARROW_PITCH) == [ARROW_PITCH / 2; 2]
            }) {
                let Some(direction) =
                    own.and_then(|(_, [x, y])| dvec2(x.into(), (-y).into()).try_normalize())
                else {
                    continue;
                };
                arrow(&mut picture, dvec2((index % width) as f64, (index / width) as f64), direction);
            }
            picture
        };
        arranged(frames, mesh.scene().is_3d, paint).with_scale(&palette)
    }

    /// The edges of the solid's coarse triangles, in two dimensions.
    pub fn mesh(&self, frames: &[Frame]) -> Picture {
        let mesh = self.coarse();
        arranged(frames, false, |frame| {
            let mut picture = Picture::blank(frame.size[0], frame.size[1]);
            let sides = (0..mesh.plane.corners.len()).filter(|side| mesh.material(side / 3, 0).is_some());
            frame.draw(&mut picture, sides.map(|side| mesh.plane.ends(side)), GREY);
            frame.draw_outlines(&mut picture, mesh, BLACK);
            picture
        })
    }
}

fn arrow(picture: &mut Picture, middle: DVec2, direction: DVec2) {
    let along = 0.3 * ARROW_PITCH as f64 * direction;
    for from in [-along, 0.4 * along + 0.35 * along.perp(), 0.4 * along - 0.35 * along.perp()] {
        picture.line([middle + from, middle + along], WHITE);
    }
}

/// A square around the corners that lie inside a scene of two dimensions, if they take up little of it.
fn detail(conduction: &Conduction) -> Option<Bounds> {
    let (scene, size) = (&conduction.scene, conduction.scene.size_m.truncate());
    let sides =
        scene.regions.iter().filter_map(|region| region.form.as_ref()).flat_map(|form| form.outline.sides());
    let [low, high] = bounds_of(
        sides
            .map(|side| side.at(0.0))
            .filter(|corner| corner.cmpgt(DVec2::ZERO).all() && corner.cmplt(size).all()),
    );
    let side = (high - low).max_element();
    (!scene.is_3d && side > 0.0 && side < DETAIL * scene.longest_m())
        .then(|| [-side, side].map(|reach| low.midpoint(high) + reach))
}
