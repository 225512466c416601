//! An item's users by the day, and the window of days whose popular list predicts best.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::accuracy::LIST_LENGTH;

const MICROS_PER_DAY: i64 = 86_400_000_000;
/// In days. Of two that are as good, the longer and so steadier is taken.
const WINDOWS: [u32; 6] = [3, 7, 14, 30, 90, 365];
/// A list is tested on the days that follow it, at several times.
const TESTED_DAYS: i32 = 3;
const TESTS: i32 = 8;
/// A window must find this many times the interactions that the list of all time finds.
const MIN_GAIN: f64 = 1.05;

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

/// A window that clearly beats all time, with how many of the following interactions each one's top 10 held.
#[derive(Debug, PartialEq)]
pub struct BestWindow {
    pub days: u32,
    pub hits: u32,
    pub hits_of_all_time: u32,
}

pub fn best_window(items: &[DailyUsers]) -> Option<BestWindow> {
    let newest = items.iter().filter_map(DailyUsers::last_day).max()?;
    let hits_after = |day: Day, days: u32| -> u32 {
        let counted =
            items.iter().map(|item| (Reverse(item.in_window(day, days)), item)).filter(|(users, _)| users.0 > 0);
        counted
            .k_smallest_by_key(LIST_LENGTH, |&(users, _)| users)
            .map(|(_, item)| item.within(day + 1..=day + TESTED_DAYS))
            .sum()
    };
    let hits_of = |days| (1..=TESTS).map(|test| hits_after(newest - test * TESTED_DAYS, days)).sum::<u32>();

    let hits_of_all_time = hits_of(u32::MAX);
    let (hits, days) = WINDOWS.into_iter().map(|days| (hits_of(days), days)).max()?;
    let usual = f64::from(hits_of_all_time);
    let noise = 3.0 * (f64::from(hits) + usual).sqrt();
    (f64::from(hits) > (MIN_GAIN * usual).max(usual + noise)).then_some(BestWindow { days, hits, hits_of_all_time })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_chosen_only_where_fashions_change() {
        let steady = |item: u32| DailyUsers((0..200).map(|day| (day, 1 + item % 7)).collect());
        let passing =
            |item: i32| DailyUsers((item * 5..item * 5 + 20).filter(|&day| day < 200).map(|day| (day, 5)).collect());
        assert_eq!(best_window(&(0..40).map(steady).collect_vec()), None);
        assert!(best_window(&(0..40).map(passing).collect_vec()).is_some_and(|best| best.days <= 30));
    }
}
