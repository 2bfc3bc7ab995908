//! What a cluster's settings ask of a client's security, and whether this build can give it.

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

/// Kerberos is the system's library, which a static program cannot load safely.
pub(super) fn check(config: &Config) -> Result<()> {
    ensure!(
        !(os::is_static() && uses_kerberos(config)),
        "the cluster uses Kerberos, which a statically linked mr cannot: use a build without crt-static"
    );
    Ok(())
}
