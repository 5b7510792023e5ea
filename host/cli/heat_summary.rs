//! What `radiant heat --scene` prints.

use super::console::print;
use crate::Result;
use crate::face::heat::SceneSummary;
use crate::heat::Figures;
use std::collections::BTreeMap;

/// A figure's section, its name, its unit and its value.
type Line = (&'static str, String, &'static str, f64);

pub fn print_summary(summary: &SceneSummary, json: bool) -> Result<()> {
    if json { print(summary.json()) } else { print(text(summary, &summary.conduction.figures()).join("\n")) }
}

fn text(summary: &SceneSummary, figures: &Figures) -> Vec<String> {
    let (conduction, scene) = (summary.conduction, summary.conduction.scene());
    let ([columns, rows], cell_mm) = (scene.cells(), (1e3 * scene.cell_m()[0]) as f32);
    let work = match conduction.time_s().zip(scene.steps()) {
        Some((time_s, steps)) => format!("at {} s of a run of {steps} steps", time_s as f32),
        None => format!(
            "steady to {:.1e} degrees after {} iterations",
            conduction.error(),
            conduction.iterations()
        ),
    };
    let (elapsed, device) = (summary.elapsed, summary.backend.name());
    let mut text =
        vec![format!("{columns}x{rows} cells of {cell_mm} mm, {work} in {elapsed:.2?} ({device})")];

    let (now, before) = (lines(figures), summary.before.as_ref().map(lines).unwrap_or_default());
    let width = now.iter().map(|(_, name, ..)| name.chars().count()).max().unwrap_or(0);
    for (i, (section, name, unit, value)) in now.iter().enumerate() {
        if i == 0 || now[i - 1].0 != *section {
            text.push(format!("{section}:"));
        }
        let earlier = before.iter().find(|line| (line.0, &line.1) == (section, name));
        let moved = earlier.map(|line| format!("moved by {:+.1e}", value - line.3)).unwrap_or_default();
        text.push(format!("  {name:width$} {:>12} {unit:8} {moved}", number(*value)).trim_end().into());
    }
    if let Some([x, y]) = figures.bridge.as_ref().map(|bridge| bridge.lowest_surface_at_m.map(|m| m as f32)) {
        text.push(format!("the inner surface is coldest at ({x}, {y})"));
    }
    text.push(format!("energy balances to {:.1e} of the largest term", figures.imbalance));
    if let Some(before) = &summary.before {
        text.push(format!(
            "halving the cells moved the total flow by {:.2}%",
            100.0 * figures.flow_change(before)
        ));
    }
    text.extend(summary.paths.iter().map(|path| format!("wrote {}", path.display())));
    text
}

fn lines(figures: &Figures) -> Vec<Line> {
    fn each(section: &'static str, unit: &'static str, values: &BTreeMap<String, f64>) -> Vec<Line> {
        values.iter().map(|(name, &value)| (section, name.clone(), unit, value)).collect()
    }
    let mut lines = each("probes", "degrees", &figures.probes);
    lines.extend(each("heat flow into the solid", "W/m", &figures.heat_flow_w_per_m));
    if let Some(energy) = &figures.energy {
        const SECTION: &str = "heat since the start";
        lines.extend(each(SECTION, "J/m", &energy.entered_j_per_m));
        lines.push((SECTION, "(stored)".into(), "J/m", energy.stored_j_per_m));
    }
    if let Some(bridge) = &figures.bridge {
        let mut add = |name: String, unit, value| lines.push(("thermal bridge", name, unit, value));
        add("L2D".into(), "W/(m K)", bridge.l2d_w_per_m_k);
        bridge.u_w_per_m2_k.iter().for_each(|(name, &u)| add(format!("U of {name}"), "W/(m2 K)", u));
        bridge.psi_w_per_m_k.into_iter().for_each(|psi| add("psi".into(), "W/(m K)", psi));
        add("lowest inner surface".into(), "degrees", bridge.lowest_surface);
        add("fRsi".into(), "", bridge.f_rsi);
    }
    lines
}

fn number(value: f64) -> String {
    if value == 0.0 || (0.01..1e7).contains(&value.abs()) {
        format!("{value:.4}")
    } else {
        format!("{value:.3e}")
    }
}
