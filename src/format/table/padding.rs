//! Records how a column pads its numbers, to tell whether keys such as `007` and `7` can meet in a join.

use serde::{Deserialize, Serialize};

/// For each length of a number without its padding, a bit for each amount of padding that was seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Padding([u8; 16]);

impl Padding {
    #[inline]
    pub fn add(&mut self, number: &[u8]) {
        let (len, amount) = self.place_of(number);
        self.0[len] |= amount;
    }

    /// Whether it has numbers of this one's length, and none of them is padded as this one is.
    #[inline]
    pub fn is_contradicted_by(&self, number: &[u8]) -> bool {
        let (len, amount) = self.place_of(number);
        self.0[len] != 0 && self.0[len] & amount == 0
    }

    #[inline]
    fn place_of(&self, number: &[u8]) -> (usize, u8) {
        let number = number.strip_prefix(b"-").unwrap_or(number);
        let bare = unpadded(number);
        (bare.len() % self.0.len(), 1 << ((number.len() - bare.len()) % 8))
    }

    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|len| self.0[len] | other.0[len]))
    }

    /// Whether it has a number that may be `other`'s, but is padded otherwise.
    pub fn differs_from(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| other != 0 && own & !other != 0)
    }

    /// Whether one number may be spelled in two ways. Codes of one width never are.
    pub fn varies(self) -> bool {
        self.0.iter().any(|amounts| amounts.count_ones() > 1)
    }
}

/// Of a number with no minus. Padding is a plus, zeros before a number, and zeros that end its fraction.
#[inline]
pub(super) fn unpadded(mut number: &[u8]) -> &[u8] {
    while let [b'0' | b'+', rest @ ..] = number {
        number = rest;
    }
    if number.ends_with(b"0") && number.contains(&b'.') {
        while let [rest @ .., b'0'] = number {
            number = rest;
        }
    }
    number.strip_suffix(b".").unwrap_or(number)
}
