//! A private X server with `radiant`'s window on it, worked by xdotool.

use crate::command::Folder;
use crate::image::Image;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);

/// The heights of the strip below the picture, without a scale and with one.
pub const LINE: usize = 24;
pub const SCALE_AND_LINE: usize = 82;

pub struct Desktop {
    // Before `server`, so that it ends first.
    radiant: Process,
    _server: Process,
    display: String,
    window: String,
    pub folder: Folder,
}

/// A child that does not outlive a failed test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls until `attempt` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(found) = attempt() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("waited in vain for {what}");
}

impl Desktop {
    pub fn is_installed() -> bool {
        // An emulator has no X11 libraries for its processor.
        cfg!(all(feature = "window", unix))
            && crate::program::runner().is_empty()
            && ["Xvfb", "xdotool"].iter().all(|program| Command::new(program).arg("-help").output().is_ok())
    }

    /// Runs `radiant` on a screen of 800x600 with this scale factor, and waits for its first frame. The
    /// cursor is left outside the window.
    pub fn start(arguments: &str, scale_factor: f64) -> Self {
        let folder = Folder::new();
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 800x600x24 -fbdir".split(' '))
            .arg(folder.path(""));
        let mut server = Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        let display = format!(":{number}");

        let mut radiant = folder.command(arguments);
        radiant.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", scale_factor.to_string());
        radiant.stdout(Stdio::null()).stderr(std::fs::File::create(folder.path("said")).unwrap());
        let radiant = Process(radiant.spawn().unwrap());

        let mut desktop = Self { radiant, _server: server, display, window: String::new(), folder };
        desktop.window = wait_for("the window", || {
            assert!(desktop.radiant.0.try_wait().unwrap().is_none(), "{}", desktop.said());
            Some(desktop.xdotool("search --name ^radiant.+:")).filter(|id| !id.is_empty())
        });
        desktop.xdotool("windowmove WINDOW 0 0 windowfocus --sync WINDOW mousemove 799 599");
        desktop
    }

    /// The window's width and height.
    pub fn size(&self) -> [usize; 2] {
        let geometry = self.xdotool("getwindowgeometry WINDOW");
        let (width, height) = geometry.rsplit(' ').next().and_then(|size| size.split_once('x')).unwrap();
        [width, height].map(|side| side.parse().unwrap())
    }

    /// Resizes the window to leave this much for the picture, above a strip of this height.
    pub fn resize(&self, [width, height]: [usize; 2], strip: usize) {
        self.xdotool(&format!("windowsize --sync WINDOW {width} {}", height + strip));
    }

    /// Runs xdotool's commands, in which WINDOW is the window.
    pub fn xdotool(&self, commands: &str) -> String {
        let commands = commands.replace("WINDOW", &self.window);
        let output = Command::new("xdotool").args(commands.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.unwrap().stdout).unwrap().trim().into()
    }

    #[track_caller]
    pub fn wait_for_title(&self, test: impl Fn(&str) -> bool) -> String {
        wait_for("a title", || Some(self.xdotool("getwindowname WINDOW")).filter(|title| test(title)))
    }

    /// The top left of the screen, from the X window dump that the server keeps it in.
    pub fn screenshot(&self, width: usize, height: usize) -> Image {
        let dump = self.folder.read("Xvfb_screen0");
        let field = |index: usize| u32::from_be_bytes(dump[4 * index..][..4].try_into().unwrap()) as usize;
        let (header_bytes, row_bytes, colours) = (field(0), field(12), field(19));
        let rows = dump[header_bytes + 12 * colours..].chunks(row_bytes).take(height);
        let pixels = rows.flat_map(|row| row.chunks(4).take(width)).map(|bgr| [bgr[2], bgr[1], bgr[0], 255]);
        Image { width, height, pixels: pixels.collect() }
    }

    /// What `radiant` has written to standard error.
    pub fn said(&self) -> String {
        String::from_utf8(self.folder.read("said")).unwrap()
    }

    /// Presses Esc, on which `radiant` must exit with success.
    pub fn quit(&mut self) {
        self.xdotool("key Escape");
        let status = wait_for("the exit", || self.radiant.0.try_wait().unwrap());
        assert!(status.success(), "{status}: {}", self.said());
    }
}
