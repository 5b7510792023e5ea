//! One page with a scene, its results and the evidence of their accuracy, as ISO 10211 asks of a report.

mod html;
mod pictures;

use super::table;
use crate::Result;
use crate::files::Output;
use crate::heat::picture::Style;
use crate::heat::scene::geometry::show;
use crate::heat::scene::model::Fill;
use crate::heat::scene::signal::Signal;
use crate::heat::scene::{Conduction, Figures};
use html::{Cell, Page};
use pictures::Pictures;

/// ISO 10211 asks that twice the nodes move the sum of the flows' magnitudes by no more than this share,
const STANDARD_CHANGE: f64 = 0.01;
/// and that the flows balance to this share.
const STANDARD_IMBALANCE: f64 = 1e-4;

impl Conduction {
    /// Writes a report as one HTML page that needs no other file.
    pub fn write_report(&self, mut output: Output, style: &Style) -> Result<()> {
        output.check_extension("html")?;
        let (scene, figures, pictures) = (&self.scene, self.figures(), Pictures::new(self, style));
        let mut page = Page::new("Heat conduction");
        scene.description.iter().for_each(|description| page.paragraph(description));
        page.paragraph(&format!(
            "{} of a scene of {} m, by finite elements in Radiant {}.",
            self.time_s()
                .map_or("The steady state".into(), |time_s| format!("The state after {} s", time_s as f32)),
            Vec::from_iter((0..scene.dimensions()).map(|axis| scene.size_m[axis].to_string())).join(" x "),
            env!("CARGO_PKG_VERSION")
        ));
        self.warnings().iter().for_each(|warning| page.warning(warning));

        page.heading("Drawing");
        page.figures(pictures.each(|frames| pictures.drawing(frames)))?;
        self.describe(&mut page, &pictures);
        page.heading("Results");
        for rows in table::rows(&figures).chunk_by(|a, b| a.section == b.section) {
            let row = |row: &table::Row| {
                vec![
                    row.name.clone().into(),
                    Cell::Number(table::number(row.value)),
                    row.unit.into(),
                    row.remark.clone().into(),
                ]
            };
            page.table(rows[0].section, &[], rows.iter().map(row));
        }
        if let Some(resistance) = scene
            .bridge
            .as_ref()
            .and_then(|bridge| bridge.f_rsi_resistance)
            .filter(|_| self.junction.is_some())
        {
            page.paragraph(&format!("The lowest inner surface, fRsi, the moisture and its lines are for an inner surface resistance of {resistance} m² K/W."));
        }
        page.heading("Isotherms, in degrees Celsius");
        page.figures(pictures.each(|frames| pictures.isotherms(frames)))?;
        page.heading("Heat flux, in W/m²");
        page.paragraph(
            "The colours give its magnitude up to the end of the scale, and the arrows its direction.",
        );
        page.figures(pictures.each(|frames| pictures.flux(frames)))?;
        page.heading("Convergence");
        self.give_evidence(&mut page, &figures);
        if !scene.is_3d {
            page.paragraph("This is the last coarse mesh. Each of its triangles is four in the fine one.");
            page.figures(pictures.each(|frames| pictures.mesh(frames)))?;
        }
        output.write(page.finish().as_bytes())?;
        output.finish()
    }

    /// Lists the materials, the boundaries, the sources and the flanks.
    fn describe(&self, page: &mut Page, pictures: &Pictures) {
        let (scene, mesh) = (&self.scene, &self.field().meshes.fine);
        let is_used = |name: &String| mesh.materials().any(|own| own.name == *name);
        let materials =
            scene.materials.iter().enumerate().filter(|(_, own)| is_used(&own.name)).map(|(index, own)| {
                let capacity = own.capacity.map(|capacity| capacity.to_string()).unwrap_or_default();
                vec![
                    Cell::Colour(pictures::material_colour(index)),
                    own.name.clone().into(),
                    Cell::Number(own.conductivity.to_string()),
                    Cell::Number(capacity),
                ]
            });
        page.table("materials", &["", "Name", "Conductivity, W/(m K)", "Heat capacity, J/(m³ K)"], materials);

        let boundary = |index: usize| {
            let region = &scene.regions[index];
            let (kind, value) = match &region.fill {
                Fill::Ambient(signal, 0.0) => ("held".into(), in_words(signal, "°C")),
                Fill::Ambient(signal, resistance) => {
                    (format!("air, behind {} m² K/W", *resistance as f32), in_words(signal, "°C"))
                }
                fill => {
                    ("flux".into(), fill.signal().map(|signal| in_words(signal, "W/m²")).unwrap_or_default())
                }
            };
            vec![
                Cell::Colour(pictures.region_colour(index)),
                region.flow.clone().unwrap_or_default().into(),
                Cell::Text(kind),
                value.into(),
            ]
        };
        page.table(
            "boundaries; all others are insulated",
            &["", "Name", "Kind", "Value"],
            mesh.boundaries().into_iter().map(boundary),
        );
        let probes = scene.probes.iter().map(|(name, point)| {
            vec![name.clone().into(), show(&point.to_array()[..scene.dimensions()]).into()]
        });
        page.table("probes", &["Name", "Place, m"], probes);
        let flanks = scene
            .bridge
            .iter()
            .flat_map(|bridge| &bridge.flanks)
            .map(|(name, own)| vec![name.clone().into(), Cell::Number(own.extent.to_string())]);
        page.table(
            "flanks",
            &["Name", if scene.is_3d { "Area in m², or length in m" } else { "Length, m" }],
            flanks,
        );
    }

    fn give_evidence(&self, page: &mut Page, figures: &Figures) {
        let change = |[coarse, fine]: [f64; 2]| (fine - coarse).abs() / fine.max(f64::MIN_POSITIVE);
        let totals = self.field().flows.each_ref().map(|own| own.total(&self.scene));
        let verdict = |is_met: bool| if is_met { "which is met" } else { "which is NOT met" };
        page.paragraph(&format!("The estimated errors are: {}.", table::errors(figures)));
        page.paragraph(&format!(
            "Halving every element, from {} nodes to {}, moved the sum of the flows' magnitudes by {:.3}%. ISO 10211 allows 1%, {}. The \
             energy balances to {:.1e} of its largest term. The standard allows 1e-4, {}.",
            self.field().meshes.coarse.node_count(),
            self.nodes(),
            100.0 * change(totals),
            verdict(change(totals) <= STANDARD_CHANGE),
            figures.imbalance,
            verdict(figures.imbalance <= STANDARD_IMBALANCE)
        ));
        let rounds = self.rounds.iter().filter(|_| self.time_s().is_none()).map(|round| {
            let (counts, flows) =
                (round.nodes.map(|count| count.to_string()), round.total_flows.map(table::number));
            let judged = [
                format!("{:.3}%", 100.0 * change(round.total_flows)),
                format!("{:.1e}", round.errors.temperature),
            ];
            [counts, flows, judged].concat().into_iter().map(Cell::Number).collect()
        });
        page.table(
            "refinement",
            &[
                "Coarse nodes",
                "Fine nodes",
                "Sum of flows, coarse",
                "Sum of flows, fine",
                "Change",
                "Error of temperature",
            ],
            rounds,
        );
    }
}

fn in_words(signal: &Signal, unit: &str) -> String {
    match signal {
        Signal::Constant(value) => format!("{value} {unit}"),
        Signal::Sine { mean, amplitude, period_s, .. } => {
            format!("{mean} ± {amplitude} {unit}, every {period_s} s")
        }
        Signal::Points { points, .. } => format!("a table of {} values in {unit}", points.len()),
    }
}
