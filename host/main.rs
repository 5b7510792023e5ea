//! The `radiant` command.

fn main() -> std::process::ExitCode {
    radiant::cli::main()
}
