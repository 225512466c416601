//! What a server must prove, by libpq's rules or stricter ones.
//!
//! sqlx trusts the system's authorities beside `sslrootcert`, where libpq trusts that file alone. So the file is made the
//! process's whole store of authorities, by the variable that the store's reader follows.

use recuse_core::error::Result;

use super::syntax::{Parameters, refusal};

const STORE_FILE: &str = "SSL_CERT_FILE";
const STORE_FOLDER: &str = "SSL_CERT_DIR";

pub struct Tls {
    mode: &'static str,
    /// The one file that is trusted. Without it, a mode that verifies trusts the system's authorities.
    authority: Option<String>,
    /// The client's own certificate and key.
    identity: Option<(String, String)>,
}

/// One of the files that libpq reads unasked, if it is there.
fn in_home(name: &str) -> Option<String> {
    let path = std::env::home_dir()?.join(".postgresql").join(name);
    path.exists().then(|| path.display().to_string())
}

impl Tls {
    pub fn take_from(parameters: &mut Parameters) -> Result<Self> {
        let mut file = |name: &str, default: &str| parameters.remove(name).or_else(|| in_home(default));
        let root = file("sslrootcert", "root.crt");
        let identity = match file("sslcert", "postgresql.crt") {
            Some(certificate) => {
                let key = file("sslkey", "postgresql.key").ok_or_else(|| refusal("sslcert", "it needs `sslkey`"))?;
                Some((certificate, key))
            }
            None => parameters.remove("sslkey").and(None),
        };

        let mode = parameters.remove("sslmode").map(|mode| mode.to_lowercase());
        let mode = match (mode.as_deref().unwrap_or("prefer"), root.as_deref()) {
            // Anyone can get a certificate from a public authority, so only its name proves anything.
            ("verify-full", _) | (_, Some("system")) | ("verify-ca", None) => "verify-full",
            ("verify-ca" | "require", Some(_)) => "verify-ca",
            ("require", None) => "require",
            ("allow" | "prefer", _) => "prefer",
            ("disable", _) => "disable",
            _ => return Err(refusal("sslmode", "expected disable, allow, prefer, require, verify-ca or verify-full")),
        };
        let authority = root.filter(|root| root != "system" && mode.starts_with("verify"));
        if authority.is_some() && in_home("root.crl").is_some() {
            return Err(refusal("sslcrl", "~/.postgresql/root.crl is there, and revocations cannot be checked"));
        }
        Ok(Self { mode, authority, identity })
    }

    pub fn environment(&self) -> Vec<(&'static str, Option<String>)> {
        self.authority.clone().map_or(Vec::new(), |file| vec![(STORE_FILE, Some(file)), (STORE_FOLDER, None)])
    }

    pub fn for_sqlx(&self, is_socket: bool) -> Result<Vec<(&'static str, &str)>> {
        // As in libpq: PostgreSQL offers no TLS on a Unix socket.
        if is_socket {
            return Ok(vec![("sslmode", "disable")]);
        }
        // Without a file, sqlx would read `PGSSLROOTCERT`, and take `system` for a file's name.
        let mut pairs = vec![("sslmode", self.mode), ("sslrootcert", self.authority.as_deref().unwrap_or("/dev/null"))];
        if let Some(file) = &self.authority {
            if std::env::var(STORE_FILE).ok().as_ref() != Some(file) || std::env::var_os(STORE_FOLDER).is_some() {
                return Err(refusal("sslrootcert", "this process trusts other authorities too"));
            }
            std::fs::File::open(file).map_err(|cause| refusal("sslrootcert", &format!("{file}: {cause}")))?;
        }
        if let Some((certificate, key)) = &self.identity {
            pairs.extend([("sslcert", certificate.as_str()), ("sslkey", key.as_str())]);
        }
        Ok(pairs)
    }
}
