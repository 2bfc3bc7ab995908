//! Keys and values, and their bytes in the shuffle.
//!
//! A key's bytes compare as the key does, so the shuffle sorts bytes and knows no types:
//!
//! | Type | As a key | As a value |
//! |---|---|---|
//! | Integer | Big-endian, sign bit flipped | Little-endian |
//! | Float | Big-endian bits in total order | Little-endian |
//! | Text | [Escaped](crate::buffer::escape), then `00` | 32-bit length, then the bytes |
//! | Text in last place | The bytes alone | The bytes alone |
//! | `Option` | `00`, or `01` and the content | The same |
//! | `Vec` | `01` before each item, then `00` | The same |
//! | `Reverse` | Every bit of the content flipped | The content |
//! | Tuple, struct, array | The fields in order | The same |
//!
//! These bytes never outlive a job, so they may change in any release.

mod composite;
mod field;
mod number;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use field::java_double;
pub use field::{Field, FieldType};
pub use text::Binary;
pub(crate) use text::hash_bytes;

/// A type that can be a key or a value.
///
/// These are: integers, floats, `bool`, `()`, `&str`, `String`, `&[u8]` (text that need not be UTF-8),
/// [`Binary`], and any `Option`, `Vec`, array, tuple or [`Reverse`](std::cmp::Reverse) of them.
/// [`writable!`](crate::writable) adds your own structs; it is the only way to implement this trait.
///
/// Keys sort as Rust sorts them, and floats as by `total_cmp`. A role names a type that borrows with the
/// lifetime `'static`, as in `type Key = &'static str`, and then emits and receives it with any lifetime.
pub trait Writable: Sized {
    /// This type, borrowing for `'a`.
    type At<'a>: Writable;

    /// How many fields a key can be grouped by.
    #[doc(hidden)]
    const FIELDS: usize = 1;

    /// `last` says that no bytes will follow these, so their end need not be marked.
    #[doc(hidden)]
    fn write_key(&self, out: &mut Vec<u8>, last: bool);

    /// Takes a key from the front of `bytes`, and undoes its escapes in place.
    #[doc(hidden)]
    fn read_key<'a>(bytes: &mut &'a mut [u8], last: bool) -> Self::At<'a>;

    /// The length of the first `fields` fields, or of all. Each byte is read through the mask `flip`.
    #[doc(hidden)]
    fn key_len(bytes: &[u8], fields: usize, flip: u8) -> usize;

    #[doc(hidden)]
    fn write_value(&self, out: &mut Vec<u8>, last: bool);

    /// Numbers write an array of themselves in one step, and read it so.
    #[doc(hidden)]
    #[inline]
    fn write_values<const N: usize>(items: &[Self; N], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.write_value(out, false));
    }

    #[doc(hidden)]
    fn read_value<'a>(bytes: &mut &'a [u8], last: bool) -> Self::At<'a>;

    #[doc(hidden)]
    #[inline]
    fn read_values<'a, const N: usize>(bytes: &mut &'a [u8]) -> [Self::At<'a>; N] {
        std::array::from_fn(|_| Self::read_value(bytes, false))
    }

    /// Hadoop's `hashCode` of the first `fields` fields, or of all.
    #[doc(hidden)]
    fn hash_fields(&self, fields: usize) -> i32;

    /// Calls `each` with every scalar field, for an output format.
    #[doc(hidden)]
    fn visit<'a>(&'a self, each: &mut impl FnMut(Field<'a>));

    /// How many fields [`Self::visit`] shows, or 1 where that varies.
    #[doc(hidden)]
    const COLUMNS: usize = 1;

    /// The types of the fields that [`Self::visit`] shows.
    #[doc(hidden)]
    fn field_types() -> Vec<FieldType> {
        vec![FieldType::like(Field::Null); Self::COLUMNS]
    }

    /// Memory that the value holds outside itself.
    #[doc(hidden)]
    fn heap_bytes(&self) -> usize {
        0
    }

    /// The hash that Hadoop gives the matching Writable: `Text`, `IntWritable`, `LongWritable` and so on.
    #[inline]
    fn hash_code(&self) -> i32 {
        self.hash_fields(ALL_FIELDS)
    }
}

/// Stands for every field, however many there are.
pub const ALL_FIELDS: usize = usize::MAX;

/// A [`Writable`] that borrows nothing, so it can be kept from one record to the next.
pub trait Owned: for<'a> Writable<At<'a> = Self> + Send + 'static {}

impl<T: for<'a> Writable<At<'a> = T> + Send + 'static> Owned for T {}

/// Takes `len` bytes from the front of a key.
#[inline]
fn take<'a>(bytes: &mut &'a mut [u8], len: usize) -> &'a mut [u8] {
    bytes.split_off_mut(..len).expect("a key is read as the type that wrote it")
}

/// Takes `N` bytes from the front of a value.
#[inline]
fn take_array<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (front, rest) = bytes.split_first_chunk().expect("a value is read as the type that wrote it");
    *bytes = rest;
    *front
}
