//! Compares times of day, which are held as text, whether or not both sides have seconds and a leading zero.

use bstr::ByteSlice;

use crate::format::table::spelling::Spelling;
use crate::sql::expr::Expr;
use crate::sql::session;
use crate::table::{Spelled, Type, Value};

/// Spells the literals among `exprs` as their column of times is spelled.
pub(super) fn alike_clocks(mut exprs: Vec<Expr>) -> Vec<Expr> {
    let seconds_of = |expr: &Expr| match expr.of {
        Type::Spelled(Spelled::Clock { has_seconds }) => Some(has_seconds),
        _ => None,
    };
    let Some((name, has_seconds)) =
        exprs.iter().find_map(|expr| Some((expr, seconds_of(expr)?))).map(|(expr, has)| (expr.brief(), has))
    else {
        return exprs;
    };
    for expr in &mut exprs {
        if let Some(Value::Text(text)) = expr.as_constant()
            && let Some(clock) = respelled(text, has_seconds)
        {
            *expr = Expr::constant(Value::Text(&clock), expr.at);
        } else if seconds_of(expr) == Some(!has_seconds)
            || expr.of == Type::Spelled(Spelled::OtherDate)
            || matches!(expr.as_constant(), Some(Value::Text(text)) if Spelling::of(text) == Spelling::OtherTime)
        {
            session::warn(format!(
                "{name} and {} spell times in different ways, and are compared as text: 09:05 is neither 9:05 nor 09:05:00. \
                 LPAD and RPAD can make them alike",
                expr.brief()
            ));
        }
    }
    exprs
}

/// Seconds other than 0 stay, and sort rightly as they are.
fn respelled(text: &[u8], has_seconds: bool) -> Option<Vec<u8>> {
    let parts: Vec<_> = text.split_str(":").collect();
    let (hours, minutes, seconds) = match parts[..] {
        [hours @ ([_] | [_, _]), minutes @ [_, _]] => (hours, minutes, &b"00"[..]),
        [hours @ ([_] | [_, _]), minutes @ [_, _], seconds @ [_, _]] => (hours, minutes, seconds),
        _ => return None,
    };
    let mut clock = [&b"0"[hours.len() - 1..], hours, b":", minutes].concat();
    if has_seconds || seconds != b"00" {
        clock.extend([b":", seconds].concat());
    }
    parts.concat().iter().all(u8::is_ascii_digit).then_some(clock)
}
