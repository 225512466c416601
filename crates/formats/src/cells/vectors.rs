//! A vector's values: one in a cell, or all of them.

/// Values are too small to be written in groups of thousands, so a comma is a decimal mark.
pub fn value(text: &str) -> Option<f32> {
    text.parse().ok().or_else(|| text.replace(',', ".").replace('−', "-").parse().ok())
}

/// As Spark writes one in JSON. A sparse one has indices.
#[derive(serde::Deserialize)]
struct SparkVector {
    values: Vec<f32>,
    indices: Option<serde::de::IgnoredAny>,
}

/// The values of `[0.1, 0.2]`, `0.1 0.2`, `{0.1,0.2}`, `0.1|0.2`, `[np.float32(0.1), ...]` and their like.
pub fn list(text: &str) -> Option<Vec<f32>> {
    if text.starts_with('{') && text.contains(':') {
        return serde_json::from_str::<SparkVector>(text)
            .ok()
            .filter(|vector| vector.indices.is_none())
            .map(|vector| vector.values);
    }
    // NumPy and PyTorch print such as `dtype=float32` after the values.
    let text = text.rfind(']').filter(|&end| text[end..].contains('=')).map_or(text, |end| &text[..=end]);
    let is_bracketed = text.ends_with([']', ')', '}']);
    // Spark's sparse vector, `(3,[0],[1.0])`, starts with a size and indices.
    if text.starts_with('(') && text.contains('[') {
        return None;
    }
    let has_decimal_commas = !is_bracketed && text.contains([' ', ';', '|']) && !text.contains(", ");
    let parts =
        |letter: char| letter.is_whitespace() || "[](){};|".contains(letter) || (letter == ',' && !has_decimal_commas);

    let words = text.split_inclusive(parts).filter(|word| !word.ends_with('('));
    let words = words.map(|word| word.trim_end_matches(parts)).filter(|word| !word.is_empty());
    let values: Vec<f32> = words.map(value).collect::<Option<_>>()?;
    (values.len() > 1 || (text.ends_with(']') && !values.is_empty())).then_some(values)
}

#[cfg(test)]
mod tests {
    use crate::cells::vectors::list;

    #[test]
    fn each_writers_vector_has_the_same_values() {
        for text in [
            "[0.5, -2.0]",
            "[ 0.5\n -2. ]",
            "{0.5,-2}",
            "0.5 -2e0",
            "0.5|-2",
            "0.5,-2",
            "0,5 -2,0",
            "tensor([0.5, -2.0])",
            "tensor([0.5, -2.0], device='cuda:0', grad_fn=<AddBackward0>)",
            "array([ 0.5, -2. ], dtype=float32)",
            r#"{"type": 1, "values": [0.5, -2.0]}"#,
            "[np.float32(0.5), np.float32(-2.0)]",
        ] {
            assert_eq!(list(text), Some(vec![0.5, -2.0]), "{text}");
        }
    }

    #[test]
    fn a_vector_with_values_left_out_is_not_read() {
        for text in [
            "[0.5 ... -2.]",
            "(3,[0],[1.0])",
            r#"{"type": 0, "size": 3, "indices": [0, 1], "values": [1.0, 2.0]}"#,
            "[0.5,null]",
            "0.5",
            "(0.5)",
            "",
            "2024-01-31 09:30",
        ] {
            assert_eq!(list(text), None, "{text}");
        }
    }
}
