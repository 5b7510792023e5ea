//! A solution's figures with their names and units, as the summary and the report list them.

use crate::heat::scene::Figures;
use crate::heat::scene::geometry::show;
use std::collections::BTreeMap;

pub struct Row {
    pub section: &'static str,
    pub name: String,
    pub unit: &'static str,
    pub value: f64,
    /// Where a temperature is found, or nothing.
    pub remark: String,
}

struct Rows(Vec<Row>);

impl Rows {
    fn add(
        &mut self,
        section: &'static str,
        name: impl Into<String>,
        unit: &'static str,
        value: f64,
    ) -> &mut Row {
        self.0.push_mut(Row { section, name: name.into(), unit, value, remark: String::new() })
    }

    fn each(&mut self, section: &'static str, unit: &'static str, values: &BTreeMap<String, f64>) {
        values.iter().for_each(|(name, &value)| _ = self.add(section, name, unit, value));
    }

    /// `names` are those of the coupling coefficient, of what the flanks leave of it, and their unit.
    fn bridge(
        &mut self,
        names: [&'static str; 3],
        (through, excess): (f64, Option<f64>),
        u_values: &BTreeMap<String, f64>,
        (lowest, at, f_rsi): (f64, &[f64], f64),
    ) {
        const SECTION: &str = "thermal bridge";
        self.add(SECTION, names[0], names[2], through);
        u_values
            .iter()
            .for_each(|(name, &u_value)| _ = self.add(SECTION, format!("U of {name}"), "W/(m2 K)", u_value));
        excess.into_iter().for_each(|excess| _ = self.add(SECTION, names[1], names[2], excess));
        self.add(SECTION, "lowest inner surface", "degrees", lowest).remark = format!("at {}", show(at));
        self.add(SECTION, "fRsi", "", f_rsi);
    }
}

pub fn rows(figures: &Figures) -> Vec<Row> {
    let (mut rows, is_3d) = (Rows(Vec::new()), figures.heat_flow_w_per_m.is_empty());
    let [flow, heat, coefficient] = if is_3d { ["W", "J", "W/K"] } else { ["W/m", "J/m", "W/(m K)"] };
    rows.each("probes", "degrees", &figures.probes);
    figures.flows().for_each(|(name, &value)| _ = rows.add("heat flow into the solid", name, flow, value));
    for (name, surface) in &figures.surfaces {
        rows.add("surfaces", format!("{name}, lowest"), "degrees", surface.lowest).remark =
            format!("at {}", show(&surface.lowest_at_m));
        rows.add("surfaces", format!("{name}, highest"), "degrees", surface.highest);
    }
    let energy = figures.energy.iter().map(|own| (&own.entered_j_per_m, own.stored_j_per_m));
    for (entered, stored) in energy.chain(figures.energy_3d.iter().map(|own| (&own.entered_j, own.stored_j)))
    {
        rows.each("heat since the start", heat, entered);
        rows.add("heat since the start", "(stored)", heat, stored);
    }
    if let Some(own) = &figures.bridge {
        let surface = (own.lowest_surface, &own.lowest_surface_at_m[..], own.f_rsi);
        rows.bridge(
            ["L2D", "psi", coefficient],
            (own.l2d_w_per_m_k, own.psi_w_per_m_k),
            &own.u_w_per_m2_k,
            surface,
        );
    }
    if let Some(own) = &figures.bridge_3d {
        let surface = (own.lowest_surface, &own.lowest_surface_at_m[..], own.f_rsi);
        rows.bridge(
            ["L3D", "chi", coefficient],
            (own.l3d_w_per_k, own.chi_w_per_k),
            &own.u_w_per_m2_k,
            surface,
        );
    }
    for (one, row) in
        figures.coupling.iter().flat_map(|own| &own.coefficients).filter(|(_, row)| row.len() > 1)
    {
        for (other, &value) in row.iter().filter(|&(other, _)| other > one) {
            rows.add("coupling coefficients", format!("{one} and {other}"), coefficient, value);
        }
    }
    if let Some(own) = &figures.moisture {
        rows.add("moisture", "humidity of the inside", "%", 100.0 * own.humidity);
        rows.add("moisture", "dew point", "degrees", own.dew_point);
        rows.add("moisture", "80% humidity below", "degrees", own.mould_point);
        rows.add("moisture", "at the coldest surface", "%", 100.0 * own.surface_humidity).remark =
            own.verdict().into();
    }
    rows.0
}

/// How far the figures may be out, in a few words.
pub fn errors(figures: &Figures) -> String {
    let own = &figures.estimated_error;
    let [names, unit] =
        if figures.heat_flow_w.is_empty() { ["L2D and psi", "W/(m K)"] } else { ["L3D and chi", "W/K"] };
    let coupling = own.coupling.map(|error| format!(", {names} {error:.1e} {unit}")).unwrap_or_default();
    let field = if own.field > own.temperature {
        format!(" ({:.1e} in the whole field)", own.field)
    } else {
        String::new()
    };
    format!(
        "flows {:.2}%, temperatures {:.1e} degrees{field}{coupling}",
        100.0 * own.heat_flow_share,
        own.temperature
    )
}

pub fn number(value: f64) -> String {
    if value == 0.0 || (0.01..1e7).contains(&value.abs()) {
        format!("{:.4}", value + 0.0)
    } else {
        format!("{value:.3e}")
    }
}
