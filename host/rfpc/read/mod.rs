//! Reads a task file, and the tables that it names, into a [`Task`](super::Task).
//!
//! The doc comments of the types that mirror the file are also the descriptions in its JSON Schema.

mod antenna;
mod channels;
mod document;
mod file;
mod hints;
mod pulses;
mod radar;
mod target_rows;
mod targets;
mod task;

pub use document::TaskDocument;
