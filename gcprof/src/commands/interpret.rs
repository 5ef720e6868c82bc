use super::demo;
use crate::Status;
use lox::Script;

/// The process that `run`, `record` and `demo` start for a Lox program: it is `lox` itself
#[derive(clap::Args)]
pub struct Interpret {
    #[command(flatten)]
    command: lox::Command,
    /// Run the demo
    #[arg(long)]
    demo: bool,
}

impl Interpret {
    pub fn run(self) -> Status {
        Status::Program(match self.demo {
            true => self.command.run_script(&Script::new(demo::NAME, demo::SOURCE)),
            false => self.command.run(),
        })
    }
}
