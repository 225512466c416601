use std::io::{ErrorKind, Write};

use comfy_table::Table;
use recuse_core::error::{Code, Result};
use serde::Serialize;

/// Prints a line. A reader that has had enough, such as `head`, is no error.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Code::Internal.because(format!("cannot print: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).expect("results have string keys"))
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    Table::new().load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows).trim_fmt()
}
