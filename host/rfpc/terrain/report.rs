//! Tells the user how a terrain's files were understood, and warns of what is probably a mistake.

use super::dem::{self, VerticalDatum};
use super::scatterers::Scatterers;
use super::settings::Geoid;
use crate::rfpc::model::{Ground, Rectangle, Task};
use glam::DVec2;

/// The share of an image that has no ground is judged at so many places along each side. It is a choice.
const IMAGE_SAMPLES: usize = 100;

impl Scatterers {
    /// Adds a note and warnings to a task that does not have these scatterers yet.
    pub(super) fn report(
        &self,
        datum: &VerticalDatum,
        geoid_m: &[f64],
        image: Option<Rectangle>,
        task: &mut Task,
    ) {
        let settings = &self.settings;
        let (name, size) = (dem::list_name(settings.dem.names()), self.extent().size());
        let [lowest_m, highest_m] = self.dem.heights_m;
        let typical_m = geoid_m.iter().sum::<f64>() / geoid_m.len() as f64;
        let geoid = if let VerticalDatum::Geoid(name) = datum { name } else { "the geoid" };
        let heights = match &settings.geoid {
            None => "the WGS 84 ellipsoid".into(),
            Some(Geoid::Offset(offset_m)) => {
                format!("{geoid}, which is {offset_m} m above the WGS 84 ellipsoid")
            }
            Some(Geoid::Grid(grid)) => {
                format!(
                    "{geoid}, which {} puts about {typical_m:.1} m above the WGS 84 ellipsoid",
                    grid.display()
                )
            }
        };
        let cells =
            format!("{:.0} x {:.0} m of terrain at {} m spacing; ", size.x, size.y, settings.spacing_m);
        task.notes.push(format!(
            "{name}: {}its heights, from {lowest_m:.0} to {highest_m:.0} m, are taken as above {heights}",
            if image.is_none() { &cells } else { "" }
        ));
        match (datum, &settings.geoid) {
            (VerticalDatum::Geoid(_), None) => task.warnings.push(format!(
                "{name} has heights above {geoid}, but with no `geoid` they are taken as above the ellipsoid, which \
                 may be 100 m off; give `geoid` in metres or as a grid"
            )),
            (VerticalDatum::Ellipsoid, Some(_)) if typical_m != 0.0 => {
                task.warnings.push(format!("{name} has heights above the ellipsoid, and `geoid` is added to them"));
            }
            _ => {}
        }

        if task
            .sources
            .iter()
            .filter_map(|source| source.ground())
            .any(|other| overlap(self, other, settings.spacing_m))
        {
            task.warnings.push(format!(
                "{name} overlaps an earlier terrain, and ground that both have is counted twice, which makes it up to \
                 6 dB too bright; to join tiles, list them in one `dem`"
            ));
        }

        let mut warn_of = |lacking: usize, among: usize, what: &str| {
            // Up to a tenth may be lacking without a warning, because the corners of a whole DEM's
            // bounding box are usually void.
            if lacking * 10 > among {
                let percent = (100.0 * lacking as f64 / among as f64).round();
                task.warnings.push(format!("{name}: about {percent}% of the {what}"));
            }
        };
        if let Some(image) = image {
            let void = image.cell_centres(IMAGE_SAMPLES).filter(|&map| self.position(map).is_none()).count();
            return warn_of(void, IMAGE_SAMPLES.pow(2), "image has no height, and is left empty");
        }
        let inside = self.extent().grown(-1e-3 * size.min_element());
        let places = self.sampled_places().map(|map| map.clamp(inside.low, inside.high));
        let (ground, void): (Vec<_>, Vec<_>) = places.partition(|&map| self.position(map).is_some());
        warn_of(void.len(), void.len() + ground.len(), "terrain has no height, and so no scatterers");
        if settings.land_cover.is_some() && settings.class.is_none() {
            let surface = self.terrain().surface;
            let bare = ground.iter().filter(|&&map| surface.class(map).is_none()).count();
            warn_of(
                bare,
                ground.len(),
                "terrain has no land cover, and so no scatterers; `class` would fill it",
            );
        }
    }
}

/// Whether two terrains both have ground at some place. Tiles often share a single row or column of pixels, so
/// it looks along lines, in steps that are as fine as the scatterers.
fn overlap(first: &dyn Ground, second: &dyn Ground, spacing_m: f64) -> bool {
    const LINES: u32 = 8;
    const MAX_STEPS: f64 = 16_384.0;
    let [a, b] = [first.extent(), second.extent()];
    let shared = Rectangle { low: a.low.max(b.low), high: a.high.min(b.high) };
    let steps = (shared.size().max_element() / spacing_m).clamp(1.0, MAX_STEPS) as u32;
    let share = |i: u32, count: u32| (f64::from(i) + 0.5) / f64::from(count);
    let shares =
        (0..LINES).flat_map(|line| (0..steps).map(move |step| [share(line, LINES), share(step, steps)]));
    let mut places = shares
        .flat_map(|[a, b]| [DVec2::new(a, b), DVec2::new(b, a)])
        .map(|at| shared.low + at * shared.size());
    shared.size().min_element() > 0.0
        && places.any(|map| first.position(map).and(second.position(map)).is_some())
}
