//! How the classes' top 10s differ, before an erasure and after it.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, izip};
use recuse_core::audit::{Estimate, Exposure, ExposureRow, ItemLabel, MIN_CLASS_USERS};
use recuse_core::dataset::{Classes, ItemKey, UserKey};
use recuse_core::numeric::{Rng, mean, rounded};

use super::bootstrap::Resamples;

const SHUFFLES: usize = 10;
const MAX_CATEGORIES: usize = 20;
const MAX_ITEMS: usize = 10;
const NO_GAP: Estimate = Estimate { value: 0.0, low: 0.0, high: 0.0 };

/// `shown` has, before and after, the items in all the top-10 places of each of `users`.
/// `None` unless two classes are large enough.
pub fn exposure(
    users: &[UserKey],
    shown: [&[Vec<ItemKey>]; 2],
    classes: &Classes,
    labels: &[ItemLabel],
) -> Option<Exposure> {
    let (rows, groups) = Groups::of(users, classes)?;
    let label = |item: &ItemKey| labels.get(item.row());
    let items = Table::of(&rows, shown, |item| Some(item.row()));
    let categories =
        Table::of(&rows, shown, |item| label(item).into_iter().flat_map(|label| label.categories.iter().unique()));

    let mut shuffled = groups.members.clone();
    let mut rng = Rng::new(0);
    let by_chance = (0..2 * SHUFFLES).map(|round| {
        rng.shuffle(&mut shuffled);
        items.gap(round % 2, &shuffled, &vec![1.0; rows.len()])
    });
    let [gap_before, gap_after] =
        [0, 1].map(|stage| recentred(groups.resamples.estimate(|counts| items.gap(stage, &groups.members, counts))));
    let item_name =
        |&row: &usize| labels.get(row).map_or((row.to_string(), None), |label| (label.id.clone(), label.title.clone()));
    Some(Exposure {
        gap_before,
        gap_after,
        gap_by_chance: rounded(mean(by_chance)?),
        categories: categories.widest(MAX_CATEGORIES, &groups, |&name| (name.clone(), None)),
        items: items.widest(MAX_ITEMS, &groups, item_name),
    })
}

/// Resampling adds noise, which widens every gap. So only the width of its interval holds.
fn recentred(Estimate { value, low, high }: Estimate) -> Estimate {
    let margin = (high - low) / 2.0;
    Estimate { value, low: rounded((value - margin).max(0.0)), high: rounded((value + margin).min(1.0)) }
}

/// The classes that are large enough.
struct Groups {
    names: Vec<String>,
    /// Each user's place in `names`.
    members: Vec<usize>,
    resamples: Resamples,
}

impl Groups {
    /// Also returns the places of their members among `users`.
    fn of(users: &[UserKey], classes: &Classes) -> Option<(Vec<usize>, Self)> {
        let sizes = users.iter().filter_map(|&user| classes.group(user)).counts();
        let large = sizes
            .into_iter()
            .filter(|&(_, size)| size >= MIN_CLASS_USERS)
            .map(|(group, _)| group)
            .sorted()
            .collect_vec();
        let place = |(row, &user): (usize, &UserKey)| Some((row, large.binary_search(&classes.group(user)?).ok()?));
        let (rows, members): (Vec<_>, Vec<_>) = users.iter().enumerate().filter_map(place).unzip();
        let all_names = classes.group_names();
        let names = large.iter().map(|&group| all_names[group].clone()).collect_vec();
        (names.len() > 1).then(|| (rows, Self { names, resamples: Resamples::of(members.len()), members }))
    }
}

/// The share of each user's places that goes to each column, which is an item or a category.
struct Table<K> {
    columns: IndexSet<K>,
    /// Before and after: for each user, their columns and shares.
    shares: [Vec<IndexMap<usize, f64>>; 2],
}

impl<K: std::hash::Hash + Eq> Table<K> {
    fn of<I: IntoIterator<Item = K>>(
        rows: &[usize],
        shown: [&[Vec<ItemKey>]; 2],
        keys: impl Fn(&ItemKey) -> I,
    ) -> Self {
        let mut columns = IndexSet::new();
        let mut shares_of = |places: &Vec<ItemKey>| {
            let mut shares = IndexMap::new();
            for key in places.iter().flat_map(&keys) {
                *shares.entry(columns.insert_full(key).0).or_default() += (places.len() as f64).recip();
            }
            shares
        };
        let shares = shown.map(|shown| rows.iter().map(|&row| shares_of(&shown[row])).collect());
        Self { columns, shares }
    }

    /// For each group, its size and its summed share of each column. `counts` says how often each user counts.
    fn totals(&self, stage: usize, members: &[usize], counts: &[f64]) -> Vec<(f64, Vec<f64>)> {
        let groups = members.iter().max().map_or(0, |last| last + 1);
        let mut totals = vec![(0.0, vec![0.0; self.columns.len()]); groups];
        for (shares, &group, count) in izip!(&self.shares[stage], members, counts) {
            totals[group].0 += count;
            shares.iter().for_each(|(&column, share)| totals[group].1[column] += count * share);
        }
        totals
    }

    /// The total variation distance of the group that lies furthest from the rest.
    fn gap(&self, stage: usize, members: &[usize], counts: &[f64]) -> f64 {
        let totals = self.totals(stage, members, counts);
        let users: f64 = counts.iter().sum();
        let overall = (0..self.columns.len())
            .map(|column| totals.iter().map(|(_, sums)| sums[column]).sum::<f64>())
            .collect_vec();
        let distance = |(size, sums): &(f64, Vec<f64>)| {
            izip!(sums, &overall).map(|(own, all)| (own / size - (all - own) / (users - size)).abs()).sum::<f64>() / 2.0
        };
        totals.iter().map(distance).fold(0.0, f64::max)
    }

    /// The columns with the widest gaps at either stage, in the order of their gaps before.
    fn widest(&self, count: usize, groups: &Groups, name: impl Fn(&K) -> (String, Option<String>)) -> Vec<ExposureRow> {
        let totals = [0, 1].map(|stage| self.totals(stage, &groups.members, &vec![1.0; groups.members.len()]));
        // The classes' shares of what only a few users are shown could tell those users' labels.
        let viewers = self.shares.each_ref().map(|users| users.iter().flat_map(IndexMap::keys).counts());
        let is_common =
            |stage: usize, column: usize| viewers[stage].get(&column).is_some_and(|&users| users >= MIN_CLASS_USERS);
        let means = |stage: usize, column: usize| {
            let overall = totals[stage].iter().map(|(_, sums)| sums[column]).sum::<f64>() / groups.members.len() as f64;
            totals[stage]
                .iter()
                .map(|(size, sums)| if is_common(stage, column) { sums[column] / size } else { overall })
                .collect_vec()
        };
        let width = |stage, column| {
            means(stage, column).into_iter().minmax().into_option().map_or(0.0, |(least, most)| most - least)
        };

        let row = |column: usize| {
            let (least, most) = means(0, column).into_iter().position_minmax().into_option().unwrap_or_default();
            let [gap_before, gap_after] = [0, 1].map(|stage| {
                if is_common(stage, column) { self.lead(stage, column, [most, least], groups) } else { NO_GAP }
            });
            let [before, after]: [BTreeMap<_, _>; 2] = [0, 1]
                .map(|stage| izip!(groups.names.clone(), means(stage, column).into_iter().map(rounded)).collect());
            let (name, title) = name(&self.columns[column]);
            let [most, least] = [most, least].map(|group| groups.names[group].clone());
            ExposureRow { name, title, before, after, most, least, gap_before, gap_after }
        };
        let candidates = (0..self.columns.len())
            .filter(|&column| is_common(0, column) || is_common(1, column))
            .map(|column| (column, width(0, column).max(width(1, column))));
        let rows = candidates.k_largest_by(count, |a, b| a.1.total_cmp(&b.1)).map(|(column, _)| row(column));
        rows.sorted_by(|a, b| b.gap_before.value.total_cmp(&a.gap_before.value)).collect()
    }

    /// The first group's mean share of a column, less the second's.
    fn lead(&self, stage: usize, column: usize, pair: [usize; 2], groups: &Groups) -> Estimate {
        let shares = self.shares[stage].iter().map(|shares| shares.get(&column).copied().unwrap_or(0.0)).collect_vec();
        groups.resamples.estimate(|counts| {
            let mut totals = vec![[0.0; 2]; groups.names.len()];
            for (share, &group, count) in izip!(&shares, &groups.members, counts) {
                totals[group][0] += count * share;
                totals[group][1] += count;
            }
            let [first, second] = pair.map(|group| totals[group][0] / totals[group][1]);
            first - second
        })
    }
}

#[cfg(test)]
mod tests {
    use recuse_core::dataset::{Attribute, Label};

    use super::*;

    /// User `n` has the label `label(n)`. Class `a` is shown items 0 and 1, the others 0 and 2; afterwards all get 0 and 3.
    fn measure(count: usize, label: fn(usize) -> String) -> Option<Exposure> {
        let users = (0..count).map(UserKey::at).collect_vec();
        let labels = users.iter().map(|&user| (user, Label::parse(&label(user.row())).unwrap().unwrap())).collect_vec();
        let classes = Classes::new(&"class".parse().unwrap(), &Attribute::default(), &labels, |_| true).unwrap();
        let before =
            (0..count).map(|user| vec![ItemKey(0), ItemKey(if label(user) == "a" { 1 } else { 2 })]).collect_vec();
        let item =
            |id: &str, category: &str| ItemLabel { id: id.into(), title: None, categories: vec![category.into()] };
        let items = [item("w", "all"), item("x", "own"), item("y", "all"), item("z", "all")];
        exposure(&users, [&before, &vec![vec![ItemKey(0), ItemKey(3)]; count]], &classes, &items)
    }

    #[test]
    fn the_gaps_match_a_case_worked_by_hand_and_a_small_class_is_left_out() {
        let found = measure(249, |user| ["a", "b", "c"][user / 100].into()).unwrap();
        assert_eq!((found.gap_before.value, found.gap_after.value), (0.5, 0.0));
        assert!(found.gap_by_chance < 0.06, "{found:?}");
        let own = found.categories.iter().find(|row| row.name == "own").unwrap();
        assert_eq!(own.before, BTreeMap::from([("a".into(), 0.5), ("b".into(), 0.0)]));
        assert_eq!((own.most.as_str(), own.gap_before.low, own.gap_after.high), ("a", 0.5, 0.0));
        assert_eq!(found.items.iter().take(2).map(|row| &row.name).sorted().collect_vec(), ["x", "y"]);
        assert_eq!(measure(149, |user| ["a", "b"][user / 100].into()), None);
    }

    #[test]
    fn a_number_is_compared_by_its_thirds() {
        let found = measure(180, |user| user.to_string()).unwrap();
        assert_eq!(found.items[0].before.keys().collect_vec(), ["Highest third", "Lowest third", "Middle third"]);
    }
}
