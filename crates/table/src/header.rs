use crate::ReadOptions;
use crate::options::Need;
use crate::{
    DateOrder, Decimal, Error, Place, Result, advice,
    advice::{Advice, Setting},
    error::{counted, listed, quoted},
    limits,
    text::{Lookup, folded},
};

/// What a format with types says that a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Declared {
    #[default]
    Nothing,
    Category,
    /// Strings, among which `NA` is a value like any other.
    Strings,
    /// Spans of time, as numbers of seconds.
    Durations,
}

/// A table of a sparse format with more columns than this is not expanded.
pub(crate) const WIDE: usize = 1_000;

/// The columns of a table. Their names are all different.
#[derive(Clone, Debug)]
pub struct Header {
    pub(crate) place: Place,
    names: Vec<String>,
    lookup: Lookup,
    /// Whether each name came from the table, and not from the column's position.
    pub(crate) named: Vec<bool>,
    pub(crate) declared: Vec<Declared>,
    /// The levels of each ordered category, from the least. If none is listed, numbers are in their own order.
    pub(crate) orders: foldhash::HashMap<usize, Vec<String>>,
    pub(crate) default_target: usize,
    /// The order of day and month, if the user gave it.
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) decimal: Option<Decimal>,
    /// Whether frames leave out their zeros.
    pub(crate) is_sparse: bool,
}

impl Header {
    /// An empty name becomes `column_N`, and a repeated one gets `_2`, `_3` and so on.
    pub(crate) fn new(place: Place, names: Vec<String>) -> Result<Self> {
        Self::check_width(&place, names.len())?;
        Ok(Self::of_any_width(place, names))
    }

    /// There must be a name.
    pub(crate) fn of_any_width(place: Place, mut names: Vec<String>) -> Self {
        let named: Vec<bool> = names.iter().map(|name| !name.is_empty()).collect();
        let given = Lookup::new(names.iter().filter(|name| !name.is_empty()));
        let mut lookup = Lookup::default();
        let mut copies = foldhash::HashMap::<String, usize>::default();
        for (index, name) in names.iter_mut().enumerate() {
            if !named[index] || lookup.exact(name).is_some() {
                if !named[index] {
                    *name = format!("column_{}", index + 1);
                }
                let stem = name.clone();
                while given.exact(name).or(lookup.exact(name)).is_some() {
                    let copy = copies.entry(stem.clone()).or_insert(1);
                    *copy += 1;
                    *name = format!("{stem}_{copy}");
                }
            }
            lookup.insert(name, index);
        }
        Self {
            place,
            declared: vec![Declared::Nothing; names.len()],
            orders: Default::default(),
            default_target: names.len() - 1,
            date_order: None,
            decimal: None,
            is_sparse: false,
            names,
            lookup,
            named,
        }
    }

    pub(crate) fn unnamed(place: Place, n_cols: usize) -> Result<Self> {
        Self::check_width(&place, n_cols)?;
        Self::new(place, vec![String::new(); n_cols])
    }

    pub(crate) fn check_width(place: &Place, n_cols: usize) -> Result<()> {
        match n_cols {
            0 => Err(place.invalid(
                "the table has no columns",
                "check that this is the right file",
            )),
            1..=limits::COLUMNS => Ok(()),
            _ => Err(place.limit(
                format!(
                    "{n_cols} columns are more than the limit of {}",
                    limits::COLUMNS
                ),
                "check that each row is on a line of its own, or keep fewer columns",
            )),
        }
    }

    /// The name of the file or frame.
    pub fn source(&self) -> &str {
        self.place.source()
    }

    /// The names of the columns. One with no name of its own is `column_N`, from 1.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of columns.
    pub fn n_cols(&self) -> usize {
        self.names.len()
    }

    /// Whether the table names any of its columns.
    pub fn has_names(&self) -> bool {
        self.named.contains(&true)
    }

    /// The index of the column with this name or, failing that, at this position from 1.
    ///
    /// Case and spacing may differ, as long as only one column fits.
    pub fn find(&self, name: &str) -> Result<usize> {
        let by_position = || {
            name.parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&i| i < self.n_cols())
        };
        self.lookup
            .exact(name)
            .or_else(by_position)
            .or_else(|| self.lookup.find(name))
            .ok_or_else(|| self.mistyped(name))
    }

    fn mistyped(&self, name: &str) -> Error {
        let typed = folded(name);
        let likeness =
            |known: &String| strsim::normalized_damerau_levenshtein(&typed, &folded(known));
        let scored = self
            .names
            .iter()
            .filter(|known| known.len() < 200)
            .map(|known| (likeness(known), known));
        let hint = match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((0.7.., nearest)) => advice!["the nearest name is {}", quoted(nearest)],
            _ => Advice::default(),
        };
        self.place.missing_column(name, hint.and(self.choices()))
    }

    /// The indices of several columns, as [`Header::find`] gives them.
    ///
    /// An entry that is not itself a name may be a list with commas, or a range such as `3-7`.
    pub fn find_all<S: AsRef<str>>(&self, names: &[S]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for entry in names.iter().map(AsRef::as_ref) {
            let separator = if self.lookup.find(entry).is_some() {
                None
            } else {
                Some(',')
            };
            for name in entry.split(|c| Some(c) == separator) {
                let range = name.split_once('-').and_then(|(from, to)| {
                    Some((from.parse::<usize>().ok()?, to.parse::<usize>().ok()?))
                });
                match (self.find(name), range) {
                    (Err(_), Some((from, to)))
                        if 1 <= from && from <= to && to <= self.n_cols() =>
                    {
                        found.extend(from - 1..to)
                    }
                    (col, _) => found.push(col?),
                }
            }
        }
        Ok(found)
    }

    /// The order of day and month, if the user gave it.
    pub fn date_order(&self) -> Option<DateOrder> {
        self.date_order
    }

    pub(crate) fn lookup(&self) -> &Lookup {
        &self.lookup
    }

    pub(crate) fn missing(&self, name: &str) -> Error {
        self.place.missing_column(name, self.choices())
    }

    fn choices(&self) -> Advice {
        if self.has_names() {
            advice!["the columns are {}", listed(&self.names)]
        } else {
            advice!["it has {} and no header: give a position from 1", counted(self.n_cols(), "column"); "pass {}", Setting::Header.to("yes")]
        }
    }
}

impl ReadOptions {
    /// For each column of `header`, whether the model needs its spelling, and whether it needs nothing of it.
    pub(crate) fn needs(&self, header: &Header) -> (Vec<bool>, Vec<bool>) {
        let all = |value| vec![value; header.n_cols()];
        if self.needs.is_empty() {
            return (all(false), all(false));
        }
        // By position, any column may turn out to be the one.
        if !header.has_names() || self.usual.as_ref().is_some_and(|layout| !layout.header) {
            return (all(self.needs.contains(&Need::Spelling)), all(false));
        }
        let (mut spelled, mut ignored) = (all(false), all(true));
        for (name, &need) in self.usual_names.iter().zip(&*self.needs) {
            if need != Need::Nothing
                && let Some(col) = header.lookup().find(name)
            {
                (spelled[col], ignored[col]) = (spelled[col] || need == Need::Spelling, false);
            }
        }
        (spelled, ignored)
    }
}
