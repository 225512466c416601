//! Races between a worker and everyone else, stepped by hand so that each order really happens.

use std::sync::Arc;

use self::database::Kind;
use self::labels::drop_audit_labels;
use recuse_core::audit::Limits;
use recuse_core::dataset::generated::generate;
use recuse_core::erasure::{Method, Overrides, Params};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::training::{ModelConfig, ModelKind};
use recuse_formats::{Source, write_generated};
use recuse_store::{Actor, Lane, Lease, RequestSpec, Status, Store, Window};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::runner::Worker;
use crate::compute::on_compute_thread;
use crate::data::{ImportMode, import};
use crate::models;
use crate::modules::{Change, Plan, Reconciler};
use crate::requests::{self, Filed, Submission};

#[path = "../../../../tests/service/support/database.rs"]
mod database;
#[path = "../../../../tests/service/support/labels.rs"]
mod labels;

struct Scene {
    url: String,
    store: Store,
    worker: Worker,
    actor: Actor,
    _folder: TempDir,
}

impl Scene {
    /// One scene on SQLite and one on PostgreSQL, each with an active model.
    async fn both() -> [Self; 2] {
        [Self::new(Kind::Sqlite).await, Self::new(Kind::Postgres).await]
    }

    async fn new(kind: Kind) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let actor = Actor("test".into());
        let progress = Progress::default();
        let url = database::create(kind, folder.path(), None).await;
        let store = Store::open(&url, None).await.unwrap();
        write_generated(&generate(200, 60, 0), folder.path()).unwrap();
        drop_audit_labels(&folder.path().join("users.csv"));
        let source = Source { bins: vec![("age".parse().unwrap(), "40".parse().ok())], ..Source::at(folder.path()) };
        import(&store, &actor, &source, ImportMode::Store, &progress).await.unwrap();
        let scene = Self { url, worker: Worker::new(store.clone()), store, actor, _folder: folder };
        models::activate(&scene.store, &scene.actor, scene.new_model().await, &progress).await.unwrap();
        scene
    }

    async fn new_model(&self) -> i64 {
        let config = ModelConfig::new(Some(ModelKind::Mf), 0, 8.try_into().ok(), None).unwrap();
        models::train(&self.store, &self.actor, config, &Progress::default()).await.unwrap()
    }

    async fn file(&self, attribute: &str) -> Uuid {
        let overrides = Overrides::new(Some(Method::Leace), Params::default()).unwrap();
        let spec = RequestSpec {
            attribute: attribute.parse().unwrap(),
            overrides,
            limits: Limits::default(),
            until_active: None,
            reason: None,
        };
        match requests::file(&self.store, &self.actor, &Submission::new(spec, None).unwrap(), None).await.unwrap() {
            Filed::New(id) | Filed::Replayed(id) => id,
        }
    }

    async fn claim(&self) -> Lease {
        self.worker.claim(Lane::Erasure).await.unwrap().unwrap()
    }

    /// Takes a change as far as the moment before it would be published.
    async fn prepare(&self, change: Change) -> (Reconciler, Arc<Plan>) {
        let mut reconciler = Reconciler::new(change);
        let plan = reconciler.prepare(&self.store, &Progress::default()).await.unwrap();
        (reconciler, plan)
    }

    async fn is_current(&self, plan: &Plan) -> bool {
        plan.is_current(&mut self.store.read().await.unwrap()).await.unwrap()
    }

    async fn run_next(&self) {
        assert_eq!(self.worker.run_next(Lane::Erasure, &CancellationToken::new()).await, Ok(true));
    }

    async fn expire_leases(&self) {
        database::execute(&self.url, "UPDATE jobs SET lease_until = 0").await;
    }

    async fn status(&self, id: Uuid) -> Status {
        self.store.read().await.unwrap().request(id).await.unwrap().status
    }

    async fn modules(&self) -> usize {
        self.store.read().await.unwrap().modules(None, Window::ALL).await.unwrap().items.len()
    }

    /// Does a job's work, whether or not its lease is still held.
    async fn refusal(&self, lease: &Lease) -> Option<Code> {
        self.worker.work(lease, &Progress::default()).await.err().map(|failure| failure.error.code)
    }
}

#[tokio::test]
async fn a_finished_module_is_not_published_for_a_withdrawn_request_or_under_a_lost_lease() {
    for scene in Scene::both().await {
        let withdrawn = scene.file("gender").await;
        let lease = scene.claim().await;
        requests::withdraw(&scene.store, &scene.actor, withdrawn).await.unwrap();
        assert_eq!(scene.refusal(&lease).await, Some(Code::Cancelled));
        assert_eq!((scene.status(withdrawn).await, scene.modules().await), (Status::Withdrawn, 0));

        let slow = scene.file("gender").await;
        let lease = scene.claim().await;
        scene.expire_leases().await;
        let successor = scene.claim().await;
        assert_eq!(scene.refusal(&lease).await, Some(Code::Cancelled));
        assert_eq!(scene.refusal(&successor).await, None);
        assert_eq!((scene.status(slow).await, scene.modules().await), (Status::Active, 1));
    }
}

#[tokio::test]
async fn a_plan_that_was_overtaken_is_made_again() {
    for scene in Scene::both().await {
        // A model is about to go live when an attribute comes into force.
        let version = scene.new_model().await;
        let activation = || Change::ActivateModel { version, replaces: None };
        let (_, bare) = scene.prepare(activation()).await;
        assert!(scene.is_current(&bare).await);
        let gender = scene.file("gender").await;
        scene.run_next().await;
        assert!(!scene.is_current(&bare).await);

        // A model is about to go live when an idle module comes back into force, which changes no module version.
        requests::withdraw(&scene.store, &scene.actor, gender).await.unwrap();
        let (_, bare) = scene.prepare(activation()).await;
        scene.file("gender").await;
        assert!(!scene.is_current(&bare).await);

        // A module and its set are about to go live when the model changes.
        let age = scene.file("age").await;
        let age = scene.store.read().await.unwrap().request(age).await.unwrap();
        let (mut reconciler, stale) = scene.prepare(Change::Request(age.into())).await;
        models::activate(&scene.store, &scene.actor, version, &Progress::default()).await.unwrap();
        assert!(!scene.is_current(&stale).await);
        let fresh = reconciler.prepare(&scene.store, &Progress::default()).await.unwrap();
        assert_eq!((fresh.model_version, fresh.missing.len()), (version, 2));
    }
}

#[tokio::test]
async fn requests_that_queued_together_share_a_module_and_a_job_that_kills_its_workers_fails() {
    for scene in Scene::both().await {
        let ids = [scene.file("gender").await, scene.file("gender").await];
        for id in ids {
            scene.run_next().await;
            assert_eq!((scene.status(id).await, scene.modules().await), (Status::Active, 1));
        }

        let deadly = scene.file("age").await;
        for _ in 0..3 {
            scene.worker.claim(Lane::Erasure).await.unwrap().unwrap();
            scene.expire_leases().await;
        }
        scene.run_next().await;
        assert_eq!(scene.status(deadly).await, Status::Failed);
    }
}

#[tokio::test]
async fn an_error_in_libtorch_is_a_failure_and_not_a_crash() {
    let product = || -> Result<f64> {
        Ok(tch::Tensor::from_slice(&[1f32]).mm(&tch::Tensor::from_slice(&[1f32])).double_value(&[]))
    };
    let error = on_compute_thread(product).await.unwrap_err();
    assert!(error.code == Code::TrainingFailed && error.detail.ends_with("failed: self must be a matrix"), "{error}");
}
