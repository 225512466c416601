use recuse_core::error::Result;
use recuse_core::name::Name;
use recuse_service::keys::{create_key, revoke_key};
use recuse_store::{AccessKey, Grant, Role, Store};

use super::choices::one_of;
use super::database::operator;
use super::host::Host;
use super::output;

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
        /// It may get all that is held about a person, with their labels
        #[arg(long)]
        may_disclose: bool,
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
        Command::Create { name, role, max_depth, may_disclose } => {
            host.print(create_key(store, &operator(), &name, Grant { role, max_depth, may_disclose }).await?.1)
        }
        Command::List { json } => {
            let keys = store.read().await?.access_keys().await?;
            match json {
                true => host.print_json(&keys),
                false => host.print(output::table(
                    &["name", "role", "max depth", "may disclose", "created (UTC)", "revoked"],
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
        Some(key.grant.role.to_string()),
        key.grant.max_depth.map(|depth| depth.to_string()),
        key.grant.may_disclose.then(|| "yes".into()),
        created,
        revoked,
    ];
    cells.map(Option::unwrap_or_default).into()
}
