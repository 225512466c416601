//! Warnings about a request that its `active` status does not show.
//!
//! An eraser is held to the limits when it is fitted. A later audit may miss them, and a set may cost more than they allow.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use itertools::Itertools;
use recuse_core::audit::{Limits, Verdict};
use recuse_core::dataset::{AttributeName, UserDigest};
use recuse_core::error::Result;
use recuse_store::{
    ActiveModules, AuditRecord, Job, JobStatus, Lane, ModuleRecord, ModuleSet, NewestAudits, ReadTransaction, Request,
    RequestFilter, RequestRecord, Status, Window,
};

use super::label_shortage::label_shortage;
use crate::modules::missing_sets;
use crate::serving::{Snapshot, set_of};

pub struct Warnings<'a> {
    snapshot: &'a Snapshot,
    active_modules: ActiveModules,
    /// The newest audits of the modules in force, alone and in the sets that have been audited.
    audited: NewestAudits,
    in_use: OnceLock<BTreeSet<ModuleSet>>,
    /// For the attributes in force that have too few labels, what that means.
    shortages: BTreeMap<AttributeName, String>,
    /// The last job for missing sets, if it has failed.
    failed_sets: Option<Job>,
}

impl<'a> Warnings<'a> {
    pub async fn read(read: &mut ReadTransaction, snapshot: &'a Snapshot) -> Result<Self> {
        let active_modules = read.active_modules().await?;
        let in_force = active_modules.in_force().map(|module| module.version).collect_vec();
        let mut audited = read.newest_audits(active_modules.model_version.unwrap_or_default()).await?;
        audited.0.retain(|set, _| set.0.iter().all(|version| in_force.contains(version)));
        let mut shortages = BTreeMap::new();
        for ModuleRecord { attribute: name, .. } in active_modules.in_force().collect_vec() {
            shortages.extend(label_shortage(read, snapshot, name).await?.map(|error| (name.clone(), error.detail)));
        }
        let failed_sets = read.newest_job(Lane::Sets).await?.filter(|job| job.status == JobStatus::Failed);
        Ok(Self { snapshot, active_modules, audited, in_use: OnceLock::new(), shortages, failed_sets })
    }

    /// Like `about`, and also warns if none of the listed users is known.
    pub async fn about_record(&self, read: &mut ReadTransaction, record: &RequestRecord) -> Result<Vec<String>> {
        let mut warnings = self.about(read, &record.request).await?;
        let nobody_is_known = record.users.as_ref().is_some_and(|users| users.len() == record.unknown_users);
        if nobody_is_known && record.request.status != Status::Withdrawn {
            let warning = match (record.deleted_users, record.unknown_users) {
                (1, 0) => "its user was deleted; it covers that id if it comes back",
                (_, 0) => "its users were deleted; it covers those ids if they come back",
                _ => "it covers nobody yet, since none of its ids is known; check their spelling",
            };
            warnings.insert(0, warning.into());
        }
        Ok(warnings)
    }

    pub async fn about(&self, read: &mut ReadTransaction, request: &Request) -> Result<Vec<String>> {
        let module = self.active_modules.modules.get(&request.spec.attribute);
        let Some(module) = module.filter(|_| request.status == Status::Active) else { return Ok(Vec::new()) };

        let mut warnings = Vec::new();
        let audit = self.audited.of_module(module);
        if audit.verdict != Verdict::Reduced {
            warnings.push(format!("its audit shows no fall that matters: {}", audit.verdict_reason));
        }
        warnings.extend(self.missed_limits(read, request).await?);
        warnings.extend(self.shortages.get(&module.attribute).cloned());
        warnings.extend(self.unfitted_set(read, request, module.version).await?);
        Ok(warnings)
    }

    async fn unfitted_set(
        &self,
        read: &mut ReadTransaction,
        request: &Request,
        module_version: i64,
    ) -> Result<Option<String>> {
        let Some(Job { task, error: Some(error), .. }) = &self.failed_sets else { return Ok(None) };
        let failed = task.sets().iter().filter(|set| set.0.contains(&module_version)).collect_vec();
        let is_missed =
            !failed.is_empty() && missing_sets(read, Some(request)).await?.iter().any(|set| failed.contains(&set));
        Ok(is_missed.then(|| {
            format!("some of its users get a larger erasure or the popular list, since their set could not be fitted: {error}")
        }))
    }

    /// For each attribute in force, how many active requests have users whose set misses their limits.
    pub async fn requests_over_limit(&self, read: &mut ReadTransaction) -> Result<BTreeMap<AttributeName, usize>> {
        let mut counts = BTreeMap::new();
        for name in self.active_modules.in_force().map(|module| &module.attribute) {
            let count = counts.entry(name.clone()).or_default();
            if read.terms_in_force(name).await?.iter().all(|terms| self.breaches(name, &terms.limits).is_empty()) {
                continue;
            }
            let filter = RequestFilter {
                attribute: Some(name.clone()),
                status: Some(Status::Active),
                ..RequestFilter::default()
            };
            for request in read.requests(&filter, Window::ALL).await?.items {
                *count += usize::from(!self.missed_limits(read, &request).await?.is_empty());
            }
        }
        Ok(counts)
    }

    async fn missed_limits(&self, read: &mut ReadTransaction, request: &Request) -> Result<Vec<String>> {
        let mut breaches = self.breaches(&request.spec.attribute, &request.spec.limits);
        if !breaches.is_empty() {
            let own = read
                .listed_users(request)
                .await?
                .map(|users| self.sets_of(users.iter().map(|user| Some(user.digest()))));
            let everyones = || self.sets_of(self.snapshot.listed_users().map(Some).chain([None]));
            let used = own.as_ref().unwrap_or_else(|| self.in_use.get_or_init(everyones));
            breaches.retain(|(set, _)| used.contains(set));
        }
        Ok(breaches.into_iter().map(|(_, warning)| warning).collect())
    }

    /// The audited sets with this attribute that miss `limits`, whether or not anyone is served through them.
    fn breaches(&self, name: &AttributeName, limits: &Limits) -> Vec<(&ModuleSet, String)> {
        let breach = |set: &ModuleSet, audits: &BTreeMap<AttributeName, AuditRecord>| {
            let missed = limits.breaches(&audits.get(name)?.audit);
            let members = self.active_modules.in_force().filter(|module| set.0.contains(&module.version));
            let names = members.map(|module| &module.attribute).join(" and ");
            let whom = if set.0.len() > 1 {
                format!("for the users who have {names} erased together")
            } else {
                "in the newest audit".into()
            };
            (!missed.is_empty()).then(|| format!("{whom}, {}", missed.join("; ")))
        };
        self.audited.0.iter().filter_map(|(set, audits)| Some((set, breach(set, audits)?))).collect()
    }

    fn sets_of(&self, users: impl Iterator<Item = Option<UserDigest>>) -> BTreeSet<ModuleSet> {
        users.filter_map(|user| Some(set_of(&self.snapshot.erased(user).ok()?))).collect()
    }
}
