//! What a cluster's settings ask of a client's security, and whether this build can give it.

use std::env;
use std::net::{SocketAddr, ToSocketAddrs};

use anyhow::{Result, ensure};

use crate::api::Config;
use crate::os;

fn uses_kerberos(config: &Config) -> bool {
    config
        .text("hadoop.security.authentication")
        .is_some_and(|way| way.trim().eq_ignore_ascii_case("kerberos"))
}

/// Whether name nodes or data nodes begin a connection with SASL.
pub(super) fn uses_sasl(config: &Config) -> bool {
    uses_kerberos(config)
        || config.text("dfs.data.transfer.protection").is_some_and(|level| !level.trim().is_empty())
}

/// The address under which the crate finds a container's token. It looks one up by the very text of the address,
/// and Hadoop files that of a lone name node under its IP address.
pub(super) fn token_address(address: &str, config: &Config) -> String {
    let by_ip = uses_kerberos(config)
        && env::var_os("HADOOP_TOKEN_FILE_LOCATION").is_some()
        && config.get_or("hadoop.security.token.service.use_ip", true).unwrap_or(true);
    let found = by_ip.then(|| address.to_socket_addrs().ok()?.find(SocketAddr::is_ipv4)).flatten();
    found.map_or_else(|| address.to_owned(), |found| found.to_string())
}

/// Kerberos is the system's library, which a static program cannot load safely. Without it the crate has no proxy user.
pub(super) fn check(config: &Config) -> Result<()> {
    ensure!(
        !(os::is_static() && uses_kerberos(config)),
        "the cluster uses Kerberos, which a statically linked mr cannot: use a build without crt-static"
    );
    ensure!(
        uses_kerberos(config) || env::var_os("HADOOP_PROXY_USER").is_none_or(|user| user.is_empty()),
        "HADOOP_PROXY_USER is obeyed only under Kerberos: set HADOOP_USER_NAME"
    );
    Ok(())
}
