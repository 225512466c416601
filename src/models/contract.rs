//! What every model must do, shown on data whose answer is known.

use clap::ValueEnum;

use super::{Model, ModelKind, train};
use crate::dataset::{Histories, ItemKey, Split, UserKey};
use crate::erasure::Stack;
use crate::numeric::{Draws, Progress};
use crate::ranking::recommend;

const CLUBS: usize = 8;
const CLUB_ITEMS: usize = 16;
const USERS: usize = 160;

/// Each user has 12 of their own club's 16 items. One more user and one more item have nothing.
fn clubs() -> Histories {
    let mut draws = Draws::new(1);
    let member = |user: usize| {
        let mut items: Vec<_> = (0..CLUB_ITEMS).map(|item| ItemKey::at(user % CLUBS * CLUB_ITEMS + item)).collect();
        draws.shuffle(&mut items);
        items[..12].to_vec()
    };
    Histories::new((0..USERS).map(member).chain([vec![]]).collect(), CLUBS * CLUB_ITEMS + 1)
}

#[test]
fn every_model_finds_the_clubs_repeats_itself_and_survives_storage() {
    let (histories, progress) = (clubs(), Progress::default());
    let split = Split::leave_last_out(&histories);
    for &kind in ModelKind::value_variants() {
        let trained = train(kind, &split, 7, &progress).unwrap();
        let (model, report) = (&trained.model, &trained.report);
        assert!(report.accuracy.unwrap().hr_at_5 > 0.9, "{kind}: {report:?}");
        assert!(report.most_popular.unwrap().hr_at_5 < 0.2, "{kind}: {report:?}");

        let (user, stack) = (UserKey(3), Stack::default());
        let list =
            recommend(model, &stack.apply(user, model.base_vector(user).unwrap()), histories.of(user), 1000, |item| {
                item
            });
        assert_eq!(
            list.len(),
            CLUBS * CLUB_ITEMS - 12,
            "{kind}: seen and unknown items are left out, and nothing is padded"
        );
        assert!(list[..4].iter().all(|one| one.item.row() / CLUB_ITEMS == 3), "{kind}: {list:?}");
        assert_eq!(model.base_vector(UserKey::at(USERS)), None, "{kind}");

        assert_eq!(&Model::load(model.save()).unwrap(), model, "{kind}");
        assert_eq!(&train(kind, &split, 7, &progress).unwrap().model, model, "{kind}");
        assert_ne!(&train(kind, &split, 8, &progress).unwrap().model, model, "{kind}");
    }
}

#[test]
fn every_model_trains_on_one_user_who_has_every_item() {
    let split = Split::leave_last_out(&Histories::new(vec![vec![ItemKey(0), ItemKey(1)]], 2));
    for &kind in ModelKind::value_variants() {
        let trained = train(kind, &split, 0, &Progress::default()).unwrap();
        assert_eq!(trained.report.accuracy, None, "{kind}");
        assert!(Model::load(trained.model.save()).is_ok(), "{kind}");
    }
}
