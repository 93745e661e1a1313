use ferrelm_table::advice;
use ferrelm_table::advice::quoted;
use ferrelm_table::advice::{Advice, Notice, Setting};

use super::Side;

/// Something to know about how two tables were paired, or about their modes.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Note {
    RowIndex { source: String },
    RowNames { side: Side, names: Vec<String> },
    UnevenKeys { before: String, after: String },
    LagRestarts { rows: usize },
    Unweighted { source: String, names: Vec<String> },
    Dropped { pairs: u64 },
    LeftOut { side: Side, names: Vec<String> },
    Tracked,
    RankLooksSmall { ratio: f64 },
    FewModes { rank: usize },
    Saturated { components: usize, rows: usize },
    ShortBlocks { suggested: usize },
    FewOrders { orders: usize },
    RotationUnsettled,
}

fn counted(n: u64, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

fn columns(names: &[String]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name)).collect();
    match names.len() {
        1 => format!("the column {}", shown[0]),
        0..=SHOWN => format!("the columns {}", shown.join(", ")),
        n => format!("{n} columns ({}, ...)", shown.join(", ")),
    }
}

impl Notice for Note {
    fn fact(&self) -> String {
        match self {
            Self::RowIndex { source } => {
                format!("{source}: the first column has no name, and is left out as a row index")
            }
            Self::RowNames { side, names } => {
                format!("left out of {}, as naming the rows: {}", side.name(), columns(names))
            }
            Self::UnevenKeys { before, after } => format!(
                "the keys are not evenly spaced: {after} follows {before}, and counts as one row later", after = quoted(after), before = quoted(before)),
            Self::LagRestarts { rows } => format!(
                "a saved model holds no rows, so the lag pairs nothing with the last {} that it saw",
                counted(*rows as u64, "row")
            ),
            Self::Unweighted { source, names } => {
                format!("{source}: no weight is given for {}, so it is 1", columns(names))
            }
            Self::Dropped { pairs } => format!("dropped {} with a missing cell", counted(*pairs, "pair")),
            Self::LeftOut { side, names } => format!(
                "left out of {}, as missing in every row: {}",
                side.name(),
                columns(names)
            ),
            Self::Tracked => {
                "the sides are wide and the rows cannot be read again, so the modes were tracked, which is approximate".into()
            }
            Self::RankLooksSmall { ratio } => format!(
                "the working rank looks too small: its last singular value is {ratio:.2} of the last one shown"
            ),
            Self::FewModes { rank: 0 } => {
                "nothing varies together: every singular value is 0, and the vectors are arbitrary".into()
            }
            Self::FewModes { rank } => format!(
                "the data hold only {}; the other vectors are arbitrary",
                counted(*rank as u64, "mode")
            ),
            Self::Saturated { components, rows } => format!(
                "the sides have {components} components between them and only {rows} free rows, so once whitened they match whatever the data"
            ),
            Self::ShortBlocks { .. } => {
                "successive rows are alike (autocorrelated), which the shuffles do not keep, so the p-values are too small".into()
            }
            Self::FewOrders { orders } => {
                format!("the blocks have only {orders} orders, so no p-value can be much below 1/{orders}")
            }
            Self::RotationUnsettled => "the rotation had not come to rest when it was stopped".into(),
        }
    }

    fn advice(&self) -> Advice {
        match self {
            Self::RowNames { side, .. } => {
                advice![
                    "what is listed in {} is always data",
                    [Setting::X, Setting::Y][*side as usize]
                ]
            }
            Self::UnevenKeys { .. } => {
                "to keep their places, add the missing keys with empty cells".into()
            }
            Self::LagRestarts { .. } => "to lose no pair, repeat that many at the start".into(),
            Self::Tracked => advice!["{} takes more time and memory", Setting::Method.to("exact")],
            Self::RankLooksSmall { .. } => {
                advice!["compare with a larger {}", Setting::WorkingRank]
            }
            Self::Saturated { rows, .. } => {
                advice!["keep fewer, as with {}", Setting::Pca.to((rows / 8).max(1))]
            }
            Self::ShortBlocks { suggested } => {
                advice!["leave out {}", Setting::Block; "pass {}", Setting::Block.to(suggested)]
            }
            Self::FewOrders { .. } => advice!["use more rows"; "a shorter {}", Setting::Block],
            Self::RotationUnsettled => advice!["try a smaller {}", Setting::Modes],
            _ => Advice::default(),
        }
    }
}

/// In the command line's terms.
impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.worded(&advice::flags))
    }
}
