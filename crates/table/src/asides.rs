//! Rows that are not data: totals, a header that comes again, and footnotes.
//!
//! A row is a total only if its numbers add up, so a company named Total stays a row.

use crate::{Cell, Error, Frame, Header, Note};

/// The columns that are summed, and those of them that may hold a label.
const SUMMED: usize = 64;
const LABELLED: usize = 6;
/// Subtotals below one total, and labels that have turned out to be levels.
const REMEMBERED: usize = 1_000;
/// Published figures are rounded, each by itself.
const TOLERANCE: f64 = 2e-3;

/// The first or the last word of a total's label. `All` is pandas' word.
const TOTALS: [&str; 22] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sum",
    "all",
    "gesamt",
    "summe",
    "ergebnis",
    "insgesamt",
    "totaal",
    "totale",
    "summa",
    "suma",
    "razem",
    "Итого",
    "Всего",
    "合计",
    "小计",
    "合計",
    "小計",
    "합계",
];
const MEANS: [&str; 2] = ["average", "mean"];
const FOOTNOTES: [&str; 9] = [
    "source",
    "sources",
    "note",
    "notes",
    "footnotes",
    "quelle",
    "fuente",
    "fonte",
    "bron",
];

/// Whether `text` starts or ends with one of `words`.
fn is_label(text: &str, words: &[&str]) -> bool {
    let text = text
        .as_bytes()
        .strip_suffix(b":")
        .unwrap_or(text.as_bytes());
    let is_known = |word: &[u8]| {
        word.len() > 2
            && word[0] >= b'A'
            && words
                .iter()
                .any(|known| known.as_bytes().eq_ignore_ascii_case(word))
    };
    let mut parts = text.split(|byte| matches!(byte, b' ' | b'-'));
    text.len() <= 80
        && (parts.next().is_some_and(is_known) || parts.next_back().is_some_and(is_known))
}

/// Whether a line starts as `Source:`, `©` or a database's `(300 rows)` does.
pub(crate) fn is_footnote(line: &str) -> bool {
    let (word, rest) = line.split_at(line.find([':', ' ', '\n']).unwrap_or(0));
    let is_count = word.starts_with('(') && rest.starts_with(" rows");
    is_label(word, &FOOTNOTES) && rest.trim_start().starts_with(':')
        || is_count
        || line.starts_with('©')
}

fn is_close(value: f64, expected: f64) -> bool {
    (value - expected).abs() <= TOLERANCE * value.abs()
}

/// Whether a number is unlikely to equal a sum by chance.
fn is_telling(value: f64) -> bool {
    value.fract() != 0.0 || value.abs() >= 100.0
}

/// The data rows so far, and their sums.
#[derive(Clone, Debug, Default)]
struct Sums {
    n_rows: usize,
    by_col: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Row<'a>(&'a Frame, usize);

impl<'a> Row<'a> {
    fn cells(self, most: usize) -> impl Iterator<Item = Cell<'a>> {
        self.0
            .row(self.1)
            .0
            .iter()
            .take(most)
            .map(move |&slot| self.0.value(slot))
    }

    /// Those that are not zero, with their columns.
    fn numbers(self) -> impl Iterator<Item = (usize, f64)> {
        self.cells(SUMMED)
            .enumerate()
            .filter_map(|cell| match cell {
                (col, Cell::Number(value)) if value != 0.0 => Some((col, value)),
                _ => None,
            })
    }

    fn label(self, words: &[&str]) -> Option<&'a str> {
        self.cells(LABELLED).find_map(|cell| match cell {
            Cell::Text(text) if is_label(text, words) => Some(text),
            _ => None,
        })
    }

    fn is_blank_from(self, col: usize) -> bool {
        (self.cells(usize::MAX).skip(col)).all(|cell| cell == Cell::Missing)
    }

    fn is_header(self) -> bool {
        let names = self.0.header().names();
        names.len() > 1
            && (self.cells(usize::MAX).zip(names)).all(|(cell, name)| cell == Cell::Text(name))
    }
}

/// A label that did not add up, with the line and the numbers of its first row.
#[derive(Debug, Default)]
struct Level {
    label: String,
    line: u64,
    numbers: Vec<(usize, f64)>,
}

/// Follows the rows of one table, in order.
#[derive(Debug, Default)]
pub(crate) struct Asides {
    sums: Sums,
    /// The largest size of a number in each column.
    peaks: Vec<f64>,
    /// The sums at the start and at each total, which is where the rows of a later total may begin.
    starts: Vec<Sums>,
    /// The rows of the total above, until a row of data comes.
    just_totalled: Option<Sums>,

    levels: Vec<Level>,
    /// The number of rows that were not data, and the line of the first.
    found: Option<(usize, u64)>,
    /// The same for rows with every cell empty, which keep their place.
    empty: Option<(usize, u64)>,
}

/// Whether a level has a word that a total's label would.
pub(crate) fn looks_like_a_total(level: &str) -> bool {
    is_label(level, &TOTALS)
}

impl Asides {
    /// For rows of which these `levels` are known to be levels.
    pub(crate) fn knowing(levels: &[String]) -> Self {
        Self {
            levels: levels
                .iter()
                .map(|level| Level {
                    label: level.clone(),
                    ..Level::default()
                })
                .collect(),
            ..Self::default()
        }
    }

    /// The rows of `frame` that are data.
    pub(crate) fn data_rows(&mut self, frame: &Frame) -> Vec<usize> {
        if self.starts.is_empty() {
            self.peaks = vec![0.0; frame.n_cols().min(SUMMED)];
            self.sums.by_col = self.peaks.clone();
            self.starts.push(self.sums.clone());
        }
        let mut kept = Vec::with_capacity(frame.n_rows());
        let is_blank = |&row: &usize| frame.n_cols() > 1 && Row(frame, row).is_blank_from(0);
        for row in 0..frame.n_rows() {
            if is_blank(&row) {
                kept.extend(self.just_totalled.is_none().then_some(row));
            } else if self.is_aside(Row(frame, row)) {
                self.found.get_or_insert((0, frame.lines[row])).0 += 1;
                // Blank rows set it off.
                while kept.pop_if(|above| is_blank(above)).is_some() {}
            } else {
                self.add(Row(frame, row));
                kept.push(row);
            }
        }
        for &row in kept.iter().filter(|row| is_blank(row)) {
            self.empty.get_or_insert((0, frame.lines[row])).0 += 1;
        }
        kept
    }

    pub(crate) fn without(&mut self, frame: Frame) -> Frame {
        match self.data_rows(&frame) {
            rows if rows.len() < frame.n_rows() => frame.select_rows(rows),
            _ => frame,
        }
    }

    #[inline]
    fn add(&mut self, row: Row<'_>) {
        self.just_totalled = None;
        self.sums.n_rows += 1;
        for ((cell, sum), peak) in row
            .cells(SUMMED)
            .zip(&mut self.sums.by_col)
            .zip(&mut self.peaks)
        {
            if let Cell::Number(value) = cell {
                *sum += value;
                // No NaN comes here, and a comparison is faster than `f64::max`.
                *peak = if value.abs() > *peak {
                    value.abs()
                } else {
                    *peak
                };
            }
        }
    }

    fn is_aside(&mut self, row: Row<'_>) -> bool {
        if let Cell::Text(first) = row.0.cell(row.1, 0)
            && (row.is_header()
                || row.0.n_cols() > 2
                    && row.is_blank_from(1)
                    && (self.just_totalled.is_some() || is_footnote(first)))
        {
            return true;
        }
        if let Some(total) = self
            .just_totalled
            .as_ref()
            .filter(|_| row.label(&MEANS).is_some())
        {
            let mean = |col: usize| total.by_col[col] / total.n_rows as f64;
            return row.numbers().all(|(col, value)| {
                is_close(value, mean(col)) || (value - mean(col)).abs() < 0.01
            });
        }
        let is_new = |label: &&str| {
            self.levels.len() < REMEMBERED && self.levels.iter().all(|level| level.label != *label)
        };
        let label = row.label(&TOTALS);
        if label.is_some_and(|label| !is_new(&label)) {
            return false;
        }
        let last = self.starts.len() - 1;
        let start = match label {
            Some(label) => (0..=last)
                .rev()
                .find(|&at| self.is_labelled_total(row, label, &self.starts[at])),

            None => [last, 0]
                .into_iter()
                .take(self.starts.len())
                .find(|&at| self.is_bare_total(row, &self.starts[at])),
        };
        let Some(at) = start else {
            let level = |label: &str| Level {
                label: label.into(),
                line: row.0.lines[row.1],
                numbers: row.numbers().collect(),
            };
            self.levels.extend(label.map(level));
            return false;
        };
        let (now, start) = (&self.sums, &self.starts[at]);
        self.just_totalled = Some(Sums {
            n_rows: now.n_rows - start.n_rows,
            by_col: (now.by_col.iter().zip(&start.by_col))
                .map(|(now, then)| now - then)
                .collect(),
        });
        self.starts.truncate(REMEMBERED.min(at + 1));
        self.starts.push(now.clone());
        true
    }

    fn adds_up(&self, (col, value): (usize, f64), start: &Sums) -> bool {
        is_close(value, self.sums.by_col[col] - start.by_col[col])
    }

    /// Beside its sums, a total may hold a year or a ratio. Small whole numbers add up by chance, and so does one row.
    fn is_labelled_total(&self, row: Row<'_>, label: &str, start: &Sums) -> bool {
        let (sums, others): (Vec<_>, Vec<_>) =
            row.numbers().partition(|&cell| self.adds_up(cell, start));
        let (n_rows, is_whole) = (
            self.sums.n_rows - start.n_rows,
            others.is_empty() && !sums.is_empty(),
        );
        let has_no_level = row
            .cells(LABELLED)
            .filter(|cell| matches!(cell, Cell::Text(_)))
            .count()
            == 1;
        let is_expected = self.starts.len() > 1 || label.contains(' ') && has_no_level;
        n_rows >= 1 && is_expected && is_whole
            || n_rows >= 2 && sums.iter().any(|sum| is_telling(sum.1))
            || n_rows >= 4 && sums.iter().any(|&sum| self.dwarfs(sum))
    }

    fn dwarfs(&self, (col, value): (usize, f64)) -> bool {
        value.abs() > 2.2 * self.peaks[col]
    }

    /// With no label that is known, every number must add up, and two must dwarf their columns.
    #[inline]
    fn is_bare_total(&self, row: Row<'_>, start: &Sums) -> bool {
        self.sums.n_rows - start.n_rows >= 5
            && row.numbers().all(|cell| self.adds_up(cell, start))
            && row.numbers().filter(|&cell| self.dwarfs(cell)).count() >= 2
    }

    pub(crate) fn notes(&self) -> impl Iterator<Item = Note> {
        let found = self.found.map(|(count, line)| Note::Asides { count, line });
        let empty = self
            .empty
            .map(|(count, line)| Note::EmptyRowsKept { count, line });
        found.into_iter().chain(empty)
    }

    /// For rows that are learned as they stand: the first that is not data. A total may also be above its
    /// rows, or below subtotals that have no label, as in a pivot table.
    pub(crate) fn refusal(&self, header: &Header) -> Option<Error> {
        let is_total = |&(col, value): &(usize, f64)| {
            let others = self.sums.by_col[col] - value;
            is_telling(value)
                && value.abs() >= self.peaks[col]
                && (is_close(value, others) || is_close(value, others / 2.0))
        };
        let misplaced = (self.levels.iter())
            .find(|level| self.sums.n_rows > 5 && level.numbers.iter().any(is_total));
        let line = self
            .found
            .map(|found| found.1)
            .or(misplaced.map(|level| level.line))?;
        Some(header.place.at_line(line).invalid(
            "this is not a row of data, but holds totals of other rows, their names or a note",
            "remove it, and any subtotals",
        ))
    }
}
