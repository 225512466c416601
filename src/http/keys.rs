//! The two bearer keys, and what each may do.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use recuse_store::Actor;
use subtle::ConstantTimeEq;

/// The keys' digests. Comparing digests hides a key's length too.
pub struct Keys {
    admin: Option<String>,
    read: Option<String>,
}

#[derive(Clone)]
pub enum Caller {
    Admin(Actor),
    Reader(Actor),
}

impl Caller {
    pub fn actor(&self) -> &Actor {
        let (Self::Admin(actor) | Self::Reader(actor)) = self;
        actor
    }

    /// `what` is the subject of the refusal.
    pub fn require_admin(&self, what: &str) -> Result<()> {
        match self {
            Self::Admin(_) => Ok(()),
            Self::Reader(_) => Err(Code::Forbidden.because(format!(
                "the read key only gets recommendations and posts interactions; {what} needs the admin key"
            ))),
        }
    }
}

impl Keys {
    pub fn new(admin: Option<&str>, read: Option<&str>, listen: IpAddr) -> Result<Self> {
        // An orchestrator passes a secret that was left blank as an empty variable.
        let read = read.filter(|key| !key.is_empty());
        let fault = if admin
            .iter()
            .chain(&read)
            .any(|key| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            "a key must be printable ASCII without spaces, and not empty".to_owned()
        } else if admin.is_none() && !listen.is_loopback() {
            format!("without RECUSE_ADMIN_KEY the service listens on loopback only, not on {listen}; set the key")
        } else if admin.is_none() && read.is_some() {
            "RECUSE_READ_KEY restricts nobody while every route is open; set RECUSE_ADMIN_KEY too".to_owned()
        } else if admin.is_some() && admin == read {
            "RECUSE_READ_KEY must differ from RECUSE_ADMIN_KEY".to_owned()
        } else {
            let digest = |key: &str| sha256(key.as_bytes());
            return Ok(Self { admin: admin.map(digest), read: read.map(digest) });
        };
        Err(Code::InvalidParameter.because(fault))
    }

    /// Without a key, loopback is the only protection, and a browser would carry other sites' requests across it:
    /// openly, or under a name of theirs that resolves to loopback.
    pub fn check_origin(&self, headers: &HeaderMap) -> Result<()> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_loopback = |host: Authority| {
            let name = host.host().trim_matches(['[', ']']);
            name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        };
        let fault = if self.admin.is_some() {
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

    pub fn identify(&self, headers: &HeaderMap) -> Result<Caller> {
        let Some(admin) = &self.admin else { return Ok(Caller::Admin(Actor("no_key".into()))) };
        let offered = (headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' ')))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, key)| sha256(key.trim().as_bytes()))
            .ok_or_else(|| Code::Unauthorized.because("send a key as `Authorization: Bearer KEY`"))?;
        let is = |key: &String| bool::from(key.as_bytes().ct_eq(offered.as_bytes()));
        if is(admin) {
            // Enough to tell rotated keys apart in the log, and too little to confirm a guess.
            Ok(Caller::Admin(Actor(format!("admin_key:{}", &admin[..4]))))
        } else if let Some(read) = self.read.as_ref().filter(|key| is(key)) {
            Ok(Caller::Reader(Actor(format!("read_key:{}", &read[..4]))))
        } else {
            Err(Code::Unauthorized.because("this key is neither the admin key nor the read key"))
        }
    }
}
