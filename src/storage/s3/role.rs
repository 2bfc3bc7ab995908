//! Temporary credentials for the IAM role of a Kubernetes pod, a container or an EC2 machine.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusty_s3::Credentials;
use serde::Deserialize;
use ureq::Agent;

use super::profile::variable;
use super::xml;
use crate::storage::{Location, http};

const MACHINE_SERVICE: &str = "http://169.254.169.254";
const CONTAINER_SERVICE: &str = "http://169.254.170.2";
/// Away from EC2 nothing answers, and a user with no keys should soon be told.
const NEARBY_TIMEOUT: Duration = Duration::from_secs(2);
const STS_TIMEOUT: Duration = Duration::from_secs(30);
const TOKEN_SECONDS: &str = "60";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Issued {
    access_key_id: String,
    secret_access_key: String,
    token: String,
    expiration: String,
}

/// The role's keys and when they expire. `None` if nothing points to a role, and the machine's may not be sought.
pub(super) fn fetch(region: &str) -> Result<Option<(Credentials, Timestamp)>> {
    let container = variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
        .map(|path| format!("{CONTAINER_SERVICE}{path}"))
        .or_else(|| variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"));
    let issued = if let Some((role, file)) =
        variable("AWS_ROLE_ARN").zip(variable("AWS_WEB_IDENTITY_TOKEN_FILE"))
    {
        of_web_identity(&role, &file, region).with_context(|| format!("cannot assume the role {role}"))?
    } else if let Some(url) = container {
        of_container(&url).context("cannot get the container's role")?
    } else if variable("AWS_EC2_METADATA_DISABLED").is_some_and(|text| text.eq_ignore_ascii_case("true")) {
        return Ok(None);
    } else {
        of_machine().context("this machine has no EC2 role")?
    };
    let expires = issued.expiration.parse().context("the role's keys have no time of expiry")?;
    Ok(Some((
        Credentials::new_with_token(issued.access_key_id, issued.secret_access_key, issued.token),
        expires,
    )))
}

fn of_web_identity(role: &str, token_file: &str, region: &str) -> Result<Issued> {
    let url = ["AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"].into_iter().find_map(variable);
    let url = url.unwrap_or_else(|| format!("https://sts.{region}.{}", domain(region)));
    let (token, session) =
        (read_token(token_file)?, variable("AWS_ROLE_SESSION_NAME").unwrap_or("mr".into()));
    let form = [
        ("Action", "AssumeRoleWithWebIdentity"),
        ("Version", "2011-06-15"),
        ("RoleArn", role),
        ("RoleSessionName", &session),
        ("WebIdentityToken", &token),
    ];
    let agent = http::client(STS_TIMEOUT)?.build().new_agent();
    let answer = agent.post(url).send_form(form)?.body_mut().read_to_string()?;
    let document = xml::parse(&answer)?;
    let field = |name| xml::required(document.root(), name).map(str::to_owned);
    Ok(Issued {
        access_key_id: field("AccessKeyId")?,
        secret_access_key: field("SecretAccessKey")?,
        token: field("SessionToken")?,
        expiration: field("Expiration")?,
    })
}

fn of_container(url: &str) -> Result<Issued> {
    let from_file = variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE").map(|file| read_token(&file));
    let mut request = nearby()?.get(url);
    if let Some(token) = from_file.transpose()?.or_else(|| variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")) {
        request = request.header("authorization", token);
    }
    decode(&request.call()?.body_mut().read_to_string()?)
}

/// By version 2 of the instance metadata service, which gives a token first.
fn of_machine() -> Result<Issued> {
    let service = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT").unwrap_or(MACHINE_SERVICE.into());
    let (agent, latest) = (nearby()?, format!("{}/latest", service.trim_end_matches('/')));
    let request = agent
        .put(format!("{latest}/api/token"))
        .header("x-aws-ec2-metadata-token-ttl-seconds", TOKEN_SECONDS);
    let token = request.send_empty()?.body_mut().read_to_string()?;
    let get = |role: &str| {
        let url = format!("{latest}/meta-data/iam/security-credentials/{role}");
        agent.get(url).header("x-aws-ec2-metadata-token", &token).call()?.body_mut().read_to_string()
    };
    let roles = get("")?;
    let role = roles.trim();
    ensure!(!role.is_empty(), "the metadata service names none");
    decode(&get(role)?)
}

/// These services lie on the machine's own link, and their answers must not pass through a proxy.
fn nearby() -> Result<Agent> {
    Ok(http::client(NEARBY_TIMEOUT)?.proxy(None).max_redirects(0).build().new_agent())
}

/// The parser's own error might quote a secret.
fn decode(json: &str) -> Result<Issued> {
    serde_json::from_str(json).ok().context("the answer holds no keys")
}

fn read_token(file: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&Location::local(file).read()?).trim().to_owned())
}

/// Where AWS's services for `region` are.
pub(super) fn domain(region: &str) -> &'static str {
    if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" }
}
