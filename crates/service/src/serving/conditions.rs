//! What a list asks of its items' categories and properties: the options `category` and `where`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, PropertyName, PropertyType, category_key};
use roaring::RoaringBitmap;

use super::cells::{CellKind, Column};
use super::facets::Facets;

pub const MAX_CONDITIONS: usize = 20;
/// In one condition.
const MAX_VALUES: usize = 1000;
const MAX_NAMES_SHOWN: usize = 30;
const MAX_WARNINGS: usize = 10;
/// On how many items the share that passes a condition is estimated.
const SAMPLE: usize = 32;

/// The longer come first.
const OPERATORS: [&str; 6] = ["!=", "<=", ">=", "=", "<", ">"];

/// One condition, made for one snapshot's catalogue. An item passes if any of the sets or columns has it.
#[derive(Clone, Default)]
pub struct Condition {
    sets: Vec<Arc<RoaringBitmap>>,
    /// Each with the cells that pass, as rising ranges that do not overlap.
    columns: Vec<(Arc<Column>, Vec<RangeInclusive<i64>>)>,
    /// `!=` holds wherever `=` does not, and so for an item that lacks the property.
    is_negated: bool,
    /// About the categories and members that no item has, which may be misspelt.
    pub warnings: Vec<String>,
}

/// The values that `text` stands for: a JSON list's, or itself if it `is_known`, or else its parts between commas.
fn alternatives(text: &str, is_known: impl Fn(&str) -> bool) -> Result<Vec<String>, String> {
    let of_json = |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let values = match serde_json::from_str::<Vec<_>>(text) {
        _ if !text.contains([',', '[']) || is_known(text) => vec![text.to_owned()],
        Ok(list) => list.into_iter().map(of_json).collect(),
        Err(_) => text.split(',').map(|part| part.trim().to_owned()).collect(),
    };
    if values.len() > MAX_VALUES { Err(format!("at most {MAX_VALUES} values in a condition")) } else { Ok(values) }
}

impl Condition {
    /// An error is its cause in words.
    pub fn in_any_category(facets: &Facets, texts: &[impl AsRef<str>]) -> Result<Self, String> {
        let find = |name: &str| facets.category(&category_key(name));
        let names: Vec<_> =
            texts.iter().map(|text| alternatives(text.as_ref(), |name| find(name).is_some())).try_collect()?;
        let mut condition = Self::default();
        for name in names.into_iter().flatten().unique_by(|name| category_key(name)) {
            condition.add_set(find(&name), || format!("No item is in the category {name:.64?}."));
        }
        Ok(condition)
    }

    fn add_set(&mut self, set: Option<Arc<RoaringBitmap>>, warning: impl Fn() -> String) {
        self.warnings.extend((set.is_none() && self.warnings.len() < MAX_WARNINGS).then(warning));
        self.sets.extend(set);
    }

    /// From a text such as `age_rating<18`. An error is its cause in words.
    pub fn parse(facets: &Facets, text: &str) -> Result<Self, String> {
        let malformed = || "expected a name, one of = != < <= > >=, and a value, such as in_stock=true".to_owned();
        let (name, rest) = text.split_at(text.find(PropertyName::OPERATOR_MARKS).ok_or_else(malformed)?);
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)).ok_or_else(malformed)?;
        let name = name.trim();
        let value = rest[operator.len()..].trim();
        if name.is_empty() || value.starts_with(PropertyName::OPERATOR_MARKS) {
            return Err(malformed());
        }

        let is_equality = ["=", "!="].contains(&operator);
        let condition = match name == PropertyName::CATEGORY {
            true if is_equality => Self::in_any_category(facets, &[value])?,
            true => return Err("`category` takes only = and !=".into()),
            false if is_equality => Subject::named(facets, name)?.equal_to_any(value)?,
            false => Subject::named(facets, name)?.compared_with(operator, value)?,
        };
        Ok(Self { is_negated: operator == "!=", ..condition })
    }

    /// Orders `conditions` so that most items fail the first. In a large catalogue, each test is a cache miss.
    pub fn put_strictest_first(conditions: &mut [Self], items: usize) {
        let sample = || (0..items).step_by(items / SAMPLE + 1).map(ItemKey::at);
        conditions.sort_by_cached_key(|condition| sample().filter(|&item| condition.holds_for(item)).count());
    }

    #[inline]
    pub fn holds_for(&self, item: ItemKey) -> bool {
        let is_within = |(column, ranges): &(Arc<Column>, Vec<RangeInclusive<i64>>)| {
            column.get(item).is_some_and(|cell| {
                ranges
                    .get(ranges.partition_point(|range| *range.end() < cell))
                    .is_some_and(|range| range.contains(&cell))
            })
        };
        let passes = self.columns.iter().any(is_within) || self.sets.iter().any(|items| items.contains(item.0));
        passes != self.is_negated
    }
}

/// The property that a condition is about.
struct Subject<'a> {
    facets: &'a Facets,
    name: PropertyName,
    /// One for each kind of value that it has. Only long numbers, dates among texts and a mixed property make several.
    columns: Vec<(CellKind, Arc<Column>)>,
}

impl<'a> Subject<'a> {
    fn named(facets: &'a Facets, name: &str) -> Result<Self, String> {
        let found = name.parse().ok().map(|name| Self { columns: facets.columns(&name), facets, name });
        found.filter(|subject| !subject.columns.is_empty()).ok_or_else(|| {
            let known = [PropertyName::CATEGORY].into_iter().chain(facets.property_names()).take(MAX_NAMES_SHOWN);
            format!("no item has the property {name:.64?}; the names are {}", known.format(", "))
        })
    }

    fn has(&self, wanted: CellKind) -> bool {
        self.columns.iter().any(|&(kind, _)| kind == wanted)
    }

    fn type_in_words(&self) -> String {
        let types = self.columns.iter().map(|(kind, _)| kind.property_type());
        let types = types.filter(|&kind| kind != PropertyType::Date || !self.has(CellKind::Text));
        format!("`{}` is {}", self.name.as_str(), types.dedup().map(PropertyType::in_words).join(" or "))
    }

    fn equal_to_any(&self, text: &str) -> Result<Condition, String> {
        let is_known = |text: &str| {
            let has_text = |(kind, column): &(CellKind, Arc<Column>)| *kind == CellKind::Text && column.has_text(text);
            self.facets.members(&self.name, text).is_some() || self.columns.iter().any(has_text)
        };
        let values = alternatives(text, is_known)?;
        let is_readable = |value: &String| self.columns.iter().any(|(kind, _)| kind.cells_equal_to(value).is_some());
        if let Some(value) = values.iter().find(|value| !self.has(CellKind::List) && !is_readable(value)) {
            return Err(format!("{}, and {value:.64?} is not", self.type_in_words()));
        }

        let mut condition = Condition::default();
        for (kind, column) in &self.columns {
            if *kind == CellKind::List {
                for value in &values {
                    let warning = || format!("No item's `{}` has {value:.64?}.", self.name.as_str());
                    condition.add_set(self.facets.members(&self.name, value), warning);
                }
                continue;
            }
            let ranges = values.iter().filter_map(|value| kind.cells_equal_to(value)).filter(|range| !range.is_empty());
            let joined = ranges.sorted_by_key(|range| *range.start()).coalesce(|left, right| {
                match right.start() <= left.end() {
                    true => Ok(*left.start()..=*left.end().max(right.end())),
                    false => Err((left, right)),
                }
            });
            condition.columns.push((column.clone(), joined.collect()));
        }
        Ok(condition)
    }

    fn compared_with(&self, operator: &str, value: &str) -> Result<Condition, String> {
        let passing = |(kind, column): &(CellKind, Arc<Column>)| {
            let is_ordered = match kind {
                CellKind::Number | CellKind::LongNumber => true,
                CellKind::Date => !self.has(CellKind::Text),
                CellKind::Flag | CellKind::Text | CellKind::List => false,
            };
            let (first, last) = kind.cells_equal_to(value).filter(|_| is_ordered)?.into_inner();
            let range = match operator {
                "<" => i64::MIN..=first.saturating_sub(1),
                "<=" => i64::MIN..=last,
                ">" => last.checked_add(1).map_or(i64::MIN..=i64::MIN, |next| next..=i64::MAX),
                _ => first..=i64::MAX,
            };
            Some((column.clone(), vec![range]))
        };
        match self.columns.iter().filter_map(passing).collect_vec() {
            columns if columns.is_empty() => Err(format!(
                "< and > compare numbers or dates; {}, and the value is {value:.64?}",
                self.type_in_words()
            )),
            columns => Ok(Condition { columns, ..Condition::default() }),
        }
    }
}
