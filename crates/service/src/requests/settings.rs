use recuse_core::error::Result;
use recuse_store::{Actor, Settings, Store};

/// Stores the operator's settings. They affect later fits only.
pub async fn put_settings(store: &Store, actor: &Actor, settings: Settings) -> Result<()> {
    let mut write = store.write(actor).await?;
    write.put_settings(settings).await?;
    write.commit().await
}
