//! The names of the keys that the runtime sets for a job's code to read, such as the task's id and its input file.

pub const INPUT_DIR: &str = "mapreduce.input.fileinputformat.inputdir";
/// The input paths as they were given, as a list in JSON.
pub const INPUTS: &str = "mr.input.paths";
pub const OUTPUT_DIR: &str = "mapreduce.output.fileoutputformat.outputdir";
pub const JOB_ID: &str = "mapreduce.job.id";
pub const JOB_NAME: &str = "mapreduce.job.name";
pub const MAPS: &str = "mapreduce.job.maps";
pub const REDUCES: &str = "mapreduce.job.reduces";
pub const MEMORY: &str = crate::api::config::MEMORY;
pub const RESUME: &str = "mr.resume";
pub const PARTITION: &str = "mapreduce.task.partition";
pub const IS_MAP: &str = "mapreduce.task.ismap";
pub const TASK_ID: &str = "mapreduce.task.id";
pub const ATTEMPT_ID: &str = "mapreduce.task.attempt.id";
pub const INPUT_FILE: &str = "mapreduce.map.input.file";
pub const INPUT_START: &str = "mapreduce.map.input.start";
pub const INPUT_LENGTH: &str = "mapreduce.map.input.length";
