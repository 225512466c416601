//! A property's values as whole numbers in a column, so that every condition is a test of ranges.
//!
//! A clone of a column shares everything, and a change copies only the block that it touches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

use recuse_core::dataset::{ItemKey, Property, PropertyType};
use recuse_core::text::composed;
use recuse_core::time::parse_iso;
use recuse_formats::parse_flag;

const BLOCK: usize = 1024;
/// The cell of an item that has no value.
const EMPTY: i64 = i64::MIN;
const MICROS_PER_DAY: i64 = 86_400_000_000;

/// How a column's cells stand for values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum CellKind {
    /// 0 or 1.
    Flag,
    /// A float's bits, in the floats' order.
    Number,
    /// A whole number that a float could not hold, as it is.
    LongNumber,
    /// Microseconds since 1970.
    Date,
    /// Its hash.
    Text,
    /// 0. The members are in sets, as categories are.
    List,
}

fn of_float(number: f64) -> i64 {
    // Adding 0 turns -0 into 0.
    let bits = (number + 0.0).to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn of_text(text: &str) -> i64 {
    let mut hasher = DefaultHasher::new();
    composed(text).hash(&mut hasher);
    hasher.finish().cast_signed().max(EMPTY + 1)
}

/// A value as a column holds it.
pub fn cell(value: &Property) -> (CellKind, i64) {
    match value {
        Property::Flag(flag) => (CellKind::Flag, (*flag).into()),
        Property::Number(number) => match (number.as_i64(), number.as_f64().unwrap_or_default()) {
            (Some(whole), float) if float.abs() >= Property::MAX_EXACT_FLOAT && whole != EMPTY => {
                (CellKind::LongNumber, whole)
            }
            (_, float) => (CellKind::Number, of_float(float)),
        },
        Property::Text(text) => {
            parse_iso(text).map_or_else(|| (CellKind::Text, of_text(text)), |time| (CellKind::Date, time))
        }
        Property::List(_) => (CellKind::List, 0),
    }
}

impl CellKind {
    pub fn property_type(self) -> PropertyType {
        match self {
            Self::Flag => PropertyType::Boolean,
            Self::Number | Self::LongNumber => PropertyType::Number,
            Self::Date => PropertyType::Date,
            Self::Text => PropertyType::Text,
            Self::List => PropertyType::List,
        }
    }

    /// The cells that equal a condition's value, or `None` if it is not of this kind. A day equals all its moments.
    /// Where no cell could equal it, the range is empty, and lies between the lower cells and the higher.
    pub fn cells_equal_to(self, value: &str) -> Option<RangeInclusive<i64>> {
        let float = || value.parse().ok().filter(|number: &f64| number.is_finite());
        let only = |cell: i64| cell..=cell;
        match self {
            Self::Flag => parse_flag(value).map(|flag| only(flag.into())),
            Self::Number => float().map(of_float).map(only),
            Self::LongNumber => {
                value.parse().ok().map(only).or_else(|| float().map(|float| float.ceil() as i64..=float.floor() as i64))
            }
            Self::Date if value == "now" => Some(only(chrono::Utc::now().timestamp_micros())),
            Self::Date if value.contains(':') => parse_iso(value).map(only),
            Self::Date => parse_iso(value).map(|start| start..=start + MICROS_PER_DAY - 1),
            Self::Text => Some(only(of_text(value))),
            Self::List => None,
        }
    }
}

/// The values of one kind that one property has, by item key.
#[derive(Clone, Default)]
pub struct Column {
    blocks: Vec<Option<Arc<[i64; BLOCK]>>>,
    filled: usize,
}

impl Column {
    #[inline]
    pub fn get(&self, item: ItemKey) -> Option<i64> {
        Some(self.blocks.get(item.row() / BLOCK)?.as_ref()?[item.row() % BLOCK]).filter(|&cell| cell != EMPTY)
    }

    pub fn set(&mut self, item: ItemKey, cell: Option<i64>) {
        self.filled += usize::from(cell.is_some());
        self.filled -= usize::from(self.get(item).is_some());
        self.blocks.resize(self.blocks.len().max(item.row() / BLOCK + 1), None);
        let block = self.blocks[item.row() / BLOCK].get_or_insert_with(|| Arc::new([EMPTY; BLOCK]));
        Arc::make_mut(block)[item.row() % BLOCK] = cell.unwrap_or(EMPTY);
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    pub fn has_text(&self, text: &str) -> bool {
        let wanted = of_text(text);
        self.blocks.iter().flatten().any(|block| block.contains(&wanted))
    }
}
