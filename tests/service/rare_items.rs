//! Items that few people or none have had, in similar lists and in users' lists.

use itertools::Itertools;
use serde_json::json;

use crate::inputs::case;
use crate::support::{Deployment, Kind, Server, item_ids};

/// Adds 40 items to the 240, each with the categories of a learnt one.
fn add_new_items(server: &Server) {
    let learnt = server.get("/v1/items?limit=40").expect(200);
    let twin = |(number, item): (usize, &serde_json::Value)| json!({"item_id": format!("new-{number}"), "categories": item["categories"]});
    let items = learnt["items"].as_array().unwrap().iter().enumerate().map(twin).collect_vec();
    server.post("/v1/items", &json!({"items": items})).expect(200);
}

fn share_of_new(lists: impl Iterator<Item = Vec<String>>) -> f64 {
    let listed = lists.flatten().collect_vec();
    listed.iter().filter(|item| item.starts_with("new-")).count() as f64 / listed.len() as f64
}

#[test]
fn items_that_are_placed_by_their_categories_crowd_no_learnt_one_out() {
    for recuse in [Deployment::on(Kind::Sqlite).following(), Deployment::on(Kind::Sqlite).trained()] {
        let server = recuse.serve();
        add_new_items(&server);
        assert_eq!(server.items("1", "k=1000").iter().filter(|item| item.starts_with("new-")).count(), 40);

        let of_users = share_of_new((1..=100).map(|user| server.items(&user.to_string(), "")));
        assert!(of_users <= 40.0 / 280.0, "{of_users}");
        let similar = |item: &str| item_ids(&server.get(&format!("/v1/items/{item}/similar")).expect(200));
        let of_items = share_of_new((1..=40).map(|item| similar(&item.to_string())));
        assert!(of_items < 0.02, "{of_items}");
        assert_eq!(similar("new-0").len(), 10);
    }
}

#[test]
fn an_item_of_one_user_is_no_close_neighbour_of_that_users_other_items() {
    let recuse = Deployment::on(Kind::Sqlite);
    let of_fans = itertools::iproduct!(0..200, 0..12).filter(|(user, step)| (user / 4 + step) % 3 > 0);
    let of_fans = of_fans.map(|(user, step)| format!("{user},{}-{step}\n", user % 4));
    let rare = (0..200).map(|user| format!("{user},rare-{user}\n"));
    recuse.write("clicks.csv", format!("user_id,item_id\n{}", of_fans.chain(rare).collect::<String>()));
    recuse.run("import clicks.csv");
    recuse.run("train");
    let similar = item_ids(&recuse.serve().get("/v1/items/0-0/similar?k=5").expect(200));
    assert!(similar.iter().all(|item| item.starts_with("0-")), "{similar:?}");
}

#[test]
fn items_that_nobody_has_follow_the_others_in_the_popular_list() {
    let recuse = case("new-items-missing-from-popular");
    recuse.run("import interactions.csv --items items.csv");
    recuse.run("train");
    let server = recuse.serve();
    server.post("/v1/items", &serde_json::from_str(&recuse.read("new.json")).unwrap()).expect(200);
    server.set_profiling("u1", false);
    for (user, query) in itertools::iproduct!(["stranger", "u0", "u1"], ["category=Gifts", "allow=gift"]) {
        assert_eq!(server.items(user, query), ["gift"], "{user}, {query}");
    }
    assert_eq!(server.items("stranger", "k=100").last().unwrap(), "gift");
    assert_eq!(item_ids(&server.get("/v1/popular?category=Gifts").expect(200)), ["gift"]);
}
