//! A bucket's endpoint, region and timeouts: from Hadoop's `fs.s3a.*` keys, or else as AWS's own tools find out.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::profile::{Profile, variable};
use crate::api::{Config, Key, Setting, usage};

pub(super) const ENDPOINT: Key =
    Key::new("fs.s3a.endpoint", "", "The S3 server; if unset, $AWS_ENDPOINT_URL, the profile's, or AWS");
pub(super) const REGION: Key = Key::new(
    "fs.s3a.endpoint.region",
    "",
    "The bucket's region; if unset, $AWS_REGION, the profile's, or asked for",
);
pub(super) const ACCESS_KEY: Key = Key::new(
    "fs.s3a.access.key",
    "",
    "The key's id; if unset, $AWS_ACCESS_KEY_ID, the profile's, or a role's",
);
pub(super) const SECRET_KEY: Key = Key::new("fs.s3a.secret.key", "", "The secret that goes with it");
pub(super) const SESSION_TOKEN: Key = Key::new("fs.s3a.session.token", "", "The token of a temporary key");
pub(super) const PROVIDER: Key = Key::new(
    "fs.s3a.aws.credentials.provider",
    "",
    "AnonymousAWSCredentialsProvider, or anonymous, reads a public bucket with no key",
);
const PATH_STYLE: Key = Key::new(
    "fs.s3a.path.style.access",
    "",
    "Whether the bucket goes in the path and not the host name; if unset, wherever an endpoint is given",
);
const USES_TLS: Key =
    Key::new("fs.s3a.connection.ssl.enabled", "true", "Whether a bare endpoint means https");
const TIMEOUT: Key = Key::new("fs.s3a.connection.timeout", "60s", "How long S3 may be silent");
const RETRIES: Key = Key::new("fs.s3a.retry.limit", "10", "How often a request that fails is tried again");
const RETRY_PAUSE: Key =
    Key::new("fs.s3a.retry.interval", "100ms", "The first pause before that, which doubles");
const ENCRYPTION: Key = Key::new("fs.s3a.encryption.algorithm", "", "AES256 or SSE-KMS, for new objects");
const ENCRYPTION_KEY: Key = Key::new("fs.s3a.encryption.key", "", "The KMS key for SSE-KMS");

/// The settings that S3 reads. `fs.s3a.bucket.NAME.…` sets each for one bucket.
pub(crate) const KEYS: &[Key] = &[
    ENDPOINT,
    REGION,
    ACCESS_KEY,
    SECRET_KEY,
    SESSION_TOKEN,
    PROVIDER,
    PATH_STYLE,
    USES_TLS,
    TIMEOUT,
    RETRIES,
    RETRY_PAUSE,
    ENCRYPTION,
    ENCRYPTION_KEY,
];

/// To ignore a key that begins so would act as another user, take another route, or write objects with other rights,
/// costs or headers.
const REFUSED: [&str; 9] = [
    "fs.s3a.accesspoint.arn",
    "fs.s3a.proxy.host",
    "fs.s3a.encryption.context",
    "fs.s3a.assumed.role.arn",
    "fs.s3a.security.credential.provider.path",
    "fs.s3a.acl.default",
    "fs.s3a.create.storage.class",
    "fs.s3a.create.header.",
    "fs.s3a.object.content.encoding",
];
/// Names from before Hadoop 3.3.2, which are still common.
const OLD_NAMES: [(&str, Key); 2] = [
    ("fs.s3a.server-side-encryption-algorithm", ENCRYPTION),
    ("fs.s3a.server-side-encryption.key", ENCRYPTION_KEY),
];

pub(super) struct BucketSettings {
    /// A URL. `None` for AWS, whose host depends on the region.
    pub endpoint: Option<String>,
    pub region: String,
    pub is_path_style: bool,
    pub timeout: Duration,
    pub retries: u32,
    pub retry_pause: Duration,
    /// What a request that makes an object carries.
    pub creation_headers: Vec<(&'static str, String)>,
}

/// The `fs.s3a.*` keys that hold for `bucket`, expanded.
pub(super) fn keys_for(bucket: &str, config: &Config) -> Config {
    let mut keys = Config::new();
    for prefix in ["fs.s3a.".to_owned(), format!("fs.s3a.bucket.{bucket}.")] {
        for (key, rest) in config.keys().filter_map(|key| Some((key, key.strip_prefix(&prefix)?))) {
            let name = format!("fs.s3a.{rest}");
            let name = OLD_NAMES.iter().find(|(old, _)| *old == name).map_or(&*name, |(_, new)| new.name);
            if let Some(value) = config.text(key).filter(|value| !value.trim().is_empty()) {
                keys.set(name, value.trim());
            }
        }
    }
    keys
}

impl BucketSettings {
    pub fn new(bucket: &str, keys: &Config, profile: &Profile) -> Result<Self> {
        if let Some(key) = keys.keys().find(|key| REFUSED.iter().any(|start| key.starts_with(start))) {
            bail!(usage!("{key} is not supported"));
        }
        for key in ["fs.s3a.endpoint.fips", "fs.s3a.requester.pays.enabled"] {
            ensure!(!keys.get_or(key, false)?, usage!("{key} is not supported"));
        }
        let find = |key: &Key, variables: [&str; 2], entry| {
            keys.text(key.name)
                .or_else(|| variables.into_iter().find_map(variable))
                .or_else(|| profile.get(entry))
        };
        let scheme = if keys.read(&USES_TLS)? { "https" } else { "http" };
        let endpoint = find(&ENDPOINT, ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], "endpoint_url")
            .map(|text| if text.contains("://") { text } else { format!("{scheme}://{text}") })
            // This host serves only one region, and Hadoop's files often name it for all.
            .filter(|url| url.trim_end_matches('/') != "https://s3.amazonaws.com");
        if endpoint.as_ref().is_some_and(|url| url.contains('@')) {
            bail!(usage!("the S3 endpoint holds a user or password: give those as {}", ACCESS_KEY.name));
        }
        // A dot would not match AWS's certificate, and host names have no capitals.
        let is_label = bucket.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        Ok(Self {
            is_path_style: keys.get_or(PATH_STYLE.name, endpoint.is_some() || !is_label)?,
            endpoint,
            region: find(&REGION, ["AWS_REGION", "AWS_DEFAULT_REGION"], "region")
                .unwrap_or("us-east-1".into()),
            timeout: keys.read::<Period>(&TIMEOUT)?.0,
            retries: keys.read(&RETRIES)?,
            retry_pause: keys.read::<Period>(&RETRY_PAUSE)?.0,
            creation_headers: encryption_headers(keys)?,
        })
    }
}

fn encryption_headers(keys: &Config) -> Result<Vec<(&'static str, String)>> {
    let algorithm = match keys.raw(ENCRYPTION.name) {
        None => return Ok(Vec::new()),
        Some("AES256") => "AES256",
        Some("SSE-KMS") => "aws:kms",
        Some(_) => bail!(usage!("{} must be AES256 or SSE-KMS", ENCRYPTION.name)),
    };
    let key = keys.text(ENCRYPTION_KEY.name).filter(|_| algorithm == "aws:kms");
    let key = key.map(|key| ("x-amz-server-side-encryption-aws-kms-key-id", key));
    Ok([("x-amz-server-side-encryption", algorithm.to_owned())].into_iter().chain(key).collect())
}

/// A time as Hadoop writes it, in milliseconds if it has no unit.
pub(crate) struct Period(pub Duration);

impl Setting for Period {
    const EXPECTED: &str = "a time, such as 500ms or 30s";

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let units = [("", 1), ("ms", 1), ("s", 1_000), ("m", 60_000), ("h", 3_600_000)];
        let millis = units.iter().find(|(name, _)| *name == unit)?.1;
        let number = number.trim().parse::<u32>().ok().filter(|number| *number > 0)?;
        Some(Self(Duration::from_millis(u64::from(number) * millis)))
    }
}
