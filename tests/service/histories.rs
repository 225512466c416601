//! Who can learn a history from what a list leaves out.

use itertools::{Itertools, izip};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, REQUESTS, item_ids};

/// Random options of a list, of every kind that the role `read` may use.
fn options(random: &mut ChaCha8Rng, items: &[String]) -> Vec<(&'static str, Value)> {
    let all = [
        ("k", json!(random.random_range(1..300))),
        ("offset", json!(random.random_range(0..50))),
        ("exclude", json!(items.sample(random, 5).collect_vec())),
        ("allow", json!(items.sample(random, 60).collect_vec())),
        ("category", json!(["drama"])),
        ("pin", json!(items.sample(random, 40).collect_vec())),
        ("max_per_category", json!(random.random_range(1..20))),
        ("include_seen", json!(random.random_bool(0.5))),
    ];
    all.into_iter().filter(|_| random.random_bool(0.5)).collect()
}

fn as_query(options: &[(&str, Value)]) -> String {
    options.iter().map(|(name, value)| format!("{name}={}", value.to_string().replace(['[', ']', '"'], ""))).join("&")
}

/// The calls that ask for `user`'s vector, and for their lists with these options on every route.
fn calls(user: &str, options: &[(&str, Value)]) -> [(&'static str, String, String); 7] {
    let query = as_query(options);
    let body = |mut audience: Value| {
        options.iter().for_each(|(name, value)| audience[name] = value.clone());
        audience
    };
    let rows = [json!({"kind": "for_you"}), json!({"kind": "similar", "item_id": 1})].map(body);
    let body = |audience| body(audience).to_string();
    [
        ("GET", format!("/v1/users/{user}/recommendations?{query}"), String::new()),
        ("GET", format!("/v1/users/{user}/embedding"), String::new()),
        ("GET", format!("/v1/items/1/similar?{query}"), String::new()),
        ("GET", format!("/v1/items/1/similar?user_id={user}&{query}"), String::new()),
        ("POST", "/v1/pages".into(), json!({"user_id": user, "rows": rows}).to_string()),
        ("POST", "/v1/recommendations".into(), body(json!({"users": [user]}))),
        ("POST", "/v1/recommendations".into(), body(json!({"user_id": user, "history": [1, 2, 3]}))),
    ]
}

#[test]
fn a_change_of_the_history_that_keeps_the_vector_changes_no_byte_for_a_read_key() {
    // `mf` stores its vectors, so clicks do not move them.
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let setup = recuse.serve();
    setup.unlearn(&json!({"attribute": "gender", "users": ["1", "2"]}));
    let items = setup.items("nobody", "k=1000");
    let server = recuse.start("serve --admin-key admin --serve-key serve --read-key read");
    let mut random = ChaCha8Rng::seed_from_u64(5);

    let mut seen_by_serve_key = [0; 7];
    for round in 0..40 {
        let user = (1 + round % 4).to_string();
        let calls = calls(&user, &options(&mut random, &items));
        let answers = |key| calls.each_ref().map(|(method, path, body)| with_key(&server, key, method, path, body));
        assert!(answers("read").iter().all(|answer| answer.status == 200), "{calls:?}");
        let bytes = |key| answers(key).map(|answer| answer.body);
        let [read, served] = ["read", "serve"].map(bytes);

        let added = items.sample(&mut random, 12).collect_vec();
        let gone = items.choose(&mut random).unwrap();
        let click = |item| json!({"user_id": user, "item_id": item, "liked": round % 3 > 0});
        let clicks = json!({"interactions": added.iter().map(click).collect_vec()});
        with_key(&server, "serve", "POST", "/v1/interactions", &clicks.to_string()).expect(200);
        with_key(&server, "admin", "DELETE", &format!("/v1/users/{user}/interactions/{gone}"), "");

        assert_eq!(bytes("read"), read, "{calls:?}");
        izip!(&mut seen_by_serve_key, bytes("serve"), served)
            .for_each(|(count, now, before)| *count += usize::from(now != before));
    }
    // All but the vector, and the similar items of nobody in particular.
    assert_eq!(
        seen_by_serve_key.map(|count| count > 4),
        [true, false, false, true, true, true, true],
        "{seen_by_serve_key:?}"
    );

    for page in [json!({"at": "now", "rows": [{"kind": "for_you"}]}), json!({"rows": [{"kind": "because"}]})] {
        with_key(&server, "read", "POST", "/v1/pages", &page.to_string()).expect_problem(
            403,
            "forbidden",
            "the role `read`",
        );
    }
    for option in ["calibrate=0.5", "explain=true"] {
        let answer = with_key(&server, "read", "GET", &format!("/v1/users/1/recommendations?{option}"), "");
        answer.expect_problem(403, "forbidden", "the role `read`");
    }
}

/// A change of a history moves the popular list itself, so this holds it against that of someone without one.
#[test]
fn a_read_keys_popular_list_is_the_same_for_every_user() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let items = recuse.serve().items("nobody", "k=1000");
    let server = recuse.start("serve --no-jobs --admin-key admin --serve-key serve --read-key read");
    let mut random = ChaCha8Rng::seed_from_u64(7);

    let mut seen_by_serve_key = 0;
    for user in 1..=30 {
        let options = options(&mut random, &items);
        let mut row = json!({"kind": "trending"});
        options.iter().for_each(|(name, value)| row[name] = value.clone());
        let lists = |key, user: &str| {
            let page = json!({"user_id": user, "rows": [row]}).to_string();
            let route = format!("/v1/popular?user_id={user}&{}", as_query(&options));
            let alone = with_key(&server, key, "GET", &route, "").expect(200);
            [item_ids(&alone), item_ids(&with_key(&server, key, "POST", "/v1/pages", &page).expect(200)["rows"][0])]
        };
        assert_eq!(lists("read", &user.to_string()), lists("read", "nobody"), "{row}");
        seen_by_serve_key += usize::from(lists("serve", &user.to_string()) != lists("serve", "nobody"));
    }
    assert!(seen_by_serve_key > 10, "{seen_by_serve_key}");
}

#[test]
fn no_method_changes_which_items_can_be_listed() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let server = recuse.serve();
    let items = server.items("nobody", "k=1000");
    let mut random = ChaCha8Rng::seed_from_u64(6);
    server.interact("new", &items[..3]);
    let users = (1..=20).map(|user| user.to_string()).chain(["new".into()]);
    let whole_list = |user: String| {
        let mut options = options(&mut random, &items);
        options.retain(|(name, _)| !["k", "offset", "max_per_category"].contains(name));
        options.push(("k", json!(1000)));
        let [list, ..] = calls(&user, &options);
        list.1
    };
    let paths = users.map(whole_list).collect_vec();
    let lists = || paths.iter().map(|path| item_ids(&server.get(path).expect(200))).collect_vec();
    let as_sets =
        |lists: &[Vec<String>]| lists.iter().map(|list| list.iter().cloned().sorted().collect_vec()).collect_vec();

    let before = lists();
    for (method, params) in [("pau", json!({"steps": 20})), ("pau-paper", json!({"steps": 5})), ("dp", json!({}))] {
        let limits = json!({"min_ndcg_kept": 0});
        let request =
            server.unlearn(&json!({"attribute": "gender", "method": method, "params": params, "limits": limits}));
        let after = lists();
        assert_ne!(after, before, "{method} changes the order");
        assert_eq!(as_sets(&after), as_sets(&before), "{method}");
        server.withdraw(&request);
    }
}

#[test]
fn a_covered_users_popular_list_leaves_out_their_dislikes_unless_they_are_not_to_be_profiled() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.start("serve --no-jobs");
    let popular = server.items("nobody", "k=5");
    let dislike = json!({"user_id": "critic", "item_id": popular[0], "liked": false});
    server.post("/v1/interactions", &json!({"interactions": [dislike]})).expect(200);
    server.unlearn(&json!({"attribute": "gender"}));
    assert_eq!(server.items("critic", "k=4"), popular[1..]);

    assert!(!server.left_out("1").is_empty());
    server.post(REQUESTS, &json!({"attribute": "age", "users": ["1", "2"], "until_active": "popular"})).expect(202);
    for query in ["k=1000", "k=20&calibrate=0.5"] {
        let anyones = server.items("nobody", query);
        assert_eq!([server.items("1", query), server.items("2", query)], [anyones.clone(), anyones]);
    }
}
