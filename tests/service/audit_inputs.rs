//! The files that people bring to `recuse audit`.

use serde_json::Value;

use crate::inputs::{assert_mentions, case};
use crate::support::{Deployment, number};

fn line(vectors: &str, labels: &str) -> String {
    format!("audit --method leace --attribute gender --user-vectors {vectors} --users {labels}")
}

/// What the attackers get from these very vectors and labels, in whichever form.
#[track_caller]
fn assert_read_right(audit: &Value) {
    assert!((0.84..0.91).contains(&number(&audit["attack_auc_before"])), "{}", audit["attack_auc_before"]);
}

#[test]
fn the_json_has_the_notes_on_how_the_files_were_read() {
    let recuse = case("audit-json-drops-notes");
    assert_mentions(
        &recuse.json(&line("vectors-row-numbers.csv", "labels.csv"))["notes"].to_string(),
        &["the row numbers", "499 of the 500 labels"],
    );
    let regions = recuse.json("audit --method leace --user-vectors vectors.csv --users regions.csv --attribute region");
    assert_mentions(&regions["notes"].to_string(), &["224 labels are written like NA"]);
}

#[test]
fn only_the_audited_column_is_read_and_it_is_never_a_dimension() {
    let recuse = case("audit-other-columns");
    for labels in ["note.csv", "survey.csv", "twice.csv"] {
        assert_read_right(&recuse.json(&line("vectors.csv", labels)));
        recuse.refuse(&format!("import --users {labels}"));
        assert_eq!(
            recuse.json(&format!("import --users {labels} --attributes gender"))["attributes"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
    assert_read_right(&recuse.json(&line("one-table.parquet", "one-table.parquet")));

    let [vectors, labels] = ["vectors.csv", "twice.csv"].map(|name| recuse.read(name));
    let rows = vectors
        .lines()
        .zip(labels.lines())
        .skip(1)
        .map(|(vector, label)| format!("{vector},{}\n", u8::from(label.contains('f'))));
    recuse.write("both.csv", format!("user_id,a,b,c,d,gender\n{}", rows.collect::<String>()));
    assert_read_right(&recuse.json(&line("both.csv", "both.csv")));
}

#[test]
fn a_few_huge_vectors_do_not_spoil_the_fit() {
    let audit = case("audit-outliers").json("audit --attribute gender --user-vectors vectors.csv --users labels.csv");
    assert!(
        number(&audit["attack_auc_before"]) > 0.8 && number(&audit["attack_auc_after"]) < 0.6,
        "{}",
        audit["attack_auc_after"]
    );
    assert_mentions(&audit["notes"].to_string(), &["5 vectors are far longer"]);
}

#[test]
fn printed_arrays_are_read() {
    let recuse = case("vectors-printed-forms");
    ["numpy.csv", "torch.csv", "spark.jsonl"]
        .iter()
        .for_each(|file| assert_read_right(&recuse.json(&line(file, "labels.csv"))));
}

#[test]
fn a_dimension_is_never_taken_for_the_ids() {
    let recuse: Deployment = case("vectors-without-ids");
    recuse.write("named.csv", recuse.read("vectors.csv").replacen("0,1,2,3", "d0,d1,d2,d3", 1));
    for file in ["vectors.csv", "vectors.tsv", "named.csv"] {
        assert_mentions(&recuse.refuse(&line(file, "labels.csv")), &["holds no ids; pass --user-ids"]);
    }
    assert_read_right(&recuse.json(&line("vectors.tsv --user-ids metadata.tsv", "metadata.tsv")));
}
