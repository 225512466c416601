//! How the user says their tables are written.

use std::io::Read;
use std::str::FromStr;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::cells::numbers::DecimalMark;
use crate::cells::properties::Notation;
use crate::timestamp::TimeFormat;

#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub encoding: Option<TextEncoding>,
    pub time_format: Option<TimeFormat>,
    pub decimal_mark: Option<DecimalMark>,
    /// `NA`, `NULL` and their like are values.
    pub keep_na: bool,
}

impl Conventions {
    /// For a table with this delimiter. Spreadsheets part cells with semicolons where the comma is the decimal mark.
    pub(super) fn notation(&self, delimiter: Option<u8>) -> Notation<'_> {
        Notation {
            decimal_mark: self.decimal_mark,
            point_may_group: delimiter == Some(b';'),
            time_format: self.time_format.as_ref(),
            list_separator: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TextEncoding(pub(super) &'static Encoding);

impl FromStr for TextEncoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        // Python's name for it is none of the web's.
        let label = label.to_lowercase().replace("latin-1", "latin1");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or("expected a name such as latin1, windows-1250, shift_jis, gbk or utf-16le")
    }
}

/// As UTF-8. A byte order mark overrules `encoding`.
pub fn decoded(bytes: Box<dyn Read>, encoding: Option<TextEncoding>) -> Box<dyn Read> {
    let encoding = encoding.map(|encoding| encoding.0);
    let mut decoder = DecodeReaderBytesBuilder::new();
    Box::new(decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes))
}
