use crate::support::{Token, collect_as_paced};
use gc_arena::{Arena, Gc, Rootable, metrics::Pacing};
use std::panic::catch_unwind;

/// The arena's greatest size while 64 MB pass through a window of 1 MB.
fn peak(pacing: Pacing) -> usize {
    let mut arena = Arena::<Rootable![Vec<Option<Gc<'_, [u8; 4000]>>>]>::new(|_| vec![None; 250]);
    arena.metrics().set_pacing(pacing);
    let turn = |turn: usize| {
        arena.mutate_root(|mc, window| {
            window[turn % 25 * 10..][..10].fill_with(|| Some(Gc::new(mc, [0u8; 4000])));
        });
        let size = arena.metrics().total_allocation();
        arena.collect_debt();
        size
    };
    (0..1600).map(turn).max().unwrap()
}

#[test]
fn paying_debts_bounds_the_arena_as_the_pacing_says() {
    let pacing = Pacing::default();
    let eager = pacing.with_pause_factor(0.0).with_timing_factor(0.0).with_min_sleep(0);
    assert!(peak(eager) < 1_100_000);
    assert!((1_500_000..2_600_000).contains(&peak(pacing)));
    assert!(peak(pacing.with_pause_factor(10.0)) > 4_000_000);
    assert!(peak(pacing.with_timing_factor(f64::INFINITY)) > 4_000_000);
    assert!(peak(pacing.with_min_sleep(usize::MAX)) >= 64_000_000);
}

#[test]
fn a_factor_that_is_negative_or_no_number_is_refused() {
    for factor in [-1.0, f64::NAN] {
        assert!(catch_unwind(|| Pacing::default().with_pause_factor(factor)).is_err());
        assert!(catch_unwind(|| Pacing::default().with_timing_factor(factor)).is_err());
    }
}

#[test]
fn old_garbage_goes_even_if_nothing_else_grows_old() {
    let token = Token::default();
    let mut arena =
        Arena::<Rootable![Option<Gc<'_, Token>>]>::new(|mc| Some(Gc::new(mc, token.clone())));
    arena.collect_all();
    arena.mutate_root(|_, root| *root = None);
    collect_as_paced(&mut arena);
    assert_eq!(token.alive(), 1, "that was a minor collection");
    (0..40).for_each(|_| collect_as_paced(&mut arena));
    assert_eq!(token.alive(), 0);
}

#[test]
fn memory_outside_the_heap_makes_debt_and_freeing_it_pays() {
    let arena = Arena::<Rootable![()]>::new(|_| ());
    let metrics = arena.metrics();
    metrics.mark_external_allocation(1 << 20);
    assert_eq!(metrics.total_allocation(), metrics.total_gc_allocation() + (1 << 20));
    assert!(metrics.allocation_debt() > 0.0);
    metrics.mark_external_deallocation(usize::MAX);
    assert_eq!((metrics.total_external_allocation(), metrics.allocation_debt()), (0, 0.0));
}

#[cfg(feature = "allocator-api2")]
#[test]
fn the_allocator_counts_what_it_holds() {
    gc_arena::rootless_arena(|mc| {
        let alloc = gc_arena::allocator_api::MetricsAlloc::new(mc);
        let mut bytes = allocator_api2::vec::Vec::with_capacity_in(10, alloc);
        bytes.resize(1000, 0u8);
        assert_eq!(mc.metrics().total_external_allocation(), bytes.capacity());
        bytes.truncate(3);
        bytes.shrink_to_fit();
        assert_eq!(mc.metrics().total_external_allocation(), 3);
        drop(bytes);
        assert_eq!(mc.metrics().total_external_allocation(), 0);
    });
}
