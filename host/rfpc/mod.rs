//! Raw echoes of a synthetic-aperture radar.
//!
//! The name stands for range-frequency pulse coherence: for each pulse, the targets are added
//! coherently at each frequency of the band. `docs/task.md` defines that sum, `docs/library.md` is a
//! guide to this module, and `docs/glossary.md` has its words. With a [`Waveform`], the echo is the samples of an ADC
//! instead, which `docs/raw.md` defines.
//!
//! 1. Make a [`Task`]: from a file with [`Task::load`], from a string with [`Task::from_json`], or
//!    from its parts with [`Task::builder`]. Each checks everything, and fails with
//!    [`Error::Input`](crate::Error::Input).
//! 2. [`Design::of`] gives its resolution, swath and ambiguities without computing the echo. A [`Mission`] gives
//!    its sensitivity and timing too, and needs no targets.
//! 3. Compute the echo. [`simulate`] returns it whole. A [`Simulator`] hands it over some rows at a
//!    time, and an [`EchoWriter`] can put those in files. A [`Job`] goes from the task to the files
//!    as the command does, with a checkpoint, several cards, progress and cancelling.
//! 4. [`focus`] forms the echo's image.
//!
//! [`rcs`] gives the cross-section of a [`Mesh`] alone.
//!
//! ```
//! use radiant::rfpc::{Amplitude, Design, Line, Options, Radar, Reference, Target, Task, simulate};
//! use radiant::{Backend, DVec3};
//!
//! let radar = Radar { start_freq_hz: 9.6e9, step_freq_hz: 2e6, freq_count: 64, power_w: 100.0 };
//! let task = Task::builder(radar, Reference::Point(DVec3::ZERO))
//!     .amplitude(Amplitude::Field)
//!     .path(Line::centred_on([-4000.0, 0.0, 3000.0], [0.0, 100.0, 0.0]), 128, 200.0)
//!     .targets([Target::point([4.0, 3.0, 0.0], 10.0)])
//!     .build()?;
//! assert!(Design::of(&task)?.slant_resolution_m.is_some_and(|m| m < 1.1));
//!
//! let echo = simulate(&task, &Backend::auto(), &Options::default())?;
//! assert_eq!(echo.len(), 128 * 64);
//! # Ok::<(), radiant::Error>(())
//! ```

mod array;
mod builder;
mod channel;
mod draft;
mod earth;
mod energies;
mod engine;
pub mod focus;
mod gain;
mod held;
mod job;
mod long_run;
mod mesh;
mod model;
mod output;
mod performance;
mod platform;
mod positions;
mod presets;
mod quadrature;
mod raw;
mod read;
mod starter;
mod survey;
mod targets;
mod terrain;
mod verify;

pub use array::ComplexArray;
pub use builder::TaskBuilder;
pub use channel::Channel;
pub use engine::{Method, Options, RawPlan, Simulator, Work, simulate};
pub(crate) use engine::{check, check_meshes};
pub use job::{Checkpointing, DryRun, Job, Report};
pub use long_run::{Missing, Shard};
pub use mesh::{CrossSections, Looks, Material, Mesh, Place, rcs};
#[doc(hidden)]
pub use model::Rays;
pub use model::{
    Adc, Amplitude, Antenna, Beam, Extent, Noise, Pattern, Polarisation, Pulse, Radar, Reference, Sweep,
    Target, Task, Timing, Waveform,
};
pub use output::EchoWriter;
pub use performance::{Baseline, BlindBand, Mission, Pair, Performance, SwathPoint, TimingDiagram};
pub use platform::{Circle, FlightPath, Line, Orbit, Pointing, Side, Time, TrackErrors};
pub use presets::Backscatter;
pub use read::TaskDocument;
pub use starter::Starter;
pub use survey::Design;
pub use targets::{Group, Motion, Nadir, Scattering};
pub use terrain::{Displacement, Geoid, GroundMap, Terrain};
pub use verify::Verification;
