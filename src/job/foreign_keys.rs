//! Refuses the Hadoop keys that change a job's result and that `mr` does not implement. Ignoring one would silently
//! give a different result.
//!
//! Hadoop's keys that only tune speed or memory are not here, and have no effect.

use anyhow::{Result, bail};

use crate::api::{Config, Key, usage};
use crate::runtime::yarn;

const JAVA: &str = "it names a Java class, which only a job from a jar can load";
const STREAMING: &str = "only Streaming and jobs from a jar obey it";
const DEBUGGING: &str = "a failed task leaves no files, and starts no script";
const DISK: &str = "a job may use all of the disk";
const ENCODING: &str = "mr chooses how its output is laid out and compressed";
const TOLERANCE: &str =
    "a task that fails for good fails the job. To skip bad records, set mr.bad.records.max";

/// Those that `mr` has, or whose files it refuses.
#[rustfmt::skip]
const CODECS: &[&str] = &[
    ".DefaultCodec", ".DeflateCodec", ".GzipCodec", ".BZip2Codec", ".SnappyCodec", ".Lz4Codec", ".ZStandardCodec",
    ".LzoCodec", ".LzopCodec",
];

/// A key, the values or the ends of class names and paths that ask for what `mr` does anyway, and why any other is not obeyed.
type Foreign = (&'static str, &'static [&'static str], &'static str);

#[rustfmt::skip]
const REFUSED: &[Foreign] = &[
    ("mapreduce.input.pathFilter.class", &[], "it names a Java class. Choose the files with a glob"),
    ("mapreduce.input.fileinputformat.inputdir", &[], "give the inputs as arguments"),
    ("mapreduce.input.multipleinputs.dir.formats", &[], JAVA),
    ("mapreduce.input.multipleinputs.dir.mappers", &[], JAVA),
    ("mapreduce.input.linerecordreader.line.maxlength", &["2147483647"],
        "no line is skipped for its length. mr.record.max.bytes sets a length that fails the job"),
    ("mapreduce.job.map.class", &[], JAVA),
    ("mapreduce.job.combine.class", &[], JAVA),
    ("mapreduce.job.reduce.class", &[], JAVA),
    ("mapreduce.job.partitioner.class", &[".HashPartitioner"], JAVA),
    ("mapreduce.job.combiner.group.comparator.class", &[], JAVA),
    ("mapreduce.job.encrypted-intermediate-data", &["false"], "spills are not encrypted"),
    ("parquet.crypto.factory.class", &[], "the output is not encrypted"),
    ("parquet.encryption.footer.key", &[], "the output is not encrypted"),
    ("spark.sql.sources.partitionOverwriteMode", &["static"],
        "--overwrite replaces all partitions. To replace one, name its folder as the output"),
    ("mapred.map.runner.class", &[".MapRunner"], JAVA),
    ("mapreduce.job.output.key.comparator.class", &[], STREAMING),
    ("mapreduce.job.output.group.comparator.class", &[], STREAMING),
    ("mapred.partitioner.class", &[".HashPartitioner"], STREAMING),
    ("mapred.input.format.class", &[".TextInputFormat"], "for this job, set mapreduce.job.inputformat.class"),
    ("mapred.output.format.class", &[".TextOutputFormat"], "for this job, give --format"),
];

/// Streaming takes Hadoop's identity classes here, and refuses any other itself.
const ROLES: &[Foreign] = &[
    ("mapred.mapper.class", &[], JAVA),
    ("mapred.combiner.class", &[], JAVA),
    ("mapred.reducer.class", &[], JAVA),
];

/// Without these a job gives the same result or fails, and a cluster's site files may set them for all.
const WARNED_OF: &[Foreign] = &[
    ("mapreduce.map.failures.maxpercent", &["0"], TOLERANCE),
    ("mapreduce.reduce.failures.maxpercent", &["0"], TOLERANCE),
    ("mapreduce.map.skip.maxrecords", &["0"], TOLERANCE),
    ("mapreduce.reduce.skip.maxgroups", &["0"], TOLERANCE),
    ("mapred.output.committer.class", &[".FileOutputCommitter"], JAVA),
    ("mapreduce.outputcommitter.factory.class", &[".FileOutputCommitterFactory"], JAVA),
    ("mapreduce.job.max.map", &["-1"], "a job may have any number of map tasks"),
    ("mapreduce.job.max.reduce", &["-1"], "a job may have 100,000 reducers"),
    ("mapreduce.job.local-fs.single-disk-limit.bytes", &["-1"], DISK),
    ("mapreduce.task.local-fs.write-limit.bytes", &["-1"], DISK),
    ("mapreduce.cluster.local.dir", &["/mapred/local"], "hadoop.tmp.dir is the folder for spills"),
    ("mapreduce.job.working.dir", &[], "a relative path starts from the folder that mr was started in"),
    ("mapreduce.task.files.preserve.failedtasks", &["false"], DEBUGGING),
    ("mapreduce.task.files.preserve.filepattern", &[], "no task's files are kept"),
    ("mapreduce.map.debug.script", &[], DEBUGGING),
    ("mapreduce.reduce.debug.script", &[], DEBUGGING),
    ("mapreduce.task.profile", &["false"], "--report shows where a job's time goes"),
    ("mapreduce.totalorderpartitioner.path", &[], "a job that sorts finds its own key ranges"),
    ("io.compression.codecs", CODECS, "a file in a codec that mr lacks is read as it is stored"),
    ("zlib.compress.level", &["DEFAULT_COMPRESSION"], ENCODING),
    ("io.compression.codec.zstd.level", &["3"], ENCODING),
    ("parquet.block.size", &[], ENCODING),
    ("parquet.page.size", &[], ENCODING),
    ("parquet.enable.dictionary", &["true"], ENCODING),
    ("parquet.writer.version", &["v1", "PARQUET_1_0"], ENCODING),
    ("fs.s3.enableServerSideEncryption", &["false"], "fs.s3a.encryption.algorithm encrypts new objects"),
    ("mapreduce.job.end-notification.url", &[], "no server is told when the job ends"),
];

/// Streaming warns of them itself where they have no effect.
const KEY_FIELDS: &[Foreign] = &[
    ("mapreduce.partition.keycomparator.options", &[], STREAMING),
    ("mapreduce.partition.keypartitioner.options", &[], STREAMING),
];

/// On YARN it is obeyed. Hadoop's other APIs ignore it, and 2 is its default.
const MAP_HINT: Foreign = (
    "mapreduce.job.maps",
    &["1", "2"],
    "on one machine the files and mapreduce.input.fileinputformat.split.maxsize decide the number of map tasks",
);

/// Refuses the first such key in `config`, or gives a warning for each, but for those among the job's `own_keys`.
pub(crate) fn check(config: &Config, own_keys: &[Key], is_streaming: bool) -> Result<Vec<String>> {
    let objection = |(key, usual, why): &Foreign| {
        let value = config.text(key)?.trim().to_owned();
        let is_usual = |item: &str| {
            usual.iter().any(|usual| match usual.starts_with(['.', '/']) {
                true => item.ends_with(usual),
                false => item.eq_ignore_ascii_case(usual),
            })
        };
        let mut items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
        let is_obeyed = items.all(is_usual) || own_keys.iter().any(|own| own.is_called(key));
        (!is_obeyed).then(|| format!("{key} is not supported: {why}"))
    };
    let roles = if is_streaming { &[] } else { ROLES };
    if let Some(refusal) = REFUSED.iter().chain(roles).find_map(objection) {
        bail!(usage!("{refusal}"));
    }
    let hint = (is_streaming && !yarn::is_chosen(config)?).then_some(&MAP_HINT);
    let key_fields = if is_streaming { &[] } else { KEY_FIELDS };
    Ok(WARNED_OF.iter().chain(key_fields).chain(hint).filter_map(objection).collect())
}

/// The names of all these keys.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    REFUSED.iter().chain(ROLES).chain(WARNED_OF).map(|(key, ..)| *key)
}
