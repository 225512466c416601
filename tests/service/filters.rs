//! What a caller can ask of a list, on every path that makes one.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, item_ids, present};

on_both_stores!(filters_apply_before_the_top_is_taken_on_every_path);

/// Generated item n is in the category `Comedy` if n is 3, 15, 27 ...
fn is_comedy(id: &str) -> bool {
    id.parse::<usize>().unwrap() % 12 == 3
}

fn session(server: &Server, mut body: Value) -> Value {
    body["history"] = json!(["1", "13", "25", "unknown", 25]);
    server.post("/v1/recommendations", &body).expect(200)["results"][0].take()
}

fn filters_apply_before_the_top_is_taken_on_every_path(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.serve();
    for path in ["users/1/recommendations", "users/nobody/recommendations", "items/1/similar"] {
        let get = |query: &str| item_ids(&server.get(&format!("/v1/{path}?{query}")).expect(200));
        let all = get("k=1000");
        assert_eq!(
            get(&format!("k=3&exclude={},{}&exclude={}&exclude=unknown", all[0], all[2], all[3])),
            [1, 4, 5].map(|rank| &*all[rank])
        );
        assert_eq!(
            get(&format!("allow={}&allow={},unknown", all[90], all[70])),
            [&*all[70], &all[90]],
            "nothing is padded"
        );
        assert!(get("allow=").is_empty() && get("category=Opera").is_empty());
        assert_eq!(get("category=comedy&k=8"), all.iter().filter(|id| is_comedy(id)).take(8).cloned().collect_vec());
        assert_eq!(get("k=5&offset=7"), all[7..12]);

        server.put(&format!("/v1/items/{}", all[0]), &json!({"hidden": true})).expect(200);
        assert_eq!(get("k=1000"), all[1..]);
        assert!(get(&format!("allow={}", all[0])).is_empty());
        assert!(!item_ids(&session(&server, json!({"k": 1000, "include_seen": true}))).contains(&all[0]));
        let item = server.put(&format!("/v1/items/{}", all[0]), &json!({"hidden": false})).expect(200);
        assert!(item["title"].as_str().unwrap().starts_with("Generated"), "what is left out stays");
        assert_eq!(get("k=1000"), all);
    }
    assert!(server.items("1", "k=1000").len() < 230 && server.items("1", "k=1000&include_seen=true").len() == 240);

    server.put("/v1/items/5", &json!({"title": "<b>Aïda</b>", "categories": ["Opera"]})).expect(200);
    let found = &server.get("/v1/users/1/recommendations?category=OPERA&include_seen=true").expect(200)["items"];
    assert_eq!((&found[0]["title"], found.get(1)), (&json!("<b>Aïda</b>"), None));
}

#[test]
fn pages_never_overlap_or_skip_whatever_changes_between_them() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    let (all, mut cursor, mut shown) = (server.items("1", "k=1000"), String::new(), Vec::new());
    for number in 0.. {
        let page = server.get(&format!("/v1/users/1/recommendations?k=30{cursor}")).expect(200);
        shown.extend(item_ids(&page));
        let Some(next) = page["next_cursor"].as_str() else { break };
        cursor = format!("&cursor={next}");
        match number {
            1 => {
                assert_eq!(shown, all[..60]);
                server.interact("1", &shown[..5]);
            }
            2 => drop(server.unlearn(&json!({"attribute": "gender", "method": "leace"}))),
            _ => {}
        }
    }
    assert_ne!(shown, all, "the erasure changed the order");
    assert_eq!(shown.iter().sorted().collect_vec(), all.iter().sorted().collect_vec());
}

#[test]
fn a_batch_gives_each_user_their_own_answer_and_a_session_is_erased_like_a_user() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    let open = session(&server, json!({}));
    assert!(open["source"] == "model" && open["user_id"].is_null() && !item_ids(&open).contains(&"13".into()));
    // Items 1, 13 and 25 are of one genre.
    assert!(item_ids(&open).iter().filter(|id| id.parse::<usize>().unwrap() % 12 == 1).count() >= 6, "{open}");

    server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["2", "40"]}));
    let users = (1..=70).map(|user| if user % 9 == 0 { "nobody".into() } else { user.to_string() }).collect_vec();
    let batch = server.post("/v1/recommendations", &json!({"users": users})).expect(200);
    assert_eq!(batch["results"], users.iter().map(|user| server.list(user)).collect::<Value>());
    assert_eq!(session(&server, json!({})), open);
    assert_eq!(session(&server, json!({"user_id": "2"}))["erased"][0]["attribute"], "gender");
    assert_eq!(session(&server, json!({"allow": []}))["items"], json!([]));

    let everyone = server.unlearn(&json!({"attribute": "gender"}));
    let erased = session(&server, json!({}));
    assert!(erased["erased"][0]["attribute"] == "gender" && present(&erased["items"]) != open["items"]);
    server.withdraw(&everyone);
    assert_eq!(session(&server, json!({})), open);
}
