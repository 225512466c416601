//! The answers of a snapshot. A list takes four steps: resolve, erase, retrieve, rank.

use std::collections::HashSet;
use std::iter::{repeat, zip};

use itertools::Itertools;
use recuse_core::dataset::{ItemId, ItemKey};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_core::ranking::{CALIBRATION_POOL, Calibration, ListSource, Popularity, Scored, TopK, Visit};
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

/// Users who are scored together, each with their place in the batch.
#[derive(Default)]
struct Pass<'a> {
    visit: Option<Visit>,
    places: Vec<usize>,
    vectors: Vec<Served<'a>>,
    tops: Vec<TopK<'a>>,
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
        let mut candidates = Vec::new();
        // The users of one kind of visit share a pass over the items.
        let mut passes = Vec::<Pass>::new();
        for (place, (user, vector)) in zip(users, vectors).enumerate() {
            let top = self.empty_list_for(user, filter);
            let Some(vector) = vector else {
                let items = self.fallback(top, filter.filters);
                candidates.push(Candidates { items, source: ListSource::Popular, erased: Vec::new() });
                continue;
            };
            candidates.push(Candidates {
                items: Vec::new(),
                source: ListSource::Model,
                erased: vector.erased().into(),
            });

            let visit = filter.filters.at.map(|time| user.visit_at(time));
            let pass = match passes.iter().position(|pass| pass.visit == visit) {
                Some(found) => &mut passes[found],
                None => passes.push_mut(Pass { visit, ..Pass::default() }),
            };
            pass.places.push(place);
            pass.vectors.push(vector);
            pass.tops.push(top);
        }

        for Pass { visit, places, vectors, mut tops } in passes {
            if let Ok(items) = self.item_side() {
                items.search(&vectors, visit.and_then(|visit| self.blend_for(visit)), &mut tops);
            }
            zip(places, tops).for_each(|(place, top)| candidates[place].items = top.finish());
        }
        candidates
    }

    /// The popular list of someone without a vector: the fitted trend, unless the caller names a window. The items of all
    /// time follow those of a window, so it is never short.
    fn fallback(&self, top: TopK, filters: &Filters) -> Vec<Scored> {
        if let Some(scores) = self.fitted_trend().filter(|_| filters.days.is_none()) {
            return self.with_the_rest_last(top, scores.iter().copied());
        }
        let Some(days) = filters.days.or(self.popular_days()) else { return self.of_all_time(top) };
        let Popularity { counts, users } = self.catalogue().popularity();
        let recent = self.catalogue().trend().counts(days);
        let recent = recent.iter().copied().chain(repeat(0));
        let score =
            |(&ever, recent): (&u32, u32)| (recent as f32 + ever as f32 / (users + 1) as f32) / users.max(1) as f32;
        self.with_the_rest_last(top, zip(counts, recent).map(score))
    }

    fn of_all_time(&self, top: TopK) -> Vec<Scored> {
        let Popularity { counts, users } = self.catalogue().popularity();
        self.with_the_rest_last(top, counts.iter().map(|&count| count as f32 / users.max(1) as f32))
    }

    /// Lists by `scores`, which are by item key. The described items that nobody has follow with the score 0, so that
    /// the row of a new department is not empty.
    fn with_the_rest_last(&self, mut top: TopK, scores: impl Iterator<Item = f32>) -> Vec<Scored> {
        let counts = self.catalogue().popularity().counts;
        top.push_all(scores, |row| counts[row] > 0);
        if top.tighten() <= 0.0 {
            let unused =
                zip(self.catalogue().items(), counts).filter(|&(item, &users)| users == 0 && item.is_described());
            unused.for_each(|(item, _)| top.push(item.key, 0.0));
        }
        top.finish()
    }

    /// The items that most users had in the newest `filters.days`, or ever. With `at`, a newcomer's list.
    pub fn popular<'a>(&'a self, filters: &'a Filters) -> ItemPage<'a> {
        let filter = CatalogueFilter { catalogue: self.catalogue(), filters };
        let top = empty_list(&filter);
        let items = match (filters.days, filters.at) {
            (Some(days), _) => {
                top.most_popular(&self.catalogue().trend().counts(days), self.catalogue().popularity().users)
            }
            (None, Some(_)) => self.fallback(top, filters),
            (None, None) => self.of_all_time(top),
        };
        page(items, &filter)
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
