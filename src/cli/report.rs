use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};
use recuse_store::Store;

use super::host::Host;

use crate::http::wire;
use recuse_service::evidence::Report;
use recuse_service::serving::Snapshot;

#[derive(clap::Args)]
pub struct Options {
    /// Only what concerns this user
    #[arg(long, value_name = "ID")]
    user: Option<UserId>,
    /// Print JSON instead of HTML
    #[arg(long)]
    json: bool,
}

pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    if store.read().await?.state().await?.revision == 0 {
        return Err(
            Code::NotFound.because("the database is empty, so there is nothing to report; check --database-url")
        );
    }
    let report = Report::compile(store, &Snapshot::default(), options.user).await?;
    match options.json {
        true => host.print_json(&wire::Report::from(report)),
        false => host.print(report.page()),
    }
}
