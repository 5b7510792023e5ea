//! Draws a design's figures: a panel for each kind across the swath, and the timing diagram.

use super::report::{Baseline, BlindBand, Pair, Performance, SwathPoint};
use crate::chart::{Chart, Colour, Mark, PALETTE, Panel, Series};
use crate::{Output, Result};

/// Those of the transmit bands, of the nadir bands, of a design that works and of one that does not.
const TRANSMIT: Colour = [158, 190, 222];
const NADIR: Colour = [250, 200, 130];
const WORKS: Colour = [0, 110, 60];
const FAILS: Colour = [200, 20, 30];

const INCIDENCE: &str = "incidence (deg)";

impl Performance {
    /// Writes the figures as a labelled PNG.
    pub fn write_png(&self, output: Output) -> Result<()> {
        self.chart().draw().picture().write_png(output)
    }

    /// Writes the same picture as SVG.
    pub fn write_svg(&self, mut output: Output) -> Result<()> {
        output.check_extension("svg")?;
        output.write(self.chart().draw().svg().as_bytes())?;
        output.finish()
    }

    fn chart(&self) -> Chart {
        type Figure = (&'static str, fn(&SwathPoint) -> Option<f64>);
        let panel = |title, unit, figures: &[Figure], absent| {
            let curves = figures
                .iter()
                .map(|(name, figure)| (name.to_string(), Vec::from_iter(self.swath.iter().map(figure))));
            self.across_swath(title, unit, curves, absent)
        };
        let resolutions: [Figure; 3] = [
            ("slant range", |point| point.slant_resolution_m),
            ("ground range", |point| point.ground_resolution_m),
            ("azimuth", |point| point.azimuth_resolution_m),
        ];
        let ratios: [Figure; 2] =
            [("range (RASR)", |point| point.rasr_db), ("azimuth (AASR)", |point| point.aasr_db)];
        let mut panels = vec![
            panel("Resolution", "3 dB width (m)", &resolutions, "No pulse resolves the ground"),
            panel(
                "Sensitivity",
                "NESZ (dB)",
                &[("noise-equivalent sigma zero", |point| point.nesz_db)],
                "Needs a swath and `noise`",
            ),
            panel(
                "Ambiguities",
                "ambiguity-to-signal ratio (dB)",
                &ratios,
                "Needs a swath and an `antenna` with sidelobes",
            ),
            self.timing_panel(),
        ];
        let of_pairs = |title, unit, figure: fn(&Baseline) -> Option<f64>| {
            let curve = |pair: &Pair| (pair.name(), Vec::from_iter(pair.swath.iter().map(figure)));
            Some(self.across_swath(title, unit, self.pairs.iter().map(curve), ""))
                .filter(|panel| !panel.series.is_empty())
        };
        let heights =
            of_pairs("Height of ambiguity", "height for a cycle (m)", |point| point.height_of_ambiguity_m);
        let critical = of_pairs("Critical baseline", "perpendicular baseline (m)", |point| {
            point.height_of_ambiguity_m.and(point.critical_m)
        });
        let speeds = of_pairs("Blind speed", "speed for a cycle (m/s)", |point| point.blind_speed_m_per_s);
        panels.extend([heights, critical, speeds].into_iter().flatten());
        Chart { headings: self.headings(), panels }
    }

    fn headings(&self) -> Vec<String> {
        let line = |parts: &[Option<String>]| Vec::from_iter(parts.iter().flatten().cloned()).join(", ");
        let window = serde_json::json!(self.window);
        vec![
            line(&[
                Some(format!(
                    "{:.1} MHz wide at {:.3} GHz",
                    self.bandwidth_hz / 1e6,
                    self.centre_freq_hz / 1e9
                )),
                self.prf_hz.map(|hz| format!("PRF {hz:.1} Hz")),
                self.duty_cycle.map(|share| format!("duty cycle {:.1}%", 100.0 * share)),
                self.data_rate_bit_per_s.map(|rate| format!("{:.1} Mbit/s", rate / 1e6)),
                Some(format!("a swath of {:.2} km", self.swath_width_m / 1e3)),
            ]),
            line(&[
                self.channel.as_ref().map(|name| format!("channel {name:?}")),
                window.as_str().map(|name| format!("window {name}")),
                Some(self.beam_deg.map_or("all pulses".into(), |deg| format!("processed beam {deg:.3} deg"))),
                Some(
                    self.class
                        .map_or("constant gamma".into(), |class| format!("backscatter of class {class}")),
                ),
            ]),
        ]
    }

    /// A panel with each of some named curves that has a value, as far as there are colours.
    fn across_swath(
        &self,
        title: &'static str,
        unit: &'static str,
        curves: impl Iterator<Item = (String, Vec<Option<f64>>)>,
        absent: &'static str,
    ) -> Panel {
        let curves = curves.filter(|(_, values)| values.iter().any(Option::is_some));
        let series = curves.zip(PALETTE).map(|((name, values), colour)| {
            let points = Vec::from_iter(
                self.swath.iter().zip(values).map(|(at, value)| Some([at.incidence_deg, value?])),
            );
            let runs = points.split(Option::is_none).map(|run| run.iter().flatten().copied().collect());
            Series { name, colour, mark: Mark::Line, paths: runs.collect() }
        });
        Panel { title, labels: [INCIDENCE, unit], limits: None, series: series.collect(), absent }
    }

    fn timing_panel(&self) -> Panel {
        let absent = match self.pulse_length_s.and(self.prf_hz) {
            Some(_) => "None without a swath, or for a radar that listens as it sends",
            None => "Needs a PRF and a `pulse_length_s`",
        };
        let mut panel = Panel {
            title: "Timing",
            labels: ["PRF (Hz)", INCIDENCE],
            limits: None,
            series: Vec::new(),
            absent,
        };
        let (Some(timing), Some(prf_hz)) = (&self.timing, self.prf_hz) else { return panel };
        let rows = &timing.incidence_deg;
        let outline = |band: &BlindBand| {
            let side = |side: usize| band.prf_hz.iter().zip(rows).map(move |(hz, &deg)| [hz[side], deg]);
            side(0).chain(side(1).rev()).collect()
        };
        let bands = |name: &str, colour, bands: &[BlindBand]| Series {
            name: name.into(),
            colour,
            mark: Mark::Area,
            paths: bands.iter().map(outline).collect(),
        };
        let swath =
            |hz: f64| Vec::from_iter([0, self.swath.len() - 1].map(|i| [hz, self.swath[i].incidence_deg]));
        let marks = |name: &str, colour, mark, prfs_hz: &[Option<f64>]| Series {
            name: name.into(),
            colour,
            mark,
            paths: prfs_hz.iter().flatten().copied().map(swath).collect(),
        };
        let colour = if timing.is_eclipsed || timing.has_nadir_echo { FAILS } else { WORKS };
        panel.series = vec![
            bands("transmit", TRANSMIT, &timing.transmit),
            bands("nadir echo", NADIR, &timing.nadir),
            marks("would work", WORKS, Mark::Line, &[timing.lower_prf_hz, timing.higher_prf_hz]),
            marks("this swath", colour, Mark::Bar, &[Some(prf_hz)]),
        ];
        panel.series.retain(|series| !series.paths.is_empty());
        Panel { limits: Some([timing.prf_hz, [rows[0], rows[rows.len() - 1]]]), ..panel }
    }
}
