//! Antenna patterns as solvers and ranges export them. Each gives the echo of the plain table.

use crate::command::Folder;
use crate::suite::Suite;
use crate::tables::assert_same_echo;
use crate::task_files::{assert_refused, echo, load};
use radiant::rfpc::Task;
use serde_json::json;
use std::ops::RangeInclusive;

pub fn register(suite: &mut Suite) {
    suite.plain(exports_of_solvers_and_ranges_give_the_plain_pattern);
    suite.plain(a_pattern_that_leaves_directions_out_earns_a_warning);
}

const PLAIN: &str = "theta_deg,phi_deg,gain_db";

/// A beam that is tilted, so that no two sides are alike.
fn gain_db(theta_deg: f64, phi_deg: f64) -> f64 {
    let (sin, cos) = phi_deg.to_radians().sin_cos();
    20.0 - ((theta_deg * cos - 8.0).powi(2) + 2.0 * (theta_deg * sin + 3.0).powi(2)) / 200.0
}

/// A table in steps of 10 degrees of theta and 30 of phi. `row` is given theta, phi and the gain in dB.
fn text(
    header: &str,
    thetas: RangeInclusive<i32>,
    phis: RangeInclusive<i32>,
    row: fn([f64; 3]) -> String,
) -> String {
    let angles = phis.step_by(30).flat_map(|phi| thetas.clone().step_by(10).map(move |theta| [theta, phi]));
    let rows = angles.map(|pair| pair.map(f64::from)).map(|[t, p]| row([t, p, gain_db(t, p)]));
    format!("{header}\n{}\n", rows.collect::<Vec<_>>().join("\n"))
}

fn plain([theta, phi, gain_db]: [f64; 3]) -> String {
    format!("{theta},{phi},{gain_db}")
}

/// The antenna looks straight down on a ring of targets.
fn task(pattern: &str) -> radiant::Result<Task> {
    let folder = Folder::new();
    folder.write("tx.txt", pattern);
    folder.write("p.csv", "x,y,z,xx,xy,xz,yx,yy,yz,zx,zy,zz\n0,0,1000,1,0,0,0,-1,0,0,0,-1");
    let ring = (0..24).map(f64::from).map(|i| {
        let (sin, cos) = (15.0 * i + 4.0).to_radians().sin_cos();
        json!({ "x": (100.0 + 20.0 * i) * cos, "y": (100.0 + 20.0 * i) * sin, "z": 0 })
    });
    let targets = json!([{ "points": ring.collect::<Vec<_>>() }]);
    load(&folder, json!({ "pulses": { "file": "p.csv" }, "antenna": { "tx": "tx.txt" }, "targets": targets }))
}

fn exports_of_solvers_and_ranges_give_the_plain_pattern() {
    let expected = echo(task(&text(PLAIN, 0..=40, 0..=360, plain)));
    let cst =
        "Theta [deg.]  Phi   [deg.]  Abs(Grlz)[dBi   ]   Abs(Theta)[dBi   ]  Phase(Theta)[deg.]\n----------";
    let hfss = r#""Freq [GHz]","Phi [deg]","Theta [deg]","dB(GainTotal) []""#;
    for export in [
        text(cst, 0..=40, 0..=330, |[t, p, g]| format!("  {t:8.3}  {p:8.3}  {g:e}  -3  90")),
        text(hfss, 0..=40, -180..=180, |[t, p, g]| format!("1,{p},{t},{g}")),
        text("Phi[deg],Theta[deg],GainTotal", -40..=40, 0..=180, |[t, p, g]| {
            format!("{p},{t},{}", 10_f64.powf(g / 10.0))
        }),
        text("theta_deg,phi_deg,gain_dBi", -40..=40, 0..=150, plain),
        text("theta_deg,phi_deg,Directivity (dBi),Gain (dBi)", 0..=40, 0..=360, |[t, p, g]| {
            format!("{t},{p},9,{g}")
        }),
        text(PLAIN, -40..=40, -90..=90, plain),
        text(PLAIN, -40..=40, 0..=360, plain),
    ] {
        let read = task(&export);
        let warnings = read.as_ref().unwrap().warnings();
        assert!(warnings.iter().all(|warning| warning.contains("not used")), "{warnings:?}");
        assert_same_echo(read, &expected, &export[..150]);
    }
}

fn a_pattern_that_leaves_directions_out_earns_a_warning() {
    let cuts = format!("{PLAIN}\n-40,0,1\n0,0,9\n40,0,2\n-40,90,3\n0,90,9\n40,90,4");
    for (pattern, words) in [
        (text(PLAIN, 0..=40, 0..=180, plain), "only from 0 to 180"),
        (text(PLAIN, 10..=40, 0..=360, plain), "starts at 10"),
        (text(PLAIN, 0..=180, 0..=360, |[t, p, _]| plain([t, p, -(t - 90.0).abs()])), "its peak is at"),
        (cuts, "two principal cuts"),
    ] {
        let warnings = task(&pattern).unwrap().warnings().concat();
        assert!(warnings.contains(words), "{words}: {warnings}");
    }
    assert_refused(task(&text("theta_deg,phi_deg,gain", 0..=90, 0..=360, plain)), &["gain_db"]);
}
