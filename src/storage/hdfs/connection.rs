//! Blocking calls to one cluster, each with a deadline.
//!
//! `hdfs-native` waits for a silent name node for ever, and tries a refusing one for minutes. That is why its
//! asynchronous client is used here, where a call can be abandoned, and not its blocking one.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use hdfs_native::{Client, ClientBuilder, HdfsError};
use tokio::runtime::Runtime;

use super::failure::describe;
use super::security;
use crate::api::{Config, Key};

pub(in crate::storage) const CONNECT_TIMEOUT: Key =
    Key::new("ipc.client.connect.timeout", "10000", "Milliseconds to wait for a name node's first answer");
pub(in crate::storage) const CALL_TIMEOUT: Key = Key::new(
    "ipc.client.rpc-timeout.ms",
    "60000",
    "Milliseconds to wait for its later answers; 0 is for ever",
);

const DEFAULT_PORT: u16 = 8020;
/// Longer than the crate takes to give up on three silent data nodes in turn.
pub(super) const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);
/// A lone name node has no standby to wait for.
const LONE_RETRIES: [(&str, &str); 2] =
    [("dfs.client.failover.max.attempts", "2"), ("dfs.client.failover.sleep.base.millis", "50")];

pub(super) struct Connection {
    address: String,
    client: Client,
    runtime: Runtime,
    /// Whether the last call was answered. A name node that was is given longer: it may be busy, or failing over.
    answered: AtomicBool,
    pub connect_timeout: Duration,
    pub call_timeout: Duration,
}

impl Connection {
    /// `address` is `host:port`, a name service, or a host on the default port. Nothing is sent yet.
    pub fn new(address: &str, config: &Config) -> Result<Self> {
        security::check(config)?;
        let runtime = Runtime::new()?;
        // The crate reads the site files too, but does not expand `${x}` in them.
        let settings: HashMap<&str, String> =
            config.keys().filter_map(|key| Some((key, config.text(key)?))).collect();
        let build = |address: &str| {
            let retries = LONE_RETRIES.into_iter().filter(|_| has_port(address));
            let settings = retries.chain(settings.iter().map(|(key, value)| (*key, value.as_str())));
            let url = format!("hdfs://{}", security::token_address(address, config));
            let builder = ClientBuilder::new().with_url(url).with_config(settings);
            builder
                .with_io_runtime(runtime.handle().clone())
                .build()
                .map(|client| (address.to_owned(), client))
        };
        let (address, client) = match build(address) {
            Err(HdfsError::InvalidArgument(_)) if !has_port(address) => {
                build(&format!("{address}:{DEFAULT_PORT}"))
            }
            built => built,
        }
        .map_err(describe)?;
        let timeout =
            |key| config.read(key).map(|ms| if ms == 0 { Duration::MAX } else { Duration::from_millis(ms) });
        let (connect_timeout, call_timeout) = (timeout(&CONNECT_TIMEOUT)?, timeout(&CALL_TIMEOUT)?);
        // A name service may be failing over at this very moment.
        let answered = AtomicBool::new(!has_port(&address));
        Ok(Self { address, client, runtime, answered, connect_timeout, call_timeout })
    }

    /// With its port, unless it is a name service.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Makes a call to the name node.
    pub fn ask<'a, T, F>(&'a self, call: impl FnOnce(&'a Client) -> F) -> io::Result<T>
    where
        F: Future<Output = hdfs_native::Result<T>>,
    {
        let (timeout, key) = match self.answered.load(Ordering::Relaxed) {
            true => (self.call_timeout, CALL_TIMEOUT.name),
            false => (self.connect_timeout, CONNECT_TIMEOUT.name),
        };
        let answer = self.wait(timeout, call(&self.client));
        self.answered.store(!matches!(answer, None | Some(Err(HdfsError::IOError(_)))), Ordering::Relaxed);
        let silent =
            |kind, how| io::Error::new(kind, format!("the name node {} does not answer{how}", self.address));
        match answer {
            None => Err(silent(ErrorKind::TimedOut, format!(" within {timeout:?} ({key})"))),
            Some(Err(HdfsError::IOError(error))) if error.kind() == ErrorKind::ConnectionAborted => {
                Err(silent(ErrorKind::ConnectionAborted, format!(": {error}")))
            }
            Some(Err(HdfsError::IOError(error))) => {
                Err(silent(ErrorKind::NotConnected, format!(": {error}")))
            }
            Some(answer) => answer.map_err(describe),
        }
    }

    /// Reads or writes a file's bytes, which takes data nodes and now and then the name node.
    pub fn transfer<T>(&self, step: impl Future<Output = hdfs_native::Result<T>>) -> io::Result<T> {
        let stalled = || {
            io::Error::new(ErrorKind::TimedOut, format!("HDFS did not answer within {TRANSFER_TIMEOUT:?}"))
        };
        self.wait(TRANSFER_TIMEOUT, step).ok_or_else(stalled)?.map_err(describe)
    }

    fn wait<F: Future>(&self, timeout: Duration, future: F) -> Option<F::Output> {
        let mut output = None;
        self.drive(timeout, pin!(async { output = Some(future.await) }));
        output
    }

    /// Takes any future by reference, so that the runtime's code is compiled once.
    fn drive(&self, timeout: Duration, future: Pin<&mut dyn Future<Output = ()>>) {
        self.runtime.block_on(async { _ = tokio::time::timeout(timeout, future).await });
    }
}

pub(super) fn has_port(address: &str) -> bool {
    address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}
