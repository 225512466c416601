//! What `recency` reads beside an item: the time since the event before, the kind of event, and the rating.
//!
//! Each such cue is a row of learnt effects, and an input's rows are added up. A row has a vector that is added to the
//! item's, then for each sum a logarithm of a factor on its rate of decay, then for each sum a change of the item's weight.

use itertools::Itertools;
use recuse_core::dataset::{EventKey, Histories, Input, Step};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng, Weights, add_scaled};

/// Gaps are binned by powers of three seconds. The last bin starts at 166 days.
const GAP_BINS: usize = 17;
/// The first row is for a gap that is not known, as in a session that a caller sends.
const GAP_ROWS: usize = 1 + GAP_BINS;
/// The commonest kinds of event are told apart.
const MAX_KINDS: usize = 15;
/// Ratings are binned by quantiles, so any scale will do.
const RATING_BINS: usize = 16;
/// Enough to find the commonest kinds and the quantiles.
const EXAMINED_STEPS: usize = 500_000;

/// Of the histories that stand for live traffic, these shares have no ratings, and one gap throughout.
const LIVE_SHARE_WITHOUT_RATINGS: f64 = 0.9;
const LIVE_SHARE_AT_STEADY_PACE: f64 = 0.55;
/// In seconds.
const MAX_LIVE_GAP: f32 = 1e6;

/// A stored history with other cues, as live traffic may have them: often without ratings, and at any pace.
/// An eraser that was fitted on the stored cues alone leaves more in the vectors of such traffic.
pub fn as_if_sent_live(steps: &[Step], rng: &mut Rng) -> Vec<Step> {
    let steady_gap = rng.bernoulli(LIVE_SHARE_AT_STEADY_PACE).then(|| MAX_LIVE_GAP.powf(rng.uniform()) as u32);
    let keeps_ratings = !rng.bernoulli(LIVE_SHARE_WITHOUT_RATINGS);
    let resend = |(number, &step): (u32, &Step)| Step {
        time: steady_gap.map_or(step.time, |gap| gap.saturating_mul(number)),
        rating: step.rating.filter(|_| keeps_ratings),
        ..step
    };
    (0..).zip(steps).map(resend).collect()
}

/// Which row of the effects each cue has.
#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary {
    pub reads_gaps: bool,
    kinds: Vec<EventKey>,
    /// The highest rating of each bin. Empty if the data has no ratings.
    rating_edges: Vec<f32>,
}

impl Vocabulary {
    pub fn of(train: &Histories, order_matters: bool) -> Self {
        let stride = train.steps().count().div_ceil(EXAMINED_STEPS).max(1);
        let likes = train.steps().step_by(stride).filter(|step| step.is_liked);

        let kinds = likes.clone().map(|step| step.event).filter(|&kind| kind != EventKey::default()).counts();
        let commonest = kinds.into_iter().k_largest_by_key(MAX_KINDS, |&(kind, count)| (count, kind));

        let ratings = likes.filter_map(|step| step.rating).sorted_unstable_by(f32::total_cmp).collect_vec();
        let edges =
            (1..=RATING_BINS).filter_map(|bin| ratings.get((bin * ratings.len() / RATING_BINS).checked_sub(1)?));
        Self {
            reads_gaps: order_matters && train.steps().next().is_some(),
            kinds: commonest.map(|(kind, _)| kind).collect(),
            rating_edges: edges.copied().dedup().collect(),
        }
    }

    /// Whether it tells no two inputs apart.
    pub fn is_empty(&self) -> bool {
        !self.reads_gaps && self.kinds.is_empty() && self.rating_edges.is_empty()
    }

    pub fn rows(&self) -> usize {
        GAP_ROWS + self.kinds.len() + self.rating_edges.len()
    }

    pub fn rows_of(&self, input: Input) -> impl Iterator<Item = usize> + use<> {
        let bin_of = |seconds: u32| seconds.checked_ilog(3).map_or(0, |power| 1 + power as usize).min(GAP_BINS - 1);
        let gap = input.gap.filter(|_| self.reads_gaps).map_or(0, |seconds| 1 + bin_of(seconds));
        let kind = self.kinds.iter().position(|&kind| kind == input.event).map(|place| GAP_ROWS + place);
        let rating = input.rating.zip(self.rating_edges.split_last()).map(|(rating, (_, inner_edges))| {
            GAP_ROWS + self.kinds.len() + inner_edges.partition_point(|&edge| edge < rating)
        });
        [Some(gap), kind, rating].into_iter().flatten()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cues {
    pub vocabulary: Vocabulary,
    pub effects: Matrix,
}

impl Cues {
    /// Adds the effects of the input's cues to `sum`.
    pub fn add_effects(&self, input: Input, sum: &mut [f32]) {
        self.vocabulary.rows_of(input).for_each(|row| add_scaled(sum, 1.0, self.effects.row(row)));
    }

    pub fn save(&self, weights: &mut Weights) {
        let Vocabulary { reads_gaps, kinds, rating_edges } = &self.vocabulary;
        weights.put_flag("cues.reads_gaps", *reads_gaps);
        weights.put_u32("cues.kinds", kinds.iter().map(|kind| kind.0).collect());
        weights.put_u32("cues.rating_edges", rating_edges.iter().map(|edge| edge.to_bits()).collect());
        weights.put("cues.effects", self.effects.clone());
    }

    /// `None` for a model that has none. `width` is that of a row of effects.
    pub fn load(weights: &mut Weights, width: usize) -> Result<Option<Self>> {
        if !weights.has("cues.effects") {
            return Ok(None);
        }
        let vocabulary = Vocabulary {
            reads_gaps: weights.take_flag("cues.reads_gaps")?,
            kinds: weights.take_u32("cues.kinds")?.into_iter().map(EventKey).collect(),
            rating_edges: weights.take_u32("cues.rating_edges")?.into_iter().map(f32::from_bits).collect(),
        };
        let effects = weights.take("cues.effects", Some(vocabulary.rows()), Some(width))?;
        Ok(Some(Self { vocabulary, effects }))
    }
}
