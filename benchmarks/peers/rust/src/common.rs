//! What the workloads share.

use std::time::Instant;

pub struct Rng(u32);

impl Rng {
    pub fn new() -> Self {
        Self(2_463_534_242)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        (self.0 % bound as u32) as usize
    }

    /// Draws a payload and hands its bytes to `allocate`.
    pub fn payload<T>(&mut self, key: usize, allocate: impl FnOnce(&[u8]) -> T) -> T {
        let bytes = &mut [0; 128][..16 + self.below(112)];
        bytes[0] = key as u8;
        bytes[bytes.len() - 1] = (key >> 8) as u8;
        allocate(bytes)
    }
}

pub fn fold(key: u32, payload: &[u8]) -> u64 {
    let ends = u64::from(payload[0]) + u64::from(payload[payload.len() - 1]);
    u64::from(key) + payload.len() as u64 + ends
}

/// The depths of the short-lived trees, in order.
pub fn depths(depth: usize) -> impl Iterator<Item = usize> {
    (4..=depth).step_by(4).flat_map(move |d| std::iter::repeat_n(d, 1 << (depth - d + 4)))
}

pub fn timed<T>(action: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (action(), start.elapsed().as_secs_f64() * 1e3)
}

pub fn median_of_five(mut action: impl FnMut()) -> f64 {
    let mut times = [(); 5].map(|()| timed(&mut action).1);
    times.sort_by(f64::total_cmp);
    times[2]
}
