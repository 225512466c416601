use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{Attribute, AttributeName, Census, Label, UserId, UserKey};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, AttributeRecord, EventKind, MAX_SAMPLED_LABELS, ReadTransaction, Store, Subject};

use super::placeholders;

/// `None` deletes a label.
pub type Labels = BTreeMap<AttributeName, Option<Label>>;
type Attributes = BTreeMap<AttributeName, AttributeRecord>;

/// Sets or deletes the people's labels, and returns how many of the users are new. Creates unknown attributes, and an
/// unknown user if there is a label to store.
pub async fn set_labels(store: &Store, actor: &Actor, mut users: Vec<(UserId, Labels)>) -> Result<usize> {
    if let Some(twice) = users.iter().map(|(id, _)| id.as_str()).duplicates().next() {
        return Err(Code::InvalidField.because(format!("users: the user {twice:?} is there twice")));
    }
    let mut write = store.edit(actor).await?;
    if let Some(placeholder) = placeholders::among(&mut write, users.iter().map(|(id, _)| id)).await?.first() {
        return Err(placeholders::refusal(placeholder));
    }
    let only_clearing =
        users.iter().filter(|(_, labels)| labels.values().all(Option::is_none)).map(|(id, _)| id.clone()).collect_vec();
    let is_correction = only_clearing.len() == users.len();
    let unknown: HashSet<UserId> = write.unknown_among(&only_clearing).await?.into_iter().collect();
    users.retain(|(id, _)| !unknown.contains(id));
    if users.is_empty() {
        return Ok(0);
    }
    let known = write.attributes().await?;
    for name in new_attributes(&known, &users)? {
        write.put_attribute(name, &Attribute::default(), &Census::default()).await?;
    }

    let labelled = users.iter().filter(|(_, labels)| labels.values().any(Option::is_some));
    let labelled = labelled.map(|(id, _)| (id, Vec::new())).collect_vec();
    let new = write.unknown_among(&labelled.iter().map(|&(id, _)| id.clone()).collect_vec()).await?.len();
    let mut editor = write.editor().await?;
    editor.append(&labelled).await?;
    editor.finish().await?;

    let cells =
        users.iter().flat_map(|(id, labels)| labels.iter().map(|(name, label)| (name, (id.digest(), label.as_ref()))));
    for (name, labels) in cells.into_group_map() {
        write.correct_labels(name, &labels).await?;
    }
    match write.date_corrections().await? || is_correction {
        true => write.log(EventKind::LabelsEdited, Subject::default()),
        false => write.log_daily(EventKind::LabelsEdited).await?,
    }
    write.commit().await?;
    if users.iter().any(|(_, labels)| labels.values().any(Option::is_none)) {
        store.scrub().await?;
    }
    Ok(new)
}

/// The attributes that these labels would create. Refuses a label that a known attribute cannot take.
fn new_attributes<'a>(known: &Attributes, users: &'a [(UserId, Labels)]) -> Result<BTreeSet<&'a AttributeName>> {
    let mut new = BTreeSet::new();
    for (name, label) in
        users.iter().flat_map(|(_, labels)| labels).filter_map(|(name, label)| Some((name, label.as_ref()?)))
    {
        match known.get(name) {
            Some(record) if record.definition.accepts(label) => {}
            Some(_) => {
                return Err(Code::InvalidField.because(format!("`{name}` has bins, so its value must be a number")));
            }
            None => _ = new.insert(name),
        }
    }
    if !new.is_empty() {
        AttributeName::check_count(known.len() + new.len())?;
    }
    Ok(new)
}

/// The class counts as they are now, from what [`ReadTransaction::labels`] gave. They are stored only now and then:
/// counts that followed each edit would give the edited label away.
pub async fn census_of(
    read: &mut ReadTransaction,
    name: &AttributeName,
    definition: &Attribute,
    labels: &[(UserKey, Label)],
) -> Result<Census> {
    let census = Census::take(name, definition, labels);
    match labels.len() < MAX_SAMPLED_LABELS {
        true => Ok(census),
        false => Ok(census.scaled(read.label_count(name).await? as f64 / labels.len() as f64)),
    }
}
