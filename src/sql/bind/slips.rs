//! Warns of arguments that mean something else in Hive, where a query from there would get another answer.

use crate::sql::expr::Expr;
use crate::sql::session;
use crate::table::{Spelled, Type, Value};

/// In Hive's quotes these separators are one character each. Here they match nothing, or are written as they stand.
pub(super) fn warn_of_escape(argument: &Expr) {
    if let Some(Value::Text(text)) = argument.as_constant() {
        warn_of_escaped(text);
    }
}

pub(super) fn warn_of_escaped(text: &[u8]) {
    let escapes = [(r"\t", 9), (r"\n", 10), (r"\r", 13), (r"\001", 1), (r"\u0001", 1), (r"\\", 92)];
    if let Some((escape, code)) = escapes.into_iter().find(|(escape, _)| escape.as_bytes() == text) {
        session::warn(format!(
            "the backslash in '{escape}' is a plain character: for what Hive means by it, write CHR({code})"
        ));
    }
}

/// `name` is the function's first.
pub(super) fn warn_of_slips(name: &str, arguments: &[Expr]) {
    match (name, arguments, arguments.get(1).and_then(Expr::as_constant)) {
        ("SUBSTR", [_, _, _], Some(Value::Integer(0))) => session::warn(
            "SUBSTR counts from 1, and from 0 gives one character fewer than in Hive and Spark: start at 1"
                .to_owned(),
        ),
        ("TO_TIMESTAMP" | "UNIX_TIMESTAMP", [text, _], Some(Value::Text(pattern)))
            if text.of == Type::Spelled(Spelled::Timestamp)
                && !pattern.iter().any(|letter| b"Hh".contains(letter)) =>
        {
            session::warn(format!(
                "{} has times, and those do not fit a pattern with no hour and give NULL: leave the pattern out, or use TO_DATE",
                text.brief()
            ));
        }
        _ => {}
    }
}

/// A cast to a type with a length, which other dialects cut a text or a time to. `written` is that type, in capitals.
pub(super) fn warn_of_length(value: &Expr, written: &str) {
    const SECOND_BYTES: usize = "2024-05-01 12:30:00".len();
    const MICROSECOND_DIGITS: usize = 6;
    let Some((name, rest)) = written.split_once('(') else { return };
    let Some(Ok(len)) = rest.split_once(')').map(|(len, _)| len.parse::<usize>()) else { return };
    // A greater length is written out of habit, to hold any value.
    let is_meant_to_cut = match value.of {
        Type::Date | Type::Spelled(Spelled::Date) => len < "2024-05-01".len(),
        of => (of == Type::Timestamp || of.stored() == Type::Text) && len < SECOND_BYTES,
    };
    if name.contains("CHAR") && is_meant_to_cut {
        session::warn(format!("a cast to {written} cuts nothing: LEFT({}, {len}) does", value.brief()));
    } else if name == "TIMESTAMP" && len < MICROSECOND_DIGITS {
        session::warn(format!(
            "a cast to {written} keeps all microseconds: DATE_TRUNC('second', …) drops them"
        ));
    }
}
