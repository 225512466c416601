//! One list on its way from the scores to a page: what it leaves out, its pins, and its cap on each category.
//!
//! Every kind of list is a `Draft`, and differs only in the search that fills its [`TopK`].

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, category_key};
use recuse_core::ranking::{CALIBRATION_POOL, ItemFilter, Scored, TopK};
use recuse_store::Item;
use roaring::RoaringBitmap;

use super::catalogue::Catalogue;
use super::filters::{CatalogueFilter, Filters, MAX_ITEMS};
use super::user::User;

/// With a cap, the first search goes this many times as deep as the list is long. In each further search, the factor
/// on the places that are left grows by as much again, so that there are few searches even for a long list.
const DEEPENING: usize = 2;
/// Up to this many full categories are tested one by one, which is quicker than making their union.
const MAX_SEPARATE_SETS: usize = 16;

#[derive(Default)]
pub struct ItemPage<'a> {
    /// Best first, with their scores.
    pub items: Vec<(&'a Item, f32)>,
    /// If another page follows: the items of this page and of all earlier ones.
    pub shown: Option<Vec<ItemKey>>,
    /// About the conditions.
    pub warnings: Vec<String>,
}

/// What a list leaves out beside what its filters say.
#[derive(Clone, Copy, Default)]
pub(super) struct LeftOut<'u> {
    /// The items of a session, or the item that the others are to be like.
    pub items: &'u [ItemKey],
    /// Whose seen and disliked items.
    pub seen_by: Option<&'u User>,
}

pub(super) struct Draft<'a, 'f> {
    catalogue: &'a Catalogue,
    filters: &'f Filters,
    filter: CatalogueFilter<'f>,
    left_out: LeftOut<'f>,
}

impl<'a: 'f, 'f> Draft<'a, 'f> {
    pub fn new(catalogue: &'a Catalogue, filters: &'f Filters, left_out: LeftOut<'f>) -> Self {
        Self { catalogue, filters, filter: CatalogueFilter { catalogue, filters }, left_out }
    }

    /// The list up to the end of the page, and one item beyond, which tells whether another page follows.
    fn length(&self) -> usize {
        self.filters.offset + self.filters.k + 1
    }

    fn first_depth(&self) -> usize {
        let Filters { shown, exclude, calibrate, max_depth, max_per_category, .. } = self.filters;
        let depth = max_per_category.map_or(self.length(), |_| self.length() * DEEPENING);
        let depth = depth.max(calibrate.map_or(0, |_| CALIBRATION_POOL));
        max_depth.map_or(depth, |max_depth| max_depth.min(depth + shown.len() + exclude.len()))
    }

    /// For the first search.
    pub fn empty(&self) -> TopK<'_> {
        self.top(self.first_depth(), &self.filter).without(&self.filters.pin)
    }

    fn top<'t>(&self, depth: usize, filter: &'t dyn ItemFilter) -> TopK<'t> {
        let mut top = TopK::new(depth, filter).without(self.left_out.items);
        // With `max_depth`, no deeper item may move up in the place of these, so `cut` drops them afterwards.
        if self.filters.max_depth.is_none() {
            top = top.without(&self.filters.shown).without(&self.filters.exclude);
        }
        match self.left_out.seen_by {
            Some(user) => user.leave_seen_out(top),
            None => top,
        }
    }

    /// `best` is what the first search found. `search` repeats it, for a cap that leaves too few of those.
    pub fn finish(&self, best: Vec<Scored>, search: impl Fn(TopK) -> Vec<Scored>) -> ItemPage<'a> {
        let mut list = self.pinned(best.first().map_or(0.0, |first| first.score));
        match self.filters.max_per_category {
            None if list.is_empty() => list = best,
            None => list.extend(best),
            Some(limit) => self.extend_within_cap(&mut list, best, Cap::new(self.catalogue, limit.get()), search),
        }
        self.cut(list)
    }

    /// The pins that pass the filters. They take the `score` of the best other item, so that the scores never rise.
    fn pinned(&self, score: f32) -> Vec<Scored> {
        if self.filters.pin.is_empty() {
            return Vec::new();
        }
        let top = self.top(1, &self.filter);
        self.filters.pin.iter().unique().filter(|&&item| top.admits(item)).map(|&item| Scored { item, score }).collect()
    }

    /// Goes down the ranking, and takes each item that is in no full category. Pins and earlier pages fill categories too.
    fn extend_within_cap(
        &self,
        list: &mut Vec<Scored>,
        mut found: Vec<Scored>,
        mut cap: Cap,
        search: impl Fn(TopK) -> Vec<Scored>,
    ) {
        self.filters.shown.iter().chain(list.iter().map(|one| &one.item)).for_each(|&item| cap.count(item));
        let mut depth = self.first_depth();
        let mut factor = DEEPENING;
        loop {
            let is_exhausted = found.len() < depth;
            for one in found {
                if list.len() < self.length() && cap.has_room_for(one.item) {
                    cap.count(one.item);
                    list.push(one);
                }
            }
            if is_exhausted || list.len() >= self.length() {
                return;
            }
            // Each item so far is in the list or in a full category, so the next search goes on where this one ended.
            factor *= DEEPENING;
            depth = factor * (self.length() - list.len());
            let filter = WithRoom { filter: &self.filter, cap: &cap };
            found = search(self.top(depth, &filter).without(&list.iter().map(|one| one.item).collect_vec()));
        }
    }

    fn cut(&self, mut list: Vec<Scored>) -> ItemPage<'a> {
        let Filters { k, offset, shown, exclude, max_depth, .. } = self.filters;
        if max_depth.is_some() {
            let unwanted: HashSet<_> = shown.iter().chain(exclude).collect();
            list.retain(|one| !unwanted.contains(&one.item));
        }
        let (passed, rest) = list.split_at(list.len().min(offset + k));
        let more = !rest.is_empty() && shown.len() + passed.len() < max_depth.unwrap_or(MAX_ITEMS).min(MAX_ITEMS);
        let items = self.catalogue.items();
        ItemPage {
            items: passed.iter().skip(*offset).map(|one| (&*items[one.item.row()], one.score)).collect(),
            warnings: self.filters.conditions.iter().flat_map(|condition| condition.warnings.clone()).collect(),
            shown: more.then(|| shown.iter().copied().chain(passed.iter().map(|one| one.item)).collect()),
        }
    }
}

/// How many items of each category a list has. An item counts for the categories that it names, and not for their parents.
struct Cap<'a> {
    catalogue: &'a Catalogue,
    limit: u32,
    counts: HashMap<String, u32>,
    /// The items of the categories that are full, in a few sets.
    full: Vec<Cow<'a, RoaringBitmap>>,
}

impl<'a> Cap<'a> {
    fn new(catalogue: &'a Catalogue, limit: u32) -> Self {
        Self { catalogue, limit, counts: HashMap::new(), full: Vec::new() }
    }

    fn count(&mut self, item: ItemKey) {
        // A cursor is the caller's text, and may name any key.
        let Some(item) = self.catalogue.items().get(item.row()) else { return };
        for key in item.categories.iter().map(|name| category_key(name)).unique() {
            let members = self.catalogue.facets().naming(&key);
            let count = self.counts.entry(key).or_default();
            *count += 1;
            self.full.extend(members.filter(|_| *count == self.limit).map(Cow::Borrowed));
        }
        if let Some((first, others)) =
            self.full.split_first_mut().filter(|(_, others)| others.len() >= MAX_SEPARATE_SETS)
        {
            others.iter().for_each(|members| *first.to_mut() |= &**members);
            self.full.truncate(1);
        }
    }

    fn has_room_for(&self, item: ItemKey) -> bool {
        !self.full.iter().any(|members| members.contains(item.0))
    }
}

struct WithRoom<'a> {
    filter: &'a CatalogueFilter<'a>,
    cap: &'a Cap<'a>,
}

impl ItemFilter for WithRoom<'_> {
    fn items(&self) -> usize {
        self.filter.items()
    }

    fn accepts(&self, item: ItemKey) -> bool {
        self.filter.accepts(item) && self.cap.has_room_for(item)
    }

    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering {
        self.filter.order(left, right)
    }
}
