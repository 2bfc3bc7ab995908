//! The settings of a Streaming job. Its flags become these, so the settings alone describe the job.

use anyhow::Result;

use crate::api::{Config, Key};
pub(super) use crate::runtime::child::keys::{
    ADMIN_ENVIRONMENT, CHILD_ENVIRONMENT, MAP_ATTEMPTS, MAP_ENVIRONMENT, MAP_MEMORY, REDUCE_ATTEMPTS,
    REDUCE_ENVIRONMENT, REDUCE_MEMORY, REPORTER_PREFIX, TIMEOUT,
};

macro_rules! keys {
    ($($constant:ident = $name:literal, $default:literal, $about:literal;)*) => {
        $(pub(crate) const $constant: Key = Key::new($name, $default, $about);)*

        /// The settings that this module reads.
        pub(crate) const KEYS: &[Key] = &[
            $($constant,)* MAP_ENVIRONMENT, REDUCE_ENVIRONMENT, CHILD_ENVIRONMENT, ADMIN_ENVIRONMENT,
            MAP_ATTEMPTS, REDUCE_ATTEMPTS, MAP_MEMORY, REDUCE_MEMORY, TIMEOUT, REPORTER_PREFIX,
        ];
    };
}

keys! {
    MAPPER = "stream.map.streamprocessor", "", "The mapper's command or class: -mapper";
    COMBINER = "stream.combine.streamprocessor", "", "The combiner's command or class: -combiner";
    REDUCER = "stream.reduce.streamprocessor", "", "The reducer's command or class, or aggregate: -reducer";
    ENVIRONMENT = "stream.addenvironment", "", "NAME=VALUE pairs for the commands, with spaces between: -cmdenv";
    INPUT_FORMAT = "mapred.input.format.class", "TextInputFormat", "The input format's class: -inputformat";
    OUTPUT_FORMAT = "mapred.output.format.class", "TextOutputFormat", "The output format's class: -outputformat";
    PARTITIONER = "mapred.partitioner.class", "HashPartitioner", "The partitioner's class: -partitioner";
    LAZY_OUTPUT = "stream.output.lazy", "false", "Leave out the parts that would be empty: -lazyOutput";

    MAP_INPUT = "stream.map.input", "text", "How the mapper reads records: text, keyonlytext or rawbytes";
    MAP_OUTPUT = "stream.map.output", "text", "How the mapper writes records";
    REDUCE_INPUT = "stream.reduce.input", "text", "How the combiner and the reducer read records";
    REDUCE_OUTPUT = "stream.reduce.output", "text", "How the combiner and the reducer write records";
    MAP_INPUT_SEPARATOR = "stream.map.input.field.separator", "\t", "Between key and value on the mapper's stdin";
    MAP_OUTPUT_SEPARATOR = "stream.map.output.field.separator", "\t", "Between the fields that the mapper prints";
    MAP_KEY_FIELDS = "stream.num.map.output.key.fields", "1", "How many of the mapper's fields are the key";
    REDUCE_INPUT_SEPARATOR = "stream.reduce.input.field.separator", "\t",
        "Between key and value on the reducer's stdin";
    REDUCE_OUTPUT_SEPARATOR = "stream.reduce.output.field.separator", "\t",
        "Between the fields that the reducer prints";
    REDUCE_KEY_FIELDS = "stream.num.reduce.output.key.fields", "1", "How many of the reducer's fields are the key";
    IGNORE_KEY = "stream.map.input.ignoreKey", "",
        "Give the mapper values alone; if unset, true for TextInputFormat only";
    KEY_VALUE_SEPARATOR = "mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t",
        "Where KeyValueTextInputFormat cuts a line";
    LINES_PER_MAP = "mapreduce.input.lineinputformat.linespermap", "1",
        "Lines for each map task, with NLineInputFormat";
    IGNORE_SEPARATOR = "mapred.textoutputformat.ignoreseparator", "false",
        "Write no separator after a key whose value is empty";

    KEY_FIELD_SEPARATOR = "mapreduce.map.output.key.field.separator", "\t", "Divides a key into fields for -k";
    PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options", "",
        "The -k ranges that KeyFieldBasedPartitioner hashes";
    PARTITION_FIELDS = "num.key.fields.for.partition", "", "N means -k1,N for KeyFieldBasedPartitioner";
    COMPARATOR = "mapreduce.job.output.key.comparator.class", "", "KeyFieldBasedComparator, to sort by -k ranges";
    GROUP_COMPARATOR = "mapreduce.job.output.group.comparator.class", "",
        "Has no effect, as a reducer's command finds its own groups";
    COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options", "",
        "The -k ranges, with n and r, that KeyFieldBasedComparator sorts by";

    EXIT_IS_FAILURE = "stream.non.zero.exit.is.failure", "true", "Whether a command must exit with status 0";
    TRUNCATE_LIMIT = "stream.jobconf.truncate.limit", "-1", "Cut settings to so many bytes in the environment";
}

/// Reads a separator. As in Hadoop's tasks, an empty one is unset.
pub(super) fn separator(config: &Config, key: &Key) -> Result<Vec<u8>> {
    let given = config.get::<String>(key.name)?.filter(|text| !text.is_empty());
    Ok(given.as_deref().unwrap_or(key.default).into())
}

/// A note that `--sort-by` leaves for the tasks.
pub(super) const READS_EXPONENTS: &str = "mr.streaming.sort.exponents";
