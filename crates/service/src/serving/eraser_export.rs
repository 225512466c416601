//! The erasers of one snapshot, with who is covered by what, for a service that lives elsewhere.

use std::collections::BTreeMap;

use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_formats::{EraserFolder, EraserOrigin, ModuleOrigin, Rule};
use recuse_store::{ActiveModules, Actor, EventKind, ReadTransaction, Store};

use super::snapshot::Snapshot;

/// Exports the erasers and who is covered. The export is logged, and includes every request logged before it.
pub async fn export_eraser(store: &Store, actor: &Actor) -> Result<EraserFolder> {
    // A first try, so that an export which cannot be made is not logged. It is built without the lock that objections need.
    let mut read = store.read().await?;
    let first = Snapshot::default().advance(&mut read).await?;
    let model_version = folder_of(read, &first).await?.manifest.origin.model_version;

    let mut write = store.write(actor).await?;
    write.log_export(EventKind::EraserExported, model_version.unwrap_or_default());
    write.commit().await?;

    let mut read = store.read().await?;
    let snapshot = first.advance(&mut read).await?;
    if snapshot.model_version() != model_version {
        return Err(Code::WrongModel.because("another model went live during the export; run it again"));
    }
    folder_of(read, &snapshot).await
}

/// `read` must be at the snapshot's revision.
async fn folder_of(mut read: ReadTransaction, snapshot: &Snapshot) -> Result<EraserFolder> {
    let active_modules = read.active_modules().await?;
    let model = read.model(active_modules.model()?).await?;
    drop(read);

    let origin = EraserOrigin {
        revision: Some(snapshot.revision()),
        model_version: Some(model.version),
        model_checksum: Some(model.checksum),
    };
    let mut folder = EraserFolder::new(origin, snapshot.dim()?);
    cover_users(&mut folder, snapshot, &active_modules)?;
    Ok(folder)
}

fn cover_users(folder: &mut EraserFolder, snapshot: &Snapshot, active_modules: &ActiveModules) -> Result<()> {
    let origin = |one: &Erased| ModuleOrigin {
        attribute: one.attribute.clone(),
        module_version: Some(one.module_version),
        checksum: Some(active_modules.modules[&one.attribute].checksum.clone()),
    };

    let mut rules = BTreeMap::<Vec<Erased>, Rule>::new();
    for user in snapshot.listed_ids().map(Some).chain([None]) {
        let modules = match snapshot.erased(user) {
            Err(error) if matches!(error.code, Code::ErasurePending | Code::ProfilingDisabled) => {
                folder.cover(user, Rule::Popular);
                continue;
            }
            modules => modules?,
        };
        if !rules.contains_key(&modules) {
            let rule = match snapshot.eraser(&modules)? {
                Some(eraser) => folder.add_graph(modules.iter().map(origin).collect(), eraser)?,
                None => Rule::Unchanged,
            };
            rules.insert(modules.clone(), rule);
        }
        folder.cover(user, rules[&modules].clone());
    }
    Ok(())
}
