//! Walks Thrift's compact protocol without allocating, to learn sizes and depths before anything trusts them.

use anyhow::{Context, Result, bail, ensure};

const MOST_DEPTH: usize = 32;
const CUT_SHORT: &str = "its metadata ends too early";

/// The type of a field or of a list's elements.
pub(super) type Kind = u8;
pub(super) const FALSE: Kind = 2;
pub(super) const BINARY: Kind = 8;
pub(super) const LIST: Kind = 9;
pub(super) const STRUCT: Kind = 12;

pub(super) struct Thrift<'a> {
    bytes: &'a [u8],
    pub position: usize,
    depth: usize,
}

/// The number at the start of `bytes`, in 7 bits a byte, and its length.
#[inline]
pub(super) fn varint(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut number = 0;
    for (index, byte) in bytes.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7F) << (7 * index);
        if byte & 0x80 == 0 {
            return Some((number, index + 1));
        }
    }
    None
}

pub(super) fn zigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

impl<'a> Thrift<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, depth: 0 }
    }

    fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let bytes = self.bytes[self.position..].get(..len as usize).context(CUT_SHORT)?;
        self.position += bytes.len();
        Ok(bytes)
    }

    fn varint(&mut self) -> Result<u64> {
        let (number, len) = varint(&self.bytes[self.position..]).context(CUT_SHORT)?;
        self.position += len;
        Ok(number)
    }

    pub fn integer(&mut self, kind: Kind) -> Result<i64> {
        ensure!(matches!(kind, 4..=6), "a number in its metadata is none");
        self.varint().map(zigzag)
    }

    /// A count or a length of 32 bits.
    pub fn size(&mut self, kind: Kind) -> Result<usize> {
        let size = self.integer(kind)?;
        ensure!((0..=i32::MAX.into()).contains(&size), "its metadata has a size of {size}");
        Ok(size as usize)
    }

    pub fn binary(&mut self) -> Result<&'a [u8]> {
        let len = self.varint()?;
        self.take(len)
    }

    /// Takes the start of a list, and gives the count and kind of its elements.
    pub fn list(&mut self) -> Result<(u64, Kind)> {
        let head = self.take(1)?[0];
        Ok((if head >> 4 == 15 { self.varint()? } else { (head >> 4).into() }, head & 15))
    }

    /// Calls `each` with the number and kind of every field of a struct. It must take or [`skip`](Self::skip) it.
    pub fn fields(&mut self, mut each: impl FnMut(&mut Self, i64, Kind) -> Result<()>) -> Result<()> {
        let mut id = 0i64;
        loop {
            let head = self.take(1)?[0];
            if head & 15 == 0 {
                return Ok(());
            }
            id = if head >> 4 == 0 { zigzag(self.varint()?) } else { id.wrapping_add((head >> 4).into()) };
            each(self, id, head & 15)?;
        }
    }

    pub fn skip(&mut self, kind: Kind) -> Result<()> {
        self.depth += 1;
        ensure!(self.depth <= MOST_DEPTH, "its metadata nests too deeply");
        match kind {
            // A boolean field's value is part of its type byte.
            1 | FALSE => {}
            3 => _ = self.take(1)?,
            4..=6 => _ = self.varint()?,
            7 => _ = self.take(8)?,
            BINARY => _ = self.binary()?,
            LIST | 10 => match self.list()? {
                (count, 1 | FALSE) => _ = self.take(count)?,
                (count, kind) => (0..count).try_for_each(|_| self.skip(kind))?,
            },
            STRUCT => self.fields(|this, _, kind| this.skip(kind))?,
            _ => bail!("its metadata has a field of no known type"),
        }
        self.depth -= 1;
        Ok(())
    }
}
