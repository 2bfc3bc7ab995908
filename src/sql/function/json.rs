//! Functions of text that holds JSON. Only what lies on the path is decoded, and numbers keep their digits.

use std::borrow::Cow;
use std::fmt::{self, Formatter};

use bstr::ByteSlice;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::call::{Call, Outcome, Problem};
use super::definition::{CallSite, Form, Preparation, functions, kernel};
use super::list::push_texts;
use super::pattern::Pattern;
use crate::table::{Builder, Value};

functions! {
    GET_JSON_OBJECT (json: Text, path: Text) -> Text, "What is at a path such as '$.items[0].name', as text; NULL for bad JSON",
        Prepared(|binding| extract(binding, |found, out| found.ok().flatten().map_or(Ok(None), |json| unquoted(&json, out))));
    JSON_EXTRACT_STRING | JSON_VALUE | JSON_EXTRACT_SCALAR (json: Text, path: Text) -> Text, "json ->> path: the same, but bad JSON is an error",
        Prepared(|binding| extract(binding, |found, out| found?.map_or(Ok(None), |json| unquoted(&json, out))));
    JSON_EXTRACT (json: Text, path: Text) -> Text, "json -> path: what is at a path, a key or a pointer such as /items/0, as JSON",
        Prepared(|binding| extract(binding, |found, out| Ok(found?.map(|json| compact(&json, out)))));
    JSON_ARRAY_LENGTH (json: Text [path: Text]) -> Integer, "How many items an array has; 0 for anything else", Prepared(|binding| inspect(binding, |_, json, column| {
        column.push(Value::Integer(serde_json::from_str::<Vec<IgnoredAny>>(json).map_or(0, |items| items.len() as i64)));
        Ok(())
    }));
    JSON_ARRAY_ITEMS (json: Text [path: Text]) -> Texts, "The items of an array as a list of texts, for EXPLODE",
        Prepared(|binding| inspect(binding, items));
    JSON_KEYS | JSON_OBJECT_KEYS (json: Text [path: Text]) -> Texts, "The keys of an object", Prepared(|binding| inspect(binding, |call, json, column| {
        let mut keys = Vec::new();
        each_child(json, |key, _| keys.extend(key.map(str::to_owned)))?;
        push_texts(call, keys.iter().map(String::as_bytes), column)
    }));
    JSON_EXISTS (json: Text, path: Text) -> Truth, "Whether anything, even null, is at the path", Prepared(|binding| {
        let path = Pattern::new(binding, 1, parse_path)?;
        kernel(move |call| {
            let mut path = path.rows(call);
            call.map(|row| find(call.text(0, row), path.get(row)?).map(|found| found.is_some()))
        })
    });
    JSON_VALID (text: Text) -> Truth, "Whether it is JSON",
        Kernel(|call| call.map(|row| serde_json::from_slice::<&RawValue>(call.text(0, row)).is_ok()));
    TO_JSON (value: Any) -> Text, "The value as JSON", Kernel(to_json);
    JSON_OBJECT (key: Any, value: Any ..more: Any) -> Text, "An object, from keys in quotes and values by turns", Spelled(Form::JsonObject);
}

const NOT_JSON: &str = "it is not JSON (GET_JSON_OBJECT gives NULL for such text, and JSON_VALID finds it)";

fn to_json(call: &Call) -> Outcome {
    call.write(|row, out| {
        let (value, of) = (call.get(0, row), call.operands[0].of);
        let least_bytes = if let Value::Text(text) = value { text.len() } else { value.added_bytes(of) };
        call.allow(least_bytes).map(|()| value.write_json(of, out))
    })
}

enum Step {
    Key(String),
    /// A negative one counts from the end.
    Index(i64),
    /// A key that starts with a slash, and its steps as a JSON pointer, which count if there is no such key.
    KeyOrPointer(Box<Step>, Vec<Step>),
    Every,
}

/// What starts with neither `$` nor `/` is one key.
fn parse_path(path: &[u8]) -> Result<Vec<Step>, String> {
    let path = path.to_str_lossy();
    if let Some(pointer) = path.strip_prefix('/') {
        let steps =
            pointer.split('/').map(|key| Step::Key(key.replace("~1", "/").replace("~0", "~"))).collect();
        return Ok(vec![Step::KeyOrPointer(Box::new(Step::Key(path.into_owned())), steps)]);
    }
    let Some(mut rest) = path.strip_prefix('$') else { return Ok(vec![Step::Key(path.into_owned())]) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let step;
        (step, rest) = parse_step(rest)
            .ok_or_else(|| format!("'{path:.60}' is not a path such as '$.items[0].name'"))?;
        steps.push(step);
    }
    Ok(steps)
}

fn parse_step(path: &str) -> Option<(Step, &str)> {
    for (open, close) in [(".\"", "\""), ("['", "']"), ("[\"", "\"]")] {
        if let Some(rest) = path.strip_prefix(open) {
            return rest.split_once(close).map(|(key, rest)| (Step::Key(key.to_owned()), rest));
        }
    }
    let (word, rest) = match path.strip_prefix('.') {
        Some(rest) => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        None => path.strip_prefix('[')?.split_once(']')?,
    };
    let step = match word {
        "" => return None,
        "*" => Step::Every,
        key if path.starts_with('.') => Step::Key(key.to_owned()),
        index => Step::Index(index.trim_start_matches('#').parse().ok()?),
    };
    Some((step, rest))
}

/// Shows each member of an object with its key, or each item of an array. It checks all of `json`.
fn each_child<'j>(json: &'j str, each: impl FnMut(Option<&str>, &'j str)) -> Result<(), Problem> {
    #[derive(serde::Deserialize)]
    struct Key<'j>(#[serde(borrow)] Cow<'j, str>);

    struct Children<F>(F);

    impl<'j, F: FnMut(Option<&str>, &'j str)> Visitor<'j> for Children<F> {
        type Value = ();

        fn expecting(&self, f: &mut Formatter) -> fmt::Result {
            f.write_str("an object or an array")
        }

        fn visit_map<A: MapAccess<'j>>(mut self, mut members: A) -> Result<(), A::Error> {
            while let Some((Key(key), value)) = members.next_entry::<Key, &RawValue>()? {
                (self.0)(Some(&key), value.get());
            }
            Ok(())
        }

        fn visit_seq<A: SeqAccess<'j>>(mut self, mut items: A) -> Result<(), A::Error> {
            while let Some(item) = items.next_element::<&RawValue>()? {
                (self.0)(None, item.get());
            }
            Ok(())
        }
    }

    let mut reader = serde_json::Deserializer::from_str(json);
    let outcome = match json.starts_with(['{', '[']) {
        true => reader.deserialize_any(Children(each)),
        false => IgnoredAny::deserialize(&mut reader).map(drop),
    };
    outcome.and_then(|()| reader.end()).map_err(|_| NOT_JSON.into())
}

type Found<'j> = Result<Option<Cow<'j, str>>, Problem>;

/// The JSON at the path. With a `*` in it, that is an array of all that is found.
fn find<'j>(json: &'j [u8], path: &[Step]) -> Found<'j> {
    let mut json = str::from_utf8(json).map_err(|_| NOT_JSON)?.trim_ascii();
    if path.is_empty() {
        each_child(json, |_, _| {})?;
    }
    for (place, step) in path.iter().enumerate() {
        let Step::Every = step else {
            let Some(child) = child(json, step)? else { return Ok(None) };
            json = child;
            continue;
        };
        let mut all = String::from("[");
        each_child(json, |_, child| push_item(&mut all, child))?;
        all.push(']');
        for step in &path[place + 1..] {
            all = children(&all, step)?;
        }
        return Ok((all != "[]").then(|| all.into()));
    }
    Ok(Some(json.into()))
}

/// The array of what a step finds in each item of an array. A list of slices could be eight times as large.
fn children(array: &str, step: &Step) -> Result<String, Problem> {
    let (mut found, mut outcome) = (String::from("["), Ok(()));
    let mut add = |child: &str| push_item(&mut found, child);
    each_child(array, |_, parent| {
        if outcome.is_ok() {
            outcome = match step {
                Step::Every => each_child(parent, |_, child| add(child)),
                _ => child(parent, step).map(|child| child.into_iter().for_each(&mut add)),
            };
        }
    })?;
    outcome.map(|()| found + "]")
}

fn push_item(open_array: &mut String, item: &str) {
    open_array.extend([if open_array.len() > 1 { "," } else { "" }, item]);
}

fn child<'j>(json: &'j str, step: &Step) -> Result<Option<&'j str>, Problem> {
    if let Step::KeyOrPointer(key, steps) = step {
        let follow = |parent: Option<&'j str>, step| parent.map_or(Ok(None), |parent| child(parent, step));
        return child(json, key)?
            .map_or_else(|| steps.iter().try_fold(Some(json), follow), |found| Ok(Some(found)));
    }
    let (mut found, mut number) = (None, 0);
    if let Step::Index(..0) = step {
        each_child(json, |_, _| number -= 1)?;
    }
    each_child(json, |key, child| {
        let is_wanted = match (step, key) {
            (Step::Key(wanted), Some(key)) => wanted == key,
            (Step::Index(wanted), None) => *wanted == number,
            // `json -> 0` has come here as text.
            (Step::Key(wanted), None) => wanted.parse() == Ok(number),
            _ => false,
        };
        found = found.or(is_wanted.then_some(child));
        number += 1;
    })?;
    Ok(found)
}

/// Appends valid JSON without the spaces between its parts.
fn compact(json: &str, out: &mut Vec<u8>) {
    let (mut in_string, mut is_escaped) = (false, false);
    out.extend(json.bytes().filter(|&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    }));
}

/// Appends a string's text, or any other value's JSON. JSON's null is NULL.
fn unquoted(json: &str, out: &mut Vec<u8>) -> Result<Option<()>, Problem> {
    match json.as_bytes() {
        b"null" => return Ok(None),
        [b'"', text @ .., b'"'] if !text.contains(&b'\\') => out.extend_from_slice(text),
        // As bytes, a string may hold half of a surrogate pair.
        [b'"', ..] => {
            serde_json::Deserializer::from_str(json).deserialize_bytes(Appended(out)).map_err(|_| NOT_JSON)?
        }
        _ => compact(json, out),
    }
    Ok(Some(()))
}

struct Appended<'a>(&'a mut Vec<u8>);

impl Visitor<'_> for Appended<'_> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, text: &[u8]) -> Result<(), E> {
        self.0.extend_from_slice(text.to_str_lossy().as_bytes());
        Ok(())
    }
}

fn extract(binding: &CallSite, write: fn(Found, &mut Vec<u8>) -> Result<Option<()>, Problem>) -> Preparation {
    let path = Pattern::new(binding, 1, parse_path)?;
    kernel(move |call| {
        let mut path = path.rows(call);
        call.write(|row, out| write(find(call.text(0, row), path.get(row)?), out))
    })
}

/// For a function of the JSON at a path that may be left out.
fn inspect(binding: &CallSite, push: fn(&Call, &str, &mut Builder) -> Result<(), Problem>) -> Preparation {
    let path = (binding.types.len() > 1).then(|| Pattern::new(binding, 1, parse_path)).transpose()?;
    kernel(move |call| {
        let mut path = path.as_ref().map(|path| path.rows(call));
        call.build(|row, column| {
            let path = path.as_mut().map(|path| path.get(row)).transpose()?;
            find(call.text(0, row), path.map_or(&[], Vec::as_slice))?
                .map(|json| push(call, &json, column))
                .transpose()
        })
    })
}

fn items(call: &Call, json: &str, column: &mut Builder) -> Result<(), Problem> {
    if !json.starts_with('[') {
        column.push(Value::Null);
        return Ok(());
    }
    let (mut text, mut outcome) = (Vec::new(), Ok(()));
    let mut push = |item| {
        text.clear();
        column.items().push(unquoted(item, &mut text)?.map_or(Value::Null, |()| Value::Text(&text)));
        call.allow(column.text_bytes())
    };
    each_child(json, |_, item| {
        if outcome.is_ok() {
            outcome = push(item);
        }
    })?;
    outcome.map(|()| column.end_list())
}
