//! CPHD output, read back by the standard's own signal model. `peers/check_cphd.py` holds it
//! against other people's readers.

use crate::command::Folder;
use crate::suite::Suite;
use crate::task_files::task_with;
use num_complex::Complex64;
use radiant::DVec3;
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.plain(a_point_has_the_phase_of_its_delay_after_the_reference_point);
    suite.plain(a_task_that_cphd_cannot_hold_is_refused);
}

/// The text between the first `before` and the next `after`, as a number.
fn number(text: &str, before: &str, after: char) -> usize {
    text.split_once(before).unwrap().1.split(after).next().unwrap().parse().unwrap()
}

fn a_point_has_the_phase_of_its_delay_after_the_reference_point() {
    // At latitude and longitude 0, east, north and up are Earth-fixed y, z and x.
    let target = DVec3::new(6_378_137.0 + 3.0, 11.0, -7.0);
    for range in [json!({ "reference_m": 963.1 }), json!({ "reference_point": [5, 2, 1] })] {
        let folder = Folder::new();
        let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0] });
        let changes = json!({
            "origin": { "lat_deg": 0, "lon_deg": 0 },
            "radar": { "start_freq_hz": 1e9, "step_freq_hz": 1e5, "freq_count": 1000 },
            "range": range,
            "pulses": { "line": line, "count": 600, "prf_hz": 100 },
            "targets": [{ "points": [{ "x": 11, "y": -7, "z": 3 }] }],
        });
        folder.write("task.json", task_with(changes));
        let planned = folder.json("rfpc task.json -o echo.cphd --dry-run");
        folder.run("rfpc task.json -o echo.cphd --backend cpu");
        let file = folder.read("echo.cphd");
        assert_eq!(planned["files"][0]["bytes"], file.len());

        let text = String::from_utf8_lossy(&file[..16_384]);
        assert!(text.starts_with("CPHD/1.1.0\n") && text.contains("<SGN>-1</SGN>"));
        let [pvp, signal] =
            ["PVP", "SIGNAL"].map(|block| number(&text, &format!("{block}_BLOCK_BYTE_OFFSET := "), '\n'));
        let vectors = file[pvp..signal].chunks(number(&text, "<NumBytesPVP>", '<'));
        assert_eq!((vectors.len(), file.len() - signal), (600, 600 * 8000));
        for (vector, row) in vectors.zip(file[signal..].chunks(8000)) {
            let word = |name: &str, i: usize| {
                f64::from_be_bytes(vector.as_chunks().0[number(&text, &format!("<{name}><Offset>"), '<') + i])
            };
            let [tx, rcv, srp, velocity] = ["TxPos", "RcvPos", "SRPPos", "TxVel"]
                .map(|name| DVec3::from([0, 1, 2].map(|i| word(name, i))));
            assert!(tx == rcv && velocity.distance(DVec3::Z * 50.0) < 1e-6);
            let delay_s = 2.0 * (tx.distance(target) - tx.distance(srp)) / 299_792_458.0;
            let (early_s, late_s, first_hz, step_hz) =
                (word("TOA1", 0), word("TOA2", 0), word("SC0", 0), word("SCSS", 0));
            assert!(early_s < delay_s && delay_s < late_s && (late_s - early_s) * step_hz * 1.2 <= 1.0);
            for (k, sample) in row.as_chunks().0.chunks(2).enumerate() {
                let [re, im] = [0, 1].map(|i| f64::from(f32::from_be_bytes(sample[i])));
                let expected = Complex64::cis(-2.0 * PI * (first_hz + k as f64 * step_hz) * delay_s);
                assert!((Complex64::new(re, im) / re.hypot(im) - expected).norm() < 1e-4);
            }
        }
    }
}

fn a_task_that_cphd_cannot_hold_is_refused() {
    let timed = |times: [f64; 2]| -> Value {
        json!({ "points": times.map(|time_s| json!({ "x": -600, "y": time_s, "z": 800, "time_s": time_s })) })
    };
    let origin = json!({ "lat_deg": 10, "lon_deg": 20 });
    let cases = [
        (json!({ "pulses": timed([0.0, 1.0]) }), "`origin`"),
        (json!({ "origin": origin }), "`time_s`"),
        (json!({ "origin": origin, "pulses": timed([1.0, 0.0]) }), "rising times"),
        (
            json!({ "origin": origin, "pulses": timed([0.0, 1.0]), "range": { "reference_point": [0, 0, 900] } }),
            "horizon",
        ),
    ];
    for (changes, words) in cases {
        let folder = Folder::new();
        folder.write("task.json", task_with(changes));
        folder.fails("rfpc task.json -o echo.cphd", 2, &["echo.cphd", words]);
    }
}
