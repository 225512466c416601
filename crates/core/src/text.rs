//! Users' text, made safe for the places that would act on it.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// What a spreadsheet takes for the start of a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// `text` with its control characters written as in JSON, so that a terminal shows them and obeys none.
/// Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    let escaped =
        |letter: char| if is_unsafe(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() };
    if text.contains(is_unsafe) { text.chars().map(escaped).collect() } else { text.into() }
}

/// `text` as a cell of a CSV file: with an apostrophe before what a spreadsheet would run as a formula.
pub fn as_cell(text: &str) -> Cow<'_, str> {
    if needs_mark(text) { format!("'{text}").into() } else { text.into() }
}

/// The reverse of [`as_cell`].
pub fn from_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_mark(text)).unwrap_or(cell)
}

/// A number is no formula. A text that looks marked is marked again, so that the mark can always be taken off.
fn needs_mark(text: &str) -> bool {
    let bare = text.trim_start_matches(['\'', ' ']);
    let is_number = bare.strip_prefix(['+', '-']).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    bare.starts_with(FORMULA_STARTS) && !is_number
}

/// In Unicode's composed form, so that an é is one character however it was typed or saved.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// What is left of an id that has been through a spreadsheet or a form, which change its letter case, drop leading
/// zeros, and add quotation marks, spaces and marks for thousands. Two ids with the same one are near misses.
pub fn skeleton(id: &str) -> String {
    let is_number = !id.contains(char::is_alphabetic);
    let is_kept = |letter: &char| letter.is_alphanumeric() || (!is_number && "@.-_+/:".contains(*letter));
    let letters: String = id.nfkc().flat_map(char::to_lowercase).filter(is_kept).collect();
    match letters.trim_start_matches('0') {
        "" if letters.is_empty() => id.into(),
        rest => rest.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_marked_and_every_text_comes_back() {
        assert_eq!(
            ["=cmd|calc", "@a", "-5", "+4917", "'t Hart"].map(as_cell),
            ["'=cmd|calc", "'@a", "-5", "+4917", "'t Hart"]
        );
        for text in ["=1", "'=1", "''=1", " =1", "-2+3", "'-5", "'", "a"] {
            assert_eq!(from_cell(&as_cell(text)), text);
        }
    }
}
