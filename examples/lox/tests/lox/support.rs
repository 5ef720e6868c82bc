use kernel_gc::Heap;
use lox::{Error, Script, Vm};

/// Collects after every allocation, and verifies the heap each time.
pub fn stressed() -> Heap {
    Heap::builder().stress(1).verify(true).build().unwrap()
}

pub fn limited(bytes: usize) -> Heap {
    Heap::builder().limit(bytes).build().unwrap()
}

/// What a script prints, or why it failed.
pub fn run_in(vm: &mut Vm, source: &str) -> Result<String, Error> {
    let mut output = Vec::new();
    vm.run(&Script::new("test.lox", source), &mut output)?;
    Ok(String::from_utf8(output).unwrap())
}

pub fn run(heap: Heap, source: &str) -> Result<String, Error> {
    run_in(&mut Vm::new(heap)?, source)
}

#[track_caller]
pub fn error_of(source: &str) -> Error {
    run(Heap::new(), source).unwrap_err()
}
