//! Lists with `at`, the trend for newcomers, and what `recency` reads besides the items.

use std::collections::HashMap;
use std::sync::OnceLock;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, Server, drop_audit_labels, item_ids, number};

const DAY: usize = 86_400;
const START: usize = 1_600_000_000;
const DAYS: usize = 60;
const END: usize = START + DAYS * DAY;
const USERS: usize = 500;
const SERIES: usize = 12;
const EPISODES: usize = 12;

fn episode(series: usize, number: usize) -> String {
    format!("s{series}-e{}", number % EPISODES)
}

/// A video site. A visit starts with the week's news, and goes on with episodes of one series in their order. Now and then
/// someone dislikes an episode of a series that they never watch.
fn site() -> Deployment {
    static ORIGINAL: OnceLock<Deployment> = OnceLock::new();
    let fill = || {
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        let mut rows = vec!["user_id,item_id,timestamp,liked".to_owned()];
        for user in 0..USERS {
            // The early weeks had more visits, so what is popular over all time is old news.
            let weeks = (0..DAYS.div_ceil(7)).filter(|&week| random.random_range(0..20) > 9 + week).collect_vec();
            for week in weeks {
                let time = START + (7 * week + random.random_range(0..7)).min(DAYS - 1) * DAY + user;
                let series = 2 * random.random_range(0..SERIES / 2) + user % 2;
                let first = random.random_range(0..EPISODES);
                rows.push(format!("{user},news-{week},{time},true"));
                rows.push(format!("{user},{},{},false", episode(series ^ 1, first), time + 30));
                rows.extend(
                    (1..=4).map(|step| format!("{user},{},{},true", episode(series, first + step), time + 60 * step)),
                );
            }
        }
        let labels = (0..USERS).map(|user| format!("{user},{}\n", ["f", "m"][user % 2]));

        let recuse = Deployment::on(Kind::Sqlite);
        recuse.write("interactions.csv", rows.join("\n"));
        recuse.write("users.csv", format!("user_id,gender\n{}", labels.collect::<String>()));
        drop_audit_labels(&recuse.path("users.csv"));
        recuse.run("import interactions.csv --users users.csv");
        let said = recuse.run("train");
        assert!(said.contains("It chose `recency`") && said.contains("trending"), "{said}");
        recuse
    };
    ORIGINAL.get_or_init(fill).copy()
}

const NEWEST_NEWS: &str = "news-8";

fn send(server: &Server, user: &str, items: impl IntoIterator<Item = String>, from: usize, liked: bool) {
    let event = |(step, item)| json!({"user_id": user, "item_id": item, "timestamp": from + 60 * step, "liked": liked});
    server
        .post("/v1/interactions", &json!({"interactions": items.into_iter().enumerate().map(event).collect_vec()}))
        .expect(200);
}

fn scores(server: &Server, user: &str, query: &str) -> HashMap<String, f64> {
    let list = server.get(&format!("/v1/users/{user}/recommendations?k=1000&include_seen=true&{query}")).expect(200);
    let scores = list["items"].as_array().unwrap().iter().map(|one| number(&one["score"]));
    item_ids(&list).into_iter().zip(scores).collect()
}

fn fit_for(server: &Server, visit: &str) -> Value {
    let model = server.get("/v1/models/1").expect(200);
    model["visits"].as_array().unwrap().iter().find(|fit| fit["visit"] == visit).unwrap().clone()
}

#[test]
fn a_return_starts_with_the_trend_and_a_session_goes_on_with_the_model() {
    let recuse = site();
    let server = recuse.serve();
    let [first, on_return, in_session] = ["first", "return", "session"].map(|visit| fit_for(&server, visit));
    assert!(number(&first["hit_rate"]) > 0.7 && number(&on_return["hit_rate"]) > 0.6, "{first} {on_return}");
    assert!(number(&in_session["hit_rate"]) > 2.0 * number(&in_session["trending_hit_rate"]), "{in_session}");
    assert!(number(&in_session["weights"]["model"]) > number(&on_return["weights"]["model"]));

    let last_click = END - DAY + 60;
    send(&server, "ann", [episode(3, 4), episode(3, 5)], last_click - 60, true);
    let best = |query: String| server.items("ann", &query).remove(0);
    assert_eq!(best(String::new()), episode(3, 6));
    assert_eq!(best(format!("at={}", last_click + 4 * 3600)), episode(3, 6));
    for later in [(last_click + 4 * 3600 + 1).to_string(), "2021-01-01T09:30:00Z".into(), "now".into()] {
        assert_eq!(best(format!("at={later}")), NEWEST_NEWS, "{later}");
    }
    server.get("/v1/users/ann/recommendations?at=soon").expect_problem(400, "invalid_parameter", "expected `now`");

    // Each user of a batch has their own kind of visit.
    let at = last_click + 60;
    let batch = server.post("/v1/recommendations", &json!({"users": ["0", "ann", "nobody"], "at": at})).expect(200);
    let alone = ["0", "ann", "nobody"].map(|user| server.items(user, &format!("at={at}")));
    assert_eq!(batch["results"].as_array().unwrap().iter().map(item_ids).collect_vec(), alone);
}

#[test]
fn newcomers_and_people_without_profiling_get_the_fitted_trend_whatever_the_time() {
    let recuse = site();
    let server = recuse.serve();
    let newcomers = server.items("nobody", "k=1000");
    assert_eq!(newcomers[0], NEWEST_NEWS);
    assert_eq!(item_ids(&server.get("/v1/popular?k=1").expect(200)), ["news-0"]);
    assert_eq!(item_ids(&server.get("/v1/popular?k=1000&at=now").expect(200)), newcomers);

    send(&server, "ann", [episode(3, 4)], END - DAY, true);
    server.set_profiling("ann", false);
    server.tally();
    for query in ["", &format!("at={}", END - DAY), "at=now"] {
        assert_eq!(server.items("ann", query), server.items("nobody", ""), "{query}");
    }

    // The trend follows the tallies, also for an item that has no vector.
    (0..15).for_each(|user| send(&server, &format!("early-{user}"), ["breaking".into()], END + 30 * DAY, true));
    server.tally();
    assert_eq!(server.items("nobody", "")[0], "breaking");
    assert!(server.items("0", "at=now").contains(&"breaking".into()));
    assert!(!server.items("0", "k=1000").contains(&"breaking".into()));
}

#[test]
fn a_list_with_a_time_blends_the_erased_scores_exactly_and_a_withdrawal_restores_it() {
    let recuse = site();
    let server = recuse.serve();
    let with_time = || server.get("/v1/users/1/recommendations?at=now").body;
    let original = with_time();
    let request = server
        .unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["1"], "limits": {"min_ndcg_kept": 0}}));
    assert_ne!(with_time(), original);

    // Less the model's part, the scores of a covered and an uncovered user differ only by their centring.
    let weight = number(&fit_for(&server, "return")["weights"]["model"]);
    assert!(weight > 0.0);
    let trend_part = |user| {
        let plain = scores(&server, user, "");
        let less_model = |(item, score): (String, f64)| (score - weight * plain[&item], item);
        scores(&server, user, "at=now")
            .into_iter()
            .map(less_model)
            .map(|(part, item)| (item, part))
            .collect::<HashMap<_, _>>()
    };
    let [covered, uncovered] = ["1", "2"].map(trend_part);
    let (least, most) = covered.iter().map(|(item, part)| part - uncovered[item]).minmax().into_option().unwrap();
    assert!(covered.len() > SERIES * EPISODES && most - least < 1e-3, "{least} to {most}");
    assert_eq!(server.items("1", "at=now"), server.items("1", "at=now&k=1000")[..10]);

    server.withdraw(&request);
    assert_eq!(with_time(), original);
}

#[test]
fn the_time_of_a_visit_is_closed_to_keys_that_must_not_learn_the_history() {
    let recuse = site();
    let [read, widget, serve] = ["read --role read", "widget --role serve --max-depth 10", "shop --role serve"]
        .map(|key| recuse.run(&format!("keys create {key}")));
    let server = recuse.serve();
    let calls = [
        ("GET", "/v1/users/1/recommendations?at=now", ""),
        ("POST", "/v1/recommendations", r#"{"users": ["1"], "at": "now"}"#),
    ];
    for (method, path, body) in calls {
        with_key(&server, &read, method, path, body).expect_problem(403, "forbidden", "`at`");
        with_key(&server, &widget, method, path, body).expect_problem(403, "forbidden", "`at`");
        with_key(&server, &serve, method, path, body).expect(200);
    }
}

#[test]
fn dislikes_of_a_series_push_its_other_episodes_down() {
    let recuse = site();
    let server = recuse.serve();
    let places_lost = |series: usize| {
        let user = format!("tired-of-{series}");
        let episodes_from = |first| (first..10).step_by(2).map(move |number| episode(series, number));
        let others = episodes_from(1).collect_vec();
        let mean_rank = || {
            let list = server.items(&user, "k=1000&include_seen=true");
            list.iter().positions(|item| others.contains(item)).sum::<usize>() / others.len()
        };
        send(&server, &user, [NEWEST_NEWS.into(), episode(series, 10), episode(series, 11)], END - DAY, true);
        let before = mean_rank();
        send(&server, &user, episodes_from(0), END - DAY + 600, false);
        mean_rank().saturating_sub(before)
    };
    let lost = (0..SERIES).map(places_lost).collect_vec();
    assert!(lost.iter().all(|&places| places > 0) && lost.iter().sum::<usize>() > SERIES * 2 * EPISODES, "{lost:?}");
}

#[test]
fn a_history_may_begin_where_none_in_the_training_data_does() {
    let recuse = site();
    let server = recuse.serve();
    let gets_the_next_episode = |&(series, first): &(usize, usize)| {
        let user = format!("linked-to-{}", episode(series, first));
        send(&server, &user, [episode(series, first), episode(series, first + 1)], END - DAY, true);
        server.items(&user, "k=1") == [episode(series, first + 2)]
    };
    let hits = (0..SERIES).cartesian_product([1, 4, 8]).filter(gets_the_next_episode).count();
    assert!(hits >= 34, "{hits} of 36");
}

#[test]
fn a_vector_outlasts_any_number_of_dislikes_and_follows_a_disliked_item_that_is_placed_later() {
    let recuse = site();
    let server = recuse.serve();
    send(&server, "ann", [episode(2, 0)], END - 2 * DAY, true);
    send(&server, "ann", (0..1100).map(|number| format!("trailer-{number}")), END - DAY, false);
    server.tally();
    let before = server.vector("ann");

    server.put("/v1/items/trailer-1099", &json!({"vector": server.vector("0")})).expect(200);
    assert_ne!(server.vector("ann"), before);
    assert_eq!(server.bytes("ann"), recuse.serve().bytes("ann"));
}

#[test]
fn with_a_time_a_new_item_is_scored_on_the_scale_of_the_trained_ones() {
    let recuse = site();
    let server = recuse.serve();
    let place = |item: &str, like: &str| {
        server.put(&format!("/v1/items/{item}"), &json!({"vector": server.vector(like)})).expect(200);
        scores(&server, "0", "at=now")["first"]
    };
    assert!((place("first", "0") - place("second", "1")).abs() < 1e-4);
}

#[test]
fn the_gaps_between_events_count_in_the_vector() {
    let recuse = site();
    let server = recuse.serve();
    for (user, gap) in [("ann", 60), ("bo", 60), ("cy", 7 * DAY)] {
        send(&server, user, [episode(2, 0)], END - gap, true);
        send(&server, user, [episode(2, 1)], END, true);
    }
    assert_eq!(server.vector("ann"), server.vector("bo"));
    assert_ne!(server.vector("ann"), server.vector("cy"));
}

#[test]
fn a_training_on_a_sample_serves_everyone_and_keeps_its_size() {
    let recuse = site();
    let server = recuse.serve();
    let job = server.post("/v1/models?wait=200", &json!({"max_interactions": 3000})).expect(201);
    assert_eq!(job["status"], "succeeded", "{job}");
    let model = server.get("/v1/models/2").expect(200);
    let sentence = model["choices"].as_array().unwrap().last().unwrap().as_str().unwrap();
    let counts = sentence.split(' ').filter_map(|word| word.parse::<usize>().ok()).collect_vec();
    assert!(counts[0] < USERS / 2 && (3000..3050).contains(&counts[1]), "{sentence}");

    let with_history =
        (0..USERS).step_by(10).filter(|user| server.get(&format!("/v1/users/{user}/embedding")).status == 200);
    assert!(with_history.count() > USERS / 10 * 9 / 10);
    let stored = json!({"model": "mf", "max_interactions": 3000});
    server.post("/v1/models", &stored).expect_problem(422, "invalid_field", "stores a vector for each user");
}
