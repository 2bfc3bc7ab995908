//! Picks pieces from all over an input, to learn its types or the spread of its keys.

use super::spec::{SplitKind, SplitSpec};

/// About `count` pieces of `bytes_each` decompressed bytes, spread evenly over `specs`, or all of an input
/// that is no larger. A split that can be read only from its start gives its share there; a pipe none.
pub(crate) fn samples(specs: &[SplitSpec], count: usize, bytes_each: usize) -> Vec<SplitSpec> {
    let total_bytes: u64 = specs.iter().map(SplitSpec::len).sum();
    let bytes_each = bytes_each as u64;
    let stride = (total_bytes / count.max(1) as u64).max(1);
    let mut pieces = Vec::new();
    let mut bytes_before = 0;
    for spec in specs.iter().filter(|spec| spec.len() > 0) {
        let piece =
            |start, plain_bytes| SplitSpec { start, kind: SplitKind::Sample { plain_bytes }, ..spec.clone() };
        let first = spec.start + (stride - bytes_before % stride) % stride;
        bytes_before += spec.len();
        if stride <= bytes_each {
            pieces.push(piece(spec.start, spec.len().div_ceil(stride) * bytes_each));
        } else if spec.kind != SplitKind::Exact && spec.file.codec.is_none() {
            pieces.extend((first..spec.end).step_by(stride as usize).map(|start| piece(start, bytes_each)));
        } else if first < spec.end {
            pieces.push(piece(spec.start, (spec.end - first).div_ceil(stride) * bytes_each));
        }
    }
    pieces
}
