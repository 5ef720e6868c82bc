use profiler_api::*;

fn read(id: ObjectId) {
    let _ = id as *const u8;
    let _ = *id;
}

fn main() {}
