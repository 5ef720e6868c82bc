use gc_arena::Collect;

struct Foreign;

#[derive(Collect)]
#[collect(no_drop)]
struct Holder(Foreign);

fn main() {}
