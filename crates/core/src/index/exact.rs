//! Exact top-K for dot products, from a first pass over one byte for each value.
//!
//! With `q = q' + e` and `x = x' + f`, where `q'` and `x'` are the rounded vectors,
//! `q·x` is within `|q'||f| + |e||x|` of `q'·x'`. The k-th highest lower bound is a threshold that the list's
//! last item clears, so only items whose upper bound reaches it are kept. They are scored in `f32`, the most promising
//! first, until no other can beat the k-th. The result is that of scoring them all.
//!
//! Items lie by bias and then by length, so the threshold rises early, and a tile
//! is skipped whole where `|q||x|` plus the bias is under it. A search may bring other biases, and is as exact with those.

use itertools::izip;

use super::kernel::{Kernel, QUERY_STEPS, Quad, Scan, Sums, TILE};
use super::shortlist::Shortlist;
use crate::dataset::ItemKey;
use crate::numeric::Matrix;
use crate::ranking::TopK;

/// From this width on, a tile is slow to read, so four queries of a batch share each read, and not two.
const WIDE_QUADS: usize = 64;
const ITEM_STEPS: f64 = 127.0;
/// Added to an item's steps, which the kernel wants unsigned.
const ITEM_ZERO: i32 = 128;
/// Products too small for an `f32` are lost or rounded up, whatever their share of the score.
const UNDERFLOW: f64 = f32::MIN_POSITIVE as f64;
/// The share of a term that two additions in `f32` can add to a score, with room to spare.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

pub struct ExactIndex {
    /// The known items, highest bias first, and then longest first.
    order: Vec<ItemKey>,
    tiles: Vec<Tile>,
    /// For each tile, its quads one after another.
    codes: Vec<Quad>,
    quads: usize,
    biases: Biases,
}

/// A number that is added to each item's score, laid out for one index.
#[derive(Default)]
pub struct Biases {
    /// In the order of the index.
    values: Vec<f32>,
    tiles: Vec<TileBias>,
}

#[derive(Clone, Copy)]
struct TileBias {
    highest: f64,
    /// What rounding can add to a score, whatever the query.
    rounding: f64,
}

struct Tile {
    step: f64,
    longest: f64,
    /// The largest `|f|`.
    error: f64,
}

struct Query {
    codes: Vec<[i8; 4]>,
    step: f64,
    /// What `ITEM_ZERO` adds to every sum.
    offset: f64,
    length: f64,
    /// `|e|`.
    error: f64,
    /// What rounding in `f32` can add to a score, for each unit of the item's length.
    rounding: f64,
    /// Added to all of its scores.
    shift: f64,
}

fn length(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum::<f64>().sqrt()
}

fn step_for(values: impl Iterator<Item = f64>, steps: f64) -> f64 {
    (values.fold(0.0, |largest: f64, value| largest.max(value.abs())) / steps).max(1e-100)
}

/// Hands each value's number of steps to `keep`, and returns the length of what rounding lost.
fn round(values: impl Iterator<Item = f64>, step: f64, mut keep: impl FnMut(usize, i32)) -> f64 {
    let per_unit = step.recip();
    length(values.enumerate().map(|(column, value)| {
        // Any whole number would do, since the loss is measured. `f64::round` is a library call.
        let steps = (value * per_unit + 0.5f64.copysign(value)) as i32;
        keep(column, steps);
        value - f64::from(steps) * step
    }))
}

impl ExactIndex {
    pub fn new(items: &Matrix, biases: Option<&[f32]>, known: &[bool]) -> Self {
        let values = |item: ItemKey| items.row(item.row()).iter().map(|&value| f64::from(value));
        let bias = |item: ItemKey| biases.map_or(0.0, |biases| biases[item.row()]);
        let known = (0..items.rows()).filter(|&row| known[row]).map(ItemKey::at);
        let mut lengths: Vec<(f64, ItemKey)> = known.map(|item| (length(values(item)), item)).collect();
        lengths.sort_by(|left, right| bias(right.1).total_cmp(&bias(left.1)).then(right.0.total_cmp(&left.0)));

        let quads = items.dim().div_ceil(4);
        let mut codes = vec![[[ITEM_ZERO as u8; 4]; TILE]; lengths.len().div_ceil(TILE) * quads];
        let fill = |(members, codes): (&[(f64, ItemKey)], &mut [Quad])| {
            let step = step_for(members.iter().flat_map(|&(_, item)| values(item)), ITEM_STEPS);
            let errors = members.iter().enumerate().map(|(place, &(_, item))| {
                round(values(item), step, |column, steps| {
                    codes[column / 4][place][column % 4] = (steps + ITEM_ZERO) as u8
                })
            });
            let error = errors.fold(0.0, f64::max);
            Tile { step, longest: members.iter().map(|member| member.0).fold(0.0, f64::max), error }
        };
        let tiles = lengths.chunks(TILE).zip(codes.chunks_mut(quads)).map(fill).collect();
        let order = lengths.into_iter().map(|(_, item)| item).collect();
        let unbiased = Self { order, tiles, codes, quads, biases: Biases::default() };
        Self { biases: unbiased.biases(bias), ..unbiased }
    }

    /// `bias` gives that of a row.
    pub fn biases(&self, bias: impl Fn(ItemKey) -> f32) -> Biases {
        let values: Vec<f32> = self.order.iter().map(|&row| bias(row)).collect();
        let of_tile = |values: &[f32]| {
            let highest = values.iter().copied().fold(f32::MIN, f32::max);
            let largest = values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
            TileBias { highest: highest.into(), rounding: UNDERFLOW + f64::from(largest) * ROUNDING }
        };
        Biases { tiles: values.chunks(TILE).map(of_tile).collect(), values }
    }

    fn query(&self, (vector, shift): (&[f32], f32)) -> Query {
        let values = || vector.iter().map(|&value| f64::from(value));
        let pair_sums = vector.chunks(2).map(|pair| pair.iter().map(|&value| f64::from(value)).sum());
        let step = step_for(values().chain(pair_sums), QUERY_STEPS);
        let mut codes = vec![[0; 4]; self.quads];
        let mut total = 0;
        let error = round(values(), step, |column, steps| {
            codes[column / 4][column % 4] = steps as i8;
            total += steps;
        });
        let length = length(values());
        let rounding = length * (vector.len() + 2) as f64 * f64::from(f32::EPSILON);
        Query { codes, step, offset: f64::from(total * ITEM_ZERO), length, error, rounding, shift: shift.into() }
    }

    /// Pushes into each vector's `TopK` every item that could enter it. `key_of` gives the item that a row stands for,
    /// and `exact` scores a row for the vector at a position: the dot product, plus the bias, plus the number that comes
    /// with the vector. Without `biases`, those of the index count.
    ///
    /// All the vectors meet one tile before the next is read, so a batch reads the memory once.
    pub fn search<'v>(
        &self,
        vectors: impl Iterator<Item = (&'v [f32], f32)>,
        biases: Option<&Biases>,
        tops: &mut [TopK],
        key_of: impl Fn(ItemKey) -> ItemKey,
        exact: impl Fn(usize, ItemKey) -> f32,
    ) {
        let queries: Vec<Query> = vectors.map(|vector| self.query(vector)).collect();
        let mut shortlists: Vec<Shortlist> =
            tops.iter_mut().map(|top| Shortlist::new(top.length(), top.tighten())).collect();
        let admits = |position: usize, row| tops[position].admits(key_of(row));
        let biases = biases.unwrap_or(&self.biases);
        match self.quads < WIDE_QUADS {
            true => self.first_pass::<2>(&queries, biases, &mut shortlists, admits),
            false => self.first_pass::<4>(&queries, biases, &mut shortlists, admits),
        }

        for (position, (shortlist, top)) in shortlists.into_iter().zip(tops).enumerate() {
            shortlist.settle(|row| {
                let score = exact(position, row);
                top.push(key_of(row), score);
                score
            });
        }
    }

    fn first_pass<const TOGETHER: usize>(
        &self,
        queries: &[Query],
        biases: &Biases,
        shortlists: &mut [Shortlist],
        admits: impl Fn(usize, ItemKey) -> bool,
    ) {
        let kernel = Kernel::best();
        let mut sums = [[0; TILE]; TOGETHER];
        let mut scans = Vec::with_capacity(queries.len());

        let tiles = izip!(&self.tiles, self.codes.chunks(self.quads), self.order.chunks(TILE));
        for ((tile, codes, members), biases, &bias) in izip!(tiles, biases.values.chunks(TILE), &biases.tiles) {
            scans.clear();
            let scan = |(position, (query, shortlist)): (usize, (_, &Shortlist))| {
                Some((position, tile.scan(query, bias, shortlist.threshold())?))
            };
            scans.extend(queries.iter().zip(&*shortlists).enumerate().filter_map(scan));

            let mut collect = |position: usize, sums: &Sums, above: u128| {
                let query = &queries[position];
                let shortlist = &mut shortlists[position];
                let slack = tile.slack(query, bias);
                let mut above = above & u128::MAX >> (TILE - members.len());
                while above != 0 {
                    let place = above.trailing_zeros() as usize;
                    let product = (f64::from(sums[place]) - query.offset) * query.step * tile.step;
                    let estimate = product + f64::from(biases[place]) + query.shift;
                    if estimate + slack >= shortlist.threshold() && admits(position, members[place]) {
                        shortlist.add(members[place], estimate - slack, estimate + slack);
                    }
                    above &= above - 1;
                }
            };
            let (groups, rest) = scans.as_chunks::<TOGETHER>();
            for group in groups {
                let above = kernel.run(codes, group.map(|(_, scan)| scan), &mut sums);
                for (&(position, _), sums, above) in izip!(group, &sums, above) {
                    collect(position, sums, above);
                }
            }
            for &(position, scan) in rest {
                let [above] = kernel.run(codes, [scan], std::array::from_mut(&mut sums[0]));
                collect(position, &sums[0], above);
            }
        }
    }
}

impl Tile {
    /// How far a score can lie from its estimate.
    #[inline]
    fn slack(&self, query: &Query, bias: TileBias) -> f64 {
        let of_product = (query.length + query.error) * self.error + (query.error + query.rounding) * self.longest;
        of_product + bias.rounding + query.shift.abs() * ROUNDING
    }

    /// `None` if no item here can reach the threshold.
    #[inline]
    fn scan<'a>(&self, query: &'a Query, bias: TileBias, threshold: f64) -> Option<Scan<'a>> {
        let needed = threshold - bias.highest - query.shift;
        let rounding = bias.rounding + query.shift.abs() * ROUNDING;
        if (query.length + query.rounding) * self.longest + rounding < needed {
            return None;
        }
        // The cast saturates, and the 2 covers its rounding towards zero.
        let floor = (needed - self.slack(query, bias)) / (query.step * self.step) + query.offset - 2.0;
        Some(Scan { codes: &query.codes, floor: floor as i32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Rng, dot};
    use crate::ranking::{AllItems, Scored};

    /// Items of very different lengths, far from the origin, nearly equal, or tied many times over.
    fn awkward(rows: usize, dim: usize, rng: &mut Rng) -> Matrix {
        let shape = rng.below(5);
        let scale = [1.0, 1.0, 1e-22, 1e9][rng.below(4)];
        let by_row: Vec<f32> = (0..rows).map(|_| rng.normal()).collect();
        let by_column: Vec<f32> = (0..dim).map(|_| rng.normal()).collect();
        let value = |cell: usize| {
            let plain = rng.normal();
            scale
                * match shape {
                    0 => plain,
                    1 => plain * (2.0 * by_row[cell / dim]).exp(),
                    2 => plain * (2.0 * by_column[cell % dim]).exp() + 3.0,
                    3 => plain * 1e-4 + by_column[cell % dim],
                    _ => plain.round(),
                }
        };
        Matrix::new(rows, dim, (0..rows * dim).map(value).collect())
    }

    #[test]
    fn a_search_finds_what_scoring_every_item_does_in_any_batch_and_agrees_with_double_precision() {
        let mut rng = Rng::new(8);
        for _ in 0..150 {
            let rows = 1 + rng.below(1500);
            let dim = 1 + rng.below(70) + if rng.below(10) == 0 { 4 * WIDE_QUADS } else { 0 };
            let k = 1 + rng.below(30);
            let items = awkward(rows, dim, &mut rng);
            let users = awkward(5, dim, &mut rng);
            let biases = (rng.below(3) == 0).then(|| awkward(rows, 1, &mut rng).into_values());
            let known: Vec<bool> = (0..rows).map(|_| rng.below(20) > 0).collect();
            let seen: Vec<ItemKey> = (0..rng.below(200)).map(|_| ItemKey::at(rng.below(rows))).collect();
            let bias = |row: usize| biases.as_ref().map_or(0.0, |biases| biases[row]);
            // Half of the searches bring their biases, and a shift.
            let are_brought = rng.below(2) == 0;
            let shift = if are_brought { awkward(1, 1, &mut rng).values()[0] } else { 0.0 };
            let exact =
                |user: usize, item: ItemKey| dot(users.row(user), items.row(item.row())) + bias(item.row()) + shift;
            let index = ExactIndex::new(&items, biases.as_deref().filter(|_| !are_brought), &known);
            let brought = are_brought.then(|| index.biases(|row| bias(row.row())));
            let filter = AllItems(rows);
            let top = || TopK::new(k, &filter).without(&seen);

            let mut together: Vec<TopK> = users.iter().map(|_| top()).collect();
            index.search(users.iter().map(|user| (user, shift)), brought.as_ref(), &mut together, |row| row, exact);

            for (user, batched) in together.into_iter().enumerate() {
                let mut all = top();
                let mut alone = [top()];
                all.push_all((0..rows).map(|row| exact(user, ItemKey::at(row))), |row| known[row]);
                let vector = [(users.row(user), shift)].into_iter();
                index.search(vector, brought.as_ref(), &mut alone, |row| row, |_, item| exact(user, item));
                let expected = all.finish();
                let [alone] = alone;
                assert_eq!([&batched.finish(), &alone.finish()], [&expected; 2]);
                for Scored { item, score } in expected {
                    let [bias, shift] = [bias(item.row()), shift].map(f64::from);
                    let terms =
                        || izip!(users.row(user), items.row(item.row())).map(|(&a, &b)| f64::from(a) * f64::from(b));
                    let allowed = 1e-5 * (terms().map(f64::abs).sum::<f64>() + bias.abs() + shift.abs()) + 1e-37;
                    assert!((f64::from(score) - terms().sum::<f64>() - bias - shift).abs() <= allowed);
                }
            }
        }
    }
}
