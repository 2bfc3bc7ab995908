//! Opens files for writing, cuts their bytes into blocks and packets, and keeps them alive while they are idle.

use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, Once, Weak};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use hdfs_native::WriteOptions;

use super::block::BlockWriter;
use super::messages::{
    AddBlock, Answer, Append, Appended, Complete, Create, FileStatus, GetBlockLocations, GetFileInfo,
    LocatedBlock, LocatedBlocks, Permission, RenewLease,
};
use super::name_nodes::{NameNodes, Patience};
use super::session::HdfsSession;
use crate::api::Config;
use crate::parallel::lock;
use crate::storage::hdfs::connection::Connection;
use crate::storage::hdfs::security;
use crate::storage::{FileSink, Replicas};

const PACKET_BYTES: u64 = 64 << 10;
/// Data nodes give up on a writer after a minute's silence, and the name node lets others take its file.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(15);
const CREATE_NEW: u32 = 1;
/// In a status's flags.
const IS_ENCRYPTED: u32 = 2;

/// The block that a file is at, which the heartbeats share.
type Current = Mutex<Option<BlockWriter>>;
type OpenFiles = Mutex<Vec<Weak<Current>>>;

pub(in crate::storage::hdfs) struct Files {
    session: Arc<HdfsSession>,
    open: Arc<OpenFiles>,
    keeps_alive: Once,
}

impl Files {
    /// `None` for a cluster that only the crate can use. Nothing is sent yet.
    pub fn new(connection: &Connection, config: &Config) -> Result<Option<Self>> {
        let of_service =
            |key: &str| config.text(&format!("dfs.client.failover.{key}.{}", connection.address()));
        // The crate would not know how far an observer must have caught up, to show what was written here.
        let has_observers = of_service("proxy.provider").is_some_and(|class| class.contains("Observer"));
        if security::uses_sasl(config) || has_observers || of_service("resolve-needed").is_some() {
            return Ok(None);
        }
        let by_name = config.get_or("dfs.client.use.datanode.hostname", false)?;
        Ok(NameNodes::new(connection, config).map(|name_nodes| Self {
            session: Arc::new(HdfsSession::new(name_nodes, by_name)),
            open: Arc::default(),
            keeps_alive: Once::new(),
        }))
    }

    /// Why the name node turns this client away, if it does.
    pub fn refusal(&self) -> Option<io::Error> {
        self.session.defaults().err().filter(|error| error.kind() == ErrorKind::PermissionDenied)
    }

    /// Whether the file at `path`, or a new one in the folder there, is sent and stored as it is.
    pub fn can_write(&self, path: &str) -> io::Result<bool> {
        let Answer::<FileStatus> { result } =
            self.session.name_nodes.call("getFileInfo", &GetFileInfo { path: path.into() })?;
        let FileStatus { encryption, erasure_coding, flags, .. } = result.unwrap_or_default();
        let is_plain = encryption.is_none() && erasure_coding.is_none() && flags & IS_ENCRYPTED == 0;
        Ok(is_plain && !self.session.defaults()?.encrypts_transfers)
    }

    /// If `nodes` are named, the file has a copy on each.
    pub fn create(
        &self,
        path: &str,
        options: &WriteOptions,
        nodes: &[String],
    ) -> io::Result<Box<dyn FileSink>> {
        let defaults = self.session.defaults()?;
        let replication = Some(nodes.len() as u32).filter(|&count| count > 0).or(options.replication);
        let request = Create {
            path: path.into(),
            masked: Permission { bits: options.permission },
            client: self.session.client.clone(),
            flags: CREATE_NEW,
            create_parent: options.create_parent,
            replication: replication.unwrap_or(defaults.replication),
            block_bytes: options.block_size.unwrap_or(defaults.block_bytes),
            // A folder's default ACL takes the place of the umask.
            unmasked: Permission { bits: 0o666 },
        };
        self.writer(path, &self.session.ask("create", &request)?, None, nodes)
    }

    pub fn append(&self, path: &str) -> io::Result<Box<dyn FileSink>> {
        let request = Append { path: path.into(), client: self.session.client.clone() };
        let Appended { last, status } = self.session.name_nodes.call("append", &request)?;
        self.writer(path, &status, last, &[])
    }

    pub fn replicas(&self, path: &str, range: Range<u64>) -> io::Result<Vec<Replicas>> {
        let request =
            GetBlockLocations { path: path.into(), offset: range.start, len: range.end - range.start };
        let LocatedBlocks { blocks, .. } = self.session.ask("getBlockLocations", &request)?;
        let replicas = |block: LocatedBlock| Replicas {
            bytes: range.end.min(block.offset + block.id.len).saturating_sub(range.start.max(block.offset)),
            nodes: block.nodes.iter().map(|node| node.address()).collect(),
        };
        Ok(blocks.into_iter().map(replicas).collect())
    }

    /// Whether a block of the file is still being written.
    pub fn is_unfinished(&self, path: &str) -> io::Result<bool> {
        let request = GetBlockLocations { path: path.into(), offset: 0, len: 1 };
        let LocatedBlocks { blocks, is_last_block_complete } =
            self.session.ask("getBlockLocations", &request)?;
        Ok(!blocks.is_empty() && !is_last_block_complete)
    }

    fn writer(
        &self,
        path: &str,
        status: &FileStatus,
        last: Option<LocatedBlock>,
        favoured: &[String],
    ) -> io::Result<Box<dyn FileSink>> {
        let (session, block_bytes) = (self.session.clone(), status.block_bytes);
        let block = last.map(|last| BlockWriter::resume(&session, last, block_bytes)).transpose()?;
        let offset = block.as_ref().map_or(0, BlockWriter::len);
        let current = Arc::new(Mutex::new(block));
        self.keep_alive(&current);
        let next_block = AddBlock {
            path: path.into(),
            client: session.client.clone(),
            file_id: status.file_id,
            favoured: favoured.into(),
            ..AddBlock::default()
        };
        let chunk_bytes = session.defaults()?.chunk_bytes.into();
        let packet = Vec::new();
        Ok(Box::new(Writer {
            session,
            current,
            next_block,
            block_bytes,
            chunk_bytes,
            offset,
            packet,
            is_broken: false,
        }))
    }

    fn keep_alive(&self, current: &Arc<Current>) {
        let mut open = lock(&self.open);
        open.retain(|file| file.strong_count() > 0);
        open.push(Arc::downgrade(current));
        // Two threads, since a renewal waits for as long as a failover takes.
        self.keeps_alive.call_once(|| {
            repeat(self.open.clone(), |files| {
                // A file that is locked is not idle.
                let idle = files.iter().filter_map(|file| file.try_lock().ok());
                idle.for_each(|mut current| current.iter_mut().for_each(BlockWriter::send_heartbeat));
            });
            let session = self.session.clone();
            repeat(self.open.clone(), move |files| {
                drop(files);
                // A lease that is lost fails the file's next call.
                let _ = session
                    .name_nodes
                    .call::<()>("renewLease", &RenewLease { client: session.client.clone() });
            });
        });
    }
}

/// Gives `action` the open files now and then, if there are any.
fn repeat(open: Arc<OpenFiles>, action: impl Fn(Vec<Arc<Current>>) + Send + 'static) {
    thread::spawn(move || {
        loop {
            thread::sleep(KEEP_ALIVE_PERIOD);
            let files: Vec<_> = lock(&open).iter().filter_map(Weak::upgrade).collect();
            if !files.is_empty() {
                action(files);
            }
        }
    });
}

struct Writer {
    session: Arc<HdfsSession>,
    current: Arc<Current>,
    next_block: AddBlock,
    block_bytes: u64,
    chunk_bytes: u64,
    /// Where in its block `packet` begins.
    offset: u64,
    packet: Vec<u8>,
    /// Whether bytes were lost, so that the file must never be closed as if whole.
    is_broken: bool,
}

impl Writer {
    /// A packet that begins within a chunk, as an append's first may, must end with it.
    fn packet_bytes(&self) -> usize {
        let most_bytes = match self.offset % self.chunk_bytes {
            0 => PACKET_BYTES.next_multiple_of(self.chunk_bytes),
            begun => self.chunk_bytes - begun,
        };
        most_bytes.min(self.block_bytes - self.offset) as usize
    }

    fn send(&mut self, is_last: bool) -> io::Result<()> {
        if std::mem::replace(&mut self.is_broken, true) {
            return Err(io::Error::other("an earlier write to it failed"));
        }
        let mut current = lock(&self.current);
        if !self.packet.is_empty() {
            let mut block = match current.take() {
                Some(block) => block,
                None => BlockWriter::add(&self.session, self.next_block.clone(), self.block_bytes)?,
            };
            block.send(&self.packet)?;
            self.packet.clear();
            self.offset = block.len() % self.block_bytes;
            *current = Some(block);
        }
        if let Some(block) = current.take_if(|_| is_last || self.offset == 0) {
            self.next_block.previous = Some(block.close()?);
        }
        self.is_broken = false;
        Ok(())
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.packet_bytes() - self.packet.len());
        self.packet.extend_from_slice(&bytes[..count]);
        if self.packet.len() == self.packet_bytes() {
            self.send(false)?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl FileSink for Writer {
    /// Returns once the data nodes have every byte, and the name node knows it.
    fn close(mut self: Box<Self>) -> Result<()> {
        self.send(true)?;
        let AddBlock { path, client, previous: last, file_id, .. } = self.next_block;
        let (request, mut patience) = (Complete { path, client, last, file_id }, Patience::new());
        while !self.session.name_nodes.call::<bool>("complete", &request)? {
            if !patience.pause() {
                return Err(
                    io::Error::new(ErrorKind::TimedOut, "the data nodes do not confirm its blocks").into()
                );
            }
        }
        Ok(())
    }
}
