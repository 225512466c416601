use comfy_table::Table;

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    Table::new().load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows).trim_fmt()
}
