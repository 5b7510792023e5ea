//! `radiant interfere` on made-up images, against its definition and closed forms.

use crate::command::Folder;
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::Complex32;
use std::f64::consts::TAU;

pub fn register(suite: &mut Suite) {
    suite.plain(each_pixel_is_the_complex_coherence_of_its_block);
    suite.plain(coherence_and_phase_come_out_as_they_were_put_in);
    suite.plain(channels_are_taken_from_one_file_or_from_two);
    suite.plain(pixels_with_no_data_are_left_out);
    suite.plain(the_picture_has_the_phase_beside_the_coherence);
    suite.plain(bad_input_gets_its_cause);
}

/// A .npy file with this type, as `<c8`, and shape.
pub fn npy<T: bytemuck::Pod>(kind: &str, shape: &[usize], values: &[T]) -> Vec<u8> {
    let shape: String = shape.iter().map(|n| format!("{n},")).collect();
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), bytemuck::cast_slice(values)]
        .concat()
}

/// The shape and the numbers of a complex64 array.
pub fn read_npy(folder: &Folder, name: &str) -> (Vec<u64>, Vec<Complex32>) {
    let bytes = folder.read(name);
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

/// The rows of a colour picture, as red, green and blue.
pub fn read_png(folder: &Folder, name: &str) -> Vec<Vec<[u8; 3]>> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!(frame.color_type, png::ColorType::Rgba);
    bytes.chunks(frame.line_size).map(|row| row.chunks(4).map(|p| [p[0], p[1], p[2]]).collect()).collect()
}

/// Circular Gaussian pixels, as faint as an image from orbit.
fn speckle(seed: u64, len: usize) -> Vec<Complex32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let pixel =
        |_| Complex32::from_polar(1e-25 * (-(1.0 - random.f32()).ln()).sqrt(), random.f32() * TAU as f32);
    (0..len).map(pixel).collect()
}

fn turned(image: &[Complex32], by_rad: f32) -> Vec<Complex32> {
    image.iter().map(|pixel| pixel * Complex32::cis(by_rad)).collect()
}

fn wide(pixel: Complex32) -> Complex64 {
    Complex64::new(pixel.re.into(), pixel.im.into())
}

fn with_pair(shape: [usize; 2], a: &[Complex32], b: &[Complex32]) -> Folder {
    let folder = Folder::new();
    folder.write("a.npy", npy("<c8", &shape, a));
    folder.write("b.npy", npy("<c8", &shape, b));
    folder
}

/// The mean coherence and the mean phase.
#[track_caller]
pub fn means(folder: &Folder, arguments: &str) -> [f64; 2] {
    let summary = folder.json(&format!("interfere {arguments}"));
    ["mean_coherence", "mean_phase_rad"].map(|key| summary[key].as_f64().unwrap())
}

#[track_caller]
fn assert_near(found: [f64; 2], expected: [f64; 2], tolerance: f64) {
    assert!((0..2).all(|i| (found[i] - expected[i]).abs() <= tolerance), "{found:?} is not {expected:?}");
}

fn each_pixel_is_the_complex_coherence_of_its_block() {
    let (a, b) = (speckle(1, 11 * 17), speckle(2, 11 * 17));
    let folder = with_pair([11, 17], &a, &b);
    folder.write("b.npy", npy("<c16", &[11, 17], &b.iter().copied().map(wide).collect::<Vec<_>>()));
    let found = means(&folder, "a.npy b.npy --looks 3x5 -o i.npy");
    let (shape, pixels) = read_npy(&folder, "i.npy");
    assert_eq!(shape, [4, 4]);
    let (mut coherence, mut total) = (0.0, Complex64::ZERO);
    for (block, &pixel) in pixels.iter().enumerate() {
        let own: Vec<_> = (0..11 * 17).filter(|i| i / 17 / 3 * 4 + i % 17 / 5 == block).collect();
        let sum = |a: &[Complex32], b: &[Complex32]| {
            own.iter().map(|&i| wide(a[i]) * wide(b[i]).conj()).sum::<Complex64>()
        };
        let expected = sum(&a, &b) / (sum(&a, &a).re * sum(&b, &b).re).sqrt();
        assert!((wide(pixel) - expected).norm() < 1e-6, "{block}: {pixel}, {expected}");
        (coherence, total) = (coherence + expected.norm() * own.len() as f64 / 187.0, total + sum(&a, &b));
    }
    assert_near(found, [coherence, total.arg()], 1e-9);
}

fn coherence_and_phase_come_out_as_they_were_put_in() {
    let mut a = speckle(1, 2 * 200 * 200);
    let other = a.split_off(200 * 200);
    let b: Vec<_> =
        turned(&a, -1.0).iter().zip(&other).map(|(a, other)| 3.0 * (0.6 * a + 0.8 * other)).collect();
    let folder = with_pair([200, 200], &a, &b);
    assert_near(means(&folder, "a.npy b.npy --looks 20"), [0.6, 1.0], 0.015);
    // The manual's bias, for unrelated images.
    folder.write("c.npy", npy("<c8", &[200, 200], &other));
    assert!((means(&folder, "a.npy c.npy")[0] - 0.886 / 5.0).abs() < 0.01);
    let summary = folder.json("interfere a.npy c.npy --looks 1");
    assert!(
        summary["warnings"].to_string().contains("always 1")
            && summary["mean_coherence"].as_f64() > Some(0.999)
    );
}

fn channels_are_taken_from_one_file_or_from_two() {
    let image = speckle(1, 6 * 7);
    let folder = with_pair([6, 7], &image, &image);
    let stack = |turns: [f32; 3]| npy("<c8", &[3, 6, 7], &turns.map(|by| turned(&image, by)).concat());
    folder.write("s.npy", stack([0.1, 0.3, 0.7]));
    folder.write("t.npy", stack([-0.5, -1.0, -2.0]));
    for (arguments, phase_rad) in [
        ("s.npy", -0.2),
        ("s.npy --channels 2,0", 0.6),
        ("s.npy t.npy --channels 0,0", 0.6),
        ("s.npy t.npy --channels 1,2", 2.3),
        ("a.npy t.npy --channels 0,1", 1.0),
    ] {
        assert_near(means(&folder, arguments), [1.0, phase_rad], 1e-6);
    }
    folder.fails("interfere a.npy t.npy", 2, &["t.npy has 3 channels", "--channels 0,0"]);
    folder.fails("interfere s.npy --channels 0,3", 2, &["s.npy has channels 0 to 2"]);
    folder.fails("interfere s.npy --channels fore,aft", 2, &["two numbers"]);
    folder.fails("interfere a.npy", 2, &["a.npy has one channel", "second image"]);
}

fn pixels_with_no_data_are_left_out() {
    let mut a = speckle(1, 2 * 6);
    let mut b = turned(&a, -0.5);
    (a[0].re, b[1].im, a[2]) = (f32::NAN, f32::INFINITY, Complex32::ZERO);
    for i in [4, 5, 10, 11] {
        b[i] = Complex32::ZERO;
    }
    let folder = with_pair([2, 6], &a, &b);
    let summary = folder.json("interfere a.npy b.npy --looks 2 -o i.npy -o i.png");
    assert!(summary["warnings"].to_string().contains("left out: 2"), "{summary}");
    let expected = [Complex32::cis(0.5), Complex32::cis(0.5), Complex32::ZERO];
    assert!(read_npy(&folder, "i.npy").1.iter().zip(expected).all(|(a, b)| (a - b).norm() < 1e-6));
    assert_near(means(&folder, "a.npy b.npy --looks 2"), [1.0, 0.5], 1e-6);
}

fn the_picture_has_the_phase_beside_the_coherence() {
    // From the north: no phase, half a turn, the same when 40 dB fainter, and a coherence of a third.
    let bands: [(f32, [f32; 3]); 4] =
        [(1.0, [1.0; 3]), (1.0, [-1.0; 3]), (0.01, [-1.0; 3]), (1.0, [1.0, 1.0, -1.0])];
    let a = bands.map(|(amplitude, _)| vec![Complex32::from(amplitude); 1200]).concat();
    let b: Vec<_> = a.iter().enumerate().map(|(i, a)| a * bands[i / 1200].1[i % 3]).collect();
    let folder = with_pair([4, 1200], &a, &b);
    folder.run("interfere a.npy b.npy --looks 1x3");
    let rows = read_png(&folder, "interferogram.png");
    let expected = [([0, 191, 191], 255), ([255, 64, 64], 255), ([25, 6, 6], 255), ([0, 64, 64], 85)];
    for (row, (hue, grey)) in rows.iter().zip(expected) {
        assert!((0..3).all(|i| row[200][i].abs_diff(hue[i]) <= 1), "{:?} is not {hue:?}", row[200]);
        assert_eq!(row[600], [grey; 3]);
    }
}

fn bad_input_gets_its_cause() {
    let image = speckle(1, 6 * 8);
    let folder = with_pair([6, 8], &image, &image);
    let whole = folder.read("a.npy");
    folder.write("turned.npy", npy("<c8", &[8, 6], &image));
    folder.write("flat.npy", npy("<c8", &[48], &image));
    folder.write("empty.npy", npy("<c8", &[0, 8], &image));
    folder.write("real.npy", npy("<f8", &[6, 8], &image));
    folder.write("swapped.npy", npy(">c8", &[6, 8], &image));
    folder.write("vast.npy", npy("<c8", &[1 << 40, 1 << 20], &image));
    folder.write("wide.npy", npy("<c8", &[1, 1 << 21], &image));
    folder.write("zero.npy", npy("<c8", &[6, 8], &[Complex32::ZERO; 48]));
    folder.write("cut.npy", &whole[..300]);
    folder.write("text.npy", "hello");
    folder.write("i.npy", "earlier");
    let names = folder.names();
    for (arguments, words) in [
        ("absent.npy", &["cannot read absent.npy"][..]),
        ("turned.npy", &["a.npy has 6 rows of 8", "turned.npy has 8 of 6", "same extent"]),
        ("flat.npy", &["flat.npy", "[48]", "(rows, columns)"]),
        ("empty.npy", &["empty.npy", "[0, 8]"]),
        ("real.npy", &["real.npy", "<f8", "no phase"]),
        ("swapped.npy", &["swapped.npy", "ascontiguousarray"]),
        ("vast.npy", &["vast.npy", "cut short"]),
        ("wide.npy", &["wide.npy", "at most 1048576"]),
        ("zero.npy", &["zero.npy", "every pixel is 0"]),
        ("cut.npy", &["cut.npy", "cut short"]),
        ("text.npy", &["text.npy", "a .npy file"]),
        ("b.npy -o ./b.npy", &["b.npy is one of the images"]),
        ("b.npy -o i.tif", &["i.tif", "GeoTIFF", ".npy or .png"]),
        ("b.npy -o i.jpg", &["i.jpg", ".npy or .png"]),
        ("b.npy --looks 0", &["from 1"]),
        ("b.npy --looks 2x-1", &["2x8"]),
    ] {
        folder.fails(&format!("interfere -o i.npy a.npy {arguments}"), 2, words);
    }
    assert!(folder.names() == names && folder.read("i.npy") == b"earlier" && folder.read("b.npy") == whole);
}
