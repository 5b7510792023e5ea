//! The windows, on a real X server. These tests are ignored where Xvfb or xdotool is missing.

use crate::command::Folder;
use crate::desktop::{Desktop, LINE, SCALE_AND_LINE, wait_for};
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
    suite.plain_if(installed, the_first_size_fits_the_screen);
    suite.plain_if(installed, the_strip_has_the_scale_unless_it_is_left_out);
    suite.plain_if(installed, the_reading_follows_the_cursor);
    suite.plain_if(installed, three_keys_show_and_hide_the_help);
    suite.plain_if(installed, the_view_zooms_and_pans_and_clicks_still_land);
    suite.plain_if(installed, a_left_drag_pans_the_pattern);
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

/// Waits until the top left of the screen, in this size, has the pixel that `expected` gives for each place.
#[track_caller]
fn wait_for_screen(
    desktop: &Desktop,
    [width, height]: [usize; 2],
    expected: impl Fn(usize, usize) -> [u8; 4],
) {
    let expected: Vec<_> = (0..width * height).map(|i| expected(i % width, i / width)).collect();
    wait_for("the screen", || (desktop.screenshot(width, height).pixels == expected).then_some(()));
}

/// The plate before its first sweep, paused, with the picture's area in this size.
fn still_plate(flags: &str, area: [usize; 2], strip: usize) -> Desktop {
    let desktop = Desktop::start(&format!("{HEAT} {flags}"), 1.0);
    desktop.resize(area, strip);
    pause(&desktop);
    desktop.xdotool("key z");
    desktop.wait_for_title(|title| title.contains(": 0 sweeps"));
    desktop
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
    desktop.resize([300, 120], SCALE_AND_LINE);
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
    desktop.resize([300, 120], SCALE_AND_LINE);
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
    desktop.resize([600, 240], SCALE_AND_LINE);
    pause(&desktop);
    desktop.xdotool("key z");
    // The plate, `zoom` times its size and `top` pixels down, with the pipe at this cell.
    let shows = |x: f64, y: f64, zoom: usize, top: usize| {
        let plate = plate().with_pipe(Pipe { x, y, radius: 30.0 }).unwrap();
        let cells = reference::picture(&plate, &reference::start(&plate));
        wait_for_screen(&desktop, [300 * zoom, 120 * zoom + 2 * top], |x, y| {
            let row = y.checked_sub(top).map(|y| y / zoom).filter(|&row| row < 120);
            row.map_or([0, 0, 0, 255], |row| cells[row * 300 + x / zoom])
        });
    };
    desktop.xdotool("mousemove 401 100 click 1 mousemove 10 10");
    shows(200.0, 50.0, 2, 0);
    desktop.resize([300, 200], SCALE_AND_LINE);
    shows(200.0, 50.0, 1, 40);
    desktop.xdotool("mousemove 50 90 mousedown 1 mousemove 70 100 mousemove 80 170 mouseup 1 mousemove 9 9");
    shows(80.0, 130.0, 1, 40);
    desktop.quit();
}

fn the_pattern_runs_for_many_frames() {
    let mut desktop = Desktop::start("pattern --window --size 260x70 --backend cpu", 1.0);
    desktop.resize([260, 70], LINE);
    let frames = count(&desktop.wait_for_title(|_| true));
    desktop.wait_for_title(|title| count(title) >= frames + 120);
    crate::pattern::assert_is_the_pattern(&desktop.screenshot(260, 70));
    desktop.quit();
    assert_eq!(desktop.said().matches("through host memory").count(), 1);
}

fn the_first_size_fits_the_screen() {
    for (job, scale_factor) in [("heat", 1.0), ("heat", 2.0), ("pattern --size 2000x100", 1.0)] {
        let mut desktop = Desktop::start(&format!("{job} --window"), scale_factor);
        let [width, height] = desktop.size();
        assert!(width <= 720 && height <= 510 && (width == 720 || height == 510), "{job}: {width}x{height}");
        desktop.quit();
    }
    for (flag, strip) in [("", SCALE_AND_LINE), ("--no-scale", LINE)] {
        let desktop = Desktop::start(&format!("heat --window --size 640x400 {flag}"), 1.0);
        assert_eq!(desktop.size(), [640, 400 + strip]);
    }
}

fn the_strip_has_the_scale_unless_it_is_left_out() {
    let folder = Folder::new();
    folder.run("heat --size 600x120 --scale -o scale.png");
    let saved = Image::from_png(&folder.read("scale.png"));
    let cells = reference::picture(&plate(), &reference::start(&plate()));
    for (flag, strip) in [("", SCALE_AND_LINE), ("--no-scale", LINE)] {
        let mut desktop = still_plate(flag, [600, 240], strip);
        wait_for_screen(&desktop, [600, 240 + strip - LINE], |x, y| match y < 240 {
            true => cells[y / 2 * 300 + x / 2],
            false => saved.pixels[(y - 120) * 600 + x],
        });
        // Too small for the strip, let alone the help.
        desktop.resize([3, 2], 0);
        desktop.xdotool("key h key plus key Left key h key space");
        desktop.wait_for_title(|title| count(title) >= 500);
        desktop.quit();
    }
}

fn the_reading_follows_the_cursor() {
    let mut desktop = Desktop::start(HEAT, 1.0);
    desktop.resize([600, 300], SCALE_AND_LINE);
    desktop.wait_for_title(|title| count(title) >= 500);
    let cells = reference::sweep(&plate(), reference::start(&plate()), count(&pause(&desktop)));
    // Whether there is ink in the left and the right half of the line of text.
    let wait_for_ink = |expected: [bool; 2]| {
        wait_for("the line", || {
            let screen = desktop.screenshot(600, 300 + SCALE_AND_LINE).pixels;
            let inked = |half: usize| {
                screen.rchunks(600).take(LINE).any(|row| row[300 * half..][..300] != [[255; 4]; 300])
            };
            ([0, 1].map(inked) == expected).then_some(())
        })
    };
    // Each time the cursor then goes off the picture: above it, onto the strip, and out of the window.
    for (column, row, away) in [(110, 50, "9 29"), (190, 100, "9 310"), (299, 119, "700 99")] {
        desktop.xdotool(&format!("mousemove {} {}", 2 * column + 1, 30 + 2 * row));
        let reading = format!("(paused), {:.2} degrees at ({column}, {row})", cells[row * 300 + column]);
        desktop.wait_for_title(|title| title.ends_with(&reading));
        wait_for_ink([true, true]);
        desktop.xdotool(&format!("mousemove {away}"));
        desktop.wait_for_title(|title| title.ends_with("(paused)"));
        wait_for_ink([false, true]);
    }
    desktop.quit();
}

fn three_keys_show_and_hide_the_help() {
    let mut desktop = still_plate("", [600, 240], SCALE_AND_LINE);
    let cells = reference::picture(&plate(), &reference::start(&plate()));
    for (show, hide) in [("h", "question"), ("question", "F1"), ("F1", "h"), ("h", "Escape")] {
        desktop.xdotool(&format!("key {show}"));
        // The classic map has no white.
        let white = || desktop.screenshot(600, 240).pixels.iter().filter(|&&pixel| pixel == [255; 4]).count();
        wait_for("the help", || (white() > 50_000).then_some(()));
        desktop.xdotool(&format!("key {hide}"));
        wait_for_screen(&desktop, [600, 240], |x, y| cells[y / 2 * 300 + x / 2]);
    }
    desktop.quit();
}

fn the_view_zooms_and_pans_and_clicks_still_land() {
    // The whole plate has 40 pixels of black above and below it.
    let mut desktop = still_plate("", [600, 320], SCALE_AND_LINE);
    // The plate with the pipe at this cell, `zoom` times its size, less so many pixels at its left and top.
    let shows = |[x, y]: [f64; 2], zoom: usize, [left, top]: [usize; 2]| {
        let plate = plate().with_pipe(Pipe { x, y, radius: 30.0 }).unwrap();
        let cells = reference::picture(&plate, &reference::start(&plate));
        wait_for_screen(&desktop, [600, 320], |x, y| cells[(y + top) / zoom * 300 + (x + left) / zoom]);
    };
    // Both the press and the release of xdotool's wheel count as a notch.
    desktop.xdotool("mousemove 250 140 click 4");
    shows([150.0, 60.0], 4, [250, 60]);
    desktop.xdotool("key plus key plus");
    shows([150.0, 60.0], 8, [750, 260]);
    desktop.xdotool("mousedown 3 mousemove 240 150 mousemove 229 153 mouseup 3");
    shows([150.0, 60.0], 8, [771, 247]);
    desktop.xdotool(
        "mousedown 2 mousemove 219 153 mouseup 2 key Right key Right key Left key Down key Down key Up",
    );
    shows([150.0, 60.0], 8, [856, 287]);
    // A click on the strip is not one on the cells behind it.
    desktop.xdotool("mousemove 407 201 click 1 mousemove 100 330 click 1 mousemove 408 200");
    shows([157.0, 61.0], 8, [856, 287]);
    desktop.wait_for_title(|title| title.ends_with("at (158, 60)"));

    for whole in ["key 0", "key Home", "key minus key minus click --repeat 4 --delay 1 5"] {
        desktop.xdotool("key 0 mousemove 300 160 click --repeat 9 --delay 1 4 mousemove 0 0");
        // No more than 64 pixels to a cell.
        desktop.wait_for_title(|title| title.ends_with("at (145, 57)"));
        desktop.xdotool(&format!("{whole} mousemove 599 40"));
        desktop.wait_for_title(|title| title.ends_with("at (299, 0)"));
    }
    desktop.quit();
}

fn a_left_drag_pans_the_pattern() {
    let folder = Folder::new();
    folder.run("pattern --size 260x70 --backend cpu -o whole.png");
    let whole = Image::from_png(&folder.read("whole.png")).pixels;
    let mut desktop = Desktop::start("pattern --window --size 260x70 --backend cpu", 1.0);
    desktop.resize([260, 70], LINE);
    wait_for_screen(&desktop, [260, 70], |x, y| whole[y * 260 + x]);
    desktop.xdotool("mousemove 100 30 click 4 mousedown 1 mousemove 121 25 mouseup 1 mousemove 9 9");
    wait_for_screen(&desktop, [260, 70], |x, y| whole[(y + 35) / 2 * 260 + (x + 79) / 2]);
    desktop.quit();
}
