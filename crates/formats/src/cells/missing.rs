//! How R, pandas, databases and spreadsheets write that there is no value.

pub fn is_na(text: &str) -> bool {
    const IN_ANY_CASE: [&str; 9] = ["na", "n/a", "#n/a", "<na>", "nan", "null", "(null)", "\\n", "undefined"];
    // In other cases, these are a name and an answer.
    const EXACTLY: [&str; 2] = ["NaT", "None"];
    const FAILED_FORMULAS: [&str; 4] = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!"];
    IN_ANY_CASE.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
        || EXACTLY.contains(&text)
        || FAILED_FORMULAS.contains(&text)
}
