//! What can go wrong, in the book's words and with its exit statuses.

use kernel_gc::{AllocError, profiler_api::Escaped};
use std::{
    fmt::{self, Display, Formatter},
    io,
    path::PathBuf,
};

/// A longer trace shows this many calls at each end.
const END_CALLS: usize = 10;

/// Why a script did not run to its end. The [`Vm`](crate::Vm) can run another afterwards.
#[derive(Debug)]
pub enum Error {
    /// The file could not be read.
    Read(PathBuf, io::Error),
    /// The script did not compile, and none of it ran.
    Syntax(Vec<SyntaxError>),
    /// The script did something that Lox forbids.
    Runtime {
        /// What it did.
        message: String,
        /// The calls in progress, innermost first.
        trace: Vec<Call>,
    },
    /// Calls were nested too deeply. This is the innermost.
    StackOverflow(Call),
    /// The heap had no room even after a full collection, in this call if any had begun.
    OutOfMemory(Option<Call>),
    /// The script's output could not be written.
    Write(io::Error),
}

/// One mistake in a script's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The line, counting from 1.
    pub line: u32,
    /// The token there, if it is one. It is empty at the end of the script.
    pub at: Option<String>,
    /// What is wrong.
    pub message: &'static str,
}

/// A call in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The line that it has reached.
    pub line: u32,
    /// The function, or `None` for a script's top level.
    pub function: Option<String>,
}

impl Error {
    /// The status with which an interpreter exits: 65, 70 or 74, as in `sysexits.h`.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Syntax(_) => 65,
            Self::Runtime { .. } | Self::StackOverflow(_) | Self::OutOfMemory(_) => 70,
            Self::Read(..) | Self::Write(_) => 74,
        }
    }
}

impl std::error::Error for Error {}

impl<T> From<AllocError<T>> for Error {
    fn from(_: AllocError<T>) -> Self {
        Self::OutOfMemory(None)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path, error) => {
                write!(f, "Could not open file \"{}\": {error}.", Escaped(&path.to_string_lossy()))
            }
            Self::Syntax(errors) => {
                f.write_str(&errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
            }
            Self::Runtime { message, trace } => {
                f.write_str(message)?;
                let mut lines = |calls: &[Call]| calls.iter().try_for_each(|c| write!(f, "\n{c}"));
                let hidden @ 2.. = trace.len().saturating_sub(2 * END_CALLS) else {
                    return lines(trace);
                };
                lines(&trace[..END_CALLS])?;
                write!(f, "\n... {hidden} more calls ...")?;
                trace[END_CALLS + hidden..].iter().try_for_each(|call| write!(f, "\n{call}"))
            }
            Self::StackOverflow(call) => write!(f, "Stack overflow. {call}"),
            Self::OutOfMemory(Some(call)) => write!(f, "Out of memory. {call}"),
            Self::OutOfMemory(None) => f.write_str("Out of memory before the script could start."),
            Self::Write(error) => write!(f, "Could not write the output: {error}."),
        }
    }
}

impl Display for SyntaxError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { line, at, message } = self;
        match at.as_deref() {
            None => write!(f, "[line {line}] Error: {message}"),
            Some("") => write!(f, "[line {line}] Error at end: {message}"),
            Some(token) => write!(f, "[line {line}] Error at '{}': {message}", Escaped(token)),
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.function {
            Some(function) => write!(f, "[line {}] in {function}()", self.line),
            None => write!(f, "[line {}] in script", self.line),
        }
    }
}
