use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use recuse_core::rollout::Assignment;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};
use tempfile::TempDir;

use super::in_process::Running;
use super::labels::drop_audit_labels;
use super::obstacle::Obstacle;
use super::{Kind, Server, database};

const USUAL_SIZE: &str = "--users 1200 --items 240";

/// One database, and a scratch folder that commands run in.
pub struct Deployment {
    folder: TempDir,
    pub url: String,
    pub kind: Kind,
}

/// For each store, a deployment that is filled once for all tests.
type Originals = [OnceLock<Deployment>; 2];

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// `make test` names a place in memory where there is one, so that SQLite waits for no disk.
fn scratch_folder() -> TempDir {
    tempfile::tempdir_in(std::env::var("RECUSE_TEST_SCRATCH").unwrap_or(env!("CARGO_TARGET_TMPDIR").into())).unwrap()
}

impl Deployment {
    pub fn on(kind: Kind) -> Self {
        let folder = scratch_folder();
        Self { url: block_on(database::create(kind, folder.path(), None)), folder, kind }
    }

    /// On a database that is there already.
    pub fn at(url: String) -> Self {
        Self { folder: scratch_folder(), url, kind: Kind::Postgres }
    }

    /// With generated users 1 to 1200, their `gender` and `age`, and an `mf` model, whose vectors stand still.
    pub fn trained(self) -> Self {
        static ORIGINALS: Originals = [const { OnceLock::new() }; 2];
        self.copy_of(&ORIGINALS, |original| original.generate(USUAL_SIZE).import_and("train --model mf"))
    }

    /// The same with `recency`, which follows the history.
    pub fn following(self) -> Self {
        static ORIGINALS: Originals = [const { OnceLock::new() }; 2];
        self.copy_of(&ORIGINALS, |original| original.generate(USUAL_SIZE).import_and("train --model recency"))
    }

    /// `trained`, for tests that read no attacker's figures. No audit user has a label, so no attacker runs.
    pub fn unaudited(self) -> Self {
        static ORIGINALS: Originals = [const { OnceLock::new() }; 2];
        self.copy_of(&ORIGINALS, |original| {
            original.generate(USUAL_SIZE).without_audit_labels().import_and("train --model mf")
        })
    }

    /// The same with 300 users and 80 items, for tests that fit many modules.
    pub fn small(self, train: &str) -> Self {
        self.generate("--users 300 --items 80").without_audit_labels().import_and(train)
    }

    /// `trained` with 3,600 users, for audits of a model that differs in each run. An AUC on the usual 300 audit users
    /// varies by 0.03 from model to model, and on these 900 by half of that.
    pub fn large(self) -> Self {
        self.generate("--users 3600 --items 240").import_and("train --model mf")
    }

    /// `unaudited`, with an idle `leace` module for gender, for tests that need one and are not about its fit.
    pub fn with_module(self) -> Self {
        static ORIGINALS: Originals = [const { OnceLock::new() }; 2];
        self.copy_of(&ORIGINALS, |original| {
            let original = original.unaudited();
            original.serve().replace(&json!({"attribute": "gender", "method": "leace"}));
            original
        })
    }

    fn generate(self, size: &str) -> Self {
        self.run(&format!("generate data {size}"));
        self
    }

    fn without_audit_labels(self) -> Self {
        drop_audit_labels(&self.path("data/users.csv"));
        self
    }

    fn import_and(self, train: &str) -> Self {
        self.run("import data --bins age=35,46");
        self.run(train);
        self
    }

    fn copy_of(self, originals: &Originals, fill: impl FnOnce(Self) -> Self) -> Self {
        let original = originals[self.kind as usize].get_or_init(|| fill(Self::on(self.kind)));
        std::fs::create_dir(self.path("data")).unwrap();
        for name in ["data/interactions.csv", "data/users.csv", "data/items.csv"] {
            std::fs::copy(original.path(name), self.path(name)).unwrap();
        }
        Self { url: block_on(database::create(self.kind, self.folder.path(), Some(&original.url))), ..self }
    }

    /// Of the database, which nobody is using.
    pub fn copy(&self) -> Self {
        let folder = scratch_folder();
        Self { url: block_on(database::create(self.kind, folder.path(), Some(&self.url))), folder, kind: self.kind }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs one of PostgreSQL's programs on the database.
    pub fn postgres_tool(&self, line: &str) -> String {
        let (programs, mut words) =
            (PathBuf::from(std::env::var("RECUSE_TEST_POSTGRES_BIN").unwrap()), line.split(' '));
        let mut command = Command::new(programs.join(words.next().unwrap()));
        let output = command.args(words).args(["--dbname", &self.url]).current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// All that is stored, as a backup would hold it.
    pub fn dump(&self) -> String {
        match self.kind {
            Kind::Postgres => self.postgres_tool("pg_dump"),
            Kind::Sqlite => {
                self.execute("PRAGMA wal_checkpoint(TRUNCATE)");
                String::from_utf8_lossy(&std::fs::read(self.path("recuse.db")).unwrap()).into()
            }
        }
    }

    /// Reaches past the service, to damage what it stored.
    pub fn execute(&self, statement: &str) {
        block_on(database::execute(&self.url, statement));
    }

    /// Opens a rollout while no worker runs, and gives it a fixed salt, so that the same people are treated in each run.
    pub fn open_rollout(&self, server: &Server, body: &Value) -> (Value, Assignment) {
        let record = server.post("/v1/rollouts?wait=0", body).expect(202);
        self.execute("UPDATE rollouts SET salt = number");
        let salt = self.texts("SELECT CAST(MAX(number) AS TEXT) FROM rollouts")[0].parse().unwrap();
        (record, Assignment { share: body["share"].as_f64().unwrap().try_into().unwrap(), salt })
    }

    /// Sets PostgreSQL's clock this many days ahead, for the connections that are made after the first call.
    pub fn set_clock_ahead(&self, days: u32) {
        let name = self.url.rsplit('/').next().unwrap();
        self.execute(&format!(
            "CREATE OR REPLACE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql
                AS $$ SELECT pg_catalog.clock_timestamp() + interval '{days} days' $$;
            ALTER DATABASE {name} SET search_path = public, pg_catalog"
        ));
    }

    /// The first column of a query's rows.
    pub fn texts(&self, query: &str) -> Vec<String> {
        block_on(async {
            let mut connection = AnyConnection::connect(&self.url).await.unwrap();
            connection.fetch_all(AssertSqlSafe(query)).await.unwrap().iter().map(|row| row.get(0)).collect()
        })
    }

    pub fn hold(&self, locking_statement: &str) -> Obstacle {
        Obstacle::new(&self.url, locking_statement)
    }

    /// The binary with no environment but the database, which shows that it needs none.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_recuse"));
        command.args(line.split_whitespace()).current_dir(&self.folder).env_clear().env("DATABASE_URL", &self.url);
        command
    }

    /// Returns what the command printed, or why it failed.
    pub fn attempt(&self, line: &str) -> Result<String, String> {
        let (running, printed) = Running::start(&self.with_database(line), self.folder.path());
        running.finish().map(|()| printed.iter().collect())
    }

    fn with_database(&self, line: &str) -> String {
        if line.contains("--database-url") { line.into() } else { format!("{line} --database-url {}", self.url) }
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.attempt(line).map_err(|said| format!("{line}: {said}")).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// Returns what the command said when it failed.
    #[track_caller]
    pub fn refuse(&self, line: &str) -> String {
        self.attempt(line).expect_err(line)
    }

    /// [`Self::run`] with the binary, for a test of the command line itself.
    pub fn run_binary(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// [`Self::refuse`] with the binary. It returns all of stderr.
    pub fn refuse_binary(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{line} ended with {}: {said}", output.status);
        said
    }

    pub fn serve(&self) -> Server {
        self.start("serve")
    }

    /// A server or a worker in the test's own process.
    pub fn start(&self, line: &str) -> Server {
        let listen = if line.starts_with("worker") { "" } else { " --listen 127.0.0.1:0" };
        Server::start(&self.with_database(&format!("{line}{listen}")), self.folder.path())
    }

    /// The same in a process of its own, for a test of signals, crashes, the log or the process's metrics.
    pub fn spawn(&self, line: &str) -> Server {
        Server::spawn(self.command(line))
    }
}
