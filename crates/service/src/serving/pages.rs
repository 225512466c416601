//! A page: several lists for one person, filled in order, with no item twice.

use recuse_core::dataset::ItemKey;
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::ListSource;
use recuse_models::MAX_LOOKBACK;
use recuse_store::Item;

use super::draft::ItemPage;
use super::filters::Filters;
use super::item_side::ItemSide;
use super::lists::Recommendations;
use super::resolve::Resolved;
use super::snapshot::Snapshot;
use super::user::Person;

#[derive(Clone, Copy)]
pub enum RowKind {
    ForYou,
    Trending,
    /// `None` is an item that the catalogue lacks.
    Similar(Option<ItemKey>),
    /// The list of a session that has only one of the person's newest liked items. Each such row takes the next of those.
    Because,
}

pub struct Row {
    pub kind: RowKind,
    pub filters: Filters,
}

pub struct FilledRow<'a> {
    pub list: Recommendations<'a>,
    /// The item that a row of the kind `Because` is like.
    pub because: Option<&'a Item>,
    /// Why the row could not be made. It is then empty, and the page goes on.
    pub obstacle: Option<Error>,
}

pub struct Page<'a> {
    pub rows: Vec<FilledRow<'a>>,
    pub model_version: Option<i64>,
    /// The modules that the rows' vectors went through. Empty if no row used a vector.
    pub erased: Vec<Erased>,
}

impl Snapshot {
    /// Roughly what a page costs.
    pub fn page_cost_ns(&self, rows: &[Row]) -> usize {
        let cost = |row: &Row| match row.kind {
            RowKind::Similar(_) => self.similar_cost_ns(&row.filters),
            RowKind::ForYou | RowKind::Trending | RowKind::Because => self.cost_ns(&row.filters),
        };
        rows.iter().map(cost).fold(0, usize::saturating_add)
    }

    pub fn page(&self, person: Option<&Person>, rows: Vec<Row>) -> Page<'_> {
        let user = Resolved::of(person);
        let mut liked = self.newest_liked(&user);
        let mut placed = Vec::new();
        let mut filled = Vec::new();
        for Row { kind, mut filters } in rows {
            filters.exclude.extend(&placed);
            let made = match kind {
                RowKind::ForYou => Ok((self.list_for(Resolved { ..user }, &filters), None)),
                RowKind::Trending => Ok((self.shared_list(person, &filters, true), None)),
                RowKind::Similar(item) => self.similar(item, person, &filters).map(|list| (list, None)),
                RowKind::Because => self.because(&user, liked.next(), &filters),
            };
            let row = match made {
                Ok((list, because)) => FilledRow { list, because, obstacle: None },
                Err(obstacle) => {
                    let list = self.without_vector(ItemPage::default(), ListSource::Model);
                    FilledRow { list, because: None, obstacle: Some(obstacle) }
                }
            };
            placed.extend(row.list.page.items.iter().map(|(item, _)| item.key));
            filled.push(row);
        }

        let erased = filled.iter().map(|row| &row.list.erased).find(|erased| !erased.is_empty());
        Page {
            erased: erased.cloned().unwrap_or_default(),
            model_version: self.arm_for(&user).model_version(),
            rows: filled,
        }
    }

    fn list_for(&self, user: Resolved, filters: &Filters) -> Recommendations<'_> {
        self.recommend_to(&[user], filters).remove(0)
    }

    /// Newest first, without the items that are hidden or have no vector. It reads the history only once it is asked.
    fn newest_liked<'u>(&'u self, user: &'u Resolved) -> impl Iterator<Item = ItemKey> {
        let of_arm = move |items: ItemSide<'u>| {
            let liked = user.history().newest(MAX_LOOKBACK).items.iter().rev().copied();
            liked.filter(move |&item| self.catalogue().shows(item) && items.vector(item).is_some())
        };
        self.arm_for(user).item_side().into_iter().flat_map(of_arm)
    }

    fn because(
        &self,
        user: &Resolved,
        liked: Option<ItemKey>,
        filters: &Filters,
    ) -> Result<(Recommendations<'_>, Option<&Item>)> {
        // First, so that the obstacle says nothing of the history of someone who is not to be profiled.
        self.arm_for(user).check_profiling(user)?;
        let liked =
            liked.ok_or_else(|| Code::NoVector.because("the user has no further liked item that the model knows"))?;
        let session = [liked];
        let list = self.list_for(Resolved { session: Some((&session).into()), ..*user }, filters);
        match list.source {
            ListSource::Model => Ok((list, Some(&self.catalogue().items()[liked.row()]))),
            ListSource::Popular => Err(Code::NoVector.because("the model makes no vector of a session")),
        }
    }
}
