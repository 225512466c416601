//! Holds every answer that a test receives against the committed `openapi.yaml`.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use jsonschema::Validator;
use serde_json::{Value, json};

use super::Answer;

static DOCUMENT: LazyLock<Value> =
    LazyLock::new(|| serde_norway::from_str(include_str!("../../../openapi.yaml")).unwrap());
static VALIDATORS: LazyLock<Mutex<HashMap<String, Validator>>> = LazyLock::new(Mutex::default);

/// Each operation's method, path template and description.
pub fn operations() -> impl Iterator<Item = (String, &'static str, &'static Value)> {
    DOCUMENT["paths"].as_object().unwrap().iter().flat_map(|(template, methods)| {
        methods
            .as_object()
            .unwrap()
            .iter()
            .map(|(method, operation)| (method.to_uppercase(), template.as_str(), operation))
    })
}

fn fits(template: &str, path: &str) -> bool {
    let (template, path) = (template.split('/'), path.split('?').next().unwrap().split('/'));
    template.clone().count() == path.clone().count() && template.zip(path).all(|(a, b)| a == b || a.starts_with('{'))
}

pub fn check(method: &str, path: &str, answer: &Answer) {
    let Some((.., operation)) = operations().find(|(verb, template, _)| verb == method && fits(template, path)) else {
        assert!([401, 404, 405].contains(&answer.status), "{method} {path} is not in the specification");
        return;
    };
    let responses = &operation["responses"];
    let response = responses.get(answer.status.to_string()).unwrap_or(&responses[format!("{}XX", answer.status / 100)]);
    let media = answer.headers["content-type"].to_str().unwrap().split(';').next().unwrap();
    let schema = &response["content"][media]["schema"];
    assert!(schema.is_object(), "{method} {path}: {} with {media} is not in the specification", answer.status);
    if media.ends_with("json") {
        let fault = {
            let mut validators = VALIDATORS.lock().unwrap();
            let whole = || {
                jsonschema::validator_for(&json!({"allOf": [schema], "components": DOCUMENT["components"]})).unwrap()
            };
            validators
                .entry(schema.to_string())
                .or_insert_with(whole)
                .validate(&answer.json())
                .err()
                .map(|fault| fault.to_string())
        };
        assert_eq!(fault, None, "{method} {path}");
    }
}
