//! The flags that say how tables are read. Several commands share them.

use std::path::PathBuf;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Bins, Label, PropertyName, PropertyType};
use recuse_core::error::{Code, Result};
use recuse_formats::timestamp::TimeFormat;
use recuse_formats::{
    Conventions, DecimalMark, InteractionColumns, ItemColumns, ObjectionTable, RowFilter, Source, TextEncoding,
    UserColumns,
};

/// How any table is written.
#[derive(clap::Args)]
pub struct Text {
    /// Such as latin1 or shift_jis [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<TextEncoding>,
    /// A strftime pattern, such as '%d/%m/%Y %H:%M' [default: ISO 8601 or Unix times]
    #[arg(long, value_name = "PATTERN")]
    time_format: Option<TimeFormat>,
    /// `.` or `,`, for ratings, labels and properties such as 1,234
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<DecimalMark>,
    /// Take NA, NULL and their like for ids and labels, and not for missing ones
    #[arg(long)]
    keep_na: bool,
}

#[derive(clap::Args)]
pub struct Interactions {
    /// The column of user ids: its name, or in a table without a header its place, from 1
    #[arg(long, value_name = "NAME")]
    user_column: Option<String>,
    /// The column of item ids
    #[arg(long, value_name = "NAME")]
    item_column: Option<String>,
    /// The column of ratings; '' for none
    #[arg(long, value_name = "NAME")]
    rating_column: Option<String>,
    /// The column of times; '' for none
    #[arg(long, value_name = "NAME")]
    time_column: Option<String>,
    /// The column of events, such as view or purchase; '' for none
    #[arg(long, value_name = "NAME")]
    event_column: Option<String>,
    /// The columns of a table without a header, such as user_id,item_id,,timestamp
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    header: Vec<String>,
    /// Count only the rows with one of these values, such as event=purchase,cart
    #[arg(long, value_name = "COLUMN=VALUES")]
    only: Vec<RowFilter>,
    /// An interaction that is rated lower is seen and not liked: its item is not listed, and is no positive
    #[arg(long, value_name = "RATING", value_parser = rating, allow_negative_numbers = true)]
    min_rating: Option<f32>,
    /// Skip the rows that have an empty id, in any table, and do not refuse them
    #[arg(long)]
    skip_empty_ids: bool,
    #[command(flatten)]
    pub text: Text,
}

#[derive(clap::Args)]
pub struct Users {
    /// The users table's column of ids
    #[arg(long, value_name = "NAME")]
    users_id_column: Option<String>,
    /// Like --header, for the users table
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    users_header: Vec<String>,
    /// The columns that are attributes [default: all but the id]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub attributes: Option<Vec<AttributeName>>,
    /// Cut a numeric attribute into classes, such as age=35,46; an edge belongs to the class above it, and `age=` clears them
    #[arg(long, value_name = "NAME=EDGES", value_parser = bins)]
    bins: Vec<(AttributeName, Option<Bins>)>,
    /// Values that mean unknown, such as age=-1,0
    #[arg(long, value_name = "NAME=VALUES", value_parser = missing)]
    missing: Vec<(AttributeName, Vec<Label>)>,
}

#[derive(clap::Args)]
pub struct Items {
    /// The items table's column of ids
    #[arg(long, value_name = "NAME")]
    items_id_column: Option<String>,
    /// Its column of titles
    #[arg(long, value_name = "NAME")]
    title_column: Option<String>,
    /// Its column of categories
    #[arg(long, value_name = "NAME")]
    categories_column: Option<String>,
    /// What stands between the categories in a cell, beside `|`
    #[arg(long, value_name = "CHARACTER")]
    category_separator: Option<char>,
    /// What stands between the levels of a category's path, beside `>`
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    path_separator: Option<String>,
    /// Its column that says whether an item is hidden; '' for none
    #[arg(long, value_name = "NAME")]
    hidden_column: Option<String>,
    /// Its columns that are properties; '' for none [default: all the others]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    properties: Option<Vec<String>>,
    /// Such as zip=text,tags=list; stored values are converted. The types are text, whole, number, boolean, date and list
    #[arg(long, value_name = "NAME=TYPE", value_delimiter = ',', value_parser = property_type)]
    property_types: Vec<(PropertyName, PropertyType)>,
    /// What stands between the members of a property that is a list, beside `|`
    #[arg(long, value_name = "CHARACTER")]
    list_separator: Option<char>,
    /// Like --header, for the items table
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    items_header: Vec<String>,
}

#[derive(clap::Args)]
pub struct Objections {
    /// The column of user ids: its name, or in a table without a header its place, from 1
    #[arg(long, value_name = "NAME")]
    user_column: Option<String>,
    /// The column of attributes, in which * stands for no profiling
    #[arg(long, value_name = "NAME")]
    attribute_column: Option<String>,
    /// The attribute of every row, for a list of ids
    #[arg(long, value_name = "NAME")]
    attribute: Option<AttributeName>,
    /// Every row switches its user's profiling off
    #[arg(long, conflicts_with = "attribute")]
    no_profiling: bool,
    /// The column of the times of receipt; '' for none
    #[arg(long, value_name = "NAME")]
    time_column: Option<String>,
    /// The column of your own references; '' for none
    #[arg(long, value_name = "NAME")]
    reference_column: Option<String>,
    /// The columns of a table without a header, such as user_id,attribute
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    header: Vec<String>,
    /// Count only the rows with one of these values, such as preference=opt_out
    #[arg(long, value_name = "COLUMN=VALUES")]
    only: Vec<RowFilter>,
    /// Skip the rows that have an empty id, and do not refuse them
    #[arg(long)]
    skip_empty_ids: bool,
    #[command(flatten)]
    text: Text,
}

impl From<Objections> for ObjectionTable {
    fn from(flags: Objections) -> Self {
        Self {
            conventions: flags.text.conventions(),
            header: flags.header,
            user_column: flags.user_column,
            attribute_column: flags.attribute_column,
            time_column: flags.time_column,
            reference_column: flags.reference_column,
            attribute: flags.attribute.or(flags.no_profiling.then(AttributeName::everything)),
            only: flags.only,
            skip_empty_ids: flags.skip_empty_ids,
        }
    }
}

impl Text {
    pub fn conventions(&self) -> Conventions {
        Conventions {
            encoding: self.encoding,
            time_format: self.time_format.clone(),
            decimal_mark: self.decimal_mark,
            keep_na: self.keep_na,
        }
    }
}

impl Interactions {
    pub fn source(&self, path: Option<PathBuf>) -> Source {
        let columns = InteractionColumns {
            header: self.header.clone(),
            user: self.user_column.clone(),
            item: self.item_column.clone(),
            rating: self.rating_column.clone(),
            time: self.time_column.clone(),
            event: self.event_column.clone(),
        };
        Source {
            path,
            columns,
            conventions: self.text.conventions(),
            only: self.only.clone(),
            skip_empty_ids: self.skip_empty_ids,
            min_rating: self.min_rating,
            ..Source::default()
        }
    }
}

impl Users {
    pub fn added_to(self, source: Source, path: Option<PathBuf>) -> Source {
        let user_columns =
            UserColumns { header: self.users_header, id: self.users_id_column, attributes: self.attributes };
        Source { users: path, user_columns, bins: self.bins, missing: self.missing, ..source }
    }
}

impl Items {
    pub fn added_to(self, source: Source, path: Option<PathBuf>) -> Source {
        let item_columns = ItemColumns {
            header: self.items_header,
            id: self.items_id_column,
            title: self.title_column,
            categories: self.categories_column,
            category_separator: self.category_separator,
            path_separator: self.path_separator,
            list_separator: self.list_separator,
            property_types: self.property_types.into_iter().collect(),
            hidden: self.hidden_column,
            properties: self.properties,
        };
        Source { items: path, item_columns, ..source }
    }
}

fn rating(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|rating: &f32| rating.is_finite()).ok_or("expected a number")
}

fn assignment(text: &str) -> Result<(&str, &str)> {
    text.split_once('=').ok_or_else(|| Code::InvalidParameter.because("expected a name, `=` and values"))
}

fn labels(values: &str) -> Result<Vec<Label>> {
    values.split(',').map(Label::parse).flatten_ok().try_collect()
}

fn bins(text: &str) -> Result<(AttributeName, Option<Bins>)> {
    let (name, edges) = assignment(text)?;
    Ok((name.parse()?, (!edges.is_empty()).then(|| edges.parse()).transpose()?))
}

fn missing(text: &str) -> Result<(AttributeName, Vec<Label>)> {
    let (name, values) = assignment(text)?;
    Ok((name.parse()?, labels(values)?))
}

fn property_type(text: &str) -> Result<(PropertyName, PropertyType)> {
    let (name, kind) = assignment(text)?;
    let unknown = |_| Code::InvalidParameter.because("the types are text, whole, number, boolean, date and list");
    Ok((name.parse()?, kind.parse().map_err(unknown)?))
}
