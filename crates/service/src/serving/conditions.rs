//! What a list asks of its items' categories and properties: the options `category` and `where`.

use std::cmp::Ordering;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, Property, PropertyName, category_key};
use roaring::RoaringBitmap;
use strum::VariantArray;

use super::facets::{Column, Facets, ValueType, cell};

pub const MAX_CONDITIONS: usize = 20;
const MAX_NAMES_SHOWN: usize = 30;
/// On how many items the share that passes a condition is estimated.
const SAMPLE: usize = 32;

/// Each with how the item's value may compare with the wanted one. The longer come first.
const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("!=", &[Ordering::Equal]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

/// One condition, made for one snapshot's catalogue.
#[derive(Clone)]
pub struct Condition {
    test: Test,
    /// `!=` holds wherever `=` does not, and so for an item that lacks the property.
    is_negated: bool,
}

#[derive(Clone)]
enum Test {
    InAny(Vec<Arc<RoaringBitmap>>),
    /// Each of the property's columns, with the wanted value as that type.
    Compare(Vec<(Arc<Column>, f64)>, &'static [Ordering]),
}

impl Condition {
    pub fn in_any_category(facets: &Facets, names: &[impl AsRef<str>]) -> Self {
        let keys = names.iter().map(|name| category_key(name.as_ref())).unique();
        Self { test: Test::InAny(keys.filter_map(|key| facets.category(&key)).collect()), is_negated: false }
    }

    /// From a text such as `age_rating<18`. An error is its cause in words.
    pub fn parse(facets: &Facets, text: &str) -> Result<Self, String> {
        let malformed = || "expected a name, one of = != < <= > >=, and a value, such as in_stock=true".to_owned();
        let (name, rest) = text.split_at(text.find(PropertyName::OPERATOR_MARKS).ok_or_else(malformed)?);
        let &(operator, orderings) =
            OPERATORS.iter().find(|(operator, _)| rest.starts_with(operator)).ok_or_else(malformed)?;
        let name = name.trim();
        let value = rest[operator.len()..].trim();
        if name.is_empty() || value.starts_with(PropertyName::OPERATOR_MARKS) {
            return Err(malformed());
        }

        let is_equality = orderings == [Ordering::Equal];
        let test = match name == PropertyName::CATEGORY {
            true if is_equality => Self::in_any_category(facets, &[value]).test,
            true => return Err("`category` takes only = and !=".into()),
            false => Test::Compare(wanted_cells(facets, name, value, is_equality)?, orderings),
        };
        Ok(Self { test, is_negated: operator == "!=" })
    }

    /// Orders `conditions` so that most items fail the first. In a large catalogue, each test is a cache miss.
    pub fn put_strictest_first(conditions: &mut [Self], items: usize) {
        let sample = || (0..items).step_by(items / SAMPLE + 1).map(ItemKey::at);
        conditions.sort_by_cached_key(|condition| sample().filter(|&item| condition.holds_for(item)).count());
    }

    #[inline]
    pub fn holds_for(&self, item: ItemKey) -> bool {
        let passes = match &self.test {
            Test::InAny(categories) => categories.iter().any(|items| items.contains(item.0)),
            Test::Compare(cells, orderings) => cells.iter().any(|(column, wanted)| {
                column.get(item).partial_cmp(wanted).is_some_and(|found| orderings.contains(&found))
            }),
        };
        passes != self.is_negated
    }
}

/// A property may have values of several types, such as the sizes 42 and XL.
fn wanted_cells(
    facets: &Facets,
    name: &str,
    value: &str,
    is_equality: bool,
) -> Result<Vec<(Arc<Column>, f64)>, String> {
    let column = |&kind: &ValueType| Some((kind, facets.column(&name.parse().ok()?, kind)?));
    let columns = ValueType::VARIANTS.iter().filter_map(column).collect_vec();
    if columns.is_empty() {
        let known =
            [PropertyName::CATEGORY].into_iter().chain(facets.property_names()).take(MAX_NAMES_SHOWN).join(", ");
        return Err(format!("no item has the property {name:.64?}; the names are {known}"));
    }

    let readings = [cell(&Property::of_text(value)), cell(&Property::Text(value.into()))];
    let wanted = |(kind, column): &(ValueType, Arc<Column>)| {
        let &(_, wanted) =
            readings.iter().find(|(read_as, _)| read_as == kind && (is_equality || *kind == ValueType::Number))?;
        Some((column.clone(), wanted))
    };
    let cells = columns.iter().filter_map(wanted).collect_vec();
    let types = columns.iter().map(|(kind, _)| kind).join(" or ");
    match (cells.is_empty(), is_equality) {
        (false, _) => Ok(cells),
        (true, true) => Err(format!("`{name}` is {types}, and {value:.64?} is not")),
        (true, false) => Err(format!("< and > compare numbers; `{name}` is {types}, and the value is {value:.64?}")),
    }
}
