//! The options of a sync whose body is a table. They are the command line's flags, with `_` for `-`.

use std::fmt::Display;
use std::str::FromStr;

use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::error::{Code, Result};
use recuse_formats::{Conventions, ObjectionTable};
use recuse_service::requests::objections::SyncMode;
use serde::Deserialize;

/// The flags that a reader or a sync may advise. Of two that start alike, the longer comes first.
const FLAGS: [&str; 11] = [
    "user-column",
    "attribute-column",
    "attribute",
    "time-column",
    "reference-column",
    "header",
    "only",
    "skip-empty-ids",
    "time-format",
    "encoding",
    "force",
];

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct SyncQuery {
    /// The same as in the body, for a table.
    #[serde(default)]
    dry_run: bool,
    /// The same as in the body, for a table.
    #[serde(default)]
    force: bool,
    /// The same as in the body, for a table.
    if_version: Option<i64>,
    /// The column of user ids: its name, or in a table without a header its place, from 1.
    user_column: Option<String>,
    attribute_column: Option<String>,
    /// The attribute of every row, for a list of ids. `*` switches profiling off.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    attribute: Option<AttributeName>,
    /// The same as `attribute=*`.
    #[serde(default)]
    no_profiling: bool,
    /// The column of the times of receipt.
    time_column: Option<String>,
    reference_column: Option<String>,
    /// The columns of a table without a header, separated by commas.
    header: Option<String>,
    /// Counts only the rows with one of these values, such as `preference=opt_out`.
    only: Option<Vec<String>>,
    #[serde(default)]
    skip_empty_ids: bool,
    /// A strftime pattern, such as `%d.%m.%Y`.
    time_format: Option<String>,
    /// Such as `latin1`. By default it is the `charset` of the `Content-Type`, or UTF-8.
    encoding: Option<String>,
}

impl SyncQuery {
    pub fn mode(&self) -> SyncMode {
        SyncMode { dry_run: self.dry_run, force: self.force, if_version: self.if_version }
    }

    /// Whether it says anything about a table.
    pub fn describes_table(&self) -> bool {
        let texts = [
            &self.user_column,
            &self.attribute_column,
            &self.time_column,
            &self.reference_column,
            &self.header,
            &self.time_format,
            &self.encoding,
        ];
        texts.iter().any(|text| text.is_some())
            || self.attribute.is_some()
            || self.only.is_some()
            || self.no_profiling
            || self.skip_empty_ids
    }

    pub fn into_table(self, charset: Option<&str>) -> Result<ObjectionTable> {
        if self.no_profiling && self.attribute.is_some() {
            return Err(Code::InvalidParameter.because("give `attribute` or `no_profiling`, and not both"));
        }
        let conventions = Conventions {
            encoding: self.encoding.as_deref().or(charset).map(|name| parsed("encoding", name)).transpose()?,
            time_format: self.time_format.map(|pattern| parsed("time_format", &pattern)).transpose()?,
            ..Conventions::default()
        };
        Ok(ObjectionTable {
            conventions,
            header: self.header.iter().flat_map(|names| names.split(',')).map(Into::into).collect(),
            user_column: self.user_column,
            attribute_column: self.attribute_column,
            time_column: self.time_column,
            reference_column: self.reference_column,
            attribute: self.attribute.or(self.no_profiling.then(AttributeName::everything)),
            only: self.only.iter().flatten().map(|filter| parsed("only", filter)).try_collect()?,
            skip_empty_ids: self.skip_empty_ids,
        })
    }
}

fn parsed<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T> {
    text.parse().map_err(|cause| Code::InvalidParameter.because(format!("{name}: {cause}")))
}

/// The advice of a reader or a sync, with the route's parameters in the place of the flags.
pub fn in_route_words(text: &str) -> String {
    FLAGS.iter().fold(text.into(), |text, flag| {
        let parameter = flag.replace('-', "_");
        text.replace(&format!("`--{flag} "), &format!("`{parameter}="))
            .replace(&format!("--{flag}"), &format!("`{parameter}`"))
    })
}
