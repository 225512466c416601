use std::path::PathBuf;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Dataset};
use recuse_core::error::Result;

use recuse_core::ranking::Strength;
use recuse_core::training::{Epsilon, Mechanism, ModelKind};
use recuse_experiments::privacy::{self, PrivacyStudy};
use recuse_experiments::unlearning::{self, MethodName, Study, Unlearning};
use recuse_experiments::{Common, Experiment, Sheet, sheet_text};
use serde_json::{Map, Value, json};

use super::choices::one_of;
use super::host::Host;
use super::import::SourceOptions;
use super::output;
use recuse_service::compute::on_compute_thread;

const STUDIED_ATTRIBUTES: &str = "The attributes to erase [default: gender and age, or KuaiSAR's two features]";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compare unlearning methods, as the pluggable attribute unlearning paper does
    #[command(after_help = examples!("experiment unlearning ml-100k/ --seeds 3 --out results/", "experiment unlearning ml-1m/ --study timing"))]
    Unlearning(UnlearningOptions),
    /// Measure what randomised feedback does to accuracy and popularity bias
    #[command(after_help = examples!("experiment privacy ml-1m/ --seeds 5 --out results/", "experiment privacy ratings.csv --models enmf --epsilons 4,6"))]
    Privacy(PrivacyOptions),
}

#[derive(clap::Args)]
struct Shared {
    #[command(flatten)]
    source: SourceOptions,
    /// [default: those of the study's source]
    #[arg(long, value_parser = one_of::<ModelKind>(), num_args = 1.., value_delimiter = ',', value_name = "NAME")]
    models: Vec<ModelKind>,
    /// How many seeds to average over
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: u16,
    /// Where the seeds start, so that tuning and reporting can use different ones
    #[arg(long, default_value_t = 0, value_name = "N")]
    first_seed: u16,
    /// Write CSV and SVG files here, and resume from what is here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(mut_arg("attributes", |flag| flag.num_args(1..).help(STUDIED_ATTRIBUTES)))]
pub struct UnlearningOptions {
    #[command(flatten)]
    shared: Shared,
    #[arg(long, value_parser = one_of::<Study>(), default_value_t, value_name = "NAME")]
    study: Study,
    /// [default: all that the study has]
    #[arg(long, value_parser = one_of::<MethodName>(), num_args = 1.., value_delimiter = ',', value_name = "NAME")]
    methods: Vec<MethodName>,

    /// Also write each run's vectors and classes, for attackers of your own
    #[arg(long, requires = "out")]
    save_vectors: bool,
}

#[derive(clap::Args)]
pub struct PrivacyOptions {
    #[command(flatten)]
    shared: Shared,
    #[arg(long, default_value = "2,1,0.1", num_args = 1.., value_delimiter = ',', value_name = "E")]
    epsilons: Vec<Epsilon>,
    #[arg(long, value_parser = one_of::<Mechanism>(), default_value_t, value_name = "NAME")]
    dp_mechanism: Mechanism,
    /// The re-ranker's strengths; the highest is also tried after erasure
    #[arg(long, default_value = "0.02,0.05,0.1,0.3", num_args = 1.., value_delimiter = ',', value_name = "S")]
    calibrate: Vec<Strength>,
    /// Drop users and items with fewer interactions than this
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    core: u16,
    /// Leave the true history out of the lists, as the service does, and not the randomised one
    #[arg(long)]
    filter_true_history: bool,
    /// What attackers guess, and erasure removes [default: gender, if the data has it]
    #[arg(long, value_name = "NAME")]
    attribute: Option<AttributeName>,
}

pub async fn run(host: &dyn Host, command: Command) -> Result<()> {
    match command {
        Command::Unlearning(UnlearningOptions { shared, study, methods, save_vectors }) => {
            let attributes = shared.source.users_table.attributes.clone().unwrap_or_default();
            let setup = move |common| unlearning::Setup { common, study, methods, attributes, save_vectors };
            conduct(host, shared, |dataset, common| Unlearning::new(&dataset, setup(common))).await
        }
        Command::Privacy(PrivacyOptions {
            shared,
            epsilons,
            dp_mechanism: mechanism,
            calibrate: strengths,
            core,
            filter_true_history,
            attribute,
        }) => {
            let setup = move |common| privacy::Setup {
                common,
                mechanism,
                epsilons,
                strengths,
                core: core.into(),
                filter_true_history,
                attribute,
            };
            conduct(host, shared, |dataset, common| PrivacyStudy::new(dataset, setup(common))).await
        }
    }
}

async fn conduct<E: Experiment>(
    host: &dyn Host,
    shared: Shared,
    prepare: impl FnOnce(Dataset, Common) -> Result<E> + Send + 'static,
) -> Result<()> {
    let Shared { source, models, seeds, first_seed, out, json } = shared;
    let seeds = u64::from(first_seed)..u64::from(first_seed) + u64::from(seeds);
    let common = Common { models: models.into_iter().unique().collect(), seeds, out: out.clone() };
    let progress = host.progress();
    let (size, findings) = on_compute_thread(move || {
        let experiment = prepare(source.into_source().read(&progress)?, common)?;
        let data = experiment.histories();
        let users = data.users();
        let items = data.items();
        let interactions = data.interactions();
        eprintln!("After preprocessing: {users} users, {items} items, {interactions} interactions.");
        Ok((json!({"users": users, "items": items, "interactions": interactions}), experiment.run(progress)?))
    })
    .await?;

    let means = findings.iter().map(|table| (table.name.as_str(), table.runs.mean_over_seeds()));
    if json {
        let tables = means
            .enumerate()
            .map(|(place, (name, means))| (if place == 0 { "rows" } else { name }.into(), json!(means.0)));
        host.print_json(&tables.chain([("dataset".into(), size)]).collect::<Map<_, _>>())?;
    } else {
        host.print(means.map(|(name, means)| format!("{name}\n{}", as_text(&means))).join("\n\n"))?;
    }
    out.map_or(Ok(()), |folder| findings.iter().try_for_each(|table| table.write(&folder)))
}

fn as_text(means: &Sheet) -> String {
    let columns = means.columns();
    let figures_from = columns.iter().position(|&column| column == "seeds").map_or(0, |seeds| seeds + 1);
    let cell =
        |(place, (&column, value)): (usize, (&&str, &Value))| match value.as_f64().filter(|_| place >= figures_from) {
            Some(figure) => format!("{figure:.*}", if column == "seconds" { 2 } else { 4 }),
            None => sheet_text(value),
        };
    output::table(&columns, means.0.iter().map(|row| row.iter().enumerate().map(cell).collect()))
}
