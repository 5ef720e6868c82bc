//! What a profiler is told: plain values with no pointer, address or object contents in them.

mod allocation;
mod collection;
mod ids;
mod object;
mod root;

pub use allocation::{Allocation, AllocationRun, Frame, Marker, Sample, Stack};
pub use collection::{Collection, Generation, Phases, Reason, Usage};
pub use ids::{Class, ClassId, ObjectId, ProfilerId, SampleId, StackId, ThreadId};
pub use object::{CensusRow, Field, Object, Slot, Strength, Summary};
pub use root::{Root, RootFlags, RootSource};
