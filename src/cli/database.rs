use recuse_core::error::Result;
use recuse_store::{Actor, Store};

pub async fn with_store(url: &str, work: impl AsyncFnOnce(&Store) -> Result<()>) -> Result<()> {
    let store = Store::open(url).await?;
    let outcome = work(&store).await;
    store.close().await;
    outcome
}

/// Who the event log says acted.
pub fn operator() -> Actor {
    Actor("command_line".into())
}
