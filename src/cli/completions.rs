//! `itstrack completions`.

use super::{Arguments, Outcome, console};
use crate::base::error::Result;
use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
#[command(after_help = "For bash, add `source <(itstrack completions bash)` to ~/.bashrc.")]
pub struct Completions {
    /// The shell
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        // Not straight to standard output, where a closed pipe would make the generator panic.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "itstrack", &mut script);
        console::answer(String::from_utf8_lossy(&script).trim_end()).map(|()| Outcome::Success)
    }
}
