//! CPHD and CRSD files that are damaged, hostile or of a kind that is not read.

use crate::command::Folder;
use crate::edited_file::EditedFile;
use crate::program;
use crate::reading::{chirps, simulated};
use crate::suite::Suite;
use radiant::rfpc::focus::{Focuser, Grid, Reading, Recording, Settings, Surface};
use radiant::{Backend, Error, Monitor};
use serde_json::json;

pub fn register(suite: &mut Suite) {
    suite.plain_if(can_cap_memory(), a_bad_cphd_is_refused_by_name_under_a_cap_on_memory);
    if !can_cap_memory() {
        suite.plain(a_bad_cphd_is_refused_by_name);
    }
    suite.plain(a_crsd_of_another_waveform_is_refused_by_name);
    suite.plain(no_damage_makes_the_reader_panic);
}

/// Windows has no such limit, and qemu ignores it.
fn can_cap_memory() -> bool {
    cfg!(unix) && program::runner().is_empty()
}

#[cfg(unix)]
fn cap_memory(command: &mut std::process::Command) {
    use std::os::unix::process::CommandExt;
    let cap = || {
        let limit = libc::rlimit { rlim_cur: 256 << 20, rlim_max: 256 << 20 };
        // SAFETY: the limit outlives the call.
        match unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        }
    };
    // SAFETY: `setrlimit` is a bare system call, and so may be made between fork and exec.
    unsafe { command.pre_exec(cap) };
}

/// The command must refuse a file with these words, and in 256 MiB where that can be enforced.
#[track_caller]
fn assert_refused(folder: &Folder, name: &str, bytes: &[u8], words: &[&str]) {
    folder.write(name, bytes);
    let mut command = folder.command(&format!("focus {name} --backend cpu --threads 2"));
    #[cfg(unix)]
    if can_cap_memory() {
        cap_memory(&mut command);
    }
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{words:?}: {said}");
    assert!(
        said.len() < 500 && [&[name], words].concat().iter().all(|word| said.contains(word)),
        "{words:?}: {said}"
    );
}

fn a_bad_cphd_is_refused_by_name_under_a_cap_on_memory() {
    a_bad_cphd_is_refused_by_name();
}

fn a_bad_cphd_is_refused_by_name() {
    let folder = simulated(json!({}), &["echo.cphd"]);
    let file = EditedFile::new(&folder.read("echo.cphd"));
    let (set, within) =
        (|name, content| file.clone().set(name, content), |xml: String| file.clone().set("CoreName", &xml));
    let in_row_3 =
        |field, value| file.clone().edit("PVP", field, |row, own| if row == 3 { value } else { own });
    let laughs = String::from_iter(
        (1..10).map(|i| format!(r#"<!ENTITY e{i} "{}">"#, format!("&e{};", i - 1).repeat(10))),
    );
    let cases: [(_, &[&str]); 24] = [
        (set("DomainType", "TOA"), &["DomainType", "TOA", "only the FX domain"]),
        (
            file.clone().replace(
                "<NumSupportArrays>",
                "<SignalCompressionID>zip</SignalCompressionID><NumSupportArrays>",
            ),
            &["zip", "compressed"],
        ),
        (EditedFile { kind: "CPHD/0.3".into(), ..file.clone() }, &["CPHD/0.3", "CPHD/1.0.1 or CPHD/1.1.0"]),
        (set("SignalArrayFormat", "CF16"), &["CF16", "CI2, CI4 or CF8"]),
        (set("SignalArrayFormat", "CI4"), &["SignalArrayFormat", "16384", "32768"]),
        (set("SGN", "0"), &["SGN", "+1 or -1"]),
        (set("NumVectors", "16000000"), &["NumVectors (16000000)", "SIGNAL_BLOCK_SIZE is 32768"]),
        (set("NumVectors", "99999999999999999999"), &["NumVectors", "from 1 to"]),
        (set("Data/NumSamples", "63"), &["NumSamples", "32256", "32768"]),
        (set("NumBytesPVP", "8"), &["NumBytesPVP", "216 bytes"]),
        (set("NumBytesPVP", "224"), &["NumBytesPVP (224)", "PVP_BLOCK_SIZE"]),
        (set("PVPArrayByteOffset", "18446744073709551615"), &["PVP_BLOCK_SIZE"]),
        (file.clone().replace("<Offset>26<", "<Offset>25<"), &["SC0", "SCSS", "overlap"]),
        (file.clone().replace("SRPPos>", "Other>"), &["no PVP/SRPPos"]),
        (in_row_3("SCSS", 0.0), &["row 3", "SCSS"]),
        (in_row_3("FX2", 1.0), &["row 3", "FX2"]),
        (in_row_3("TxTime", 0.0), &["row 3", "TxTime"]),
        (in_row_3("aFDOP", f64::NAN), &["row 3", "aFDOP"]),
        (file.clone().replace("?><CPHD", &format!("?><!DOCTYPE CPHD [{laughs}]><CPHD")), &["DOCTYPE"]),
        (within("&e9;".into()), &["not well formed", "e9"]),
        (within("<a>".repeat(100_000)), &["nests more than 64"]),
        (within("<a/>".repeat(1 << 20)), &["more than 200000 elements"]),
        (within(" ".repeat(17 << 20)), &["XML_BLOCK_SIZE", "16.00 MiB"]),
        (
            file.clone().replace(">isotropic<", r#">{"tx": "task.json"}<"#),
            &["antenna", "`sinc` and `aperture`"],
        ),
    ];
    for (file, words) in cases {
        assert_refused(&folder, "bad.cphd", &file.bytes(), words);
    }
    let whole = file.bytes();
    for len in [20, 600, whole.len() - 40_000, whole.len() - 1] {
        assert_refused(&folder, "bad.cphd", &whole[..len], &["cut short"]);
    }
    assert_refused(&folder, "bad.cphd", b"", &["not CPHD"]);
    let header =
        String::from_utf8_lossy(&whole[..512]).replace("PVP_BLOCK_SIZE := 13824", "PVP_BLOCK_SIZE := 23824");
    assert_refused(
        &folder,
        "bad.cphd",
        &[header.as_bytes(), &whole[512..]].concat(),
        &["PVP", "SIGNAL", "overlap"],
    );
    assert!(!folder.path("image.png").exists());
}

fn a_crsd_of_another_waveform_is_refused_by_name() {
    let folder = simulated(chirps(), &["echo.crsd"]);
    let file = EditedFile::new(&folder.read("echo.crsd"));
    let cases: [(_, &[&str]); 6] = [
        (file.clone().set("TxWFType", "XM"), &["TxWFType", "XM", "only LFM"]),
        (EditedFile { kind: "CRSDrcv/1.0".into(), ..file.clone() }, &["CRSDrcv", "CRSDsar/1.0"]),
        (
            file.clone().edit("PPP", "FxRate", |row, rate| if row == 5 { -rate } else { rate }),
            &["row 5", "FxRate", "changes"],
        ),
        (file.clone().edit("PVP", "FICRate", |_, _| 1e13), &["FICRate 1e13", "FMCW"]),
        (file.clone().edit("PVP", "FICRate", |_, _| 2e13), &["dechirped", "whose window is its sweep"]),
        (file.edit("PVP", "TxPulseIndex", |_, _| f64::from_bits(32)), &["TxPulseIndex (32)"]),
    ];
    for (file, words) in cases {
        assert_refused(&folder, "bad.crsd", &file.bytes(), words);
    }
}

/// Each round damages a few values of the XML, words of the parameters or bytes of the file.
fn no_damage_makes_the_reader_panic() {
    const TEXTS: [&str; 12] = [
        "",
        "0",
        "1",
        "-1",
        "2",
        "7",
        "1e308",
        "-1e-308",
        "NaN",
        "4294967296",
        "18446744073709551615",
        "<é/>&",
    ];
    const NUMBERS: [f64; 9] = [0.0, -1.0, 1e-300, 5e-324, 1e3, 1e9, 1e300, f64::INFINITY, f64::NAN];
    let mut changes = chirps();
    changes["pulses"]["count"] = 4.into();
    changes["pulses"]["pointing"] = json!({"stripmap": {}});
    changes["channels"] = json!([{"name": "a"}, {"name": "b", "receiver": {"offset_m": [1, 0, 0]}}]);
    let (folder, mut random) =
        (simulated(changes, &["echo.cphd", "echo.crsd"]), fastrand::Rng::with_seed(16));
    let grid = Grid::new([0.0, 1.0], [0.0, 1.0], 1.0, Surface::Plane(0.0)).unwrap();
    let mut outcomes = [0; 2];
    for name in ["echo.cphd", "echo.crsd"] {
        let ours = EditedFile::new(&folder.read(name));
        let files = [ours.clone().foreign(), ours];
        for round in 0..300 {
            let mut file = files[round % 2].clone();
            for _ in 0..random.usize(..8) {
                let ends = Vec::from_iter(file.xml.match_indices("</").map(|(end, _)| end));
                let end = ends[random.usize(..ends.len())];
                let start = file.xml[..end].rfind('>').unwrap() + 1;
                file.xml.replace_range(
                    start..end,
                    TEXTS[random.usize(..TEXTS.len() - usize::from(round % 16 > 0))],
                );
            }
            for _ in 0..random.usize(..3) {
                let block = file.blocks.iter_mut().filter(|(name, _)| name.starts_with('P'));
                let (_, bytes) = random.choice(Vec::from_iter(block)).unwrap();
                *random.choice(bytes.as_chunks_mut().0).unwrap() =
                    random.choice(NUMBERS).unwrap().to_be_bytes();
            }
            let mut bytes = file.bytes();
            match round % 10 {
                0 => bytes.truncate(random.usize(..bytes.len())),
                1 => bytes[random.usize(..300)] = random.digit(10) as u8,
                2 => *random.choice(&mut bytes).unwrap() = random.u8(..),
                _ => {}
            }
            folder.write(name, bytes);
            let recording = match round % 3 {
                0 => Recording::with_task(folder.path("task.json"), folder.path(name), &Reading::default()),
                _ => Recording::open(folder.path(name), &Reading::default()),
            };
            let outcome = recording.and_then(|recording| {
                let focuser = Focuser::of_recording(&recording, &Backend::Cpu, &Settings::default())?;
                focuser.warnings().and(focuser.ambiguities(&grid)).and(focuser.grid(None, None, None))?;
                focuser.image(&grid, &Monitor::default()).map(drop)
            });
            assert!(matches!(outcome, Ok(()) | Err(Error::Input(_))), "{name}, round {round}: {outcome:?}");
            outcomes[usize::from(outcome.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "refused and focused: {outcomes:?}");
}
