//! The answers of a snapshot. A list takes four steps: resolve, erase, retrieve, rank.

use std::collections::HashSet;
use std::iter::zip;

use itertools::Itertools;
use recuse_core::dataset::{ItemId, ItemKey};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_core::ranking::{CALIBRATION_POOL, Calibration, ListSource, Popularity, Scored, TopK};
use recuse_store::Item;

use super::explanation::MAX_OCCLUDED;
use super::filters::{CatalogueFilter, Filters, MAX_ITEMS};
use super::item_side::ItemSide;
use super::resolve::{Audience, Resolved};
use super::served::Served;
use super::snapshot::Snapshot;

/// Users scored per pass over the items. Their state must fit the CPU cache.
const GROUP: usize = 64;
/// Rough costs, which only decide on which thread a list is scored.
const FILTER_NS_PER_ITEM: usize = 10;
const OUTPUT_NS_PER_ITEM: usize = 200;
const EXPLANATION_NS_PER_ITEM: usize = 10_000;

pub struct Recommendations<'a> {
    pub page: ItemPage<'a>,
    /// With `explain`: for each item of the page, the user's items that contributed most to it.
    pub because: Option<Vec<Vec<&'a Item>>>,
    pub source: ListSource,
    /// The modules that were applied. Empty for the popular list, which uses no vector.
    pub erased: Vec<Erased>,
}

pub struct ItemPage<'a> {
    /// Best first, with their scores.
    pub items: Vec<(&'a Item, f32)>,
    /// If another page follows: the items of this page and of all earlier ones.
    pub shown: Option<Vec<ItemKey>>,
}

pub struct Embedding {
    pub vector: Vec<f32>,
    pub erased: Vec<Erased>,
}

/// One user's best items, before they are re-ranked and cut to a page.
struct Candidates {
    items: Vec<Scored>,
    source: ListSource,
    erased: Vec<Erased>,
}

impl Snapshot {
    /// Roughly what one list costs.
    pub fn cost_ns(&self, filters: &Filters) -> usize {
        let items = self.catalogue().items().len();
        let scan = self.item_side().map_or(0, ItemSide::cost_ns).max(items);
        let selective = filters.allow.is_some() || !filters.conditions.is_empty();
        let filtering = if selective { FILTER_NS_PER_ITEM * items } else { 0 };
        let vectors = if filters.explain { MAX_OCCLUDED } else { 1 };
        let explaining = if filters.explain { EXPLANATION_NS_PER_ITEM * filters.k } else { 0 };
        scan.saturating_add(
            vectors * self.encoding_ns() + explaining + filtering + OUTPUT_NS_PER_ITEM * (filters.k + filters.offset),
        )
    }

    /// One list for each audience. Whoever has no vector to serve, for any reason, gets the popular list.
    pub fn recommend<'a>(&'a self, audiences: &[Audience], filters: &'a Filters) -> Vec<Recommendations<'a>> {
        let filter = CatalogueFilter { catalogue: self.catalogue(), filters };
        let calibration = filters.calibrate.map(|strength| Calibration::new(self.catalogue().popularity(), strength));
        let mut lists = Vec::with_capacity(audiences.len());
        for group in audiences.chunks(GROUP) {
            let users = group
                .iter()
                .map(|audience| Resolved { preview: filters.preview.as_ref(), ..audience.resolve() })
                .collect_vec();
            let vectors = users.iter().map(|user| self.erase(user).ok());
            let candidates = self.retrieve(&users, vectors, &filter);
            for (user, found) in zip(&users, candidates) {
                let list = rank(user, found, calibration, &filter);
                lists
                    .push(Recommendations { because: filters.explain.then(|| self.reasons(user, &list.page)), ..list });
            }
        }
        lists
    }

    fn reasons(&self, user: &Resolved, page: &ItemPage) -> Vec<Vec<&Item>> {
        let listed = page.items.iter().map(|(item, _)| item.key).collect_vec();
        let reasons = self.explain(user, &listed).unwrap_or_else(|| vec![Vec::new(); listed.len()]);
        let items = self.catalogue().items();
        reasons.into_iter().map(|keys| keys.into_iter().map(|key| &*items[key.row()]).collect()).collect()
    }

    fn retrieve<'a>(
        &'a self,
        users: &[Resolved],
        vectors: impl Iterator<Item = Option<Served<'a>>>,
        filter: &CatalogueFilter,
    ) -> Vec<Candidates> {
        let mut served = Vec::new();
        let mut tops = Vec::new();
        let mut popular = Vec::new();
        for (user, vector) in zip(users, vectors) {
            let top = self.empty_list_for(user, filter);
            match vector {
                Some(vector) => {
                    served.push(vector);
                    tops.push(top);
                    popular.push(None);
                }
                None => popular.push(Some(self.fallback(top, filter.filters))),
            }
        }

        if let Ok(items) = self.item_side() {
            items.search(&served, &mut tops);
        }

        let mut scored = zip(served, tops).map(|(vector, top)| Candidates {
            items: top.finish(),
            source: ListSource::Model,
            erased: vector.erased().into(),
        });
        let either = |popular: Option<Vec<Scored>>| match popular {
            Some(items) => Some(Candidates { items, source: ListSource::Popular, erased: Vec::new() }),
            None => scored.next(),
        };
        popular.into_iter().filter_map(either).collect()
    }

    /// The popular list of someone without a vector. The items of all time follow those of its window, so it is never short.
    fn fallback(&self, mut top: TopK, filters: &Filters) -> Vec<Scored> {
        let Popularity { counts, users } = self.catalogue().popularity();
        let Some(days) = filters.days.or(self.popular_days()) else { return top.most_popular(counts, users) };
        let recent = self.catalogue().trend().counts(days);
        let recent = recent.iter().copied().chain(std::iter::repeat(0));
        let score = |(&ever, recent): (&u32, u32)| (recent as f32 + ever as f32 / (users + 1) as f32) / users as f32;
        top.push_all(zip(counts, recent).map(score), |row| counts[row] > 0);
        top.finish()
    }

    /// The items that most users had in the newest `filters.days`, or ever.
    pub fn popular<'a>(&'a self, filters: &'a Filters) -> ItemPage<'a> {
        let filter = CatalogueFilter { catalogue: self.catalogue(), filters };
        let Popularity { counts, users } = self.catalogue().popularity();
        let recent = filters.days.map(|days| self.catalogue().trend().counts(days));
        page(empty_list(&filter).most_popular(recent.as_ref().map_or(counts, |recent| recent), users), &filter)
    }

    /// What is missing from a list is the history, so not every caller gets a list that leaves it out.
    fn empty_list_for<'a>(&self, user: &Resolved, filter: &'a CatalogueFilter) -> TopK<'a> {
        let Filters { include_seen, hides_history, max_depth, .. } = *filter.filters;
        let top = empty_list(filter);
        if include_seen || self.is_unprofiled(user) {
            return top;
        }
        let top = top.without(user.session.map_or(&[], |session| session.items));
        // A caller who steers the vector could search the whole catalogue for what is missing from its top.
        let could_search = max_depth.is_some() && user.is_steered();
        match user.stored {
            Some(stored) if !hides_history && !could_search => stored.leave_seen_out(top),
            _ => top,
        }
    }

    pub fn similar<'a>(&'a self, item_id: &ItemId, filters: &'a Filters) -> Result<ItemPage<'a>> {
        let key = self.catalogue().item_key(item_id.as_str());
        let key = key.ok_or_else(|| Code::NotFound.because("there is no such item"))?;
        let items = self.item_side()?;
        let own =
            items.vector(key).ok_or_else(|| Code::NoVector.because("the active model has no vector for this item"))?;

        let filter = CatalogueFilter { catalogue: self.catalogue(), filters };
        let mut top = empty_list(&filter);
        items.similar(key, own, self.catalogue().items().len(), &mut top);
        Ok(page(top.finish(), &filter))
    }

    pub fn embedding(&self, audience: &Audience) -> Result<Embedding> {
        let served = self.erase(&audience.resolve())?;
        Ok(Embedding { vector: served.vector().into(), erased: served.erased().into() })
    }
}

/// An empty top-k with room for one item beyond the page, to tell whether another page follows.
fn empty_list<'a>(filter: &'a CatalogueFilter) -> TopK<'a> {
    let Filters { k, offset, shown, exclude, calibrate, max_depth, .. } = filter.filters;
    let depth = (offset + k + 1).max(calibrate.map_or(0, |_| CALIBRATION_POOL));
    match *max_depth {
        // No deeper item may move up in the place of one that is left out, so `page` drops those afterwards.
        Some(max_depth) => TopK::new(max_depth.min(depth + shown.len() + exclude.len()), filter),
        None => TopK::new(depth, filter).without(shown).without(exclude),
    }
}

fn rank<'a>(
    user: &Resolved,
    candidates: Candidates,
    calibration: Option<Calibration>,
    filter: &CatalogueFilter<'a>,
) -> Recommendations<'a> {
    let Candidates { mut items, source, erased } = candidates;
    if let Some(calibration) = calibration {
        // The popularity of a history leaks the attribute, so a covered user's list is not calibrated to it.
        let personal = source == ListSource::Model && erased.is_empty();
        let profile = if personal { user.history().items } else { &[] };
        calibration.apply(&mut items, filter.filters.offset + filter.filters.k, profile);
    }
    Recommendations { page: page(items, filter), because: None, source, erased }
}

fn page<'a>(mut list: Vec<Scored>, filter: &CatalogueFilter<'a>) -> ItemPage<'a> {
    let Filters { k, offset, shown, exclude, max_depth, .. } = filter.filters;
    if max_depth.is_some() {
        let unwanted: HashSet<_> = shown.iter().chain(exclude).collect();
        list.retain(|one| !unwanted.contains(&one.item));
    }
    let (passed, rest) = list.split_at(list.len().min(offset + k));
    let more = !rest.is_empty() && shown.len() + passed.len() < max_depth.unwrap_or(MAX_ITEMS).min(MAX_ITEMS);
    let items = filter.catalogue.items();
    ItemPage {
        items: passed.iter().skip(*offset).map(|one| (&*items[one.item.row()], one.score)).collect(),
        shown: more.then(|| shown.iter().copied().chain(passed.iter().map(|one| one.item)).collect()),
    }
}
