//! Downloads a MovieLens data set from its publisher, who does not allow others to pass it on.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::time::Duration;

use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Source, unzipped};

use super::host::Host;

/// The larger archive has 6 MB.
const MAX_BYTES: u64 = 64 << 20;
const TERMS: &str = "\
MovieLens is published by GroupLens Research at the University of Minnesota. In short, its terms are:

  - It may be used for research, and comes without any guarantee.
  - You may not state or imply that the university or GroupLens endorses anything.
  - Publications that use it must acknowledge it (Harper and Konstan 2015).
  - You may not pass it on without separate permission.
  - Commercial or revenue-bearing use needs permission from GroupLens first.

The README in the download has the terms in full, and only those count.";

#[derive(Clone, Copy, clap::ValueEnum, strum::Display)]
enum DataSet {
    #[value(name = "ml-100k")]
    #[strum(serialize = "ml-100k")]
    Ml100k,
    #[value(name = "ml-1m")]
    #[strum(serialize = "ml-1m")]
    Ml1m,
}

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_name = "NAME")]
    data_set: DataSet,
    /// The folder to make the data set's folder in
    #[arg(long, default_value = ".", value_name = "DIR")]
    into: PathBuf,
    /// Accept the terms without being asked
    #[arg(long)]
    accept_terms: bool,
    /// Where NAME.zip is
    #[arg(long, default_value = "https://files.grouplens.org/datasets/movielens", value_name = "URL")]
    from: String,
}

pub fn run(host: &dyn Host, Options { data_set, into, accept_terms, from }: Options) -> Result<()> {
    let target = into.join(data_set.to_string());
    let url = format!("{}/{data_set}.zip", from.trim_end_matches('/'));
    if target.exists() {
        return Err(Error::file(&target, "it is there already; import it, or choose another folder with --into"));
    }
    eprintln!("{TERMS}\n");
    if !accept_terms && !accepted() {
        return Err(
            Code::Cancelled.because("nothing was downloaded; to accept the terms, answer yes or pass --accept-terms")
        );
    }
    let progress = host.progress();
    let fault = |cause| Error::file(&into, cause);
    std::fs::create_dir_all(&into).map_err(fault)?;
    // Made beside the target and renamed, so that a failure leaves no half of a data set.
    let scratch = tempfile::tempdir_in(&into).map_err(fault)?;
    let archive = scratch.path().join(format!("{data_set}.zip"));
    let staged = scratch.path().join("unpacked");
    let bytes = download(&url, &progress)
        .map_err(|cause| Code::Unavailable.because(format!("cannot download {url}: {cause}")))?;
    std::fs::write(&archive, bytes).map_err(fault)?;
    unzipped(&archive, |folder| {
        Source::at(folder).read(&progress)?;
        std::fs::create_dir(&staged).map_err(fault)?;
        let mut files = std::fs::read_dir(folder).map_err(fault)?.flatten().filter(|entry| entry.path().is_file());
        files.try_for_each(|file| std::fs::copy(file.path(), staged.join(file.file_name())).map(drop).map_err(fault))
    })?;
    std::fs::rename(&staged, &target).map_err(fault)?;
    host.print(format!("Saved {0}. To serve it: recuse serve --data {0}", target.display()))
}

fn accepted() -> bool {
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        eprint!("Accept these terms and download? [y/N] ");
    }
    std::io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

fn download(url: &str, progress: &Progress) -> Result<Vec<u8>, ureq::Error> {
    #[allow(deprecated, reason = "it lacks post-quantum algorithms, and is the provider that sqlx brings anyway")]
    let provider = rustls::crypto::ring::default_provider().into();
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let settings = ureq::Agent::config_builder().tls_config(tls.build()).timeout_global(Some(Duration::from_secs(600)));
    let body = ureq::Agent::from(settings.build()).get(url).call()?.into_body();
    let bar = progress.bar("downloading", body.content_length().unwrap_or(0) as usize);
    let mut bytes = Vec::new();
    bar.wrap_read(body.into_with_config().limit(MAX_BYTES).reader()).read_to_end(&mut bytes)?;
    Ok(bytes)
}
