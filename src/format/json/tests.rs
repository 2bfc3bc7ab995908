//! Holds the reader against `serde_json`, on generated records and on damaged ones.

use proptest::prelude::*;
use serde_json::{Map, Value as Json, json};

use super::JsonReader;
use super::inference::Inference;
use super::records::check;
use super::syntax::{Source, Span};
use crate::format::table::{ScanRequest, TableDescription, TableFormat};
use crate::fuzz;
use crate::input::tests::{Case, SPLIT_MAX};
use crate::table::{Field, Type};

fn text() -> impl Strategy<Value = String> {
    let chars = prop_oneof![9 => prop::char::range(' ', '~'), 1 => any::<char>()];
    prop::collection::vec(chars, 0..40).prop_map(String::from_iter)
}

fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        (-2000..2000).prop_map(|number| Json::from(f64::from(number) / 8.0)),
        text().prop_map(Json::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((text(), inner), 0..4)
                .prop_map(|members| Json::Object(Map::from_iter(members))),
        ]
    })
}

/// An object with some of these members.
fn object(members: Vec<(&'static str, BoxedStrategy<Json>)>) -> BoxedStrategy<Json> {
    let member = |(key, value): (&'static str, BoxedStrategy<Json>)| {
        prop::option::weighted(
            0.8,
            prop_oneof![5 => value, 1 => Just(Json::Null)].prop_map(move |value| (key.to_owned(), value)),
        )
    };
    let members: Vec<_> = members.into_iter().map(member).collect();
    members.prop_map(|members| Json::Object(members.into_iter().flatten().collect())).boxed()
}

fn record() -> BoxedStrategy<Json> {
    let integer = || (any::<i64>(), 0..64).prop_map(|(number, shift)| Json::from(number >> shift)).boxed();
    let string = || text().prop_map(Json::from).boxed();
    let list = |item| prop::collection::vec(item, 0..4).prop_map(Json::from).boxed();
    let pair = || object(vec![("id", integer()), ("a key longer than \"sixteen\" bytes", string())]);
    object(vec![
        ("n", integer()),
        ("x", (-2000..2000).prop_map(|number| Json::from(f64::from(number) / 8.0)).boxed()),
        ("é", any::<bool>().prop_map(Json::from).boxed()),
        ("user", pair()),
        ("items", list(pair())),
        ("grid", list(list(integer()))),
    ])
}

/// A key that is absent, a null and an object of nothing else all read alike.
fn without_nulls(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(without_nulls).collect(),
        Json::String(text) if text == "{}" => json!({}),
        Json::Object(members) => {
            let members = members.iter().filter(|(_, value)| !value.is_null());
            members.map(|(key, value)| (key.clone(), without_nulls(value))).collect()
        }
        _ => value.clone(),
    }
}

fn read(case: &Case, columns: Vec<Field>) -> Vec<Json> {
    let table = TableDescription { columns, ..TableDescription::default() };
    let request = ScanRequest::whole(&table);
    let outcome = case.run(
        |file| JsonReader.inspect(file, &request),
        |split, records| {
            JsonReader.read(split, &request, &mut |batch| {
                records.extend((0..batch.len).map(|row| {
                    let members = request.columns().map(|(index, name, of)| {
                        let mut text = Vec::new();
                        batch.column(index).get(row).write_json(of, &mut text);
                        (name, serde_json::from_slice::<Json>(&text).unwrap())
                    });
                    without_nulls(&members.collect())
                }));
                Ok(())
            })
        },
    );
    outcome.unwrap().records
}

fn settled(of: Type) -> Type {
    match of {
        Type::Null => Type::Text,
        Type::List(item) => Type::list(settled(*item)),
        Type::Struct(fields) => Type::structure(
            fields.iter().map(|field| Field { of: settled(field.of), ..field.clone() }).collect(),
        ),
        _ => of,
    }
}

#[test]
fn records_read_back_in_every_framing_and_at_any_split_size() {
    fuzz::check(200, (prop::collection::vec(record(), 1..12), 20..400), |(records, split_bytes)| {
        let mut inference = Inference::default();
        for line in records.iter().map(Json::to_string) {
            inference
                .observe(Source { bytes: line.as_bytes(), is_multiline: false }, Span::new(0, line.len()));
        }
        let Type::Struct(columns) = settled(Type::structure(inference.columns())) else { unreachable!() };
        let joined = |end: &str| records.iter().map(|record| format!("{record}{end}")).collect::<String>();
        let pretty = serde_json::to_string_pretty(&records).unwrap();
        for file in [joined("\n"), joined(" \r\n\r\n"), joined("\r"), json!(records).to_string(), pretty] {
            let case = Case::new("in.json", &file).set(SPLIT_MAX, split_bytes);
            prop_assert_eq!(
                read(&case, columns.to_vec()),
                records.iter().map(without_nulls).collect::<Vec<_>>()
            );
        }
        Ok(())
    });
}

#[test]
fn damaged_text_is_valid_exactly_when_serde_json_takes_it() {
    let edit = (any::<prop::sample::Index>(), prop::sample::select(&b"{}[],:\"\\u0-.e+ \tx\x01"[..]), 0..3);
    fuzz::check(200, (any_json(), prop::collection::vec(edit, 40)), |(value, edits)| {
        let clean = json!([value]).to_string().into_bytes();
        for (index, byte, kind) in edits {
            let (mut bytes, at) = (clean.clone(), 1 + index.index(clean.len() - 1));
            match kind {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, byte),
                _ => drop(bytes.remove(at)),
            }
            let source = Source { bytes: &bytes, is_multiline: true };
            let is_valid = check(source, 0).is_ok_and(|end| source.space(end) == bytes.len());
            let expected = serde_json::from_slice::<serde::de::IgnoredAny>(&bytes).is_ok();
            prop_assert_eq!(is_valid, expected, "{}", String::from_utf8_lossy(&bytes));
        }
        Ok(())
    });
}

#[test]
fn more_keys_than_the_scanner_remembers_are_still_told_apart() {
    let line = |number: usize| {
        format!("{{\"k{number}\":{{\"n\":0}},\"{}n\":-1, \"n\":{number}}}\n", "_".repeat(number % 300 + 1))
    };
    let case = Case::new("in.json", (0..10_000).map(line).collect::<String>());
    let records = read(&case, vec![Field { name: "n".into(), of: Type::Integer }]);
    assert_eq!(records, (0..10_000).map(|number| json!({"n": number})).collect::<Vec<_>>());
}

#[test]
fn escapes_and_repeated_keys_read_as_in_serde_json() {
    let line = r#"{"s":"\u00e9\ud83d\ude00\/\b\f","u":{"a":1},"\u0075":{"b":2},"n":1,"n":2}"#;
    let integer = |name: &str| Field { name: name.into(), of: Type::Integer };
    let user = Field { name: "u".into(), of: Type::structure(vec![integer("a"), integer("b")]) };
    let columns = vec![Field { name: "s".into(), of: Type::Text }, user, integer("n")];
    assert_eq!(read(&Case::new("in.json", line), columns), [serde_json::from_str::<Json>(line).unwrap()]);
}
