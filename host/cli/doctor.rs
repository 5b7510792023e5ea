//! `radiant doctor`: what this machine has, and whether the kernels are right on it.

use super::console::print;
use crate::cuda::{self, Device};
use crate::heat::{Plate, Relaxation, live::LivePlate, picture::Style};
use crate::pattern::{Pattern, Size};
use crate::view::headless::{Interop, try_interop};
use crate::{Backend, Error, Result};
use serde_json::json;

/// Runs some kernels on a small case and compares with the CPU. It says how close they came.
type Check = fn(&Device) -> Result<String>;

const CHECKS: &[(&str, Check)] = &[
    ("launch", cuda::probe::check), //
    ("rfpc", crate::rfpc::check),
    ("heat", crate::heat::sweeps::check),
    ("heat --steady", crate::heat::steady::check),
    ("heat --scene", crate::heat::scene::check),
    ("pattern", crate::pattern::check),
    ("focus", crate::rfpc::focus::check),
    ("frames", crate::frames::check),
];

#[derive(clap::Args)]
pub struct Args {
    /// Check only this card, counting from 0
    #[arg(long, value_name = "N")]
    device: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let say = |line: String| if args.json { Ok(()) } else { print(line) };
    let threads = rayon::current_num_threads();
    say(format!("radiant {}\nCPU: {threads} threads", env!("CARGO_PKG_VERSION")))?;

    let driver = cuda::driver_version().map(|(major, minor)| format!("{major}.{minor}"));
    let ordinals = match (&driver, args.device) {
        (Ok(version), device) => {
            say(format!("driver: CUDA {version}"))?;
            device.map_or(0..Device::count()?, |ordinal| ordinal..ordinal.saturating_add(1))
        }
        (Err(error), _) => {
            say(format!("driver: {error}\nEvery job will run on the CPU."))?;
            0..0
        }
    };

    let (mut cards, mut failures) = (Vec::new(), 0);
    for ordinal in ordinals {
        let device = match Device::open(ordinal) {
            Ok(device) => device,
            Err(error) => {
                failures += 1;
                say(format!("card {ordinal}: {error}"))?;
                cards.push(json!({ "device": ordinal, "error": error.to_string() }));
                continue;
            }
        };
        let (limits, free_bytes) = (device.limits(), device.free_bytes()?);
        let (major, minor) = limits.compute_capability;
        say(format!(
            "card {ordinal}: {}, compute capability {major}.{minor}, {} multiprocessors, {} free",
            device.name(),
            limits.multiprocessors,
            indicatif::BinaryBytes(free_bytes as u64),
        ))?;
        let mut checks = Vec::new();
        for (name, check) in CHECKS {
            let outcome = check(&device);
            let ok = outcome.is_ok();
            let detail = outcome.unwrap_or_else(|error| error.to_string());
            failures += usize::from(!ok);
            say(format!("  {:6} {name}: {detail}", if ok { "ok" } else { "FAILED" }))?;
            checks.push(json!({ "name": name, "ok": ok, "detail": detail }));
        }
        let (works, status, detail) = match interop(&device) {
            Ok(Interop::Works) => (true, "ok", "OpenGL reads back what the kernels write".into()),
            Ok(Interop::Unavailable(why)) => {
                (false, "none", format!("{why}; windows can go through host memory"))
            }
            Err(error) => {
                failures += 1;
                (false, "FAILED", error.to_string())
            }
        };
        say(format!("  {status:6} interop: {detail}"))?;
        cards.push(json!({
            "device": ordinal,
            "name": device.name(),
            "compute_capability": format!("{major}.{minor}"),
            "multiprocessors": limits.multiprocessors,
            "free_bytes": free_bytes,
            "checks": checks,
            "interop": { "works": works, "detail": detail },
        }));
    }

    if args.json {
        let driver_error = driver.as_ref().err().map(Error::to_string);
        print(
            json!({ "cpu_threads": threads, "driver": driver.ok(), "driver_error": driver_error, "cards": cards }),
        )?;
    }
    match failures {
        0 => Ok(()),
        n => Err(Error::Failed(format!("{n} of the checks failed"))),
    }
}

fn interop(device: &Device) -> Result<Interop> {
    let (size, backend) = ([331, 203], Backend::Gpu(device.clone()));
    let mut pattern = Pattern::new(Size::new(size)?, &backend);
    let mut relaxation = Relaxation::new(&Plate::new(size[0], size[1])?, &backend)?;
    let mut plate = LivePlate::new(&mut relaxation, &backend, Style::CLASSIC, 50);
    try_interop(device, size, &mut [&mut pattern, &mut plate])
}
