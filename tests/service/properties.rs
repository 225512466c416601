//! The types of properties, from files and from calls, and `where`.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::inputs::{assert_mentions, case};
use crate::support::{Deployment, Kind, Server, item_ids};

on_both_stores!(a_value_is_read_as_its_propertys_type_or_refused_until_that_is_changed);

const CATEGORIES: [&str; 4] = ["Clothing > Hats", "Clothing > Tees", "Toys", "Horror"];
/// A float cannot tell it from its neighbours.
const LONG: i64 = 7_300_000_000_000_000_000;

/// A condition as it is sent, and by hand.
type Term = (&'static str, fn(&Value) -> bool);

fn price(item: &Value) -> Option<f64> {
    item["properties"]["price"].as_f64()
}

fn code(item: &Value) -> Option<i64> {
    item["properties"]["code"].as_i64()
}

fn has(item: &Value, allergen: &str) -> bool {
    item["properties"]["allergens"].as_array().is_some_and(|all| all.contains(&json!(allergen)))
}

fn is_in(item: &Value, start: &str) -> bool {
    item["categories"].as_array().unwrap().iter().any(|name| name.as_str().unwrap().starts_with(start))
}

const TERMS: [Term; 23] = [
    ("in_stock=true", |item| item["properties"]["in_stock"] == true),
    ("in_stock!=true", |item| item["properties"]["in_stock"] != true),
    ("price<4.5", |item| price(item).is_some_and(|price| price < 4.5)),
    ("price >= 2", |item| price(item).is_some_and(|price| price >= 2.0)),
    ("price!=3", |item| price(item) != Some(3.0)),
    ("size=42", |item| item["properties"]["size"] == "42"),
    ("size!=XL", |item| item["properties"]["size"] != "XL"),
    ("size=XL,40", |item| item["properties"]["size"] == "XL" || item["properties"]["size"] == "40"),
    ("size=S, tall", |item| item["properties"]["size"] == "S, tall"),
    (r#"size!=["S, tall", 42]"#, |item| item["properties"]["size"] != "S, tall" && item["properties"]["size"] != "42"),
    ("price=0,1.5,3,3.0", |item| price(item).is_some_and(|price| [0.0, 1.5, 3.0].contains(&price))),
    ("code=7300000000000000001,-5", |item| code(item).is_some_and(|code| [LONG + 1, -5].contains(&code))),
    ("code>7300000000000000001", |item| code(item) > Some(LONG + 1)),
    ("code<=-4.5", |item| code(item).is_some_and(|code| code < -4)),
    ("released<=2024-02-01", |item| item["properties"]["released"].as_str().is_some_and(|day| day < "2024-02-02")),
    ("released>2024-02-01T08:00Z", |item| item["properties"]["released"].as_str() > Some("2024-02-01T08")),
    ("released<now", |item| item["properties"]["released"].as_str().is_some_and(|day| day < "2999")),
    ("allergens!=nuts", |item| !has(item, "nuts")),
    ("allergens=milk,egg", |item| has(item, "milk") || has(item, "egg")),
    ("category=Toys,horror", |item| is_in(item, "Toys") || is_in(item, "Horror")),
    ("category=clothing", |item| is_in(item, "Clothing")),
    ("category=Clothing > Hats", |item| is_in(item, "Clothing > Hats")),
    ("category!=Horror", |item| !is_in(item, "Horror")),
];

fn random_item(id: usize, random: &mut ChaCha8Rng) -> Value {
    let properties = json!({
        "in_stock": ([Some(true), Some(false), None].choose(random)),
        "price": random.random_bool(0.9).then(|| f64::from(random.random_range(0..14)) / 2.0),
        "size": (json!([42, "42", "XL", 40, "S, tall", null])[random.random_range(0..6)]),
        "code": (json!([LONG, LONG + 1, LONG + 2, -5, 0, null])[random.random_range(0..6)]),
        "released": (json!(["1969-07-20", "2024-02-01", "2024-02-01T09:30:00Z", "2999-01-01", null])[random.random_range(0..5)]),
        "allergens": (json!([["nuts"], ["milk", "nuts"], ["egg"], [], null])[random.random_range(0..5)]),
    });
    let count = random.random_range(0..3);
    json!({"item_id": id, "categories": CATEGORIES.sample(random, count).collect_vec(), "properties": properties})
}

fn catalogue(server: &Server) -> Vec<Value> {
    server.get("/v1/items?limit=1000").expect(200)["items"].as_array().unwrap().clone()
}

#[test]
fn where_equals_filtering_by_hand_on_every_kind_of_list() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    server.unlearn(&json!({"attribute": "gender", "users": ["2"]}));
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    let mut lengths = Vec::new();
    for round in 0..6 {
        // The first round describes all the items and 20 new ones. The others change some.
        let ids = (1..=260).filter(|_| round == 0 || random.random_bool(0.2)).collect_vec();
        let items = ids.into_iter().map(|id| random_item(id, random)).collect_vec();
        server.post("/v1/items", &json!({"items": items})).expect(200);
        let items = catalogue(&server);
        for route in [
            "users/1/recommendations?",
            "users/2/recommendations?",
            "users/nobody/recommendations?",
            "items/5/similar?",
            "popular?days=9&",
        ] {
            let whole = item_ids(&server.get(&format!("/v1/{route}k=1000")).expect(200));
            let count = random.random_range(1..4);
            let terms = TERMS.sample(random, count).collect_vec();
            let passes = |id: &String| {
                terms.iter().all(|(_, holds)| holds(items.iter().find(|item| item["item_id"] == *id).unwrap()))
            };
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(terms.iter().map(|(text, _)| ("where", text)))
                .finish();
            let found = item_ids(&server.get(&format!("/v1/{route}k=15&{query}")).expect(200));
            assert_eq!(found, whole.into_iter().filter(passes).take(15).collect_vec(), "{route}{query}");
            lengths.push(found.len());
        }
    }
    for (text, holds) in TERMS {
        let by_hand =
            catalogue(&server).into_iter().filter(holds).map(|item| item["item_id"].as_str().unwrap().to_owned());
        let by_hand = by_hand.sorted().collect_vec();
        assert!(by_hand.len() > 20 && passing(&server, text) == by_hand, "{text}");
    }
    assert!(lengths.iter().filter(|&&length| length == 15).count() > 15, "{lengths:?}");
    let session = json!({"history": [1, 2], "where": ["in_stock=true", "price<2"]});
    assert_eq!(
        server.post("/v1/recommendations", &session).body,
        recuse.serve().post("/v1/recommendations", &session).body
    );

    for (term, cause) in [
        ("in_stok=true", "no item has the property \"in_stok\"; the names are category, allergens, code, in_stock"),
        ("in_stock=5", "`in_stock` is true or false"),
        ("price=cheap", "`price` is a number"),
        ("in_stock%3Ctrue", "compare numbers"),
        ("released%3Csoon", "`released` is a date"),
        ("allergens%3Cnuts", "a list of texts"),
        ("category%3Ca", "only = and !="),
        ("price", "such as in_stock=true"),
        ("price==3", "such as in_stock=true"),
    ] {
        server.get(&format!("/v1/popular?where={term}")).expect_problem(400, "invalid_parameter", cause);
    }
}

fn list_where(server: &Server, condition: &str) -> crate::support::Answer {
    server.get(&format!("/v1/popular?k=1000&where={}", form_urlencoded::byte_serialize(condition.as_bytes()).join("")))
}

fn passing(server: &Server, condition: &str) -> Vec<String> {
    item_ids(&list_where(server, condition).expect(200)).into_iter().sorted().collect()
}

fn properties(server: &Server, item: &str) -> Value {
    server.get(&format!("/v1/items/{item}")).expect(200)["properties"].take()
}

/// A server on the items of a folder of `tests/inputs`, and what their import said.
fn imported(name: &str, arguments: &str) -> (Deployment, Server, String) {
    let recuse = case(name);
    let said = recuse.run(&format!("import --items {arguments}"));
    let server = recuse.start("serve --no-jobs");
    (recuse, server, said)
}

#[test]
fn list_properties() {
    let (recuse, server, _) = imported("list-properties", "items.jsonl");
    assert_eq!([passing(&server, "allergens!=nuts"), passing(&server, "allergens=nuts")], [&["i2"][..], &["i0", "i1"]]);
    assert_mentions(
        &list_where(&server, "allergens!=nut").expect(200)["warnings"].to_string(),
        &["`allergens`", "nut"],
    );
    let edit = |value: Value| server.put("/v1/items/i2", &json!({"properties": {"allergens": value}}));
    edit(json!("milk, nuts")).expect_problem(422, "invalid_field", "may be several");
    assert_eq!(edit(json!("egg")).expect(200)["properties"]["allergens"], json!(["egg"]));

    recuse.write("more.csv", "item_id,bars,commas\ni0,a|b,\"a, b\"\ni1,a,a\n");
    assert_mentions(&recuse.run("import --items more.csv"), &["`bars` is a list", "'commas=list'"]);
    recuse.run("import --items more.csv --property-types commas=list --list-separator ,");
    assert_eq!([passing(&server, "bars=b"), passing(&server, "commas=b")], [["i0"]; 2]);
}

fn a_value_is_read_as_its_propertys_type_or_refused_until_that_is_changed(recuse: Deployment) {
    recuse.write("items.csv", "item_id,price,in_stock,zip\ni0,12,true,10115\ni1,15,true,75001\n");
    recuse.run("import --items items.csv");
    let server = recuse.start("serve --no-jobs");
    let edit = |properties: Value| server.put("/v1/items/i1", &json!({"properties": properties}));
    let stored = edit(json!({"price": "9.99", "in_stock": 0})).expect(200);
    assert_eq!(stored["properties"], json!({"price": 9.99, "in_stock": false, "zip": 75001}));
    assert_eq!([passing(&server, "price<10"), passing(&server, "in_stock!=false")], [["i1"], ["i0"]]);

    edit(json!({"zip": "01067"})).expect_problem(
        422,
        "invalid_field",
        "`zip` is a whole number, and \"01067\" is text",
    );
    edit(json!({"price": [1]})).expect_problem(422, "invalid_field", "is a number, and \"[1]\" is a list");
    recuse.write("items.csv", "item_id,price\ni0,\ni1,on request\n");
    assert_mentions(&recuse.refuse("import --items items.csv"), &["line 3", "`price` is a number", "is text"]);
    assert_eq!(properties(&server, "i0")["price"], 12);

    let retype = |types: Value| server.post("/v1/items", &json!({"items": [], "types": types}));
    retype(json!({"price": "date"})).expect_problem(422, "invalid_field", "the stored item \"i0\"");
    retype(json!({"zip": "text"})).expect(200);
    edit(json!({"zip": "01067"})).expect(200);
    assert_eq!(
        [&properties(&server, "i0")["zip"], &edit(json!({"zip": 1.10})).expect(200)["properties"]["zip"]],
        ["10115", "1.1"]
    );
    assert!(recuse.refuse("import --items items.csv --property-types price=text,colour=text").contains("`colour`"));
}

#[test]
fn long_number_properties() {
    let (_recuse, server, said) = imported("long-number-properties", "items.csv");
    assert_eq!([passing(&server, "group_id=7300000000000000001"), passing(&server, "model=1.10")], [["i0"]; 2]);
    assert_eq!(properties(&server, "i2")["model"], "1E5");
    assert_mentions(&said, &["`model` is text, since", "XR"]);
}

#[test]
fn ambiguous_number_properties() {
    let (recuse, server, _) = imported("ambiguous-number-properties", "before.csv");
    recuse.run("import --items items.csv");
    let stored = || [properties(&server, "i1"), properties(&server, "i2")];
    let right = [json!({"weight": 2.375, "price": 1299}), json!({"weight": 0.5, "price": 1200})];
    assert_eq!(stored(), right);

    recuse.write("unsettled.csv", "item_id;price\ni1;1.200\n");
    assert_mentions(&recuse.refuse("import --items unsettled.csv"), &["line 2", "`price`", "--decimal-mark"]);
    recuse.write(
        "unread.jsonl",
        format!("{}\n", json!({"item_id": "i1", "weight": "x".repeat(2001), "price": {"net": 1}})),
    );
    assert_mentions(&recuse.run("import --items unread.jsonl"), &["cells of `weight`", "cells of `price`"]);
    recuse.write("broken.csv", "item_id,price\ni1,#VALUE!\ni2,1 200\n");
    assert_mentions(&recuse.run("import --items broken.csv"), &["`price`, since each is a spreadsheet's error"]);
    assert_eq!(stored(), right);
}

#[test]
fn prices_with_currency() {
    let (recuse, server, said) = imported("prices-with-currency", "feed.tsv");
    assert!(said.contains("`price` is an amount in EUR") && passing(&server, "price<20") == ["i0"], "{said}");
    let edit = |price: &str| server.put("/v1/items/i1", &json!({"properties": {"price": price}}));
    assert_eq!(edit("EUR 1.299,50").expect(200)["properties"]["price"], 1299.5);
    edit("$5").expect_problem(422, "invalid_field", "is an amount in EUR, and \"$5\" is an amount in $");

    recuse.write("two.csv", "item_id,cost,size\ni0,€5,3 XXL\ni1,$5,4 XXL\n");
    assert_mentions(&recuse.run("import --items two.csv"), &["`cost` is text, since", "`size` is text"]);
}

#[test]
fn category_slash_paths() {
    let (recuse, server, said) = imported("category-slash-paths", "items.csv");
    assert_mentions(&said, &["one category each", "--path-separator '/'"]);
    assert!(list_where(&server, "category=Shop/Men").expect(200)["warnings"].is_array());
    recuse.run("import --items items.csv --path-separator /");
    assert_eq!(passing(&server, "category=Shop>Men"), ["i0", "i1"]);
    assert_eq!(passing(&server, "category=Shop > Home > Pots, Pans"), ["i3", "i4"]);
}

#[test]
fn any_of_and_dates() {
    let (recuse, server, _) = imported("any-of-and-dates", "items.csv");
    let both = server.get("/v1/popular?category=Toys,Books").expect(200);
    assert!(both.get("warnings").is_none());
    assert_eq!(
        [item_ids(&both), passing(&server, "size=S,M"), passing(&server, "released<2024-06-01")],
        [["i0", "i1"]; 3]
    );
    assert_mentions(&server.get("/v1/popular?category=Toys,Boks").body, &["No item is in the category", "Boks"]);

    recuse.write("other.csv", "item_id,ends\ni2,31.01.2024\n");
    assert_mentions(&recuse.run("import --items other.csv"), &["`ends` is text; if it has dates"]);
    recuse.write("local.csv", "item_id,released\ni2,31/01/2024\n");
    assert_mentions(&recuse.refuse("import --items local.csv"), &["`released` is a date"]);
    recuse.run("import --items local.csv --time-format %d/%m/%Y");
    assert_eq!(passing(&server, "released=2024-01-31"), ["i2"]);
}

#[test]
fn an_upgrade_types_each_property_and_keeps_the_values_of_a_mixed_one() {
    let recuse = Deployment::on(Kind::Sqlite);
    crate::upgrades::restore(&recuse, "tests/formats/3/sqlite.backup".as_ref());
    recuse.execute(
        r#"UPDATE items SET properties = '{"size": 42, "tags": "[\"a\", \"b\"]", "day": "2024-01-31"}' WHERE item_key = 0;
        UPDATE items SET properties = '{"size": "XL", "tags": "[\"b\"]"}' WHERE item_key = 1"#,
    );
    let server = recuse.start("serve --no-jobs");
    let items = catalogue(&server);
    let [first, second] = [0, 1].map(|key| items[key]["item_id"].as_str().unwrap());
    assert_eq!(properties(&server, second), json!({"size": "XL", "tags": ["b"]}));
    assert_eq!(["size<50", "tags=a", "day<2025-01-01"].map(|condition| passing(&server, condition)), [[first]; 3]);
    let edit = |properties: Value| server.put(&format!("/v1/items/{second}"), &json!({"properties": properties}));
    assert_eq!(edit(json!({"size": 40})).expect(200)["properties"]["size"], 40);
    edit(json!({"day": "soon"})).expect_problem(422, "invalid_field", "is a date");
}
