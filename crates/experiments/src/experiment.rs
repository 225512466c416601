use std::ops::Range;
use std::path::{Path, PathBuf};

use recuse_core::dataset::Histories;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::training::ModelKind;

use crate::chart::Chart;
use crate::sheet::Sheet;

/// What every experiment is told.
pub struct Common {
    /// Empty for the study's own default.
    pub models: Vec<ModelKind>,
    pub seeds: Range<u64>,
    pub out: Option<PathBuf>,
}

pub trait Experiment {
    /// The data after preprocessing.
    fn histories(&self) -> &Histories;

    /// The main table comes first.
    fn run(&self, progress: Progress) -> Result<Vec<Findings>>;
}

/// One table of a study: a record for each run, and how to draw their means.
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
