//! What a window does with time, keys and the mouse.

use super::canvas::Canvas;
use super::mouse::Mouse;
use super::{Live, help};
use crate::Result;
use crate::files::Output;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::event::{MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::keyboard::{Key, NamedKey};
use winit::window::WindowId;

/// A little under a frame at 60 Hz, so as not to miss one where the swap waits for the monitor.
const FRAME_TIME: Duration = Duration::from_millis(16);

/// A key or a notch of the wheel doubles the picture's size this many times.
const ZOOM_STEP: f64 = 0.5;
/// The pixels of scrolling on a touchpad that count as a notch.
const NOTCH: f64 = 50.0;
/// An arrow key pans by this share of the picture's area.
const PAN_STEP: f64 = 0.125;

pub(super) struct Session<'a> {
    canvas: &'a mut Canvas,
    live: &'a mut dyn Live,
    say: &'a mut dyn FnMut(&str),
    /// When the job next advances, unless it is paused.
    next_frame: Option<Instant>,
    mouse: Mouse,
    /// Whether the desktop has put the window on a monitor yet.
    placed: bool,
    pub outcome: Result<()>,
}

impl<'a> Session<'a> {
    pub fn new(canvas: &'a mut Canvas, live: &'a mut dyn Live, say: &'a mut dyn FnMut(&str)) -> Self {
        help::lines(live).iter().for_each(|line| say(&format!("  {line}")));
        Self {
            canvas,
            live,
            say,
            next_frame: Some(Instant::now()),
            mouse: Mouse::default(),
            placed: false,
            outcome: Ok(()),
        }
    }

    /// The job, for a call that may change its picture.
    fn job(&mut self) -> &mut dyn Live {
        self.canvas.outdate();
        self.live
    }

    fn redraw(&mut self) -> Result<()> {
        let now = Instant::now();
        if self.next_frame.is_some_and(|due| due <= now) {
            self.next_frame = Some(now + FRAME_TIME);
            self.job().advance()?;
        }
        let reading = self.canvas.show(self.live, self.mouse.cursor())?;
        let reading = reading.map(|reading| format!(", {reading}")).unwrap_or_default();
        let paused = if self.next_frame.is_none() { " (paused)" } else { "" };
        self.canvas.window.set_title(&format!(
            "radiant {}: {}{paused}{reading}",
            self.live.name(),
            self.live.status()
        ));
        Ok(())
    }

    fn key(&mut self, key: Key<&str>, repeat: bool) -> Result<()> {
        match key {
            Key::Named(NamedKey::Space) if !repeat => {
                self.next_frame = self.next_frame.xor(Some(Instant::now()))
            }
            Key::Character("w") if !repeat => self.save()?,
            Key::Character("h" | "?") | Key::Named(NamedKey::F1) => self.canvas.shows_help ^= !repeat,
            Key::Character("+" | "=") => self.zoom(1.0),
            Key::Character("-") => self.zoom(-1.0),
            Key::Character("0") | Key::Named(NamedKey::Home) => self.canvas.zoom.show_whole(),
            Key::Named(NamedKey::ArrowLeft) => self.pan([1.0, 0.0]),
            Key::Named(NamedKey::ArrowRight) => self.pan([-1.0, 0.0]),
            Key::Named(NamedKey::ArrowUp) => self.pan([0.0, 1.0]),
            Key::Named(NamedKey::ArrowDown) => self.pan([0.0, -1.0]),
            Key::Named(NamedKey::Escape) if !repeat => self.canvas.shows_help = false,
            Key::Character(text) => text.chars().try_for_each(|key| self.job().key(key))?,
            _ => {}
        }
        Ok(())
    }

    /// About the cursor, or about the middle if the cursor is elsewhere.
    fn zoom(&mut self, steps: f64) {
        let zoom = &mut self.canvas.zoom;
        let about = self.mouse.cursor().filter(|&cursor| zoom.covers(cursor)).unwrap_or(zoom.middle());
        zoom.magnify(steps * ZOOM_STEP, about);
    }

    fn pan(&mut self, steps: [f64; 2]) {
        let zoom = &mut self.canvas.zoom;
        zoom.pan([0, 1].map(|axis| (steps[axis] * PAN_STEP * f64::from(zoom.area[axis])).round()));
    }

    fn point(&mut self) -> Result<()> {
        let Some([x, y]) = self.mouse.pointed(&self.canvas.zoom) else { return Ok(()) };
        self.job().point(x, y)
    }

    /// Under the first name that is free.
    fn save(&mut self) -> Result<()> {
        let name = self.live.name();
        let mut paths = (1u64..).map(|number| PathBuf::from(format!("{name}-{number}.png")));
        let path = paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        self.live.picture()?.write_png(Output::create(&path)?)?;
        (self.say)(&format!("wrote {}", path.display()));
        Ok(())
    }
}

impl ApplicationHandler for Session<'_> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let handled = match event {
            _ if events.exiting() => return,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return events.exit(),
            WindowEvent::RedrawRequested => {
                self.outcome = self.redraw().inspect_err(|_| events.exit());
                return;
            }
            WindowEvent::Resized(size) => {
                self.canvas.resize(size.width, size.height);
                Ok(())
            }
            WindowEvent::Occluded(false) if !self.placed => {
                self.placed = true;
                self.canvas.follow_monitor();
                Ok(())
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if event.state.is_pressed() => {
                if event.logical_key == NamedKey::Escape && !event.repeat && !self.canvas.shows_help {
                    return events.exit();
                }
                self.key(event.logical_key.as_ref(), event.repeat)
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.mouse.move_to(position.into(), &mut self.canvas.zoom);
                self.point()
            }
            WindowEvent::CursorLeft { .. } => {
                self.mouse.leave();
                Ok(())
            }
            WindowEvent::MouseInput { button, state, .. } => {
                match state.is_pressed() {
                    true => self.mouse.press(button, self.live.uses_clicks(), &self.canvas.zoom),
                    false => self.mouse.release(button),
                }
                self.point()
            }
            WindowEvent::MouseWheel { delta, .. } => {
                self.zoom(match delta {
                    MouseScrollDelta::LineDelta(_, notches) => notches.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / NOTCH,
                });
                Ok(())
            }
            _ => return,
        };
        if let Err(error) = handled {
            (self.say)(&error.to_string());
        }
        self.canvas.window.request_redraw();
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.next_frame.is_some_and(|due| due <= Instant::now()) {
            self.canvas.window.request_redraw();
        }
        events.set_control_flow(self.next_frame.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
