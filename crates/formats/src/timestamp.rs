use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// Microseconds since 1970, from a Unix time or an ISO 8601 date. A time without a zone is UTC.
///
/// Dates such as 01/02/2024 are ambiguous, and numbers such as 9.78E+08 have lost digits; neither is read.
pub fn parse(text: &str) -> Option<i64> {
    // As milliseconds, 20240131093000 would be in the year 2611.
    let compact = (text.len() == 14).then(|| NaiveDateTime::parse_from_str(text, "%Y%m%d%H%M%S").ok()).flatten();
    compact.map(|time| time.and_utc().timestamp_micros()).or_else(|| unix(text)).or_else(|| iso(text))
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

fn iso(text: &str) -> Option<i64> {
    // chrono would take the 01 of 01-02-24 for a year.
    text.get(..4)?.parse::<u16>().ok()?;
    let text = text.replace('/', "-").replacen(' ', "T", 1);
    let zoned =
        ["%FT%T%.f%#z", "%FT%T%.f %#z", "%FT%R%#z"].iter().find_map(|form| DateTime::parse_from_str(&text, form).ok());
    let time = zoned
        .map(|time| time.naive_utc())
        .or_else(|| {
            ["%FT%T%.f", "%FT%T%.f UTC", "%FT%R"]
                .iter()
                .find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok())
        })
        .or_else(|| Some(NaiveDate::parse_from_str(&text, "%F").ok()?.and_time(NaiveTime::MIN)))?;
    Some(time.and_utc().timestamp_micros())
}

#[cfg(test)]
mod tests {
    use super::parse;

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
