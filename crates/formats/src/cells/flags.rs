//! Yes and no.

pub fn parse(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" | "1.0" | "wahr" => Some(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" | "falsch" => Some(false),
        _ => None,
    }
}
