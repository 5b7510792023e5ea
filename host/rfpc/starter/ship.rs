//! A made-up ship of 60 m, whose waterline is at z = 0. Its sizes were chosen by eye.

use super::solids::Solids;
use glam::DVec3;

/// Where each frame is along the hull, with half its width at the deck and at the keel, and the deck's height.
const FRAMES: [[f64; 4]; 5] = [
    [-30.0, 4.0, 3.0, 3.0],
    [-20.0, 5.0, 4.0, 3.0],
    [10.0, 5.0, 4.0, 3.0],
    [22.0, 3.2, 1.8, 3.6],
    [30.0, 0.1, 0.05, 4.5],
];
const DRAUGHT_M: f64 = 1.0;

/// Its OBJ file.
pub(super) fn ship() -> String {
    let frames = FRAMES.map(|[y, deck_m, keel_m, z]| {
        [(-keel_m, -DRAUGHT_M), (keel_m, -DRAUGHT_M), (deck_m, z), (-deck_m, z)]
            .map(|(x, z)| DVec3::new(x, y, z))
    });
    let mut ship = Solids::new("A ship");
    frames.array_windows().fold(ship.face(&frames[0]), |ship, [aft, fore]| ship.sides(aft, fore));
    ship.face(&frames[FRAMES.len() - 1]);
    // These are the deckhouse, the bridge, the mast, the funnel, a winch, and two stacks of containers. Each is sunk into
    // what it stands on, so that it stays a closed solid.
    for (sides, taper_m) in [
        ([[-4.0, 4.0], [-25.0, -14.0], [2.5, 8.0]], 0.0),
        ([[-3.5, 3.5], [-19.0, -15.0], [7.5, 11.0]], 0.3),
        ([[-0.3, 0.3], [-17.3, -16.7], [10.5, 17.0]], 0.1),
        ([[-1.0, 1.0], [-24.0, -21.0], [7.5, 12.0]], 0.2),
        ([[-1.0, 1.0], [20.0, 21.5], [3.0, 5.0]], 0.0),
        ([[-3.6, 3.6], [-9.0, 3.0], [2.5, 5.6]], 0.0),
        ([[-1.2, 3.5], [-3.0, 9.0], [2.4, 8.2]], 0.0),
    ] {
        ship.block(sides, taper_m);
    }
    ship.0
}
