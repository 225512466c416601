use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::audit::{Audit, Channel};
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::{Method, ModuleConfig, Overrides, Params};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Opener, write_atomically};
use serde::Serialize;
use strum::VariantArray;

use super::choices::one_of;
use super::host::Host;
use super::model_files::{ItemFiles, UserFiles};
use super::{output, table_flags};
use crate::http::wire;
use recuse_service::compute::on_compute_thread;
use recuse_service::evidence::trials_page;
use recuse_service::models::{AuditInput, Trial, Trials};

#[derive(clap::Args)]
#[command(mut_arg("attributes", |flag| flag.hide(true).conflicts_with("attribute")))]
pub struct Options {
    #[command(flatten)]
    user_files: UserFiles,
    /// A table of user_id and one column for each attribute; an empty cell is unknown
    #[arg(long, value_name = "FILE")]
    users: PathBuf,
    /// The column to erase
    #[arg(long, value_name = "NAME")]
    attribute: AttributeName,
    #[command(flatten)]
    users_table: table_flags::Users,
    #[arg(long, value_parser = one_of::<Method>(), default_value_t, value_name = "NAME")]
    method: Method,
    /// How much accuracy `pau` may spend: 13% of NDCG at 1, and 20% at 3; several give the trade-off [default: 1]
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "S")]
    strength: Vec<f64>,

    /// Write the eraser, audit.json and audit.html here
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Print the audit as JSON; for several strengths, a list
    #[arg(long)]
    json: bool,
    /// With --interactions, it adds the attacks on lists, and NDCG
    #[arg(long, value_name = "FILE", requires = "interactions", help_heading = "Lists and accuracy")]
    item_vectors: Option<PathBuf>,
    /// A table of user_id,item_id[,rating][,timestamp]
    #[arg(long, value_name = "FILE", requires = "item_vectors", help_heading = "Lists and accuracy")]
    interactions: Option<PathBuf>,
    /// A table of item_id[,title][,categories], which names the rows of the exposure
    #[arg(long, value_name = "FILE", requires = "item_vectors", help_heading = "Lists and accuracy")]
    items: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Lists and accuracy")]
    item_files: ItemFiles,
    #[command(flatten, next_help_heading = "Reading the tables")]
    reading: table_flags::Interactions,
    #[command(flatten)]
    items_table: table_flags::Items,
}

#[derive(Serialize)]
#[serde(untagged)]
enum AuditJson {
    One(Box<NotedAudit>),
    Several(Vec<TrialJson>),
}

#[derive(Serialize)]
struct TrialJson {
    strength: Option<f64>,
    #[serde(flatten)]
    audit: NotedAudit,
}

#[derive(Serialize)]
struct NotedAudit {
    #[serde(flatten)]
    audit: wire::Audit,
    /// How the files were read, and how their rows matched.
    notes: Vec<String>,
}

pub async fn run(host: &dyn Host, options: Options) -> Result<()> {
    let configs = options.configs()?;
    let out = options.out.clone();
    let json = options.json;
    let progress = host.progress();
    let trials = on_compute_thread(move || options.read(&progress)?.run(&configs, &progress)).await?;

    // First, so that a folder that cannot be written does not lose the result.
    match json {
        true => host.print_json(&as_json(&trials))?,
        false => host.print(describe(&trials))?,
    }
    out.map_or(Ok(()), |folder| write(&trials, &folder))
}

impl Options {
    fn configs(&self) -> Result<Vec<ModuleConfig>> {
        if self.method == Method::Dp && self.out.is_some() {
            return Err(
                Code::InvalidParameter.because("--out cannot write a `dp` eraser, since its secret would leave")
            );
        }
        let mut strengths = self.strength.iter().copied().sorted_by(f64::total_cmp).dedup().map(Some).collect_vec();
        if strengths.is_empty() {
            strengths.push(None);
        }
        let config = |strength| {
            let params = Params { strength, ..Params::NONE };
            Ok(Overrides::new(Some(self.method), params)?.config())
        };
        strengths.into_iter().map(config).collect()
    }

    fn read(mut self, progress: &Progress) -> Result<AuditInput> {
        // One table may hold both the vectors and the labels.
        self.user_files.ignore_columns.push(self.attribute.to_string());
        self.users_table.attributes = Some(vec![self.attribute.clone()]);
        let conventions = self.reading.text.conventions();
        let opener = Opener::new(&conventions, progress);
        let read_items = |path: PathBuf| self.item_files.read(&path, &self.user_files.ignore_columns, &opener);
        let holdout = self.item_files.holdout.clone().map(|path| self.reading.source(Some(path)));
        let tables = self.users_table.added_to(self.reading.source(self.interactions), Some(self.users));
        Ok(AuditInput {
            attribute: self.attribute,
            users: self.user_files.read(&opener)?,
            items: self.item_vectors.map(read_items).transpose()?,
            holdout: holdout.map(|source| source.read(progress)).transpose()?,
            tables: self.items_table.added_to(tables, self.items),
            notes: opener.into_notes(),
        })
    }
}

fn as_json(trials: &Trials) -> AuditJson {
    let json = |trial: &Trial| TrialJson {
        strength: trial.config.params.strength,
        audit: NotedAudit { audit: trial.audit.clone().into(), notes: trials.notes.clone() },
    };
    match &trials.all[..] {
        [only] => AuditJson::One(json(only).audit.into()),
        several => AuditJson::Several(several.iter().map(json).collect()),
    }
}

fn write(trials: &Trials, folder: &Path) -> Result<()> {
    for trial in &trials.all {
        match trial.config.params.strength.filter(|_| trials.all.len() > 1) {
            Some(strength) => trial.eraser.write(&folder.join(format!("strength-{strength}")))?,
            None => trial.eraser.write(folder)?,
        }
    }
    let json = serde_json::to_vec_pretty(&as_json(trials)).expect("an audit is plain data");
    write_atomically(&folder.join("audit.json"), &json)?;
    let page = folder.join("audit.html");
    write_atomically(&page, trials_page(trials)?.as_bytes())?;
    eprintln!("Wrote the eraser, and {}.", page.display());
    Ok(())
}

fn describe(trials: &Trials) -> String {
    let first = &trials.all[0].audit;
    let mut lines = vec![
        format!(
            "Erasing {}, attacked on {} held-out users. An AUC of 0.5 is chance.",
            trials.attribute, first.samples.audit_labels
        ),
        figures(trials),
    ];
    let verdict = |trial: &Trial| {
        let chosen = trial.config.chosen.map(|chosen| format!(" ({chosen})")).unwrap_or_default();
        format!("{}{chosen}: {}; {}.", trial.name(), trial.audit.verdict, trial.audit.verdict_reason)
    };
    lines.extend(trials.all.iter().map(verdict));

    let unmeasured =
        Channel::VARIANTS.iter().filter_map(|&channel| Some((first.why_unmeasured(channel)?, channel.in_words())));
    let unmeasured = unmeasured.chain(first.unmeasured.get("ndcg_kept").map(|why| (why.as_str(), "NDCG")));
    for (why, what) in unmeasured.into_group_map().into_iter().sorted() {
        lines.push(format!("Not measured, since {why}: {}.", what.join(", ")));
    }

    let warnings = trials.all.iter().flat_map(|trial| &trial.audit.warnings).unique();
    lines.extend(warnings.chain(&trials.notes).map(|note| format!("Note: {note}.")));
    if first.in_sample {
        lines.push(
            "Note: the model may have been trained on the test items, which flatters NDCG; pass --holdout.".into(),
        );
    }
    lines.join("\n")
}

fn figures(trials: &Trials) -> String {
    let first: &Audit = &trials.all[0].audit;
    let row = |name: String, before: Option<f64>, after: &dyn Fn(&Trial) -> Option<f64>, by_chance: Option<f64>| {
        let figures = [Some(before?)].into_iter().chain(trials.all.iter().map(after)).chain([by_chance]);
        let cells = figures.map(|figure| figure.map(|figure| format!("{figure:.3}")).unwrap_or_default());
        Some([name].into_iter().chain(cells).collect())
    };
    let exposure = first.exposure.as_ref().and_then(|gaps| {
        let after = |trial: &Trial| Some(trial.audit.exposure.as_ref()?.gap_after.value);
        row("exposure gap between the classes".into(), Some(gaps.gap_before.value), &after, Some(gaps.gap_by_chance))
    });
    let aucs = Channel::VARIANTS.iter().map(|&channel| {
        let after = |trial: &Trial| trial.audit.auc_after(channel);
        row(
            format!("AUC on {}", channel.in_words()),
            first.auc_before(channel),
            &after,
            first.by_chance.get(&channel).copied(),
        )
    });
    let costs = [
        row("NDCG@10".into(), first.ndcg_before, &|trial| trial.audit.ndcg_after, None),
        row(
            "share of NDCG kept".into(),
            first.ndcg_kept.map(|_| 1.0),
            &|trial| Some(trial.audit.ndcg_kept?.value),
            None,
        ),
        row("change of the vectors, over their spread".into(), Some(0.0), &|trial| Some(trial.vector_change), None),
    ];

    let names = trials.all.iter().map(Trial::name).collect_vec();
    let header = ["", "before"].into_iter().chain(names.iter().map(String::as_str)).chain(["by chance"]).collect_vec();
    output::table(&header, exposure.into_iter().chain(aucs.chain(costs).flatten()))
}
