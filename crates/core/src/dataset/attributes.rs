//! An attribute's name, its values, and the rules that turn values into classes.

use std::str::FromStr;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::text::composed;

/// An attribute's name. Letter case and surrounding spaces do not matter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(try_from = "String")]
pub struct AttributeName(String);

impl AttributeName {
    const MAX_CHARS: usize = 64;
    /// Bounds the attributes, since any call can create one and every label edit reads them all.
    const MAX_COUNT: usize = 1000;

    /// Refuses so many different attributes, if they are too many.
    pub fn check_count(count: usize) -> Result<()> {
        let detail = || format!("there can be {} attributes at most, and these would make {count}", Self::MAX_COUNT);
        if count <= Self::MAX_COUNT { Ok(()) } else { Err(Code::InvalidField.because(detail())) }
    }

    /// Stands for all that could be learnt about a user. A request for it switches profiling off.
    pub fn everything() -> Self {
        Self("*".into())
    }

    pub fn is_everything(&self) -> bool {
        self.0 == "*"
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for AttributeName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if name.is_empty() || name.chars().count() > Self::MAX_CHARS || name.contains(char::is_control) {
            let rule = format!("an attribute name has 1 to {} characters, none a control character", Self::MAX_CHARS);
            return Err(Code::InvalidField.because(rule));
        }
        Ok(Self(name))
    }
}

impl TryFrom<String> for AttributeName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl std::fmt::Display for AttributeName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// One user's value, in one spelling: ` M ` is `m` and `53.0` is `53`.
///
/// It has no `Display`, and its `Debug` shows nothing, so it cannot slip into a log or an error.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label(String);

impl Label {
    const MAX_BYTES: usize = 256;

    /// `None` for a blank, which means unknown.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if text.len() > Self::MAX_BYTES || text.trim().contains(char::is_control) {
            let rule = format!("a value has at most {} bytes and no control character", Self::MAX_BYTES);
            return Err(Code::InvalidField.because(rule));
        }
        let label = Self(composed(text).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase());
        Ok(match label.number() {
            // Adding zero turns -0 into 0.
            Some(number) => Some(Self((number + 0.0).to_string())),
            None => (!label.0.is_empty()).then_some(label),
        })
    }

    pub fn from_stored(text: String) -> Self {
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Decimals, also as `5.3e+01`. `1e5` and `inf` may well be codes, and longer numbers lose digits.
    pub fn number(&self) -> Option<f64> {
        let plain = !self.0.contains(char::is_alphabetic) || self.0.contains("e+") || self.0.contains("e-");
        self.0.parse().ok().filter(|number: &f64| plain && number.abs() < 1e15)
    }

    /// Where it stands on a scale: a number, or the day of a date such as `1990-01-31`, with or without a time.
    pub fn position(&self) -> Option<f64> {
        let day = || {
            let (date, time) = self.0.split_at_checked("1990-01-31".len())?;
            let date = NaiveDate::parse_from_str(&date.replace('/', "-"), "%Y-%m-%d").ok()?;
            // chrono would take the 01 of 01-02-1990 for a year.
            let year_first = self.0.bytes().take(4).all(|byte| byte.is_ascii_digit());
            (year_first && (time.is_empty() || time.starts_with([' ', 't']))).then(|| date.to_epoch_days().into())
        };
        self.number().or_else(day)
    }
}

impl std::fmt::Debug for Label {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Label(..)")
    }
}

/// Rising edges that cut numbers into classes. An edge belongs to the class above it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bins(Vec<f64>);

impl Bins {
    fn class_of(&self, number: f64) -> String {
        let above = self.0.partition_point(|&edge| edge <= number);
        match (above.checked_sub(1).map(|below| self.0[below]), self.0.get(above)) {
            (Some(low), Some(high)) => format!("{low} to under {high}"),
            (Some(low), None) => format!("{low} and over"),
            (None, _) => format!("under {}", self.0[0]),
        }
    }
}

impl FromStr for Bins {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let edges: Option<Vec<f64>> =
            text.split(',').map(|edge| edge.trim().parse().ok().filter(|edge: &f64| edge.is_finite())).collect();
        edges
            .filter(|edges| edges.is_sorted_by(|low, high| low < high))
            .map(Self)
            .ok_or_else(|| Code::InvalidField.because(format!("bins are rising numbers such as 35,46, not {text:?}")))
    }
}

/// How an attribute's values become classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub bins: Option<Bins>,
    /// Values that stand for "unknown", such as an age of -1.
    pub missing: Vec<Label>,
}

impl Attribute {
    /// Whether the label can be classed or is declared missing.
    pub fn accepts(&self, label: &Label) -> bool {
        self.bins.is_none() || label.number().is_some() || self.missing.contains(label)
    }

    pub fn class_of(&self, label: &Label) -> Option<String> {
        match &self.bins {
            _ if self.missing.contains(label) => None,
            Some(bins) => label.number().map(|number| bins.class_of(number)),
            None => Some(label.0.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(text: &str) -> Label {
        Label::parse(text).unwrap().unwrap()
    }

    #[test]
    fn spellings_of_one_value_are_one_label() {
        for (typed, meant) in [
            (" M ", "m"),
            ("53.0", "53"),
            ("-1.00", "-1"),
            ("-0", "0"),
            ("5.3E+01", "53"),
            ("1E5", "1e5"),
            ("A  b", "a b"),
        ] {
            assert_eq!(label(typed).expose(), meant);
        }
        assert_eq!(Label::parse(" \t").unwrap(), None);
    }

    #[test]
    fn bins_are_closed_on_the_left_and_missing_values_have_no_class() {
        let age = Attribute { bins: Some("35,46".parse().unwrap()), missing: vec![label("-1")] };
        let class = |text| age.class_of(&label(text));
        assert_eq!(class("34.9").unwrap(), "under 35");
        assert_eq!(class("35").unwrap(), "35 to under 46");
        assert_eq!(class("46").unwrap(), "46 and over");
        assert_eq!(class("-1.0"), None);
    }

    #[test]
    fn dates_stand_in_order_unless_their_day_and_month_could_be_swapped() {
        let position = |text| label(text).position();
        for text in ["1970-01-31", "1970/01/31", "1970-01-31 00:00:00", "1970-01-31T12:00:00Z"] {
            assert_eq!(position(text), Some(30.0), "{text}");
        }
        assert_eq!(["01/02/1990", "01-02-1990", "1990-02-30", "1990-01-312", "üüüüüü"].map(position), [None; 5]);
    }

    #[test]
    fn bins_that_do_not_rise_are_refused() {
        for text in ["", "46,35", "35,35", "35,old", "nan"] {
            assert!(text.parse::<Bins>().is_err(), "{text}");
        }
    }
}
