use ferrelm_table::advice::{Advice, Notice, Setting, quoted};
use ferrelm_table::{Role, advice};

use super::{Model, counted, short};
use crate::learn::Caution;

/// More columns than this with wild values are a trait of the table, and not slips.
const MOST_WILD_INPUTS: usize = 3;

/// A caution, with the name of the column that it is about.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    caution: Caution,
    column: String,
}

impl Finding {
    pub(super) fn quotes_a_cell(&self) -> bool {
        matches!(self.caution, Caution::WildInput(..) | Caution::Slips(_))
    }
}

impl Notice for Finding {
    fn fact(&self) -> String {
        let name = quoted(&self.column);
        match self.caution {
            Caution::WildInput(_, value) => format!(
                "column {name} has values far from the rest, as far as {value:.3e}, which count only as very large or small"
            ),
            Caution::Slips(slips) => format!(
                "left out {} in which the target {name} is far beyond all its other values, as far as {}",
                counted(slips.count, "row"),
                short(slips.farthest)
            ),
            Caution::GroupEffect(share) => format!(
                "the group{} is not an input, and it explains about {:.0}% of the target, which is far more than the model does",
                if self.column.is_empty() { String::new() } else { format!(" {name}") },
                100.0 * share
            ),
            Caution::GivesAway(_, share) => format!("column {name} all but gives away the target: alone it explains {:.1}% of it", 100.0 * share),
            Caution::TellingId(share) => format!(
                "the row id {name} predicts the target ({:.0}% of it), so the rows were sorted, or collected in batches that differ; it is left out, and other columns may carry the same leak",
                100.0 * share
            ),
            Caution::Subjects(..) => format!(
                "rows with the same {name} are alike, and shuffled folds put them on both sides, so scores will be too kind for new values of it"
            ),
            Caution::Neighbours(date, correlation) => format!(
                "rows that are neighbours in {} have alike errors (correlation {correlation:.2}), so scores from shuffled folds are too kind",
                date.map_or("the table".into(), |_| name.clone())
            ),
            Caution::Series => "each row is much like the one before it, in the target and the inputs, so scores from shuffled folds are too kind".into(),
            Caution::Trend(_) => format!("the target moves with {name}, so scores from shuffled folds are too kind for later rows"),
            Caution::OneClass => "only one class has any weight, so the model predicts it for every row".into(),

            Caution::Incomplete(rows) => format!(
                "left out {} without one of the targets, since this kind of fit needs them all",
                counted(rows, "row")
            ),
            Caution::OutOfTime { ref cut_short, ref left_out } => {
                let steps = [("cut short", cut_short), ("left out", left_out)];
                let steps = steps.iter().filter(|it| !it.1.is_empty());
                let steps = steps.map(|(fate, names)| format!("{fate}: {}", names.join(", ")));
                format!("the time limit {}", Vec::from_iter(steps).join("; and "))
            }
            Caution::SmoothAlone => { "a model that is fitted like another has that one's NCELM and not its grown rules or other learners, so it may be less accurate".into()
            }
            Caution::Memory(bytes) => format!(
                "the least that a fit holds of so many classes or columns is about {} MB, which is more memory than was allowed",
                bytes / 1_000_000
            ),
        }
    }

    fn advice(&self) -> Advice {
        match self.caution {
            Caution::Slips(_) => "if they are slips, correct them".into(),
            Caution::GroupEffect(_) => advice![
                "if you will predict for these same groups, leave out {}",
                Setting::Group
            ],
            Caution::WildInput(..) => {
                advice!["if they are slips or stand for missing values, correct them"; "pass {}", Setting::Na]
            }
            Caution::GivesAway(..) => {
                Advice::from("if it is not known when you predict, remove it")
                    .or(advice!["pass {}", Setting::Ignore.to(&self.column)])
            }
            Caution::Subjects(..) => advice![
                "to score on new ones, pass {}",
                Setting::Group.to(&self.column)
            ],
            Caution::Neighbours(Some(_), _) | Caution::Trend(_) => advice![
                "to score on later rows, pass {}",
                Setting::Time.to(&self.column)
            ],
            Caution::Neighbours(None, _) | Caution::Series => {
                advice!["pass {} if the rows follow each other in time", Setting::Time; "{} if several are of one subject", Setting::Group]
            }
            Caution::TellingId(_) => advice![
                "if it counts up in time, pass {} and leave it out",
                Setting::Time.to(&self.column)
            ],
            Caution::OneClass | Caution::Incomplete(_) | Caution::OutOfTime { .. } => {
                Advice::default()
            }

            Caution::SmoothAlone => advice![
                "a first model that is fitted with {} has rules among its neurons",
                Setting::Resumable
            ],
            Caution::Memory(_) => advice!["raise {}", Setting::Memory; "pool the rare classes"],
        }
    }
}

impl Model {
    pub(super) fn findings(&self) -> Vec<Finding> {
        let cautions = self.predictor.cautions();
        let wild_inputs = cautions
            .iter()
            .filter(|caution| matches!(caution, Caution::WildInput(..)))
            .count();
        let of_input = |at: usize| {
            Some(
                self.encoder
                    .inputs()
                    .find(|(_, inputs)| inputs.contains(&at))?
                    .0,
            )
        };
        // Any category has an effect. Only a name, or a trait that its rows share, shows subjects.
        let subjects = cautions.iter().filter_map(|caution| match *caution {
            Caution::Subjects(at, has_traits) => {
                let is_named = of_input(at)?.names_subjects();
                (is_named || has_traits).then_some((!is_named, at))
            }
            _ => None,
        });
        let subjects = subjects.min().map(|(_, at)| at);
        let named = |caution: &Caution| {
            let column = match *caution {
                Caution::WildInput(..) if wild_inputs > MOST_WILD_INPUTS => return None,
                Caution::Subjects(at, _) if subjects != Some(at) => return None,
                Caution::WildInput(at, _)
                | Caution::GivesAway(at, _)
                | Caution::Subjects(at, _)
                | Caution::Neighbours(Some(at), _)
                | Caution::Trend(at) => of_input(at)?.name(),
                Caution::Slips(slips) => self.encoder.targets().nth(slips.target)?.name(),
                Caution::GroupEffect(_) => self
                    .encoder
                    .columns()
                    .iter()
                    .find(|it| it.role() == Role::Group)
                    .map_or("", |it| it.name()),
                Caution::TellingId(_) => self.encoder.id_column()?.name(),
                _ => "",
            };
            Some(Finding {
                caution: caution.clone(),
                column: column.into(),
            })
        };
        cautions.iter().filter_map(named).collect()
    }
}
