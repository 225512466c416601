//! Gives each property of stored format 3 the type that all its values have. One of mixed types gets none.

use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, Property, PropertyType};
use recuse_core::error::Result;

use crate::db::write::WriteTransaction;

/// An import used to store a list as its JSON.
fn as_list(value: &Property) -> Option<Property> {
    let Property::Text(text) = value else { return None };
    serde_json::from_str(text).ok().map(Property::List)
}

pub async fn convert(edit: &mut WriteTransaction) -> Result<()> {
    let items = edit.items_since(0).await?;
    for name in edit.typings().await?.keys() {
        let values = || items.iter().filter_map(|item| Some((&item.item_id, item.properties.get(name)?)));
        let types = values().map(|(_, value)| value.own_type()).unique().collect_vec();
        let kind = match types[..] {
            _ if values().all(|(_, value)| as_list(value).is_some()) => PropertyType::List,
            [only] => only,
            _ if types.iter().all(|kind| kind.is_numeric()) => PropertyType::Number,
            _ if values().all(|(_, value)| matches!(value, Property::Text(_))) => PropertyType::Text,
            _ => continue,
        };
        edit.put_typing(name, &kind.into()).await?;
        if kind == PropertyType::List {
            let list =
                |value| ItemDetails { properties: [(name.clone(), as_list(value))].into(), ..ItemDetails::default() };
            let lists = values().map(|(id, value)| (id, list(value))).collect_vec();
            edit.merge_items(&lists.iter().map(|(id, list)| (*id, Some(list))).collect_vec()).await?;
        }
    }
    Ok(())
}
