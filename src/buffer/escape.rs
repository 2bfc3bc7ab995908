//! Text inside a sort key, written so that it sorts in byte order whatever follows it.
//!
//! The bytes 0 and 1 become `01 01` and `01 02`, and `00` ends the text. The keys of Rust jobs, SQL and Streaming all
//! hold text in this form. A descending key has every bit flipped, so readers take a mask, `flip`, of `00` or `FF`.

const END: u8 = 0;
const ESCAPE: u8 = 1;

/// Appends `text`, escaped, and its end marker.
#[inline]
pub(crate) fn escape(text: &[u8], out: &mut Vec<u8>) {
    if text.iter().all(|&byte| byte > ESCAPE) {
        out.extend_from_slice(text);
    } else {
        for &byte in text {
            if byte > ESCAPE { out.push(byte) } else { out.extend([ESCAPE, byte + 1]) }
        }
    }
    out.push(END);
}

/// The length of the escaped text that `bytes` start with, including its end marker.
#[inline]
pub(crate) fn escaped_len(bytes: &[u8], flip: u8) -> usize {
    // Text in a key is short, so a call to `memchr` would cost more than it saves.
    bytes.iter().position(|&byte| byte == END ^ flip).expect("escaped text has an end") + 1
}

/// Takes escaped text from the front of `bytes`, and unescapes it in place.
#[inline]
pub(crate) fn unescape<'a>(bytes: &mut &'a mut [u8]) -> &'a [u8] {
    let (mut read, mut written) = (0, 0);
    while bytes[read] != END {
        let escaped = bytes[read] == ESCAPE;
        read += usize::from(escaped);
        bytes[written] = bytes[read] - u8::from(escaped);
        (read, written) = (read + 1, written + 1);
    }
    &bytes.split_off_mut(..=read).expect("the end marker was just read")[..written]
}

/// Appends the text that `escaped` stands for. `escaped` is one whole text, including its end marker.
#[inline]
pub(crate) fn unescape_into(escaped: &[u8], flip: u8, out: &mut Vec<u8>) {
    let body = &escaped[..escaped.len() - 1];
    if flip == 0 && !body.contains(&ESCAPE) {
        return out.extend_from_slice(body);
    }
    let mut bytes = body.iter().map(|byte| byte ^ flip);
    while let Some(byte) = bytes.next() {
        out.push(if byte == ESCAPE { bytes.next().expect("an escape is whole") - 1 } else { byte });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fuzz::check;

    fn texts() -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(prop::sample::select(&[0, 1, 2, 0xFE, 0xFF][..]), 0..5)
    }

    fn escaped(text: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        escape(text, &mut bytes);
        bytes
    }

    #[test]
    fn only_the_two_lowest_bytes_are_escaped() {
        assert_eq!(escaped(b"a\0\x01\x02"), b"a\x01\x01\x01\x02\x02\0");
    }

    #[test]
    fn keys_sort_as_their_texts_do() {
        let pairs = (texts(), any::<u8>());
        check(500, (&pairs, &pairs), |(left, right)| {
            let key = |(text, next): &(Vec<u8>, u8)| [escaped(text), vec![*next]].concat();
            assert_eq!(key(&left).cmp(&key(&right)), left.cmp(&right));
            Ok(())
        });
    }

    #[test]
    fn text_comes_back_in_either_direction() {
        check(500, (texts(), texts()), |(text, rest)| {
            let mut key = [escaped(&text), rest.clone()].concat();
            for flip in [0, 0xFF] {
                let flipped: Vec<u8> = key.iter().map(|byte| byte ^ flip).collect();
                let mut back = Vec::new();
                unescape_into(&flipped[..escaped_len(&flipped, flip)], flip, &mut back);
                assert_eq!(back, text);
            }
            let mut bytes = &mut key[..];
            assert_eq!(unescape(&mut bytes), text);
            assert_eq!(bytes, rest);
            Ok(())
        });
    }
}
