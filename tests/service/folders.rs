//! Known data sets' folders, on made-up rows in their formats.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Deployment, Kind};

/// A header, then the rows of users 0 to 199.
fn table(header: &str, rows: impl Fn(usize) -> String) -> Vec<u8> {
    format!("{header}\n{}", (0..200).map(rows).collect::<String>()).into_bytes()
}

fn classes<'a>(summary: &'a Value, name: &str) -> &'a Value {
    &summary["attributes"].as_array().unwrap().iter().find(|attribute| attribute["name"] == name).unwrap()["classes"]
}

#[test]
fn kuaisar_counts_only_clicks() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut log = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let header = "user_id,item_id,playing_time,duration_ms,time,timestamp,forward,like,follow,search,click";
    let row = |user, item, click| format!("{user},{item},0,9,2023-05-22 10:00,1684720800000.0,0,0,0,0,{click}\n");
    log.write_all(&table(header, |user| row(user, user % 3, 1) + &row(user, 99, 0))).unwrap();
    recuse.write("rec_inter.csv.gz", log.finish().unwrap());
    recuse.write(
        "user_features.csv",
        table("user_id,onehot_feat1,onehot_feat2", |user| format!("{user},{},{}.0\n", user % 8, user % 2)),
    );

    let summary = recuse.json("import .");
    assert_eq!([&summary["interactions"], &summary["items"]], [200, 3]);
    assert_eq!(classes(&summary, "onehot_feat1").as_array().unwrap().len(), 8);
    assert_eq!(classes(&summary, "onehot_feat2"), &json!([{"name": "0", "users": 100}, {"name": "1", "users": 100}]));

    recuse.write("rec_inter.csv", "user_id,item_id,timestamp\n1,2,3\n");
    assert!(recuse.refuse("import .").contains("rec_inter.csv, line 1: there is no column `click`"));
}

#[test]
fn lfm_2b_takes_tracks_for_items_and_knows_its_unknowns() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut events = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    let listens = |user| format!("{user}\t{}\t7\t2013-11-23 14:22:38\n", user % 5).repeat(2);
    events.write_all(&table("user_id\ttrack_id\talbum_id\ttimestamp", listens)).unwrap();
    let packed = events.finish().unwrap();
    recuse.write("listening-events.tsv.bz2", &packed);
    let person = |user: usize| {
        format!("{user}\t\t{}\t{}\t2002-12-28 01:00:00\n", [20, 50, 20, -1][user % 4], ["m", "f", "n", "m"][user % 4])
    };
    recuse.write("users.tsv", table("user_id\tcountry\tage\tgender\tcreation_time", person));

    let summary = recuse.json("import .");
    assert_eq!([&summary["interactions"], &summary["new_interactions"], &summary["items"]], [400, 200, 5]);
    assert_eq!(classes(&summary, "gender"), &json!([{"name": "f", "users": 50}, {"name": "m", "users": 100}]));
    assert_eq!(
        classes(&summary, "age"),
        &json!([{"name": "46 and over", "users": 50}, {"name": "under 35", "users": 100}])
    );

    recuse.write("listening-events.tsv.bz2", &packed[..packed.len() - 9]);
    assert!(
        recuse.refuse("import .").contains("listening-events.tsv.bz2"),
        "a download that was cut short is no shorter data set"
    );
}
