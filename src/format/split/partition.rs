//! Hive's partitions: the columns that folders such as `dt=2024-05-01/country=NO` give to the files in them.

use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use percent_encoding::percent_decode;

use crate::storage::Location;

/// Stands for NULL in a folder's name.
const NULL_PARTITION: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PartitionValue {
    pub name: String,
    pub value: Option<Vec<u8>>,
}

/// The partition values in the `depth` folders above a file, the outermost first. Folders not named `column=value`
/// are ignored.
pub(crate) fn partitions(file: &Location, depth: usize) -> Vec<PartitionValue> {
    let folders = file.path().iter().rev().skip(1).take(depth);
    let mut partitions: Vec<_> = folders.filter_map(|folder| parse(folder.as_bytes())).collect();
    partitions.reverse();
    partitions
}

fn parse(folder: &[u8]) -> Option<PartitionValue> {
    let (name, value) = folder.split_once_str("=").filter(|(name, _)| !name.is_empty())?;
    Some(PartitionValue {
        name: percent_decode(name).decode_utf8_lossy().into_owned(),
        value: (value != NULL_PARTITION).then(|| percent_decode(value).collect()),
    })
}
