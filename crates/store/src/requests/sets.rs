//! The sets of attributes that the active requests erase for somebody.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, UserDigest};
use recuse_core::error::Result;

use super::coverage::Scope;
use super::lifecycle::Request;
use crate::db::columns::Columns;
use crate::db::transaction::ReadTransaction;

pub type AttributeSet = BTreeSet<AttributeName>;

/// Each person whom an active request lists, by any of their ids, with that request's attribute.
const COVERED: &str = "SELECT COALESCE(person, digest) AS digest, attribute
    FROM requests JOIN coverage ON request = number LEFT JOIN linked_ids USING (digest) WHERE status = 'active' AND removal IS NULL";

/// The same for those whom the request `$1` has ever listed. Each of them also has a row without an attribute.
const COVERED_AMONG: &str = "WITH people (person) AS
        (SELECT DISTINCT COALESCE(person, digest) FROM coverage LEFT JOIN linked_ids USING (digest) WHERE request = $1),
    ids (person, own) AS (SELECT person, COALESCE(digest, person) FROM people LEFT JOIN linked_ids USING (person))
    SELECT person AS digest, CAST(NULL AS TEXT) AS attribute FROM people
    UNION ALL SELECT person, attribute FROM ids CROSS JOIN coverage CROSS JOIN requests
        WHERE digest = own AND number = request AND status = 'active' AND removal IS NULL";

impl ReadTransaction {
    /// The sets that the users of `request` have, or all users, with `joining` added to each.
    /// Whether their profiling is off makes no difference.
    pub async fn sets_in_use(
        &mut self,
        request: Option<&Request>,
        joining: Option<&AttributeName>,
    ) -> Result<BTreeSet<AttributeSet>> {
        let mut common = self.erased_for_everyone().await?;
        common.extend(joining.cloned());
        let active_modules = self.active_modules().await?;
        let in_force = active_modules.in_force().map(|module| &module.attribute);
        let listed = in_force.filter(|&name| !common.contains(name)).collect_vec();

        // A mask has a bit for each of `listed`. Reading the users is slow where there are many, and seldom needed.
        let request = request.filter(|request| request.scope == Scope::Users);
        let masks = match (listed.len(), request) {
            (0, _) => BTreeSet::from([0]),
            (1, None) => BTreeSet::from([0, 1]),
            _ => self.masks(request, &listed).await?,
        };
        let set = |mask: u64| {
            let own = listed.iter().enumerate().filter(|(place, _)| mask >> place & 1 == 1).map(|(_, &name)| name);
            common.iter().chain(own).cloned().collect()
        };
        Ok(masks.into_iter().map(set).collect())
    }

    pub async fn erased_for_everyone(&mut self) -> Result<AttributeSet> {
        // `|| ''` keeps the planner off the index of the status, which holds every listed objection.
        let text = "SELECT DISTINCT attribute FROM requests WHERE scope = 'everyone' AND status || '' = 'active'";
        Ok(self.all(sql!(text), |row| row.parsed("attribute")).await?.into_iter().collect())
    }

    async fn masks(&mut self, request: Option<&Request>, listed: &[&AttributeName]) -> Result<BTreeSet<u64>> {
        let query = request.map_or(sql!(COVERED), |request| sql!(COVERED_AMONG, request.number));
        let mut by_user = HashMap::<UserDigest, u64>::new();
        self.each(query.persistent(false), |row| {
            let attribute = row.field::<Option<&str>>("attribute")?;
            let place = listed.iter().position(|name| Some(name.as_str()) == attribute);
            *by_user.entry(row.parsed("digest")?).or_default() |= place.map_or(0, |place| 1 << place);
            Ok(())
        })
        .await?;
        let unlisted = request.is_none().then_some(0);
        Ok(by_user.into_values().chain(unlisted).collect())
    }
}
