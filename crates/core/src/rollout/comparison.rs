//! Sums up the events of a rollout's two arms, one person at a time.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::assignment::Assignment;
use super::interval::{Stratum, Sums, compare};
use crate::audit::Estimate;
use crate::dataset::{EventKey, EventName, UserDigest};
use crate::numeric::rounded;

const DAY: i64 = 86_400_000_000;
/// Of one person's events of one kind, at most this many count on each day. Otherwise one crawler would drown any lift.
const MAX_EVENTS_PER_DAY: u32 = 100;
/// People are stratified by their events in this span before the start, or if they had none in it, by all their events.
const RECENT: i64 = 28 * DAY;
/// Those counts are binned by powers of two.
const BINS: usize = 10;
const NEWCOMERS: usize = 2 * BINS;
const STRATA: usize = NEWCOMERS + 1;
/// The lift is also given as it stood at this many evenly spaced times.
const POINTS: usize = 30;
/// The commonest kinds of event are reported.
const MAX_KINDS: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Findings {
    /// How many were compared.
    pub people: PeopleInArms,
    /// For all kinds of event together, and then for each, the commonest first.
    pub results: Vec<EventResult>,
    /// The lift for all kinds together, as it stood at 30 evenly spaced times.
    pub over_time: Vec<LiftAt>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PeopleInArms {
    pub control: usize,
    pub treated: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct EventResult {
    /// Null for all kinds together.
    pub event: Option<EventName>,
    /// Events for each person, adjusted for how active the arm's people were before the start.
    pub control: f64,
    pub treated: f64,
    /// `treated / control - 1`, with a 95% interval that holds however often it is read. Null until ten people of each
    /// arm have such an event.
    pub lift: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LiftAt {
    /// Since the start.
    pub days: f64,
    pub lift: Option<Estimate>,
}

/// By stratum, and then by arm.
type Table<T> = [[T; 2]; STRATA];

pub struct Comparison {
    assignment: Assignment,
    /// In microseconds since 1970.
    period: Range<i64>,
    people: Table<usize>,
    /// Of all kinds of event, from the start up to each point.
    over_time: Vec<Table<Sums>>,
    by_kind: HashMap<EventKey, Table<Sums>>,
}

impl Comparison {
    /// `period` must not be empty.
    pub fn new(assignment: Assignment, period: Range<i64>) -> Self {
        Self {
            assignment,
            period,
            people: Table::default(),
            over_time: vec![Table::default(); POINTS],
            by_kind: HashMap::new(),
        }
    }

    /// Takes in one person, with the time and the kind of each of their events, oldest first.
    /// `was_stored` is whether they were known at the start, even without an event.
    pub fn add(&mut self, person: UserDigest, was_stored: bool, events: &[(i64, EventKey)]) {
        let Range { start, end } = self.period;
        let [dormant, before, until_end] =
            [start - RECENT, start, end].map(|limit| events.partition_point(|&(time, _)| time < limit));
        let bin = |count: usize| (count.checked_ilog2().map_or(0, |power| power as usize + 1)).min(BINS - 1);
        let stratum = match before - dormant {
            0 if before == 0 && !was_stored => NEWCOMERS,
            0 => bin(before),
            recent => BINS + bin(recent),
        };
        let during = &events[before..until_end];
        if stratum == NEWCOMERS && during.is_empty() {
            return;
        }
        let arm = usize::from(self.assignment.treats(person));
        self.people[stratum][arm] += 1;

        let mut by_point = [0; POINTS];
        let mut by_kind = Vec::<(EventKey, u32)>::new();
        for day in during.chunk_by(|left, right| (left.0 - start) / DAY == (right.0 - start) / DAY) {
            let of_kinds = day.iter().sorted_by_key(|&&(_, kind)| kind).chunk_by(|&&(_, kind)| kind);
            for (kind, events) in &of_kinds {
                let points = events.take(MAX_EVENTS_PER_DAY as usize).map(|&(time, _)| self.point_of(time));
                by_kind.push((kind, points.map(|point| by_point[point] += 1).count() as u32));
            }
        }

        let mut so_far = 0;
        for (table, count) in self.over_time.iter_mut().zip(by_point) {
            so_far += count;
            table[stratum][arm].add(so_far);
        }
        for (kind, count) in
            by_kind.into_iter().filter(|&(kind, _)| kind != EventKey::default()).into_grouping_map().sum()
        {
            self.by_kind.entry(kind).or_default()[stratum][arm].add(count);
        }
    }

    fn point_of(&self, time: i64) -> usize {
        let Range { start, end } = self.period;
        (i128::from(time - start) * POINTS as i128 / i128::from(end - start)) as usize
    }

    pub fn finish(&self, names: &HashMap<EventKey, EventName>) -> Findings {
        let [control, treated] = [0, 1].map(|arm| self.people.iter().map(|arms| arms[arm]).sum());
        let result = |event: Option<&EventName>, table| {
            let (totals, lift) = self.compare(table);
            let [control, treated] = totals.map(|total| rounded(total / usize::max(control + treated, 1) as f64));
            EventResult { event: event.cloned(), control, treated, lift }
        };
        let size = |table: &Table<Sums>| table.as_flattened().iter().map(|sums| sums.events()).sum::<f64>();
        let named = self.by_kind.iter().filter_map(|(kind, table)| Some((names.get(kind)?, table)));
        let commonest = named.sorted_by(|left, right| size(right.1).total_cmp(&size(left.1)).then(left.0.cmp(right.0)));
        let of_kinds = commonest.take(MAX_KINDS).map(|(name, table)| result(Some(name), table));

        let days_per_point = (self.period.end - self.period.start) as f64 / DAY as f64 / POINTS as f64;
        let lift_at =
            |(point, table): (u32, _)| LiftAt { days: days_per_point * f64::from(point), lift: self.compare(table).1 };
        Findings {
            people: PeopleInArms { control, treated },
            results: [result(None, &self.over_time[POINTS - 1])].into_iter().chain(of_kinds).collect(),
            over_time: (1..).zip(&self.over_time).map(lift_at).collect(),
        }
    }

    fn compare(&self, table: &Table<Sums>) -> ([f64; 2], Option<Estimate>) {
        let stratum =
            |place: usize| Stratum { people: (place != NEWCOMERS).then_some(self.people[place]), sums: table[place] };
        compare((0..STRATA).map(stratum), self.assignment.share.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::UserId;
    use crate::numeric::Rng;

    const PEOPLE: usize = 20_000;
    const DAYS: i64 = 30;
    const RUNS: u64 = 100;

    /// Each visitor's likes from four weeks before the start to the end, as they would be with a click rate that is a
    /// tenth higher. Beside each is whether it happens at the usual rate too. Their rates are log-normal, and half of them are new.
    fn visitors() -> Vec<(UserDigest, Vec<(i64, bool)>)> {
        let mut rng = Rng::new(0);
        let visitor = |number: usize| {
            let clicks_per_day = 0.1 * f64::from(rng.normal()).exp();
            let first_day = if number.is_multiple_of(2) { -28 } else { rng.below(DAYS as usize) as i64 };
            let mut likes = Vec::new();
            for day in first_day..DAYS {
                for place in 0..rng.binomial(20, (1.1 * clicks_per_day / 20.0).min(1.0)) {
                    likes.push((day * DAY + place as i64, rng.bernoulli(1.0 / 1.1)));
                }
            }
            (number.to_string().parse::<UserId>().unwrap().digest(), likes)
        };
        (0..PEOPLE).map(visitor).collect()
    }

    /// Each run assigns the visitors afresh.
    fn runs(share: f64, has_lift: bool) -> Vec<Findings> {
        let visitors = visitors();
        let run = |salt| {
            let assignment = Assignment { share: share.try_into().unwrap(), salt };
            let mut comparison = Comparison::new(assignment, 0..DAYS * DAY);
            for (person, likes) in &visitors {
                let is_lifted = has_lift && assignment.treats(*person);
                let likes = likes.iter().filter(|&&(time, is_usual)| is_usual || (is_lifted && time >= 0));
                comparison.add(*person, false, &likes.map(|&(time, _)| (time, EventKey::default())).collect_vec());
            }
            comparison.finish(&HashMap::new())
        };
        (0..RUNS).map(run).collect()
    }

    #[test]
    fn a_lift_of_a_tenth_among_20_000_people_in_equal_arms_is_found_in_90_of_100_runs() {
        let found_at = |share: f64| {
            let lifts = runs(share, true).iter().map(|findings| findings.results[0].lift.unwrap()).collect_vec();
            let found = lifts.iter().filter(|lift| lift.low > 0.0).count();
            let covering = lifts.iter().filter(|lift| lift.low < 0.1 && 0.1 < lift.high).count();
            let mean = lifts.iter().map(|lift| lift.value).sum::<f64>() / RUNS as f64;
            println!(
                "at a share of {share}, {found} runs find the lift, and {covering} cover it; their mean is {mean:.3}"
            );
            assert!(covering >= 95 && (mean - 0.1).abs() < 0.01);
            found
        };
        let [of_half, of_a_tenth] = [0.5, 0.1].map(found_at);
        assert!(of_half >= 90 && of_a_tenth < of_half);
    }

    #[test]
    fn of_100_runs_without_a_lift_at_most_7_ever_show_one_in_30_days() {
        for share in [0.5, 0.1] {
            let shows_one = |point: &LiftAt| point.lift.is_some_and(|lift| lift.low > 0.0 || lift.high < 0.0);
            let runs = runs(share, false);
            assert!(runs.iter().all(|findings| findings.over_time.iter().all(|point| point.lift.is_some())));
            let misled = runs.iter().filter(|findings| findings.over_time.iter().any(shows_one)).count();
            println!("at a share of {share}, {misled} runs ever show a lift");
            assert!(misled <= 7);
        }
    }

    #[test]
    fn a_crawler_counts_a_hundred_times_a_day_for_each_kind() {
        let names: [EventName; 2] = ["view", "purchase"].map(|name| name.parse().unwrap());
        let mut comparison = Comparison::new(Assignment { share: 0.5.try_into().unwrap(), salt: 0 }, 0..2 * DAY);
        let events = (0..2000).map(|number| (number * DAY / 1000, names[usize::from(number % 100 == 0)].key()));
        comparison.add("crawler".parse::<UserId>().unwrap().digest(), false, &events.collect_vec());

        let results = comparison.finish(&names.iter().map(|name| (name.key(), name.clone())).collect()).results;
        // The one person stands for two, in the one arm that has anybody.
        let counts = results.iter().map(|one| (one.event.as_ref(), (one.control + one.treated) / 2.0)).collect_vec();
        assert_eq!(counts, [(None, 220.0), (Some(&names[0]), 200.0), (Some(&names[1]), 20.0)]);
    }
}
