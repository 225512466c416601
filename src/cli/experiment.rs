use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::import::SourceOptions;
use super::output;
use crate::dataset::AttributeName;
use crate::error::Result;
use crate::experiments::unlearning::{Experiment, MethodName, Setup, Study};
use crate::formats::{Record, sheet_text};
use crate::jobs::computed;
use crate::models::ModelKind;
use crate::numeric::Progress;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compare unlearning methods, as the pluggable attribute unlearning paper does
    Unlearning(Options),
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: SourceOptions,
    #[arg(long, value_enum, default_value_t, value_name = "NAME")]
    study: Study,
    /// [default: dmf, ncf and lightgcn for the table and the timing; else lightgcn]
    #[arg(long, value_enum, num_args = 1.., value_delimiter = ',', value_name = "NAME")]
    models: Vec<ModelKind>,
    /// [default: all that the study has]
    #[arg(long, value_enum, num_args = 1.., value_delimiter = ',', value_name = "NAME")]
    methods: Vec<MethodName>,
    /// [default: gender and age, or KuaiSAR's two features]
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "NAME")]
    attributes: Vec<AttributeName>,
    /// How many seeds to average over
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: u16,
    /// Where the seeds start, so that tuning and reporting can use different ones
    #[arg(long, default_value_t = 0, value_name = "N")]
    first_seed: u16,
    /// Write CSV and SVG files here, and resume from what is here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write each run's vectors and classes, for attackers of your own
    #[arg(long, requires = "out")]
    save_vectors: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Results {
    /// The data after preprocessing.
    dataset: Size,
    rows: Vec<Record>,
}

#[derive(Serialize)]
struct Size {
    users: usize,
    items: usize,
    interactions: usize,
}

pub async fn run(Command::Unlearning(options): Command) -> Result<()> {
    let Options { source, study, models, methods, attributes, seeds, first_seed, out, save_vectors, json } = options;
    let seeds = u64::from(first_seed)..u64::from(first_seed) + u64::from(seeds);
    let setup = Setup { study, models, methods, attributes, seeds, out: out.clone(), save_vectors };
    let (dataset, findings) = computed(move || {
        let progress = Progress::visible();
        let experiment = Experiment::new(&source.into_source().read(Default::default(), &progress)?, setup)?;
        let histories = &experiment.data.histories;
        let size = Size { users: histories.users(), items: histories.items(), interactions: histories.interactions() };
        eprintln!(
            "After preprocessing: {} users, {} items, {} interactions.",
            size.users, size.items, size.interactions
        );
        Ok((size, experiment.run(progress)?))
    })
    .await?;

    let means = findings.runs.mean_over_seeds();
    let cell = |(&column, value): (&&str, &Value)| match value.as_f64().filter(|_| value.is_f64() && column != "value")
    {
        Some(figure) => format!("{figure:.*}", if column == "seconds" { 2 } else { 4 }),
        None => sheet_text(value),
    };
    match json {
        true => output::print_json(&Results { dataset, rows: means.0 })?,
        false => {
            output::print(output::table(&means.columns(), means.0.iter().map(|row| row.iter().map(cell).collect())))?
        }
    }
    out.map_or(Ok(()), |folder| findings.write(&folder))
}
