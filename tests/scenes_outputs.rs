//! A scene's slices, its VTK file and its report.

use crate::command::Folder;
use crate::image::Image;
use crate::scenes::{example, near};
use crate::suite::Suite;
use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::events::Event;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_slice_shows_what_lies_in_it);
    suite.plain(the_lines_of_moisture_lie_at_their_temperatures);
    suite.plain(the_vtk_file_has_the_solid_and_its_field);
    suite.plain(the_report_is_whole_and_keeps_names_as_text);
}

fn run(scene: &Value, flags: &str) -> (Folder, Value) {
    let folder = Folder::new();
    folder.write("scene.json", scene.to_string());
    let summary = folder.json(&format!("heat --scene scene.json --backend cpu {flags}"));
    (folder, summary)
}

/// A slab between 0 and 20 degrees along x.
fn slab(size_m: &[f64]) -> Value {
    json!({
        "size_m": size_m, "materials": { "a": { "conductivity": 9 }, "m": { "conductivity": 2 } }, "background": "m", "bridge": {},
        "edges": { "left": { "temperature": 0 }, "right": { "temperature": 20 } },
    })
}

fn a_slice_shows_what_lies_in_it() {
    let mut scene = slab(&[0.6, 0.3, 0.4]);
    scene["shapes"] = json!([{ "cylinder": { "from": [0.2, 0, 0.3], "to": [0.2, 0.1, 0.3], "radius": 0.05 }, "insulated": true }]);
    // A pixel is a millimetre, and the hole is white.
    for (slice, width, hole, solid) in [
        ("y=0.05", 600, [200, 100], [200, 300]),
        ("x=0.2", 300, [50, 100], [250, 100]),
        ("Z=0.3", 600, [200, 250], [200, 50]),
    ] {
        let picture =
            Image::from_png(&run(&scene, &format!("--slice {slice} --no-scale")).0.read("heat.png"));
        let pixel = |[x, y]: [usize; 2]| picture.pixels[y * picture.width + x];
        assert!(picture.width == width && pixel(hole) == [255; 4] && pixel(solid) != [255; 4], "{slice}");
        assert_eq!(
            picture.pixels[hole[1] * width..][..width]
                .iter()
                .filter(|&&own| own == [0, 170, 160, 255])
                .count(),
            if width == 600 { 2 } else { 1 }
        );
    }
    let (folder, summary) = run(&scene, "--cell 0.1 -o t.npy -o t.png");
    assert_eq!(npyz::NpyFile::new(&folder.read("t.npy")[..]).unwrap().shape(), [4, 3, 6]);
    assert!(Image::from_png(&folder.read("t.png")).width > 1800 && summary["cells"] == json!([6, 3, 4]));
    assert!(
        summary.get("heat_flow_w_per_m").is_none() && summary["heat_flow_w"]["right"].as_f64().unwrap() > 7.0
    );
}

fn the_lines_of_moisture_lie_at_their_temperatures() {
    let mut scene = slab(&[1.2, 0.1]);
    let place = |scene: &Value, colour| {
        Image::from_png(&run(scene, "").0.read("heat.png")).pixels[..1200]
            .iter()
            .position(|&own| own == colour)
    };
    assert_eq!(place(&scene, [0, 90, 255, 255]), None);
    scene["bridge"]["humidity"] = json!(0.5);
    near(place(&scene, [0, 90, 255, 255]).unwrap() as f64, 60.0 * 9.269, 1.5);
    near(place(&scene, [0, 230, 0, 255]).unwrap() as f64, 60.0 * 12.625, 1.5);
}

fn the_vtk_file_has_the_solid_and_its_field() {
    for size_m in [&[0.5, 0.2][..], &[0.5, 0.2, 0.3]] {
        let file = run(&slab(size_m), "-o t.vtk").0.read("t.vtk");
        let after = |word: &str| {
            &file[file.windows(word.len()).position(|own| own == word.as_bytes()).unwrap() + word.len()..]
        };
        let count = |word: &str| {
            String::from_utf8_lossy(&after(word)[..9])
                .split([' ', '\n'])
                .next()
                .unwrap()
                .parse::<usize>()
                .unwrap()
        };
        let doubles = |word: &str, len: usize| {
            Vec::from_iter(after(word).as_chunks().0[..len].iter().map(|&own| f64::from_be_bytes(own)))
        };
        let (points, cells) = (count("POINTS "), count("CELL_TYPES "));
        for (point, degrees) in
            doubles(" double\n", 3 * points).chunks(3).zip(doubles("LOOKUP_TABLE default\n", points))
        {
            near(degrees, 40.0 * point[0], 1e-4);
        }
        for (index, &bytes) in after("heat_flux float\n").as_chunks().0[..3 * cells].iter().enumerate() {
            near(f32::from_be_bytes(bytes).into(), if index % 3 == 0 { -80.0 } else { 0.0 }, 1e-3);
        }
        assert!(cells > 10 && after(" int\n") == [[0, 0, 0, 1].repeat(cells), b"\n".into()].concat());
    }
}

fn the_report_is_whole_and_keeps_names_as_text() {
    const NAME: &str = "</td><script>alert(\"&amp;\")</script>";
    let mut scene = example("balcony");
    scene["materials"][NAME] = json!({ "conductivity": 0.035 });
    (scene["description"], scene["shapes"][1]["name"], scene["shapes"][2]["material"]) =
        (json!(NAME), json!(NAME), json!(NAME));
    (scene["probes"][NAME], scene["bridge"]["flanks"][NAME]) =
        (json!([1.2, 1]), json!({ "u_value": 1, "length_m": 0.1 }));
    scene["shapes"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": NAME, "rect": [7, 7, 8, 8], "material": "wool" }));
    let (folder, summary) = run(&scene, "-o r.html");
    let page = String::from_utf8(folder.read("r.html")).unwrap();

    let (mut reader, mut pictures) = (quick_xml::Reader::from_str(&page), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => break,
            Event::Start(tag) | Event::Empty(tag) => {
                assert!(!matches!(tag.name().as_ref(), b"script" | b"link" | b"a"));
                let Some(source) = tag.try_get_attribute("src").unwrap() else { continue };
                let file = BASE64_STANDARD
                    .decode(source.value.strip_prefix(b"data:image/png;base64,").unwrap())
                    .unwrap();
                pictures += usize::from(Image::from_png(&file).width >= 1200);
            }
            _ => {}
        }
    }
    assert!(pictures == 4 && quick_xml::escape::unescape(&page).unwrap().matches(NAME).count() >= 9);
    let psi = format!("{:.4}", summary["bridge"]["psi_w_per_m_k"].as_f64().unwrap());
    for words in [
        &psi,
        "air, behind 0.13 m² K/W",
        "dew point",
        "ISO 10211 allows 1%, which is met",
        "Warning: shapes[5]",
    ] {
        assert!(page.contains(words), "{words}");
    }
}
