//! Source text, as editors save it.

use crate::{Error, SyntaxError};
use std::{fs::File, io::Read, path::Path};

/// Keeps lines and indices within 32 bits, and a device from being read for ever.
const MOST_BYTES: u64 = 256 << 20;

/// A program's text, and the name that profiles give its file.
#[derive(Clone, Debug)]
pub struct Script {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Script {
    /// A byte-order mark is dropped, and CRLF line ends become LF, in strings too.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Self { name: name.into(), text }
    }

    /// Reads a file of UTF-8, of at most 256 MiB.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        (File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)))
            .map_err(|error| Error::Read(path.into(), error))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Error::Read(path.into(), std::io::Error::other("it is over 256 MiB")));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count() as u32;
            let message = "The file is not UTF-8 text.";
            Error::Syntax(vec![SyntaxError { line, at: None, message }])
        })?;
        Ok(Self::new(path.file_name().unwrap_or_default().to_string_lossy(), text))
    }
}
