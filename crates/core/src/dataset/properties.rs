//! What a catalogue says about an item beside its title and categories: properties, each of one type.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::time::parse_iso;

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

/// `whole` becomes `number` by itself when a fraction comes. A `date` may have a time, and a `list` is of texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::EnumString)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PropertyType {
    Text,
    Whole,
    Number,
    Boolean,
    Date,
    List,
}

impl PropertyType {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Whole | Self::Number)
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Whole => "a whole number",
            Self::Number => "a number",
            Self::Boolean => "true or false",
            Self::Date => "a date",
            Self::List => "a list of texts",
        }
    }
}

/// What all the values of a property are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Typing {
    pub kind: PropertyType,
    /// That of the first number which was written with one. No other is taken after it.
    pub currency: Option<String>,
}

impl Typing {
    pub fn in_words(&self) -> String {
        self.currency.as_ref().map_or(self.kind.in_words().into(), |currency| format!("an amount in {currency}"))
    }
}

impl From<PropertyType> for Typing {
    fn from(kind: PropertyType) -> Self {
        Self { kind, currency: None }
    }
}

/// Those of a catalogue's properties. `None` is one that an earlier release stored with mixed types.
pub type Typings = BTreeMap<PropertyName, Option<Typing>>;

/// A date is a text in ISO 8601.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Property {
    Flag(bool),
    #[cfg_attr(feature = "openapi", schema(value_type = f64))]
    Number(serde_json::Number),
    Text(String),
    List(Vec<String>),
}

impl Property {
    /// Below this, a float holds every whole number.
    pub const MAX_EXACT_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

    pub fn own_type(&self) -> PropertyType {
        match self {
            Self::Flag(_) => PropertyType::Boolean,
            Self::Number(number) if number.is_i64() => PropertyType::Whole,
            Self::Number(_) => PropertyType::Number,
            Self::Text(text) if parse_iso(text).is_some() => PropertyType::Date,
            Self::Text(_) => PropertyType::Text,
            Self::List(_) => PropertyType::List,
        }
    }

    /// A list's members, or else the value as text.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Flag(flag) => vec![flag.to_string()],
            Self::Number(number) => vec![number.to_string()],
            Self::Text(text) => vec![text.clone()],
            Self::List(members) => members.clone(),
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { number.as_f64() } else { None }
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

    pub fn get(&self, name: &PropertyName) -> Option<&Property> {
        self.0.binary_search_by(|(own, _)| own.cmp(name)).ok().map(|place| &self.0[place].1)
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
