//! Matches one name against one component of a glob, character by character.

use std::ops::RangeInclusive;

use anyhow::Result;

use crate::api::usage;

pub(super) struct Wildcard(Vec<Token>);

enum Token {
    /// `*`
    Anything,
    /// One character. `?` is the negated empty set.
    Set { ranges: Vec<RangeInclusive<char>>, is_negated: bool },
}

impl Wildcard {
    pub fn new(pattern: &str) -> Result<Self> {
        let illegal = |why: &str| usage!("Illegal file pattern {pattern}: {why}");
        let only = |letter| Token::Set { ranges: vec![letter..=letter], is_negated: false };
        let (mut letters, mut tokens) = (pattern.chars(), Vec::new());
        while let Some(letter) = letters.next() {
            tokens.push(match letter {
                '*' => Token::Anything,
                '?' => Token::Set { ranges: Vec::new(), is_negated: true },
                '\\' => only(letters.next().ok_or_else(|| illegal("it ends in a backslash"))?),
                '[' => set(&mut letters)
                    .ok_or_else(|| illegal("a [ is not closed, or a range runs backwards"))?,
                // Braces that close have been multiplied out.
                '{' => return Err(illegal("a { is not closed")),
                letter => only(letter),
            });
        }
        Ok(Self(tokens))
    }

    pub fn matches(&self, name: &str) -> bool {
        // For each length of the name's start, whether the tokens so far match it.
        let name: Vec<char> = name.chars().collect();
        let mut reached = vec![false; name.len() + 1];
        reached[0] = true;
        for token in &self.0 {
            match token {
                Token::Anything => (1..reached.len()).for_each(|len| reached[len] |= reached[len - 1]),
                Token::Set { ranges, is_negated } => {
                    for (at, letter) in name.iter().enumerate().rev() {
                        reached[at + 1] =
                            reached[at] && ranges.iter().any(|range| range.contains(letter)) != *is_negated;
                    }
                    reached[0] = false;
                }
            }
        }
        reached[name.len()]
    }
}

/// Reads what follows a `[`. A `]` that comes first, and a `-` that comes first or last, mean themselves.
fn set(letters: &mut std::str::Chars) -> Option<Token> {
    let is_negated = letters.as_str().starts_with(['!', '^']);
    if is_negated {
        letters.next();
    }
    let member = |letters: &mut std::str::Chars| match letters.next()? {
        '\\' => letters.next(),
        letter => Some(letter),
    };
    let mut ranges = Vec::new();
    while ranges.is_empty() || !letters.as_str().starts_with(']') {
        let first = member(letters)?;
        let mut last = first;
        if letters.as_str().starts_with('-') && !letters.as_str().starts_with("-]") {
            letters.next();
            last = member(letters).filter(|last| *last >= first)?;
        }
        ranges.push(first..=last);
    }
    letters.next();
    Some(Token::Set { ranges, is_negated })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::{damaged_text, pick, randoms};

    #[test]
    fn wildcards_stand_for_characters_and_not_bytes() {
        for (pattern, matched, missed) in [
            ("caf?", "café", "caf"),
            ("caf??", "cafés", "café"),
            ("[é-ë]*x", "êxx", "exx"),
            ("[!é]", "è", "é"),
            ("[]a-]", "-", "b"),
            ("\\*[\\]]", "*]", "a]"),
            ("*a*a*a*a*a*a*a*a*b", "aaaaaaaab", &"a".repeat(200)),
        ] {
            let wildcard = Wildcard::new(pattern).unwrap();
            assert!(wildcard.matches(matched) && !wildcard.matches(missed), "{pattern}");
        }
        assert!(["[a", "[]", "[b-a]", "a\\", "{a*"].iter().all(|pattern| Wildcard::new(pattern).is_err()));
    }

    /// A piece of a pattern, and the letters that it stands for. `*` stands for any run of them.
    type Piece = (&'static str, &'static str);

    fn backtrack(pieces: &[Piece], name: &[char]) -> bool {
        match pieces {
            [] => name.is_empty(),
            [("*", _), rest @ ..] => (0..=name.len()).any(|len| backtrack(rest, &name[len..])),
            [(_, letters), rest @ ..] => {
                name.first().is_some_and(|&first| letters.contains(first)) && backtrack(rest, &name[1..])
            }
        }
    }

    #[test]
    fn any_pattern_matches_as_backtracking_does() {
        const LETTERS: &str = "abé*]";
        let choices = [
            ("*", ""),
            ("?", LETTERS),
            ("a", "a"),
            ("é", "é"),
            ("\\*", "*"),
            ("[a-b]", "ab"),
            ("[!a]", "bé*]"),
            ("[]é]", "]é"),
        ];
        for mut random in randoms(3000) {
            let pieces: Vec<Piece> = (0..random.usize(..5)).map(|_| pick(&mut random, choices)).collect();
            let letters: Vec<_> =
                (0..random.usize(..5)).map(|_| pick(&mut random, LETTERS.chars())).collect();
            let (pattern, name): (String, String) =
                (pieces.iter().map(|piece| piece.0).collect(), letters.iter().collect());
            assert_eq!(
                Wildcard::new(&pattern).unwrap().matches(&name),
                backtrack(&pieces, &letters),
                "{pattern} {name}"
            );
            let _ = Wildcard::new(&damaged_text(&mut random, &pattern, b"[]!^-\\{"))
                .map(|wildcard| wildcard.matches(&name));
        }
    }
}
