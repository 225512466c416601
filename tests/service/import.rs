use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Deployment, Kind, present};

on_both_stores!(
    a_bad_file_is_refused_by_line_and_changes_nothing,
    importing_again_merges_and_ids_stay_opaque,
    ids_that_are_stored_keep_their_spelling,
    a_dry_run_counts_what_an_import_would_and_stores_nothing,
    an_import_keeps_the_bins_that_another_stored_meanwhile
);

const CLEAN: &str = "user_id,item_id,rating,timestamp\nann,tea,5,86400\nann,café,4,0\nbo,café,3,0\nbo,jam,1,0\n";

fn a_bad_file_is_refused_by_line_and_changes_nothing(recuse: Deployment) {
    recuse.write("good.csv", CLEAN);
    recuse.run("import good.csv");
    let server = recuse.serve();
    let before = [server.get("/v1/events").body, server.get("/v1/attributes").body, server.list("x").to_string()];
    let cases: [(&str, &[u8], &str); 17] = [
        (
            "good.csv --items bad.csv",
            b"\"item_id\"\t\"title\"\n1\t\"Heroes\n2\tb\n3\t12\" Mix\n",
            "line 2: a quotation mark opens here and takes in",
        ),
        ("bad.csv", b"", "bad.csv: the file is empty"),
        ("bad.csv", b"user_id,item_id\n", "bad.csv: the table has no rows"),
        ("bad.csv", b"1,2\n3,4\n", "bad.csv, line 1: there is no column `user_id` and no column `item_id`"),
        ("bad.csv", b"user_id,item_id,User ID\n", "line 1: the header has two columns"),
        ("bad.csv", b"user_id,item_id\r\n1,2\r\n\r\n3,\r\n", "bad.csv, line 4: the item id is empty"),
        ("bad.csv", b"user_id,item_id\n1,2\n1,2,3\n", "line 3: expected 2 cells, found 3"),
        ("bad.csv", b"user_id,item_id\n1,2\n1,caf\xe9\n", "line 3: the text is not UTF-8"),
        ("good.csv --users bad.csv", b"user_id,sex,age\n1,34\n", "line 2: expected 3 cells, found 2"),
        ("good.csv --users bad.csv", b"user_id,age\n", "bad.csv: the table has no rows"),
        ("bad.csv", b"user_id,item_id,rating\n1,2,good\n", "line 2: the rating \"good\" is not a number"),
        ("bad.csv", b"user_id,item_id,timestamp\n1,2,01/02/2024\n", "line 2: the timestamp \"01/02/2024\" is neither"),
        ("good.csv --items bad.csv", b"item_id,title\n1,a\n2,\"b\n3,c\n", "line 3: a quotation mark opens here"),
        (
            "good.csv --users bad.csv",
            b"user_id,faith\n1,secret\n1,other\n",
            "line 3: an earlier line gives this user another",
        ),
        ("good.csv --users bad.csv --bins age=30", b"user_id,age\n1,20\n2,secret\n", "line 3: `age` has bins"),
        ("good.csv --users bad.csv --bins aeg=30", b"user_id,age\n1,20\n", "names `aeg`, which no users table has"),
        (
            "good.csv --users bad.csv --attributes sex --bins age=30",
            b"user_id,sex,age\n1,f,20\n",
            "which --attributes leaves out",
        ),
    ];
    for (arguments, content, cause) in cases {
        recuse.write("bad.csv", content);
        let said = recuse.refuse(&format!("import {arguments}"));
        assert!(said.contains(cause) && !said.contains("secret"), "{said} does not mention {cause}");
    }
    assert!(recuse.refuse("import absent.csv").contains("absent.csv: No such file"));
    assert_eq!(
        [server.get("/v1/events").body, server.get("/v1/attributes").body, server.list("x").to_string()],
        before
    );
}

fn importing_again_merges_and_ids_stay_opaque(recuse: Deployment) {
    recuse.write("first.csv", "user_id,item_id\n007,b\n007,b\n7,a'); --\n7,10\nx/y,9\n");
    let counts = |line| {
        ["new_users", "new_items", "new_interactions"].map(|count| count.to_owned()).map({
            let summary = recuse.json(line);
            move |count| summary[count].as_u64().unwrap()
        })
    };
    assert_eq!(counts("import first.csv"), [3, 4, 4]);
    assert_eq!(counts("import first.csv"), [0, 0, 0]);
    let server = recuse.serve();
    let items = |user| {
        server.list(user)["items"].as_array().unwrap().iter().map(|one| one["item_id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(items("007"), ["10", "9", "a'); --"], "ties go by item id, and nothing is padded");
    assert_eq!(items("7"), ["9", "b"]);

    recuse.write("second.csv", "user_id,item_id\nx/y,b\n");
    assert_eq!(counts("import second.csv"), [0, 0, 1]);
    assert_eq!(items("x%2Fy"), ["10", "a'); --"]);
    assert_eq!(server.list("7")["items"][0], json!({"item_id": "b", "score": 0.6666667}));
}

#[test]
fn a_file_as_people_save_it_gives_the_same_model_as_a_clean_one() {
    let checksum = |content: &[u8]| {
        let recuse = Deployment::on(Kind::Sqlite);
        // The order of these two decides which item is withheld, and so the model.
        recuse.write("more.csv", "user_id,item_id,timestamp\nann,bun,10\nann,pie,20\n");
        recuse.write("table.csv", content);
        recuse.run("import table.csv");
        recuse.run("import more.csv");
        (present(&recuse.json("train --model mf")["checksum"]), recuse.serve().list("x"))
    };
    let clean = checksum(CLEAN.as_bytes());
    assert_ne!(checksum(CLEAN.replace("86400", "1").as_bytes()), clean);
    let spreadsheet = "\u{feff}Export, March\r\n\r\n;Timestamp;User ID;\"itemId\";Rating;\r\n0;1970-01-02; ann ;\"tea\";4,5;\r\n;;;;;\r\n\
                       1;1970-01-01 00:00;ann;café;4;\r\n2;0.0;bo;café;;\r\n3;0;bo;jam;1";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", CLEAN.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [spreadsheet.as_bytes(), &utf16, CLEAN.replace('\n', "\r").as_bytes(), CLEAN.repeat(2).as_bytes()] {
        assert_eq!(checksum(content), clean, "{}", String::from_utf8_lossy(content));
    }
}

fn ids_that_are_stored_keep_their_spelling(recuse: Deployment) {
    let server = recuse.serve();
    for user in ["501.0", "502.0"] {
        server.interact(user, &["11.0"]);
    }
    assert!(server.delete("/v1/users/502.0").status < 300);

    recuse.write("more.csv", "user_id,item_id\n501.0,11.0\n501.0,12.0\n502.0,12.0\n503.0,13.0\n");
    let summary = recuse.json("import more.csv");
    assert_eq!([&summary["new_users"], &summary["new_items"], &summary["skipped_deleted_users"]], [1, 2, 1]);
    assert!(summary["notes"].to_string().contains("2 ids are stored as the files write them"), "{summary}");
    assert_eq!(server.items("501.0", ""), ["13"]);
    assert_eq!(server.items("503", ""), ["11.0", "12"]);

    recuse.write("users.csv", "id,d0,d1\n501.0,1,0\n503.0,0,1\n");
    recuse.write("items.csv", "id,d0,d1\n11.0,1,0\n12.0,0,1\n13.0,1,1\n");
    let ids = &recuse.json("import-model --user-vectors users.csv --item-vectors items.csv")["ids"];
    assert_eq!([&ids["users"]["matched"], &ids["items"]["matched"]], [2, 3]);
}

#[test]
fn an_objection_covers_its_user_in_the_spelling_that_is_stored() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    server.interact("5001.0", &["1", "2"]);
    recuse.write("objections.csv", "user_id,attribute\n5001.0,gender\n7.0,gender\n");
    assert_eq!(recuse.json("objections sync objections.csv")["unknown_users"], 0);
    assert_eq!(["5001.0", "7"].map(|user| server.list(user)["erased"].to_string().contains("gender")), [true; 2]);
}

#[test]
fn a_sync_keeps_the_objection_of_a_deleted_user_in_the_spelling_that_was_stored() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    server.interact("5001.0", &["1", "2"]);
    recuse.write("objections.csv", "user_id,attribute\n5001.0,gender\n");
    recuse.run("objections sync objections.csv");
    server.delete("/v1/users/5001.0").expect(200);

    let again = recuse.json("objections sync objections.csv --force");
    assert_eq!([&again["added"], &again["removed"], &again["unchanged"]], [0, 0, 1]);
}

fn a_dry_run_counts_what_an_import_would_and_stores_nothing(recuse: Deployment) {
    recuse.write("good.csv", CLEAN);
    recuse.write("users.csv", "user_id,faith\nann,secret\nbo,secret\n");
    let import = "import good.csv --users users.csv";
    let shown = recuse.run(&format!("{import} --dry-run"));
    assert!(shown.contains("1970-01-02T00:00:00Z") && shown.contains("faith") && !shown.contains("secret"), "{shown}");

    let mut foreseen = recuse.json(&format!("{import} --dry-run"));
    assert_eq!(foreseen["tables"][0]["columns"][3], json!({"name": "timestamp", "read_as": "time"}));
    assert_eq!(recuse.serve().get("/v1/events").body.matches("data_imported").count(), 0);
    foreseen["tables"] = json!([]);
    assert_eq!(recuse.json(import), foreseen);
}

fn an_import_keeps_the_bins_that_another_stored_meanwhile(recuse: Deployment) {
    let rows: String = (0..200).map(|user| format!("{user},{user},{user}\n")).collect();
    let users = format!("user_id,age,height\n{rows}");
    recuse.write("users.csv", &users);
    recuse.write("clicks.csv", users.replace("age", "item_id"));
    recuse.run("import clicks.csv --users users.csv");

    assert!(Command::new("mkfifo").arg(recuse.path("pipe")).status().unwrap().success());
    let mut slow = recuse.command("import --users pipe --bins age=100").stdout(Stdio::null()).spawn().unwrap();
    // The pipe opens once that import has read the stored bins, and turns to its file.
    let mut pipe = std::fs::File::options().write(true).open(recuse.path("pipe")).unwrap();
    recuse.run("import --users users.csv --bins height=100");
    pipe.write_all(users.as_bytes()).unwrap();
    drop(pipe);
    assert!(slow.wait().unwrap().success());

    let attributes = &recuse.json("import --users users.csv")["attributes"];
    assert_eq!([0, 1].map(|place| &attributes[place]["classes"][0]["name"]), ["100 and over"; 2]);
}

#[test]
fn ids_that_match_little_of_another_tables_are_pointed_out() {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.write("interactions.csv", "user_id,item_id\n007,0195\n008,0196\n");
    recuse.write("users.csv", "user_id,age\n7,30\n");
    recuse.write("items.csv", "item_id,title\n195,A\n");
    let said = recuse.run("import .");
    assert!(said.contains(r#"1 users have no interactions, such as "7""#), "{said}");
    assert!(said.contains(r#"such as "0195", and 1 of its items have no interactions, such as "195""#), "{said}");

    assert!(!recuse.run("import .").contains("new to the database"));
    recuse.write("more.csv", "user_id,item_id\n8,196\n");
    assert_eq!(recuse.run("import more.csv").matches("new to the database").count(), 2);
}
