//! What a model learns beside the histories, however it was made: how to place new items, and which window is popular.

use itertools::Itertools;
use recuse_core::error::Result;
use recuse_core::ranking::{BestWindow, best_window};
use recuse_core::training::TrainingReport;
use recuse_models::{ItemContent, Model, Placement};
use recuse_store::{Item, ItemPopularity, ReadTransaction};

pub struct CatalogueFacts {
    /// By item key.
    pub items: Vec<Item>,
    popularity: Vec<ItemPopularity>,
}

impl CatalogueFacts {
    pub async fn read(read: &mut ReadTransaction) -> Result<Self> {
        Ok(Self { items: read.items_since(0).await?, popularity: read.popularity_since(0).await? })
    }

    /// For a model with differential privacy, whose weights may depend on no true interaction.
    pub fn without_interactions(self) -> Self {
        Self { popularity: Vec::new(), ..self }
    }

    pub fn add_to(self, model: &mut Model, report: &mut TrainingReport) {
        let mut counts = vec![0; self.items.len()];
        self.popularity.iter().for_each(|one| counts[one.item.row()] = one.users);
        let contents =
            self.items.iter().map(|item| ItemContent { categories: &item.categories, properties: &item.properties });
        model.placement = Placement::fit(&model.items, &contents.collect_vec(), &counts);

        let by_day = self.popularity.into_iter().sorted_by_key(|one| one.item).map(|one| one.days).collect_vec();
        if let Some(BestWindow { days, hits, hits_of_all_time }) = best_window(&by_day) {
            model.popular_days = Some(days);
            report.choices.push(format!(
                "Users without a vector get the popular list of the last {days} days. In recent weeks it held {hits} of the \
                 interactions that followed, and that of all time {hits_of_all_time}."
            ));
        }
    }
}
