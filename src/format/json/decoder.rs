//! Turns the values that the scanner noted into columns.

use std::sync::Arc;

use anyhow::Error;
use bstr::ByteSlice;

use super::scanner::{JsonScanner, PathNode};
use super::syntax::{Source, Span, SyntaxError, SyntaxErrorKind};
use crate::api::bad_record;
use crate::format::table::spelling::{self, EXACT_FLOAT_DIGITS};
use crate::format::table::{parse_as, type_option};
use crate::table::{Builder, Column, Data, Lists, MOST_DIGITS, Physical, Type, Value};

/// Some values of one type, scanned but not yet parsed.
pub(super) struct JsonDecoder {
    pub scanner: JsonScanner,
    root: PathNode,
    /// Those of each value in turn.
    slots: Vec<Span>,
    /// For the items of the list in each slot.
    lists: Vec<Option<Box<JsonDecoder>>>,
}

/// What decoding some rows may take, and the rows that it found bad.
pub(super) struct Decoding<'a> {
    pub source: Source<'a>,
    /// How many more items the lists may have, each counted with its members.
    pub left_cells: usize,
    /// Whether the user gave the column's type, so that a string may be parsed and a long number rounded.
    pub is_sure: bool,
    pub misfits: Vec<(usize, Error)>,
    /// The paths at which a float has lost digits.
    pub rounded: Vec<String>,
}

/// The lists have more items than [`Decoding::left_cells`].
pub(super) struct TooManyItems;

impl JsonDecoder {
    pub fn new(known: Type, wanted: Type, path: &str) -> Self {
        let (scanner, root) = JsonScanner::new(known, wanted, path);
        let lists = std::iter::repeat_with(|| None).take(scanner.width).collect();
        Self { scanner, root, slots: Vec::new(), lists }
    }

    pub fn cells(&self) -> usize {
        self.slots.len()
    }

    /// Adds the value at `at`, even if it is faulty.
    #[inline]
    pub fn push(&mut self, source: Source, at: usize) -> Result<usize, SyntaxError> {
        let start = self.slots.len();
        self.slots.resize(start + self.scanner.width, Span::default());
        self.scanner.scan(source, at, &mut self.slots[start..])
    }

    pub fn truncate(&mut self, rows: usize) {
        self.slots.truncate(rows * self.scanner.width);
    }

    /// A member of the values from number `start` until `end`, which are structs.
    pub fn member(
        &mut self,
        member: usize,
        start: usize,
        end: usize,
        decoding: &mut Decoding,
    ) -> Result<Column, TooManyItems> {
        let width = self.scanner.width;
        let mut rows = Rows { slots: &self.slots[start * width..end * width], width, lists: &mut self.lists };
        rows.column(&self.root.members[member], decoding)
    }
}

struct Rows<'a> {
    slots: &'a [Span],
    width: usize,
    lists: &'a mut [Option<Box<JsonDecoder>>],
}

impl Rows<'_> {
    fn column(&mut self, node: &PathNode, decoding: &mut Decoding) -> Result<Column, TooManyItems> {
        let source = decoding.source;
        // `None` for null, and for a key that is absent.
        let values = self.slots.chunks_exact(self.width).map(|slots| {
            Some(slots[node.slot]).filter(|span| !span.is_empty() && source.byte(span.start as usize) != b'n')
        });
        let mut out = match node.of {
            Type::Struct(_) | Type::List(_) => return self.nested(node, values.collect(), decoding),
            of => Builder::new(of),
        };
        out.reserve(values.len());
        let is_sure = decoding.is_sure;
        let mut parsed = |row, span| {
            let value = parse(source, span, node.of, is_sure);
            decoding.misfits.extend(value.is_none().then(|| (row, misfit(source.text(span), node))));
            if let Some(Value::Float(number)) = value
                && !is_sure
                && !spelling::may_be_printed(source.text(span), number)
                && spelling::is_rounded(source.text(span), number)
                && !decoding.rounded.contains(&node.path)
            {
                decoding.rounded.push(node.path.clone());
            }
            value.unwrap_or(Value::Null)
        };
        match node.of {
            Type::Integer => out.extend_integers(values.enumerate().map(|(row, span)| {
                short_integer(source, span?).or_else(|| match parsed(row, span?) {
                    Value::Integer(number) => Some(number),
                    _ => None,
                })
            })),
            of if of.physical() == Physical::Text => values.for_each(|span| match span {
                None => out.push(Value::Null),
                Some(span) if source.byte(span.start as usize) == b'"' => {
                    out.push_with(|text| source.unescape(span, text));
                }
                Some(span) => out.push(Value::Text(source.text(span))),
            }),
            _ => values
                .enumerate()
                .for_each(|(row, span)| out.push(span.map_or(Value::Null, |span| parsed(row, span)))),
        }
        Ok(out.finish())
    }

    fn nested(
        &mut self,
        node: &PathNode,
        mut values: Vec<Option<Span>>,
        decoding: &mut Decoding,
    ) -> Result<Column, TooManyItems> {
        let (source, opening) = (decoding.source, if let Type::List(_) = node.of { b'[' } else { b'{' });
        for (row, value) in values.iter_mut().enumerate() {
            let other = value.take_if(|span| source.byte(span.start as usize) != opening);
            decoding.misfits.extend(other.map(|span| (row, misfit(source.text(span), node))));
        }
        let data = match node.of {
            Type::List(item) => Data::Lists(self.lists(node, *item, &values, decoding)?),
            _ => {
                let members = node.members.iter().map(|member| self.column(member, decoding).map(Arc::new));
                Data::Structs(members.collect::<Result<_, _>>()?)
            }
        };
        Ok(Column { nulls: values.iter().map(Option::is_none).collect(), data })
    }

    fn lists(
        &mut self,
        node: &PathNode,
        item: Type,
        values: &[Option<Span>],
        decoding: &mut Decoding,
    ) -> Result<Lists, TooManyItems> {
        let items =
            self.lists[node.slot].get_or_insert_with(|| Box::new(JsonDecoder::new(item, item, &node.path)));
        let (source, width) = (decoding.source, items.scanner.width);
        let (mut spans, mut count) = (Vec::with_capacity(values.len()), 0);
        items.truncate(0);
        for value in values {
            let start = count;
            if let Some(array) = value {
                // The text is known to be valid, so only the limit can stop it.
                let outcome = source.array(array.start as usize, |at| {
                    decoding.left_cells = decoding
                        .left_cells
                        .checked_sub(width)
                        .ok_or_else(|| SyntaxErrorKind::Value.at(at))?;
                    count += 1;
                    items.push(source, at)
                });
                outcome.map_err(|_| TooManyItems)?;
            }
            spans.push((start, count));
        }
        let known_misfits = decoding.misfits.len();
        let column =
            Rows { slots: &items.slots, width, lists: &mut items.lists }.column(&items.root, decoding)?;
        for (row, _) in &mut decoding.misfits[known_misfits..] {
            *row = spans.partition_point(|&(_, end)| end as usize <= *row);
        }
        Ok(Lists { items: Arc::new(column), spans })
    }
}

/// A valid value that is up to eight digits, with no branch on their number.
#[inline]
fn short_integer(source: Source, span: Span) -> Option<i64> {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let word = u64::from_le_bytes(*source.bytes[span.start as usize..].first_chunk()?);
    let digits = (word ^ (EACH * 0x30)) << (8 * 8u32.checked_sub(span.end - span.start)?);
    if digits & (EACH * 0xF0) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xFFFF_FFFF) as i64)
}

/// `None` if the type cannot hold the value.
fn parse(source: Source, span: Span, of: Type, is_sure: bool) -> Option<Value<'static>> {
    match (source.text(span), of) {
        (b"true", Type::Truth) => Some(Value::Integer(1)),
        (b"false", Type::Truth) => Some(Value::Integer(0)),
        ([b'"', inside @ .., b'"'], Type::Float) if is_not_finite(inside) => {
            inside.to_str().ok()?.parse().ok().map(Value::Float)
        }
        ([b'"', ..], _) if is_sure || matches!(of, Type::Date | Type::Timestamp) => {
            let mut text = Vec::new();
            source.unescape(span, &mut text);
            if text.is_empty() { Some(Value::Null) } else { parse_as(&text, of) }
        }
        // Some writers quote a number now and then. `"007"` is a code, and no JSON number.
        ([b'"', b'1'..=b'9' | b'-', ..] | b"\"0\"" | [b'"', b'0', b'.', ..], _) => {
            let inside = Span { start: span.start + 1, end: span.end - 1 };
            source.scalar(inside.start as usize).ok().filter(|&end| end == inside.end as usize)?;
            parse(source, inside, of, is_sure)
        }
        (text, Type::Float) => {
            let number: f64 = text.to_str().ok()?.parse().ok()?;
            (is_sure || !is_rounded(text)).then_some(Value::Float(number))
        }
        (text, Type::Integer | Type::Decimal { .. }) => parse_as(text, of),
        _ => None,
    }
}

/// How Spark, and `mr`, write the floats that JSON lacks.
pub(super) fn is_not_finite(string: &[u8]) -> bool {
    matches!(string, b"NaN" | b"Infinity" | b"-Infinity" | b"inf" | b"-inf")
}

/// Whether a number is an integer that a float cannot hold.
pub(super) fn is_rounded(number: &[u8]) -> bool {
    let integer = || number.to_str().ok()?.parse::<i128>().ok();
    number.len() > EXACT_FLOAT_DIGITS && integer().is_some_and(|integer| integer as f64 as i128 != integer)
}

#[cold]
fn misfit(text: &[u8], PathNode { path, of, .. }: &PathNode) -> Error {
    let wide = Type::Decimal { precision: MOST_DIGITS, scale: 0 };
    let wider = match of {
        Type::Integer if parse_as(text, wide).is_some() => wide,
        Type::Integer if parse_as(text, Type::Float).is_some() => Type::Float,
        _ => Type::Text,
    };
    let kind = of.to_string();
    bad_record(format!(
        "{:.60} does not fit the {} column {path}: {} changes its type",
        text[..text.len().min(240)].to_str_lossy(),
        kind.split('<').next().unwrap_or_default(),
        type_option(path, wider)
    ))
}
