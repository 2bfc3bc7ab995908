//! What `-mapper`, `-combiner` and `-reducer` name: a command, or one of Hadoop's classes.

use anyhow::Result;

use super::class;
use super::command::Command;
use super::keys::{COMBINER, MAPPER, REDUCER};
use crate::api::{Config, Key};
use crate::runtime::key;

/// `None` passes records on unchanged.
pub(super) struct CommandRoles {
    pub mapper: Option<Command>,
    pub combiner: Option<Command>,
    pub reducer: Option<Command>,
    /// Whether `aggregate` is the combiner and the reducer.
    pub aggregates: bool,
}

impl CommandRoles {
    /// A command that would never start is left out, so nothing is refused for its sake.
    pub fn new(config: &Config) -> Result<Self> {
        let is_class = |text: &str, name| class::find(text, &[(name, ())]).is_some();
        // Not expanded, since `${x}` in a command is meant for its own shell.
        let command = |role, key: &Key, identity| {
            let class_key = format!("mapred.{role}.class");
            if let (None, Some(class)) = (config.raw(key.name), config.raw(&class_key)) {
                class::choose(&class_key, class, &[(identity, ())])?;
            }
            let text = config.raw(key.name).filter(|text| !is_class(text, identity));
            text.map(|text| Command::parse(role, text)).transpose()
        };
        let reduces = config.get::<u32>(key::REDUCES)? != Some(0);
        let is_aggregate = |text| text == "aggregate" || is_class(text, "ValueAggregatorReducer");
        let aggregates = reduces && config.raw(REDUCER.name).is_some_and(is_aggregate);
        let reducing = |role, key| match reduces && !aggregates {
            true => command(role, key, "IdentityReducer"),
            false => Ok(None),
        };
        Ok(Self {
            mapper: command("mapper", &MAPPER, "IdentityMapper")?,
            combiner: reducing("combiner", &COMBINER)?,
            reducer: reducing("reducer", &REDUCER)?,
            aggregates,
        })
    }

    pub fn commands(&mut self) -> Vec<&mut Command> {
        [&mut self.mapper, &mut self.combiner, &mut self.reducer].into_iter().flatten().collect()
    }
}
