//! Cross-sections against the closed forms of Knott, Shaeffer and Tuley's *Radar Cross Section*.
//! `peers/check_austin.py` compares with measured ones.

use crate::closed_forms::assert_near;
use crate::command::Folder;
use crate::interfere::{read_npy, read_png};
use crate::reference::echo::LIGHT;
use crate::solids::Solid;
use crate::suite::Suite;
use glam::DQuat;
use num_complex::Complex64;
use radiant::cuda::Device;
use radiant::rfpc::{CrossSections, Looks, Material, Mesh, rcs};
use radiant::{Backend, Complex32, DVec3, Error, Monitor};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(a_plate_has_the_pattern_and_the_phase_of_physical_optics);
    suite.both(a_sphere_and_a_cylinder_have_their_flashes);
    suite.both(a_dihedral_turns_the_polarisation_as_it_rolls);
    suite.both(trihedrals_have_their_peaks);
    suite.both(a_small_wall_on_a_large_floor_is_a_dihedral);
    suite.both(dielectrics_reflect_by_fresnel_s_formulas);
    suite.both(a_strip_s_edges_diffract_as_keller_says);
    suite.both(round_angles_are_finite_and_broadside_is_smooth);
    suite.plain(a_rough_plate_loses_its_flash_and_scatters_by_lambert_s_law);
    suite.plain(winding_seams_slivers_and_twins_change_nothing);
    suite.plain(a_plate_hides_what_is_behind_it);
    suite.plain(a_solid_s_inside_takes_no_rays_unless_it_has_a_hole);
    suite.plain(the_ends_of_a_double_bounce_need_no_more_rays_than_the_default);
    suite.gpu(a_card_traces_the_rays_of_the_cpu);
    suite.plain(the_command_writes_a_table_matrices_and_a_picture);
    suite.plain(bad_meshes_and_bad_flags_are_refused);
    suite.plain(cancelling_stops_it);
}

const WAVELENGTH_M: f64 = 0.03;
const FREQ_HZ: f64 = LIGHT / WAVELENGTH_M;
const K: f64 = TAU / WAVELENGTH_M;

fn matrices(mesh: &Mesh, backend: &Backend, theta_deg: f64, phi_deg: &[f64]) -> Vec<[Complex32; 4]> {
    rcs(mesh, &Looks::new([FREQ_HZ], [theta_deg], phi_deg), backend, &Monitor::default()).unwrap().matrices
}

/// HH, HV, VH and VV in dBsm.
fn levels(mesh: &Mesh, backend: &Backend, theta_deg: f64, phi_deg: f64) -> [f64; 4] {
    matrices(mesh, backend, theta_deg, &[phi_deg])[0].map(CrossSections::dbsm)
}

fn db(ratio: f64) -> f64 {
    10.0 * ratio.log10()
}

/// The flash of a flat area.
fn flash_dbsm(area_m2: f64) -> f64 {
    db(4.0 * PI * (area_m2 / WAVELENGTH_M).powi(2))
}

#[track_caller]
fn assert_copolar([hh, hv, vh, vv]: [f64; 4], expected: f64, tolerance: f64) {
    assert_near("HH", hh, expected, tolerance);
    assert_near("VV", vv, expected, tolerance);
    assert!(hv == vh && hv < expected - 25.0, "HV is {hv} beside {expected}");
}

/// A plate about the origin that faces +x.
fn plate(width_m: f64, height_m: f64) -> Solid {
    Solid::plate([0.0, -width_m / 2.0, -height_m / 2.0], DVec3::Y * width_m, DVec3::Z * height_m)
}

/// Two faces of 0.4 m by 0.6 m, whose fold runs along y, and which open towards +x.
fn dihedral() -> Solid {
    let face =
        |z: f64| Solid::plate([0.0, -0.3, 0.0], DVec3::new(1.0, 0.0, z).normalize() * 0.4, DVec3::Y * 0.6);
    face(1.0).and(face(-1.0))
}

fn without_edges(solid: &Solid) -> Mesh {
    let mut mesh = solid.mesh();
    mesh.edges = false;
    mesh
}

fn a_plate_has_the_pattern_and_the_phase_of_physical_optics(backend: &Backend) {
    let (solid, angles) =
        (plate(0.9, 0.6).moved(|p| p + DVec3::X * 0.1), Vec::from_iter((0..170).map(|i| f64::from(i) / 2.0)));
    assert_copolar(levels(&solid.mesh(), backend, 90.0, 0.0), flash_dbsm(0.54), 0.02);
    for (matrix, phi) in matrices(&without_edges(&solid), backend, 90.0, &angles).into_iter().zip(&angles) {
        let ((sin, cos), peak) = (phi.to_radians().sin_cos(), K * 0.54 / PI.sqrt());
        let x = (K * 0.9 * sin).max(1e-9);
        let expected = Complex64::from_polar(peak * cos * x.sin() / x, 2.0 * K * 0.1 * cos - PI / 2.0);
        for element in [matrix[0], matrix[3]] {
            let error = (Complex64::new(element.re.into(), element.im.into()) - expected).norm();
            assert!(error < 2e-5 * peak, "{element} is not {expected} at {phi}");
        }
    }
}

fn a_sphere_and_a_cylinder_have_their_flashes(backend: &Backend) {
    let sphere = Solid::ellipsoid(DVec3::splat(0.3), 180).mesh();
    for (theta, phi) in [(90.0, 0.0), (0.0, 0.0), (51.0, 17.0)] {
        assert_copolar(levels(&sphere, backend, theta, phi), db(PI * 0.09), 0.6);
    }
    let cylinder = Solid::turned(&[[0.0, -0.4], [0.2, -0.4], [0.2, 0.4], [0.0, 0.4]], [90, 1]).mesh();
    for phi in [0.0, 2.0, 31.0] {
        assert_copolar(levels(&cylinder, backend, 90.0, phi), db(K * 0.2 * 0.64), 0.6);
    }
    assert_copolar(levels(&cylinder, backend, 0.0, 0.0), flash_dbsm(PI * 0.04), 0.1);
}

fn a_dihedral_turns_the_polarisation_as_it_rolls(backend: &Backend) {
    let expected = flash_dbsm(2f64.sqrt() * 0.4 * 0.6);
    let [matrix] = matrices(&dihedral().mesh(), backend, 90.0, &[0.0])[..] else { panic!() };
    assert_copolar(matrix.map(CrossSections::dbsm), expected, 0.3);
    assert!((matrix[0] + matrix[3]).norm() < 0.05 * matrix[0].norm(), "{matrix:?}");

    let rolled = dihedral().moved(|p| DQuat::from_rotation_x(PI / 4.0) * p);
    let [hh, hv, vh, vv] = levels(&rolled.mesh(), backend, 90.0, 0.0);
    assert_copolar([hv, hh.max(vv), hh.max(vv), vh], expected, 0.3);

    let mut once = dihedral().mesh();
    once.bounces = 1;
    assert!(levels(&once, backend, 90.0, 0.0)[0] < expected - 25.0);
}

fn trihedrals_have_their_peaks(backend: &Backend) {
    let ([x, y, z], theta) = (DVec3::AXES.map(|axis| axis * 0.6), 2f64.sqrt().atan().to_degrees());
    let triangular = Solid([[x, y], [y, z], [z, x]].map(|[a, b]| [DVec3::ZERO, a, b]).into());
    let square =
        [[x, y], [y, z], [z, x]].map(|[a, b]| Solid::plate(DVec3::ZERO, a, b)).into_iter().reduce(Solid::and);
    for (solid, area_m2) in [(triangular, 0.36 / 3f64.sqrt()), (square.unwrap(), 0.36 * 3f64.sqrt())] {
        let [matrix] = matrices(&solid.mesh(), backend, theta, &[45.0])[..] else { panic!() };
        assert_copolar(matrix.map(CrossSections::dbsm), flash_dbsm(area_m2), 0.6);
        assert!((matrix[0] - matrix[3]).norm() < 0.05 * matrix[0].norm(), "{matrix:?}");
    }
}

/// The floor's rays must be dense enough near the wall to find it, and the wall's foot is no edge.
fn a_small_wall_on_a_large_floor_is_a_dihedral(backend: &Backend) {
    // The floor is turned, so that its own edges do not flash.
    let floor = Solid::plate([-1.0, -14.0, 0.0], DVec3::new(16.0, 12.0, 0.0), DVec3::new(-12.0, 16.0, 0.0));
    let solid = floor.and(plate(0.9, 0.6).moved(|p| p + DVec3::Z * 0.3)).mesh();
    for theta in [30.0, 45.0, 70.0] {
        assert_copolar(
            levels(&solid, backend, theta, 0.0),
            flash_dbsm(2.0 * 0.54 * f64::to_radians(theta).sin()),
            1.0,
        );
    }
}

fn dielectrics_reflect_by_fresnel_s_formulas(backend: &Backend) {
    let permittivity = Complex64::new(5.0, -1.0);
    let of = |solid: Solid, permittivity| {
        let mut mesh = without_edges(&solid);
        mesh.material = Material::dielectric(permittivity);
        matrices(&mesh, backend, 90.0, &[0.0])[0]
    };
    // What multiplies the field across the plane of incidence and within it, where metal has 1 for both.
    let fresnel = |cos: f64| {
        let root = (permittivity - 1.0 + cos * cos).sqrt();
        [(root - cos) / (root + cos), (permittivity * cos - root) / (permittivity * cos + root)]
    };
    let double = fresnel(0.5f64.sqrt()).map(|once| once * once);
    for (solid, factors) in [(plate(0.9, 0.6), fresnel(1.0)), (dihedral(), double)] {
        let (found, metal) =
            (of(solid.clone(), permittivity), matrices(&without_edges(&solid), backend, 90.0, &[0.0])[0]);
        for (element, factor) in [0, 3].into_iter().zip(factors) {
            let ratio = found[element] / metal[element];
            assert!(
                (Complex64::new(ratio.re.into(), ratio.im.into()) / factor - 1.0).norm() < 0.05,
                "{ratio} is not {factor}"
            );
        }
        assert_eq!(of(solid, permittivity.conj()), found);
    }
}

/// Far from broadside, each long edge of a wide strip is a half plane, with the coefficients of the geometrical theory
/// of diffraction (Keller, J. Opt. Soc. Am. 52(2), 1962). Physical optics alone would make HH and VV the same.
fn a_strip_s_edges_diffract_as_keller_says(backend: &Backend) {
    let (width_m, length_m, angles) = (3.0, 6.0, [20.0, 31.0, 42.0, 53.0]);
    for (matrix, phi) in
        matrices(&plate(width_m, length_m).mesh(), backend, 90.0, &angles).into_iter().zip(angles)
    {
        let sin = f64::to_radians(phi).sin();
        for (element, sign) in [(matrix[3], 1.0), (matrix[0], -1.0)] {
            let edge = |side: f64| Complex64::from_polar(sign + side / sin, side * K * width_m * sin);
            let expected = -(edge(1.0) + edge(-1.0)) * length_m / (4.0 * PI).sqrt();
            let error = (Complex64::new(element.re.into(), element.im.into()) - expected).norm();
            assert!(error < 0.08 * length_m / (PI.sqrt() * sin), "{element} is not {expected} at {phi}");
        }
    }
}

fn round_angles_are_finite_and_broadside_is_smooth(backend: &Backend) {
    let steps = Looks::steps("0:360:45").unwrap();
    for solid in [plate(0.3, 0.3), Solid::block([0.0; 3], [0.3; 3], 1), dihedral()] {
        let found =
            rcs(&solid.mesh(), &Looks::new([FREQ_HZ], &steps[..5], &steps[..]), backend, &Monitor::default());
        let peak = found
            .unwrap()
            .matrices
            .as_flattened()
            .iter()
            .map(|element| element.norm())
            .fold(0.0, |a, b| if b < a { a } else { b });
        assert!(CrossSections::dbsm(peak.into()) < flash_dbsm(0.35), "{peak}");
    }
    let angles = [0.0, 1e-9, 1e-7, 1e-5, 3e-4, 1e-3, 3e-3, 1e-2];
    for solid in [plate(0.3, 0.3), Solid::block([-0.3, -0.15, -0.15], [0.0, 0.15, 0.15], 1)] {
        for (theta, matrix) in [90.0, 90.001].into_iter().flat_map(|theta| {
            matrices(&solid.mesh(), backend, theta, &angles).into_iter().map(move |of| (theta, of))
        }) {
            assert_near(&format!("at {theta}"), CrossSections::dbsm(matrix[0]), flash_dbsm(0.09), 0.1);
        }
    }
}

fn a_rough_plate_loses_its_flash_and_scatters_by_lambert_s_law() {
    let (mut mesh, roughness_m) = (without_edges(&plate(3.0, 3.0)), 0.003);
    (mesh.material, mesh.rays_per_wavelength) = (Material::METAL.with_roughness(roughness_m), Some(0.5));
    let kept = |cos: f64| (-(2.0 * K * roughness_m * cos).powi(2)).exp();
    // The speckle is 39 dB below the flash, and so moves it by about 0.1 dB.
    assert_near("flash", levels(&mesh, &Backend::Cpu, 90.0, 0.0)[0], flash_dbsm(9.0) + db(kept(1.0)), 0.3);
    let angles = Looks::steps("25:65:0.1").unwrap();
    let ratios =
        matrices(&mesh, &Backend::Cpu, 80.0, &angles).into_iter().zip(&angles).map(|(matrix, phi)| {
            let cos = phi.to_radians().cos() * 80f64.to_radians().sin();
            f64::from(matrix[0].norm_sqr()) / (9.0 * 4.0 * cos * cos * (1.0 - kept(cos)))
        });
    assert_near("the mean over Lambert's", db(ratios.sum::<f64>() / angles.len() as f64), 0.0, 1.0);
}

fn winding_seams_slivers_and_twins_change_nothing() {
    let (whole, angles) = (plate(0.6, 0.3), Looks::steps("0:80:4").unwrap());
    let sheet = |cells, from: f64, to: f64| {
        Solid::sheet(cells, |u, v| DVec3::new(0.0, from + (to - from) * u, 0.3 * v - 0.15))
    };
    let mut flipped = sheet([4, 3], -0.3, 0.3);
    flipped.0.iter_mut().step_by(3).for_each(|corners| corners.swap(0, 1));
    let [a, b] = [DVec3::new(0.0, -0.3, -0.15), DVec3::new(0.0, 0.3, 0.15)];
    let (top, bent) = (DVec3::new(0.0, -0.3, 0.15), DVec3::Z * 1e-3);
    let cap = Solid(vec![[a, b.with_z(-0.15), b], [a, b, bent], [a, bent, top], [bent, b, top], [a, a, b]]);
    let expected = matrices(&whole.mesh(), &Backend::Cpu, 80.0, &angles);
    for (name, solid) in [
        ("winding", flipped),
        ("a seam whose vertices differ", sheet([2, 3], -0.3, 0.1).and(sheet([1, 7], 0.1, 0.3))),
        ("a crack", sheet([2, 3], -0.3, 0.1).and(sheet([1, 7], 0.10002, 0.3))),
        ("slivers", sheet([300, 1], -0.3, 0.3)),
        ("a flat sliver, and a triangle with no area", cap),
        ("twins", whole.clone().and(sheet([3, 2], -0.3, 0.3))),
    ] {
        for ((found, expected), phi) in
            matrices(&solid.mesh(), &Backend::Cpu, 80.0, &angles).iter().zip(&expected).zip(&angles)
        {
            // The flash has 21, and one long edge up to 0.34.
            assert!(
                (0..4).all(|i| (found[i] - expected[i]).norm() < 0.02),
                "{name} at {phi}: {found:?} for {expected:?}"
            );
        }
    }
}

fn a_plate_hides_what_is_behind_it() {
    let screen = Solid::plate([1.0, -0.5, -0.5], DVec3::new(0.5, 0.5, 0.0), DVec3::Z);
    let mut mesh = without_edges(&plate(0.6, 0.6).and(screen));
    mesh.bounces = 1;
    assert_copolar(levels(&mesh, &Backend::Cpu, 90.0, 0.0), flash_dbsm(0.18), 0.3);
}

/// With one bounce and no edges, each site that faces the radar has one ray. They count as the radar sees them.
fn a_solid_s_inside_takes_no_rays_unless_it_has_a_hole() {
    let rays = |solid: &Solid| {
        let mut mesh = without_edges(solid);
        (mesh.bounces, mesh.rays_per_wavelength) = (1, Some(6.0));
        rcs(&mesh, &Looks::new([FREQ_HZ], [60.0], [30.0]), &Backend::Cpu, &Monitor::default()).unwrap().rays
            as f64
    };
    let mut block = Solid::block([0.0; 3], [1.0; 3], 3);
    block.0.iter_mut().step_by(5).for_each(|corners| corners.swap(0, 1));
    let seen = (0.75 + 0.75f64.sqrt() / 2.0 + 0.5) * (6.0 / WAVELENGTH_M).powi(2);
    // Each face is cut a whole number of times, which adds some.
    assert_near("closed", rays(&block) / seen, 1.05, 0.05);
    block.0.pop();
    assert_near("open", rays(&block) / seen, 2.1, 0.1);
}

/// Far from its flash, a dihedral's echo is that of the lines where its second faces end.
fn the_ends_of_a_double_bounce_need_no_more_rays_than_the_default() {
    let (mut mesh, angles) = (dihedral().moved(|p| p * 1.5).mesh(), [20.0, 20.5, 21.0]);
    let found = matrices(&mesh, &Backend::Cpu, 90.0, &angles);
    mesh.rays_per_wavelength = Some(24.0);
    let expected = matrices(&mesh, &Backend::Cpu, 90.0, &angles);
    let peak = expected.iter().map(|matrix| matrix[0].norm()).fold(0.0, f32::max);
    assert!(
        found.iter().zip(&expected).all(|(a, b)| (a[0] - b[0]).norm() < 0.15 * peak),
        "{found:?} for {expected:?}"
    );
}

fn a_card_traces_the_rays_of_the_cpu(device: &Device) {
    let (mut mesh, looks) =
        (Solid::vehicle(2).mesh(), Looks::new([5e8, 4e9], [70.0], [0.0, 33.0, 90.0, 200.0]));
    mesh.material = Material::dielectric(Complex64::new(30.0, -9.0)).with_roughness(0.002);
    let [found, again, expected] = [Backend::Gpu(device.clone()), Backend::Gpu(device.clone()), Backend::Cpu]
        .map(|backend| rcs(&mesh, &looks, &backend, &Monitor::default()).unwrap());
    assert_eq!((found.rays, &found.matrices), (expected.rays, &again.matrices));
    for (found, expected) in found.matrices.iter().zip(&expected.matrices) {
        assert!(
            (0..4).all(|i| (found[i] - expected[i]).norm() < 1e-4 * expected[0].norm().max(1.0)),
            "{found:?} for {expected:?}"
        );
    }
}

fn the_command_writes_a_table_matrices_and_a_picture() {
    let folder = Folder::new();
    folder.write("plate.STL", plate(12.0, 6.0).stl());
    let flags = "--scale 0.0254 --freq 9e9:10e9:1e9 --theta 90:80:-5 --phi -1:1:0.5 -o a.csv -o a.npy -o a.png -o a.svg";
    let summary = folder.json(&format!("rcs plate.STL {flags}"));
    assert_eq!(summary["mesh"], "2 triangles, 0.000 x 0.305 x 0.152 m or 0.0 x 10.2 x 5.1 wavelengths");
    assert_eq!((&summary["looks"], &summary["peak"]["freq_hz"]), (&30.into(), &10e9.into()));
    assert_near("peak", summary["peak"]["dbsm"].as_f64().unwrap(), flash_dbsm(72.0 * 0.0254 * 0.0254), 0.05);

    let (text, (shape, elements)) =
        (String::from_utf8(folder.read("a.csv")).unwrap(), read_npy(&folder, "a.npy"));
    let lines = Vec::from_iter(text.lines());
    assert_eq!(lines[0], "freq_hz,theta_deg,phi_deg,hh_dbsm,hv_dbsm,vh_dbsm,vv_dbsm");
    assert!(
        lines[1].starts_with("9000000000,90,-1,")
            && lines[30].starts_with("10000000000,80,1,")
            && lines.len() == 31
    );
    assert_eq!(shape, [2, 3, 5, 2, 2]);
    let cells =
        lines[1..].iter().flat_map(|line| line.split(',').skip(3)).map(|cell| cell.parse::<f64>().unwrap());
    cells
        .zip(elements)
        .for_each(|(cell, element)| assert_near("cell", cell, CrossSections::dbsm(element), 1e-4));
    assert!(read_png(&folder, "a.png").concat().contains(&[0, 114, 178]));
    assert!(String::from_utf8(folder.read("a.svg")).unwrap().contains("frequency (GHz)"));

    let small = folder.json("rcs plate.STL --scale 0.001 --freq 1e10 --phi 0 -o one.png");
    assert!(small["warnings"][0].as_str().unwrap().contains("0.40 wavelengths"), "{small}");
    let dull = folder
        .json("rcs plate.STL --freq 1e9 --phi 0 --permittivity 9 --roughness 0.001 --no-edges --bounces 1");
    assert_near(
        "a quarter",
        dull["peak"]["dbsm"].as_f64().unwrap(),
        db(PI * (72.0 * 1e9 / LIGHT).powi(2)),
        0.02,
    );
}

fn bad_meshes_and_bad_flags_are_refused() {
    let folder = Folder::new();
    folder.write("plate.stl", plate(1.0, 1.0).stl());
    folder.write("empty.obj", "v 0 0 0\n");
    folder.write("nan.obj", "v 0 0 0\nv 1 0 nan\nv 0 1 0\nf 1 2 3\n");
    folder.write("index.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4\n");
    folder.write(
        "url.gltf",
        r#"{"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 1]}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"byteLength": 36, "uri": "https://example.invalid/a.bin"}]}"#,
    );
    for (arguments, words) in [
        ("empty.obj --freq 1e10", &["empty.obj", "no faces"][..]),
        ("nan.obj --freq 1e10", &["nan.obj", "finite"]),
        ("index.obj --freq 1e10", &["index.obj", "vert"]),
        ("url.gltf --freq 1e10", &["url.gltf", "example.invalid"]),
        ("none.obj --freq 1e10", &["cannot read"]),
        (
            "plate.stl --freq 1e10 --scale 1000 --rays-per-wavelength 10",
            &["1000 x 1000 m", "limit is 1073741824", "scale"],
        ),
        ("plate.stl --freq 10.24", &["is in Hz"]),
        ("plate.stl --freq 1e10 --phi 0:90:7", &["whole number of steps"]),
        ("plate.stl --freq 1e10 --phi 0:0.5:90", &["FIRST:LAST:STEP"]),
        ("plate.stl --freq 1e10 --phi 0:90:0", &["not 0"]),
        ("plate.stl --freq 1e10 --phi nan", &["finite"]),
        ("plate.stl --freq 1e10 --phi 0:360:1e-3 --theta 0:180:1e-3", &["combinations"]),
        ("plate.stl --freq 1e10 --scale -1", &["scale"]),
        ("plate.stl --freq 1e10 --permittivity 0.5", &["at least 1"]),
        ("plate.stl --freq 1e10 --bounces 0", &["bounces"]),
        ("plate.stl --freq 1e10 -o a.txt", &[".csv"]),
    ] {
        folder.fails(&format!("rcs {arguments}"), 2, words);
    }
    assert!(!folder.path("rcs.csv").exists());
}

fn cancelling_stops_it() {
    let monitor = Monitor::default();
    monitor.cancel();
    let outcome = rcs(&dihedral().mesh(), &Looks::new([FREQ_HZ], [90.0], [0.0]), &Backend::Cpu, &monitor);
    assert!(matches!(outcome, Err(Error::Cancelled)));
}
