//! A table of results, and its forms for programs and spreadsheets.

use std::path::Path;

use indexmap::IndexMap;
use recuse_core::error::{Error, Result};
use recuse_core::numeric::rounded;
use recuse_core::text::as_cell;
use recuse_formats::write_atomically;
use serde_json::{Value, json};

/// Cells by column name, in the order they are shown.
pub type Record = IndexMap<&'static str, Value>;

/// Records that all have the same columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet(pub Vec<Record>);

impl Sheet {
    pub fn columns(&self) -> Vec<&'static str> {
        self.0.first().map(|record| record.keys().copied().collect()).unwrap_or_default()
    }

    /// The records for each combination of values in `columns`, in order of first appearance.
    pub fn groups(&self, columns: &[&str]) -> IndexMap<Vec<String>, Self> {
        let mut groups = IndexMap::<_, Self>::new();
        for record in &self.0 {
            groups
                .entry(columns.iter().map(|&column| text(&record[column])).collect())
                .or_default()
                .0
                .push(record.clone());
        }
        groups
    }

    /// One record for each group: the columns before `seed` as they are, and the mean of those after it.
    pub fn mean_over_seeds(&self) -> Self {
        let columns = self.columns();
        let (keys, figures) = columns.split_at(columns.iter().position(|&column| column == "seed").unwrap_or(0));
        let summarise = |Self(runs): Self| {
            let mean = |column: &str| {
                let total = runs.iter().map(|run| run[column].as_f64()).sum::<Option<f64>>();
                json!(total.map(|total| rounded(total / runs.len() as f64)))
            };
            let kept = keys.iter().map(|&key| (key, runs[0][key].clone()));
            kept.chain([("seeds", json!(runs.len()))])
                .chain(figures[1..].iter().map(|&column| (column, mean(column))))
                .collect()
        };
        Self(self.groups(keys).into_values().map(summarise).collect())
    }

    pub fn write_csv(&self, path: &Path) -> Result<()> {
        let cell = |value: &Value| match value {
            // An attribute's name comes from a file, and a spreadsheet would run it as a formula.
            Value::String(text) => as_cell(text).into(),
            other => text(other),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        let written = writer.write_record(self.columns());
        written
            .and_then(|()| self.0.iter().try_for_each(|record| writer.write_record(record.values().map(cell))))
            .map_err(|cause| Error::file(path, cause))?;
        write_atomically(path, &writer.into_inner().map_err(|cause| Error::file(path, cause))?)
    }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_are_averaged_and_names_stay_text_in_a_spreadsheet() {
        let run = |name: &str, seed: u64, figure: Value| {
            Record::from([("name", json!(name)), ("seed", json!(seed)), ("figure", figure)])
        };
        let sheet = Sheet(vec![
            run("=1+1", 0, json!(-1)),
            run("b", 0, json!(5)),
            run("=1+1", 1, json!(-2)),
            run("b", 1, json!(null)),
        ]);
        let folder = tempfile::tempdir().unwrap();
        sheet.mean_over_seeds().write_csv(&folder.path().join("means.csv")).unwrap();
        assert_eq!(
            std::fs::read_to_string(folder.path().join("means.csv")).unwrap(),
            "name,seeds,figure\n'=1+1,2,-1.5\nb,2,\n"
        );
    }
}
