//! `recuse import-model`, on vectors whose lists can be worked out by hand.

use serde_json::{Value, json};
use tch::{CModule, Tensor};

use crate::support::{Deployment, Kind, present};

on_both_stores!(an_imported_model_is_served_as_it_is_and_its_ids_are_accounted_for);

const IMPORT: &str = "import-model --user-vectors users.csv --item-vectors items.csv";
const USERS: &str = "id,x,y\n007,1,0\n7,0,1\nblank,0,0\nstranger,5,5\n";
const ITEMS: &str = "sku,a,b\n010,1,0.5\n10,2,-1\n900000,3,0.25\nseen,0.5,0.5\n";

fn with_vectors(recuse: Deployment) -> Deployment {
    recuse.write("events.csv", "user_id,item_id\n007,seen\n7,seen\nblank,seen\nlate,010\nlate,10\nlate,900000\n");
    recuse.run("import events.csv");
    recuse.write("users.csv", USERS);
    recuse.write("items.csv", ITEMS);
    recuse
}

fn scores(list: &Value) -> Vec<(&str, f64)> {
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| (one["item_id"].as_str().unwrap(), one["score"].as_f64().unwrap()))
        .collect()
}

fn an_imported_model_is_served_as_it_is_and_its_ids_are_accounted_for(recuse: Deployment) {
    let recuse = with_vectors(recuse);
    let (outcome, server) = (recuse.json(IMPORT), recuse.serve());
    assert_eq!(
        outcome["ids"]["users"],
        json!({"matched": 3, "unmatched": 1, "unmatched_examples": ["stranger"], "missing": 1})
    );
    assert_eq!((&outcome["model"], &outcome["in_sample"]), (&json!("imported"), &json!(true)));
    assert_eq!(scores(&server.list("007")), [("900000", 3.0), ("10", 2.0), ("010", 1.0)]);
    assert_eq!(scores(&server.list("7")), [("010", 0.5), ("900000", 0.25), ("10", -1.0)]);
    let sources = ["blank", "stranger", "late"].map(|user| server.list(user)["source"].take());
    assert_eq!(sources, ["popular", "popular", "model"]);
    assert_eq!(server.items("nobody", "k=100").len(), 4, "a gap in the ids makes no phantom");

    recuse.write("biases.csv", "item_id,bias\nseen,0\n10,4\n010,0\n900000,0\n");
    recuse.write("test.csv", "who,item_id,rating\n007,10,5\n7,010,NA\n7,900000,1\nstranger,10,5\n");
    let outcome =
        recuse.json(&format!("{IMPORT} --item-biases biases.csv --holdout test.csv --user-column who --min-rating 4"));
    assert_eq!(scores(&server.list("7")), [("10", 3.0), ("010", 0.5), ("900000", 0.25)]);
    assert_eq!((&outcome["in_sample"], &outcome["ids"]["unusable_holdout_rows"]), (&json!(false), &json!(1)));
    // One user's item stands first, and the other's second.
    assert!((outcome["accuracy"]["ndcg_at_10"].as_f64().unwrap() - (1.0 + 3f64.log2().recip()) / 2.0).abs() < 1e-9);
}

#[test]
fn vectors_that_cannot_be_served_are_refused_by_name_and_change_nothing() {
    let recuse = with_vectors(Deployment::on(Kind::Sqlite));
    recuse.run(IMPORT);
    let server = recuse.serve();
    let before = [server.get("/v1/events").body, server.list("7").to_string()];
    for (users, cause) in [
        ("id,x,y\n007,1,0\n7,NaN,1\n", "the user \"7\" has a value that is not finite"),
        ("id,x,y\n007,1,0\n7,1e39,1\n", "not finite"),
        ("id,x,y\n007,1,0\n7,,1\n", "line 3: \"\" is not a finite number"),
        ("id,x,y\n007,1,0\n7,1\n", "line 3: expected 3 cells, found 2"),
        ("id,x,y\n7,1,0\n7,0,1\n", "the user \"7\" has two rows"),
        ("id,x\n007,1\n7,2\n", "user vectors have 1 values and item vectors 2"),
        ("item_id,x,y\n007,1,0\n7,0,1\n", "swapped"),
        ("id,x,user_id\n1,0,7\n", "expected one column of ids"),
        ("id,x,y\n007,0,0\n7,0,0\n", "all zero"),
        ("id,x,y\n7,1,0\n", "only 1 of the 4 users with interactions have a vector"),
    ] {
        recuse.write("users.csv", users);
        let said = recuse.refuse(IMPORT);
        assert!(said.contains(cause), "{said} does not mention {cause}");
    }
    Tensor::from_slice2(&[[1f32, 0.], [0., 1.]]).write_npy(recuse.path("users.npy")).unwrap();
    recuse.write("ids.txt", "007\n7\nlate\n");
    let array = "import-model --user-vectors users.npy --item-vectors items.csv";
    recuse.write("users.csv", "id,0,1\n0,1,0\n1,0,1\n2,1,1\n");
    assert!(recuse.refuse(&format!("{IMPORT} --user-ids ids.txt")).contains("ids of its own"));
    assert!(recuse.refuse(array).contains("pass --user-ids"));
    assert!(
        recuse.refuse(&format!("{array} --user-ids ids.txt")).contains("2 rows of 2 values, but there are 3 user ids")
    );
    assert_eq!([server.get("/v1/events").body, server.list("7").to_string()], before);
}

#[test]
fn a_table_of_vectors_as_people_save_it_gives_the_same_model() {
    let recuse = with_vectors(Deployment::on(Kind::Sqlite));
    let clean = present(&recuse.json(IMPORT)["checksum"]);
    for items in [
        "\u{feff}Factors, March\r\n\r\nSKU;A;B;\r\n\"010\";1;0,5;\r\n10;2,0;-1;\r\n;;;\r\n900000;3;0,25;\r\nseen;0,5;5e-1;",
        ",item,0,1\n0,seen,.5,.5\n1,010,1,0.5\n2,10,2,-1\n3,900000,3,0.25\n",
        "d1,d0,item_id\n.5,.5,seen\n0.5,1,010\n-1,2,10\n0.25,3,900000\n",
        &ITEMS.replace(',', "\t").replace("sku\ta\tb", "\t0\t1"),
    ] {
        recuse.write("items.csv", items);
        assert_eq!(recuse.json(IMPORT)["checksum"], clean, "{items}");
    }
}

fn trace(recuse: &Deployment, forward: fn(&Tensor, &Tensor) -> Tensor, width: i64) {
    let inputs = [0; 2].map(|_| Tensor::ones([3, width], tch::kind::FLOAT_CPU));
    let script = CModule::create_by_tracing("Head", "forward", &inputs, &mut |pair| vec![forward(&pair[0], &pair[1])]);
    script.unwrap().save(recuse.path("head.pt")).unwrap();
}

#[test]
fn a_torchscript_head_scores_the_lists_and_an_attribute_is_erased_through_it() {
    let nearness: fn(&Tensor, &Tensor) -> Tensor =
        |users, items| -(users - items).square().sum_dim_intlist(1, false, None);
    let (recuse, import) = (with_vectors(Deployment::on(Kind::Sqlite)), format!("{IMPORT} --scorer head.pt"));
    trace(&recuse, nearness, 2);
    recuse.run(&import);
    assert_eq!(scores(&recuse.serve().list("007")), [("010", -0.25), ("10", -2.0), ("900000", -4.0625)]);
    trace(&recuse, |users, items| users * items, 2);
    assert!(recuse.refuse(&import).contains("one score for each of 4 pairs"));
    recuse.write("head.pt", "not a script");
    assert!(recuse.refuse(&import).contains("the TorchScript scorer cannot be used"));

    let recuse = Deployment::on(Kind::Sqlite).trained();
    recuse.run("export --user-vectors users.csv --item-vectors items.csv");
    trace(&recuse, |users, items| (users * items).sum_dim_intlist(1, false, None).asinh(), 32);
    recuse.run(&import);
    let request = json!({"attribute": "gender", "params": {"steps": 300}, "limits": {"min_ndcg_kept": 0.65}});
    let audit = &recuse.serve().unlearn(&request)["audit"];
    assert!(
        audit["attack_auc_before"].as_f64().unwrap() > 0.75
            && audit["verdict"] == "reduced"
            && audit["in_sample"] == true,
        "{audit}"
    );
}
