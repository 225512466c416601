//! A missing field of a `Value` reads as null. Two nulls are equal, and `None` is less than any number, so a comparison
//! of bare look-ups can pass with nothing to compare. These fail the test instead.

use serde_json::Value;

#[track_caller]
pub fn number(value: &Value) -> f64 {
    let Some(number) = value.as_f64() else { panic!("expected a number, found {value}") };
    number
}

#[track_caller]
pub fn present(value: &Value) -> Value {
    assert!(!value.is_null(), "the field is null or missing");
    value.clone()
}
