//! `radiant pattern`.

use crate::command::{Folder, flag};
use crate::image::Image;
use crate::suite::Suite;
use radiant::Backend;

pub fn register(suite: &mut Suite) {
    suite.both(follows_the_formula_at_any_size);
    suite.plain(bad_sizes_and_names_are_refused);
}

/// Every pixel is within 1 of the formula in f64, and nearly all are exact.
#[track_caller]
pub fn assert_is_the_pattern(image: &Image) {
    let mut inexact = 0;
    for (i, &[red, green, blue, alpha]) in image.pixels.iter().enumerate() {
        let fx = (i % image.width) as f64 / image.width as f64 - 0.5;
        let fy = (i / image.width) as f64 / image.height as f64 - 0.5;
        let expected = (128.0 + 127.0 * ((100.0 * fx).abs() - (100.0 * fy).abs()).sin()) as u8;
        assert!(
            [red, blue, alpha] == [0, 0, 255] && green.abs_diff(expected) <= 1,
            "pixel {i}: {green}, not {expected}"
        );
        inexact += usize::from(green != expected);
    }
    assert!(inexact <= image.pixels.len() / 100 + 2, "{inexact} pixels are off by 1");
}

fn follows_the_formula_at_any_size(backend: &Backend) {
    let folder = Folder::new();
    for (flags, size) in [("", (512, 512)), ("--size 1x1", (1, 1)), ("--size 333x77", (333, 77))] {
        let report = folder.json(&format!("pattern {flags} {}", flag(backend)));
        let image = Image::from_png(&folder.read(report["outputs"][0].as_str().unwrap()));
        assert_eq!((image.width, image.height), size);
        assert_is_the_pattern(&image);
    }
}

fn bad_sizes_and_names_are_refused() {
    let folder = Folder::new();
    folder.fails("pattern --size 0x5", 2, &["--size", "1 to 268435456"]);
    folder.fails("pattern --size 4294967296x4294967296", 2, &["--size"]);
    folder.fails("pattern -o pattern.npy", 2, &[".png"]);
}
