//! Where the keys come from, and where they must not go. Roles are looked up only on mocks.

use super::bucket::{ACCESS_KEY, SECRET_KEY, Site};
use super::proxy::{Action, Proxy};
use crate::workdir::{Run, Workdir};

const CAT: &str = "fs -cat s3://@/in";

#[test]
fn bad_settings_are_refused_before_any_request_and_show_no_secret() {
    let work = Workdir::new();
    // Were a request sent after all, it would stay on this machine.
    let mock = Proxy::start("", |_| Action::Answer(403, String::new()));
    let cat = |line: &str| work.mr(&format!("run sort -D fs.s3a.endpoint={} {line} out", mock.url));
    cat("s3://bucket/in").exits(1).says("no credentials for S3");
    cat("-D fs.s3a.access.key=id s3://bucket/in").exits(2).says("fs.s3a.secret.key");
    for key in [
        "assumed.role.arn",
        "security.credential.provider.path",
        "create.header.team",
        "proxy.host",
        "endpoint.fips",
        "requester.pays.enabled",
        "accesspoint.arn",
    ] {
        cat(&format!("-D fs.s3a.{key}=true s3://bucket/in")).exits(2).says("not supported");
    }
    cat("s3a://id:hunter2@bucket/in").exits(2).says("bucket's name").never_says("hunter2");
    work.write("../home/.aws/config", "[default]\nsso_session = office\n");
    cat("s3://bucket/in").exits(2).says("export-credentials");
    assert_eq!(mock.requests(), [""; 0]);
}

#[test]
fn keys_come_from_hadoops_settings_before_variables_and_files() {
    let Some(site) = Site::new() else { return };
    site.bucket.put("in", "a\n");
    let file = format!(
        "\u{feff}[default]\r\naws_access_key_id=wrong\r\naws_secret_access_key=wrong\r\n\
        [work]\r\n# comment\r\naws_access_key_id = {ACCESS_KEY}\r\naws_secret_access_key = {SECRET_KEY}\r\n"
    );
    site.work.write("../home/.aws/credentials", file);
    Run::of(&mut site.keyless(CAT)).exits(1).says("InvalidAccessKeyId");
    Run::of(site.keyless(CAT).env("AWS_PROFILE", "work")).succeeds().prints("a\n");
    Run::of(site.keyless(CAT).env("AWS_PROFILE", "typo")).exits(1).says("no profile typo");
    site.mr(CAT).succeeds();

    let keys = format!(
        "-D fs.s3a.access.key={ACCESS_KEY} -D fs.s3a.secret.key=wrong -D fs.s3a.bucket.@.secret.key={SECRET_KEY}"
    );
    let mut job =
        site.command(&format!("run sort --json --report report.html {keys} s3a://@/in s3a://@/out"));
    let run = Run::of(job.env("AWS_SECRET_ACCESS_KEY", "wrong")).succeeds();
    for text in [run.stdout, run.stderr, site.work.read("report.html")] {
        assert!(!text.contains(SECRET_KEY) && !text.contains(ACCESS_KEY));
    }
    let refused = Run::of(site.command(CAT).env("AWS_SESSION_TOKEN", "stale-token"));
    refused.exits(1).never_says("stale-token").never_says(ACCESS_KEY);
}

#[test]
fn a_public_bucket_is_read_unsigned() {
    let Some(mut site) = Site::new() else { return };
    let proxy = site.through(|_| Action::Pass);
    let anonymous =
        "-D fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider";
    site.mr(&format!("fs {anonymous} -ls s3://@/")).exits(1).says("AccessDenied");
    assert!(proxy.requests().iter().all(|head| head.contains("list-type=2") && !head.contains("Signature")));
}

#[test]
fn a_role_gives_keys_and_new_ones_before_they_expire() {
    let Some(site) = Site::new() else { return };
    site.bucket.put("in", "a\n");
    site.work.write("token", "pod-token\n");
    for (expires, is_renewed) in [("2999-01-01T00:00:00Z", false), ("2001-01-01T00:00:00Z", true)] {
        let fields = [
            ("AccessKeyId", ACCESS_KEY),
            ("SecretAccessKey", SECRET_KEY),
            ("Token", ""),
            ("Expiration", expires),
        ];
        let json = serde_json::Value::from_iter(fields).to_string();
        let xml = fields
            .map(|(name, text)| format!("<{name}>{text}</{name}>"))
            .concat()
            .replace("Token", "SessionToken");
        let mock = Proxy::start("", move |head| match head.split(' ').nth(1).unwrap() {
            "/latest/api/token" if head.starts_with("PUT") => Action::Answer(200, "session".into()),
            "/latest/meta-data/iam/security-credentials/" => Action::Answer(200, "worker".into()),
            path if path.ends_with("/worker") && head.contains("token: session") => {
                Action::Answer(200, json.clone())
            }
            "/container" if head.contains("authorization: pod-token") => Action::Answer(200, json.clone()),
            "/sts" => Action::Answer(200, format!("<Credentials>{xml}</Credentials>")),
            _ => Action::Answer(401, String::new()),
        });
        let url = |path: &str| format!("{}{path}", mock.url);
        for (variables, requests_per_lookup) in [
            (vec![("AWS_EC2_METADATA_DISABLED", "false".to_owned())], 3),
            (
                vec![
                    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", url("/container")),
                    ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token".into()),
                ],
                1,
            ),
            (
                vec![
                    ("AWS_ENDPOINT_URL_STS", url("/sts")),
                    ("AWS_ROLE_ARN", "worker".into()),
                    ("AWS_WEB_IDENTITY_TOKEN_FILE", "token".into()),
                ],
                1,
            ),
        ] {
            let before = mock.requests().len();
            let mut cat = site.keyless(CAT);
            Run::of(cat.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &mock.url).envs(variables))
                .succeeds()
                .prints("a\n");
            assert_eq!(mock.requests().len() - before > requests_per_lookup, is_renewed);
        }
    }
}
