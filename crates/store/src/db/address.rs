//! The database's URL. sqlx ignores the parameters that it does not know, so each is honoured here, or refused by name.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use recuse_core::error::{Code, Error, Result};

use super::dialect::{Dialect, Schema};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The parameters that sqlx honours as libpq does.
const PASSED_ON: [&str; 11] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "statement-cache-capacity",
    "user",
];
/// Those of libpq's variables that make a connection safer, each with its parameter.
const VARIABLES: [(&str, &str); 6] = [
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGGSSENCMODE", "gssencmode"),
    ("PGREQUIREAUTH", "require_auth"),
    ("PGSSLCRL", "sslcrl"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
];

pub struct Address {
    pub dialect: Dialect,
    /// As sqlx is to read it.
    pub url: String,
    pub connect_timeout: Duration,
}

impl Address {
    /// A `url` without a scheme is the path of a SQLite file.
    pub fn parse(url: &str, schema: Option<Schema>) -> Result<Self> {
        if url.starts_with("postgres://") || url.starts_with("postgresql://") {
            Self::of_postgres(url, schema)
        } else if schema.is_some() {
            Err(Code::InvalidParameter.because("--schema needs a PostgreSQL database"))
        } else {
            Ok(Self { dialect: Dialect::Sqlite, url: sqlite_url(url)?, connect_timeout: Duration::MAX })
        }
    }

    fn of_postgres(url: &str, schema: Option<Schema>) -> Result<Self> {
        let (server, query) = url.split_once('?').unwrap_or((url, ""));
        let from_variable = |(variable, name): (&str, &str)| Some((name.to_owned(), std::env::var(variable).ok()?));
        let mut parameters: BTreeMap<String, String> = VARIABLES.into_iter().filter_map(from_variable).collect();
        parameters.extend(form_urlencoded::parse(query.as_bytes()).into_owned());

        let mut passed = form_urlencoded::Serializer::new(String::new());
        passed.extend_pairs(tls(parameters.remove("sslmode"), parameters.remove("sslrootcert")));
        let mut pooled = false;
        let mut connect_timeout = DEFAULT_CONNECT_TIMEOUT;
        for (name, value) in &parameters {
            match (name.as_str(), value.as_str()) {
                (name, value) if PASSED_ON.contains(&name) => _ = passed.append_pair(name, value),
                ("pgbouncer", "true") => pooled = true,
                ("connect_timeout", seconds) => match seconds.parse() {
                    Ok(seconds @ 1..) => connect_timeout = Duration::from_secs(seconds),
                    _ => return Err(refusal(name, "expected 1 or more seconds")),
                },
                // Every transaction checks that the server is a primary.
                ("target_session_attrs", "any" | "primary" | "read-write") => {}
                ("channel_binding" | "gssencmode", "disable" | "prefer") | ("pgbouncer", "false") => {}
                ("channel_binding" | "gssencmode", _) => {
                    return Err(refusal(name, "it cannot be required; `sslmode=verify-full` authenticates the server"));
                }
                ("target_session_attrs", _) => return Err(refusal(name, "recuse needs the primary")),
                _ => {
                    let known = PASSED_ON.iter().chain(&["sslmode", "sslrootcert", "connect_timeout"]).join(", ");
                    return Err(refusal(name, &format!("the parameters are {known}, and pgbouncer=true")));
                }
            }
        }
        if pooled {
            passed.append_pair("statement-cache-capacity", "0");
        }
        let url = format!("{server}?{}", passed.finish());
        Ok(Self { dialect: Dialect::Postgres { schema, pooled }, url, connect_timeout })
    }
}

/// The parameters that give at least libpq's checks.
///
/// sqlx trusts the public authorities beside `sslrootcert`. So without a check of the name, any public certificate would pass.
fn tls(mode: Option<String>, authority: Option<String>) -> Vec<(&'static str, String)> {
    let mode = match (mode.map(|mode| mode.to_lowercase()).as_deref(), authority.as_deref()) {
        (Some("verify-ca"), _) | (Some("require"), Some(_)) | (_, Some("system")) => "verify-full".to_owned(),
        (mode, _) => mode.unwrap_or("prefer").to_owned(),
    };
    let file = authority.filter(|file| file != "system");
    [("sslmode", mode)].into_iter().chain(file.map(|file| ("sslrootcert", file))).collect()
}

fn refusal(name: &str, why: &str) -> Error {
    Code::InvalidParameter.because(format!("the connection parameter `{name}` cannot be honoured: {why}"))
}

fn sqlite_url(url: &str) -> Result<String> {
    let url = match url.split_once("://") {
        _ if url.is_empty() => {
            return Err(Code::InvalidParameter.because("the database URL is empty; set it or unset it"));
        }
        _ if url.starts_with("sqlite:") => url.to_owned(),
        None => format!("sqlite:{}", url.replace('%', "%25").replace('?', "%3F").replace('#', "%23")),
        Some((scheme, _)) => {
            let valid = "use postgres://..., sqlite://... or the path of a SQLite file";
            return Err(Code::InvalidParameter.because(format!("the database URL starts with {scheme}://; {valid}")));
        }
    };
    Ok(if url.contains('?') { url } else { format!("{url}?mode=rwc") })
}
