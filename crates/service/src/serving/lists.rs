//! The answers of a snapshot. A list takes four steps: resolve, erase, retrieve, rank.

use std::iter::{repeat, zip};

use itertools::Itertools;
use recuse_core::dataset::ItemKey;
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_core::ranking::{CALIBRATION_POOL, Calibration, ListSource, Popularity, Scored, TopK, Visit};
use recuse_store::Item;

use super::draft::{Draft, ItemPage, LeftOut};
use super::explanation::MAX_OCCLUDED;
use super::filters::Filters;
use super::item_side::ItemSide;
use super::resolve::{Audience, Resolved};
use super::served::Served;
use super::snapshot::Snapshot;
use super::user::Person;
use crate::trace::Reason;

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
    /// The active model's, or that of the user's arm of a rollout.
    pub model_version: Option<i64>,
    /// The modules that were applied. Empty for the popular list, which uses no vector.
    pub erased: Vec<Erased>,
}

pub struct Embedding {
    pub vector: Vec<f32>,
    pub model_version: Option<i64>,
    pub erased: Vec<Erased>,
}

/// One user of a batch, after the first two steps.
struct Asker<'a, 'f> {
    user: &'f Resolved<'f>,
    /// The snapshot that answers them.
    arm: &'a Snapshot,
    /// `None` if they get the popular list.
    vector: Option<Served<'a>>,
    visit: Option<Visit>,
    draft: Draft<'a, 'f>,
}

impl Snapshot {
    /// Roughly what one list costs.
    pub fn cost_ns(&self, filters: &Filters) -> usize {
        let items = self.catalogue().items().len();
        let scan = self.item_side().map_or(0, ItemSide::cost_ns).max(items);
        let selective = filters.allow.is_some() || !filters.conditions.is_empty() || filters.max_per_category.is_some();
        let filtering = if selective { FILTER_NS_PER_ITEM * items } else { 0 };
        let vectors = if filters.explain { MAX_OCCLUDED } else { 1 };
        let explaining = if filters.explain { EXPLANATION_NS_PER_ITEM * filters.k } else { 0 };
        let own = scan.saturating_add(
            vectors * self.encoding_ns() + explaining + filtering + OUTPUT_NS_PER_ITEM * (filters.k + filters.offset),
        );
        own.max(self.treated().map_or(0, |treated| treated.cost_ns(filters)))
    }

    /// The same for a list of similar items. The first one of a model builds an index.
    pub fn similar_cost_ns(&self, filters: &Filters) -> usize {
        let is_ready = |arm: &Self| arm.item_side().is_ok_and(ItemSide::has_likeness_index);
        if is_ready(self) && self.treated().is_none_or(is_ready) { self.cost_ns(filters) } else { usize::MAX }
    }

    /// One list for each audience. Whoever has no vector to serve, for any reason, gets the popular list.
    pub fn recommend(&self, audiences: &[Audience], filters: &Filters) -> Vec<Recommendations<'_>> {
        let mut lists = Vec::with_capacity(audiences.len());
        for group in audiences.chunks(GROUP) {
            let resolve = |audience| Resolved { preview: filters.preview.as_ref(), ..Audience::resolve(audience) };
            lists.extend(self.recommend_to(&group.iter().map(resolve).collect_vec(), filters));
        }
        lists
    }

    pub(super) fn recommend_to(&self, users: &[Resolved], filters: &Filters) -> Vec<Recommendations<'_>> {
        let asker = |user| {
            let arm = self.arm_for(user);
            let vector = arm.erase(user);
            vector.as_ref().map_or_else(|why| Reason::of_fallback(why.code), |_| Reason::None).count_list();
            let vector = vector.ok();
            let draft = Draft::new(self.catalogue(), filters, self.left_out_for(user, filters));
            Asker { visit: filters.at.map(|time| Resolved::visit_at(user, time)), user, arm, vector, draft }
        };
        let askers = users.iter().map(asker).collect_vec();
        let found = retrieve(&askers, filters);
        zip(&askers, found).map(|(asker, best)| asker.rank(best, filters)).collect()
    }

    /// What is missing from a list is the history, so not every caller gets a list that leaves it out.
    fn left_out_for<'u>(&self, user: &Resolved<'u>, filters: &Filters) -> LeftOut<'u> {
        if filters.include_seen || self.is_unprofiled(user) {
            return LeftOut::default();
        }
        // A caller who steers the vector could search the whole catalogue for what is missing from its top.
        let could_search = filters.max_depth.is_some() && user.is_steered();
        LeftOut {
            items: user.session.map_or(&[], |session| session.items),
            seen_by: user.stored.filter(|_| !filters.hides_history && !could_search),
        }
    }

    /// The same for a list that is alike for everyone. Beside that of nobody, it would show a widget what the user has seen.
    fn left_out_of_shared_list<'u>(&self, user: &Resolved<'u>, filters: &Filters) -> LeftOut<'u> {
        if filters.max_depth.is_some() { LeftOut::default() } else { self.left_out_for(user, filters) }
    }

    fn search(&self, vectors: &[&Served], visit: Option<Visit>, tops: &mut [TopK]) {
        if let Ok(items) = self.item_side() {
            items.search(vectors, visit.and_then(|visit| self.blend_for(visit)), tops);
        }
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
    pub fn popular(&self, user: Option<&Person>, filters: &Filters) -> Recommendations<'_> {
        self.shared_list(user, filters, filters.at.is_some())
    }

    /// Without `days`, it is the fitted trend if `is_trending`, and otherwise by all time.
    pub(super) fn shared_list(
        &self,
        user: Option<&Person>,
        filters: &Filters,
        is_trending: bool,
    ) -> Recommendations<'_> {
        let user = Resolved::of(user);
        let arm = self.arm_for(&user);
        let catalogue = self.catalogue();
        let search = |top: TopK| match filters.days {
            Some(days) => top.most_popular(&catalogue.trend().counts(days), catalogue.popularity().users),
            None if is_trending => arm.fallback(top, filters),
            None => arm.of_all_time(top),
        };
        let draft = Draft::new(catalogue, filters, self.left_out_of_shared_list(&user, filters));
        Reason::Asked.count_list();
        arm.without_vector(draft.finish(search(draft.empty()), search), ListSource::Popular)
    }

    pub fn similar(
        &self,
        item: Option<ItemKey>,
        user: Option<&Person>,
        filters: &Filters,
    ) -> Result<Recommendations<'_>> {
        let item = item.ok_or_else(|| Code::NotFound.because("there is no such item"))?;
        let user = Resolved::of(user);
        let arm = self.arm_for(&user);
        let items = arm.item_side()?;
        let own =
            items.vector(item).ok_or_else(|| Code::NoVector.because("the active model has no vector for this item"))?;

        let search = |top: TopK| items.similar(own, top);
        let left_out = LeftOut { items: &[item], ..self.left_out_of_shared_list(&user, filters) };
        let draft = Draft::new(self.catalogue(), filters, left_out);
        Reason::None.count_list();
        Ok(arm.without_vector(draft.finish(search(draft.empty()), search), ListSource::Model))
    }

    pub(super) fn without_vector<'a>(&self, page: ItemPage<'a>, source: ListSource) -> Recommendations<'a> {
        Recommendations { page, because: None, source, model_version: self.model_version(), erased: Vec::new() }
    }

    pub fn embedding(&self, audience: &Audience) -> Result<Embedding> {
        let user = audience.resolve();
        let arm = self.arm_for(&user);
        let served = arm.erase(&user)?;
        Ok(Embedding {
            vector: served.vector().into(),
            model_version: arm.model_version(),
            erased: served.erased().into(),
        })
    }
}

/// Each asker's best items. Those of one arm and one kind of visit share a pass over the items.
fn retrieve(askers: &[Asker], filters: &Filters) -> Vec<Vec<Scored>> {
    let mut found = vec![Vec::new(); askers.len()];
    let mut waiting = Vec::new();
    for (place, asker) in askers.iter().enumerate() {
        match &asker.vector {
            Some(vector) => waiting.push((place, vector)),
            None => found[place] = asker.search(asker.draft.empty(), filters),
        }
    }

    while let Some(&(first, _)) = waiting.first() {
        let Asker { arm, visit, .. } = askers[first];
        let is_alike =
            |&mut (place, _): &mut (usize, _)| std::ptr::eq(askers[place].arm, arm) && askers[place].visit == visit;
        let (places, vectors): (Vec<_>, Vec<_>) = waiting.extract_if(.., is_alike).unzip();
        let mut tops = places.iter().map(|&place| askers[place].draft.empty()).collect_vec();
        arm.search(&vectors, visit, &mut tops);
        zip(places, tops).for_each(|(place, top)| found[place] = top.finish());
    }
    found
}

impl<'a> Asker<'a, '_> {
    /// A search for this asker alone.
    fn search(&self, mut top: TopK, filters: &Filters) -> Vec<Scored> {
        let Some(vector) = &self.vector else { return self.arm.fallback(top, filters) };
        self.arm.search(&[vector], self.visit, std::slice::from_mut(&mut top));
        top.finish()
    }

    fn rank(&self, mut best: Vec<Scored>, filters: &Filters) -> Recommendations<'a> {
        if let Some(strength) = filters.calibrate {
            // The popularity of a history leaks the attribute, so a covered user's list is not calibrated to it.
            let is_personal = self.vector.as_ref().is_some_and(|vector| vector.erased().is_empty());
            let profile = if is_personal { self.user.history().items } else { &[] };
            let places = filters.max_per_category.map_or(filters.offset + filters.k, |_| CALIBRATION_POOL);
            Calibration::new(self.arm.catalogue().popularity(), strength).apply(&mut best, places, profile);
        }
        let page = self.draft.finish(best, |top| self.search(top, filters));
        let because = filters.explain.then(|| self.reasons(&page));
        let list = Recommendations { because, ..self.arm.without_vector(page, ListSource::Popular) };
        match &self.vector {
            Some(vector) => Recommendations { source: ListSource::Model, erased: vector.erased().into(), ..list },
            None => list,
        }
    }

    fn reasons(&self, page: &ItemPage) -> Vec<Vec<&'a Item>> {
        let listed = page.items.iter().map(|(item, _)| item.key).collect_vec();
        let reasons = self.arm.explain(self.user, &listed).unwrap_or_else(|| vec![Vec::new(); listed.len()]);
        let items = self.arm.catalogue().items();
        reasons.into_iter().map(|keys| keys.into_iter().map(|key| &*items[key.row()]).collect()).collect()
    }
}
