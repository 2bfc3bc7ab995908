//! Finds what a table's name means: a `WITH` table or a view, what `--table` says, or a file of that name.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use anyhow::{Context, Result};
use sqlparser::ast::{Ident, ObjectName};

use super::Binder;
use super::name::key_for;
use super::scope::{Names, Scope, fold};
use crate::api::{Config, Key};
use crate::runtime::key;
use crate::sql::expr::Expr;
use crate::sql::parse::{Position, refuse};
use crate::sql::plan::{Node, Plan};
use crate::sql::suggest::advice;
use crate::sql::table::Table;
use crate::storage::{Location, Status};

pub(crate) const FOLDER: Key =
    Key::new("sql.tables", "", "The folder in which a table's name is looked up, as --tables gives it.");
pub(crate) const TABLE: Key =
    Key::new("sql.table.NAME", "", "The path of the table NAME, as --table gives it.");
/// Caches the paths that were found, so that the job can be built again, on any machine, without another search.
const FOUND: &str = "mr.sql.paths";

/// A file is the table `orders` if its name is that and nothing but extensions: these, and the formats' names.
const EXTENSIONS: [&str; 17] = [
    "tsv", "psv", "tab", "tbl", "txt", "dat", "jsonl", "ndjson", "parquet", "pq", "seq", "gz", "bz2", "zst",
    "lz4", "snappy", "deflate",
];

/// The path of each name. With none, the catalog takes the name as it is.
pub(in crate::sql) struct TablePaths(BTreeMap<String, Option<String>>);

impl TablePaths {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self(serde_json::from_str(config.raw(FOUND).unwrap_or("{}")).context(FOUND)?))
    }

    pub fn note(&self, notes: &mut Config) -> Result<()> {
        notes.set(FOUND, serde_json::to_string(&self.0)?);
        Ok(())
    }

    /// The warning about the paths that were given to names which no statement uses.
    pub fn unused_warning(&self, config: &Config) -> Option<String> {
        let used: Vec<_> = self.0.keys().map(|name| key_for(&TABLE, name)).collect();
        let prefix = key_for(&TABLE, "");
        let unused = config.keys().filter(|key| !used.iter().any(|used| used == key));
        let unused: Vec<_> = unused
            .filter_map(|key| Some(format!("{}={}", key.strip_prefix(&prefix)?, config.text(key)?)))
            .collect();
        (!unused.is_empty())
            .then(|| format!("--table {} is not read, as the query does not use it", unused.join(", ")))
    }

    fn find(&mut self, parts: &[&str], config: &Config, at: Position) -> Result<Option<String>> {
        let name = parts.join(".");
        if !self.0.contains_key(&name) {
            self.0.insert(name.clone(), search(parts, config, at)?);
        }
        Ok(self.0[&name].clone())
    }
}

fn search(parts: &[&str], config: &Config, at: Position) -> Result<Option<String>> {
    let name = parts.join(".");
    if let Some(path) = config.text(&key_for(&TABLE, &name)) {
        return Ok(Some(path));
    }
    let has_input = config.raw(key::INPUTS).is_some_and(|inputs| inputs != "[]");
    // A path or a glob in double quotes.
    if name.is_empty()
        || name.contains(['/', '*', '?', ',', '{', '[', ':'])
        || (has_input && fold(&name) == "input")
    {
        return Ok(None);
    }
    let given = config.text(FOLDER.name).filter(|folder| !folder.is_empty());
    let mut prefix =
        given.as_ref().map_or(String::new(), |folder| format!("{}/", folder.trim_end_matches('/')));
    let mut folder = Location::parse(given.as_deref().unwrap_or("."), config)?;
    let refuse_both = |first: &str, second: &str| {
        let advice = format!("write one's path in single quotes, or give --table {name}=PATH");
        refuse(at, format!("the table {name} could be {first} or {second}: {advice}"))
    };
    if folder.join(&name).status()?.is_some() {
        // A folder that cannot be listed may still let its files be read.
        let (entries, folded) = (folder.list().unwrap_or_default(), fold(&name));
        let rival = entries
            .iter()
            .filter(|entry| table_name(entry).is_some_and(|table| fold(&table) == folded))
            .map(|entry| entry.location.name().to_string())
            .filter(|file| fold(file) != folded)
            .min();
        return match rival {
            Some(rival) => Err(refuse_both(&format!("{prefix}{name}"), &format!("{prefix}{rival}"))),
            None => Ok(Some(prefix + &name)),
        };
    }
    // Hive's `sales.orders`, whose databases are folders.
    let mut wanted = name.as_str();
    if let [database, table] = parts {
        for inner in [(*database).to_owned(), format!("{database}.db")] {
            if wanted == name && folder.join(&inner).status()?.is_some_and(|status| status.is_dir) {
                (prefix, folder, wanted) = (format!("{prefix}{inner}/"), folder.join(&inner), table);
            }
        }
    }
    let entries = folder.list().with_context(|| format!("cannot look for the table {name} in {folder}"))?;
    let tables: Vec<_> =
        entries.iter().filter_map(|entry| Some((table_name(entry)?, entry.location.name()))).collect();
    let mut found: Vec<_> = tables
        .iter()
        .filter(|(table, _)| fold(table) == fold(wanted))
        .map(|(_, file)| format!("{prefix}{file}"))
        .collect();
    found.sort();
    match &found[..] {
        [only] => Ok(Some(only.clone())),
        [first, second, ..] => Err(refuse_both(first.as_str(), second.as_str())),
        [] if name.contains('.') && wanted == name && given.is_none() => Ok(None),
        [] => {
            let mut known: Vec<_> = tables.iter().map(|(table, _)| table.as_str()).collect();
            known.sort_unstable();
            let place = given.map_or("the working folder".into(), |folder| folder);
            let input = if has_input { "the job's files are the table input, " } else { "" };
            let ways = "--tables DIR names another folder, and a path goes in single quotes, as in FROM 'flights.csv'";
            Err(refuse(
                at,
                format!("there is no table {name} in {place} ({input}{ways}){}", advice(wanted, known)),
            ))
        }
    }
}

/// The name by which a file or a folder is a table, if it is one.
fn table_name(entry: &Status) -> Option<String> {
    let file = entry.location.name();
    let mut name = &*file;
    while let Some((stem, extension)) = name.rsplit_once('.')
        && let extension = extension.to_ascii_lowercase()
        && (EXTENSIONS.contains(&&*extension) || crate::format::named(&extension).is_some())
    {
        name = stem;
    }
    (!name.starts_with(['.', '_']) && (entry.is_dir || name.len() < file.len() || !name.contains('.')))
        .then(|| name.to_owned())
}

impl Binder<'_, '_> {
    /// With the name that its columns go by: `planes` for `'data/planes.csv'`.
    pub(super) fn table(&mut self, name: &ObjectName) -> Result<(Plan, String)> {
        let idents: Vec<&Ident> = name.0.iter().filter_map(|part| part.as_ident()).collect();
        let parts: Vec<_> = idents.iter().map(|part| part.value.as_str()).collect();
        let written = parts.join(".");
        self.at = idents.first().map_or(self.at, |first| first.span.start);
        if idents.iter().any(|part| part.quote_style == Some('\'')) {
            return self.file(&written, false);
        }
        let folded = fold(&written);
        if let Some((_, plan)) = self.with.iter().rfind(|(known, _)| parts.len() == 1 && *known == folded) {
            return Ok((plan.clone(), written));
        }
        if let [_] = parts[..]
            && let Some(plan) = self.view(&folded)?
        {
            return Ok((plan, written));
        }
        let Some(path) = self.paths.find(&parts, self.config, self.at)? else {
            return self.file(&written, parts.len() == 1);
        };
        let (plan, stem) = self.file(&path, false)?;
        Ok((
            plan,
            if path.ends_with(&written) && written.contains('.') {
                stem
            } else {
                parts[parts.len() - 1].to_owned()
            },
        ))
    }

    /// `is_name` says that the path was not written in single quotes.
    pub(super) fn file(&mut self, path: &str, is_name: bool) -> Result<(Plan, String)> {
        let mut table = self.catalog.table(path, is_name, self.at)?;
        if self.catalog.is_unopened(&table) {
            let conditions = self.folder_conditions(&table);
            table = self.catalog.open(&table, &conditions);
        }
        let stem = path.rsplit('/').find(|step| !step.is_empty()).and_then(|file| file.split('.').next());
        let fields = table.columns.clone();
        Ok((Plan::new(Node::Scan(table), fields), stem.unwrap_or_default().to_owned()))
    }

    /// The conditions anywhere in the query that would fit a table of which only the folders are known.
    fn folder_conditions(&mut self, table: &Arc<Table>) -> Vec<Expr> {
        /// The limit on those conditions, since each is tested on every file.
        const MOST_CONDITIONS: usize = 16;
        let scope = Scope::of(&Plan::new(Node::Scan(table.clone()), table.columns.clone()), None);
        let names: Vec<_> = table.columns.iter().map(|column| column.name.as_str()).collect();
        let (written, around) =
            (self.tokens.conditions_on(&names), (mem::take(&mut self.enclosing), self.at));
        let bound =
            written.iter().filter_map(|written| self.conditions(Some(written), Names::of(&scope)).ok());
        let conditions = bound
            .flatten()
            .filter(|condition| condition.find_deferred(|_| true).is_none())
            .take(MOST_CONDITIONS)
            .collect();
        (self.enclosing, self.at) = around;
        conditions
    }

    /// The columns of `SELECT * FROM name`.
    pub(super) fn visible_table(&mut self, name: &ObjectName) -> Result<Plan> {
        let (plan, _) = self.table(name)?;
        let width = visible_width(&plan);
        Ok(plan.pick(0..width))
    }
}

/// The plan's width without the hidden last column that holds the file's name, if the query asks for one.
pub(super) fn visible_width(plan: &Plan) -> usize {
    let is_hidden = matches!(*plan.node, Node::Scan(_))
        && plan.fields.last().is_some_and(|last| last.name == Table::FILE_NAME);
    plan.width() - usize::from(is_hidden)
}
