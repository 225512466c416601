use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Deployment, Kind, REQUESTS, present};

on_both_stores!(an_index_that_follows_the_changes_always_holds_the_served_vectors);

fn vectors(recuse: &Deployment, name: &str) -> BTreeMap<String, Value> {
    let row = |line: &str| {
        line.split_once(',').map(|(id, values)| (id.into(), serde_json::from_str(&format!("[{values}]")).unwrap()))
    };
    recuse.read(name).lines().skip(1).filter_map(row).collect()
}

fn an_index_that_follows_the_changes_always_holds_the_served_vectors(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.serve();
    let mut manifest = recuse.json("export --user-vectors all.csv");
    assert_eq!(manifest["files"]["all.csv"], hex::encode(Sha256::digest(recuse.read("all.csv"))));
    assert_eq!(serde_json::from_str::<Value>(&recuse.read("all.manifest.json")).unwrap(), manifest);
    assert_eq!((&manifest["metric"], &manifest["users"]), (&json!("dot"), &json!(1200)));

    let first = present(&manifest["revision"]);
    let mut index = vectors(&recuse, "all.csv");
    let mut follow = || {
        manifest = recuse.json(&format!("export --user-vectors changed.csv --since {}", manifest["revision"]));
        let dropped = ["deleted_users", "users_without_vector"].map(|list| manifest[list].clone());
        dropped.iter().flat_map(|ids| ids.as_array().unwrap()).for_each(|id| drop(index.remove(id.as_str().unwrap())));
        index.extend(vectors(&recuse, "changed.csv"));
        recuse.run("export --user-vectors all.csv");
        assert!(index == vectors(&recuse, "all.csv"));
        assert_eq!(index["2"], server.vector("2"));
        json!([manifest["users"], dropped[0], dropped[1]])
    };
    assert_eq!(follow(), json!([0, [], []]));
    let request = server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["2", "3"]}));
    server.interact("new", &["1"]);
    server.interact("5", &["1"]);
    server.delete("/v1/users/4").expect(200);
    assert_eq!(follow(), json!([3, ["4"], []]));
    server.replace(&json!({"attribute": "gender", "params": {"steps": 2}}));
    assert_eq!(follow(), json!([2, [], []]));
    server.withdraw(&request);
    let held = json!({"attribute": "age", "users": ["6"], "until_active": "popular", "params": {"steps": 10_000}});
    let held = server.post(REQUESTS, &held).expect(202);
    assert_eq!(follow(), json!([2, [], ["6"]]));
    server.withdraw(&held);
    server.unlearn(&json!({"attribute": "gender"}));
    assert_eq!(follow(), json!([1200, [], []]));
    assert!(recuse.refuse("export --user-vectors x.csv --since 999").contains("ahead of the database"));
    recuse.execute("UPDATE deleted_users SET at = 0");
    assert!(recuse.refuse(&format!("export --user-vectors x.csv --since {first}")).contains("over 30 days ago"));
}

#[test]
fn every_format_carries_a_model_out_and_back_in_and_a_failed_export_replaces_nothing() {
    let recuse = Deployment::on(Kind::Sqlite);
    for line in ["generate data --users 100 --items 40", "import data", "train --model multvae"] {
        recuse.run(line);
    }
    let server = recuse.serve();
    let lists = || ["1", "2", "100"].map(|user| present(&server.list(user)["items"]));
    let original = lists();
    for ending in ["csv", "npy", "npz", "safetensors"] {
        let files = format!("--user-vectors u.{ending} --item-vectors i.{ending}");
        assert_eq!(recuse.json(&format!("export {files}"))["metric"], "dot_plus_item_bias");
        recuse.run(&format!("import-model {files} --item-biases i.biases.{ending}"));
        assert_eq!(lists(), original, "{ending}");
    }

    let before = [recuse.read("u.csv"), recuse.read("u.manifest.json")];
    server.delete("/v1/users/1").expect(200);
    for (items, cause) in [("i.xlsx", "must end in"), ("u.csv", "two of the files"), ("i.csv/i.csv", "i.csv/i.csv")] {
        assert!(
            recuse.refuse(&format!("export --user-vectors u.csv --item-vectors {items}")).contains(cause),
            "{items}"
        );
        assert_eq!([recuse.read("u.csv"), recuse.read("u.manifest.json")], before);
    }
}
