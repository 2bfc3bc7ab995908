//! Picks the sample on which a large input is verified: the beginnings of files that are spread evenly over it.

use indicatif::BinaryBytes;

use crate::api::Key;
use crate::format::SplitPolicy;
use crate::inspect::text::count;
use crate::storage::Status;

pub(super) const SAMPLE: Key =
    Key::new("mr.verify.sample.bytes", "16m", "About how much of a larger input --verify runs the job on.");

/// What a file costs beyond its bytes, as each may start a command.
const FILE_BYTES: u64 = 16 << 10;

pub(super) struct InputSample {
    /// The most that is read of one file.
    pub head_bytes: Option<u64>,
    files: u64,
    bytes: u64,
    all_files: u64,
    all_bytes: u64,
}

impl InputSample {
    /// Leaves in `files` those that are read.
    pub fn take(files: &mut Vec<Status>, most_bytes: u64) -> Self {
        let bytes = |files: &[Status], head: u64| files.iter().map(|file| file.len.min(head)).sum::<u64>();
        let (all_files, all_bytes) = (files.len() as u64, bytes(files, u64::MAX));
        let head_bytes =
            (all_bytes > most_bytes).then(|| (most_bytes / all_files).max(SplitPolicy::LEAST_HEAD_BYTES));
        if let Some(head) = head_bytes {
            let cost_bytes: u64 = files.iter().map(|file| file.len.clamp(FILE_BYTES, head)).sum();
            let stride = cost_bytes.div_ceil(most_bytes.max(head));
            *files = files.drain(..).step_by(stride as usize).collect();
        }
        let (files, bytes) = (files.len() as u64, bytes(files, head_bytes.unwrap_or(u64::MAX)));
        Self { head_bytes, files, bytes, all_files, all_bytes }
    }
}

/// Tells the user what the samples of all sources come to.
pub(super) fn describe<'a>(samples: impl Iterator<Item = &'a InputSample> + Clone) -> String {
    let total = |of: fn(&InputSample) -> u64| samples.clone().map(of).sum::<u64>();
    let (bytes, all_bytes) = (total(|sample| sample.bytes), total(|sample| sample.all_bytes));
    if bytes == all_bytes {
        return "on the whole input".into();
    }
    format!(
        "on a sample of the {}: {} from the top of {} of {} ({})",
        BinaryBytes(all_bytes),
        BinaryBytes(bytes),
        total(|sample| sample.files),
        count(total(|sample| sample.all_files), "file"),
        SAMPLE.name
    )
}
