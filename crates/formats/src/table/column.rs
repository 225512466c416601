//! How a column is known among a table's.

use itertools::Itertools;

#[derive(Clone, Copy)]
pub struct Column<'a> {
    /// A name from the command line.
    given: Option<&'a str>,
    /// The most usual first.
    usual: &'a [&'a str],
    /// The flag that gives it another name.
    pub flag: Option<&'static str>,
}

impl<'a> Column<'a> {
    pub const fn called(usual: &'a [&'a str]) -> Self {
        Self { given: None, usual, flag: None }
    }

    pub const fn with_flag(self, flag: &'static str) -> Self {
        Self { flag: Some(flag), ..self }
    }

    /// By this name alone, if there is one. The empty name says that the table has no such column.
    pub fn named(self, name: Option<&'a str>) -> Self {
        name.map_or(self, |name| Self { given: Some(name).filter(|name| !name.is_empty()), usual: &[], ..self })
    }

    /// By this name, or else by the usual ones.
    pub fn perhaps_named(self, name: Option<&'a str>) -> Self {
        Self { given: name, ..self }
    }

    pub fn is_named_by_user(&self) -> bool {
        self.given.is_some() && self.usual.is_empty()
    }

    /// Its name, if that is one such as `properties.product_id`, and the field that it would be in.
    pub(super) fn nested(&self) -> Option<(&'a str, &'a str)> {
        let name = self.given?;
        Some((name, name.split_once('.')?.0))
    }

    pub fn name(&self) -> &str {
        self.usual.first().copied().or(self.given).unwrap_or_default()
    }

    pub(super) fn positions(&self, names: &[String]) -> impl Iterator<Item = usize> {
        let wanted = self.given.into_iter().chain(self.usual.iter().copied()).map(simplified);
        wanted.filter_map(|wanted| names.iter().position(|name| simplified(name) == wanted)).unique()
    }

    pub(super) fn is_among(&self, names: &[String]) -> bool {
        self.positions(names).next().is_some()
    }
}

/// `User ID`, `userId` and `user_id:token` are one name.
pub fn simplified(name: &str) -> String {
    untyped(name).chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Without the type that RecBole appends.
pub fn untyped(name: &str) -> &str {
    [":token", ":token_seq", ":float", ":float_seq"].iter().find_map(|kind| name.strip_suffix(kind)).unwrap_or(name)
}

/// What pandas and R call an index that had no name.
pub fn is_unnamed_index(name: &str) -> bool {
    ["Unnamed: ", "__index_level_", "..."].iter().any(|start| name.starts_with(start))
}
