//! The bearer keys: those that a process is started with, and the named ones in the database.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use recuse_store::{AccessKey, Actor, Role};
use subtle::ConstantTimeEq;

use super::caller::Caller;
use recuse_service::keys::KEY_PREFIX;

/// The keys that a process is started with.
#[derive(clap::Args)]
pub struct OwnKeys {
    /// The bearer token that opens every route
    #[arg(long, env = "RECUSE_ADMIN_KEY", hide_env_values = true, value_name = "KEY")]
    pub admin_key: Option<String>,
    /// The bearer token of your own back end: it gets lists without seen items, and posts interactions
    #[arg(long, env = "RECUSE_SERVE_KEY", hide_env_values = true, value_name = "KEY")]
    serve_key: Option<String>,
    /// The bearer token for anyone downstream: it gets vectors, and lists that tell nothing of a history
    #[arg(long, env = "RECUSE_READ_KEY", hide_env_values = true, value_name = "KEY")]
    read_key: Option<String>,
}

pub struct Keys {
    /// The digests of the process's own keys. Comparing digests hides a key's length too.
    own: Vec<(Role, String)>,
    listen: IpAddr,
}

/// The key that a request sent, as far as it can be judged without the database.
#[derive(Clone)]
pub enum Credential {
    /// Accepted or refused without a look at the named keys.
    Settled(Result<Caller>),
    /// To be checked against the named keys. Holds the digest of the key, if one was sent.
    ToLookUp(Option<String>),
}

impl Keys {
    pub fn new(OwnKeys { admin_key, serve_key, read_key }: &OwnKeys, listen: IpAddr) -> Result<Self> {
        let mut own = vec![(Role::Admin, admin_key), (Role::Serve, serve_key), (Role::Read, read_key)];
        // An orchestrator passes a secret that was left blank as an empty variable.
        own.retain(|(role, key)| *role == Role::Admin || key.as_deref() != Some(""));
        let own = own.into_iter().filter_map(|(role, key)| Some((role, key.as_deref()?))).collect_vec();

        let is_usable = |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
        let fault = if !own.iter().all(|(_, key)| is_usable(key)) {
            "a key must be printable ASCII without spaces, and not empty"
        } else if admin_key.is_none() && !own.is_empty() {
            "a serve key or a read key restricts nobody while every route is open; set RECUSE_ADMIN_KEY too"
        } else if !own.iter().map(|(_, key)| key).all_unique() {
            "RECUSE_ADMIN_KEY, RECUSE_SERVE_KEY and RECUSE_READ_KEY must differ"
        } else {
            return Ok(Self {
                own: own.into_iter().map(|(role, key)| (role, sha256(key.as_bytes()))).collect(),
                listen,
            });
        };
        Err(Code::InvalidParameter.because(fault))
    }

    /// Refuses to start a service that nobody could call.
    pub fn check_reach(&self, named: &[AccessKey]) -> Result<()> {
        if !self.own.is_empty() || self.listen.is_loopback() || !named.is_empty() {
            return Ok(());
        }
        Err(Code::InvalidParameter.because(format!(
            "without a key the service listens on loopback only, not on {}; set RECUSE_ADMIN_KEY, or run `recuse keys create`",
            self.listen
        )))
    }

    /// Whether the service needs no key. Revoked keys count, so that revoking the last one does not open every route.
    fn is_open(&self, named: &[AccessKey]) -> bool {
        self.own.is_empty() && self.listen.is_loopback() && named.is_empty()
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

        if let Some((role, own)) =
            self.own.iter().find(|(_, own)| digest.as_ref().is_some_and(|digest| is_same(own, digest)))
        {
            // Enough to tell rotated keys apart in the log, and too little to confirm a guess.
            let actor = Actor(format!("{role}_key:{}", &own[..4]));
            return Credential::Settled(Ok(Caller { actor, grant: (*role).into() }));
        }
        match self.is_open(&[]) || offered.is_some_and(|key| key.starts_with(KEY_PREFIX)) {
            true => Credential::ToLookUp(digest),
            false => Credential::Settled(self.look_up(digest.as_deref(), &[])),
        }
    }

    pub fn look_up(&self, digest: Option<&str>, named: &[AccessKey]) -> Result<Caller> {
        if self.is_open(named) {
            return Ok(Caller { actor: Actor("no_key".into()), grant: Role::Admin.into() });
        }
        let digest = digest.ok_or_else(|| Code::Unauthorized.because("send a key as `Authorization: Bearer KEY`"))?;
        // No constant-time comparison is needed: a digest's prefix says nothing about a key of 256 random bits.
        match named.iter().find(|key| key.digest == digest) {
            None => {
                Err(Code::Unauthorized
                    .because("this key is neither one that the server was started with, nor a named key"))
            }
            Some(key) if key.revoked_at.is_some() => Err(Code::Unauthorized.because("this key has been revoked")),
            Some(key) => Ok(Caller { actor: Actor(format!("key:{}", key.name)), grant: key.grant }),
        }
    }
}

fn is_same(digest: &str, other: &str) -> bool {
    digest.as_bytes().ct_eq(other.as_bytes()).into()
}
