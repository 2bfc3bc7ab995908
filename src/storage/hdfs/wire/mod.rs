//! Writes files and finds blocks by speaking HDFS's protocols directly.
//!
//! `hdfs-native` cannot ask for a block that avoids a data node, and a name node offers a dead one for ten minutes.
//! With the crate, one dead node would fail most writes for that long. Nor does it tell where blocks lie, or put
//! them on chosen nodes. What needs SASL, a cipher or an erasure code is still left to it.
//!
//! | File | Its job |
//! |---|---|
//! | `messages` | The protocols' messages |
//! | `name_nodes` | Calls to the active name node, repeated across a failover |
//! | `pipeline` | One connection to a chain of data nodes |
//! | `session` | What a process's writers share: its name, and the nodes that it found dead |
//! | `block` | One block, whose pipeline is rebuilt without a node that fails |
//! | `file` | A file as a row of blocks, kept alive while it is open |

mod block;
mod file;
mod messages;
mod name_nodes;
mod pipeline;
mod session;

pub(super) use file::Files;
