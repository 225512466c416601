//! Makes `openapi.yaml` from the handlers and the wire types, and adds what is the same for many routes.

use recuse_store::Role;
use serde_json::Value;
use utoipa::OpenApi as _;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

use super::table::specifications;
use crate::http::auth::caller::Permission;
use crate::http::wire::problem::{PROBLEM_JSON, Problem};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(description = "A recommendation service that can be told to stop using a personal attribute."),
    components(schemas(Problem)),
    tags(
        (name = "serving", description = "Lists and vectors"),
        (name = "requests", description = "Unlearning requests, objections in step with a list, and the profiling switch"),
        (name = "people", description = "What applies to a person, access to their data, and their deletion"),
        (name = "data", description = "Interactions, labels and items"),
        (name = "versions", description = "Models, modules, rollouts, and the jobs that change them"),
        (name = "evidence", description = "Attributes, audits, the event log and the report"),
        (name = "keys", description = "Named keys, and who is calling"),
        (name = "operations", description = "Probes and metrics, which need no key"),
    )
)]
struct Outline;

#[test]
fn the_committed_specification_is_the_codes() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    let text = serde_norway::to_string(&document()).unwrap();
    if std::env::var_os("RECUSE_WRITE_OPENAPI").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "openapi.yaml is stale; run `make openapi`");
}

fn document() -> OpenApi {
    let mut whole = outline();
    for (permission, mut part) in specifications() {
        describe(&mut part, permission.map_or(&[], Permission::roles));
        whole.merge(part);
    }
    add_calls(&mut whole);
    whole
}

fn outline() -> OpenApi {
    let mut outline = Outline::openapi();
    for (name, description) in [
        ("admin_key", "The server's RECUSE_ADMIN_KEY"),
        ("serve_key", "The server's RECUSE_SERVE_KEY"),
        ("read_key", "The server's RECUSE_READ_KEY"),
        ("named_key", "From `recuse keys create`. Each operation lists the roles that open it."),
    ] {
        let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(description));
        outline.components.get_or_insert_default().add_security_scheme(name, SecurityScheme::Http(bearer.build()));
    }
    outline
}

/// Says of every operation which keys open it, and that its errors are problem documents.
fn describe(routes: &mut OpenApi, roles: &[Role]) {
    let own = [("admin_key", Role::Admin), ("serve_key", Role::Serve), ("read_key", Role::Read)]
        .into_iter()
        .filter(|(_, role)| roles.contains(role));
    let own = own.map(|(name, _)| SecurityRequirement::new(name, [""; 0]));
    let security: Vec<_> =
        own.chain(roles.iter().map(|role| SecurityRequirement::new("named_key", [role.to_string()]))).collect();

    let items = routes.paths.paths.values_mut();
    for operation in items.flat_map(|item| [&mut item.get, &mut item.post, &mut item.put, &mut item.delete]).flatten() {
        operation.security = Some(security.clone());
        for (status, description) in
            [("4XX", "Refused; `code` and `detail` say why"), ("5XX", "The database or the service failed")]
        {
            let problem = Content::new(Some(Ref::from_schema_name("Problem")));
            let response = ResponseBuilder::new().description(description).content(PROBLEM_JSON, problem);
            operation.responses.responses.insert(status.into(), response.build().into());
        }
    }
}

/// Ends each operation's description with a call, made of its parameters' and its body's examples.
fn add_calls(whole: &mut OpenApi) {
    let document = serde_json::to_value(&*whole).expect("the document is plain data");
    for (template, item) in &mut whole.paths.paths {
        let methods =
            [("get", &mut item.get), ("post", &mut item.post), ("put", &mut item.put), ("delete", &mut item.delete)];
        for (method, operation) in methods.into_iter().filter_map(|(method, slot)| Some((method, slot.as_mut()?))) {
            let call = call(&document, template, method);
            let described = operation.description.iter().map(|text| format!("{text}\n\n")).collect::<String>();
            operation.description = Some(format!("{described}```sh\n{call}\n```"));
        }
    }
}

fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn call(document: &Value, template: &str, method: &str) -> String {
    let operation = &document["paths"][template][method];
    let mut path = template.to_owned();
    for parameter in operation["parameters"].as_array().into_iter().flatten() {
        let name = format!("{{{}}}", unquoted(&parameter["name"]));
        path = path.replace(&name, &unquoted(&parameter["example"]));
    }
    let verb = if method == "get" { String::new() } else { format!("-X {} ", method.to_uppercase()) };
    let schema = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str();
    let example = schema.and_then(|reference| document.pointer(&format!("{}/examples/0", &reference[1..])));
    let body = example.map(|body| format!(" \\\n  -H 'Content-Type: application/json' -d '{body}'"));
    let key = if operation["security"][0].is_null() { "" } else { " -H \"Authorization: Bearer $RECUSE_KEY\"" };
    format!("curl {verb}localhost:8080{path}{key}{}", body.unwrap_or_default())
}
