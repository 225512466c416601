//! The one rule by which a property's values are read, from a file or from a call.
//!
//! The values of one property are read together. They take its stored type, or else the one that they all have.

use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, Property, PropertyName, PropertyType, Typing};
use recuse_core::time::parse_iso;
use serde::{Deserialize, Deserializer};
use serde_json::Number;
use serde_json::value::RawValue;

use super::numbers::{self, Ambiguous, DecimalMark};
use super::{flags, lists};
use crate::timestamp::TimeFormat;

/// Those that shops use most. Any other letters beside a number may be a unit or a size.
const CURRENCIES: [&str; 40] = [
    "AED", "ARS", "AUD", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK", "EUR", "GBP", "HKD", "HUF", "IDR",
    "ILS", "INR", "JPY", "KRW", "MXN", "NOK", "NZD", "PLN", "RON", "SEK", "SGD", "THB", "TRY", "USD", "ZAR", "R$", "$",
    "€", "£", "¥", "₹", "₩", "zł", "kr",
];
const OTHER_LIST_MARKS: [char; 2] = [',', ';'];

/// What a format says about a value, beside its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Nothing, as in CSV.
    Cell,
    /// It is a string. That is text, unless it is a date or an amount, which JSON can write in no other way.
    String,
    /// It is a number, a boolean, a list or an object, and its text is JSON.
    Literal,
}

/// A value before its type is known. A number keeps its text, so that no digit is lost.
#[derive(Clone, Debug)]
pub struct Written {
    pub text: String,
    pub form: Form,
}

impl Written {
    fn of_json(json: &str) -> Self {
        match serde_json::from_str(json) {
            Ok(text) => Self { text, form: Form::String },
            Err(_) => Self { text: json.into(), form: Form::Literal },
        }
    }

    /// Why no property could hold it, if none could.
    pub fn obstacle(&self) -> Option<&'static str> {
        let has_objects =
            || self.text.starts_with('{') || lists::bracketed(&self.text).is_some_and(|list| list.is_err());
        if self.form == Form::Literal && has_objects() {
            Some("has an object, where a property is a text, a number, a boolean or a list of texts")
        } else if self.text.chars().nth(ItemDetails::MAX_TEXT_CHARS).is_some() || self.text.contains('\0') {
            Some("has over 2,000 characters, or a NUL")
        } else {
            None
        }
    }

    fn is_in_brackets(&self) -> bool {
        lists::bracketed(&self.text).is_some_and(|list| list.is_ok())
    }

    /// Whether it is a list beyond doubt. `[draft]` or `a|b` may well be text.
    fn is_surely_list(&self) -> bool {
        let starts_with_quote = || self.text.trim_start_matches(['[', '{', ' ']).starts_with(['"', '\'']);
        self.is_in_brackets() && (self.form == Form::Literal || starts_with_quote())
    }
}

impl From<&Property> for Written {
    fn from(stored: &Property) -> Self {
        Self::of_json(&serde_json::to_string(stored).expect("a property is plain data"))
    }
}

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of_json(Box::<RawValue>::deserialize(deserializer)?.get()))
    }
}

/// How a file writes its values. A call has the default.
#[derive(Clone, Copy, Default)]
pub struct Notation<'a> {
    pub decimal_mark: Option<DecimalMark>,
    pub point_may_group: bool,
    pub time_format: Option<&'a TimeFormat>,
    /// Beside `|`.
    pub list_separator: Option<char>,
}

pub struct TypedValues {
    /// `None` for a stored property of mixed types, in which each value has its own.
    pub typing: Option<Typing>,
    pub values: Vec<Property>,
}

/// A value that cannot be read: its place among the values, and why.
pub type Unreadable = (usize, String);

impl Notation<'_> {
    /// `stored` is `None` for a new property, and `Some(None)` for a mixed one. There is at least one value.
    pub fn read(
        mut self,
        name: &PropertyName,
        stored: Option<Option<Typing>>,
        values: &[&Written],
    ) -> Result<TypedValues, Unreadable> {
        let name = name.as_str();
        let amounts = values.iter().filter(|value| value.form != Form::Literal).map(|value| amount(&value.text).0);
        self.decimal_mark = self.decimal_mark.or_else(|| DecimalMark::shown_by(amounts));
        let mut typing = stored.unwrap_or_else(|| Some(self.common_type(values).into()));

        let mut read = |value: &Written| {
            if let Some(obstacle) = value.obstacle() {
                return Err(format!("a value of `{name}` {obstacle}"));
            }
            let mut own_typing = None;
            let typing = typing.as_mut().unwrap_or_else(|| own_typing.insert(self.type_of(value).into()));
            let text = &value.text;
            self.read_as(typing, value).map_err(|why| {
                let why = why.unwrap_or_else(|| self.type_of(value).in_words().into());
                format!("`{name}` is {}, and {text:.40?} is {why}", typing.in_words())
            })
        };
        let values = values.iter().enumerate().map(|(place, value)| read(value).map_err(|why| (place, why)));
        Ok(TypedValues { values: values.try_collect()?, typing })
    }

    fn common_type(&self, values: &[&Written]) -> PropertyType {
        let types = values.iter().map(|value| self.type_of(value)).unique().collect_vec();
        let is_list =
            |value: &&Written| value.is_surely_list() || (value.form == Form::Cell && value.text.contains('|'));
        let has_one_currency = || values.iter().filter_map(|value| amount(&value.text).1).all_equal();
        match types[..] {
            _ if values.iter().any(is_list) => PropertyType::List,
            _ if types.iter().all(|kind| kind.is_numeric()) && has_one_currency() => PropertyType::Whole,
            [only] if !only.is_numeric() => only,
            _ => PropertyType::Text,
        }
    }

    /// The type that a value has by itself.
    pub fn type_of(&self, value: &Written) -> PropertyType {
        let Written { text, form } = value;
        let may_be_number = *form != Form::String || amount(text).1.is_some();
        match self.number(value) {
            _ if value.is_surely_list() || (*form == Form::Cell && value.is_in_brackets()) => PropertyType::List,
            _ if *form != Form::String && text.to_lowercase().parse::<bool>().is_ok() => PropertyType::Boolean,
            _ if self.date(text).is_some() => PropertyType::Date,
            Ok(Some(number)) if may_be_number && number.is_i64() => PropertyType::Whole,
            Ok(Some(_)) | Err(Ambiguous) if may_be_number => PropertyType::Number,
            _ => PropertyType::Text,
        }
    }

    /// Widens `typing` where that loses nothing. An error says what the value is, unless its own type says that.
    fn read_as(&self, typing: &mut Typing, value: &Written) -> Result<Property, Option<String>> {
        let text = value.text.trim();
        match typing.kind {
            PropertyType::Text if value.is_surely_list() && value.form != Form::String => Err(None),
            PropertyType::Text => Ok(Property::Text(value.text.clone())),
            PropertyType::Boolean => flags::parse(text).map(Property::Flag).ok_or(None),
            PropertyType::Date => self.date(text).map(Property::Text).ok_or(None),
            PropertyType::List => self.list(value).map(Property::List).map_err(|why| Some(why.into())),
            PropertyType::Whole | PropertyType::Number => {
                let unclear = "unclear, since its mark may group thousands; `--decimal-mark` says which it is";
                let number = self.number(value).map_err(|Ambiguous| Some(unclear.into()))?.ok_or(None)?;
                if let Some(own) =
                    amount(text).1.filter(|&own| typing.currency.get_or_insert_with(|| own.into()) != own)
                {
                    return Err(Some(format!("an amount in {own}")));
                }
                if !number.is_i64() {
                    typing.kind = PropertyType::Number;
                }
                Ok(Property::Number(number))
            }
        }
    }

    /// `None` also for a code that a number would change: one with a zero or a plus in front, or with too many digits.
    fn number(&self, value: &Written) -> Result<Option<Number>, Ambiguous> {
        let text = amount(&value.text).0;
        let unsigned = text.trim_start_matches('-');
        let has_zero_in_front =
            unsigned.strip_prefix('0').is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
        if has_zero_in_front || text.starts_with('+') {
            return Ok(None);
        } else if numbers::is_digits(unsigned) {
            return Ok(text.parse::<i64>().ok().map(Number::from));
        }
        let mark = if value.form == Form::Literal { Some(DecimalMark::Point) } else { self.decimal_mark };
        let exact = |number: f64| match number.fract() == 0.0 && number.abs() < Property::MAX_EXACT_FLOAT {
            true => Some((number as i64).into()),
            false => Number::from_f64(number),
        };
        Ok(numbers::parse(text, mark, self.point_may_group)?.and_then(exact))
    }

    /// In ISO form.
    fn date(&self, text: &str) -> Option<String> {
        let by_format = || {
            let time = chrono::DateTime::from_timestamp_micros(self.time_format?.parse(text)?)?;
            let iso = time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true);
            Some(iso.trim_end_matches("T00:00:00Z").to_owned())
        };
        // A format such as %s would take any number for a date.
        parse_iso(text).map(|_| text.to_owned()).or_else(|| by_format().filter(|_| !numbers::is_digits(text)))
    }

    fn list(&self, value: &Written) -> Result<Vec<String>, &'static str> {
        match lists::bracketed(value.text.trim()) {
            Some(members) => members.map(|members| lists::tidied(members.iter())).map_err(|_| "a list of objects"),
            None if self.list_separator.is_none()
                && !value.text.contains('|')
                && value.text.contains(OTHER_LIST_MARKS) =>
            {
                Err("text that may be several; write it as a list, or name its `--list-separator`")
            }
            None => Ok(lists::split(&value.text, &['|', self.list_separator.unwrap_or('|')])),
        }
    }
}

/// The text without its currency, and that currency.
fn amount(text: &str) -> (&str, Option<&'static str>) {
    let text = text.trim();
    let beside = |currency: &'static str| {
        let rest = text.strip_prefix(currency).or_else(|| text.strip_suffix(currency))?.trim();
        rest.ends_with(|last: char| last.is_ascii_digit()).then_some((rest, Some(currency)))
    };
    let may_have_one = text.contains(|letter: char| letter.is_ascii_digit()) && text.parse::<f64>().is_err();
    may_have_one.then(|| CURRENCIES.into_iter().find_map(beside)).flatten().unwrap_or((text, None))
}
