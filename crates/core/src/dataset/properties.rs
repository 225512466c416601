//! What a catalogue says about an item beside its title: flat properties, and categories that may be paths.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::text::composed;

const MAX_NAME_CHARS: usize = 64;

/// Up to 64 characters, without any of `=`, `!`, `<` and `>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(try_from = "String")]
pub struct PropertyName(Box<str>);

impl PropertyName {
    /// In one catalogue. Each costs a replica 8 bytes for every item.
    pub const MAX_COUNT: usize = 200;
    /// What a condition calls an item's categories.
    pub const CATEGORY: &str = "category";
    pub const OPERATOR_MARKS: [char; 4] = ['=', '!', '<', '>'];

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for PropertyName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim();
        let has_mark = name.contains(Self::OPERATOR_MARKS) || name.contains(char::is_control);
        if name == Self::CATEGORY {
            Err(Code::InvalidField.because("`category` is no property; send it in `categories`"))
        } else if has_mark || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            Err(Code::InvalidField
                .because(format!("a property's name has 1 to {MAX_NAME_CHARS} characters, and none of = ! < >")))
        } else {
            Ok(Self(name.into()))
        }
    }
}

impl TryFrom<String> for PropertyName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged, expecting = "a property is a string, a number or a boolean")]
pub enum Property {
    Flag(bool),
    #[cfg_attr(feature = "openapi", schema(value_type = f64))]
    Number(serde_json::Number),
    Text(String),
}

impl Property {
    /// What the text stands for. `007` is no number.
    pub fn of_text(text: &str) -> Self {
        match (text.to_lowercase().parse(), text.parse()) {
            (Ok(flag), _) => Self::Flag(flag),
            (_, Ok(number)) => Self::Number(number),
            _ => Self::Text(text.into()),
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { number.as_f64() } else { None }
    }
}

impl fmt::Display for Property {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// `None` deletes a property.
pub type PropertyChanges = BTreeMap<PropertyName, Option<Property>>;

/// An item's properties by name. It is a sorted list, which takes a third of a map's memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = BTreeMap<String, Property>))]
#[serde(from = "BTreeMap<PropertyName, Property>", into = "BTreeMap<PropertyName, Property>")]
pub struct Properties(Box<[(PropertyName, Property)]>);

impl Properties {
    pub fn iter(&self) -> impl Iterator<Item = &(PropertyName, Property)> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn changed_by(&self, changes: &PropertyChanges) -> Self {
        let kept = self.iter().filter(|(name, _)| !changes.contains_key(name)).cloned();
        let set = changes.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
        kept.chain(set).collect::<BTreeMap<_, _>>().into()
    }
}

impl From<BTreeMap<PropertyName, Property>> for Properties {
    fn from(map: BTreeMap<PropertyName, Property>) -> Self {
        Self(map.into_iter().collect())
    }
}

impl From<Properties> for BTreeMap<PropertyName, Property> {
    fn from(properties: Properties) -> Self {
        properties.0.into_iter().collect()
    }
}

/// A category in the form in which it is compared: `Clothing > Hats` is `clothing>hats`.
pub fn category_key(category: &str) -> String {
    composed(category).split('>').map(str::trim).join(">").to_lowercase()
}

/// The levels of a category's path. Each parent is a copy of the path's start, so its cost grows with their number.
pub const MAX_CATEGORY_DEPTH: usize = 16;

/// The keys of these categories and of their parents, each once. A stored path that is too deep has only its first parents.
pub fn category_keys(categories: &[String]) -> Vec<String> {
    let with_parents = |key: String| {
        let parents = key.match_indices('>').take(MAX_CATEGORY_DEPTH).map(|(end, _)| key[..end].to_owned());
        parents.chain([key.clone()]).collect_vec()
    };
    categories.iter().map(|category| category_key(category)).flat_map(with_parents).sorted_unstable().dedup().collect()
}
