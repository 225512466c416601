//! Audits of what is in force, repeated on the data as it is now.

use itertools::Itertools;
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_store::{Actor, Combination, State, Store};

use super::combinations::{CombinationsInUse, measure};

/// Audits each module in force alone, and each combination that someone is served through, and stores the results.
/// One that cannot be audited fails the job, after the others are done.
pub async fn audit_in_force(store: &Store, progress: &Progress) -> Result<()> {
    let mut read = store.read().await?;
    let mut combinations = CombinationsInUse::all(&mut read).await?;
    combinations.extend(read.active_modules().await?.in_force().map(|module| Combination(vec![module.version])));
    let audited = read.state().await?;
    drop(read);

    let mut outcome = Ok(());
    for combination in combinations {
        match audit_again(store, audited, &combination, progress).await {
            Err(error) if matches!(error.code, Code::Cancelled | Code::Unavailable) => return Err(error),
            one => outcome = outcome.and(one),
        }
    }
    outcome
}

async fn audit_again(store: &Store, audited: State, combination: &Combination, progress: &Progress) -> Result<()> {
    let audits = measure(store.read().await?, combination, progress).await?;
    let mut write = store.write(&Actor::service()).await?;
    write.add_audits(audited, combination, &audits, true).await?;
    write.commit().await?;
    if audits.is_empty() {
        let modules = combination.0.iter().join(" with ");
        return Err(Code::TooFewLabels.because(format!("module {modules} has too few labelled users to be audited")));
    }
    Ok(())
}
