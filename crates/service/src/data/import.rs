use std::collections::{BTreeMap, HashSet};

use itertools::{Itertools, izip};
use recuse_core::dataset::{Attribute, AttributeName, Dataset, EventRules, ItemKey, UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Parts, Preview, Skipped, Source};
use recuse_store::{
    Actor, Appended, AttributeRecord, Editor, EventKind, ReadTransaction, Settings, Store, Subject, WriteTransaction,
};

use super::id_matching::IdMatching;
use super::labels::census_of;
use super::screening::{LeftOut, Screen};
use super::tally::tally;
use super::typings::{of_import, store_typings, with_declared};

#[derive(Clone, Copy, PartialEq)]
pub enum ImportMode {
    Store,
    /// Runs the whole import, and then rolls it back.
    DryRun,
}

#[derive(Default)]
pub struct ImportSummary {
    pub users: usize,
    pub items: usize,
    pub new_items: usize,
    /// Interactions read, including those that were skipped or stored already.
    pub interactions: usize,
    /// Those under `min_rating`, which count as dislikes.
    pub low_ratings: usize,
    pub left_out: LeftOut,
    pub appended: Appended,
    pub attributes: Vec<AttributeRecord>,
    pub skipped: Skipped,
    pub previews: Vec<Preview>,
    pub notes: Vec<String>,
}

/// Imports `source`: reads the files without a lock, and then stores them in one transaction.
pub async fn import(
    store: &Store,
    actor: &Actor,
    source: &Source,
    mode: ImportMode,
    progress: &Progress,
) -> Result<ImportSummary> {
    let defined_before = definitions(&mut store.read().await?).await?;
    let thresholded = store.read().await?.settings().await?.min_rating.is_some();
    let typed_before = store.read().await?.typings().await?;
    let declared = &source.item_columns.property_types;
    let typings = with_declared(&typed_before, declared);
    let known = Dataset { attributes: defined_before.clone(), thresholded, typings, ..Dataset::default() };
    let mut intake = source.take_in(known, progress)?;
    let skipped = intake.skipped;
    let previews = std::mem::take(&mut intake.previews);
    let (mut shared, parts) = intake.into_parts()?;

    let mut write = store.stage(actor).await?;
    write.lock_data().await?;
    let with_threshold = |old: Settings| Settings { min_rating: source.min_rating.or(old.min_rating), ..old };
    let rules = with_threshold(write.settings().await?).event_rules();
    // The clicks so far came before these rows.
    write.tally(&rules).await?;
    let typed_now = write.typings().await?;
    let typings = of_import(&shared, declared, [&typed_before, &typed_now])?;
    let mut summary = store_rows(&mut write, &mut shared, parts, &rules, progress).await?;
    store_typings(&mut write, &typed_now, &typings).await?;
    let defined_now = definitions(&mut write).await?;
    for (name, wanted) in &shared.attributes {
        let definition = rebased(wanted, defined_before.get(name), defined_now.get(name));
        define(&mut write, name, &definition).await?;
    }

    let attributes = write.attributes().await?;
    let active_modules = write.active_modules().await?;
    if mode == ImportMode::Store {
        write.lock_requests().await?;
        let settings = with_threshold(write.settings().await?);
        write.put_settings(&settings).await?;
        write.commit().await?;
        if let Err(error) = tally(store).await {
            tracing::warn!(%error, "the files are stored, and a worker will place their new items");
        }
    }

    let in_force = active_modules.in_force().map(|module| &module.attribute);
    let blocked = in_force.filter(|&name| attributes[name].census.obstacle.is_some()).map(|name| {
        format!("`{name}` stays erased, but no other model can go live until it has labels again or is withdrawn")
    });
    summary.notes = shared.notes.into_iter().chain(summary.notes).chain(blocked).collect();
    Ok(ImportSummary { attributes: attributes.into_values().collect(), skipped, previews, ..summary })
}

/// Three-way merge of a definition: this import's changes, on top of what another import stored meanwhile.
fn rebased(wanted: &Attribute, before: Option<&Attribute>, now: Option<&Attribute>) -> Attribute {
    let undefined = Attribute::default();
    let before = before.unwrap_or(&undefined);
    let now = now.unwrap_or(&undefined);
    Attribute {
        bins: if wanted.bins == before.bins { &now.bins } else { &wanted.bins }.clone(),
        missing: if wanted.missing == before.missing { &now.missing } else { &wanted.missing }.clone(),
    }
}

async fn definitions(read: &mut ReadTransaction) -> Result<BTreeMap<AttributeName, Attribute>> {
    Ok(read.attributes().await?.into_iter().map(|(name, record)| (name, record.definition)).collect())
}

/// Stores the items, events and labels.
async fn store_rows(
    write: &mut WriteTransaction,
    shared: &mut Dataset,
    parts: Parts,
    rules: &EventRules,
    progress: &Progress,
) -> Result<ImportSummary> {
    let deleted: HashSet<UserDigest> =
        write.deletions_since(0).await?.iter().map(|deletion| deletion.record.digest).collect();
    let mut ids = IdMatching::start(write, shared).await?;
    write.add_event_names(&shared.events.iter().collect_vec()).await?;
    let described = shared.items.iter().enumerate().map(|(row, id)| (id, shared.details.get(&ItemKey::at(row))));
    let (items, new_items) = write.merge_items(&described.collect_vec()).await?;
    let mut summary = ImportSummary { items: items.len(), new_items, ..ImportSummary::default() };

    let mut editor = write.editor().await?;
    for part in progress.bar("storing histories", parts.len()).wrap_iter(parts) {
        let mut part = part?;
        ids.add(editor.transaction(), &mut part, &deleted).await?;
        summary.users += part.users.len();
        summary.interactions += part.interactions.len();
        summary.low_ratings += part.interactions.iter().filter(|one| !rules.likes(true, one.rating)).count();
        store_users(&mut editor, &part, (shared, &items), &mut summary.left_out).await?;
    }
    summary.appended = editor.finish().await?;
    write.log(EventKind::DataImported, Subject::default());
    summary.notes = ids.notes(shared, summary.users, [summary.appended.new_users, new_items]);
    Ok(summary)
}

/// Stores the events and labels of `part`. Its items are those of `shared`, which have the stored keys `items`.
async fn store_users(
    editor: &mut Editor<'_>,
    part: &Dataset,
    (shared, items): (&Dataset, &[ItemKey]),
    left_out: &mut LeftOut,
) -> Result<()> {
    let digests = part.users.iter().map(UserId::digest).collect_vec();
    let screen = Screen::read(editor.transaction(), &digests, &shared.items).await?;
    let now = editor.transaction().clock().await?;

    let mut users = Vec::new();
    for (id, &digest, mut rows) in izip!(&part.users, &digests, part.arrivals()) {
        rows.sort_by_key(|row| row.time);
        for row in &mut rows {
            // A time in the future is as good as none. Taken as now, it would be a new event at each import.
            row.is_undated |= row.time > now;
            row.time = row.time.min(now);
        }
        if screen.admits_user(digest, &mut rows, left_out) {
            rows.iter_mut().for_each(|row| row.item = items[row.item.row()]);
            users.push((id, rows));
        }
    }
    editor.append(&users).await?;

    for (name, labels) in &part.labels {
        let mut labels = labels.iter().map(|(user, label)| (digests[user.row()], label.as_ref())).collect_vec();
        labels.retain(|&(user, label)| label.is_none() || screen.admits_label(user, name, left_out));
        editor.transaction().put_labels(name, &labels).await?;
    }
    Ok(())
}

async fn define(write: &mut WriteTransaction, name: &AttributeName, definition: &Attribute) -> Result<()> {
    if definition.bins.is_some() && !write.accepts_all_labels(name, definition).await? {
        let detail = format!("`{name}` cannot have bins: some of its stored values are neither numbers nor --missing");
        return Err(Code::InvalidParameter.because(detail));
    }
    let labels = write.labels(name).await?;
    let census = census_of(write, name, definition, &labels).await?;
    write.put_attribute(name, definition, &census).await
}
