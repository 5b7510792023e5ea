//! From terrain and an orbit to CPHD and an image, with no task file: `cargo run --example island`.
//! It writes into the folder `island`.

use radiant::rfpc::focus::{Focuser, Settings};
use radiant::rfpc::{
    Amplitude, Antenna, Beam, Design, Extent, Job, Noise, Orbit, Pointing, Radar, Reference, Side, Starter,
    Target, Task, Terrain,
};
use radiant::{Backend, DVec3, Monitor, Output};

fn main() -> radiant::Result<()> {
    // The starter task comes with a made-up DEM and orbit. Name your own files in their place.
    Starter::Orbit.write("island")?;
    let mut terrain = Terrain::new("island/island.tif", 3.5);
    terrain.extent = Some(Extent::new([-1000.0, 1000.0], [-750.0, 750.0]));

    let radar = Radar { start_freq_hz: 5.39e9, step_freq_hz: 70e3, freq_count: 450, power_w: 4000.0 };
    let task = Task::builder(radar, Reference::Point(DVec3::ZERO))
        .origin(36.0, -20.0, 0.0)
        .amplitude(Amplitude::Field)
        .antenna(Antenna::new(Beam::Aperture { length_m: 14.0, height_m: 0.8 }))
        .path(Orbit::new("island/orbit.csv"), 1100, 1600.0)
        .pointing(Pointing::stripmap(None).with_side(Side::Right))
        .terrain(terrain)
        .preset(1, "shrubs", "C", "VV")
        .targets([Target::point([600.0, 300.0, 30.0], 1e5)])
        .noise(Noise::from_temperature(500.0, 40e-6))
        .build()?;
    let design = Design::of(&task)?;
    println!("resolution: {:.1?} m by {:.1?} m", design.ground_resolution_m, design.azimuth_resolution_m);

    let (backend, monitor) =
        (Backend::auto(), Monitor::default().on_warning(|text| eprintln!("warning: {text}")));
    let report = Job::new(&task, &backend, ["island/echo.cphd"]).run(&monitor)?;
    println!("{} targets in {:.2} s on {}", task.target_count(), report.compute_s, backend.name());

    let focuser = Focuser::open(&task, "island/echo.cphd", &backend, &Settings::default())?;
    let image = focuser.image(&focuser.grid(None, None, None)?, &monitor)?;
    image.write_png(Output::create("island/image.png")?, 1, None)?;
    let reflectors = focuser.point_targets(image.grid(), 1)?;
    for peak in focuser.measure(&reflectors, &monitor)?.into_iter().flatten() {
        println!("the reflector is {:.2} m wide in azimuth", peak.azimuth.resolution_m);
    }
    Ok(())
}
