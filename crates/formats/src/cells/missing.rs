//! How R, pandas, databases, spreadsheets and analytics tools write that there is no value.

pub fn is_na(text: &str) -> bool {
    const IN_ANY_CASE: [&str; 12] =
        ["na", "n/a", "#n/a", "<na>", "nan", "null", "(null)", "\\n", "undefined", "(not set)", "(none)", "(blank)"];
    // In other cases, these are a name and an answer.
    const EXACTLY: [&str; 2] = ["NaT", "None"];
    const FAILED_FORMULAS: [&str; 4] = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!"];
    IN_ANY_CASE.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
        || EXACTLY.contains(&text)
        || FAILED_FORMULAS.contains(&text)
}

/// What tools and browsers write for an id that they do not have. Taken for one, it would make many people one user.
pub fn is_placeholder_id(text: &str) -> bool {
    const IN_ANY_CASE: [&str; 8] = [
        "anonymous",
        "guest",
        "unknown",
        "nil",
        "(other)",
        "(not provided)",
        "[object object]",
        "00000000-0000-0000-0000-000000000000",
    ];
    is_na(text) || IN_ANY_CASE.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
}
