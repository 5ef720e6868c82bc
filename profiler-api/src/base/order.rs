//! The rules of order that every stream keeps, whatever its source.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::Collection;

#[derive(Default)]
pub(crate) struct Order {
    /// The number of the last collection to begin.
    begun: Option<u32>,
    /// The collections in progress, outermost first.
    open: Vec<Collection>,
    /// The latest birth number of any allocation.
    latest_birth: u32,
}

impl Order {
    pub fn pre_gc(&mut self, gc: &Collection) -> Result<(), String> {
        let number = gc.number;
        if let Some(last) = self.begun.replace(number).filter(|&last| last >= number) {
            return Err(format!("collection {number} begins after collection {last}"));
        }
        if let Some(outer) = self.blocking() {
            return Err(format!("collection {number} begins inside collection {outer}"));
        }
        if self.latest_birth > number {
            let birth = self.latest_birth;
            return Err(format!("collection {number} begins after an allocation born at {birth}"));
        }
        self.open.push(*gc);
        Ok(())
    }

    pub fn post_gc(&mut self, gc: &Collection) -> Result<(), String> {
        match self.open.pop() {
            Some(open) if open.number == gc.number => Ok(()),
            Some(open) => {
                Err(format!("collection {} ends inside collection {}", gc.number, open.number))
            }
            None => Err(format!("collection {} ends without having begun", gc.number)),
        }
    }

    /// An allocation, or a sample of one, with this birth number.
    pub fn allocation(&mut self, birth: u32) -> Result<(), String> {
        if let Some(number) = self.blocking() {
            return Err(format!("an allocation is reported inside collection {number}"));
        }
        if birth != 0 && self.begun.is_some_and(|begun| birth <= begun) {
            return Err(format!(
                "an allocation is reported after collection {birth}, which it preceded"
            ));
        }
        self.latest_birth = self.latest_birth.max(birth);
        Ok(())
    }

    /// The blocking collection in progress.
    pub fn blocking(&self) -> Option<u32> {
        self.open.last().filter(|gc| !gc.background).map(|gc| gc.number)
    }
}
