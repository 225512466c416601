//! Generated people whose gender and age shape their taste, for the demo and the tests.
//!
//! Each user has a taste for each genre: mostly their own, partly their gender's and their age's.
//! They pick items with a probability that grows with that taste and with the item's popularity.

use std::collections::BTreeSet;

use crate::numeric::Rng;

const GENRES: [&str; 12] = [
    "Action",
    "Animation",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Horror",
    "Musical",
    "Romance",
    "Thriller",
    "Western",
];
/// How far gender, and twenty years of age, move a taste, in standard deviations of personal taste.
const GENDER_PULL: f32 = 0.3;
const AGE_PULL: f32 = 0.35;
const CHOOSINESS: f32 = 1.5;

pub struct Person {
    pub gender: &'static str,
    pub age: usize,
    /// Positions in [`Generated::genres`], in the order they were picked.
    pub history: Vec<usize>,
}

pub struct Generated {
    pub people: Vec<Person>,
    /// Each item's genre.
    pub genres: Vec<&'static str>,
}

pub fn generate(users: usize, items: usize, seed: u64) -> Generated {
    let mut rng = Rng::new(seed);
    let per_genre = items.div_ceil(GENRES.len());
    let fame = running_total((0..per_genre).map(|rank| (rank as f32 + 3.0).powf(-0.9)));
    let person = |_| {
        let (gender, sign) = if rng.uniform() < 0.45 { ("f", 1.0) } else { ("m", -1.0) };
        let age = 18 + rng.below(48);
        let tastes = running_total((0..GENRES.len()).map(|genre| {
            let by_gender = GENDER_PULL * sign * [1.0, -1.0, 0.0][genre % 3];
            let by_age = AGE_PULL * (age as f32 - 41.0) / 20.0 * [1.0, -1.0][genre / 6];
            (CHOOSINESS * (rng.normal() + by_gender + by_age)).exp()
        }));
        let mut history = Vec::new();
        let mut picked = BTreeSet::new();
        for _ in 0..25 + rng.below(40) {
            let item = pick(&fame, &mut rng) * GENRES.len() + pick(&tastes, &mut rng);
            if item < items && picked.insert(item) {
                history.push(item);
            }
        }
        // Later picks are rarer items, as the famous ones are taken; time should not tell that.
        rng.shuffle(&mut history);
        Person { gender, age, history }
    };
    Generated {
        people: (0..users).map(person).collect(),
        genres: (0..items).map(|item| GENRES[item % GENRES.len()]).collect(),
    }
}

fn running_total(weights: impl Iterator<Item = f32>) -> Vec<f32> {
    let add = |total: &mut f32, weight| {
        *total += weight;
        Some(*total)
    };
    weights.scan(0.0, add).collect()
}

fn pick(totals: &[f32], rng: &mut Rng) -> usize {
    let point = rng.uniform() * totals[totals.len() - 1];
    totals.partition_point(|&total| total < point)
}
