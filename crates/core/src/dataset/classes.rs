//! From users' labels to the classes that an eraser works with.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::attributes::{Attribute, AttributeName, Label};
use super::ids::UserKey;
use crate::error::{Code, Error, Result};
use crate::numeric::mix;

const MIN_LABELS: usize = 100;
const MAX_UNBINNED_NUMBERS: usize = 10;
/// A class this large always stands by itself. With few labels, a tenth of them is enough.
const LARGE_CLASS: usize = 50;
/// Fewer members than this teach nothing, even pooled; they count as unlabelled.
const MIN_CLASS_SIZE: usize = 7;
/// The cost of a fit and of an audit grows with the number of classes.
const MAX_CLASSES: usize = 32;
/// Labels are in lower case, so none can be spelt like this.
const POOLED: &str = "Rare classes";

/// Each labelled user's class, with rare classes pooled.
#[derive(Clone, Debug)]
pub struct Classes {
    pub names: Vec<String>,
    /// How many classes share the last name.
    pub pooled: usize,
    members: BTreeMap<UserKey, usize>,
}

impl Classes {
    /// Classes for `labels`. Only the users that `counts` accepts have a say in which are rare.
    pub fn new(
        name: &AttributeName,
        attribute: &Attribute,
        labels: &[(UserKey, Label)],
        counts: impl Fn(UserKey) -> bool,
    ) -> Result<Self> {
        let numbers: HashSet<&Label> = (labels.iter().map(|(_, label)| label))
            .filter(|label| attribute.bins.is_none() && label.number().is_some() && !attribute.missing.contains(label))
            .collect();
        if numbers.len() > MAX_UNBINNED_NUMBERS {
            return Err(Code::NeedsBins.because(format!(
                "`{name}` has more than {MAX_UNBINNED_NUMBERS} different numbers, and one class for each would erase \
                 everything; import again with `--bins {name}=EDGE,EDGE`, or write codes as words"
            )));
        }
        let classed: Vec<(UserKey, String)> =
            labels.iter().filter_map(|(user, label)| Some((*user, attribute.class_of(label)?))).collect();
        if classed.len() < MIN_LABELS {
            return Err(Code::TooFewLabels.because(format!(
                "`{name}` has {} labelled users to learn from and needs at least {MIN_LABELS}: label {} more",
                classed.len(),
                MIN_LABELS - classed.len()
            )));
        }

        let mut sizes = BTreeMap::<&str, usize>::new();
        for (_, class) in classed.iter().filter(|(user, _)| counts(*user)) {
            *sizes.entry(class).or_default() += 1;
        }
        let enough = (sizes.values().sum::<usize>() / 10).clamp(MIN_CLASS_SIZE, LARGE_CLASS);
        let mut rare: Vec<(&str, usize)> = sizes.into_iter().collect();
        rare.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
        let large = rare.partition_point(|&(_, size)| size >= enough).min(MAX_CLASSES - 1);
        let mut names: Vec<String> = rare.drain(..large).map(|(class, _)| class.to_owned()).collect();
        names.sort();
        let pool = (rare.iter().map(|(_, size)| size).sum::<usize>() >= MIN_CLASS_SIZE).then_some(large);
        let members = (classed.iter())
            .filter_map(|(user, class)| Some((*user, names.binary_search(class).ok().or(pool)?)))
            .collect();
        names.extend(pool.map(|_| POOLED.to_owned()));
        if names.len() < 2 {
            return Err(Code::TooFewLabels.because(format!(
                "`{name}` needs two classes of at least {enough} labelled users each, and has {large}"
            )));
        }
        Ok(Self { names, pooled: pool.map_or(0, |_| rare.len()), members })
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn of(&self, user: UserKey) -> Option<usize> {
        self.members.get(&user).copied()
    }

    /// The positions in `users` of those who have a class, and their classes.
    pub fn among(&self, users: &[UserKey]) -> (Vec<usize>, Vec<usize>) {
        users.iter().enumerate().filter_map(|(position, &user)| Some((position, self.of(user)?))).unzip()
    }

    /// Differs between any two assignments of users to classes, but for chance.
    pub fn fingerprint(&self) -> u64 {
        self.members.iter().fold(0, |hash, (user, &class)| mix(hash, u64::from(user.0) << 8 | class as u64))
    }
}

/// What may be shown of an attribute's labels: rounded counts, and no rare class by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    /// Empty while the attribute cannot be unlearned, or has not been counted by an import or a fit.
    pub classes: Vec<ClassCount>,
    /// Why the attribute cannot be unlearned yet.
    pub obstacle: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassCount {
    pub name: String,
    /// Rounded to tens, as of the last import or fit.
    pub users: usize,
}

impl Census {
    pub fn take(name: &AttributeName, attribute: &Attribute, labels: &[(UserKey, Label)]) -> Self {
        match Classes::new(name, attribute, labels, |_| true) {
            Err(obstacle) => Self { classes: Vec::new(), obstacle: Some(obstacle) },
            Ok(classes) => {
                let mut sizes = vec![0; classes.count()];
                classes.members.values().for_each(|&class| sizes[class] += 1);
                let count = |(name, size): (String, usize)| ClassCount { name, users: (size + 5) / 10 * 10 };
                Self { classes: classes.names.into_iter().zip(sizes).map(count).collect(), obstacle: None }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn census(sizes: &[(&str, usize)]) -> Census {
        let values = sizes.iter().flat_map(|&(value, size)| std::iter::repeat_n(value, size));
        let labels: Vec<_> =
            values.enumerate().map(|(row, value)| (UserKey::at(row), Label::parse(value).unwrap().unwrap())).collect();
        Census::take(&"country".parse().unwrap(), &Attribute::default(), &labels)
    }

    #[test]
    fn rare_classes_are_pooled_and_never_named() {
        let shown = census(&[("us", 604), ("de", 306), ("is", 49), ("va", 1)]).classes;
        let shown: Vec<_> = shown.iter().map(|class| (class.name.as_str(), class.users)).collect();
        assert_eq!(shown, [("de", 310), ("us", 600), (POOLED, 50)]);
    }

    #[test]
    fn too_few_labels_are_refused_with_the_count_needed() {
        let obstacle = census(&[("us", 40), ("de", 33)]).obstacle.unwrap();
        assert_eq!(obstacle.code, Code::TooFewLabels);
        assert!(obstacle.detail.contains("at least 100: label 27 more"), "{obstacle}");
        assert_eq!(census(&[("us", 70), ("de", 30)]).obstacle, None);
    }

    #[test]
    fn one_class_is_nothing_to_erase() {
        assert_eq!(census(&[("us", 500), ("de", 2)]).obstacle.unwrap().code, Code::TooFewLabels);
    }

    #[test]
    fn more_than_ten_numbers_need_bins() {
        let ages: Vec<String> = (20..31).map(|age| age.to_string()).collect();
        let sizes: Vec<_> = ages.iter().map(|age| (age.as_str(), 60)).collect();
        assert_eq!(census(&sizes).obstacle.unwrap().code, Code::NeedsBins);
        assert_eq!(census(&sizes[..10]).classes.len(), 10);
    }
}
