//! Keys and values that are made of others: structs, tuples, arrays, `Vec`, `Option` and `Reverse`.

use std::cmp::Reverse;

use super::text::ALLOCATION_OVERHEAD_BYTES;
use super::{ALL_FIELDS, Field, FieldType, Writable};

/// Declares a struct that can be a key or a value.
///
/// As a key it sorts by its fields, in order; wrap a field in [`Reverse`] to turn its order round. As text it
/// is its fields with tabs between them. It may have one lifetime, and no type parameters.
///
/// ```
/// use std::cmp::Reverse;
///
/// mr::writable! {
///     /// Sorts by airport, and then from the longest delay to the shortest.
///     #[derive(Debug)]
///     struct Departure<'a> {
///         airport: &'a str,
///         delay: Reverse<i32>,
///     }
/// }
///
/// # use mr::Writable;
/// # assert_eq!(Departure { airport: "a", delay: Reverse(1) }.hash_code(), 128 * 31 + 1);
/// ```
#[macro_export]
macro_rules! writable {
    ($(
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$meta])*
        $visibility struct $name $(<$life>)? {
            $($(#[$field_meta])* $field_visibility $field: $type),+
        }

        impl $(<$life>)? $crate::Writable for $name $(<$life>)? {
            type At<'at> = $crate::__writable!(@at $name 'at $($life)?);
            $crate::__writable!(@methods [$($field: $type),+] |$($field),+| $name { $($field),+ });
        }
    )+};
}

/// The methods that structs and tuples share.
#[doc(hidden)]
#[macro_export]
macro_rules! __writable {
    (@at $name:ident $at:lifetime) => { $name };
    (@at $name:ident $at:lifetime $life:lifetime) => { $name<$at> };
    (@methods [$($field:tt: $type:ty),+] |$($read:ident),+| $build:expr) => {
        const FIELDS: usize = [$(stringify!($field)),+].len();
        const COLUMNS: usize = 0 $(+ <$type as $crate::Writable>::COLUMNS)+;

        #[inline]
        fn write_key(&self, out: &mut Vec<u8>, last: bool) {
            let mut left = Self::FIELDS;
            $(left -= 1; $crate::Writable::write_key(&self.$field, out, last && left == 0);)+
        }

        #[inline]
        fn read_key<'at>(bytes: &mut &'at mut [u8], last: bool) -> Self::At<'at> {
            let mut left = Self::FIELDS;
            $(left -= 1; let $read = <$type as $crate::Writable>::read_key(bytes, last && left == 0);)+
            $build
        }

        fn key_len(bytes: &[u8], fields: usize, flip: u8) -> usize {
            let lengths: &[fn(&[u8], usize, u8) -> usize] = &[$(<$type as $crate::Writable>::key_len),+];
            lengths.iter().take(fields).fold(0, |len, field| len + field(&bytes[len..], usize::MAX, flip))
        }

        #[inline]
        fn write_value(&self, out: &mut Vec<u8>, last: bool) {
            let mut left = Self::FIELDS;
            $(left -= 1; $crate::Writable::write_value(&self.$field, out, last && left == 0);)+
        }

        #[inline]
        fn read_value<'at>(bytes: &mut &'at [u8], last: bool) -> Self::At<'at> {
            let mut left = Self::FIELDS;
            $(left -= 1; let $read = <$type as $crate::Writable>::read_value(bytes, last && left == 0);)+
            $build
        }

        #[inline]
        fn hash_fields(&self, fields: usize) -> i32 {
            let hashes = [$($crate::Writable::hash_code(&self.$field)),+];
            hashes.iter().take(fields).fold(0, |hash: i32, field| hash.wrapping_mul(31).wrapping_add(*field))
        }

        #[inline]
        fn visit<'at>(&'at self, each: &mut impl FnMut($crate::__Field<'at>)) {
            $($crate::Writable::visit(&self.$field, each);)+
        }

        fn field_types() -> Vec<$crate::__FieldType> {
            let members = [$((stringify!($field), <$type as $crate::Writable>::field_types())),+];
            members.into_iter().flat_map(|(name, types)| types.into_iter().map(|own| own.within(name))).collect()
        }

        #[inline]
        fn heap_bytes(&self) -> usize {
            0 $(+ $crate::Writable::heap_bytes(&self.$field))+
        }
    };
}

macro_rules! tuples {
    ($(($($index:tt $type:ident $read:ident),+))*) => {$(
        impl<$($type: Writable),+> Writable for ($($type,)+) {
            type At<'at> = ($($type::At<'at>,)+);
            crate::__writable!(@methods [$($index: $type),+] |$($read),+| ($($read,)+));
        }
    )*};
}

tuples! {
    (0 A a, 1 B b)
    (0 A a, 1 B b, 2 C c)
    (0 A a, 1 B b, 2 C c, 3 D d)
    (0 A a, 1 B b, 2 C c, 3 D d, 4 E e)
    (0 A a, 1 B b, 2 C c, 3 D d, 4 E e, 5 F f)
    (0 A a, 1 B b, 2 C c, 3 D d, 4 E e, 5 F f, 6 G g)
    (0 A a, 1 B b, 2 C c, 3 D d, 4 E e, 5 F f, 6 G g, 7 H h)
}

fn hash_items<T: Writable>(items: &[T]) -> i32 {
    items.iter().fold(0, |hash: i32, item| hash.wrapping_mul(31).wrapping_add(item.hash_code()))
}

impl<T: Writable, const N: usize> Writable for [T; N] {
    type At<'a> = [T::At<'a>; N];

    const COLUMNS: usize = N * T::COLUMNS;

    #[inline]
    fn write_key(&self, out: &mut Vec<u8>, _: bool) {
        self.iter().for_each(|item| item.write_key(out, false));
    }

    #[inline]
    fn read_key<'a>(bytes: &mut &'a mut [u8], _: bool) -> Self::At<'a> {
        std::array::from_fn(|_| T::read_key(bytes, false))
    }

    fn key_len(bytes: &[u8], _: usize, flip: u8) -> usize {
        (0..N).fold(0, |len, _| len + T::key_len(&bytes[len..], ALL_FIELDS, flip))
    }

    #[inline]
    fn write_value(&self, out: &mut Vec<u8>, _: bool) {
        T::write_values(self, out);
    }

    #[inline]
    fn read_value<'a>(bytes: &mut &'a [u8], _: bool) -> Self::At<'a> {
        T::read_values(bytes)
    }

    fn hash_fields(&self, _: usize) -> i32 {
        hash_items(self)
    }

    #[inline]
    fn visit<'a>(&'a self, each: &mut impl FnMut(Field<'a>)) {
        self.iter().for_each(|item| item.visit(each));
    }

    fn field_types() -> Vec<FieldType> {
        (0..N).flat_map(|_| T::field_types()).collect()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.iter().map(T::heap_bytes).sum()
    }
}

impl<T: Writable> Writable for Vec<T> {
    type At<'a> = Vec<T::At<'a>>;

    fn write_key(&self, out: &mut Vec<u8>, _: bool) {
        for item in self {
            true.write_key(out, false);
            item.write_key(out, false);
        }
        false.write_key(out, false);
    }

    fn read_key<'a>(bytes: &mut &'a mut [u8], _: bool) -> Self::At<'a> {
        std::iter::from_fn(|| Option::<T>::read_key(bytes, false)).collect()
    }

    fn key_len(bytes: &[u8], _: usize, flip: u8) -> usize {
        let mut len = 0;
        while bytes[len] != flip {
            len += Option::<T>::key_len(&bytes[len..], ALL_FIELDS, flip);
        }
        len + 1
    }

    fn write_value(&self, out: &mut Vec<u8>, _: bool) {
        for item in self {
            true.write_value(out, false);
            item.write_value(out, false);
        }
        false.write_value(out, false);
    }

    fn read_value<'a>(bytes: &mut &'a [u8], _: bool) -> Self::At<'a> {
        std::iter::from_fn(|| Option::<T>::read_value(bytes, false)).collect()
    }

    fn hash_fields(&self, _: usize) -> i32 {
        hash_items(self)
    }

    fn visit<'a>(&'a self, each: &mut impl FnMut(Field<'a>)) {
        self.iter().for_each(|item| item.visit(each));
    }

    /// This does not ask `T` for its fields, since `T` may hold a `Vec` of itself and the calls would never end.
    fn field_types() -> Vec<FieldType> {
        vec![FieldType { repeats: true, ..FieldType::like(Field::Null) }]
    }

    /// Estimates from the last items. Visiting all would take quadratic time in a combiner that appends.
    fn heap_bytes(&self) -> usize {
        const SAMPLED_ITEMS: usize = 12;
        let sample = &self[self.len().saturating_sub(SAMPLED_ITEMS)..];
        let items =
            sample.iter().map(T::heap_bytes).sum::<usize>().div_ceil(sample.len().max(1)) * self.len();
        ALLOCATION_OVERHEAD_BYTES + self.capacity() * size_of::<T>() + items
    }
}

impl<T: Writable> Writable for Option<T> {
    type At<'a> = Option<T::At<'a>>;

    const COLUMNS: usize = T::COLUMNS;

    #[inline]
    fn write_key(&self, out: &mut Vec<u8>, last: bool) {
        self.is_some().write_key(out, false);
        self.iter().for_each(|content| content.write_key(out, last));
    }

    #[inline]
    fn read_key<'a>(bytes: &mut &'a mut [u8], last: bool) -> Self::At<'a> {
        bool::read_key(bytes, false).then(|| T::read_key(bytes, last))
    }

    fn key_len(bytes: &[u8], _: usize, flip: u8) -> usize {
        if bytes[0] == flip { 1 } else { 1 + T::key_len(&bytes[1..], ALL_FIELDS, flip) }
    }

    #[inline]
    fn write_value(&self, out: &mut Vec<u8>, last: bool) {
        self.is_some().write_value(out, false);
        self.iter().for_each(|content| content.write_value(out, last));
    }

    #[inline]
    fn read_value<'a>(bytes: &mut &'a [u8], last: bool) -> Self::At<'a> {
        bool::read_value(bytes, false).then(|| T::read_value(bytes, last))
    }

    #[inline]
    fn hash_fields(&self, _: usize) -> i32 {
        self.as_ref().map_or(0, T::hash_code)
    }

    #[inline]
    fn visit<'a>(&'a self, each: &mut impl FnMut(Field<'a>)) {
        match self {
            Some(content) => content.visit(each),
            None => (0..T::COLUMNS).for_each(|_| each(Field::Null)),
        }
    }

    fn field_types() -> Vec<FieldType> {
        T::field_types().into_iter().map(|own| FieldType { is_optional: true, ..own }).collect()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::heap_bytes)
    }
}

#[inline]
fn flip_bits(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// The content always gets its end marker, even in last place. Without it, flipped text would sort on the wrong side
/// of longer text that begins with it.
impl<T: Writable> Writable for Reverse<T> {
    type At<'a> = Reverse<T::At<'a>>;

    const FIELDS: usize = T::FIELDS;
    const COLUMNS: usize = T::COLUMNS;

    #[inline]
    fn write_key(&self, out: &mut Vec<u8>, _: bool) {
        let start = out.len();
        self.0.write_key(out, false);
        flip_bits(&mut out[start..]);
    }

    #[inline]
    fn read_key<'a>(bytes: &mut &'a mut [u8], _: bool) -> Self::At<'a> {
        let len = Self::key_len(bytes, ALL_FIELDS, 0);
        flip_bits(&mut bytes[..len]);
        Reverse(T::read_key(bytes, false))
    }

    #[inline]
    fn key_len(bytes: &[u8], fields: usize, flip: u8) -> usize {
        T::key_len(bytes, fields, !flip)
    }

    #[inline]
    fn write_value(&self, out: &mut Vec<u8>, last: bool) {
        self.0.write_value(out, last);
    }

    #[inline]
    fn read_value<'a>(bytes: &mut &'a [u8], last: bool) -> Self::At<'a> {
        Reverse(T::read_value(bytes, last))
    }

    #[inline]
    fn hash_fields(&self, fields: usize) -> i32 {
        self.0.hash_fields(fields)
    }

    #[inline]
    fn visit<'a>(&'a self, each: &mut impl FnMut(Field<'a>)) {
        self.0.visit(each);
    }

    fn field_types() -> Vec<FieldType> {
        T::field_types()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}
