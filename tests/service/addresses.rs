//! Each form of the database's address, beside `psql`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Deployment, Kind};

const PASSWORD: &str = "planted";

/// The tests' server, by its parts.
struct Target {
    recuse: Deployment,
    password: String,
    port: String,
    name: String,
    /// It holds the server's socket and certificates.
    folder: PathBuf,
}

impl Target {
    fn new() -> Self {
        let recuse = Deployment::on(Kind::Postgres);
        let parts: Vec<_> = recuse.url.split([':', '@', '/']).map(String::from).collect();
        let [.., password, _, port, name] = &parts[..] else { panic!() };
        let folder = Path::new(&std::env::var("RECUSE_TEST_POSTGRES_CA").unwrap()).parent().unwrap().into();
        Self { password: password.clone(), port: port.clone(), name: name.clone(), folder, recuse }
    }

    fn filled(&self, text: &str) -> String {
        // The server's own certificate is no authority.
        let text = text.replace("{ca}", "{folder}/ca.crt").replace("{wrong}", "{folder}/data/server.crt");
        let text = text.replace("{url}", &self.recuse.url).replace("{folder}", &self.folder.display().to_string());
        text.replace("{password}", &self.password).replace("{port}", &self.port).replace("{name}", &self.name)
    }

    /// Whether `psql` connects, and why recuse does not. Neither can fall back on a default socket.
    fn attempt(&self, address: &str, variables: &[(&str, &str)]) -> (bool, Option<String>) {
        let mut psql = Command::new(Path::new(&std::env::var("RECUSE_TEST_POSTGRES_BIN").unwrap()).join("psql"));
        psql.env_clear().args(["--no-password", "--command=SELECT 1", "--dbname", &self.filled(address)]);
        let mut recuse = self.recuse.command("migrate");
        recuse.env("DATABASE_URL", self.filled(address));
        let home = self.recuse.path("");
        let own = [("PGHOST", "127.0.0.1"), ("PGPORT", "{port}"), ("HOME", home.to_str().unwrap())];
        let [psql, recuse] = [psql, recuse].map(|mut command| {
            command.envs(own.iter().chain(variables).map(|(name, value)| (name, self.filled(value)))).output().unwrap()
        });
        (psql.status.success(), (!recuse.status.success()).then(|| String::from_utf8(recuse.stderr).unwrap()))
    }

    #[track_caller]
    fn both_connect(&self, address: &str, variables: &[(&str, &str)]) {
        assert_eq!(self.attempt(address, variables), (true, None), "{address}");
    }

    #[track_caller]
    fn both_refuse(&self, address: &str, variables: &[(&str, &str)], cause: &str) {
        let (connected, refusal) = self.attempt(address, variables);
        assert!(!connected && refusal.as_ref().is_some_and(|why| why.contains(cause)), "{address}: {refusal:?}");
    }
}

#[test]
fn libpqs_forms_lead_where_they_lead_psql() {
    let target = Target::new();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    for address in [
        "host=127.0.0.1 port={port} user=recuse password={password} dbname={name}",
        "dbname = '{name}'  user=recuse password='{password}' application_name='a \\' b'",
        "host={folder} user=recuse password={password} dbname={name} sslmode=verify-full",
        "postgresql://recuse:{password}@/{name}?host={folder}",
        "postgresql:///{name}?user=recuse&password={password}&sslmode=allow",
        &format!("postgresql://recuse:{{password}}@127.0.0.1:{closed},127.0.0.1:{{port}}/{{name}}"),
        &format!("host=127.0.0.1,{{folder}} port={closed},{{port}} user=recuse password={{password}} dbname={{name}}"),
        "{url}?sslmode=require&channel_binding=prefer&target_session_attrs=read-write&connect_timeout=20",
    ] {
        target.recuse.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        target.both_connect(address, &[]);
        assert_eq!(target.recuse.texts("SELECT CAST(COUNT(*) AS TEXT) FROM items"), ["0"], "{address}");
    }
    target.both_connect("dbname={name}", &[("PGUSER", "recuse"), ("PGPASSWORD", "{password}")]);
    target.both_refuse("host=127.0.0.1,127.0.0.1 port=1,2,3", &[], "3 entries for 2 hosts");
}

#[test]
fn a_certificate_is_checked_against_the_named_authority_alone() {
    let target = Target::new();
    // The certificate does not have this name.
    let nameless = "host=elsewhere.invalid hostaddr=127.0.0.1 user=recuse password={password} dbname={name}";
    let trusted_by_system = [("SSL_CERT_FILE", "{ca}")];
    for mode in ["require", "verify-ca", "verify-full"] {
        target.both_connect(&format!("{{url}}?sslmode={mode}&sslrootcert={{ca}}"), &[]);
        target.both_refuse(&format!("{{url}}?sslmode={mode}&sslrootcert={{wrong}}"), &trusted_by_system, "certificate");
    }
    target.both_connect(&format!("{nameless} sslmode=verify-ca sslrootcert={{ca}}"), &[]);
    target.both_refuse(&format!("{nameless} sslmode=verify-full sslrootcert={{ca}}"), &[], "certificate");
    target.both_refuse("{url}?sslmode=verify-ca&sslrootcert=missing.crt", &[], "missing.crt");

    target.both_connect("{url}?sslrootcert=system", &trusted_by_system);
    target.both_connect("{url}", &[("PGSSLROOTCERT", "system"), trusted_by_system[0]]);
    target.both_refuse("{url}", &[("PGSSLROOTCERT", "system")], "certificate");
    target.both_refuse(&format!("{nameless} sslrootcert=system"), &trusted_by_system, "certificate");

    std::fs::create_dir(target.recuse.path(".postgresql")).unwrap();
    std::fs::copy(target.filled("{ca}"), target.recuse.path(".postgresql/root.crt")).unwrap();
    target.both_connect(&format!("{nameless} sslmode=require"), &[]);
    std::fs::copy(target.filled("{wrong}"), target.recuse.path(".postgresql/root.crt")).unwrap();
    target.both_refuse("{url}?sslmode=require", &[], "certificate");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let recuse = Deployment::on(Kind::Postgres);
    for parameter in ["channel_binding=require", "sslmod=verify-full", "sslcrl=list", "target_session_attrs=standby"] {
        let name = parameter.split('=').next().unwrap();
        let refusal = recuse.refuse(&format!("migrate --database-url {}?{parameter}", recuse.url));
        assert!(refusal.contains(&format!("`{name}` cannot be honoured")), "{parameter}");
    }
    for (variable, name) in [("PGCHANNELBINDING", "`channel_binding`"), ("PGSERVICE", "`service`")] {
        let output = recuse.command("migrate").env(variable, "require").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(name));
    }
}

#[test]
fn what_looks_like_an_address_never_becomes_a_file_and_its_password_is_not_shown() {
    let recuse = Deployment::on(Kind::Sqlite);
    for address in [
        "Host=db;Username=app;Password={}",
        "host=db;user=app;password={}",
        "host=db password=two {}",
        "host=db password='{}",
        "app:{}@db/shop",
        "jdbc:postgresql://db/shop?password={}",
        "\"postgres://app:{}@db/shop\"",
        "postgres:/app:{}@db/shop",
        "postgres://app:{}/x@db/shop",
        "postgres://app:{}",
        "postgres://db/shop?{}",
        "$(DATABASE_URL)",
    ] {
        let output = recuse.command("migrate").env("DATABASE_URL", address.replace("{}", PASSWORD)).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains("not understood") || said.contains("`port`"), "{address}: {said}");
        assert!(!said.contains(PASSWORD) && recuse.path("").read_dir().unwrap().count() == 0, "{address}: {said}");
    }
    assert!(recuse.command("migrate").env("DATABASE_URL", "./env=test.db").output().unwrap().status.success());
    assert!(recuse.path("env=test.db").exists());
}
