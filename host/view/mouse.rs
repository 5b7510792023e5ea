//! Where the cursor is, and what dragging it does.

use super::zoom::Zoom;
use winit::event::MouseButton;

#[derive(Default)]
pub struct Mouse {
    /// In the screen's own pixels from the window's top left, unless it has left the window.
    cursor: Option<[f64; 2]>,
    /// The button that is held, and what for.
    drag: Option<(MouseButton, Drag)>,
}

#[derive(Clone, Copy)]
enum Drag {
    Point,
    Pan,
}

impl Mouse {
    pub fn cursor(&self) -> Option<[f64; 2]> {
        self.cursor
    }

    pub fn move_to(&mut self, position: [f64; 2], zoom: &mut Zoom) {
        if let (Some(before), Some((_, Drag::Pan))) = (self.cursor.replace(position), self.drag) {
            zoom.pan([0, 1].map(|axis| position[axis] - before[axis]));
        }
    }

    /// A drag goes on outside the window.
    pub fn leave(&mut self) {
        if self.drag.is_none() {
            self.cursor = None;
        }
    }

    /// A drag starts only in the picture's area. The left button points if the job has a use for that.
    pub fn press(&mut self, button: MouseButton, left_points: bool, zoom: &Zoom) {
        let drag = match button {
            MouseButton::Left if left_points => Drag::Point,
            MouseButton::Left | MouseButton::Middle | MouseButton::Right => Drag::Pan,
            _ => return,
        };
        if self.cursor.is_some_and(|cursor| zoom.covers(cursor)) {
            self.drag = Some((button, drag));
        }
    }

    pub fn release(&mut self, button: MouseButton) {
        self.drag.take_if(|(held, _)| *held == button);
    }

    /// The pixel of the picture that is being pointed at, which may lie outside it.
    pub fn pointed(&self, zoom: &Zoom) -> Option<[i32; 2]> {
        let (Some(cursor), Some((_, Drag::Point))) = (self.cursor, self.drag) else { return None };
        Some(zoom.frame().place_at(cursor).map(|place| place.floor() as i32))
    }
}
