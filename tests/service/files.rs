//! The forms that interactions come in, beyond the plain CSV file. Parquet is tested with its usual writer, in `tests/outside`.

use std::io::{Cursor, Write};

use recuse_core::dataset::{UserKey, is_audit_user};
use serde_json::Value;

use crate::support::{Deployment, Kind, present};

pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Reviewer, product, rating and time. The times lie on both sides of 2038, where 32 bits end.
const ROWS: [[&str; 4]; 7] = [
    ["A1ZQZ8RJS1XVTX", "B00004S1C5", "5.0", "4102444800"],
    ["A1ZQZ8RJS1XVTX", "0657745316", "4.0", "1381449600"],
    ["A1ZQZ8RJS1XVTX", "B00004S1C6", "1.0", "2147483648"],
    ["A1ZQZ8RJS1XVTX", "B00004S1C7", "4.0", "2147483647"],
    ["A1ZQZ8RJS1XVTX", "B00004S1C5", "5.0", "1000000000"],
    ["AVZ9JLZIKTRCK", "0657745316", "2.0", "1381449600"],
    ["AVZ9JLZIKTRCK", "B00004S1C7", "5.0", "1381449600"],
];

fn table(header: &str, order: [usize; 4], separator: &str) -> Vec<u8> {
    let rows = ROWS.map(|row| order.map(|column| row[column]).join(separator) + "\n");
    (header.to_owned() + &rows.concat()).into()
}

fn imported(files: &[(&str, Vec<u8>)], arguments: &str) -> (Deployment, Value) {
    let recuse = Deployment::on(Kind::Sqlite);
    files.iter().for_each(|(name, content)| recuse.write(name, content));
    let summary = recuse.json(&format!("import {arguments}"));
    (recuse, summary)
}

#[test]
fn every_form_of_one_table_gives_the_same_model() {
    let (plain, straight) = (table("user_id,item_id,rating,timestamp\n", [0, 1, 2, 3], ","), [0, 1, 2, 3]);
    let atomic = table("user_id:token\titem_id:token\trating:float\ttimestamp:float\n", straight, "\t");
    let model = |name: &str, content: Vec<u8>, flags: &str| {
        present(&imported(&[(name, content)], &format!("{name} {flags}")).0.json("train --model mf")["checksum"])
    };
    let clean = model("a.csv", plain.clone(), "");
    for (name, content, flags) in [
        ("ratings_Grocery.csv", table("", straight, ","), ""),
        ("Grocery.csv", table("", [1, 0, 2, 3], ","), ""),
        ("a.inter", atomic.clone(), ""),
        ("a.ZIP", zipped(&[("a.csv", &plain), ("__MACOSX/._a.csv", b"junk")]), ""),
        ("b.zip", zipped(&[("set/README", b"About"), ("set/set.inter", &atomic)]), ""),
        (
            "a.tsv",
            table("At\tSKU\tStars\tCustomer No\n", [3, 1, 2, 0], "\t"),
            "--user-column customer_no --item-column sku --time-column at",
        ),
    ] {
        assert_eq!(model(name, content, flags), clean, "{name}");
    }
}

#[test]
fn a_repeated_pair_and_a_time_past_2038_make_the_newest_item_the_test_item_and_nothing_else() {
    // Only audit users are tested, so others take the keys before the first of those.
    let others = (0..).take_while(|&key| !is_audit_user(UserKey(key))).map(|key| format!("{key},B00004S1C6\n"));
    let others = format!("user_id,item_id\n{}", others.collect::<String>());
    let (recuse, _) = imported(&[("others.csv", others.into()), ("a.csv", table("", [0, 1, 2, 3], ","))], "others.csv");
    let summary = recuse.json("import a.csv");
    assert_eq!([&summary["interactions"], &summary["new_interactions"], &summary["merged_interactions"]], [7, 7, 0]);
    // Only if B00004S1C5 is the test item, and is not also trained on, can the popular list not find it.

    let report = recuse.json("train --model mf");
    assert_eq!((&report["test_users"], &report["most_popular"]["hr_at_10"]), (&1.into(), &0.0.into()));
    recuse.write("more.csv", "user_id,item_id\nother,B00004S1C5\n");
    recuse.run("import more.csv");
    assert_eq!(recuse.json("train --model mf")["most_popular"]["hr_at_10"], 1.0);
}

#[test]
fn a_rating_threshold_is_applied_and_reported_or_else_refused() {
    let (recuse, summary) = imported(
        &[("a.csv", table("user,item,stars,time\n", [0, 1, 2, 3], ","))],
        "a.csv --rating-column stars --min-rating 4",
    );
    assert_eq!([&summary["skipped_low_ratings"], &summary["new_interactions"], &summary["items"]], [2, 7, 4]);
    assert!(recuse.refuse("import a.csv --min-rating 4").contains("needs a `rating` column"));
    assert!(recuse.refuse("import a.csv --time-column when").contains("there is no column `when`"));
}

#[test]
fn the_lastfm_user_groups_take_artists_for_items_and_groups_for_labels() {
    let events: String = (0..150)
        .flat_map(|user| (0..3).map(move |track| format!("{user}\t{}\t8\t{track}\t1370977938\n", user % 7)))
        .collect();
    let group = |first: usize| {
        (first..first + 50)
            .fold("user_id,M_global_R_APC\n".to_owned(), |text, user| format!("{text}{user},0.1\n"))
            .into()
    };
    let files = [
        ("user_events.txt", events.into()),
        ("low_main_users.txt", group(0)),
        ("medium_main_users.txt", group(50)),
        ("high_main_users.txt", group(100)),
    ];
    let (_, summary) = imported(&files, ".");
    assert_eq!([&summary["users"], &summary["items"], &summary["new_interactions"]], [150, 7, 150]);
    assert_eq!(summary["attributes"][0]["classes"][1], serde_json::json!({"name": "low", "users": 50}));
}

#[test]
fn importing_a_file_without_times_again_leaves_later_interactions_the_newest() {
    let (recuse, _) = imported(&[("old.csv", "user_id,item_id\nann,a\nann,b\nann,c\nbo,d\n".into())], "old.csv");
    recuse.serve().interact("ann", &["d"]);
    let before = present(&recuse.json("train --model mf")["checksum"]);
    recuse.run("import old.csv");
    assert_eq!(recuse.json("train --model mf")["checksum"], before);
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn a_file_that_unpacks_without_end_is_refused() {
        let mut part = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        part.write_all(&[b"user_id,item_id\n".as_slice(), &vec![b'\n'; 4 << 20]].concat()).unwrap();
        let recuse = Deployment::on(Kind::Sqlite);
        recuse.write("a.csv.gz", part.finish().unwrap().repeat(70));
        assert!(recuse.refuse("import a.csv.gz").contains("unpacks to over 256 MiB"));

        let mut archive = zipped(&[("a.csv", b"user_id,item_id\n1,2\n")]);
        let directory = archive.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
        archive[directory + 24..][..4].copy_from_slice(&(1u32 << 31).to_le_bytes());
        recuse.write("a.zip", archive);
        assert!(recuse.refuse("import a.zip").contains("unpacks to over 256 MiB"));
    }
}
