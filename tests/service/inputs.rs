//! The made-up files in `tests/inputs`, each in a form that people really bring.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Deployment, Kind};

const BOTH_TABLES: &str = "import-model --user-vectors users.csv --item-vectors items.csv";
const U_AND_V: &str = "import-model --user-vectors u.csv --item-vectors v.csv";

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target)
        } else {
            _ = std::fs::copy(entry.path(), target).unwrap()
        }
    }
}

pub fn case(name: &str) -> Deployment {
    let recuse = Deployment::on(Kind::Sqlite);
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs").join(name), &recuse.path(""));
    recuse
}

/// The first rows of a table, as a dry run shows them.
fn rows(recuse: &Deployment, arguments: &str, table: usize) -> Value {
    recuse.json(&format!("import {arguments} --dry-run"))["tables"][table]["rows"].take()
}

fn counts(summary: &Value) -> [&Value; 3] {
    [&summary["interactions"], &summary["users"], &summary["items"]]
}

pub fn scores(recuse: &Deployment, user: &str) -> Value {
    let list = recuse.serve().list(user);
    list["items"].as_array().unwrap().iter().map(|item| json!([item["item_id"], item["score"]])).collect()
}

pub fn assert_mentions(said: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(said.contains(part), "{said} does not mention {part}"));
}

#[test]
fn float_ids() {
    let recuse = case("float-ids");
    assert_mentions(
        &recuse.run("import interactions.csv --users users.csv"),
        &["2 users", "2 ids are written like 501.0"],
    );
    assert_eq!(recuse.serve().items("501", ""), ["b"]);
}

#[test]
fn parquet_id_types() {
    let rows = rows(&case("parquet-id-types"), "interactions.parquet", 0);
    assert_eq!([&rows[0][0], &rows[0][1]], ["00000000-0000-4000-8000-000000000001", "11"]);
    assert_eq!([&rows[1][0], &rows[1][1]], ["00000000-0000-4000-8000-000000000002", "12"]);
}

#[test]
fn null_ids() {
    let recuse = case("null-ids");
    let summary = recuse.json("import interactions.csv");
    assert_eq!(counts(&summary), [1, 1, 1]);
    assert_eq!(summary["skipped_without_id"], 5);
    assert_eq!(counts(&recuse.json("import interactions.csv --keep-na")), [6, 5, 5]);
}

#[test]
fn empty_ids() {
    let recuse = case("empty-ids");
    let import = "import orders.csv --user-column CustomerID --item-column StockCode";
    assert_mentions(&recuse.refuse(import), &["line 3: the user id is empty", "--skip-empty-ids"]);
    let summary = recuse.json(&format!("{import} --skip-empty-ids"));
    assert_eq!(counts(&summary), [2, 2, 1]);
    assert_eq!(summary["skipped_without_id"], 2);
}

#[test]
fn compact_dates() {
    let rows = rows(&case("compact-dates"), "interactions.csv", 0);
    assert_eq!(
        [0, 1, 2].map(|row| &rows[row][3]),
        ["2024-01-31T00:00:00Z", "2024-02-01T09:30:00Z", "2020-01-01T00:00:00Z"]
    );
}

#[test]
fn day_first_dates() {
    let recuse = case("day-first-dates");
    assert_mentions(&recuse.refuse("import interactions.csv"), &["line 2", "--time-format"]);
    let rows = rows(&recuse, "interactions.csv --time-format %d-%m-%Y%t%H:%M", 0);
    assert_eq!([&rows[0][3], &rows[1][3]], ["2021-01-29T07:01:00Z", "2021-01-30T08:01:00Z"]);
}

#[test]
fn tsv_quotes() {
    let summary = case("tsv-quotes").json("import interactions.tsv --items items.tsv --dry-run");
    assert_eq!(summary["items"], 3);
    assert_eq!(summary["tables"][0]["rows"][0][1], r#""red" kite"#);
    assert_eq!(summary["tables"][1]["rows"][0][1], r#""Best" of the Year"#);
}

#[test]
fn comma_categories() {
    let recuse = case("comma-categories");
    assert_eq!(rows(&recuse, "interactions.csv --items items.csv", 1)[0], json!(["11", "One", "Drama | Crime"]));
    recuse.run("import interactions.csv --items items.csv");
    recuse.run(U_AND_V);
    let server = recuse.serve();
    assert_eq!(server.items("1", "category=Drama"), ["12", "13", "14"]);
    assert_eq!(server.items("1", "category=War"), ["12", "14"]);
}

#[test]
fn dislikes() {
    let recuse = case("dislikes");
    recuse.run("import interactions.csv --min-rating 1");
    recuse.run(U_AND_V);
    assert_eq!(recuse.serve().items("1", ""), ["14"]);
}

#[test]
fn re_rating() {
    let recuse = case("re-rating");
    assert_eq!(recuse.json("import interactions.csv --min-rating 4")["items"], 2);
    assert_eq!(recuse.serve().items("nobody", ""), ["b"]);
}

#[test]
fn event_types() {
    let recuse = case("event-types");
    assert_mentions(&recuse.run("import interactions.csv --dry-run"), &["--only event=VALUE"]);
    assert_mentions(&recuse.refuse("import interactions.csv --only event=buy"), &["no row has buy", "purchase"]);
    let summary = recuse.json("import interactions.csv --only event=purchase --dry-run");
    assert_eq!(counts(&summary), [1, 1, 1]);
    assert_eq!(summary["tables"][0]["rows"][0][1], "a");
    assert_eq!(summary["skipped_by_filter"], 2);
}

#[test]
fn header_message() {
    let said = case("header-message").refuse("import events.csv");
    assert_mentions(&said, &["no column `user_id`;", "timestamp, visitorid, event, itemid", "--user-column"]);
}

#[test]
fn items_own_columns() {
    let items = rows(&case("items-own-columns"), "plays.tsv --item-column artistID --items artists.tsv", 1);
    assert_eq!(items, json!([["7", "Band A", ""]]));
}

#[test]
fn jsonl_and_xlsx() {
    let recuse = case("jsonl-and-xlsx");
    assert_eq!(counts(&recuse.json("import interactions.jsonl")), [4, 4, 4]);
    assert_mentions(&recuse.refuse("import interactions.xlsx"), &["a workbook, which is not read"]);
}

#[test]
fn latin_1() {
    let recuse = case("latin-1");
    let import = "import interactions.csv --users users.csv";
    assert_mentions(&recuse.refuse(import), &["line 2: the text is not UTF-8", "--encoding"]);
    let shown = recuse.run(&format!("{import} --encoding latin-1 --dry-run"));
    assert!(shown.contains("Location") && !shown.contains("nster"), "{shown}");
    assert!(!recuse.dump().contains("münster"));
    recuse.run(&format!("{import} --encoding latin-1"));
    assert!(recuse.dump().contains("münster"));
}

#[test]
fn no_header() {
    let recuse = case("no-header");
    for flags in ["--user-column 1 --item-column 2", "--header user_id,item_id,,plays"] {
        assert_eq!(rows(&recuse, &format!("plays.tsv {flags}"), 0), json!([["u1", "a", "", ""], ["u2", "b", "", ""]]));
    }
}

#[test]
fn part_folder() {
    let recuse = case("part-folder");
    for path in ["interactions.parquet", "."] {
        assert_eq!(counts(&recuse.json(&format!("import {path}"))), [4, 4, 4]);
    }
}

#[test]
fn npz_biases() {
    let recuse = case("npz-biases-ignored");
    recuse.run("import interactions.csv");
    let said = recuse.run(
        "import-model --user-vectors model.npz --item-vectors model.npz --user-ids users.txt --item-ids items.txt",
    );
    assert_mentions(&said, &["biases too, which are added"]);
    assert_eq!(scores(&recuse, "1"), json!([["14", 6.0], ["12", 3.0], ["13", 2.0]]));
}

#[test]
fn vectors_in_other_forms() {
    for (name, ending, left_out) in [
        ("vectors-index-column", "csv", 0),
        ("vectors-spark-als", "parquet", 0),
        ("vectors-word2vec", "txt", 0),
        ("vectors-superset", "csv", 5),
    ] {
        let recuse = case(name);
        recuse.run("import interactions.csv");
        let outcome = recuse.json(&BOTH_TABLES.replace("csv", ending));
        assert_eq!(outcome["ids"]["users"]["unmatched"], left_out, "{name}");
        assert_eq!(scores(&recuse, "4"), json!([["12", 3.0], ["13", 1.0], ["11", 0.0]]), "{name}");
    }
}

#[test]
fn vectors_swapped() {
    let recuse = case("vectors-swapped");
    recuse.run("import interactions.csv");
    assert_eq!(recuse.json(BOTH_TABLES)["accuracy"]["hr_at_10"], 1.0);

    let swapped = "import-model --user-vectors items.csv --item-vectors users.csv";
    assert_mentions(&recuse.refuse(swapped), &["far under the popular list", "--force"]);
    let server = recuse.serve();
    assert_eq!(server.list("1")["model_version"], 1);
    recuse.run(&format!("{swapped} --force"));
    assert_eq!(server.list("1")["model_version"], 3);
}

#[test]
fn a_column_that_changes_a_rows_meaning_is_pointed_out_or_read() {
    let recuse = case("feedback-type-column");
    assert_mentions(
        &recuse.run("import feedback.jsonl"),
        &["every row counts, whatever its `FeedbackType`; `--only FeedbackType="],
    );
    assert_mentions(&recuse.run("import labels.inter"), &["every row counts, whatever its `label`; `--only label="]);

    recuse.write("own.csv", "user_id,item_id,liked\nann,x,TRUE\nann,y,false\n");
    recuse.run("import own.csv");
    let held = recuse.json("users disclose ann");
    assert_eq!([&held["interactions"][0]["liked"], &held["interactions"][1]["liked"]], [true, false]);
}

#[test]
fn nested_fields_go_by_dotted_names() {
    let found = rows(&case("nested-event-fields"), "events.jsonl --item-column properties.product_id", 0);
    assert_eq!([&found[0][1], &found[1][1]], ["S1", "S2"]);
}

#[test]
fn a_category_matches_the_paths_below_it() {
    let recuse = case("items-category-paths").small("train --model mf");
    recuse.run("import --items items.csv");
    let server = recuse.serve();
    assert_eq!(BTreeSet::from_iter(server.items("nobody", "category=clothing")), ["1".into(), "2".into()].into());
    assert_eq!(server.items("nobody", "category=Clothing%3ETees"), ["1"]);
    assert_eq!(server.get("/v1/items/3").expect(200)["categories"], json!(["Cups, mugs", "Sale"]));
}

#[test]
fn an_item_file_hides_items_and_brings_properties() {
    let recuse = case("items-hidden-column");
    let server = recuse.serve();
    for file in ["gorse.jsonl", "own.csv"] {
        server.interact("ann", &["1", "2"]);
        server.put("/v1/items/1", &json!({"hidden": false})).expect(200);
        recuse.run(&format!("import --items {file}"));
        assert_eq!(server.items("nobody", ""), ["2"], "{file}");
    }

    let long = "x".repeat(2001);
    let variants =
        format!("Handle;Title;In stock;Price;Code;Body;x;x\nhat;Hat;TRUE;19,90;007;{long};1;2\nhat;;false;21;;;;\n");
    recuse.write("variants.csv", variants);
    assert_mentions(
        &recuse.run("import --items variants.csv --items-id-column Handle"),
        &["another `Price`; the first value counts", "cells of `Body`"],
    );
    let hat = server.get("/v1/items/hat").expect(200);
    assert_eq!(
        [&hat["title"], &hat["properties"]],
        [&json!("Hat"), &json!({"In stock": true, "Price": 19.9, "Code": "007"})]
    );
}

#[test]
fn pandas_range_index_gives_the_ids() {
    let recuse = case("vectors-range-index");
    recuse.run("import interactions.csv");
    recuse.run("import-model --user-vectors users.parquet --item-vectors items.parquet");
    assert_eq!(scores(&recuse, "4"), json!([["12", 3.0], ["13", 1.0], ["11", 0.0]]));
}

#[test]
fn placeholders_are_no_users_and_marks_and_unicode_forms_make_no_second_one() {
    let recuse = Deployment::on(Kind::Sqlite);
    let ids =
        ["(not set)", "anonymous", "00000000-0000-0000-0000-000000000000", "Zo\u{eb}", "Zoe\u{308}", "'007", "007"];
    let lines: String = ids.iter().map(|id| format!("{id},a,\n")).collect();
    let mut bytes = format!("user_id,item_id,note\n{lines}007,b,").into_bytes();
    bytes.extend(b"caf\xe9\n");
    recuse.write("clicks.csv", bytes);
    let summary = recuse.json("import clicks.csv");
    assert_eq!([&summary["users"], &summary["skipped_without_id"]], [2, 3]);

    std::fs::create_dir_all(recuse.path("lake/.hoodie")).unwrap();
    recuse.write("lake/part-0.csv", "user_id,item_id\n1,a\n");
    assert_mentions(&recuse.refuse("import lake"), &["a Hudi table"]);
}

#[test]
fn vectors_named_like_ids() {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.write("items.csv", "ItemID,books,android,PAID,grid\ntea,0,1,0,0\njam,0,0,1,0\n");
    recuse.write("users.csv", "books,android,uid,PAID,grid\n0,2,ann,3,0\n");
    recuse.write("interactions.csv", "user_id,item_id\nbo,tea\nbo,jam\nann,other\n");
    recuse.run("import interactions.csv");
    recuse.run(BOTH_TABLES);
    assert_eq!(scores(&recuse, "ann"), json!([["jam", 3.0], ["tea", 2.0]]));
}
