//! The commands that `radiant init` prints, and what `docs/starters.md` says that their pictures show.

use crate::closed_forms::assert_near;
use crate::command::Folder;
use crate::interfere::read_npy;
use crate::suite::Suite;
use serde_json::json;
use std::f64::consts::TAU;

pub fn register(suite: &mut Suite) {
    suite.plain(points_prints_the_commands_of_its_json);
    suite.plain(interferometry_has_the_phase_of_its_heights);
    suite.plain(subsidence_has_its_bowl_and_its_patch);
    suite.plain(moving_targets_are_off_the_road);
    suite.plain(isar_has_its_nose_to_the_north);
    suite.plain(polarimetry_has_a_reflector_of_each_colour);
    suite.plain(motion_errors_are_undone_by_the_true_track);
    suite.plain(bistatic_has_the_receiver_s_shadows);
    suite.plain(l_band_has_a_ship_on_a_dark_sea);
    suite.plain(fmcw_has_three_reflectors_on_its_road);
    suite.plain(the_town_has_its_lines_layover_and_shadows_where_geometry_puts_them);
    suite.plain(the_ship_has_its_bow_to_the_north_east);
}

/// Writes a starter and runs its commands, which must earn no warning. Returns them too, a line each.
fn follow(name: &str) -> (Folder, Vec<String>) {
    let folder = Folder::new();
    let commands: Vec<String> =
        serde_json::from_value(folder.json(&format!("init {name}"))["commands"].take()).unwrap();
    assert_eq!(folder.json("rfpc task.json --dry-run")["warnings"], json!([]));
    for command in &commands {
        let said = String::from_utf8(folder.run(command.strip_prefix("radiant ").unwrap()).stderr).unwrap();
        assert!(!said.contains("warning"), "{command}: {said}");
    }
    (folder, commands)
}

/// The same, for a starter whose commands are in the manual.
fn follow_manual(name: &str) -> Folder {
    let (folder, commands) = follow(name);
    let lines = format!("    radiant init {name}\n    {}\n\n", commands.join("\n    "));
    assert!(include_str!("../docs/starters.md").contains(&lines), "the manual lacks:\n{lines}");
    folder
}

/// The mean red, green and blue of the 3 x 3 pixels about a column and a row of a picture.
fn colour(folder: &Folder, name: &str, [column, row]: [usize; 2]) -> [usize; 3] {
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let size = frame.color_type.samples();
    let start = |i: usize| (row + i / 3 - 1) * frame.line_size + (column + i % 3 - 1) * size;
    [0, 1, 2].map(|part| (0..9).map(|i| usize::from(bytes[start(i) + part % size])).sum::<usize>() / 9)
}

/// The phase and the coherence of the block that holds a column and a row of the images.
fn block(folder: &Folder, images: &str, looks: usize, [column, row]: [usize; 2]) -> [f64; 2] {
    folder.run(&format!("interfere {images} -o ifg.npy --looks {looks}"));
    let (shape, blocks) = read_npy(folder, "ifg.npy");
    let block = blocks[row / looks * shape[1] as usize + column / looks];
    [block.arg().into(), block.norm().into()]
}

fn points_prints_the_commands_of_its_json() {
    let (folder, commands) = follow("points");
    let printed = String::from_utf8(folder.run("init points").stdout).unwrap();
    assert!(printed.ends_with(&format!("in that folder:\n  {}\n", commands.join("\n  "))), "{printed}");
    assert!(folder.path("image.png").exists());
}

/// The sea is level, and the plain in the east is about 20 m high.
fn interferometry_has_the_phase_of_its_heights() {
    let folder = follow_manual("interferometry");
    for (pixel, height_m, tolerance_m) in [([550, 350], 0.0, 1.0), ([470, 190], 20.0, 5.0)] {
        assert_near("height", block(&folder, "image.npy", 40, pixel)[0] / TAU * 98.0, height_m, tolerance_m);
    }
}

fn subsidence_has_its_bowl_and_its_patch() {
    let folder = follow_manual("subsidence");
    assert_near("fringes", block(&folder, "a.npy b.npy", 3, [220, 170])[0] / TAU + 4.0, 15.0 / 3.62, 0.02);
    assert_near("patch", block(&folder, "a.npy b.npy", 25, [160, 310])[1], 0.4, 0.1);
    assert_near("the rest", block(&folder, "a.npy b.npy", 25, [10, 310])[1], 1.0, 0.01);
}

/// Over level ground, R v / V is the ground range times the speed along the road over V. A mover keeps its range,
/// so it is also a little to the west of where it is halfway through the pulses.
fn moving_targets_are_off_the_road() {
    let folder = follow_manual("moving-targets");
    for pixel in [[66, 28], [149, 88], [230, 150], [310, 216], [389, 284]] {
        assert_eq!(colour(&folder, "image.png", pixel), [255; 3], "{pixel:?}");
    }
    assert!(colour(&folder, "image.png", [70, 150])[0] < 10);
    assert_near("phase", block(&folder, "image.npy", 1, [66, 28])[0].to_degrees(), 122.3, 2.0);
}

/// A circle that went the wrong way would mirror it.
fn isar_has_its_nose_to_the_north() {
    let folder = follow_manual("isar");
    folder.run("focus circling.json -o a.npy --extent 0,0,-18,18 --spacing 36 --window taylor");
    let pixels = read_npy(&folder, "a.npy").1;
    assert!(pixels[0].norm() > 20.0 * pixels[1].norm(), "{pixels:?}");
}

fn polarimetry_has_a_reflector_of_each_colour() {
    let folder = follow_manual("polarimetry");
    for (column, expected) in
        [(130, [false, false, true]), (230, [true, false, false]), (330, [false, true, false])]
    {
        let found = colour(&folder, "pauli.png", [column, 150]);
        assert!(
            found.into_iter().zip(expected).all(|(part, lit)| if lit { part == 255 } else { part < 80 }),
            "{found:?}"
        );
    }
}

fn motion_errors_are_undone_by_the_true_track() {
    let folder = follow_manual("motion-errors");
    let [on, beside] =
        [150, 144].map(|row| ["blurred.png", "sharp.png"].map(|name| colour(&folder, name, [230, row])[0]));
    assert!(on[1] == 255 && beside[0] > 230 && beside[1] < 100, "{on:?}, {beside:?}");
}

/// The place is on the northern slope. The second panel starts at column 410.
fn bistatic_has_the_receiver_s_shadows() {
    let folder = follow_manual("bistatic");
    let [own, balloon] = [0, 410].map(|left| colour(&folder, "image.png", [left + 149, 44])[0]);
    assert!(own > 140 && balloon < 20, "{own}, {balloon}");
}

fn l_band_has_a_ship_on_a_dark_sea() {
    let folder = follow_manual("l-band");
    let [ship, sea, land] =
        [[51, 364], [100, 385], [470, 190]].map(|pixel| colour(&folder, "image.png", pixel)[0]);
    assert!(ship > 200 && sea < 40 && land > 60, "{ship}, {sea}, {land}");
}

fn fmcw_has_three_reflectors_on_its_road() {
    let folder = follow_manual("fmcw");
    let on_road = [100, 200, 300, 400, 500].map(|column| colour(&folder, "image.png", [column, 150])[0]);
    assert!(
        on_road.iter().enumerate().all(|(i, &grey)| if i % 2 == 0 { grey > 200 } else { grey < 80 }),
        "{on_road:?}"
    );
}

/// The tower's west wall is at x = 14 and its east wall at 26. It is 24 m high, and the tangent of the incidence is 1.2.
fn the_town_has_its_lines_layover_and_shadows_where_geometry_puts_them() {
    let folder = follow_manual("town");
    folder.run("focus task.json -o a.npy --extent -80,80,-5,5 --spacing 0.25 --window taylor");
    let pixels = read_npy(&folder, "a.npy").1;
    let column = |x_m: f64| {
        pixels[((x_m + 80.0) * 4.0) as usize..].iter().step_by(641).map(|z| f64::from(z.norm()).powi(2))
    };
    let level = |from_m: f64, to_m: f64| {
        let powers = Vec::from_iter(
            (0..=((to_m - from_m) * 4.0) as usize).flat_map(|i| column(from_m + i as f64 / 4.0)),
        );
        10.0 * (powers.iter().sum::<f64>() / powers.len() as f64).log10()
    };
    let ground = level(-22.0, -10.0);
    for wall_m in [-74.0, -42.0, 14.0] {
        let [before, on, after] = [-0.75, 0.0, 0.75].map(|off_m| level(wall_m + off_m, wall_m + off_m));
        assert!(
            on > before.max(after) && on > ground + 30.0,
            "{before}, {on} and {after} at {wall_m}, beside {ground}"
        );
    }
    // On the slope, the layover starts near x = -7 and the shadow ends near 54.
    let [outside, inside, shaded, lit] =
        [(-10.0, -8.0), (-5.5, -3.5), (50.0, 52.5), (55.5, 57.5)].map(|(a, b)| level(a, b) - ground);
    assert!(
        outside.abs() < 3.0 && inside > 5.0 && shaded < -10.0 && lit > -3.0,
        "{outside}, {inside}, {shaded}, {lit}"
    );
}

/// The bow is 30 m ahead and 4.5 m up, so it is laid over by 1.1 m to the west.
fn the_ship_has_its_bow_to_the_north_east() {
    let folder = follow_manual("ship");
    let peak = |extent: &str| {
        folder.run(&format!(
            "focus circling.json -o a.npy --extent {extent} --spacing 0.2 --height 0 --window hann"
        ));
        read_npy(&folder, "a.npy").1.iter().map(|pixel| pixel.norm()).fold(0.0, f32::max)
    };
    let [bow, ahead, mirrored] = ["21,23,18,20", "25,27,21,23", "21,23,-20,-18"].map(peak);
    assert!(bow > 30.0 * ahead.max(mirrored), "{bow}, {ahead}, {mirrored}");
}
