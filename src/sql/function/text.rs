//! Functions of text. Their positions count characters, from 1.

use bstr::ByteSlice;

use super::call::{Call, Outcome, Problem};
use super::characters::{characters, count, offset, push_lower, push_upper};
use super::definition::functions;
use crate::table::{Type, Value};

functions! {
    LENGTH | LEN | CHAR_LENGTH | CHARACTER_LENGTH (text: Text) -> Integer, "How many characters it has",
        Kernel(|call| call.map(|row| count(call.text(0, row)) as i64));
    OCTET_LENGTH | STRLEN (text: Text) -> Integer, "How many bytes it has",
        Kernel(|call| call.map(|row| call.text(0, row).len() as i64));
    UPPER | UCASE (text: Text) -> Text, "In capitals", Kernel(|call| call.write(|row, out| push_upper(call.text(0, row), out)));
    LOWER | LCASE (text: Text) -> Text, "In small letters", Kernel(|call| call.write(|row, out| push_lower(call.text(0, row), out)));
    INITCAP (text: Text) -> Text, "Each word with a capital first, and small letters after it", Kernel(|call| call.write(|row, out| {
        for word in call.text(0, row).split_inclusive(u8::is_ascii_whitespace) {
            let (first, rest) = word.split_at(offset(word, 1));
            push_upper(first, out);
            push_lower(rest, out);
        }
    }));
    CONCAT (text: Text ..text: Text) -> Text, "text || text: all in a row, or NULL if any is NULL", Kernel(|call| call.write(|row, out| {
        (0..call.operands.len()).try_for_each(|place| {
            out.extend_from_slice(call.text(place, row));
            call.allow(out.len())
        })
    }));
    CONCAT_WS (separator: Text, value: Any ..value: Any) -> Text,
        "The values and lists' items that are not NULL, with the separator between", Kernel(joined);
    SUBSTR | SUBSTRING | MID (text: Text, from: Integer [count: Integer]) -> Text, "A part; a negative position counts from the end",
        Kernel(|call| call.narrow(|row, text| substring(text, call.integer(1, row), (call.operands.len() > 2).then(|| call.integer(2, row)))));
    LEFT (text: Text, count: Integer) -> Text, "The first characters; for a negative count, all but the last",
        Kernel(|call| call.narrow(|row, text| &text[..offset(text, kept(text, call.integer(1, row)))]));
    RIGHT (text: Text, count: Integer) -> Text, "The last characters; for a negative count, all but the first",
        Kernel(|call| call.narrow(|row, text| &text[offset(text, count(text).saturating_sub(kept(text, call.integer(1, row))))..]));
    TRIM | BTRIM (text: Text [characters: Text]) -> Text, "Without spaces, or these characters, at either end",
        Kernel(|call| call.narrow(|row, text| trim_end(trim_start(text, call.text_or(1, row, b" ")), call.text_or(1, row, b" "))));
    LTRIM (text: Text [characters: Text]) -> Text, "Without them at its start",
        Kernel(|call| call.narrow(|row, text| trim_start(text, call.text_or(1, row, b" "))));
    RTRIM (text: Text [characters: Text]) -> Text, "Without them at its end",
        Kernel(|call| call.narrow(|row, text| trim_end(text, call.text_or(1, row, b" "))));
    LPAD (text: Text, width: Integer [filling: Text]) -> Text, "Filled on the left, or cut, to the width", Kernel(|call| pad(call, true));
    RPAD (text: Text, width: Integer [filling: Text]) -> Text, "Filled on the right, or cut, to the width", Kernel(|call| pad(call, false));
    INSTR | STRPOS (text: Text, part: Text) -> Integer, "POSITION(part IN text): where the part first is, or 0",
        Kernel(|call| call.map(|row| position(call.text(0, row), call.text(1, row), 1)));
    LOCATE | POSITION | CHARINDEX (part: Text, text: Text [from: Integer]) -> Integer, "The same, from a position on",
        Kernel(|call| call.map(|row| position(call.text(1, row), call.text(0, row), call.integer_or(2, row, 1))));
    CONTAINS (text: Text, part: Text) -> Truth, "Whether the part is in it",
        Kernel(|call| call.map(|row| call.text(0, row).contains_str(call.text(1, row))));
    STARTS_WITH | STARTSWITH (text: Text, part: Text) -> Truth, "Whether it starts with the part",
        Kernel(|call| call.map(|row| call.text(0, row).starts_with(call.text(1, row))));
    ENDS_WITH | ENDSWITH (text: Text, part: Text) -> Truth, "Whether it ends with the part",
        Kernel(|call| call.map(|row| call.text(0, row).ends_with(call.text(1, row))));
    REPLACE (text: Text, old: Text [new: Text]) -> Text, "With each old part replaced, or dropped", Kernel(|call| call.write(|row, out| {
        let (text, old) = (call.text(0, row), call.text(1, row));
        let most_pieces = if old.is_empty() { 1 } else { usize::MAX };
        text.splitn_str(most_pieces, old).enumerate().try_for_each(|(place, piece)| {
            out.extend_from_slice(if place > 0 { call.text_or(2, row, b"") } else { b"" });
            out.extend_from_slice(piece);
            call.allow(out.len())
        })
    }));
    OVERLAY (text: Text, new: Text, from: Integer [count: Integer]) -> Text,
        "OVERLAY(text PLACING new FROM n FOR count): with so many characters replaced, by default as many as are new",
        Kernel(|call| call.write(|row, out| {
        let (text, new, start) = (call.text(0, row), call.text(1, row), call.integer(2, row).max(1) as usize - 1);
        let end = start.saturating_add(usize::try_from(call.integer_or(3, row, -1)).unwrap_or_else(|_| count(new)));
        let pieces = [&text[..offset(text, start)], new, &text[offset(text, end)..]];
        call.allow(pieces.iter().map(|piece| piece.len()).sum()).map(|()| out.extend(pieces.concat()))
    }));
    TRANSLATE (text: Text, from: Text, to: Text) -> Text, "With each character of from replaced by that of to, or dropped",
        Kernel(|call| call.write(|row, out| {
        characters(call.text(0, row)).try_for_each(|character| {
            out.extend_from_slice(match characters(call.text(1, row)).position(|from| from == character) {
                Some(place) => characters(call.text(2, row)).nth(place).unwrap_or_default(),
                None => character,
            });
            call.allow(out.len())
        })
    }));
    REPEAT (text: Text, count: Integer) -> Text, "The text so many times",
        Kernel(|call| call.write(|row, out| repeat(call, call.text(0, row), call.integer(1, row), out)));
    SPACE (count: Integer) -> Text, "So many spaces", Kernel(|call| call.write(|row, out| repeat(call, b" ", call.integer(0, row), out)));
    REVERSE (text: Text) -> Text, "Its characters from last to first", Kernel(|call| call.write(|row, out| {
        let start = out.len();
        characters(call.text(0, row)).for_each(|character| out.extend(character.iter().rev()));
        out[start..].reverse();
    }));
    SPLIT_PART (text: Text, separator: Text, number: Integer) -> Text, "One piece, or empty text; a negative number counts from the end",
        Kernel(|call| call.narrow(|row, text| piece(text, call.text(1, row), call.integer(2, row)).unwrap_or_default()));
    SUBSTRING_INDEX (text: Text, separator: Text, count: Integer) -> Text, "The first pieces, or for a negative count the last",
        Kernel(|call| call.narrow(|row, text| pieces(text, call.text(1, row), call.integer(2, row))));
    FIND_IN_SET (text: Text, texts: Text) -> Integer, "Its place among texts with commas between them, or 0", Kernel(|call| call.map(|row| {
        let place = call.text(1, row).split_str(",").position(|piece| piece == call.text(0, row));
        place.map_or(0, |place| place as i64 + 1)
    }));
    ASCII | UNICODE | ORD (text: Text) -> Integer, "The code of its first character, or 0",
        Kernel(|call| call.map(|row| call.text(0, row).chars().next().map_or(0, |first| i64::from(u32::from(first)))));
    CHR | CHAR (code: Integer) -> Text, "The character with this code", Kernel(|call| call.write(|row, out| {
        let character = char::from_u32(call.integer(0, row).try_into().ok()?)?;
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        Some(())
    }));
    LEVENSHTEIN (text: Text, other: Text) -> Integer, "How many characters must be added, dropped or changed", Kernel(|call| call.map(|row| {
        /// The work grows with the product of the lengths.
        const MOST_PAIRS: usize = 100_000_000;
        let mut texts = [0, 1].map(|place| call.text(place, row).to_str_lossy());
        // It holds a number for each character of its second text.
        texts.sort_by_key(|text| text.len());
        let [short, long] = texts;
        match short.len().saturating_mul(long.len()) {
            ..=MOST_PAIRS => Ok(strsim::levenshtein(&long, &short) as i64),
            _ => Err("the product of their lengths is past the limit of 100,000,000"),
        }
    }));
}

/// Positions start at 1, and negative ones count from the end. A negative length reaches backwards.
#[inline]
fn substring(text: &[u8], position: i64, length: Option<i64>) -> &[u8] {
    let start = if position < 0 { count(text) as i64 + position } else { position - 1 };
    let end = length.map_or(i64::MAX, |length| start.saturating_add(length));
    let [start, end] = [start.min(end), start.max(end)].map(|count| offset(text, count.max(0) as usize));
    &text[start..end]
}

/// How many characters `LEFT` and `RIGHT` keep.
fn kept(text: &[u8], wanted: i64) -> usize {
    usize::try_from(wanted).unwrap_or_else(|_| count(text).saturating_sub(wanted.unsigned_abs() as usize))
}

fn trim_start<'t>(mut text: &'t [u8], unwanted: &[u8]) -> &'t [u8] {
    while let Some(shorter) = characters(unwanted).find_map(|character| text.strip_prefix(character)) {
        text = shorter;
    }
    text
}

fn trim_end<'t>(mut text: &'t [u8], unwanted: &[u8]) -> &'t [u8] {
    while let Some(shorter) = characters(unwanted).find_map(|character| text.strip_suffix(character)) {
        text = shorter;
    }
    text
}

fn pad(call: &Call, is_left: bool) -> Outcome {
    call.write(|row, out| {
        let (text, width) = (call.text(0, row), usize::try_from(call.integer(1, row)).unwrap_or(0));
        let text = &text[..offset(text, width)];
        let filling = characters(call.text_or(2, row, b" ")).cycle().take(width - count(text)).flatten();
        call.allow(width).map(|()| {
            if is_left { out.extend(filling.chain(text)) } else { out.extend(text.iter().chain(filling)) }
        })
    })
}

fn position(text: &[u8], part: &[u8], from: i64) -> i64 {
    let start = usize::try_from(from.saturating_sub(1)).ok().map(|skipped| offset(text, skipped));
    let found = start.and_then(|start| Some(start + text[start..].find(part)?));
    found.map_or(0, |found| count(&text[..found]) as i64 + 1)
}

fn repeat(call: &Call, text: &[u8], times: i64, out: &mut Vec<u8>) -> Result<(), Problem> {
    let bytes = text.len().saturating_mul(times.max(0) as usize);
    call.allow(bytes).map(|()| out.extend(text.iter().cycle().take(bytes)))
}

fn piece<'t>(text: &'t [u8], separator: &[u8], number: i64) -> Option<&'t [u8]> {
    let skipped = (number.unsigned_abs() as usize).checked_sub(1)?;
    match (separator, number > 0) {
        ([], _) => (skipped == 0).then_some(text),
        (&[byte], true) => text.split(|&other| other == byte).nth(skipped),
        (_, true) => text.split_str(separator).nth(skipped),
        (_, false) => text.rsplit_str(separator).nth(skipped),
    }
}

fn pieces<'t>(text: &'t [u8], separator: &[u8], count: i64) -> &'t [u8] {
    match (count.unsigned_abs() as usize).checked_sub(1).filter(|_| !separator.is_empty()) {
        None => b"",
        Some(skipped) if count > 0 => text.find_iter(separator).nth(skipped).map_or(text, |end| &text[..end]),
        Some(skipped) => {
            text.rfind_iter(separator).nth(skipped).map_or(text, |end| &text[end + separator.len()..])
        }
    }
}

fn joined(call: &Call) -> Outcome {
    call.build_all(|row, column| {
        let Value::Text(separator) = call.get(0, row) else { return None };
        let mut outcome = Ok(());
        column.push_with(|out| {
            let mut before: &[u8] = b"";
            let mut add = |value: Value, of| {
                if !matches!(value, Value::Null) {
                    out.extend_from_slice(std::mem::replace(&mut before, separator));
                    value.write(of, out);
                }
                call.allow(out.len())
            };
            outcome =
                call.operands[1..].iter().try_for_each(|operand| match (operand.get(row), operand.of) {
                    (Value::List(items), Type::List(of)) => items.iter().try_for_each(|item| add(item, *of)),
                    (value, of) => add(value, of),
                });
        });
        Some(outcome)
    })
}
