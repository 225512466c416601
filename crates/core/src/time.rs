//! Times in ISO 8601.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// Microseconds since 1970. A time without a zone is in UTC, and a day starts at midnight.
pub fn parse_iso(text: &str) -> Option<i64> {
    // chrono would take the 01 of 01-02-24 for a year.
    text.get(..4)?.parse::<u16>().ok().filter(|_| text[4..].starts_with(['-', '/']))?;
    let text = text.replace('/', "-").replacen(' ', "T", 1);
    if !text.contains('T') {
        return Some(
            NaiveDate::parse_from_str(&text, "%F").ok()?.and_time(NaiveTime::MIN).and_utc().timestamp_micros(),
        );
    }
    let zoned =
        ["%FT%T%.f%#z", "%FT%T%.f %#z", "%FT%R%#z"].iter().find_map(|form| DateTime::parse_from_str(&text, form).ok());
    let time = zoned.map(|time| time.naive_utc()).or_else(|| {
        ["%FT%T%.f", "%FT%T%.f UTC", "%FT%R"].iter().find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok())
    })?;
    Some(time.and_utc().timestamp_micros())
}
