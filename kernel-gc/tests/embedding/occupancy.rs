//! How much of a region is live data when the heap first refuses. Live data is the bytes that were
//! asked for, and the region includes the collector's tables. `.ci/parts/occupancy` prints it.

use crate::support::*;
use fastrand::Rng;
use kernel_gc::{AnyGc, prelude::*};
use std::ops::ControlFlow::{Break, Continue};

/// Unoptimized tests use a small region, where the reserve for roots takes more percentage points.
const REGION: usize = if cfg!(debug_assertions) { 2 * MIB } else { 64 * MIB };
const LEEWAY: f64 = if cfg!(debug_assertions) { 2.0 } else { 0.0 };

type Chain<'gc> = Option<AnyGc<'gc>>;
/// Puts an object at the head of a chain, and gives its size.
type Make = for<'s> fn(&Scope<'s>, Chain<'s>, &mut Rng) -> Option<(AnyGc<'s>, usize)>;

fn record<'s, const WORDS: usize>(
    s: &Scope<'s>,
    next: Chain<'s>,
    _: &mut Rng,
) -> Option<(AnyGc<'s>, usize)> {
    let object = s.try_alloc((next, [0u64; WORDS])).ok()?;
    Some((object.into(), size_of_val(&*object)))
}

fn slice<'s, const LEAST: usize, const MOST: usize>(
    s: &Scope<'s>,
    next: Chain<'s>,
    random: &mut Rng,
) -> Option<(AnyGc<'s>, usize)> {
    let object = s.try_alloc_with(random.usize(LEAST..=MOST), |_| next).ok()?;
    Some((object.into(), size_of_val(&*object)))
}

const PHASES: &[&[Make]] = &[
    &[record::<1>],
    &[record::<12>, record::<40>],
    &[slice::<8, 128>],
    &[record::<400>],
    &[slice::<2000, 8000>],
    &[record::<2>, record::<5>, slice::<100, 1000>],
];

/// Fills the region once for each phase, and lets go of all but `survival` of what that made.
/// Returns the lowest percentage of the region that was alive at a refusal.
fn worst_percentage(name: &str, phases: &[&[Make]], survival: f32) -> f64 {
    let (mut random, mut kept_bytes, mut percentages) = (Rng::with_seed(1), 0, Vec::new());
    heap_in(REGION).enter(|s| {
        let mut survivors: Chain = None;
        for makers in phases {
            let mut live = kept_bytes;
            survivors = s.repeat([None, survivors], |s, mut chains| {
                let survives = usize::from(random.f32() < survival);
                let make = makers[random.usize(..makers.len())];
                let Some((object, bytes)) = make(s, chains[survives], &mut random) else {
                    return out(Break::<_, [Chain; 2]>(chains[1]));
                };
                chains[survives] = Some(object);
                (live, kept_bytes) = (live + bytes, kept_bytes + survives * bytes);
                out(Continue::<Chain, _>(chains))
            });
            percentages.push(100.0 * live as f64 / REGION as f64);
        }
    });
    println!("{name}: {percentages:.1?}");
    percentages.into_iter().fold(100.0, f64::min)
}

#[test]
fn one_size_fills_nine_tenths() {
    let sizes: [(&str, Make); _] = [
        ("16", record::<1>),
        ("24", record::<2>),
        ("104", record::<12>),
        ("1104", record::<137>),
        ("3208", record::<400>),
    ];
    for (bytes, make) in sizes {
        assert!(worst_percentage(&format!("{bytes} bytes"), &[&[make]], 0.0) >= 90.0 - LEEWAY);
    }
}

#[test]
fn phases_that_die_together_fill_three_quarters() {
    assert!(worst_percentage("phases", PHASES, 0.0) >= 75.0 - LEEWAY);
}

#[test]
fn holes_between_survivors_serve_their_own_types_again() {
    assert!(
        worst_percentage("one phase repeated, 5% survive", &[PHASES[1]; 6], 0.05) >= 75.0 - LEEWAY
    );
    // Objects never move, and a page holds one type, so this figure has no floor.
    worst_percentage("phases, 5% survive", PHASES, 0.05);
}
