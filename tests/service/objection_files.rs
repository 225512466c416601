//! Files of objections as people have them.

use serde_json::{Value, json};

use crate::inputs::{assert_mentions, case};
use crate::support::{Answer, Deployment, Server};

fn with_model(name: &str) -> Deployment {
    case(name).small("train --model mf --dimensions 4")
}

fn changed_users(synced: &Value) -> Vec<&Value> {
    synced["changes"].as_array().unwrap().iter().map(|change| &change["user_id"]).collect()
}

fn upload(server: &Server, query: &str, content_type: &str, bytes: &[u8]) -> Answer {
    server.send_bytes("PUT", &format!("/v1/objections/desk?{query}"), &[("content-type", content_type)], bytes)
}

#[test]
fn ids_that_a_spreadsheet_has_changed_end_no_objection() {
    let recuse = case("objections-respelt-ids");
    ["import .", "train --model mf --dimensions 4", "objections sync monday.csv"]
        .iter()
        .for_each(|line| drop(recuse.run(line)));
    assert_mentions(
        &recuse.refuse("objections sync tuesday.csv"),
        &["3 unknown ids are near misses", r#""7" for "0007""#, "--force"],
    );
    assert_eq!(recuse.json("objections sync tuesday.csv --dry-run")["needs_force"], true);
    assert_mentions(&recuse.refuse("objections sync tuesday.csv --source other"), &["near misses"]);
    assert_eq!(recuse.json("objections sync monday.csv")["changes"], json!([]));

    recuse.write("strangers.csv", "user_id,attribute\nC-1,gender\nC-2,gender\n");
    assert_mentions(&recuse.refuse("objections sync strangers.csv --source crm"), &["none of the list's ids is known"]);
    recuse.run("objections sync strangers.csv --source crm --force");
    recuse.run("objections sync strangers.csv --source crm");
}

#[test]
fn a_consent_log_is_pointed_out_and_can_be_filtered() {
    let recuse = with_model("objections-consent-log");
    assert_mentions(&recuse.run("objections sync consent.csv --dry-run"), &["whatever its `preference`; `--only"]);
    let synced = recuse.json("objections sync consent.csv --only preference=opt_out");
    assert_eq!(changed_users(&synced), ["1", "3"]);
    assert_mentions(&synced["notes"].to_string(), &["does not cancel another of the same user"]);
    assert_mentions(&recuse.refuse("objections sync consent.csv --only preference=optout"), &["no row has optout"]);
}

#[test]
fn a_file_takes_the_options_of_other_tables() {
    let recuse = with_model("objections-own-columns");
    for (file, advice, flags) in [
        ("own-names.csv", "--user-column", "--user-column customer_id"),
        ("ids-only.csv", "--attribute", "--attribute gender"),
        ("guest.csv", "line 2: the user id is empty; --skip-empty-ids", "--skip-empty-ids"),
    ] {
        assert_mentions(&recuse.refuse(&format!("objections sync {file}")), &[advice]);
        assert!(
            !changed_users(&recuse.json(&format!("objections sync {file} {flags} --dry-run"))).is_empty(),
            "{file}"
        );
    }
    assert_mentions(&recuse.refuse("objections sync two-in-a-cell.csv"), &["line 2", "`gender,age`"]);
    recuse.write("serial.csv", "user_id,attribute,received_at\n1,gender,45322\n");
    assert_mentions(&recuse.refuse("objections sync serial.csv"), &["line 2", "a spreadsheet's number for a day"]);
    assert_eq!(recuse.json("objections sync nobody.csv")["needs_force"], false);

    let server = recuse.start("serve --no-jobs");
    let is_profiled = |user: &str| server.get(&format!("/v1/users/{user}/profiling")).expect(200)["enabled"] == true;
    recuse.run("objections sync no-profiling.csv");
    assert!(!is_profiled("1") && is_profiled("3"));
    recuse.write("bare.txt", "3\n4\n");
    recuse.run("objections sync bare.txt --source web --no-profiling --user-column 1");
    server.put("/v1/users/3/profiling", &json!({"enabled": true})).expect(200);
    assert!(is_profiled("3") && !is_profiled("4"), "one user's switch leaves the others on that request");
}

#[test]
fn a_renamed_column_wipes_no_time_of_receipt() {
    let recuse = with_model("objections-receipt-lost");
    recuse.run("objections sync monday.csv");
    assert_mentions(
        &recuse.run("objections sync tuesday.csv"),
        &["1 unchanged.", "the stored ones stay; --time-column"],
    );
    assert_mentions(&recuse.json("report --user 1")["requests"].to_string(), &["2024-01-01T00:00:00Z"]);
    recuse.write("later.csv", "user_id,attribute,received_at\n1,gender,2024-01-02\n");
    assert_mentions(&recuse.run("objections sync later.csv"), &["of which 1 refiled"]);
}

#[test]
fn the_route_takes_the_options_and_advises_its_own() {
    let recuse = with_model("objections-upload-forms");
    let server = recuse.start("serve --no-jobs");
    let [day_first, latin1] = ["day-first.csv", "latin1.csv"].map(|name| std::fs::read(recuse.path(name)).unwrap());
    upload(&server, "", "text/csv", &day_first).expect_problem(422, "invalid_file", "`time_format='%d");
    upload(&server, "time_format=%25d.%25m.%25Y", "text/csv", &day_first).expect(200);
    upload(&server, "", "text/csv", &latin1).expect_problem(422, "invalid_file", "`encoding=latin1`");
    upload(&server, "", "text/csv; charset=ISO-8859-1", &latin1).expect(200);
    assert_mentions(&server.get("/v1/report?user=1").body, &["Büro 3", "2024-01-31T00:00:00Z"]);
    upload(&server, "attribute=gender&header=user_id", "text/csv", b"1\n2\n").expect(200);
}
