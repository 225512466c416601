//! Ids that changed their spelling on the way into a file.

use std::borrow::Cow;

use recuse_core::dataset::Spellings;
use recuse_core::text::{composed, from_cell};
use uuid::Uuid;

use super::numbers::is_digits;

pub struct Id<'a> {
    /// As the system that made it spells it.
    pub usual: Cow<'a, str>,
    pub written: &'a str,
}

/// It went through a floating-point number that could not hold it.
#[derive(Debug, PartialEq)]
pub struct LostDigits(String);

impl std::fmt::Display for LostDigits {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the id {:.40?} was saved as a rounded number and has lost digits; save ids as text", self.0)
    }
}

impl<'a> Id<'a> {
    pub fn as_it_is(text: &'a str) -> Self {
        Self { usual: text.into(), written: text }
    }

    pub fn of_uuid(digits: &'a str) -> Self {
        Uuid::try_parse(digits)
            .map_or(Self::as_it_is(digits), |uuid| Self { usual: uuid.to_string().into(), written: digits })
    }

    pub fn of_decimal(text: &'a str) -> Self {
        Self { usual: without_zero_fraction(text).map_or(text, |(whole, _)| whole).into(), written: text }
    }

    pub fn of_float(text: &'a str, exact_bits: u32) -> Result<Self, LostDigits> {
        if is_rounded(text, exact_bits) { Err(LostDigits(text.into())) } else { Ok(Self::as_it_is(text)) }
    }

    pub fn of_text(text: &'a str) -> Result<Self, LostDigits> {
        let lost = || LostDigits(text.into());
        let usual = match without_zero_fraction(text) {
            _ if from_cell(text) != text => from_cell(text).into(),
            // A spreadsheet's mark for text, which keeps the zeros of '007.
            _ if text.strip_prefix('\'').is_some_and(is_digits) => text[1..].into(),
            Some(_) if is_grouped(text) => text.into(),
            // A float has one zero. More come from an exact decimal type.
            Some((whole, "0")) if is_rounded(whole, f64::MANTISSA_DIGITS) => return Err(lost()),
            Some((whole, _)) => whole.into(),
            None => match scientific(text) {
                Some(whole) => whole.ok_or_else(lost)?.into(),
                None => composed(text),
            },
        };
        Ok(Self { usual, written: text })
    }

    pub fn written_otherwise(&self) -> Option<&str> {
        (self.usual != self.written).then_some(self.written)
    }
}

/// The ids of a file's rows.
#[derive(Clone, Default)]
pub struct Ids {
    pub usual: Vec<String>,
    pub written_as: Spellings,
}

impl Ids {
    pub(crate) fn push(&mut self, id: Id) {
        self.written_as.extend(id.written_otherwise().map(|written| (self.usual.len(), written.into())));
        self.usual.push(id.usual.into());
    }
}

impl From<Vec<String>> for Ids {
    fn from(usual: Vec<String>) -> Self {
        Self { usual, written_as: Spellings::new() }
    }
}

/// It may well be the id, so this is only worth a remark.
pub fn looks_formatted(text: &str) -> bool {
    let is_quoted = text.starts_with(['\'', '“', '„', '‘', '«']) || (text.starts_with('"') && text.ends_with('"'));
    is_quoted || is_grouped(text)
}

/// Such as `1,501` or `12.000`.
fn is_grouped(text: &str) -> bool {
    let mut groups = text.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let first = groups.next().unwrap_or_default();
    first.len() <= 3
        && first.len() < text.len()
        && is_digits(first)
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The whole part and the zeros of `501.0` or `501,00`.
fn without_zero_fraction(text: &str) -> Option<(&str, &str)> {
    let (whole, zeros) = text.split_once(['.', ','])?;
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    let is_number = is_digits(digits) && (digits == "0" || !digits.starts_with('0'));
    (is_number && !zeros.is_empty() && zeros.bytes().all(|byte| byte == b'0')).then_some((whole, zeros))
}

fn is_rounded(number: &str, exact_bits: u32) -> bool {
    number.parse::<f64>().is_ok_and(|number| number.abs() >= f64::from(exact_bits).exp2())
}

/// If the text has an exponent: the whole number that it stands for, unless digits may be lost.
fn scientific(text: &str) -> Option<Option<String>> {
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let (first, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let has_plus = exponent.starts_with('+');
    // Without a plus or a point, such as 1E5, it is a code.
    if first.len() != 1 || !is_digits(&format!("{first}{fraction}")) || (!has_plus && fraction.is_empty()) {
        return None;
    }
    let power: usize = exponent.parse().ok()?;
    let number: f64 = text.replace(',', ".").parse().ok()?;

    // Java writes 1.2E7 and R writes 1e+05 only where that is exact. A spreadsheet's 1.23457E+11 is not.
    let is_shortest = !has_plus || (text.contains('e') && fraction.len() <= 2);
    let is_exact = (is_shortest || fraction.len() >= power) && !is_rounded(&number.to_string(), f64::MANTISSA_DIGITS);
    (number.fract() == 0.0).then(|| is_exact.then(|| number.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_number_that_went_through_a_float_is_that_number() {
        for text in ["120000.0", "120000,00", "120000.000000000", "1.2e+05", "1.2E5", "1.200000000000000000e+05"] {
            assert_eq!(Id::of_text(text).unwrap().usual, "120000", "{text}");
        }
    }

    #[test]
    fn other_ids_keep_their_spelling() {
        for text in ["007", "007.0", "1.10", "1.5", "v1.0", "1.0.0", "1E5", "12E45", "1.000", "1,501", "5.", "1.25e1"] {
            assert_eq!(Id::of_text(text).unwrap().usual, text);
        }
    }

    #[test]
    fn an_id_that_has_lost_digits_is_refused() {
        for text in ["1.23457E+11", "1,23457E+11", "1.23457e+06", "9007199254740992.0", "1.2345678901234568e+17"] {
            assert!(Id::of_text(text).is_err(), "{text}");
        }
        assert!(Id::of_float("16777216", f32::MANTISSA_DIGITS).is_err());
        assert!(Id::of_float("16777215", f32::MANTISSA_DIGITS).is_ok());
    }
}
