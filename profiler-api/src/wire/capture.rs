//! A captured scan as a heap source.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::objects::read_objects;
use super::record::{Record, take_record};
use super::{Chunk, ChunkKind, Malformed};
use crate::source::{Census, HeapSource, Names, Scan};
use crate::{ClassId, Root, ScanError, Summary};

/// The scan chunks since the last `Notices` chunk, wherever they are kept.
pub(crate) trait Held {
    /// Shows `visit` each of this kind, in order, for as long as it returns `true`.
    fn each(&mut self, kind: ChunkKind, visit: &mut Visit<'_>) -> Result<(), String>;
}

pub(crate) type Visit<'a> = dyn FnMut(Chunk<'_>) -> bool + 'a;

/// Chunks in memory, one after another.
impl Held for &[u8] {
    fn each(&mut self, kind: ChunkKind, visit: &mut Visit<'_>) -> Result<(), String> {
        let mut rest = *self;
        while !rest.is_empty() {
            let chunk = Chunk::take(&mut rest).map_err(|error| error.to_string())?;
            if chunk.kind() == kind && !visit(chunk) {
                break;
            }
        }
        Ok(())
    }
}

/// The stream's classes. Each enters the base only when the heap is known to have had it, so that
/// `new_class` comes at the same moments as it did live.
#[derive(Default)]
pub(crate) struct Classes {
    defined: Vec<String>,
    entered: Vec<ClassId>,
}

impl Classes {
    pub fn define(&mut self, name: &str) {
        self.defined.push(name.into());
    }

    pub fn enter_all(&mut self, names: &mut Names) {
        let rest = &self.defined[self.entered.len()..];
        self.entered.extend(rest.iter().map(|name| names.intern_class(name)));
    }

    /// The base's id for the class that the stream calls `recorded`.
    #[inline]
    pub fn resolve(&mut self, recorded: ClassId, names: &mut Names) -> Result<ClassId, Malformed> {
        while self.entered.len() <= recorded.index() {
            let name = self.defined.get(self.entered.len());
            self.entered.push(names.intern_class(name.ok_or(Malformed("a class has no name"))?));
        }
        Ok(self.entered[recorded.index()])
    }
}

pub(super) struct Capture<'a> {
    pub summary: Summary,
    pub census: &'a [(ClassId, u64, u64)],
    /// `None` if only the census was captured.
    pub held: Option<&'a mut dyn Held>,
    pub classes: &'a mut Classes,
    /// Why a profiler was shown less than the whole heap.
    pub broken: Option<String>,
}

impl Capture<'_> {
    /// Has `read` take each chunk of a kind, for as long as it returns `true`.
    fn read(
        &mut self,
        kind: ChunkKind,
        mut read: impl FnMut(&[u8], &mut Classes) -> Result<bool, Malformed>,
    ) -> Result<(), ScanError> {
        let mut result = Ok(true);
        let held = self.held.as_mut().ok_or(ScanError::Unavailable)?.each(kind, &mut |chunk| {
            result = read(chunk.payload(), self.classes);
            result == Ok(true)
        });
        held.and(result.map(drop).map_err(|error| error.to_string())).map_err(|why| self.fail(why))
    }

    fn fail(&mut self, why: String) -> ScanError {
        ScanError::Broken(self.broken.insert(why).clone())
    }
}

impl HeapSource for Capture<'_> {
    fn summary(&mut self) -> Summary {
        self.summary
    }

    fn can_scan(&self) -> bool {
        self.held.is_some()
    }

    fn census(&mut self, census: &mut Census<'_>) -> Result<(), ScanError> {
        for &(class, count, bytes) in self.census {
            let class = self.classes.resolve(class, census.names());
            census.add(class.map_err(|error| self.fail(error.to_string()))?, count, bytes);
        }
        Ok(())
    }

    fn roots(
        &mut self,
        _weak: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let index_bound = self.summary.index_bound;
        self.read(ChunkKind::Roots, |mut input, _| {
            while !input.is_empty() {
                let (id, body) = take_record(&mut input)?;
                let Some(Record::Root(root)) = Record::read(id, body)? else { continue };
                if root.target.get() >= index_bound {
                    return Err(Malformed::PAST_BOUND);
                }
                if visit(&root).is_break() {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        let (index_bound, mut objects) = (self.summary.index_bound, 0);
        self.read(ChunkKind::Objects, |input, classes| {
            read_objects(input, index_bound, classes, scan, &mut objects)?;
            Ok(!scan.is_stopped())
        })?;
        match scan.is_stopped() || objects == self.summary.objects {
            true => Ok(()),
            false => Err(self.fail("a scan has another number of objects than its summary".into())),
        }
    }
}
