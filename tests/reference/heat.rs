//! Jacobi sweeps on the plate, cell by cell and rule by rule. They are defined in f32.

use radiant::heat::Plate;

/// The temperature at which a cell is held, by the first rule that fits.
pub fn held(plate: &Plate, column: usize, row: usize) -> Option<f32> {
    let (pipe, temperatures, chamfer) = (plate.pipe(), plate.temperatures(), i64::from(plate.chamfer()));
    let (x, y, width, height) = (column as i64, row as i64, plate.width() as i64, plate.height() as i64);
    if (x as f64 - pipe.x).powi(2) + (y as f64 - pipe.y).powi(2) < pipe.radius.powi(2) {
        Some(temperatures.source)
    } else if x == 0 || x == width - 1 || y == 0 || x + y < chamfer || x - y > width - chamfer {
        Some(temperatures.air)
    } else if y == height - 1 {
        Some(temperatures.ground)
    } else {
        None
    }
}

pub fn start(plate: &Plate) -> Vec<f32> {
    vec![plate.temperatures().air; plate.width() * plate.height()]
}

pub fn sweep(plate: &Plate, mut cells: Vec<f32>, count: u64) -> Vec<f32> {
    let width = plate.width();
    let held: Vec<_> = (0..cells.len()).map(|i| held(plate, i % width, i / width)).collect();
    for _ in 0..count {
        let average =
            |i: usize| 0.25 * (((cells[i - 1] + cells[i + 1]) + cells[i - width]) + cells[i + width]);
        cells = (0..cells.len()).map(|i| held[i].unwrap_or_else(|| average(i))).collect();
    }
    cells
}

/// The classic picture, as RGBA.
pub fn picture(plate: &Plate, cells: &[f32]) -> Vec<[u8; 4]> {
    let pixel = |(i, &cell): (usize, &f32)| match held(plate, i % plate.width(), i / plate.width()) {
        Some(_) => [0, 0, 0, 255],
        None => [cell as u8, 0, 255 - cell as u8, 255],
    };
    cells.iter().enumerate().map(pixel).collect()
}
