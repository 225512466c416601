//! What a model learns beside the histories, however it was made: how to place new items, and the trend for newcomers.

use itertools::Itertools;
use recuse_core::dataset::Histories;
use recuse_core::error::Result;
use recuse_core::ranking::DailyUsers;
use recuse_core::training::TrainingReport;
use recuse_models::{ItemContent, Model, Placement, fit_first_visits};
use recuse_store::{Item, ReadTransaction};

/// Each part is by item key.
pub struct CatalogueFacts {
    pub items: Vec<Item>,
    users: Vec<u32>,
    pub days: Vec<DailyUsers>,
}

impl CatalogueFacts {
    pub async fn read(read: &mut ReadTransaction) -> Result<Self> {
        let mut facts = Self::of_items_alone(read.items_since(0).await?);
        for one in read.popularity_since(0).await? {
            facts.users[one.item.row()] = one.users;
            facts.days[one.item.row()] = one.days;
        }
        Ok(facts)
    }

    /// Everyone's, as of the last tally.
    pub fn interactions(&self) -> usize {
        self.users.iter().map(|&users| users as usize).sum()
    }

    fn of_items_alone(items: Vec<Item>) -> Self {
        Self { users: vec![0; items.len()], days: vec![DailyUsers::default(); items.len()], items }
    }

    /// `report` has the blends for later visits already, if there are any.
    pub fn add_to(self, model: &mut Model, report: &mut TrainingReport, histories: &Histories) -> Result<()> {
        let contents =
            self.items.iter().map(|item| ItemContent { categories: &item.categories, properties: &item.properties });
        let vectors = model.vectors(histories);
        model.placement = Placement::fit(&model.items, &contents.collect_vec(), &self.users, &vectors, histories)?;

        report.visits.insert(0, fit_first_visits(histories, &self.days));
        model.blends = report.visits.iter().map(|fit| (fit.visit, fit.weights)).collect();
        Ok(())
    }

    /// For a model with differential privacy, whose weights may depend on no true interaction.
    pub fn add_to_private(self, model: &mut Model, report: &mut TrainingReport) -> Result<()> {
        let nothing = Histories::new(vec![Vec::new(); model.users.matrix().rows()], self.items.len());
        Self::of_items_alone(self.items).add_to(model, report, &nothing)
    }
}
