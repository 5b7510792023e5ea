//! What `radiant heat --scene` prints.

use super::console::print;
use crate::Result;
use crate::face::heat::SceneSummary;
use crate::heat::Figures;
use crate::heat::scene::table::{self, Row, number, rows};

pub fn print_summary(summary: &SceneSummary, json: bool) -> Result<()> {
    if json { print(summary.json()) } else { print(text(summary, &summary.conduction.figures()).join("\n")) }
}

fn text(summary: &SceneSummary, figures: &Figures) -> Vec<String> {
    let (conduction, scene) = (summary.conduction, summary.conduction.scene());
    let work = match conduction.time_s().zip(scene.steps()) {
        Some((time_s, steps)) => format!("at {} s of a run of {steps} steps", time_s as f32),
        None => "steady".into(),
    };
    let (elapsed, device) = (summary.elapsed, summary.backend.name());
    let mut text = vec![format!("{} nodes, {work} in {elapsed:.2?} ({device})", conduction.nodes())];

    let (now, before) = (rows(figures), summary.before.as_ref().map(rows).unwrap_or_default());
    let width = now.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
    for (i, Row { section, name, unit, value, remark }) in now.iter().enumerate() {
        if i == 0 || now[i - 1].section != *section {
            text.push(format!("{section}:"));
        }
        let earlier = before.get(i).filter(|row| row.name == *name);
        let moved = earlier.map(|row| format!("moved by {:+.1e} ", value - row.value)).unwrap_or_default();
        text.push(
            format!("  {name:width$} {:>12} {unit:8} {moved}{remark}", number(*value)).trim_end().into(),
        );
    }
    text.push(format!("estimated error: {}", table::errors(figures)));
    text.push(format!("energy balances to {:.1e} of the largest term", figures.imbalance));
    if let Some(before) = &summary.before {
        text.push(format!(
            "halving the elements moved the total flow by {:.2}%",
            100.0 * figures.flow_change(before)
        ));
    }
    text.extend(summary.paths.iter().map(|path| format!("wrote {}", path.display())));
    text
}
