use gc_arena::Collect;

#[derive(Collect)]
#[collect(no_drop)]
struct Loud;

impl Drop for Loud {
    fn drop(&mut self) {}
}

fn main() {}
