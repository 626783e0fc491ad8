//! The `itstrack` command.

fn main() -> std::process::ExitCode {
    itstrack::run_command(std::env::args_os()).into()
}
