use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use recuse_core::name::Name;
use recuse_store::{AccessKey, Actor, Grant, Role, Store};

/// Starts every named key, so that secret scanners can recognise one.
pub const KEY_PREFIX: &str = "recuse_";
/// Bounds the keys in use, since a replica reads them all for each check.
const MAX_KEYS: usize = 1000;

/// Creates a key, and returns its secret, which is not stored. With 256 random bits, a fast hash is enough.
pub async fn create_key(store: &Store, actor: &Actor, name: &Name, grant: Grant) -> Result<(AccessKey, String)> {
    let Grant { role, max_depth, may_disclose } = grant;
    if max_depth.is_some() && !matches!(role, Role::Read | Role::Serve | Role::Erase) {
        return Err(Code::InvalidField.because("a max depth is for the roles `read`, `serve` and `erase`"));
    } else if may_disclose && (role == Role::Read || max_depth.is_some()) {
        return Err(Code::InvalidField.because("a key that must not see histories cannot disclose them"));
    } else if max_depth == Some(0) {
        return Err(Code::InvalidField.because("a max depth is at least 1"));
    }
    let mut write = store.write(actor).await?;
    let mut in_use = write.access_keys().await?;
    in_use.retain(|key| key.revoked_at.is_none());
    if in_use.iter().any(|key| key.name == *name) {
        return Err(
            Code::NameTaken.because(format!("there is a key `{name}` already; revoke it, or choose another name"))
        );
    } else if in_use.len() >= MAX_KEYS {
        return Err(Code::InvalidField.because(format!("at most {MAX_KEYS} keys can be in use")));
    }

    let secret = format!("{KEY_PREFIX}{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
    let key = write.add_access_key(&sha256(secret.as_bytes()), name, grant).await?;
    write.commit().await?;
    Ok((key, secret))
}

/// Revokes the key with this name. Idempotent.
pub async fn revoke_key(store: &Store, actor: &Actor, name: &Name) -> Result<AccessKey> {
    let mut write = store.write(actor).await?;
    let key = match write.revoke_access_key(name).await? {
        None => write.access_keys().await?.into_iter().rfind(|key| key.name == *name),
        revoked => revoked,
    };
    write.commit().await?;
    key.ok_or_else(|| Code::NotFound.because(format!("there is no key `{name}`")))
}
