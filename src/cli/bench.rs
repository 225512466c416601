use std::time::{Duration, Instant};

use itertools::Itertools;
use recuse_compute::threads;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::mix;
use recuse_store::Store;
use serde::Serialize;

use recuse_service::serving::{Audience, Filters, Snapshot};

use super::host::Host;

const BATCH: usize = 1000;
const MAX_USERS: usize = 100_000;

#[derive(clap::Args)]
pub struct Options {
    /// How long to measure each of the two ways
    #[arg(long, default_value_t = 2, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=600))]
    seconds: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Speed {
    items: usize,
    microseconds_alone: f64,
    microseconds_in_batch: f64,
}

/// Times whole answers but for HTTP and JSON: the modules, the scan, and the items' ids and titles.
pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    let mut read = store.read().await?;
    let snapshot = Snapshot::default().advance(&mut read).await?;
    snapshot.check_servable(&[])?;
    let known = read.all_users().await?.into_iter().sorted_by_key(|user| mix(0, user.key.0.into()));
    let ids = known.map(|user| user.id).take(MAX_USERS).collect_vec();
    let users = snapshot.people(&mut read, &ids).await?.into_iter().map(Audience::User).collect_vec();
    drop(read);
    if users.is_empty() {
        return Err(Code::NotFound.because("there are no users to make lists for"));
    }
    threads::confine_libtorch();
    let filters = Filters { k: 10, ..Filters::default() };
    let term = Duration::from_secs(options.seconds);
    let [microseconds_alone, microseconds_in_batch] = [1, BATCH].map(|size| {
        let start = Instant::now();
        let batches = users.chunks(size).cycle().take_while(|_| start.elapsed() < term);
        let lists: usize = batches.map(|batch| std::hint::black_box(snapshot.recommend(batch, &filters)).len()).sum();
        start.elapsed().as_secs_f64() * 1e6 / lists as f64
    });
    let items = snapshot.catalogue().items().len();
    match options.json {
        true => host.print_json(&Speed { items, microseconds_alone, microseconds_in_batch }),
        false => host.print(format!(
            "A top 10 of {items} items takes {microseconds_alone:.1} µs alone and {microseconds_in_batch:.1} µs in a batch, on one thread."
        )),
    }
}
