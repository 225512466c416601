//! Kinds of event, such as a view or a purchase, and how each counts.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ids::ItemKey;
use crate::error::{Code, Error, Result};

const MAX_NAME_CHARS: usize = 64;
const MAX_WEIGHT: f32 = 100.0;

/// Up to 64 characters. Letter case does not matter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(try_from = "String")]
pub struct EventName(String);

/// What a history stores of an event's name. The default is that of an interaction without one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventKey(pub u32);

impl EventName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A hash, so that no two processes need to agree on a number. It is stored, and must never change.
    pub fn key(&self) -> EventKey {
        let hash = Sha256::digest(self.0.as_bytes());
        EventKey(u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]).max(1))
    }
}

impl FromStr for EventName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Code::InvalidField
                .because(format!("an event's name has 1 to {MAX_NAME_CHARS} characters, and no control character")));
        }
        Ok(Self(name))
    }
}

impl TryFrom<String> for EventName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// How one kind of event counts. Of two rules, the greater is the stronger.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct EventRule {
    /// In training and in the user's vector. With 0 it does not count.
    #[serde(deserialize_with = "weight")]
    #[cfg_attr(feature = "openapi", schema(minimum = 0, maximum = 100))]
    pub weight: f32,
    /// Whether the user's lists leave its item out.
    pub hides: bool,
}

impl Default for EventRule {
    fn default() -> Self {
        Self { weight: 1.0, hides: true }
    }
}

fn weight<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    let weight = Some(f32::deserialize(deserializer)?).filter(|weight| (0.0..=MAX_WEIGHT).contains(weight));
    weight.ok_or_else(|| serde::de::Error::custom(format!("expected a weight from 0 to {MAX_WEIGHT}")))
}

/// The settings that say how events count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventRules {
    /// The kinds that have a rule. Any other has the default.
    kinds: BTreeMap<EventKey, EventRule>,
    min_rating: Option<f32>,
}

impl EventRules {
    pub fn new(named: &BTreeMap<EventName, EventRule>, min_rating: Option<f32>) -> Self {
        Self { kinds: named.iter().map(|(name, &rule)| (name.key(), rule)).collect(), min_rating }
    }

    pub fn of(&self, event: EventKey) -> EventRule {
        self.kinds.get(&event).copied().unwrap_or_default()
    }

    /// Whether an event is a like: it was sent as one, and has no rating under `min_rating`.
    pub fn likes(&self, liked: bool, rating: Option<f32>) -> bool {
        liked && rating.zip(self.min_rating).is_none_or(|(rating, least)| rating >= least)
    }
}

/// The rule for each of one user's items. It holds only those that have another than the default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ItemRules(Vec<(ItemKey, EventRule)>);

impl ItemRules {
    pub const DEFAULT: &'static Self = &Self(Vec::new());

    pub fn new(rules: impl IntoIterator<Item = (ItemKey, EventRule)>) -> Self {
        let mut rules: Vec<_> = rules.into_iter().filter(|&(_, rule)| rule != EventRule::default()).collect();
        rules.sort_unstable_by_key(|&(item, _)| item);
        Self(rules)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, item: ItemKey) -> EventRule {
        self.0
            .binary_search_by_key(&item, |&(item, _)| item)
            .map_or_else(|_| EventRule::default(), |place| self.0[place].1)
    }
}
