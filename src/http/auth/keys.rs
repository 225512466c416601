//! The bearer keys: the two that a process is started with, and the named ones in the database.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use recuse_store::{AccessKey, Actor, Role};
use subtle::ConstantTimeEq;

use super::caller::Caller;
use recuse_service::keys::KEY_PREFIX;

/// The digests of the process's own keys. Comparing digests hides a key's length too.
pub struct Keys {
    admin: Option<String>,
    read: Option<String>,
    listen: IpAddr,
}

/// The key that a request sent, as far as it can be judged without the database.
pub enum Credential {
    /// Accepted or refused without a look at the named keys.
    Settled(Result<Caller>),
    /// To be checked against the named keys. Holds the digest of the key, if one was sent.
    ToLookUp(Option<String>),
}

impl Keys {
    pub fn new(admin: Option<&str>, read: Option<&str>, listen: IpAddr) -> Result<Self> {
        // An orchestrator passes a secret that was left blank as an empty variable.
        let read = read.filter(|key| !key.is_empty());
        let is_unusable = |key: &&str| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic());
        let fault = if admin.iter().chain(&read).any(is_unusable) {
            "a key must be printable ASCII without spaces, and not empty"
        } else if admin.is_none() && read.is_some() {
            "RECUSE_READ_KEY restricts nobody while every route is open; set RECUSE_ADMIN_KEY too"
        } else if admin.is_some() && admin == read {
            "RECUSE_READ_KEY must differ from RECUSE_ADMIN_KEY"
        } else {
            let digest = |key: &str| sha256(key.as_bytes());
            return Ok(Self { admin: admin.map(digest), read: read.map(digest), listen });
        };
        Err(Code::InvalidParameter.because(fault))
    }

    /// Refuses to start a service that nobody could call.
    pub fn check_reach(&self, named: &[AccessKey]) -> Result<()> {
        if self.admin.is_some() || self.listen.is_loopback() || !named.is_empty() {
            return Ok(());
        }
        Err(Code::InvalidParameter.because(format!(
            "without a key the service listens on loopback only, not on {}; set RECUSE_ADMIN_KEY, or run `recuse keys create`",
            self.listen
        )))
    }

    /// Whether the service needs no key. Revoked keys count, so that revoking the last one does not open every route.
    fn is_open(&self, named: &[AccessKey]) -> bool {
        self.admin.is_none() && self.listen.is_loopback() && named.is_empty()
    }

    /// Refuses cross-site requests to a service without a key, where loopback is the only protection. A browser
    /// would carry them to loopback, directly or by DNS rebinding.
    pub fn check_origin(&self, headers: &HeaderMap, named: &[AccessKey]) -> Result<()> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_loopback = |host: Authority| {
            let name = host.host().trim_matches(['[', ']']);
            name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        };
        let fault = if !self.is_open(named) {
            return Ok(());
        } else if text("host").is_some_and(|host| !host.parse().is_ok_and(is_loopback)) {
            "the Host header must be localhost or a loopback address"
        } else if text("origin").is_some_and(|origin| origin.strip_prefix("http://") != text("host"))
            || text("sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site))
        {
            "requests from other sites' pages are refused"
        } else {
            return Ok(());
        };
        Err(Code::Forbidden.because(format!("without RECUSE_ADMIN_KEY, {fault}")))
    }

    pub fn credential(&self, headers: &HeaderMap) -> Credential {
        let offered = (headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' ')))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, key)| key.trim());
        let digest = offered.map(|key| sha256(key.as_bytes()));

        for (own, name, role) in [(&self.admin, "admin_key", Role::Admin), (&self.read, "read_key", Role::Serve)] {
            if let Some((own, _)) = own.as_ref().zip(digest.as_ref()).filter(|(own, digest)| is_same(own, digest)) {
                // Enough to tell rotated keys apart in the log, and too little to confirm a guess.
                return Credential::Settled(Ok(Caller {
                    actor: Actor(format!("{name}:{}", &own[..4])),
                    role,
                    max_depth: None,
                }));
            }
        }
        match self.is_open(&[]) || offered.is_some_and(|key| key.starts_with(KEY_PREFIX)) {
            true => Credential::ToLookUp(digest),
            false => Credential::Settled(self.look_up(digest.as_deref(), &[])),
        }
    }

    pub fn look_up(&self, digest: Option<&str>, named: &[AccessKey]) -> Result<Caller> {
        if self.is_open(named) {
            return Ok(Caller { actor: Actor("no_key".into()), role: Role::Admin, max_depth: None });
        }
        let digest = digest.ok_or_else(|| Code::Unauthorized.because("send a key as `Authorization: Bearer KEY`"))?;
        // No constant-time comparison is needed: a digest's prefix says nothing about a key of 256 random bits.
        match named.iter().find(|key| key.digest == digest) {
            None => Err(Code::Unauthorized.because("this key is neither the admin key, the read key nor a named key")),
            Some(key) if key.revoked_at.is_some() => Err(Code::Unauthorized.because("this key has been revoked")),
            Some(key) => {
                Ok(Caller { actor: Actor(format!("key:{}", key.name)), role: key.role, max_depth: key.max_depth })
            }
        }
    }
}

fn is_same(digest: &str, other: &str) -> bool {
    digest.as_bytes().ct_eq(other.as_bytes()).into()
}
