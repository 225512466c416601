//! Bulk calls, the limits of a catalogue, trending, and new items.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, item_ids};

on_both_stores!(
    a_feed_stores_items_and_labels_in_bulk_and_stays_out_of_the_log,
    trending_counts_back_from_the_newest_interaction,
    a_property_that_no_item_has_frees_its_place,
);

fn a_feed_stores_items_and_labels_in_bulk_and_stays_out_of_the_log(recuse: Deployment) {
    let [feed, admin] = ["feed --role data", "admin --role admin"].map(|key| recuse.run(&format!("keys create {key}")));
    let server = recuse.serve();
    let send = |path: &str, body: Value| with_key(&server, &feed, "POST", path, &body.to_string());
    let get = |path: &str| with_key(&server, &admin, "GET", path, "").expect(200);

    let items = (0..5).map(|id| json!({"item_id": id, "title": "A hat", "properties": {"price": id, "colour": "red"}}));
    assert_eq!(send("/v1/items", json!({"items": items.collect_vec()})).expect(200), json!({"accepted": 5, "new": 5}));
    for price in 10..20 {
        send("/v1/items", json!({"items": [{"item_id": 0, "properties": {"price": price, "colour": null}}]}))
            .expect(200);
    }
    for (wrong, cause) in [
        (json!({"title": "x"}), "items[1]: `item_id` is missing"),
        (json!({"item_id": 1}), "is there twice"),
        (json!({"item_id": 2, "properties": {"size": {"eu": 1}}}), "has an object"),
        (
            json!({"item_id": 2, "properties": (0..200).map(|name| (name.to_string(), 1)).collect::<Value>()}),
            "at most 200",
        ),
    ] {
        send("/v1/items", json!({"items": [{"item_id": 1, "hidden": true}, wrong]})).expect_problem(
            422,
            "invalid_field",
            cause,
        );
    }
    let first = get("/v1/items?limit=2");
    assert_eq!(
        [&first["items"][0]["properties"], &first["items"][1]["hidden"]],
        [&json!({"price": 19}), &json!(false)]
    );
    assert_eq!(
        item_ids(&get(&format!("/v1/items?cursor={}", first["next_cursor"].as_str().unwrap()))),
        ["2", "3", "4"]
    );

    let users = (0..120).map(|id| json!({"user_id": id, "attributes": {"tier": (["gold", "basic"][id % 2])}}));
    send("/v1/users", json!({"users": users.collect_vec()})).expect(200);
    send(
        "/v1/interactions",
        json!({"interactions": (0..120).map(|id| json!({"user_id": id, "item_id": 1})).collect_vec()}),
    )
    .expect(200);
    let classes = json!([{"name": "basic", "users": 60}, {"name": "gold", "users": 60}]);
    assert_eq!(get("/v1/attributes")["items"][0]["classes"], classes);
    let relabelled = (0..20).map(|id| json!({"user_id": id, "attributes": {"tier": "gold"}}));
    send("/v1/users", json!({"users": relabelled.collect_vec()})).expect(200);
    assert_eq!(get("/v1/attributes")["items"][0]["classes"], classes, "counts that followed would give labels away");

    let kinds = get("/v1/events")["items"].as_array().unwrap().iter().map(|event| event["kind"].clone()).collect_vec();
    assert_eq!(kinds, ["key_created", "key_created", "item_edited", "labels_edited"]);
}

fn trending_counts_back_from_the_newest_interaction(recuse: Deployment) {
    const DAY: usize = 86_400;
    // Each item is the fashion for ten days, and the earlier ones had more users.
    let clicks = (0..200).flat_map(|day| {
        (0..40 - day / 10).map(move |user| format!("{day}-{user},item-{},{}\n", day / 10, 1_600_000_000 + day * DAY))
    });
    recuse.write("clicks.csv", format!("user_id,item_id,timestamp\n{}", clicks.collect::<String>()));
    recuse.run("import clicks.csv");
    let server = recuse.serve();
    let popular = |query: &str| item_ids(&server.get(&format!("/v1/popular?{query}")).expect(200));
    assert_eq!([popular("k=2"), popular("days=14")], [["item-0", "item-1"], ["item-19", "item-18"]]);
    assert_eq!(popular("days=9999&k=100"), popular("k=100"));

    recuse.run("train --model mf --dimensions 2");
    let fallback = server.items("nobody", "k=100");
    assert!(fallback.len() == 20 && fallback[0] == "item-19", "{fallback:?}");

    server.interact("today", &["item-3"]);
    server.tally();
    assert_eq!(popular("days=14"), ["item-3"]);
    server.delete("/v1/users/today").expect(200);
    assert_eq!(popular("days=14"), ["item-19", "item-18"]);
}

#[test]
fn a_new_item_is_listed_at_once_by_its_category_and_a_click_on_it_moves_the_vector() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.serve();
    let new = |id: &str, category: &str| json!({"item_id": id, "categories": [category]});
    server
        .post("/v1/items", &json!({"items": [new("new-western", "Western"), new("new-comedy", "Comedy")]}))
        .expect(200);
    for (genre, first) in [("Western", "new-western"), ("Comedy", "new-comedy")] {
        server.interact(genre, &server.items("nobody", &format!("category={genre}&k=5")));
        assert_eq!(server.items(genre, "allow=new-western,new-comedy")[0], first);
    }

    let before = server.vector("Western");
    server.interact("Western", &["new-comedy"]);
    let after = server.vector("Western");
    server.put("/v1/items/new-comedy", &json!({"categories": ["Horror"]})).expect(200);
    assert!(before != after && after != server.vector("Western"));
    assert_eq!(server.bytes("Western"), recuse.serve().bytes("Western"));
}

fn a_property_that_no_item_has_frees_its_place(recuse: Deployment) {
    let server = recuse.start("serve --no-jobs");
    let put =
        |item: &str, properties: Value| server.put(&format!("/v1/items/{item}"), &json!({"properties": properties}));
    let many = |prefix: &str| (0..200).map(|number| (format!("{prefix}{number}"), json!(1))).collect::<Value>();
    put("tea", many("old")).expect(200);
    put("jam", json!({"old0": 2})).expect(200);
    put("tea", json!({"old0": null, "new": 1})).expect_problem(422, "invalid_field", "at most 200");
    put("jam", Value::Null).expect(200);
    put("tea", json!({"old0": null, "new": 1})).expect(200);
    put("tea", Value::Null).expect(200);
    put("jam", many("new")).expect(200);
}

#[test]
fn a_category_that_is_too_deep_is_refused_and_a_stored_one_costs_little() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.start("serve --no-jobs");
    let put = |item: usize, levels| {
        server.put(&format!("/v1/items/{item}"), &json!({"categories": [vec!["a"; levels].join(">")]}))
    };
    put(0, 17).expect_problem(422, "invalid_field", "16 levels");
    (0..24).for_each(|item| drop(put(item, 16).expect(200)));

    let deep = (0..100).map(|number| format!("{number}{}", ">".repeat(1990))).collect_vec();
    recuse
        .execute(&format!("UPDATE items SET categories = replace('{}', '[\"', '[\"' || item_id || '-')", json!(deep)));
    assert!(recuse_core::dataset::category_keys(&deep).concat().len() < 2 * deep.concat().len());
    assert_eq!(recuse.serve().items("nobody", "category=7-0"), ["7"]);
}
