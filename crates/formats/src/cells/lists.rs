//! A list of texts: between marks, or in brackets as JSON, Python, NumPy, Spark and PostgreSQL write one.

use serde_json::Value;

/// Its entries are objects, of which no one part is the text.
#[derive(Debug, PartialEq)]
pub struct OfObjects;

/// `None` if the text is not in brackets. Lists within it are flattened.
pub fn bracketed(text: &str) -> Option<Result<Vec<String>, OfObjects>> {
    let within = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    // R's vectors and Python's tuples. Other text in round brackets is a name.
    let in_round = || {
        text.strip_prefix('c')
            .unwrap_or(text)
            .strip_prefix('(')?
            .strip_suffix(')')
            .filter(|inner| inner.starts_with(['"', '\'']))
    };
    let inner = within('[', ']').or_else(|| within('{', '}')).or_else(in_round)?;
    Some(serde_json::from_str(text).map_or_else(|_| entries(inner), flattened))
}

/// A mark after a backslash is part of a name, as WooCommerce writes it.
pub fn split(text: &str, marks: &[char]) -> Vec<String> {
    let mut names = vec![String::new()];
    for letter in text.chars() {
        let last = names.len() - 1;
        if !marks.contains(&letter) {
            names[last].push(letter);
        } else if names[last].ends_with('\\') {
            names[last].pop();
            names[last].push(letter);
        } else {
            names.push(String::new());
        }
    }
    tidied(names.iter())
}

pub fn tidied(names: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    names.map(|name| name.as_ref().trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

fn flattened(json: Value) -> Result<Vec<String>, OfObjects> {
    Ok(match json {
        Value::Array(values) => values.into_iter().map(flattened).collect::<Result<Vec<_>, _>>()?.concat(),
        Value::Object(fields) if !fields.is_empty() => return Err(OfObjects),
        Value::Object(_) | Value::Null => Vec::new(),
        Value::String(text) => vec![text],
        other => vec![other.to_string()],
    })
}

fn entries(mut rest: &str) -> Result<Vec<String>, OfObjects> {
    let mut entries = Vec::new();
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || ",[]".contains(letter));
        let (entry, after) = match rest.chars().next() {
            None => return Ok(entries),
            Some('{' | ':') => return Err(OfObjects),
            Some(mark @ ('\'' | '"')) => {
                let quoted = &rest[1..];
                let end = quoted.match_indices(mark).map(|(end, _)| end).find(|&end| !quoted[..end].ends_with('\\'));
                end.map_or((quoted, ""), |end| (&quoted[..end], &quoted[end + 1..]))
            }
            Some(_) => rest.split_once([',', ']']).unwrap_or((rest, "")),
        };
        entries.push(entry.replace('\\', ""));
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_writers_list_has_the_same_entries() {
        for text in [
            r#"["Children's, Young", "War"]"#,
            r#"["Children's, Young", 'War']"#,
            r#"["Children's, Young" 'War']"#,
            r#"[["Children's, Young"], ['War']]"#,
            r#"{"Children's, Young",War}"#,
            r#"c("Children's, Young", "War")"#,
            r#"('Children\'s, Young', 'War')"#,
        ] {
            assert_eq!(bracketed(text), Some(Ok(vec!["Children's, Young".into(), "War".into()])), "{text}");
        }
        assert_eq!(bracketed("[{'id': 16, 'name': 'War'}]"), Some(Err(OfObjects)));
        assert_eq!(bracketed("[REC] films"), None);
    }
}
