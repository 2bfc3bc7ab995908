//! Finds amounts in any notation, such as `9h 30m`, `$9/hr` or `1.2.10`, by what a column's values have in common.
//!
//! A text's shape is what is left without its digits. Texts that begin with a number and have few shapes are
//! figures. Their order as text is wrong only if their runs of digits differ in length.

use std::hash::{BuildHasher, Hasher};
use std::net::Ipv4Addr;

use bstr::ByteSlice;
use foldhash::quality::FixedState;

/// With more, the texts are addresses, titles or hashes.
const MOST_SHAPES: usize = 4;

/// Whether its digits measure nothing: it is an IP address, a telephone number, or a long code such as an ISBN.
pub(super) fn is_identifier(text: &[u8]) -> bool {
    const LEAST_CODE_DIGITS: usize = 9;
    let count = |is_counted: fn(&u8) -> bool| text.iter().filter(|byte| is_counted(byte)).count();
    // A range has one hyphen.
    let is_code = text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'(' | b')' | b' '))
        && count(u8::is_ascii_digit) >= LEAST_CODE_DIGITS
        && (text[0] == b'+' || text[0] != b'-' && count(|byte| b"-)".contains(byte)) > 1);
    let is_dotted_phone =
        matches!(text, [_, _, _, b'.', _, _, _, b'.', _, _, _, _]) && count(u8::is_ascii_digit) == 10;
    let host = || &text[..text.find_byteset(":/").unwrap_or(text.len())];
    is_code
        || is_dotted_phone
        || text.contains(&b'.') && host().to_str().is_ok_and(|host| host.parse::<Ipv4Addr>().is_ok())
}

/// Whether it has the capitals of a name or a code, which units lack: `12 Main St` or `437-A12`.
fn is_name(text: &[u8]) -> bool {
    let capitalised =
        text.split(u8::is_ascii_whitespace).filter(|word| matches!(word, [b'A'..=b'Z', b'a'..=b'z', ..]));
    let runs_of_digits = text.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty());
    capitalised.count() > runs_of_digits.count()
        || text.windows(2).any(|pair| matches!(pair, [b'-', b'A'..=b'Z']))
}

/// What the texts of a column have shown. Their order does not matter.
#[derive(Clone, Default)]
pub(super) struct Shapes {
    /// The hash of each shape, and that of the lengths of its runs of digits.
    known: Vec<(u64, u64)>,
    texts: u64,
    /// A bit for each length of a first number.
    first_lens: u64,
    is_uneven: bool,
}

impl Shapes {
    #[inline]
    pub fn add(&mut self, text: &[u8]) {
        // A version, and no code such as `v12`.
        let text = text.strip_prefix(b"v").filter(|rest| rest.contains(&b'.')).unwrap_or(text);
        if self.known.len() <= MOST_SHAPES
            && let Some(start) = text.iter().position(u8::is_ascii_alphanumeric)
            && text[start].is_ascii_digit()
        {
            self.add_figure(text, start);
        }
    }

    fn add_figure(&mut self, text: &[u8], start: usize) {
        if text[..start].chars().any(char::is_alphabetic) || is_identifier(text) || is_name(text) {
            return;
        }
        let [mut shape, mut lens] = [(); 2].map(|()| FixedState::default().build_hasher());
        let is_hex = matches!(text, [b'0', b'x' | b'X', ..]);
        let is_digit = |byte: &u8| byte.is_ascii_digit() || is_hex && byte.is_ascii_hexdigit();
        for run in text.chunk_by(|one, next| is_digit(one) == is_digit(next)) {
            if is_digit(&run[0]) { lens.write_usize(run.len()) } else { shape.write(run) }
        }
        self.texts += 1;
        self.is_uneven |= &text[..start] == b"-";
        self.first_lens |= 1 << (text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count() % 64);
        self.insert((shape.finish(), lens.finish()));
    }

    fn insert(&mut self, (shape, lens): (u64, u64)) {
        match self.known.iter().find(|known| known.0 == shape) {
            Some(known) => self.is_uneven |= known.1 != lens,
            None if self.known.len() <= MOST_SHAPES => self.known.push((shape, lens)),
            None => {}
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.known.iter().for_each(|&shape| self.insert(shape));
        self.texts += other.texts;
        self.first_lens |= other.first_lens;
        self.is_uneven |= other.is_uneven;
    }

    /// How many texts there are, if all have one shape and sort as text.
    pub fn even_figures(&self) -> u64 {
        if self.known.len() == 1 && !self.is_uneven { self.texts } else { 0 }
    }

    /// The same, if they begin with a number of the length that `number_lens` has a bit for.
    pub fn extending(&self, number_lens: u64) -> u64 {
        if self.first_lens == number_lens { self.even_figures() } else { 0 }
    }

    pub fn are_many(&self) -> bool {
        self.known.len() > MOST_SHAPES
    }

    /// How many of the texts are figures that do not sort as text. Beside plainer amounts, none does.
    pub fn figures(&self, has_amounts: bool) -> u64 {
        let share_shapes = self.texts > self.known.len() as u64;
        let is_uneven = self.is_uneven || self.first_lens.count_ones() > 1;
        let are_figures = self.known.len() <= MOST_SHAPES && (has_amounts || share_shapes && is_uneven);
        if are_figures { self.texts } else { 0 }
    }
}
