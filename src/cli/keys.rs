use recuse_core::error::Result;
use recuse_core::name::Name;
use recuse_store::{AccessKey, Role, Store};

use super::choices::one_of;
use super::database::operator;
use super::host::Host;
use super::output;
use recuse_service::keys::{create_key, revoke_key};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new key, which is not shown again; from then on every route under /v1 needs a key
    #[command(after_help = examples!("keys create privacy-office --role officer"))]
    Create {
        /// What the log and the report call it
        name: Name,
        #[arg(long, value_parser = one_of::<Role>())]
        role: Role,
        /// It gets no item further down a list, has no filter but `exclude`, and cannot post interactions
        #[arg(long, value_name = "N")]
        max_depth: Option<u32>,
    },
    /// List the keys, without the keys themselves
    #[command(after_help = examples!("keys list --json"))]
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// End a key at once, on every replica
    #[command(after_help = examples!("keys revoke privacy-office"))]
    Revoke { name: Name },
}

pub async fn run(host: &dyn Host, store: &Store, command: Command) -> Result<()> {
    match command {
        Command::Create { name, role, max_depth } => {
            host.print(create_key(store, &operator(), &name, role, max_depth).await?.1)
        }
        Command::List { json } => {
            let keys = store.read().await?.access_keys().await?;
            match json {
                true => host.print_json(&keys),
                false => host.print(output::table(
                    &["name", "role", "max depth", "created (UTC)", "revoked"],
                    keys.iter().map(row),
                )),
            }
        }
        Command::Revoke { name } => {
            revoke_key(store, &operator(), &name).await?;
            host.print(format!("The key `{name}` is revoked."))
        }
    }
}

fn row(key: &AccessKey) -> Vec<String> {
    let [created, revoked] =
        [Some(key.created_at), key.revoked_at].map(|time| time.map(|time| time.format("%F %T").to_string()));
    let cells = [
        Some(key.name.to_string()),
        Some(key.role.to_string()),
        key.max_depth.map(|depth| depth.to_string()),
        created,
        revoked,
    ];
    cells.map(Option::unwrap_or_default).into()
}
