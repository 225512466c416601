use super::audit_users::is_audit_user;
use super::histories::Histories;
use super::holdout::Holdout;
use super::ids::{ItemKey, UserKey};
use crate::numeric::mix;

/// A user needs this many interactions before two of them are withheld.
const MIN_HISTORY: usize = 4;
/// More users would sharpen no figure, and each gives up their two newest interactions.
const MAX_USERS: usize = 25_000;
const SALT: u64 = 0x5EED_0001;

/// A user's two newest items, which the model is not trained on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Withheld {
    pub user: UserKey,
    pub validation: ItemKey,
    pub test: ItemKey,
}

/// Leave-one-out: the last item for the test, the one before for validation, the rest for training.
pub struct Split {
    pub train: Histories,
    /// In order of user key.
    pub withheld: Vec<Withheld>,
}

impl Split {
    pub fn leave_last_out(histories: &Histories) -> Self {
        Self::of_some(histories, |_| true)
    }

    /// Withholds only from the users that `chosen` accepts.
    pub fn of_some(histories: &Histories, chosen: impl Fn(UserKey) -> bool) -> Self {
        let mut withheld: Vec<Withheld> = (histories.iter())
            .filter_map(|(user, items)| match *items {
                [.., validation, test] if items.len() >= MIN_HISTORY => Some(Withheld { user, validation, test }),
                _ => None,
            })
            .collect();
        withheld.sort_by_key(|one| mix(SALT, one.user.0.into()));
        withheld.truncate(MAX_USERS);
        withheld.retain(|one| chosen(one.user));
        withheld.sort_by_key(|one| one.user);
        let kept = |(user, items): (UserKey, &[ItemKey])| {
            let is_chosen = withheld.binary_search_by_key(&user, |one| one.user).is_ok();
            items[..items.len() - if is_chosen { 2 } else { 0 }].to_vec()
        };
        let rows = histories.iter().map(kept).collect();
        Self { train: histories.with_rows(rows), withheld }
    }

    /// Withholds from the audit users alone.
    pub fn for_audits(histories: &Histories) -> Self {
        Self::of_some(histories, is_audit_user)
    }

    /// The training items, and then the validation item.
    pub fn before_test(&self) -> Histories {
        let with_validation = |(user, items): (UserKey, &[ItemKey])| {
            let place = self.withheld.binary_search_by_key(&user, |one| one.user).ok();
            items.iter().copied().chain(place.map(|place| self.withheld[place].validation)).collect()
        };
        self.train.with_rows(self.train.iter().map(with_validation).collect())
    }

    pub fn holdout(&self) -> Holdout {
        Holdout::new(self.withheld.iter().flat_map(|one| [(one.user, one.validation), (one.user, one.test)]), false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_newest_items_are_withheld_unless_the_history_is_short() {
        let row = |items: &[u32]| items.iter().copied().map(ItemKey).collect::<Vec<_>>();
        let split = Split::leave_last_out(&Histories::new(vec![row(&[0, 1, 2]), row(&[4, 0, 3, 1])], 5));
        assert_eq!(split.train, Histories::new(vec![row(&[0, 1, 2]), row(&[4, 0])], 5));
        assert_eq!(split.withheld, [Withheld { user: UserKey(1), validation: ItemKey(3), test: ItemKey(1) }]);
    }
}
