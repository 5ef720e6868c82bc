use gc_arena::Collect;

#[derive(Collect)]
struct NoMode;

#[derive(Collect)]
#[collect(no_drop, unsafe_drop)]
struct TwoModes;

#[derive(Collect)]
#[collect(no_drop)]
#[collect(no_drop)]
struct TwoAttributes;

#[derive(Collect)]
#[collect(nodrop)]
struct Misspelt;

#[derive(Collect)]
#[collect(no_drop, bound = "T: Collect")]
struct NoWhere<T>(T);

#[derive(Collect)]
#[collect(no_drop)]
struct ModeOnField(#[collect(no_drop)] u8);

#[derive(Collect)]
#[collect(no_drop)]
enum ModeOnVariant {
    #[collect(require_static)]
    Only(u8),
}

fn main() {}
