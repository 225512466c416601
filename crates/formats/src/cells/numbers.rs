//! Numbers with a decimal point or a decimal comma, and with or without groups of thousands.

use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
pub enum DecimalMark {
    #[strum(serialize = ".")]
    Point,
    #[strum(serialize = ",")]
    Comma,
}

impl DecimalMark {
    /// The mark that some of these numbers need, if none needs the other.
    pub fn shown_by<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Self> {
        let needed = |text| {
            [Self::Point, Self::Comma].into_iter().filter(|&mark| with_mark(text, mark).is_some()).exactly_one().ok()
        };
        texts.filter(|text| text.contains(['.', ','])).filter_map(needed).all_equal_value().ok()
    }
}

/// Such as `1,234`.
#[derive(Debug, PartialEq)]
pub struct Ambiguous;

/// `None` if the text is no finite number.
pub fn parse(text: &str, mark: Option<DecimalMark>, point_may_group: bool) -> Result<Option<f64>, Ambiguous> {
    let plain = || text.parse().ok().filter(|number: &f64| number.is_finite());
    match mark {
        Some(mark) => Ok(with_mark(text, mark)),
        None if !point_may_group && plain().is_some() => Ok(plain()),
        None => match (with_mark(text, DecimalMark::Point), with_mark(text, DecimalMark::Comma)) {
            (Some(one), Some(other)) if one != other => Err(Ambiguous),
            (one, other) => Ok(one.or(other)),
        },
    }
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn with_mark(text: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (sign, unsigned) = text.strip_prefix(['-', '−']).map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) = unsigned.split_once(decimal).map_or((unsigned, None), |(whole, rest)| (whole, Some(rest)));

    let groups: Vec<&str> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let starts_well = is_digits(first) && first.len() <= 3 && !first.starts_with('0');
        if !starts_well || !rest.iter().all(|group| is_digits(group) && group.len() == 3) {
            return None;
        }
    }
    let fraction = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
    format!("{sign}{}{fraction}", groups.concat()).parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_convention_gives_the_same_number() {
        for text in ["-1234.5", "-1234,5", "-1,234.5", "-1.234,50", "-1 234,5", "−1’234.5", "-1.2345e3"] {
            assert_eq!(parse(text, None, true), Ok(Some(-1234.5)), "{text}");
        }
        assert_eq!(parse("1,234,567", None, false), Ok(Some(1_234_567.0)));
        assert_eq!(parse("0,125", None, false), Ok(Some(0.125)));
    }

    #[test]
    fn one_mark_before_three_digits_needs_to_be_named() {
        assert_eq!(parse("1,234", None, false), Err(Ambiguous));
        assert_eq!(parse("1.234", None, true), Err(Ambiguous));
        assert_eq!(parse("1.234", None, false), Ok(Some(1.234)));
        assert_eq!(parse("1,234", Some(DecimalMark::Point), true), Ok(Some(1234.0)));
        assert_eq!(parse("1.234", Some(DecimalMark::Comma), false), Ok(Some(1234.0)));
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", "good", "inf", "1,2,3", "31.01.1990", "4 5", "50%"] {
            assert_eq!(parse(text, None, true), Ok(None), "{text}");
        }
    }
}
