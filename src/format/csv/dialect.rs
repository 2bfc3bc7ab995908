//! A file's dialect, such as its separator and quoting, and the keys that set it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::missing::Missing;
use crate::api::{Config, Key, Setting, usage};
use crate::format::split::reading::DELIMITER;
use crate::table::DecimalMark;

pub(super) const SEPARATOR: Key = Key::new(
    "mr.csv.separator",
    "",
    "What separates fields: one character, tab, space or \\001. Found from each file if not set.",
);
pub(crate) const HEADER: Key = Key::new(
    "mr.csv.header",
    "auto",
    "Whether files have a header: true, false, auto, or the number of the line that it is on.",
);
pub(super) const QUOTES: Key = Key::new(
    "mr.csv.quotes",
    "auto",
    "Whether double quotes can enclose a field: true, false, auto, or backslash for Spark's \\\" and \\\\ inside them.",
);
pub(super) const DECIMAL: Key = Key::new(
    "mr.csv.decimal",
    "",
    "The decimal mark, point or comma. Once it is set, the other one may stand between thousands.",
);
pub(super) const MISSING: Key = Key::new(
    "mr.csv.missing",
    "",
    "What stands for a missing value besides an empty field, as in NA,-,-999. If not set: NA, NULL, \\N and their like.",
);
pub(super) const EMPTY_ROWS: Key = Key::new(
    "mr.csv.empty.rows",
    "auto",
    "Whether a row with no value is a row of NULLs: keep, skip, or auto, which keeps it in a job's part and else warns.",
);
const TOTALS: Key = Key::new(
    "mr.csv.totals",
    "auto",
    "What to do with rows labelled Total: keep, skip, or auto, which keeps them and warns if one closes a file.",
);

pub(crate) const CSV_KEYS: &[Key] = &[SEPARATOR, HEADER, QUOTES, DECIMAL, MISSING, EMPTY_ROWS, TOTALS];

pub(super) const HIVE_SEPARATOR: u8 = 1;
/// What spreadsheets, databases and Hive write.
pub(super) const USUAL_SEPARATORS: [u8; 5] = [b',', b'\t', b';', b'|', HIVE_SEPARATOR];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Dialect {
    pub separator: u8,
    pub quoting: Quoting,
    /// Whether a quote is text where it would break its row. Most who write tabs never quote.
    pub has_weak_quotes: bool,
    /// Whether even numbers have quotes, so that `""` is the only way to write a missing value.
    pub quotes_all: bool,
    /// Whether text has weak quotes only where it needs them, so that others may be part of a value.
    pub quotes_sparingly: bool,
    /// Whether spaces around a bare text belong to it, as its writer had no quotes to protect them with.
    pub keeps_spaces: bool,
    /// Whether a bare `NaN` is a float and not a missing value, as where `mr` wrote it.
    pub spells_floats: bool,
    pub decimal: Option<DecimalMark>,
    pub missing: Missing,
}

impl Dialect {
    /// For the value in a partition folder's name, which has a spelling of its own for NULL.
    pub const OF_FOLDERS: Self = Self {
        quoting: Quoting::None,
        keeps_spaces: true,
        missing: Missing::HiveOnly,
        ..Self::with_decimal(Some(DecimalMark::Point))
    };

    /// Commas, standard quotes and the usual missing values.
    pub const fn with_decimal(decimal: Option<DecimalMark>) -> Self {
        let (quoting, missing) = (Quoting::Doubled, Missing::Usual);
        Self {
            separator: b',',
            quoting,
            has_weak_quotes: false,
            quotes_all: false,
            quotes_sparingly: false,
            keeps_spaces: false,
            spells_floats: false,
            decimal,
            missing,
        }
    }

    /// What stands before a fraction.
    pub fn mark(&self) -> u8 {
        if self.decimal == Some(DecimalMark::Comma) { b',' } else { b'.' }
    }

    #[inline]
    pub fn has_quotes(&self) -> bool {
        self.quoting != Quoting::None
    }
}

/// How a quote is written inside quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Quoting {
    /// Quotes enclose nothing.
    None,
    Doubled,
    Backslash,
}

impl Setting for Quoting {
    const EXPECTED: &str = "true, false, backslash or auto";

    fn parse(text: &str) -> Option<Self> {
        match bool::parse(text) {
            Some(has_quotes) => Some(if has_quotes { Self::Doubled } else { Self::None }),
            None => text.trim().eq_ignore_ascii_case("backslash").then_some(Self::Backslash),
        }
    }
}

/// What to do with a kind of row that may not be data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Policy {
    Keep,
    Skip,
    /// What is likelier, with a warning.
    Guess,
}

impl Setting for Policy {
    const EXPECTED: &str = "keep, skip or auto";

    fn parse(text: &str) -> Option<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "keep" => Some(Self::Keep),
            "skip" => Some(Self::Skip),
            "auto" => Some(Self::Guess),
            _ => None,
        }
    }
}

/// What the user has said of the files.
pub(super) struct Settings {
    pub separator: Option<u8>,
    pub header: Header,
    pub quoting: Option<Quoting>,
    pub decimal: Option<DecimalMark>,
    pub missing: Missing,
    pub empty_rows: Policy,
    pub totals: Policy,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Self> {
        let delimiter = config.text(DELIMITER.name).unwrap_or_default();
        if !matches!(delimiter.as_str(), "" | "\n" | "\r\n" | "\r") {
            let key = DELIMITER.name;
            return Err(usage!(
                "bad value for {key}: {delimiter:?} cannot end a table's rows, only line ends can"
            ));
        }
        let finds_quoting = config.read::<String>(&QUOTES)?.trim().eq_ignore_ascii_case(QUOTES.default);
        Ok(Self {
            separator: config.get::<Separator>(SEPARATOR.name)?.map(|separator| separator.0),
            header: config.read(&HEADER)?,
            quoting: if finds_quoting { None } else { config.get(QUOTES.name)? },
            decimal: config.get(DECIMAL.name)?,
            missing: config.get_or(MISSING.name, Missing::Usual)?,
            empty_rows: config.read(&EMPTY_ROWS)?,
            totals: config.read(&TOTALS)?,
        })
    }

    pub fn dialect(&self, separator: u8) -> Dialect {
        Dialect {
            separator,
            quoting: self.quoting.unwrap_or(Quoting::Doubled),
            has_weak_quotes: self.quoting.is_none() && separator == b'\t',
            missing: self.missing,
            ..Dialect::with_decimal(self.decimal)
        }
    }
}

pub(super) struct Separator(pub u8);

impl Setting for Separator {
    const EXPECTED: &str = "one ASCII character other than a quote or a line end, tab, space or \\001";

    fn parse(text: &str) -> Option<Self> {
        let byte = match (text.to_ascii_lowercase().as_str(), text.as_bytes()) {
            (_, &[byte]) => byte,
            ("tab" | "\\t", _) => b'\t',
            ("space", _) => b' ',
            ("comma", _) => b',',
            ("semicolon", _) => b';',
            ("pipe", _) => b'|',
            ("^a", _) => 1,
            (code, _) => match code.strip_prefix("\\x").or_else(|| code.strip_prefix("\\u")) {
                Some(hex) => u8::from_str_radix(hex, 16).ok()?,
                None => u8::from_str_radix(code.strip_prefix('\\')?, 8).ok()?,
            },
        };
        (byte.is_ascii() && !b"\0\"\r\n".contains(&byte)).then_some(Self(byte))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Header {
    Auto,
    Present,
    Absent,
    /// Counted from 1.
    OnLine(u64),
}

impl Setting for Header {
    const EXPECTED: &str = "true, false, auto or a line's number";

    fn parse(text: &str) -> Option<Self> {
        Some(match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "true" => Self::Present,
            "false" | "0" => Self::Absent,
            number => Self::OnLine(number.parse().ok()?),
        })
    }
}

impl Setting for DecimalMark {
    const EXPECTED: &str = "point or comma";

    fn parse(text: &str) -> Option<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "point" | "." => Some(Self::Point),
            "comma" | "," => Some(Self::Comma),
            _ => None,
        }
    }
}
