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

/// All that `leace` promises, and what a module of another model would not do.
#[track_caller]
pub fn assert_stops_linear_attacker(audit: &Value) {
    let linear = audit["attackers"].as_array().unwrap().iter().find(|attacker| attacker["name"] == "linear").unwrap();
    let [before, after] = ["before", "after"].map(|stage| number(&linear[stage]["auc"]["value"]));
    assert!(before > 0.7 && after < 0.62, "{before} to {after}");
}
