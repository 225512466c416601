//! Keeps each stored property to one type, whether its values come from a file or from a call.

use std::collections::BTreeMap;

use itertools::Itertools;
use recuse_core::dataset::{Dataset, ItemDetails, PropertyName, PropertyType, Typing, Typings};
use recuse_core::error::{Code, Result};
use recuse_formats::{Notation, Written};
use recuse_store::WriteTransaction;

/// The types that a caller has named.
pub type DeclaredTypes = BTreeMap<PropertyName, PropertyType>;

/// The typings by which new values are to be read.
pub(super) fn with_declared(stored: &Typings, declared: &DeclaredTypes) -> Typings {
    let is_change = |&(name, kind): &(&PropertyName, &PropertyType)| kind_in(stored, name) != Some(*kind);
    let changes = declared.iter().filter(is_change).map(|(name, &kind)| (name.clone(), Some(kind.into())));
    stored.clone().into_iter().chain(changes).collect()
}

fn kind_in(typings: &Typings, name: &PropertyName) -> Option<PropertyType> {
    Some(typings.get(name)?.as_ref()?.kind)
}

/// The typings that an import has read by, or has named. The stored ones may have changed while it read without a lock.
pub(super) fn of_import(
    shared: &Dataset,
    declared: &DeclaredTypes,
    [typed_before, typed_now]: [&Typings; 2],
) -> Result<Typings> {
    let is_read = |name: &PropertyName| shared.details.values().any(|details| details.properties.contains_key(name));
    if let Some(name) = declared.keys().find(|&name| !typed_now.contains_key(name) && !is_read(name)) {
        return Err(
            Code::InvalidParameter.because(format!("--property-types names `{}`, which is no property", name.as_str()))
        );
    }
    let mut typings = shared.typings.clone();
    typings.retain(|name, _| declared.contains_key(name) || is_read(name));
    let has_changed =
        |name| typed_now.get(name).is_some_and(|now| Some(now) != typed_before.get(name) && *now != typings[name]);
    if let Some(name) = typings.keys().find(|&name| has_changed(name)) {
        return Err(Code::Unavailable
            .because(format!("the type of `{}` changed while the files were read; import them again", name.as_str())));
    }
    Ok(typings)
}

/// Stores the `wanted` typings, after the items that were read by them. `before` were the stored ones until those items came.
/// Where a type changes, the other items' values are converted, or nothing is stored.
pub(super) async fn store_typings(write: &mut WriteTransaction, before: &Typings, wanted: &Typings) -> Result<()> {
    for (name, typing) in wanted.iter().filter(|&(name, typing)| before.get(name) != Some(typing)) {
        let Some(mut typing) = typing.clone() else { continue };
        let only_widens = typing.kind.is_numeric()
            && kind_in(before, name).is_some_and(|old| [PropertyType::Whole, typing.kind].contains(&old));
        if before.contains_key(name) && !only_widens {
            typing = convert(write, name, typing).await?;
        }
        write.put_typing(name, &typing).await?;
    }
    Ok(())
}

async fn convert(write: &mut WriteTransaction, name: &PropertyName, typing: Typing) -> Result<Typing> {
    let items = write.items_since(0).await?;
    let stored = items.iter().filter_map(|item| Some((&item.item_id, Written::from(item.properties.get(name)?))));
    let (ids, stored): (Vec<_>, Vec<_>) = stored.unzip();
    let typed = Notation::default().read(name, Some(Some(typing.clone())), &stored.iter().collect_vec());
    let typed = typed.map_err(|(place, why)| {
        Code::InvalidField
            .because(format!("the stored item {:?} does not fit the new type: {why}", ids[place].as_str()))
    })?;

    let edit = |value| ItemDetails { properties: [(name.clone(), Some(value))].into(), ..ItemDetails::default() };
    let edits = typed.values.into_iter().map(edit).collect_vec();
    write.merge_items(&ids.into_iter().zip(edits.iter().map(Some)).collect_vec()).await?;
    Ok(typed.typing.unwrap_or(typing))
}
