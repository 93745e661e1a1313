use csvd::{Analysis, CrossSvd, CrossSvdParams, Gaps};
use ferrelm_table::advice::Setting;
use ferrelm_table::{Input, ReadOptions, Reader};
use linalg_core::{Matrix, MatrixView, Observer, Progress, Silent};

use super::calendar::{self, Calendar};
use super::cells::{Empty, first_hole};
use super::columns::{Columns, choose, label};
use super::dated_lag::{DatedLag, has_gaps};
use super::model::Habits;
use super::recent::Recent;
use super::tables::{Queue, Tables};
use super::{Note, Pairing, Side, SvdModel, explain, row_names, unsuitable, weights};
use crate::{Error, Result};

/// The most cells that are held for a setting that needs all the rows: 2 GB.
const HELD_CELLS: usize = 1 << 28;

/// The paired rows of two tables, or of two sets of columns of one, read as a stream.
#[derive(Debug)]
pub struct Pairs {
    /// The side that leads keeps `|lag|` rows more in its queue.
    tables: Tables,
    columns: [Columns; 2],
    habits: Habits,
    dropped: u64,
    /// The first rows of the side that follows, which a lag leaves without a partner, until they are
    /// passed over. So are their names, since a pair is named by the later of its rows.
    unpaired: usize,
    /// How to open them again, if they can be and if they are all the rows of the model.
    again: Option<(Input, Option<Input>, ReadOptions, Pairing)>,
    dated_lag: Option<DatedLag>,
    /// Whether rows are absent from the dates of a file.
    has_gaps: bool,
    last_key: Option<String>,
    recent: Option<Recent>,
}

impl Pairs {
    /// Opens two tables, or one that holds both sides.
    pub fn open(
        x: &Input,
        y: Option<&Input>,
        options: &ReadOptions,
        pairing: &Pairing,
    ) -> Result<Self> {
        let (x, y) = (&x.pinned()?, &y.map(Input::pinned).transpose()?);
        let y = y.as_ref();
        let readers = [Some(x), y]
            .into_iter()
            .flatten()
            .map(|input| Reader::open(input, options))
            .collect::<Result<Vec<_>, _>>()?;
        let (sides, mut notes) = ([&readers[0], &readers[readers.len() - 1]], Vec::new());
        let cols = choose(sides.map(Reader::header), y.is_none(), pairing, &mut notes)?;
        let columns = [0, 1].map(|side| Columns::of(sides[side], &cols[side]));
        let habits = Habits {
            key: pairing.key.clone(),
            lag: pairing.lag.unwrap_or(0),
            missing: pairing.missing.unwrap_or_default(),
            ..Habits::default()
        };
        let queues = cols.map(|cols| Queue::new(cols, Empty::Open));
        let mut pairs = Self::new(readers, queues, columns, habits, pairing)?;
        pairs.tables.notes = notes;
        if pairing.key.is_none() {
            pairs.leave_out_row_names(pairing)?;
        }
        let is_once = x.is_pipe() || y.is_some_and(Input::is_pipe);
        pairs.again = (!is_once).then(|| (x.clone(), y.cloned(), options.clone(), pairing.clone()));
        if let Some(col) = pairs
            .tables
            .label
            .filter(|_| !is_once && pairs.habits.leader().1 > 1)
        {
            pairs.has_gaps = has_gaps(Reader::open(x, options)?, col);
        }
        Ok(pairs)
    }

    /// Columns that the user has listed are data, whatever they look like.
    fn leave_out_row_names(&mut self, pairing: &Pairing) -> Result<()> {
        let readers = &self.tables.readers;
        let open = [(0, 0), (1, readers.len() - 1)].map(|(side, table)| {
            pairing.columns[side].is_none() && readers[table].header().has_names()
        });
        let names = self.columns.each_ref().map(|side| &side.names[..]);
        let found = row_names::find(&mut self.tables, names, open)?;
        for (&i, &j) in found[0]
            .iter()
            .zip(&found[1])
            .filter(|&(&i, &j)| names[0][i] == names[1][j])
        {
            self.tables.queues[0].watch(i);
            self.tables.queues[1].watch(j);
        }
        if let (None, &[place]) = (self.tables.label, &found[0][..]) {
            self.tables.label_by(place);
        }
        for (side, mut places) in [Side::X, Side::Y].into_iter().zip(found) {
            places.sort_unstable();
            let mut names = Vec::new();
            for place in places.into_iter().rev() {
                self.tables.queues[side as usize].remove(place);
                names.insert(0, self.columns[side as usize].names.remove(place));
            }
            if !names.is_empty() {
                self.tables.notes.push(Note::RowNames { side, names });
            }
        }
        Ok(())
    }

    /// Opens more rows of the streams that `model` has seen. Its columns are found by name, and its
    /// key and rule for missing cells are the defaults. Its lag carries on from its last rows, unless
    /// it was loaded from a file, which has none.
    pub fn resume(
        model: &SvdModel,
        x: &Input,
        y: Option<&Input>,
        options: &ReadOptions,
        pairing: &Pairing,
    ) -> Result<Self> {
        if let Some(setting) = model.state().analysis().options().baseline() {
            return Err(explain(csvd::Error::NeedsRows(setting)));
        }
        let (columns, mut habits) = (model.columns.clone(), model.habits.clone());
        let open = |(input, columns): (&Input, &Columns)| {
            Reader::open(input, &columns.read_options(options))
        };
        let readers = [Some(x), y]
            .into_iter()
            .flatten()
            .zip(&columns)
            .map(open)
            .collect::<Result<Vec<_>, _>>()?;
        if pairing.lag.is_some_and(|lag| lag != habits.lag) {
            return Err(Error::Options(format!(
                "the model has a lag of {}, which cannot change on resuming",
                habits.lag
            )));
        }
        habits.key = pairing.key.clone().or(habits.key.filter(|_| y.is_some()));
        habits.missing = pairing.missing.unwrap_or(habits.missing);
        let headers = [readers[0].header(), readers[readers.len() - 1].header()];
        let cols = [columns[0].find(headers[0])?, columns[1].find(headers[1])?];
        for side in 0..2 {
            if let Some(given) = &pairing.columns[side]
                && !headers[side].find_all(given).map(|given| {
                    cols[side].iter().all(|col| given.contains(col))
                        && (given.len() == cols[side].len() || !pairing.ignore.is_empty())
                })?
            {
                return Err(Error::Options(format!(
                    "{} and {} must name the model's own columns; on resuming they can be left out",
                    Setting::X.flag(),
                    Setting::Y.flag()
                )));
            }
        }
        let queues = [Side::X, Side::Y].map(|side| {
            Queue::new(
                cols[side as usize].clone(),
                Empty::Fixed(model.left_out(side).to_vec()),
            )
        });
        let mut pairs = Self::new(readers, queues, columns, habits, pairing)?;
        let rows = pairs.unpaired;
        (pairs.tables.notes).extend((rows > 0).then_some(Note::LagRestarts { rows }));
        Ok(pairs)
    }

    fn new(
        readers: Vec<Reader>,
        mut queues: [Queue; 2],
        columns: [Columns; 2],
        habits: Habits,
        pairing: &Pairing,
    ) -> Result<Self> {
        let (leader, lag) = habits.leader();
        let unpaired = if habits.waiting.is_empty() { lag } else { 0 };
        queues[leader].cells.extend(&habits.waiting);
        let used = queues.each_ref().map(|queue| &queue.cols[..]);
        let named = habits.key.as_ref().or(pairing.label.as_ref());
        let label = label(
            readers[0].header(),
            &used[..3 - readers.len()],
            named,
            &pairing.ignore,
        )?;
        Ok(Self {
            tables: Tables::new(readers, queues, habits.key.as_ref(), label, habits.missing)?,
            columns,
            habits,
            dropped: 0,
            unpaired,
            again: None,
            dated_lag: None,
            has_gaps: false,
            last_key: None,
            recent: None,
        })
    }

    fn widths(&self) -> [usize; 2] {
        self.tables.queues.each_ref().map(|queue| queue.cols.len())
    }

    /// The weights of one side's columns, from a table of `column,weight`. A column that it does not list gets 1.
    pub fn weights(&mut self, side: Side, table: &Input) -> Result<Vec<f64>> {
        let Tables {
            readers,
            queues,
            notes,
            ..
        } = &mut self.tables;
        let mut headers = [readers[0].header(), readers[readers.len() - 1].header()];
        headers.rotate_left(side as usize);
        weights::read(table, headers, &queues[side as usize].cols, notes)
    }

    /// The name of a setting for which [`analyse`](Self::analyse) holds all the rows in memory, if there is one.
    pub fn needs_rows(&self, analysis: &Analysis) -> Option<&'static str> {
        let [x_cols, y_cols] = self.widths();
        let seeks_partners = self.has_gaps && !analysis.options().live;
        analysis
            .needs_rows(x_cols, y_cols)
            .or(seeks_partners.then_some("lag"))
    }

    /// The analysis of all the rows. What a missing cell does is the [`Pairing`]'s to say.
    pub fn analyse(&mut self, analysis: &Analysis, observer: &dyn Observer) -> Result<SvdModel> {
        let Some(setting) = self.needs_rows(analysis) else {
            let mut state = self.start_analysis(analysis)?;
            while let Some((x, y)) = self.next_with_gaps(usize::MAX)? {
                state.update(&x, &y).map_err(explain)?;
                self.report(observer)?;
            }
            self.converge(&mut state, observer)?;
            self.dropped = state.n_dropped();
            return self.model(state);
        };
        let lag = if self.habits.lag == 0 {
            analysis.options().lag
        } else {
            self.habits.lag
        };
        let (analysis, widths) = (analysis.clone().lag(lag).drop_missing(true), self.widths());
        analysis.check(widths[0], widths[1]).map_err(explain)?;
        if analysis.options().needs_order().is_some() {
            self.tables.put_in_order()?;
        }
        let (most, mut rows) = (HELD_CELLS / (widths[0] + widths[1]), 0);
        while self
            .tables
            .queues
            .iter()
            .all(|queue| queue.n_rows() >= rows)
        {
            if rows > most {
                return Err(unsuitable(
                    format!(
                        "{setting} needs all the rows in memory, and they take more than the limit of 2 GB"
                    ),
                    "leave it out, or give fewer rows or columns",
                ));
            }
            rows = (rows + self.batch_rows()).min(most + 1);
            (0..2).for_each(|side| self.tables.fill(side, rows));
            self.report(observer)?;
        }
        self.tables.check_end()?;
        self.analyse_held(&analysis, observer)
    }

    fn analyse_held(&mut self, analysis: &Analysis, observer: &dyn Observer) -> Result<SvdModel> {
        let rows = self.tables.queues[0].n_rows();
        let [x, y] = self.tables.queues.each_mut().map(|queue| {
            MatrixView::from_row_major(queue.cells.make_contiguous(), rows, queue.cols.len())
        });
        let (x, y, mut habits) = (x?, y?, self.habits.clone());
        self.last_key = self.tables.labels.back().cloned();
        let order = self.tables.readers[0].header().date_order();
        let days =
            calendar::dated(self.tables.labels.iter(), order).map_or(Vec::new(), |dated| dated.1);
        self.tables.notes.retain(|note| {
            Calendar::of(&days).is_none() || !matches!(note, Note::UnevenKeys { .. })
        });
        if habits.key.is_some() && analysis.options().baseline().is_some() {
            habits.keys = self.tables.labels.drain(..).collect();
        }
        let model = SvdModel::of_rows(
            analysis,
            [x, y],
            &days,
            self.columns.clone(),
            habits,
            observer,
        )?;
        let (leader, lag) = model.habits.leader();
        let paired = |side: usize| {
            if side == leader {
                0..rows - lag
            } else {
                lag..rows
            }
        };
        if let Some(recent) = &mut self.recent {
            recent.extend(x.rows(paired(0)), y.rows(paired(1)));
        }
        self.dropped = model.state().n_dropped();
        Ok(model)
    }

    /// An empty state, to be fed by [`next_with_gaps`](Self::next_with_gaps).
    pub fn start_analysis(&self, analysis: &Analysis) -> Result<CrossSvd> {
        let [x_cols, y_cols] = self.widths();
        Ok(Self::carry_on(
            &analysis.start(x_cols, y_cols).map_err(explain)?,
        ))
    }

    /// A copy of a state that can be fed so. A cell that must not be missing is refused on reading,
    /// where its place is known, so the state drops whatever gaps are left.
    pub fn carry_on(state: &CrossSvd) -> CrossSvd {
        let mut state = state.clone();
        state.set_gaps(Gaps::Drop);
        state
    }

    /// The model of all the rows. To see results on the way, use [`start`](Self::start),
    /// [`next_batch`](Self::next_batch) and [`model`](Self::model) in its place.
    pub fn fit(&mut self, params: CrossSvdParams) -> Result<SvdModel> {
        let mut state = self.start(params)?;
        while let Some((x, y)) = self.next_batch(usize::MAX)? {
            state.update(&x, &y).map_err(explain)?;
        }
        self.converge(&mut state, &Silent)?;
        self.model(state)
    }

    /// If the automatic method has had to track all these rows, and they can be read again, reads
    /// them until the triplets are exact. Returns whether it did.
    pub fn converge(&self, state: &mut CrossSvd, observer: &dyn Observer) -> Result<bool> {
        let Some((x, y, options, pairing)) = &self.again else {
            return Ok(false);
        };
        let mut next = state.first_pass().map_err(explain)?;
        let is_needed = next.is_some();
        while let Some(mut pass) = next {
            [Some(x), y.as_ref()]
                .into_iter()
                .flatten()
                .try_for_each(Input::check_unchanged)?;
            let mut pairs = Self::open(x, y.as_ref(), options, pairing)?;
            while !pass.is_complete()
                && let Some((x, y)) = pairs.next_with_gaps(usize::MAX)?
            {
                pass.update(x.view(), y.view()).map_err(explain)?;
                pairs.report(observer)?;
            }
            next = state.next_pass(pass).map_err(explain)?;
        }
        Ok(is_needed)
    }

    fn report(&self, observer: &dyn Observer) -> Result<()> {
        match observer.progress(self.progress()).is_break() {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }

    /// An empty state for these columns.
    pub fn start(&self, params: CrossSvdParams) -> Result<CrossSvd> {
        let [x_cols, y_cols] = self.widths();
        params.start(x_cols, y_cols).map_err(explain)
    }

    /// The model of a state that has taken every batch so far.
    pub fn model(&self, state: CrossSvd) -> Result<SvdModel> {
        let (leader, lag) = self.habits.leader();
        let (cells, count) = (
            &self.tables.queues[leader].cells,
            lag.saturating_mul(self.widths()[leader]),
        );
        let count = if count <= cells.len() { count } else { 0 };
        let waiting = cells.range(..count).copied().collect();
        SvdModel::assemble(
            state,
            self.columns.clone(),
            Habits {
                waiting,
                ..self.habits.clone()
            },
        )
    }

    /// The next rows of x and y, at most `most` of them, or `None` at the end. It waits only for the
    /// rows that it needs, and may have none left after dropping. The rows before a bad line come before its error.
    pub fn next_batch(&mut self, most: usize) -> Result<Option<(Matrix, Matrix)>> {
        for queue in &mut self.tables.queues {
            // The caller could not take back its rows if an empty column turned out to have a value.
            queue.empty.forbid(&queue.cols)?;
        }
        let Some((x, y)) = self.next_with_gaps(most)? else {
            return Ok(None);
        };
        let empty = self
            .tables
            .queues
            .each_ref()
            .map(|queue| queue.empty.places());
        let is_whole = |&i: &usize| {
            first_hole(x.row(i), empty[0])
                .or(first_hole(y.row(i), empty[1]))
                .is_none()
        };
        let whole: Vec<usize> = (0..x.n_rows()).filter(is_whole).collect();
        self.dropped += (x.n_rows() - whole.len()) as u64;
        Ok(Some(match whole.len() == x.n_rows() {
            true => (x, y),
            false => (x.view().select_rows(&whole), y.view().select_rows(&whole)),
        }))
    }

    fn batch_rows(&self) -> usize {
        ((1 << 20) / self.widths().iter().sum::<usize>()).clamp(64, 8192)
    }

    /// As [`next_batch`](Self::next_batch), with NaN in the cells that may be missing.
    pub fn next_with_gaps(&mut self, most: usize) -> Result<Option<(Matrix, Matrix)>> {
        let ((leader, lag), mut rows) = (self.habits.leader(), self.batch_rows().min(most.max(1)));
        if lag > 0 {
            self.tables.put_in_order()?;
        }
        for side in 0..2 {
            let extra = if side == leader { lag } else { self.unpaired };
            // One row is asked for even if the other side has ended, to see that this one has too.
            self.tables.fill(side, rows.max(1) + extra);
            rows = rows.min(self.tables.queues[side].n_rows().saturating_sub(extra));
        }
        if rows == 0 {
            return self.tables.check_end().map(|()| None);
        }
        let (unpaired, follower) = (
            std::mem::take(&mut self.unpaired),
            &mut self.tables.queues[1 - leader],
        );
        follower.cells.drain(..unpaired * follower.cols.len());
        let [x, y] = self
            .tables
            .queues
            .each_mut()
            .map(|Queue { cells, cols, .. }| {
                Matrix::from_vec(cells.drain(..rows * cols.len()).collect(), rows, cols.len())
            });
        let (mut x, y) = (x?, y?);
        let Tables {
            labels,
            readers,
            notes,
            ..
        } = &mut self.tables;
        if lag > 0 && self.dated_lag.is_none() {
            let dated = self.dated_lag.insert(DatedLag::new(
                lag,
                labels,
                readers[0].header().date_order(),
            )?);
            notes.retain(|note| !(dated.is_dated() && matches!(note, Note::UnevenKeys { .. })));
        }
        let mut used = Vec::from_iter(labels.drain(..(rows + unpaired).min(labels.len())));
        self.dated_lag
            .iter_mut()
            .for_each(|dated| dated.part(&mut x, &used));
        self.last_key = used.pop();
        if let Some(recent) = &mut self.recent {
            recent.extend(x.view(), y.view());
        }
        Ok(Some((x, y)))
    }

    /// The name of a column of x's table, and its text in the latest row that has been paired. The
    /// column is the key, the [label](Pairing::label), or else an unused one such as a time stamp.
    pub fn last_key(&self) -> Option<(&str, &str)> {
        let name = &self.tables.readers[0].header().names()[self.tables.label?];
        Some((name, self.last_key.as_ref()?))
    }

    /// From now on, keeps the latest rows for [`recent_scores`](Self::recent_scores).
    pub fn keep_recent(&mut self) {
        self.recent.get_or_insert_default();
    }

    /// The number of the first pair that is kept, from 0, and each side's scores of the kept pairs.
    pub fn recent_scores(&self, model: &SvdModel) -> Result<Option<(usize, [Matrix; 2])>> {
        self.recent
            .as_ref()
            .map(|recent| recent.scores(model))
            .transpose()
    }

    /// The pairs that were left out for a missing cell.
    pub fn n_dropped(&self) -> u64 {
        self.dropped
    }

    /// The rows of x and of y whose key has found no partner.
    pub fn n_unmatched(&self) -> [u64; 2] {
        self.tables
            .keys
            .as_ref()
            .map_or([0; 2], |keys| keys.unmatched)
    }

    /// How much of x is read.
    pub fn progress(&self) -> Progress {
        let (done, total) = self.tables.readers[0].progress();
        Progress::new("reading", done, total)
    }

    /// What the user should know about how the tables were read.
    pub fn notes(&self) -> Vec<String> {
        let of_reader = |reader: &Reader| {
            reader
                .notes()
                .into_iter()
                .map(|note| format!("{}: {note}", reader.header().source()))
                .collect::<Vec<_>>()
        };
        self.tables
            .readers
            .iter()
            .flat_map(of_reader)
            .chain(self.tables.notes.iter().map(Note::to_string))
            .collect()
    }
}
