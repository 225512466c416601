//! Lists from a snapshot: for users, for sessions, and of similar items.

use serde::Serialize;
use utoipa::ToSchema;

use super::filters::{Filters, MOST_ITEMS, Offer, Shown};
use super::{Erased, Snapshot};
use crate::dataset::{ItemId, ItemKey, UserId};
use crate::error::{Code, Result};
use crate::ranking::{CALIBRATION_POOL, Calibration, Scored, Top};

/// So many users share each pass over the items. Their state must fit the processor's cache.
const GROUP: usize = 32;

/// Whom a list is for.
pub enum Audience {
    User(UserId),
    /// A history that the caller sent. With a user, their modules and seen items apply as well.
    Session {
        user: Option<UserId>,
        history: Vec<ItemKey>,
    },
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Recommendations<'a> {
    /// Null for an anonymous session.
    pub user_id: Option<&'a UserId>,
    #[serde(flatten)]
    pub page: ItemPage<'a>,
    pub source: ListSource,
    /// The active model, if there is one.
    pub model_version: Option<i64>,
    /// Empty for the popular list, which uses no vector.
    pub erased: Vec<Erased>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ItemPage<'a> {
    /// Best first. Fewer than `k` if there are no more.
    pub items: Vec<Recommendation<'a>>,
    /// Pass it as `cursor` for a page that repeats none of these. Null at the end, or after 10,000 items.
    #[schema(value_type = Option<String>)]
    pub next_cursor: Option<Shown>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Recommendation<'a> {
    pub item_id: &'a ItemId,
    pub score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ListSource {
    Model,
    Popular,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SimilarItems<'a> {
    pub item_id: ItemId,
    #[serde(flatten)]
    pub page: ItemPage<'a>,
    pub model_version: Option<i64>,
}

impl<'a> Offer<'a> {
    /// One item more than the page, to tell whether another follows.
    fn top(&self) -> Top<'_> {
        let Filters { k, offset, cursor, exclude, calibrate, .. } = self.filters;
        let depth = (offset + k + 1).max(calibrate.map_or(0, |_| CALIBRATION_POOL));
        Top::new(depth, self).without(&cursor.0).without(exclude)
    }

    fn page(&self, list: &[Scored]) -> ItemPage<'a> {
        let Filters { k, offset, cursor, .. } = self.filters;
        let (passed, rest) = list.split_at(list.len().min(offset + k));
        let describe = |one: &Scored| {
            let item = &self.catalogue.items()[one.item.row()];
            Recommendation { item_id: &item.item_id, score: one.score, title: item.title.as_deref() }
        };
        let more = !rest.is_empty() && cursor.0.len() + passed.len() < MOST_ITEMS;
        ItemPage {
            items: passed.iter().skip(*offset).map(describe).collect(),
            next_cursor: more
                .then(|| Shown(cursor.0.iter().copied().chain(passed.iter().map(|one| one.item)).collect())),
        }
    }
}

impl Snapshot {
    /// Roughly what one list costs, in nanoseconds.
    pub fn effort(&self, filters: &Filters) -> usize {
        let items = self.catalogue().items().len();
        let choosy = if filters.allow.is_some() || filters.categories.is_some() { 30 * items } else { 0 };
        let scan = self.model().map_or(0, |model| model.scorer().effort()).max(items);
        scan.saturating_add(choosy + 200 * (filters.k + filters.offset))
    }

    /// Whoever has no vector to serve, for any reason, gets the popular list.
    pub fn recommend<'a>(&'a self, audiences: &'a [Audience], filters: &'a Filters) -> Vec<Recommendations<'a>> {
        let (offer, popularity) = (Offer { catalogue: self.catalogue(), filters }, self.catalogue().popularity());
        let calibration = filters.calibrate.map(|strength| Calibration::new(popularity, strength));
        let mut answers = Vec::with_capacity(audiences.len());
        for group in audiences.chunks(GROUP) {
            let (mut vectors, mut tops, mut pending) = (Vec::new(), Vec::new(), Vec::new());
            for audience in group {
                let (user_id, session) = match audience {
                    Audience::User(user) => (Some(user), None),
                    Audience::Session { user, history } => (user.as_ref(), Some(&history[..])),
                };
                let digest = user_id.map(UserId::digest);
                let stored = digest.and_then(|digest| self.catalogue().user(digest));
                let own = stored.map_or(&[][..], |user| &user.history);
                let top = if filters.include_seen {
                    offer.top()
                } else {
                    offer.top().without(own).without(session.unwrap_or_default())
                };
                let (popular, erased) = match self.served(digest, stored, session) {
                    Ok((vector, erased)) => {
                        vectors.push(vector);
                        tops.push(top);
                        (None, erased)
                    }
                    Err(_) => (Some(top.most_popular(popularity.counts, popularity.users)), Vec::new()),
                };
                // A history's popularity tells of the attribute, so a covered user's list must not follow it.
                let profile = if popular.is_none() && erased.is_empty() { session.unwrap_or(own) } else { &[] };
                pending.push((user_id, popular, erased, profile));
            }
            if let Ok(model) = self.model() {
                model.score(&vectors, &mut tops);
            }
            let mut scored = tops.into_iter().map(Top::finish);
            answers.extend(pending.into_iter().map(|(user_id, popular, erased, profile)| {
                let source = if popular.is_some() { ListSource::Popular } else { ListSource::Model };
                let mut list = popular.or_else(|| scored.next()).unwrap_or_default();
                calibration.inspect(|calibration| calibration.apply(&mut list, filters.offset + filters.k, profile));
                Recommendations {
                    user_id,
                    page: offer.page(&list),
                    source,
                    model_version: self.model_version(),
                    erased,
                }
            }));
        }
        answers
    }

    pub fn similar<'a>(&'a self, item_id: ItemId, filters: &'a Filters) -> Result<SimilarItems<'a>> {
        let key = self
            .catalogue()
            .item_key(item_id.as_str())
            .ok_or_else(|| Code::NotFound.because("there is no such item"))?;
        let (scorer, offer) = (self.model()?.scorer(), Offer { catalogue: self.catalogue(), filters });
        if !scorer.knows(key) {
            return Err(Code::NoVector.because("the active model has no vector for this item"));
        }
        let mut top = offer.top();
        scorer.similar(key, &mut top);
        Ok(SimilarItems { item_id, page: offer.page(&top.finish()), model_version: self.model_version() })
    }
}
