//! `radiant heat` on the plate: its flags, files and pictures.

use crate::command::{Folder, flag};
use crate::image::Image;
use crate::reference::heat as reference;
use crate::suite::Suite;
use radiant::Backend;
use radiant::heat::{Pipe, Plate, Temperatures};

pub fn register(suite: &mut Suite) {
    suite.both(the_defaults_write_the_classic_picture);
    suite.both(every_flag_reaches_the_plate);
    suite.both(a_colour_map_has_a_scale_and_isotherms);
    suite.plain(threads_do_not_change_a_bit);
    suite.plain(bad_input_is_refused_and_nothing_is_written);
}

fn the_defaults_write_the_classic_picture(backend: &Backend) {
    let folder = Folder::new();
    let said = String::from_utf8(folder.run(&format!("heat {}", flag(backend))).stdout).unwrap();
    assert!(said.contains("640x640 cells, 50 sweeps") && said.contains("wrote heat.png"), "{said}");

    let pipe = Pipe { x: 320.0, y: 320.0, radius: 64.0 };
    let plate = Plate::new(640, 640).unwrap().with_chamfer(150).with_pipe(pipe).unwrap();
    let plate = plate.with_temperatures(Temperatures { source: 212.0, air: 70.0, ground: 0.0 }).unwrap();
    let expected = reference::picture(&plate, &reference::sweep(&plate, reference::start(&plate), 50));
    assert!(Image::from_png(&folder.read("heat.png")) == Image { width: 640, height: 640, pixels: expected });
}

fn every_flag_reaches_the_plate(backend: &Backend) {
    let folder = Folder::new();
    let report = folder.json(&format!(
        "heat --size 75x41 --iters 33 --pipe -3,20,11.5 --chamfer -7 --t-source 400 --t-air -5.5 --t-ground -4e1 \
         -o a.npy -o b.PNG {}",
        flag(backend)
    ));
    let plate = Plate::new(75, 41).unwrap().with_chamfer(-7);
    let plate = plate.with_pipe(Pipe { x: -3.0, y: 20.0, radius: 11.5 }).unwrap();
    let plate = plate.with_temperatures(Temperatures { source: 400.0, air: -5.5, ground: -40.0 }).unwrap();
    let expected = reference::sweep(&plate, reference::start(&plate), 33);

    let bytes = folder.read("a.npy");
    let array = npyz::NpyFile::new(&bytes[..]).unwrap();
    assert_eq!(array.shape(), [41, 75]);
    assert!(array.into_vec::<f32>().unwrap() == expected);
    assert!(Image::from_png(&folder.read("b.PNG")).pixels == reference::picture(&plate, &expected));

    let mean = expected.iter().map(|&cell| f64::from(cell)).sum::<f64>() / expected.len() as f64;
    assert_eq!(report["temperature"], serde_json::json!({ "min": -40.0, "mean": mean, "max": 400.0 }));
    assert_eq!(report["sweeps"], 33);
}

fn a_colour_map_has_a_scale_and_isotherms(backend: &Backend) {
    let folder = Folder::new();
    let picture = |flags: &str| {
        folder.run(&format!(
            "heat --size 330x60 --chamfer 0 --pipe 165,30,9 --iters 60 {flags} {}",
            flag(backend)
        ));
        Image::from_png(&folder.read("heat.png"))
    };
    // The two ends of viridis, for the ground and the pipe.
    let (coldest, hottest) = ([68, 1, 84, 255], [253, 231, 37, 255]);
    let plain = picture("--colours viridis --no-scale -o heat.png -o heat.npy");
    assert_eq!((plain.height, plain.at(165, 59), plain.at(165, 30)), (60, coldest, hottest));
    assert_eq!(picture("--colours viridis --range -9,70").at(0, 0), hottest);

    let scaled = picture("--colours viridis");
    assert!(scaled.height > 100 && scaled.pixels.starts_with(&plain.pixels));
    assert!([coldest, hottest].iter().all(|end| scaled.pixels[plain.pixels.len()..].contains(end)));

    let lined = picture("--colours viridis --no-scale --isotherms 150");
    let cells: Vec<f32> = npyz::NpyFile::new(&folder.read("heat.npy")[..]).unwrap().into_vec().unwrap();
    let crosses = |i: usize| [i + 1, i + 330].iter().any(|&next| (cells[i] < 150.0) != (cells[next] < 150.0));
    let line: Vec<usize> = (0..cells.len()).filter(|&i| lined.pixels[i] != plain.pixels[i]).collect();
    assert!(line.len() > 50 && line.iter().copied().eq((0..cells.len() - 330).filter(|&i| crosses(i))));
}

fn threads_do_not_change_a_bit() {
    let folder = Folder::new();
    for threads in [1, 7] {
        folder.run(&format!("heat --backend cpu --size 2000x99 --threads {threads} -o {threads}.npy"));
    }
    assert!(folder.read("1.npy") == folder.read("7.npy"));
}

fn bad_input_is_refused_and_nothing_is_written() {
    let folder = Folder::new();
    for (flags, words) in [
        ("--size 0x640", "3 to 1048576"),
        ("--size 2x2", "--size"),
        ("--size 1000000x1000000", "at most 1073741824 cells"),
        ("--size 18446744073709551615x3", "--size"),
        ("--size 640", "640x480"),
        ("--iters -1", "--iters"),
        ("--pipe 1,2", "320,320,64"),
        ("--pipe 1,2,-3", "radius"),
        ("--pipe nan,2,3", "centre"),
        ("--t-source nan", "source"),
        ("--t-air -inf", "air"),
        ("--t-ground 1e30", "ground"),
        ("--range 5,5", "the lower first"),
        ("--isotherms -1", "positive"),
        ("-o heat.jpg", ".png or .npy"),
    ] {
        folder.fails(&format!("heat {flags}"), 2, &[words]);
    }
    folder.fails("heat -o missing/heat.png", 1, &["missing/heat.png"]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 0);
}
