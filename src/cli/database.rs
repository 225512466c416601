use recuse_core::error::Result;
use recuse_store::{Actor, Schema, Store, environment_for};

#[derive(clap::Args)]
pub struct Database {
    /// postgres://USER:PASSWORD@HOST/NAME, libpq's 'host=HOST user=USER dbname=NAME', or the path of a SQLite file
    #[arg(
        long = "database-url",
        global = true,
        env = "DATABASE_URL",
        hide_env_values = true,
        default_value = "recuse.db",
        value_name = "URL"
    )]
    pub url: String,
    /// The PostgreSQL schema that holds the tables [default: the role's own search path]
    #[arg(long, global = true, env = "RECUSE_SCHEMA", value_name = "NAME")]
    pub schema: Option<Schema>,
    /// Whether `url` is from the command line, and not from the environment or the default.
    #[arg(skip)]
    pub is_from_flag: bool,
}

impl Database {
    /// Must be called before the process has a second thread.
    #[allow(unsafe_code)]
    pub fn prepare_environment(&self) {
        for (name, value) in environment_for(&self.url) {
            // SAFETY: no other thread can be reading the environment.
            match value {
                Some(value) => unsafe { std::env::set_var(name, value) },
                None => unsafe { std::env::remove_var(name) },
            }
        }
    }

    pub async fn with(&self, work: impl AsyncFnOnce(&Store) -> Result<()>) -> Result<()> {
        let store = Store::open(&self.url, self.schema.clone()).await?;
        let outcome = work(&store).await;
        store.close().await;
        outcome
    }
}

/// Who the event log says acted.
pub fn operator() -> Actor {
    Actor("command_line".into())
}
