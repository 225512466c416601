//! Requests come and go. A module is detached; an edited table has nothing to go back to.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, UserVectors};
use recuse_core::erasure::Eraser;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arms::{Arm, Treatment};
use super::testbed::Testbed;
use crate::runner::{BaseModel, Runner};
use crate::sheet::Record;

const CHANGES: usize = 20;

#[derive(Serialize, Deserialize)]
struct Point {
    in_force: String,
    ndcg: f64,
    distance: f64,
    seconds: f64,
}

/// The attribute that each change files or withdraws. The second half mirrors the first, so each is
/// switched an even number of times and none is in force at the end.
fn switches(attributes: &[AttributeName]) -> Vec<&AttributeName> {
    let half = attributes.iter().cycle().take(CHANGES / 2).collect_vec();
    half.iter().chain(half.iter().rev()).copied().collect()
}

pub fn follow(
    testbed: &Testbed,
    attributes: &[AttributeName],
    runner: &Runner,
    base: &BaseModel,
    arm: &Arm,
) -> Result<Vec<Record>> {
    let labels = attributes.iter().map(|name| (name, testbed.data.classes[name].fingerprint())).collect_vec();
    let key = ("requests", base.kind, base.seed, &arm.treatment, labels);
    let points: Vec<Point> =
        runner.resume(&key, || walk(testbed, attributes, base, &arm.treatment, &runner.progress))?;
    let record = |(change, point): (usize, Point)| {
        Record::from([
            ("model", json!(base.kind)),
            ("method", json!(arm.method.to_string())),
            ("change", json!(change)),
            ("in_force", json!(point.in_force)),
            ("seed", json!(base.seed)),
            ("ndcg_at_10", json!(point.ndcg)),
            ("distance", json!(point.distance)),
            ("seconds", json!(point.seconds)),
        ])
    };
    Ok(points.into_iter().enumerate().map(record).collect())
}

fn walk(
    testbed: &Testbed,
    attributes: &[AttributeName],
    base: &BaseModel,
    treatment: &Treatment,
    progress: &Progress,
) -> Result<Vec<Point>> {
    let classes = &testbed.data.classes;
    let original = &base.model.users;
    let mut in_force = BTreeSet::new();
    let mut erasers = HashMap::<Vec<&AttributeName>, Eraser>::new();
    let mut edited = original.clone();
    let mut points = Vec::new();
    for switched in [None].into_iter().chain(switches(attributes).into_iter().map(Some)) {
        let start = Instant::now();
        let filed = switched.filter(|&name| !in_force.remove(name) && in_force.insert(name));
        let names = in_force.iter().copied().collect_vec();
        match (treatment, filed) {
            (Treatment::Align(alignment), Some(name)) => {
                edited = alignment.apply(&edited, &classes[name], base.seed, progress)?
            }
            (Treatment::Module(config), _) if !names.is_empty() && !erasers.contains_key(&names) => {
                erasers.insert(names.clone(), testbed.eraser(base, config, &names, progress)?);
            }
            _ => {}
        }
        let seconds = start.elapsed().as_secs_f64();

        let served = erasers.get(&names).map_or_else(|| edited.clone(), |eraser| eraser.apply_to_all(original));
        points.push(Point {
            in_force: names.iter().join(" + "),
            ndcg: testbed.accuracy(&served, &base.model)?.ndcg_at_10,
            distance: distance(original, &served),
            seconds,
        });
    }
    Ok(points)
}

/// How far the served vectors are from the original ones, as a share of the latter's norm.
fn distance(original: &UserVectors, served: &UserVectors) -> f64 {
    let mut moved = 0.0;
    let mut size = 0.0;
    for (&before, &after) in original.matrix().values().iter().zip(served.matrix().values()) {
        moved += f64::from(after - before).powi(2);
        size += f64::from(before).powi(2);
    }
    (moved / size).sqrt()
}
