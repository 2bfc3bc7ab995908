//! Gives Hadoop an input that makes it start each map container near the blocks that it will read.
//!
//! A container's input is only its number. Hadoop places a task near its input, so that number is put in a file of
//! its own, on the data nodes that hold most of the container's real input.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::shares::Share;
use crate::runtime::splits::MapTask;
use crate::storage::{Location, Replicas, requests};

/// Of each container, since every split costs a call to the name node.
const MOST_SPLITS_ASKED: usize = 16;
/// Hadoop's usual number of copies. More would make a poor node look as good as the best.
const MOST_NODES: usize = 3;

/// Writes the numbers at `input`, and gives the class of the format that reads them.
pub(super) fn write_input(input: &Location, tasks: &[MapTask], shares: &[Share]) -> Result<&'static str> {
    // Of one length, since Hadoop numbers its tasks by falling size.
    let line = |number: usize| format!("{number:06}\n");
    let nodes =
        requests::map(shares, |share| replicas(&tasks[share.clone()]).map(|all| nearest_nodes(&all)))?;
    if nodes.iter().all(Vec::is_empty) {
        input.write((0..shares.len()).map(line).collect::<String>())?;
        return Ok("org.apache.hadoop.mapred.lib.NLineInputFormat");
    }
    input.create_folder()?;
    requests::for_each(&nodes.iter().enumerate().collect::<Vec<_>>(), |&(number, nodes)| {
        let mut file = input.join(line(number).trim_end()).create_on(nodes)?;
        file.write_all(line(number).as_bytes())?;
        file.close()
    })?;
    Ok("org.apache.hadoop.mapred.TextInputFormat")
}

fn replicas(tasks: &[MapTask]) -> Result<Vec<Replicas>> {
    let splits: Vec<_> = tasks.iter().flat_map(|task| &task.splits).filter(|split| split.len() > 0).collect();
    let mut all = Vec::new();
    for split in splits.iter().step_by(splits.len().div_ceil(MOST_SPLITS_ASKED).max(1)) {
        all.extend(split.location().replicas(split.start()..split.start() + split.len())?);
    }
    Ok(all)
}

/// The nodes with the most bytes. They are as many as a block has copies, so a container's number is as safe as its
/// input.
fn nearest_nodes(blocks: &[Replicas]) -> Vec<String> {
    let mut held_bytes = BTreeMap::<&String, u64>::new();
    for block in blocks {
        block.nodes.iter().for_each(|node| *held_bytes.entry(node).or_default() += block.bytes);
    }
    let mut nodes: Vec<_> = held_bytes.into_iter().collect();
    nodes.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let copies = blocks.iter().map(|block| block.nodes.len()).max().unwrap_or(0);
    nodes.into_iter().take(copies.min(MOST_NODES)).map(|(node, _)| node.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nodes_with_most_bytes_are_chosen_and_as_many_as_there_are_copies() {
        let block =
            |bytes, nodes: &str| Replicas { bytes, nodes: nodes.split(' ').map(String::from).collect() };
        assert_eq!(nearest_nodes(&[block(5, "a"), block(3, "b"), block(3, "b")]), ["b"]);
        assert_eq!(nearest_nodes(&[block(5, "a d"), block(3, "b d"), block(1, "b c")]), ["d", "a"]);
        assert_eq!(nearest_nodes(&[block(1, "a b c d e")]).len(), MOST_NODES);
        assert!(nearest_nodes(&[]).is_empty());
    }
}
