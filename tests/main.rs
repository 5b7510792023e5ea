//! Every test of the library and the command, in one binary. See `suite.rs`.

mod command;
mod doctor;
mod heat;
mod heat_command;
mod image;
mod reference;
mod suite;

fn main() -> std::process::ExitCode {
    let mut suite = suite::Suite::new();
    doctor::register(&mut suite);
    heat::register(&mut suite);
    heat_command::register(&mut suite);
    suite.run()
}
