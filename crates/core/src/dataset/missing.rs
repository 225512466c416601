//! How R, pandas, databases, spreadsheets and analytics tools write that there is no value.

/// These count in any letter case.
const NO_VALUE: [&str; 12] =
    ["NA", "N/A", "#N/A", "<NA>", "NaN", "null", "(null)", "\\N", "undefined", "(not set)", "(none)", "(blank)"];
/// These count only as they are written. In another case, the first two are a name and an answer.
const NO_VALUE_EXACTLY: [&str; 6] = ["NaT", "None", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"];
/// These count in any letter case.
const NO_ID: [&str; 8] = [
    "anonymous",
    "guest",
    "unknown",
    "nil",
    "(other)",
    "(not provided)",
    "[object Object]",
    "00000000-0000-0000-0000-000000000000",
];

pub fn is_na(text: &str) -> bool {
    NO_VALUE.iter().any(|spelling| text.eq_ignore_ascii_case(spelling)) || NO_VALUE_EXACTLY.contains(&text)
}

/// What tools and browsers write for an id that they do not have. Taken for one, it would make many people one user.
pub fn is_placeholder_id(text: &str) -> bool {
    is_na(text) || NO_ID.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
}

/// The placeholder ids in their usual letter cases, for finding them where only digests are stored.
pub fn usual_placeholder_ids() -> impl Iterator<Item = String> {
    let cases = |id: &str| [id.to_owned(), id.to_lowercase(), id.to_uppercase(), id[..1].to_uppercase() + &id[1..]];
    NO_VALUE.into_iter().chain(NO_ID).flat_map(cases).chain(NO_VALUE_EXACTLY.map(String::from))
}
