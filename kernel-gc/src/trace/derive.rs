//! What `#[derive(Trace)]` expands to. Not part of the API.

/// Implemented for every type with a destructor, and by the derive, so that a type with both
/// does not compile. A destructor could follow a pointer to an object that has been freed.
pub trait TracedTypesMustNotImplementDrop {}

#[expect(drop_bounds, reason = "it is the impl of `Drop` itself that is forbidden")]
impl<T: Drop> TracedTypesMustNotImplementDrop for T {}

#[inline(always)]
pub fn skipped_fields_must_be_static<T: 'static + ?Sized>(_: &T) {}

/// Traces a field under this brand, and no other.
pub struct Under<'gc>(crate::api::Brand<'gc>);

impl<'gc> Under<'gc> {
    #[inline(always)]
    pub fn field(
        visitor: &mut impl crate::Visitor,
        name: &'static str,
        value: &impl crate::Trace<'gc>,
    ) {
        visitor.field(name, value);
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __impl_trace {
    (
        // The caller promises that the rest describes the type as the derive would.
        unsafe,
        brand: $gc:lifetime,
        parameters: [$($parameter:tt)*],
        predicates: [$($predicate:tt)*],
        this: $this:ty,
        rebranded: <$of:lifetime> $name:ident [$($branded:lifetime)?]
            [$([$($traced_argument:ident)?] [$($fixed_argument:ident)?])*],
        traced_parameters: [$($traced_parameter:ident)*],
        traced: [$($traced:ty),*],
        options: [$($option:ident)?],
        $(arm: $pattern:pat => [$($step:tt)*])*
    ) => {
        // SAFETY: the patterns name every field, and each field is traced under this brand or is
        // `'static`. The impl below rules a destructor out.
        #[automatically_derived]
        unsafe impl<$($parameter)*> $crate::Trace<$gc> for $this
        where $($traced_parameter: $crate::Trace<$gc>,)* $($predicate)* {
            type Of<$of> = $name<
                $($branded,)?
                $($(<$traced_argument as $crate::Trace<$gc>>::Of<$of>)? $($fixed_argument)?),*
            >;
            // Judged by the parameters alone: asking the fields would be a cycle in a recursive type.
            const HAS_EDGES: bool = !stringify!($($branded)?).is_empty()
                $(|| <$traced_parameter as $crate::Trace<$gc>>::HAS_EDGES)*;
            const STEADY: bool = true $(&& <$traced as $crate::Trace<$gc>>::STEADY)*;

            #[inline]
            fn trace<__V: $crate::Visitor>(&self, _visitor: &mut __V) {
                match *self {
                    $($pattern => { $($crate::__impl_trace!(@step $gc _visitor $step);)* })*
                }
            }

            $($crate::__impl_trace!(@$option $gc);)?
        }

        #[automatically_derived]
        impl<$($parameter)*> $crate::__derive::TracedTypesMustNotImplementDrop for $this
        where $($traced_parameter: $crate::Trace<$gc>,)* $($predicate)* {}
    };
    (@step $gc:lifetime $visitor:ident (named $name:literal $field:ident)) => {
        $crate::__derive::Under::<$gc>::field($visitor, $name, $field)
    };
    (@step $gc:lifetime $visitor:ident (unnamed $field:ident)) => {
        $crate::Trace::<$gc>::trace($field, $visitor)
    };
    (@step $gc:lifetime $visitor:ident (skip $field:ident)) => {
        $crate::__derive::skipped_fields_must_be_static($field)
    };
    (@describe $gc:lifetime) => {
        fn __describe(&self, peek: &$crate::Peek<$gc>, description: &mut $crate::Description<'_>) {
            <Self as $crate::Describe<$gc>>::describe(self, peek, description)
        }

        fn __name_key(&self, peek: &$crate::Peek<$gc>, name: &mut $crate::KeyName<'_>) {
            <Self as $crate::Describe<$gc>>::name_key(self, peek, name)
        }

        fn __name_element(
            &self,
            peek: &$crate::Peek<$gc>,
            field: &str,
            index: usize,
            name: &mut $crate::KeyName<'_>,
        ) {
            <Self as $crate::Describe<$gc>>::name_element(self, peek, field, index, name)
        }

        fn __describe_slice(
            slice: &[Self],
            peek: &$crate::Peek<$gc>,
            description: &mut $crate::Description<'_>,
        ) {
            <Self as $crate::Describe<$gc>>::describe_slice(slice, peek, description)
        }

        fn __name_in_slice(
            slice: &[Self],
            peek: &$crate::Peek<$gc>,
            index: usize,
            name: &mut $crate::KeyName<'_>,
        ) {
            <Self as $crate::Describe<$gc>>::name_in_slice(slice, peek, index, name)
        }
    };
}

pub use core::{mem::transmute, ptr::NonNull};

/// Gives the closure in `unsize!` its types.
pub fn coercion<T, U: ?Sized>(coerce: fn(*const T) -> *const U) -> fn(*const T) -> *const U {
    coerce
}
