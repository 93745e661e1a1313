use ferrelm_plot::Figure;

/// How a claim fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every check passed.
    Holds,
    /// Some did.
    Partly,
    /// None did.
    Fails,
}

impl Verdict {
    /// The verdict from the checks of one claim. No checks is no support.
    pub fn of(checks: impl IntoIterator<Item = bool>) -> Self {
        let checks: Vec<bool> = checks.into_iter().collect();
        match (checks.contains(&true), checks.contains(&false)) {
            (true, false) => Self::Holds,
            (true, true) => Self::Partly,
            (false, _) => Self::Fails,
        }
    }

    /// One word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Partly => "partly",
            Self::Fails => "fails",
        }
    }
}

/// A statement, and what the runs say of it.
#[derive(Clone, Debug)]
pub struct Claim {
    /// What is claimed.
    pub statement: String,
    /// How it fared.
    pub verdict: Verdict,
    /// The test and the measured figures.
    pub evidence: String,
}

/// Rows of text under a header.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Table {
    /// A table without rows.
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            header: header.into_iter().map(|cell| cell.to_string()).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row as long as the header.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.rows
            .push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Note(String),
    Figure {
        name: String,
        caption: String,
        figure: Figure,
    },
    Table {
        name: String,
        caption: String,
        table: Table,
    },
}

/// What an experiment found. Notes, figures and tables are shown in the order in which they are added.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub(crate) items: Vec<Item>,
    claims: Vec<Claim>,
}

impl Findings {
    /// Adds a paragraph, such as what had to be assumed.
    pub fn note(&mut self, text: impl Into<String>) {
        self.items.push(Item::Note(text.into()));
    }

    /// Adds a figure, which is written as `EXPERIMENT-name.svg` and `.csv`.
    pub fn figure(&mut self, name: impl Into<String>, caption: impl Into<String>, figure: Figure) {
        self.items.push(Item::Figure {
            name: name.into(),
            caption: caption.into(),
            figure,
        });
    }

    /// Adds a table, which is written as `EXPERIMENT-name.csv`.
    pub fn table(&mut self, name: impl Into<String>, caption: impl Into<String>, table: Table) {
        self.items.push(Item::Table {
            name: name.into(),
            caption: caption.into(),
            table,
        });
    }

    /// Adds a claim, whose verdict follows from its checks.
    pub fn claim(
        &mut self,
        statement: impl Into<String>,
        checks: impl IntoIterator<Item = bool>,
        evidence: impl Into<String>,
    ) {
        self.claims.push(Claim {
            statement: statement.into(),
            verdict: Verdict::of(checks),
            evidence: evidence.into(),
        });
    }

    /// The claims.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }
}
