//! Studies that run on files, without a database.

mod runner;
pub mod unlearning;

pub use runner::Runner;

use std::path::Path;

use crate::error::Result;
use crate::formats::{Chart, Sheet};

/// What a study found: one record for each run, and how to draw their means.
pub struct Findings {
    pub name: String,
    pub runs: Sheet,
    pub charts: Vec<Chart>,
}

impl Findings {
    pub fn write(&self, folder: &Path) -> Result<()> {
        let means = self.runs.mean_over_seeds();
        means.write_csv(&folder.join(format!("{}.csv", self.name)))?;
        self.runs.write_csv(&folder.join(format!("{}-runs.csv", self.name)))?;
        self.charts.iter().try_for_each(|chart| chart.write(&means, folder))
    }
}
