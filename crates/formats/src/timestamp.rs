//! Times, as microseconds since 1970. One without a zone is in UTC.

use std::str::FromStr;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{Datelike, NaiveDateTime};
use recuse_core::time::parse_iso;

/// From a Unix time or an ISO 8601 date, which may be compact: 20240131.
///
/// Dates such as 01/02/2024 are ambiguous, and numbers such as 9.78E+08 have lost digits; neither is read.
pub fn parse(text: &str) -> Option<i64> {
    compact(text.strip_suffix(".0").unwrap_or(text)).or_else(|| unix(text)).or_else(|| parse_iso(text))
}

/// From a number that stands alone, and so may be a counter that only happens to spell a day.
pub fn parse_number(text: &str) -> Option<i64> {
    compact(text).filter(|_| text.len() == COMPACT_LENGTH).or_else(|| unix(text))
}

const COMPACT_LENGTH: usize = "20240131093000".len();

/// A day, a minute or a second. As Unix times, these would be in 1970, 1976 and 2611.
pub(crate) fn compact(digits: &str) -> Option<i64> {
    if ![8, 12, COMPACT_LENGTH].contains(&digits.len()) || !(digits.starts_with("19") || digits.starts_with("20")) {
        return None;
    }
    let time = NaiveDateTime::parse_from_str(&format!("{digits:0<COMPACT_LENGTH$}"), "%Y%m%d%H%M%S").ok()?;
    Some(time.and_utc().timestamp_micros())
}

/// A `strftime` pattern, such as `%d/%m/%Y %H:%M`. What it leaves out is the start of the month, day or hour.
#[derive(Clone, Debug)]
pub struct TimeFormat {
    pattern: String,
    items: Vec<Item<'static>>,
}

impl FromStr for TimeFormat {
    type Err = &'static str;

    fn from_str(pattern: &str) -> Result<Self, Self::Err> {
        // chrono passes over a zone's name, which would shift the time. Python's %f is chrono's %.f.
        let items = StrftimeItems::new(&pattern.replace(".%f", "%.f")).parse_to_owned().ok();
        let items = items.filter(|_| pattern.contains('%') && !pattern.contains("%Z"));
        let items = items.ok_or("expected a strftime pattern such as '%d/%m/%Y %H:%M', with %z for a zone")?;
        Ok(Self { pattern: pattern.into(), items })
    }
}

impl std::fmt::Display for TimeFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.pattern)
    }
}

impl TimeFormat {
    pub(crate) fn parse(&self, text: &str) -> Option<i64> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, self.items.iter()).ok()?;
        if parsed.timestamp().is_none() {
            // Each of these fails, and changes nothing, where the text gave another value.
            if parsed.month().is_some() {
                _ = parsed.set_day(1);
            }
            if parsed.hour_mod_12().is_none() {
                _ = parsed.set_hour(0);
            }
            _ = parsed.set_minute(0);
        }
        _ = parsed.set_offset(0);
        // %Y would take the 24 of 31/01/24 for a year.
        parsed.to_datetime().ok().filter(|time| time.year() >= 1000).map(|time| time.timestamp_micros())
    }
}

/// The unit follows from the size: 10^11 seconds would be the year 5138.
fn unix(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let number: i64 = whole.parse().ok()?;
    // A spreadsheet's day number, such as 45304.42, is not a moment on the first day of 1970.
    if (10_000..100_000).contains(&number) && !fraction.trim_end_matches('0').is_empty() {
        return None;
    }
    let micros_per_unit = match number.unsigned_abs() {
        ..100_000_000_000 => 1_000_000,
        100_000_000_000..100_000_000_000_000 => 1_000,
        100_000_000_000_000..100_000_000_000_000_000 => 1,
        _ => return Some(number / 1_000),
    };
    let mut micros = 0;
    let mut place = micros_per_unit;
    for digit in fraction.chars() {
        place /= 10;
        micros += i64::from(digit.to_digit(10)?) * place;
    }
    Some(number * micros_per_unit + if whole.starts_with('-') { -micros } else { micros })
}

#[cfg(test)]
mod tests {
    use crate::timestamp::{TimeFormat, parse};

    #[test]
    fn a_format_reads_what_it_describes_and_nothing_else() {
        let read = |pattern: &str, text| pattern.parse::<TimeFormat>().unwrap().parse(text);
        for (pattern, text) in [
            ("%d/%m/%Y", "01/02/2001"),
            ("%m/%d/%y %I:%M %p", "2/1/01 12:00 AM"),
            ("%d.%m.%Y %H:%M:%S.%f %z", "01.02.2001 01:00:00.0 +0100"),
            ("%Y%m%d%H", "2001020100"),
            ("%Y-%m", "2001-02"),
            ("%s", "980985600"),
        ] {
            assert_eq!(read(pattern, text), Some(980_985_600_000_000), "{pattern}");
        }
        assert_eq!(read("%d/%m/%Y", "01/02/01"), None);
        assert_eq!(read("%d/%m/%Y", "02/13/2001"), None);
        assert!("dd/mm/yyyy".parse::<TimeFormat>().is_err());
    }

    #[test]
    fn every_spelling_of_one_moment_is_that_moment() {
        for text in [
            "978307200",
            "978307200.0",
            "978307200000",
            "978307200000.0",
            "978307200000000",
            "978307200000000000",
            "2001-01-01",
            "20010101000000",
            "200101010000",
            "20010101",
            "2001/01/01 00:00",
            "2001-01-01 00:00:00",
            "2001-01-01 00:00:00 UTC",
            "2001-01-01T00:00:00.000Z",
            "2001-01-01T01:00:00+01:00",
            "2000-12-31 19:00:00-05",
        ] {
            assert_eq!(parse(text), Some(978_307_200_000_000), "{text}");
        }
        assert_eq!(parse("4102444800.25"), Some(4_102_444_800_250_000));
    }

    #[test]
    fn ambiguous_and_lossy_times_are_not_guessed() {
        for text in
            ["01/02/2024", "01-02-24", "9.78E+08", "978,307,200", "978.307.200", "2001-13-01", "45304.42", "soon", ""]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
