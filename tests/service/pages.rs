//! Pages, and the options that they brought to every list: pins, a cap on each category, and `user_id`.

use std::collections::HashMap;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, Server, item_ids};

const CATEGORIES: [&str; 6] = ["Drama", "comedy", "Comedy", "Clothing", "Clothing > Hats", "War"];

/// Gives each of the 240 items one or two common categories, or a niche, or none, and returns those by item id, in lower case.
fn describe_items(server: &Server, random: &mut ChaCha8Rng) -> HashMap<String, Vec<String>> {
    let mut draw = |item: usize| {
        let count = if item.is_multiple_of(3) { 0 } else { random.random_range(1..3) };
        let common = CATEGORIES.sample(random, count).map(|&name| name.to_owned());
        (
            item.to_string(),
            common.chain((count == 0).then(|| format!("Niche {}", item % 25))).filter(|_| item != 120).collect_vec(),
        )
    };
    let categories = (1..=240).map(&mut draw).collect_vec();
    let edit = |(item, own): &(String, Vec<String>)| json!({"item_id": item, "categories": own, "hidden": item.ends_with("77")});
    server.post("/v1/items", &json!({"items": categories.iter().map(edit).collect_vec()})).expect(200);
    let in_lower_case = |own: Vec<String>| own.iter().map(|name| name.to_lowercase()).unique().collect();
    categories.into_iter().map(|(item, own)| (item, in_lower_case(own))).collect()
}

fn some_items(random: &mut ChaCha8Rng, count: usize) -> Vec<String> {
    (0..count).map(|_| random.random_range(1..=240).to_string()).collect()
}

fn as_query(options: &Value) -> String {
    let pair = |(name, value): (&String, &Value)| format!("{name}={}", value.to_string().replace(['[', ']', '"'], ""));
    options.as_object().unwrap().iter().map(pair).join("&")
}

/// The route and the options that give a row by itself.
fn fetch_alone(server: &Server, user: &str, row: &Value, because: &Value) -> Value {
    let mut options = row.clone();
    let [kind, item] =
        ["kind", "item_id"].map(|field| options.as_object_mut().unwrap().remove(field).unwrap_or_default());
    let query = as_query(&options);
    match kind.as_str().unwrap() {
        "for_you" => server.get(&format!("/v1/users/{user}/recommendations?{query}")).expect(200),
        "trending" => server.get(&format!("/v1/popular?user_id={user}&{query}")).expect(200),
        "similar" => server.get(&format!("/v1/items/{item}/similar?user_id={user}&{query}")).expect(200),
        _ => {
            options["user_id"] = user.into();
            options["history"] = json!([because]);
            server.post("/v1/recommendations", &options).expect(200)["results"][0].take()
        }
    }
}

#[test]
fn a_page_equals_its_rows_fetched_one_by_one_with_the_earlier_items_excluded() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let setup = recuse.serve();
    describe_items(&setup, &mut random);
    setup.unlearn(
        &json!({"attribute": "gender", "method": "leace", "users": ["1", "2"], "limits": {"min_ndcg_kept": 0}}),
    );
    setup.roll_out(&json!({"share": 0.5, "erase": "gender"}));
    drop(setup);
    let server = recuse.start("serve --no-jobs");

    let mut empty_rows = 0;
    for round in 0..40 {
        let user = (1 + round % 8).to_string();
        let dislike = json!({"user_id": user, "item_id": server.items("nobody", "k=40")[round], "liked": false});
        server.post("/v1/interactions", &json!({"interactions": [dislike]})).expect(200);
        let mut random_row = |_| {
            let mut row = json!({"kind": (["for_you", "trending", "similar", "because"].choose(&mut random))});
            if row["kind"] == "similar" {
                row["item_id"] = random.random_range(1..=240).into();
            }
            let options = [
                ("k", json!(random.random_range(1..30))),
                ("offset", json!(random.random_range(0..5))),
                ("category", json!((["drama", "clothing", "none"].choose(&mut random)))),
                ("allow", json!(some_items(&mut random, 80))),
                ("pin", json!(some_items(&mut random, 3))),
                ("max_per_category", json!(random.random_range(1..6))),
                ("calibrate", json!(0.5)),
            ];
            options.into_iter().filter(|_| random.random_bool(0.3)).for_each(|(name, value)| row[name] = value);
            row
        };
        let rows = (0..5).map(&mut random_row).collect_vec();
        let at = ["now", "2001-01-01T00:00:00Z", "2090-01-01T00:00:00Z"][round % 3];
        let page = server.post("/v1/pages", &json!({"user_id": user, "at": at, "rows": rows})).expect(200);

        let mut placed = vec!["no-such-item".to_owned()];
        for (mut row, filled) in rows.into_iter().zip_eq(page["rows"].as_array().unwrap()) {
            row["at"] = at.into();
            row["exclude"] = json!(placed);
            let alone = fetch_alone(&server, &user, &row, &filled["because"]);
            assert_eq!([&filled["items"], &filled["next_cursor"]], [&alone["items"], &alone["next_cursor"]], "{row}");
            if row["kind"] == "for_you" || row["kind"] == "because" {
                assert_eq!([&page["erased"], &filled["source"]], [&alone["erased"], &json!("model")], "{row}");
            }
            empty_rows += usize::from(filled["items"] == json!([]));
            placed.extend(item_ids(filled));
        }
        let seen = server.left_out(&user);
        assert!(
            !seen.is_empty() && placed.iter().all_unique() && placed.iter().all(|item| !seen.contains(item)),
            "{page}"
        );
    }
    assert!((5..60).contains(&empty_rows), "{empty_rows}");
}

#[test]
fn pins_and_caps_give_the_plain_ranking_rearranged_by_hand_on_every_route_and_across_cursors() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let server = recuse.start("serve --no-jobs");
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let categories = describe_items(&server, &mut random);
    let routes = [
        "users/1/recommendations?",
        "users/nobody/recommendations?",
        "popular?user_id=2&",
        "items/3/similar?user_id=2&",
    ];

    for route in routes.iter().cycle().take(60) {
        let list = |query: String| server.get(&format!("/v1/{route}exclude=5,6&{query}")).expect(200);
        let ranking = item_ids(&list("k=1000".into()));
        let cap = *[1, 2, 9, 1000].choose(&mut random).unwrap();
        let pins = [some_items(&mut random, 4), ["5", "77", "unknown"].map(String::from).into()].concat();

        let mut expected = pins.iter().unique().filter(|item| ranking.contains(item)).cloned().collect_vec();
        for item in &ranking {
            let counts = expected.iter().flat_map(|item| &categories[item]).counts();
            if !expected.contains(item) && categories[item].iter().all(|name| counts.get(name).unwrap_or(&0) < &cap) {
                expected.push(item.clone());
            }
        }

        let k = random.random_range(1..12);
        let options = format!("pin={}&max_per_category={cap}&k={k}", pins.join(","));
        let mut page = list(options.clone());
        let mut found = item_ids(&page);
        while let Some(cursor) = page["next_cursor"].as_str().filter(|_| found.len() < 40) {
            page = list(format!("{options}&cursor={cursor}"));
            assert_ne!(page["items"], json!([]), "{route}{options}");
            found.extend(item_ids(&page));
        }
        assert_eq!(found, expected[..expected.len().min(found.len().max(40))], "{route}{options}");
        assert_eq!(
            item_ids(&list(format!("{options}&offset=3"))),
            expected[3..expected.len().min(3 + k)],
            "{route}{options}"
        );
    }
}

#[test]
fn because_rows_take_the_newest_likes_in_turn_and_nobody_unprofiled_gets_a_personal_row() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.start("serve --no-jobs");
    let popular = server.items("nobody", "k=4");
    server.interact("ann", &popular[..3]);
    server
        .post("/v1/interactions", &json!({"interactions": [{"user_id": "ann", "item_id": popular[3], "liked": false}]}))
        .expect(200);
    server.put(&format!("/v1/items/{}", popular[1]), &json!({"hidden": true})).expect(200);

    let kinds =
        ["because", "because", "because", "trending", "for_you"].map(|kind| json!({"name": kind, "kind": kind}));
    let page =
        |user: &str| server.post("/v1/pages", &json!({"user_id": user, "rows": kinds})).expect(200)["rows"].take();
    let rows = page("ann");
    assert_eq!([0, 1, 2].map(|row| rows[row]["because"].as_str()), [Some(&*popular[2]), Some(&popular[0]), None]);
    assert_eq!([0, 1, 2, 3, 4].map(|row| item_ids(&rows[row]).len()), [10, 10, 0, 10, 10]);
    assert_eq!([&rows[2]["error"]["code"], &rows[3]["name"]], ["no_vector", "trending"]);

    server.set_profiling("ann", false);
    let [theirs, anyones] = ["ann", "nobody"].map(page);
    assert_eq!([&theirs[0]["items"], &theirs[0]["because"]], [&json!([]), &Value::Null]);
    assert_eq!([&theirs[3], &theirs[4]], [&anyones[3], &anyones[4]]);
    assert!(item_ids(&theirs[3]).contains(&popular[0]));
}

#[test]
fn a_bad_row_is_refused_by_its_place_and_a_missing_item_empties_only_its_row() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let server = recuse.start("serve --no-jobs");
    let page = |second: Value| server.post("/v1/pages", &json!({"user_id": 1, "rows": [{"kind": "for_you"}, second]}));
    for (row, cause) in [
        (json!({"kind": "similar"}), "rows[1]: the kind `similar` needs"),
        (json!({"kind": "trending", "item_id": 1}), "rows[1]: `item_id`"),
        (json!({"kind": "latest"}), "rows[1].kind"),
        (json!({"kind": "trending", "limit": 3}), "unknown field `limit`"),
        (json!({"kind": "trending", "where": "colour=red"}), "rows[1]: where"),
        (json!({"kind": "trending", "max_per_category": 0}), "rows[1].max_per_category"),
        (json!({"kind": "trending", "pin": (0..101).collect_vec()}), "at most 100"),
        (json!({"kind": "trending", "k": 9999}), "at most 10000"),
    ] {
        page(row).expect_problem(422, "invalid_field", cause);
    }
    server.post("/v1/pages", &json!({"rows": []})).expect_problem(422, "invalid_field", "1 to 50");
    server.get("/v1/users/1/recommendations?user_id=2").expect_problem(400, "invalid_parameter", "user_id");

    let rows = page(json!({"kind": "similar", "item_id": "unknown"})).expect(200)["rows"].take();
    assert_eq!(
        (item_ids(&rows[0]).len(), item_ids(&rows[1]).len(), &rows[1]["error"]["code"]),
        (10, 0, &json!("not_found"))
    );
}

#[test]
fn a_widgets_key_gets_no_deeper_and_learns_no_seen_item_by_a_page_or_a_pin() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let [shop, widget] = ["shop --role serve", "widget --role serve --max-depth 12"]
        .map(|key| recuse.run(&format!("keys create {key}")));
    let server = recuse.start("serve --no-jobs");
    let get = |key: &str, route: &str| with_key(&server, key, "GET", &format!("/v1/{route}"), "");
    let page =
        |rows: Value| with_key(&server, &widget, "POST", "/v1/pages", &json!({"user_id": 1, "rows": rows}).to_string());

    for option in ["pin=1", "max_per_category=1"] {
        get(&widget, &format!("users/1/recommendations?{option}")).expect_problem(403, "forbidden", "top 12");
    }
    page(json!([{"kind": "because"}])).expect_problem(403, "forbidden", "top 12");
    let rows = page(json!([{"kind": "for_you"}, {"kind": "for_you"}])).expect(200)["rows"].take();
    let top = item_ids(&get(&widget, "users/1/recommendations?k=12").expect(200));
    assert_eq!([item_ids(&rows[0]), item_ids(&rows[1])], [&top[..10], &top[10..]]);

    for route in ["popular", "items/1/similar"] {
        let differs = |key: &str, user: usize| {
            let [plain, own] = [String::new(), format!("?user_id={user}")]
                .map(|query| get(key, &format!("{route}{query}")).expect(200));
            item_ids(&plain) != item_ids(&own)
        };
        assert!((1..=20).any(|user| differs(&shop, user)) && !(1..=20).any(|user| differs(&widget, user)), "{route}");
    }
}
