//! Forms the image of an echo by backprojection.
//!
//! A pixel at the position x is the coherent sum of the echo over the pulses p and the frequencies f,
//!
//! ```text
//! image(x) = sum of  w(p, f) echo[p, f] exp(+j 4 pi f (R(p, x) - Rref(p)) / c)
//! ```
//!
//! where R is the pixel's range (for two antennas, its half path), Rref the pulse's reference range and w the
//! window. The sum over f is range compression, and is done once for each pulse by an FFT. Each channel has
//! an image of its own. `docs/focus.md` is the manual.
//!
//! [`focus`] does it in one call. A [`Focuser`] also reads the echo from a file, chooses a grid,
//! reports progress and measures point targets. [`interfere`] compares the phases of two images.
//!
//! ```
//! use radiant::rfpc::focus::{Grid, Settings, Surface, focus};
//! use radiant::rfpc::{Options, Pulse, Radar, Reference, Target, Task, simulate};
//!
//! let radar = Radar { start_freq_hz: 9.6e9, step_freq_hz: 2e6, freq_count: 64, power_w: 1.0 };
//! let pulses: Vec<_> = (-32..32).map(|i| Pulse::at([-3000.0, i as f64, 3000.0])).collect();
//! let task = Task::builder(radar, Reference::Point([0.0; 3].into()))
//!     .pulses(pulses)
//!     .targets([Target::point([4.0, 3.0, 0.0], 1.0)])
//!     .build()?;
//! let backend = radiant::Backend::auto();
//! let echo = simulate(&task, &backend, &Options::default())?;
//!
//! let grid = Grid::new([-10.0, 10.0], [-10.0, 10.0], 0.5, Surface::Plane(0.0))?;
//! let image = focus(&task, &echo, &grid, &backend, &Settings::default())?;
//! let brightest = (0..image.len()).max_by(|&a, &b| image[a].norm().total_cmp(&image[b].norm())).unwrap();
//! assert_eq!(grid.place(brightest % grid.columns(), brightest / grid.columns()), [4.0, 3.0]);
//! # Ok::<(), radiant::Error>(())
//! ```

mod ambiguity;
mod aperture;
mod array;
mod beam;
mod bursts;
mod calibration;
mod channel;
mod check;
mod default_grid;
mod description;
mod dwell;
mod echo;
mod engine;
mod focuser;
mod formation;
mod fringes;
mod geotiff;
mod grid;
mod held;
mod illumination;
mod image;
mod interferogram;
mod layers;
mod looks;
mod made_from;
mod map;
mod measure;
mod nga;
mod panels;
mod pixels;
mod processing;
mod recording;
mod responses;
mod settings;
mod sicd;
mod slc;
mod stack;
mod tiled;
mod verify;
mod window;
mod writer;

pub use calibration::Calibration;
pub(crate) use check::check;
pub use focuser::Focuser;
pub use formation::Formation;
#[cfg(feature = "cli")]
pub(crate) use geotiff::is_tif;
pub use grid::{Grid, Surface};
pub use image::{Image, focus};
pub use interferogram::{Interferogram, interfere};
#[cfg(feature = "cli")]
pub(crate) use interferogram::{check_not_input, no_map};
pub use layers::Layer;
pub use measure::{Cut, Measure};
pub(crate) use processing::Processing;
pub use recording::{Reading, Recorded, Recording};
pub use settings::Settings;
pub use sicd::SicdGrid;
#[cfg(feature = "cli")]
pub(crate) use sicd::is_nitf;
pub use slc::Slc;
pub use window::Window;
#[cfg(feature = "cli")]
pub(crate) use writer::Writer;
pub use writer::{Rendering, Written};
