use serde::{Deserialize, Serialize};

use super::attributes::{Attribute, AttributeName, Label};
use super::classes::Classes;
use super::ids::UserKey;
use crate::error::Error;

/// What may be shown of an attribute's labels: rounded counts, and no rare class by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Census {
    /// Empty while the attribute cannot be unlearned.
    pub classes: Vec<ClassCount>,
    /// Why the attribute cannot be unlearned yet, or if it is in force, what is wrong with it.
    pub obstacle: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ClassCount {
    pub name: String,
    /// Rounded to tens, as of the last import, fit or large change of the labels.
    pub users: usize,
}

impl Census {
    /// From the census of a sample to an estimate for everyone.
    pub fn scaled(mut self, factor: f64) -> Self {
        self.classes
            .iter_mut()
            .for_each(|class| class.users = (class.users as f64 * factor / 10.0).round() as usize * 10);
        self
    }

    pub fn take(name: &AttributeName, attribute: &Attribute, labels: &[(UserKey, Label)]) -> Self {
        match Classes::new(name, attribute, labels, |_| true) {
            Err(obstacle) => Self { classes: Vec::new(), obstacle: Some(obstacle) },
            Ok(classes) => {
                let mut sizes = vec![0; classes.count()];
                labels.iter().filter_map(|(user, _)| classes.of(*user)).for_each(|class| sizes[class] += 1);
                let count = |(name, size): (String, usize)| ClassCount { name, users: (size + 5) / 10 * 10 };
                Self { classes: classes.names.into_iter().zip(sizes).map(count).collect(), obstacle: None }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;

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
        assert_eq!(shown, [("de", 310), ("us", 600), ("Rare classes", 50)]);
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
    fn more_than_ten_numbers_are_a_scale_and_none_is_named() {
        let ages: Vec<String> = (20..32).map(|age| age.to_string()).collect();
        let sizes: Vec<_> = ages.iter().map(|age| (age.as_str(), 60)).collect();
        let halves: Vec<_> = census(&sizes).classes.into_iter().map(|class| (class.name, class.users)).collect();
        assert_eq!(halves, [("Lower half".into(), 360), ("Upper half".into(), 360)]);
        assert_eq!(census(&sizes[..10]).classes.len(), 10);
    }
}
