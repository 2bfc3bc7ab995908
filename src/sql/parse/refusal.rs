//! Formats the error for a query that is refused, with its position in the text.

use std::fmt::Display;

use anyhow::Error;
use sqlparser::parser::{Parser, ParserError};
pub(in crate::sql) use sqlparser::tokenizer::Location as Position;

use crate::api::usage;

/// The limit on an expression's depth. Each operator of a chain such as `a + b + c` is a level.
pub(in crate::sql) const MOST_DEPTH: usize = 1000;

/// The error for a query that is refused, with its position.
#[derive(Debug, thiserror::Error)]
#[error("line {}, column {}: {reason}", at.line, at.column)]
pub(in crate::sql) struct Refusal {
    at: Position,
    reason: String,
}

pub(in crate::sql) fn refuse(at: Position, reason: impl Display) -> Error {
    Refusal { at, reason: reason.to_string() }.into()
}

/// Turns a refusal into bad usage, and points at its place in `query`.
pub(in crate::sql) fn point_out(error: Error, query: &str) -> Error {
    const SHOWN_BEFORE: usize = 40;
    const SHOWN: usize = 76;
    let Some(refusal) = error.downcast_ref::<Refusal>() else { return error };
    let line = query.lines().nth((refusal.at.line as usize).saturating_sub(1)).unwrap_or_default();
    let before = (refusal.at.column as usize).saturating_sub(1);
    let shown = line.chars().skip(before.saturating_sub(SHOWN_BEFORE)).take(SHOWN);
    let shown: String = shown.map(|character| if character.is_control() { ' ' } else { character }).collect();
    usage!("{refusal}\n  {shown}\n  {}^", " ".repeat(before.min(SHOWN_BEFORE)))
}

pub(in crate::sql) fn too_deep(at: Position, limit: usize) -> Error {
    refuse(at, format!("the query is nested deeper than the limit of {limit} levels"))
}

pub(super) fn syntax_error(error: ParserError, parser: &Parser) -> Error {
    let here = [parser.peek_token_ref(), parser.get_current_token()].map(|token| token.span.start);
    let here = here.into_iter().find(|at| at.line > 0).unwrap_or(Position::new(1, 1));
    let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
        return too_deep(here, MOST_DEPTH);
    };
    // The parser gives the place only as the end of its message.
    let placed = message.rsplit_once(" at Line: ").and_then(|(reason, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((Position::new(line.parse().ok()?, column.parse().ok()?), reason))
    });
    let (at, reason) = placed.unwrap_or((here, &message));
    let reason = reason
        .replace("Expected:", "expected")
        .replace("Expected", "expected")
        .replace("found: EOF", "found the end of the query");
    refuse(at, format!("syntax error: {}", reason.replace("found:", "found")))
}
