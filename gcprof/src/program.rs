//! The process that is being recorded.

use std::io;
use std::process::{Command, ExitStatus};

/// Runs the program to its end, and outlives the signals that end it.
#[cfg(unix)]
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    let has_ended = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&has_ended))?;
    }
    let mut signals = Signals::new([SIGCHLD, SIGTERM])?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            has_ended.store(true, Ordering::SeqCst);
            return Ok(status);
        }
        // The terminal sends Ctrl-C to both processes, but `kill` names only this one.
        if signals.wait().any(|signal| signal == SIGTERM) {
            kill_process(Pid::from_child(&child), Signal::TERM)?;
        }
    }
}

#[cfg(not(unix))]
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}

/// A failure as a shell would number it.
pub fn failure_code(status: ExitStatus) -> u8 {
    let code = status.code();
    #[cfg(unix)]
    let code =
        code.or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}
