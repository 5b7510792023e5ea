//! Warms a plate from a pipe, and prints the temperatures on the way from the pipe to the ground.

use radiant::Backend;
use radiant::heat::{Pipe, Plate, Relaxation};

fn main() -> radiant::Result<()> {
    let (width, height) = (120, 80);
    let plate =
        Plate::new(width, height)?.with_chamfer(20).with_pipe(Pipe { x: 60.0, y: 40.0, radius: 10.0 })?;

    let mut relaxation = Relaxation::new(&plate, &Backend::auto())?;
    relaxation.sweep(1000)?;

    let temperatures = relaxation.temperatures()?;
    for row in (49..height).step_by(5) {
        println!("row {row}: {:.2}", temperatures[row * width + 60]);
    }
    Ok(())
}
