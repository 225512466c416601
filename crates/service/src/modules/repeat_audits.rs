//! Audits of what is in force, repeated on the data as it is now.

use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_store::{Actor, Combination, Store};

use super::combinations::{CombinationsInUse, measure};

/// Audits each module in force alone, and each combination that someone is served through, and stores the results.
pub async fn audit_in_force(store: &Store, progress: &Progress) -> Result<()> {
    let mut read = store.read().await?;
    let mut combinations = CombinationsInUse::all(&mut read).await?;
    combinations.extend(read.active_modules().await?.in_force().map(|module| Combination(vec![module.version])));
    let audited = read.state().await?;
    drop(read);

    for combination in combinations {
        let audits = measure(store.read().await?, &combination, progress).await?;
        let mut write = store.write(&Actor::nobody()).await?;
        for (attribute, audit) in &audits {
            write.add_audit(audited, &combination, attribute, audit).await?;
        }
        write.commit().await?;
    }
    Ok(())
}
