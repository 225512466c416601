//! What every model must do, shown on data whose answer is known.

use recuse_core::dataset::{Histories, ItemKey, Split, UserKey, VectorSource};
use recuse_core::numeric::{Matrix, Rng, dot};
use recuse_core::progress::Progress;
use recuse_core::ranking::Scorer;
use recuse_core::training::{ModelConfig, ModelKind};
use strum::VariantArray;

use crate::model::Model;
use crate::training::{TrainingOptions, train};

const CLUBS: usize = 8;
const CLUB_ITEMS: usize = 16;
const USERS: usize = 160;

/// Each user has 12 of their own club's 16 items. One more user and one more item have nothing.
fn clubs() -> Histories {
    let mut rng = Rng::new(1);
    let member = |user: usize| {
        let mut items: Vec<_> = (0..CLUB_ITEMS).map(|item| ItemKey::at(user % CLUBS * CLUB_ITEMS + item)).collect();
        rng.shuffle(&mut items);
        items[..12].to_vec()
    };
    Histories::new((0..USERS).map(member).chain([vec![]]).collect(), CLUBS * CLUB_ITEMS + 1)
}

fn score(model: &Model, vector: &[f32], item: usize) -> f32 {
    let all = model.items.top_k(vector, &[], 1000);
    all.iter().find(|one| one.item.row() == item).unwrap().score
}

#[test]
fn every_model_finds_the_clubs_repeats_itself_and_survives_storage() {
    let histories = clubs();
    let progress = Progress::default();
    let split = Split::leave_last_out(&histories);
    for &kind in ModelKind::VARIANTS {
        let trained = train(ModelConfig::plain(kind, 7), &split, TrainingOptions::default(), &progress).unwrap();
        let model = &trained.model;
        let report = &trained.report;
        assert!(report.accuracy.unwrap().hr_at_5 > 0.9, "{kind}: {report:?}");
        assert!(report.most_popular.unwrap().hr_at_5 < 0.2, "{kind}: {report:?}");

        let user = UserKey(3);
        let vector = &*model.own_vector(user, split.train.of(user)).unwrap();
        let list = model.items.top_k(vector, histories.of(user), 1000);
        assert_eq!(
            list.len(),
            CLUBS * CLUB_ITEMS - 12,
            "{kind}: seen and unknown items are left out, and nothing is padded"
        );
        assert!(list[..4].iter().all(|one| one.item.row() / CLUB_ITEMS == 3), "{kind}: {list:?}");
        assert_eq!(model.own_vector(UserKey::at(USERS), &[]), None, "{kind}");

        let item = list[0].item;
        let gradient = model.items.gradients(&Matrix::from_rows(model.dim(), [vector]), &[item]);
        let nudged: Vec<f32> =
            vector.iter().zip(gradient.values()).map(|(value, gradient)| value + 1e-3 * gradient).collect();
        let rise = score(model, &nudged, item.row()) - list[0].score;
        assert!(
            (rise / (1e-3 * dot(gradient.values(), gradient.values())) - 1.0).abs() < 0.05,
            "{kind}: the gradient predicts the score"
        );

        let folding = model.clone().with_encoder(&split.train, &[]);
        let newcomer = folding.encoder.encode(&*folding.items, None, &histories.of(user)[..4]).unwrap();
        let list = model.items.top_k(&newcomer, &[], 8);
        assert!(list.iter().all(|one| one.item.row() / CLUB_ITEMS == 3), "{kind}: a newcomer finds their club");

        assert_eq!(Model::load(folding.save()).unwrap(), folding, "{kind}");

        // Far fewer users and dimensions show this as well.
        let few = Split::leave_last_out(
            &histories.with_rows(histories.iter().take(CLUBS).map(|(_, items)| items.to_vec()).collect()),
        );
        let [first, again, other] = [7, 7, 8].map(|seed| {
            let config = ModelConfig::new(Some(kind), seed, 8.try_into().ok(), None).unwrap();
            train(config, &few, TrainingOptions::default(), &progress).unwrap().model
        });
        assert!(first == again && first != other, "{kind}");
    }
}

#[test]
fn the_last_pass_learns_the_withheld_items_of_all_but_the_chosen_users() {
    // The newest item of users 0 to 79 is one that nobody else has; those of 80 to 159 share another.
    let plain = clubs();
    let extra = CLUBS * CLUB_ITEMS;
    let longer =
        plain.iter().take(USERS).map(|(user, items)| [items, &[ItemKey::at(extra + user.row() / 80)]].concat());
    let histories = Histories::new(longer.collect(), extra + 2);
    let options = TrainingOptions {
        last_pass: Some(&Split::of_some(&histories, |user| user.0 >= 80)),
        ..TrainingOptions::default()
    };
    let model = train(
        ModelConfig::plain(ModelKind::Lightgcn, 0),
        &Split::leave_last_out(&histories),
        options,
        &Progress::default(),
    )
    .unwrap()
    .model;
    assert_eq!([extra, extra + 1].map(|item| model.items.knows(ItemKey::at(item))), [true, false]);
    assert_eq!([0, 80].map(|user| model.holdout.of(UserKey(user)).len()), [0, 2]);
    let score = |user, item| score(&model, model.users.get(UserKey(user)).unwrap(), item);
    assert!(score(0, extra) > score(80, extra) && score(0, 0) > score(0, CLUB_ITEMS));
}

#[test]
fn every_model_trains_on_one_user_who_has_every_item_in_any_dimensions() {
    let split = Split::leave_last_out(&Histories::new(vec![vec![ItemKey(0), ItemKey(1)]], 2));
    for &kind in ModelKind::VARIANTS {
        let dim = if kind == ModelKind::Ncf { 6 } else { 5 };
        let config = ModelConfig::new(Some(kind), 0, dim.try_into().ok(), None).unwrap();
        let trained = train(config, &split, TrainingOptions::default(), &Progress::default()).unwrap();
        assert_eq!(trained.model.own_vector(UserKey(0), &[ItemKey(0)]).unwrap().len() as u64, dim, "{kind}");
        assert_eq!(trained.report.accuracy, None, "{kind}");
        assert!(Model::load(trained.model.save()).is_ok(), "{kind}");
    }
}

#[test]
fn a_model_that_follows_the_history_predicts_from_its_order() {
    // Everyone walks round one ring of items, from a place of their own.
    const RING: usize = 60;
    let walk =
        |start: usize, steps: usize| (start..start + steps).map(|step| ItemKey::at(step % RING)).collect::<Vec<_>>();
    let split = Split::leave_last_out(&Histories::new((0..USERS).map(|user| walk(user, 12)).collect(), RING));

    for &kind in ModelKind::VARIANTS.iter().filter(|&&kind| kind.follows_history() && kind != ModelKind::Elsa) {
        let config = ModelConfig::plain(kind, 0);
        let model = train(config, &split, TrainingOptions::default(), &Progress::default()).unwrap().model;
        let next = |history: &[Vec<ItemKey>]| model.top_items(UserKey(0), &history.concat(), 1)[0].row();
        assert_eq!([next(&[walk(5, 3), walk(30, 3)]), next(&[walk(30, 3), walk(5, 3)])], [33, 8], "{kind}");

        let samples = model.vectors(&split.train).timeline(UserKey(0), 5).unwrap().vectors;
        for (sample, length) in samples.iter().zip([4, 6, 7, 9, 10]) {
            let served = model.own_vector(UserKey(0), &walk(0, length)).unwrap();
            assert!(sample.iter().zip(&*served).all(|(left, right)| (left - right).abs() < 1e-4), "{kind}");
        }
    }
}
