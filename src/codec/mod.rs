//! Compresses and decompresses files, compatibly with Hadoop's codecs.
//!
//! A reader gives every member of its file or fails: a cut, damage, and content of another kind are errors.
//! Zero bytes are an empty file in every codec. Errors do not name the file, which the caller knows.

pub(crate) mod bzip2;
mod encoder;
mod framing;
mod kind;
mod members;
mod open;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use encoder::Encoder;
pub(crate) use kind::{COMPRESS, Codec, KEYS};

/// The error for compressed data that is corrupt.
fn damage(message: impl ToString) -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, message.to_string())
}
