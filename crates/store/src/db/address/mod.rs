//! The database's address: PostgreSQL's in any of libpq's forms, or the path of a SQLite file.
//!
//! `syntax` turns the text into libpq's parameters, and `tls` settles what the server must prove. sqlx ignores the
//! parameters that it does not know, so this file honours each one, or refuses it by name. An address can hold a password,
//! so no error quotes a value.

mod syntax;
mod tls;

use std::time::Duration;

use itertools::Itertools;
use recuse_core::error::{Code, Result};

use self::syntax::{Parameters, refusal};
use self::tls::Tls;
use super::dialect::{Dialect, Schema};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The parameters that sqlx honours as libpq does.
const PASSED_ON: [&str; 6] = ["application_name", "dbname", "options", "password", "statement-cache-capacity", "user"];
const HONOURED_HERE: &str = "host, hostaddr, port, sslmode, sslrootcert, sslcert, sslkey, connect_timeout";
/// Those of libpq's variables that sqlx does not read, or reads otherwise, each with its parameter.
const VARIABLES: [(&str, &str); 18] = [
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
    ("PGGSSENCMODE", "gssencmode"),
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGPORT", "port"),
    ("PGREQUIREAUTH", "require_auth"),
    ("PGREQUIREPEER", "requirepeer"),
    ("PGREQUIRESSL", "requiressl"),
    ("PGSERVICE", "service"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLCRL", "sslcrl"),
    ("PGSSLCRLDIR", "sslcrldir"),
    ("PGSSLKEY", "sslkey"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
];

pub struct Address {
    pub dialect: Dialect,
    /// One for each host, in the order in which to try them, as sqlx is to read them.
    pub urls: Vec<String>,
    /// For each host.
    pub connect_timeout: Duration,
}

/// The variables to set (`Some`) and to remove before connecting to `address`. sqlx can be told by nothing else to trust
/// the file `sslrootcert` alone, so without them [`Store::open`](crate::Store::open) refuses such an address.
pub fn environment_for(address: &str) -> Vec<(&'static str, Option<String>)> {
    let tls = parameters_of(address).ok().flatten().and_then(|mut parameters| Tls::take_from(&mut parameters).ok());
    tls.map_or(Vec::new(), |tls| tls.environment())
}

/// `None` if the address is not PostgreSQL's.
fn parameters_of(address: &str) -> Result<Option<Parameters>> {
    let from_variable = |(variable, name): (&str, &str)| Some((name.to_owned(), std::env::var(variable).ok()?));
    let with_variables = |own| {
        let all: Parameters = VARIABLES.into_iter().filter_map(from_variable).chain(own).collect();
        all.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    };
    Ok(syntax::parse(address)?.map(with_variables))
}

impl Address {
    pub fn parse(address: &str, schema: Option<Schema>) -> Result<Self> {
        match parameters_of(address)? {
            Some(parameters) => Self::of_postgres(parameters, schema),
            None if schema.is_some() => Err(Code::InvalidParameter.because("--schema needs a PostgreSQL database")),
            None => {
                Ok(Self { dialect: Dialect::Sqlite, urls: vec![sqlite_url(address)?], connect_timeout: Duration::MAX })
            }
        }
    }

    fn of_postgres(mut parameters: Parameters, schema: Option<Schema>) -> Result<Self> {
        let hosts = take_hosts(&mut parameters)?;
        let tls = Tls::take_from(&mut parameters)?;

        let mut passed = Vec::new();
        let mut pooled = false;
        let mut connect_timeout = DEFAULT_CONNECT_TIMEOUT;
        for (name, value) in &parameters {
            match (name.as_str(), value.as_str()) {
                (name, value) if PASSED_ON.contains(&name) => passed.push((name, value)),
                ("pgbouncer", "true") => pooled = true,
                ("connect_timeout", seconds) => match seconds.parse() {
                    Ok(seconds @ 1..) => connect_timeout = Duration::from_secs(seconds),
                    _ => return Err(refusal(name, "expected 1 or more seconds")),
                },
                // Every transaction checks that the server is a primary.
                ("target_session_attrs", "any" | "primary" | "read-write") => {}
                ("channel_binding" | "gssencmode", "disable" | "prefer") | ("pgbouncer", "false") => {}
                ("ssl_min_protocol_version", "TLSv1" | "TLSv1.1" | "TLSv1.2") => {}
                ("channel_binding" | "gssencmode", _) => {
                    return Err(refusal(name, "it cannot be required; `sslmode=verify-full` authenticates the server"));
                }
                ("target_session_attrs", _) => return Err(refusal(name, "recuse needs the primary")),
                _ => {
                    let known = PASSED_ON.iter().join(", ");
                    let why = format!("the parameters are {HONOURED_HERE}, {known}, and pgbouncer=true");
                    return Err(refusal(name, &why));
                }
            }
        }
        passed.extend(pooled.then_some(("statement-cache-capacity", "0")));

        let url = |host: Parameters| {
            let is_socket =
                host.get("host").is_some_and(|name| name.starts_with('/')) && !host.contains_key("hostaddr");
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(&host).extend_pairs(&passed).extend_pairs(tls.for_sqlx(is_socket)?);
            Ok(format!("postgres://?{}", query.finish()))
        };
        let urls = hosts.into_iter().map(url).collect::<Result<_>>()?;
        Ok(Self { dialect: Dialect::Postgres { schema, pooled }, urls, connect_timeout })
    }
}

/// The `host`, `hostaddr` and `port` of each server. Each of the three is a list, but one port can stand for all.
fn take_hosts(parameters: &mut Parameters) -> Result<Vec<Parameters>> {
    let lists = ["host", "hostaddr", "port"].map(|name| (name, parameters.remove(name).unwrap_or_default()));
    let lists = lists.iter().map(|(name, list)| (*name, list.split(',').map(str::trim).collect_vec())).collect_vec();
    let mut hosts = vec![Parameters::new(); lists[0].1.len().max(lists[1].1.len())];
    for (name, values) in lists {
        if values.len() != hosts.len() && values != [""] && (name != "port" || values.len() > 1) {
            return Err(refusal(name, &format!("it has {} entries for {} hosts", values.len(), hosts.len())));
        }
        for (host, value) in hosts.iter_mut().zip(values.iter().cycle()) {
            let value = if name == "port" && value.is_empty() { "5432" } else { value };
            if name == "port" && value.parse::<u16>().is_err() {
                return Err(refusal(name, "it is no number; in a URL, write a password's / as %2F and its @ as %40"));
            }
            host.extend((!value.is_empty()).then(|| (name.to_owned(), value.to_owned())));
        }
    }
    Ok(hosts)
}

/// SQLite would make a file of any name, and each replica would get its own. So a path must not start like an address,
/// or like a variable that nobody has filled in.
fn sqlite_url(address: &str) -> Result<String> {
    let first_part = address.split('/').next().unwrap_or_default();
    let url = if address.trim().is_empty() {
        return Err(Code::InvalidParameter.because("the database URL is empty; set it or unset it"));
    } else if address.starts_with("sqlite:") {
        address.to_owned()
    } else if first_part.contains([':', '=', '@', '$']) || address.contains("://") {
        return Err(syntax::not_understood("it is in no form that recuse reads"));
    } else {
        format!("sqlite:{}", address.replace('%', "%25").replace('?', "%3F").replace('#', "%23"))
    };
    Ok(if url.contains('?') { url } else { format!("{url}?mode=rwc") })
}
