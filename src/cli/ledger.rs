use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::error::{Code, Error, Result};
use recuse_formats::write_atomically;
use recuse_service::requests::ledger::{Replayed, replay};
use recuse_service::worker::Worker;
use recuse_store::{Ledger, Status, Store};

use super::database::operator;
use super::host::Host;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the requests, merges, deletions, corrections, settings and keys to a file, unless it holds some that the database lacks
    #[command(after_help = examples!("ledger export ledger.json"))]
    Export { file: PathBuf },
    /// Repeat those of a file that the database lacks, and fit the modules that they need
    #[command(after_help = examples!("ledger replay ledger.json"))]
    Replay {
        file: PathBuf,
        /// Print the counts as JSON
        #[arg(long)]
        json: bool,
    },
}

pub async fn run(host: &dyn Host, store: &Store, command: Command) -> Result<()> {
    // A mistyped address opens a new database, whose empty ledger would replace a real one.
    if store.read().await?.state().await?.revision == 0 {
        return Err(Code::NotFound.because("the database is empty; check --database-url and --schema"));
    }
    match command {
        Command::Export { file } => export(host, store, &file).await,
        Command::Replay { file, json } => {
            let replayed = replay(store, &operator(), &read(&file)?).await?;
            Worker::new(store.clone()).finish_requests().await?;
            if json { host.print_json(&replayed) } else { host.print(describe(&replayed, store).await?) }
        }
    }
}

async fn export(host: &dyn Host, store: &Store, file: &Path) -> Result<()> {
    // The file first, so that one which another export writes meanwhile is not taken for a sign of loss.
    let is_taken = file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    let older = is_taken.then(|| read(file)).transpose()?;
    let ledger = store.read().await?.ledger().await?;
    if let Some(lost) = older.map(|older| ledger.lost_since(&older)).filter(|lost| !lost.is_empty()) {
        let lost = lost.iter().map(|(kind, count)| format!("{kind}: {count}")).join(", ");
        let why = format!(
            "it is not replaced, since it holds what the database lacks ({lost}). After a failover or a restore, run \
             `recuse ledger replay` on it. If it is of another database, export to another file"
        );
        return Err(Error::file(file, why));
    }
    write_atomically(file, &serde_json::to_vec(&ledger).expect("a ledger is plain data"))?;
    let Ledger { requests, merges, deletions, corrections, keys, .. } = ledger;
    let people = deletions.iter().unique_by(|deletion| deletion.receipt).count();
    let [requests, merges, corrections, keys] = [requests.len(), merges.len(), corrections.len(), keys.len()];
    host.print(format!(
        "Wrote {requests} requests, {merges} merges, {people} deletions, {corrections} corrections, {keys} keys and the settings."
    ))
}

fn read(file: &Path) -> Result<Ledger> {
    let text = std::fs::read_to_string(file).map_err(|cause| Error::file(file, cause))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| Error::file(file, format!("it is not a whole file of `recuse ledger export`: {cause}")))
}

async fn describe(replayed: &Replayed, store: &Store) -> Result<String> {
    let Replayed {
        filed,
        withdrawn,
        taken_off,
        merged,
        unmerged,
        deleted_users,
        corrections,
        settings,
        created_keys,
        revoked_keys,
    } = replayed;
    let mut text = format!(
        "Filed {filed} requests again, withdrew {withdrawn}, and took {taken_off} users off theirs. \
         Merged {merged} ids, and undid {unmerged} merges. Deleted {deleted_users} users. Repeated {corrections} corrections and \
         {settings} changes of settings. Added {created_keys} keys, and revoked {revoked_keys}."
    );
    let counts = store.read().await?.request_counts().await?;
    if let Some((_, failed)) = counts.iter().find(|(status, _)| *status == Status::Failed) {
        text += &format!("\n{failed} requests have failed, and erase nothing. `recuse report` says why.");
    }
    Ok(text)
}
