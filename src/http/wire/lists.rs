//! Lists and vectors, as they are served.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use recuse_core::dataset::{ItemId, ItemKey, UserId};
use recuse_core::erasure::Erased;
use recuse_core::ranking::ListSource;
use serde::{Deserialize, Serialize};

use recuse_service::serving::{self, MAX_ITEMS};

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Embedding {
    user_id: UserId,
    /// The vector as served, after every module that covers the user.
    vector: Vec<f32>,
    model_version: Option<i64>,
    erased: Vec<Erased>,
}

impl Embedding {
    pub fn new(user_id: UserId, serving::Embedding { vector, model_version, erased }: serving::Embedding) -> Self {
        Self { user_id, vector, model_version, erased }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Recommendations<'a> {
    /// Null for an anonymous session.
    pub user_id: Option<UserId>,
    #[serde(flatten)]
    pub page: ItemPage<'a>,
    pub source: ListSource,
    /// The active model, if there is one, or that of the user's arm of a rollout.
    pub model_version: Option<i64>,
    /// Empty for the popular list, which uses no vector.
    pub erased: Vec<Erased>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ItemPage<'a> {
    /// Best first. Fewer than `k` if there are no more.
    pub items: Vec<Recommendation<'a>>,
    /// Pass it as `cursor` for a page that repeats none of these. Null at the end, or after 10,000 items.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    next_cursor: Option<ListCursor>,
    /// It is there if a condition names a category, or a member of a list, that no item has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "openapi", schema(required = false))]
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Recommendation<'a> {
    #[cfg_attr(feature = "openapi", schema(value_type = ItemId))]
    item_id: &'a str,
    pub score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<&'a str>,
    /// With `explain`: up to three of the user's items that count most for this one, the strongest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<ItemId>>))]
    because: Option<Vec<&'a str>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SimilarItems<'a> {
    pub item_id: ItemId,
    #[serde(flatten)]
    pub page: ItemPage<'a>,
    pub model_version: Option<i64>,
}

impl<'a> Recommendations<'a> {
    pub fn new(user_id: Option<UserId>, list: serving::Recommendations<'a>) -> Self {
        let mut page = ItemPage::from(list.page);
        for (item, reasons) in page.items.iter_mut().zip(list.because.into_iter().flatten()) {
            item.because = Some(reasons.iter().map(|reason| reason.item_id.as_str()).collect());
        }
        Self { user_id, page, source: list.source, model_version: list.model_version, erased: list.erased }
    }
}

impl<'a> From<serving::ItemPage<'a>> for ItemPage<'a> {
    fn from(page: serving::ItemPage<'a>) -> Self {
        let items = page.items.into_iter().map(|(item, score)| Recommendation {
            item_id: item.item_id.as_str(),
            score,
            title: item.title.as_deref(),
            because: None,
        });
        Self { items: items.collect(), next_cursor: page.shown.map(ListCursor), warnings: page.warnings }
    }
}

/// The items of the pages before. A cursor holds them all, because a position or a score would let
/// pages overlap whenever the history, the model or a module changed between two calls.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ListCursor(pub Vec<ItemKey>);

impl From<ListCursor> for String {
    fn from(ListCursor(items): ListCursor) -> Self {
        URL_SAFE_NO_PAD.encode(items.iter().map(|item| item.0.to_le_bytes()).collect::<Vec<_>>().as_flattened())
    }
}

impl TryFrom<String> for ListCursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match URL_SAFE_NO_PAD.decode(text).as_ref().map(|bytes| bytes.as_chunks()) {
            Ok((keys, [])) if keys.len() < MAX_ITEMS => {
                Ok(Self(keys.iter().map(|&key| ItemKey(u32::from_le_bytes(key))).collect()))
            }
            _ => Err("expected the `next_cursor` of the page before"),
        }
    }
}
