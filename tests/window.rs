//! The windows, on a real X server. These tests are ignored where Xvfb or xdotool is missing.

use crate::command::Folder;
use crate::desktop::{Desktop, wait_for};
use crate::image::Image;
use crate::reference::heat as reference;
use crate::suite::Suite;
use radiant::heat::{Pipe, Plate, Temperatures};

pub fn register(suite: &mut Suite) {
    suite.plain_if(cfg!(all(feature = "window", unix)), without_a_display_the_error_points_to_a_file);
    #[cfg(not(feature = "window"))]
    suite.plain(a_build_without_the_window_says_so);
    let installed = Desktop::is_installed();
    suite.plain_if(installed, the_screen_shows_the_sweeps_that_the_title_counts);
    suite.plain_if(installed, every_key_does_its_job);
    suite.plain_if(installed, clicks_land_right_when_scaled_and_resized);
    suite.plain_if(installed, the_pattern_runs_for_many_frames);
}

const HEAT: &str = "heat --window --size 300x120 --chamfer 30";

fn plate() -> Plate {
    Plate::new(300, 120).unwrap().with_chamfer(30)
}

/// The number after the job's name in a title.
fn count(title: &str) -> u64 {
    title.split(' ').find_map(|word| word.parse().ok()).unwrap_or(0)
}

fn pause(desktop: &Desktop) -> String {
    desktop.xdotool("key space");
    desktop.wait_for_title(|title| title.ends_with("(paused)"))
}

fn without_a_display_the_error_points_to_a_file() {
    let folder = Folder::new();
    for job in ["heat --window", "pattern --window"] {
        let output = folder.command(job).env_remove("DISPLAY").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains("no display") && said.contains("-o"),
            "{said}"
        );
    }
}

#[cfg(not(feature = "window"))]
fn a_build_without_the_window_says_so() {
    let (folder, why) = (Folder::new(), "built without the Cargo feature `window`");
    for job in ["heat --window", "pattern --window"] {
        folder.fails(job, 2, &[why, "-o writes a file"]);
    }
    let said = String::from_utf8(folder.run("doctor").stdout).unwrap();
    assert!(said.lines().any(|line| line.contains("interop") && line.contains(why)), "{said}");
}

fn the_screen_shows_the_sweeps_that_the_title_counts() {
    let mut desktop = Desktop::start(&format!("{HEAT} -o last.png"), 1.0);
    desktop.wait_for_title(|title| count(title) >= 500);
    let sweeps = count(&pause(&desktop));
    assert_eq!(sweeps % 50, 0);
    let expected =
        reference::picture(&plate(), &reference::sweep(&plate(), reference::start(&plate()), sweeps));
    wait_for("the picture", || (desktop.screenshot(300, 120).pixels == expected).then_some(()));

    desktop.folder.write("heat-1.png", "earlier");
    desktop.xdotool("key w");
    desktop.quit();
    for name in ["heat-2.png", "last.png"] {
        assert!(Image::from_png(&desktop.folder.read(name)).pixels == expected, "{name}");
    }
    assert_eq!(desktop.folder.read("heat-1.png"), b"earlier");
    let said = desktop.said();
    assert!(said.contains("move the pipe") && said.contains("wrote heat-2.png"), "{said}");
}

fn every_key_does_its_job() {
    let mut desktop = Desktop::start(&format!("{HEAT} --pipe 100,50,1.5"), 1.0);
    pause(&desktop);
    desktop.xdotool("type --delay 2 sSSSaaAgggGrrrRRRRRRrcCCCxz");
    desktop.wait_for_title(|title| title == "radiant heat: 0 sweeps, source 214, air 69, ground -2 (paused)");
    desktop.xdotool("key space");
    desktop.wait_for_title(|title| count(title) > 0 && !title.contains("paused"));
    let sweeps = count(&pause(&desktop));

    let plate = plate().with_chamfer(32).with_pipe(Pipe { x: 100.0, y: 50.0, radius: 5.0 }).unwrap();
    let plate = plate.with_temperatures(Temperatures { source: 214.0, air: 69.0, ground: -2.0 }).unwrap();
    let expected = reference::picture(&plate, &reference::sweep(&plate, reference::start(&plate), sweeps));
    wait_for("the picture", || (desktop.screenshot(300, 120).pixels == expected).then_some(()));
    desktop.quit();
}

fn clicks_land_right_when_scaled_and_resized() {
    let mut desktop = Desktop::start(HEAT, 2.0);
    pause(&desktop);
    desktop.xdotool("key z");
    // The plate, `zoom` times its size and `top` pixels down, with the pipe at this cell.
    let shows = |x: f64, y: f64, zoom: usize, top: usize| {
        let plate = plate().with_pipe(Pipe { x, y, radius: 30.0 }).unwrap();
        let cells = reference::picture(&plate, &reference::start(&plate));
        let (width, height) = (300 * zoom, 120 * zoom + 2 * top);
        let pixel = |i: usize| {
            let row = (i / width).checked_sub(top).map(|y| y / zoom).filter(|&row| row < 120);
            row.map_or([0, 0, 0, 255], |row| cells[row * 300 + i % width / zoom])
        };
        let expected: Vec<_> = (0..width * height).map(pixel).collect();
        wait_for("the pipe", || (desktop.screenshot(width, height).pixels == expected).then_some(()));
    };
    desktop.xdotool("mousemove 401 100 click 1 mousemove 10 10");
    shows(200.0, 50.0, 2, 0);
    desktop.xdotool("windowsize --sync WINDOW 300 200");
    shows(200.0, 50.0, 1, 40);
    desktop.xdotool("mousemove 50 90 mousedown 1 mousemove 70 100 mousemove 80 170 mouseup 1 mousemove 9 9");
    shows(80.0, 130.0, 1, 40);
    desktop.quit();
}

fn the_pattern_runs_for_many_frames() {
    let mut desktop = Desktop::start("pattern --window --size 260x70 --backend cpu", 1.0);
    desktop.wait_for_title(|title| count(title) >= 120);
    crate::pattern::assert_is_the_pattern(&desktop.screenshot(260, 70));
    desktop.quit();
    assert_eq!(desktop.said().matches("through host memory").count(), 1);
}
