//! An item's users by the day, and its trend: those counts, with the older days fading.

use std::ops::RangeInclusive;

const MICROS_PER_DAY: i64 = 86_400_000_000;
/// In days. The first follows the news, and the second the season.
const HALF_LIVES: [f32; 2] = [4.0, 30.0];
/// Added to a faded count before its logarithm is taken.
const FADED_FLOOR: f32 = 0.1;

/// Days since 1970, in UTC.
pub type Day = i32;

pub fn day_of(micros: i64) -> Day {
    micros.div_euclid(MICROS_PER_DAY) as Day
}

/// How many of an item's users had it on each day. The days rise, and none has 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DailyUsers(pub Vec<(Day, u32)>);

impl DailyUsers {
    pub fn add(&mut self, day: Day, users: i32) {
        let place = self.0.partition_point(|&(other, _)| other < day);
        if self.0.get(place).is_none_or(|&(other, _)| other != day) {
            self.0.insert(place, (day, 0));
        }
        self.0[place].1 = self.0[place].1.saturating_add_signed(users);
        if self.0[place].1 == 0 {
            self.0.remove(place);
        }
    }

    pub fn last_day(&self) -> Option<Day> {
        self.0.last().map(|&(day, _)| day)
    }

    fn within(&self, days: RangeInclusive<Day>) -> u32 {
        let start = self.0.partition_point(|(day, _)| day < days.start());
        self.0[start..].iter().take_while(|(day, _)| day <= days.end()).map(|&(_, users)| users).sum()
    }

    /// On the day `newest` and the `days` before it.
    pub fn in_window(&self, newest: Day, days: u32) -> u32 {
        self.within(newest.saturating_sub_unsigned(days)..=newest)
    }
}

/// An item's users up to some day, once for each half-life and once in full.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FadingCount {
    /// The day as of which `faded` holds.
    day: Day,
    faded: [f32; 2],
    pub total: u32,
}

/// The logarithms of an item's counts with half-lives of 4 and 30 days, and of its count of all time.
pub type TrendFeatures = [f32; 3];

impl FadingCount {
    pub fn of(days: &DailyUsers) -> Self {
        let mut count = Self::default();
        days.0.iter().for_each(|&(day, users)| count.add(day, users));
        count
    }

    /// The days must rise.
    pub fn add(&mut self, day: Day, users: u32) {
        *self = Self { day, faded: self.faded_to(day).map(|count| count + users as f32), total: self.total + users };
    }

    fn faded_to(self, day: Day) -> [f32; 2] {
        let age = day.saturating_sub(self.day).max(0) as f32;
        std::array::from_fn(|place| self.faded[place] * (-age / HALF_LIVES[place]).exp2())
    }

    pub fn features(self, day: Day) -> TrendFeatures {
        let [short, long] = self.faded_to(day).map(|count| (count + FADED_FLOOR).ln());
        [short, long, (self.total as f32).ln_1p()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_halves_in_its_half_life() {
        let count = FadingCount::of(&DailyUsers(vec![(-60, 8), (0, 6)]));
        let expected = [6.0 / 32768.0 + 0.1, 2.0 + 0.1, 15.0];
        for (found, expected) in count.features(60).into_iter().zip(expected) {
            assert!((found.exp() - expected).abs() < 1e-4, "{found} against {expected}");
        }
    }
}
