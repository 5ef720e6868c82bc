//! Allocating and initializing typed objects.
//!
//! # Safety
//! For each function here, the heap's mode admits the type.

use super::{
    context::{keep, top},
    pointee::elements,
};
use crate::{
    AllocError, Gc, Trace, Writer,
    error::Refusal,
    memory::{Address, GRANULE, pointer},
    raw::{
        RawGc, Shape, StaticType,
        typed::{Fixed, Slice, Text},
    },
    threads::mutator::Mutator,
    trace::visitor::ExternalBytes,
};
use core::{alloc::Layout, mem::needs_drop, ptr::NonNull, slice};

#[inline(always)]
pub(crate) unsafe fn value<'gc, T: Trace<'gc>>(
    cx: &(impl Writer<'gc> + ?Sized),
    value: T,
) -> Result<Gc<'gc, T>, AllocError<T>> {
    /// It takes the value along, so that the fast path need not save that around a call.
    #[cold]
    #[inline(never)]
    fn slowly<S: StaticType, T>(
        mutator: &Mutator,
        value: T,
        top: Option<Address>,
    ) -> Result<Address, AllocError<T>> {
        match mutator.allocate::<S>(top) {
            Ok(slot) => Ok(fill(slot, value)),
            Err(refusal) => Err(refusal.with(value)),
        }
    }
    #[inline(always)]
    fn fill<T>(slot: Address, value: T) -> Address {
        // SAFETY: the slot is new, and is for a `T`.
        unsafe { pointer::<T>(slot).write(value) };
        slot
    }
    if let Err(refusal) = charge(cx, slice::from_ref(&value)) {
        return Err(refusal.with(value));
    }
    let object = match cx.mutator().bump::<Fixed<T::Of<'static>>>() {
        Some(slot) => fill(slot, value),
        None => slowly::<Fixed<T::Of<'static>>, T>(cx.mutator(), value, top(cx))?,
    };
    // SAFETY: the object is initialized, and is rooted before any safepoint (I3).
    Ok(keep(cx, unsafe { Gc::from_pointer(RawGc::at(object).as_ptr()) }))
}

#[inline(always)]
fn charge<'gc, T: Trace<'gc>>(
    cx: &(impl Writer<'gc> + ?Sized),
    values: &[T],
) -> Result<(), Refusal> {
    if needs_drop::<T>() {
        cx.mutator().charge_external(ExternalBytes::of(values), top(cx))
    } else {
        Ok(())
    }
}

/// A slice of type `S` with `len` elements of type `T`, which the caller initializes and roots.
#[inline(always)]
pub(crate) unsafe fn uninitialized<'gc, S: StaticType, T>(
    cx: &(impl Writer<'gc> + ?Sized),
    len: usize,
) -> Result<NonNull<u8>, Refusal> {
    const { assert!(align_of::<T>() <= 16, "the elements of a slice are aligned to at most 16") };
    let mutator = cx.mutator();
    let slot = mutator.allocate_slice(mutator.lane::<S>(), Layout::new::<T>(), len, top(cx))?;
    // SAFETY: a slot is never at address zero.
    Ok(unsafe { RawGc::at(slot) }.as_ptr())
}

/// A slice of type `S`, which the caller roots.
#[inline(always)]
pub(super) unsafe fn copy<'gc, S: StaticType, T: Copy>(
    cx: &(impl Writer<'gc> + ?Sized),
    values: &[T],
) -> Result<NonNull<u8>, Refusal> {
    // SAFETY: the slice is new, and has room for these elements.
    unsafe {
        let object = uninitialized::<S, T>(cx, values.len())?;
        elements::<T>(object).cast::<T>().copy_from_nonoverlapping(values.as_ptr(), values.len());
        Ok(object)
    }
}

#[inline(always)]
pub(super) unsafe fn edited<'gc, T: Trace<'gc> + Copy + 'static>(
    cx: &(impl Writer<'gc> + ?Sized),
    len: usize,
    value: T,
    edit: impl FnOnce(&mut [T]),
) -> Result<Gc<'gc, [T]>, Refusal> {
    // SAFETY: the slice is new, and nobody else has it until it is returned. It is empty until
    // then, so no `Describe` sees the elements while `edit` has them.
    unsafe {
        let object = uninitialized::<Slice<T::Of<'static>>, T>(cx, len)?;
        let first = elements::<T>(object).cast::<T>();
        fill_slice(object, len, value);
        object.cast().write(0usize);
        let slice = keep(cx, Gc::from_pointer(object));
        edit(slice::from_raw_parts_mut(first, len));
        object.cast().write(len);
        Ok(slice)
    }
}

/// # Safety
/// `object` is a new slice of `len` elements, whose header the caller writes afterwards.
#[inline(always)]
unsafe fn fill_slice<T: Copy>(object: NonNull<u8>, len: usize, value: T) {
    const STORES: usize = 8;
    let (size, header) = (size_of::<T>(), Shape::slice_header(Layout::new::<T>()));
    let slot_bytes = (header + len * size).next_multiple_of(GRANULE);
    // SAFETY: a slot is whole granules, and the header is whole elements.
    unsafe {
        if !header.is_multiple_of(size)
            || !GRANULE.is_multiple_of(size)
            || slot_bytes > 2 * STORES * GRANULE
        {
            return (0..len)
                .for_each(|index| object.add(header).cast::<T>().add(index).write(value));
        }
        // A fixed number of overlapping stores: `memset` branches on the length, and stalls the
        // loads that follow it.
        let store = |granule: usize| {
            let first = object.add((granule * GRANULE).min(slot_bytes - GRANULE)).cast::<T>();
            (0..GRANULE / size).for_each(|index| first.add(index).write(value));
        };
        (0..STORES).for_each(store);
        if slot_bytes > STORES * GRANULE {
            (STORES..2 * STORES).for_each(store);
        }
    }
}

#[inline(always)]
pub(super) unsafe fn concat<'gc>(
    cx: &(impl Writer<'gc> + ?Sized),
    parts: &[&str],
) -> Result<Gc<'gc, str>, Refusal> {
    let len = parts.iter().try_fold(0usize, |len, part| len.checked_add(part.len()));
    // SAFETY: the string is new and has room for all the parts, which are UTF-8. It is filled and
    // rooted before any safepoint.
    unsafe {
        let object = uninitialized::<Text, u8>(cx, len.ok_or(Refusal::TOO_LARGE)?)?;
        let mut next = elements::<u8>(object).cast::<u8>();
        for part in parts {
            next.copy_from_nonoverlapping(part.as_ptr(), part.len());
            next = next.add(part.len());
        }
        Ok(keep(cx, Gc::from_pointer(object)))
    }
}

/// The bytes of a slice that are filled between two chances to collect.
const PACE: usize = 64 << 10;

/// The slice starts empty and grows by each element, so it is whole whenever `element` collects
/// or panics (I2).
#[inline(always)]
pub(crate) unsafe fn filled<'gc, T: Trace<'gc>, C: Writer<'gc> + ?Sized>(
    cx: &C,
    len: usize,
    mut element: impl FnMut(usize) -> T,
) -> Result<Gc<'gc, [T]>, Refusal> {
    let mutator = cx.mutator();
    // SAFETY: as above. Nobody else has the slice until it is returned.
    let slice = unsafe {
        let object = uninitialized::<Slice<T::Of<'static>>, T>(cx, len)?;
        let (length, first) = (object.cast::<usize>(), elements::<T>(object).cast::<T>());
        length.write(0);
        let (slice, born) = (keep(cx, Gc::<[T]>::from_pointer(object)), mutator.pauses.get());
        for index in 0..len {
            if T::HAS_EDGES
                && (index + 1) % const { PACE.div_ceil(size_of::<T>().next_power_of_two()) } == 0
            {
                mutator.pace_filling(top(cx));
            }
            let slot = first.add(index);
            slot.write(element(index));
            length.write(index + 1);
            if T::HAS_EDGES && mutator.pauses.get() != born {
                mutator.store_barrier(C::SHARED, slot.addr(), &*slot);
            }
        }
        slice
    };
    charge(cx, &slice).map(|()| slice)
}
