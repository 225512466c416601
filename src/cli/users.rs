use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use recuse_service::evidence::Disclosure;
use recuse_service::serving::Snapshot;
use recuse_store::Store;

use super::database::operator;
use super::host::Host;
use crate::http::wire;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print all that is held about a person, with their labels; it is logged
    #[command(after_help = examples!("users disclose 42 > data.json", "users disclose 42 --html > data.html"))]
    Disclose {
        id: UserId,
        /// Print a page for the person to read
        #[arg(long)]
        html: bool,
        /// Print JSON, which is the default
        #[arg(long, conflicts_with = "html")]
        json: bool,
    },
}

pub async fn run(host: &dyn Host, store: &Store, Command::Disclose { id, html, .. }: Command) -> Result<()> {
    let disclosure = Disclosure::make(store, &operator(), &Snapshot::default(), id).await?;
    if html { host.print(disclosure.page()) } else { host.print_json(&wire::Disclosure::from(disclosure)) }
}
