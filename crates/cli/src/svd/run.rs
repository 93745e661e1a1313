use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ferrelm::{
    Observer,
    csvd::{self, Analysis, CrossSvd, Triplets},
    svd::{Pairs, SvdModel, explain},
};
use serde_json::{Value, json};

use super::live::{LiveFiles, Snapshot};
use super::{Args, report};
use crate::{
    failure::{Failure, Result},
    files::{self, Output},
    progress::Bar,
    terminal::{self, counted},
};

fn is_pipe(path: &Path) -> bool {
    files::is_standard(path) || (path.exists() && !path.is_file() && !path.is_dir())
}

/// Why the rows stopped before their end.
enum Stop {
    Diverged(csvd::Error),
    Failed(Failure),
}

struct Run<'a> {
    args: &'a Args,
    pairs: Pairs,
    started: Instant,
    /// The time spent on anything but the arithmetic.
    reading: Duration,
    /// The pairs that a resumed model had dropped.
    dropped_before: u64,
    /// The latest live report, whose signs the next one keeps.
    reported: Option<Triplets>,
    is_up_to_date: bool,
    told: Vec<String>,
}

impl Run<'_> {
    fn reading<T>(&mut self, work: impl FnOnce(&mut Pairs) -> T) -> T {
        let start = Instant::now();
        let done = work(&mut self.pairs);
        self.reading += start.elapsed();
        done
    }

    /// Gives each note once.
    fn tell(&mut self, notes: Vec<String>) {
        let new: Vec<_> = notes
            .into_iter()
            .filter(|note| !self.told.contains(note))
            .collect();
        terminal::notes(&new);
        self.told.extend(new);
    }

    fn snapshot(&self, mut model: SvdModel) -> Result<Snapshot> {
        self.reported
            .iter()
            .for_each(|earlier| model.align_with(earlier));
        Ok(Snapshot {
            scores: self.pairs.recent_scores(&model)?,
            patterns: self.args.analysis.patterns || report::has_patterns(&model),
            model,
        })
    }

    fn json(&self, snapshot: &Snapshot, diverged: bool) -> Value {
        let mut value = report::json(&snapshot.model, snapshot.patterns);
        let ([x, y], (column, key)) = (self.pairs.n_unmatched(), self.pairs.last_key().unzip());
        value["dropped"] = (snapshot
            .model
            .state()
            .n_dropped()
            .saturating_sub(self.dropped_before))
        .into();
        value["unmatched"] = json!({ "x": x, "y": y });
        (value["key_column"], value["last_key"]) = (column.into(), key.into());
        value["diverged"] = diverged.into();
        let train = self.started.elapsed().saturating_sub(self.reading);
        value["seconds"] =
            json!({ "read": self.reading.as_secs_f64(), "train": train.as_secs_f64() });
        value
    }

    /// Reads to the end, or until something stops it.
    fn feed(&mut self, state: &mut CrossSvd, live: &LiveFiles<'_>) -> Result<Option<Stop>> {
        let mut every = self.args.every.map_or(u64::MAX, u64::from);
        loop {
            let before = state.n_rows();
            let until_report = usize::try_from(every - before % every).unwrap_or(usize::MAX);
            let Some((x, y)) = self.reading(|pairs| pairs.next_with_gaps(until_report))? else {
                return Ok(None);
            };
            match state.update(&x, &y) {
                Err(error @ csvd::Error::Diverged { .. }) => {
                    self.is_up_to_date = false;
                    return Ok(Some(Stop::Diverged(error)));
                }
                other => other.map_err(explain)?,
            }
            let _ = Bar.progress(self.pairs.progress());
            self.is_up_to_date &= state.n_rows() == before;
            if state.n_rows() > before && state.n_rows().is_multiple_of(every) {
                let snapshot = self.snapshot(self.pairs.model(state.clone())?)?;
                let json = self.json(&snapshot, false);
                // The end of the stream may never come, and these notes must not wait for it.
                if self.told.len() < 20 {
                    self.tell(report::notes_on_cells(&snapshot.model));
                }
                self.reported = Some(snapshot.model.triplets().clone());
                self.reading(|_| live.offer(snapshot))?;
                match files::print(json) {
                    Err(failure) if failure.is_pipe_closed() && self.args.outlasts_its_reader() => {
                        every = u64::MAX;
                    }
                    printed => printed?,
                }
                self.is_up_to_date = true;
            }
        }
    }

    /// The model of the rows, and why they stopped early if they did.
    fn finish(&mut self, start: Start, live: &LiveFiles<'_>) -> Result<(SvdModel, Option<Stop>)> {
        let mut state = match start {
            Start::Stream(state) => state,
            Start::Held(analysis) => {
                let (start, last_read) = (Instant::now(), std::sync::Mutex::new(Duration::ZERO));
                let observer = |progress: ferrelm::Progress| {
                    if let ("reading", Ok(mut last)) = (progress.stage, last_read.lock()) {
                        *last = start.elapsed();
                    }
                    Bar.progress(progress)
                };
                let model = self.pairs.analyse(&analysis, &observer)?;
                self.reading += last_read.into_inner().unwrap_or_default();
                return Ok((model, None));
            }
        };
        let (rows_before, keeps) = (state.n_rows(), self.args.keeps_rows_before_a_fault());
        let stop = match live.during(|| self.feed(&mut state, live)) {
            Err(failure) if keeps && state.n_rows() > rows_before => Some(Stop::Failed(failure)),
            other => other?,
        };
        if stop.is_none() {
            self.is_up_to_date &= !self.pairs.converge(&mut state, &Bar)?;
        }
        Ok((self.pairs.model(*state)?, stop))
    }
}

/// Where the rows will go.
enum Start {
    Stream(Box<CrossSvd>),
    Held(Box<Analysis>),
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let takes_standard_output = self.check_paths()?;
        let replaced = self.output.as_deref().filter(|_| self.resume.is_some());
        let lock = replaced.map(files::lock).transpose()?;
        let (output, plot) = (
            Output::optional(&self.output, "model")?,
            Output::optional(&self.plot, "svg")?,
        );

        terminal::notes(self.why_silent());
        let started = Instant::now();
        let (mut pairs, start, resumed) = self.open()?;
        if plot.is_some() {
            pairs.keep_recent();
        }
        let mut run = Run {
            args: self,
            pairs,
            started,
            reading: started.elapsed(),
            dropped_before: resumed
                .as_ref()
                .map_or(0, |model| model.state().n_dropped()),
            reported: resumed
                .filter(|_| self.every.is_some())
                .map(|model| model.triplets().clone()),
            is_up_to_date: false,
            told: Vec::new(),
        };
        run.tell(run.pairs.notes());
        let live = LiveFiles::new(self.output.as_deref(), self.plot.as_deref(), lock);
        let (model, stop) = run.finish(start, &live)?;
        let snapshot = run.snapshot(model)?;
        let json = run.json(&snapshot, matches!(stop, Some(Stop::Diverged(_))));
        run.tell(
            [
                run.pairs.notes(),
                unmatched(&run.pairs),
                snapshot
                    .model
                    .notes()
                    .iter()
                    .map(ToString::to_string)
                    .collect(),
            ]
            .concat(),
        );
        if snapshot.patterns && snapshot.model.triplets().x_homogeneous().is_none() {
            terminal::notes([
                "the resumed model has not kept what the patterns need; fit it again with --patterns",
            ]);
        }

        if let Some(output) = output {
            output.finish(snapshot.model.to_bytes()?)?;
        }
        if let Some(plot) = plot {
            plot.finish(snapshot.svg())?;
        }
        let printed = match (self.json || self.every.is_some(), &stop) {
            (_, Some(Stop::Failed(_))) if self.every.is_none() => Ok(()),
            (true, _) if !run.is_up_to_date => files::print(json),
            (false, _) if !takes_standard_output => {
                files::print(report::summary(&snapshot.model, snapshot.patterns))
            }
            _ => Ok(()),
        };
        match stop {
            None => printed,
            Some(Stop::Diverged(error)) => Err(Failure::not_converged(format!(
                "{error}; this is its last finite state"
            ))
            .help("lower --learning-rate or -k, or use --method track, which has no step")),
            Some(Stop::Failed(failure)) => {
                terminal::notes(self.output.as_ref().map(|path| {
                    let rows = counted(snapshot.model.triplets().n_rows() as usize, "row");
                    format!(
                        "{} holds the {rows} before the stop; --resume carries on from there",
                        path.display()
                    )
                }));
                Err(failure)
            }
        }
    }

    /// Also says whether the model or the plot goes to standard output.
    fn check_paths(&self) -> Result<bool> {
        let others = [
            &self.second,
            &self.analysis.x_weights,
            &self.analysis.y_weights,
        ];
        let mut inputs: Vec<&Path> = vec![&self.first];
        inputs.extend(others.into_iter().filter_map(|path| path.as_deref()));
        files::check_paths(&inputs, &[&self.output, &self.plot])?;
        // The model that is resumed may be replaced by the new one, but not by the plot.
        inputs.extend(self.resume.as_deref());
        files::check_paths(&inputs, &[&self.plot])?;
        let outputs = [&self.output, &self.plot].into_iter().flatten();
        match outputs.filter(|path| files::is_standard(path)).count() {
            count if count + usize::from(self.json || self.every.is_some()) > 1 => {
                Err(files::same_place())
            }
            count => Ok(count > 0),
        }
    }

    fn reads_a_pipe(&self) -> bool {
        is_pipe(&self.first) || self.second.as_deref().is_some_and(is_pipe)
    }

    /// Whether the rows are read to their end when no one reads the reports. A pipe may have no end.
    fn outlasts_its_reader(&self) -> bool {
        (self.output.is_some() || self.plot.is_some()) && !self.reads_a_pipe()
    }

    /// A live stream keeps them. So does any pipe, which cannot be read again, if that replaces no model.
    fn keeps_rows_before_a_fault(&self) -> bool {
        let is_new = |path: &PathBuf| !files::is_standard(path) && !path.exists();
        self.every.is_some() || (self.reads_a_pipe() && self.output.as_ref().is_some_and(is_new))
    }

    /// A warning for live reports that would never start.
    fn why_silent(&self) -> Option<&str> {
        let lags = self.pairing.lag.is_some_and(|lag| lag != 0);
        let waits = self.second.as_deref().is_some_and(is_pipe) || (lags && is_pipe(&self.first));
        (self.every.is_some() && self.pairing.key.is_some() && waits).then_some(
            "--key reads all of Y first, and with --lag all of X, so nothing is reported until that pipe ends; \
             for two live streams whose rows are in step, pass the column to --label instead",
        )
    }

    fn open(&self) -> Result<(Pairs, Start, Option<SvdModel>)> {
        let (x, y) = (
            files::input(&self.first),
            self.second.as_deref().map(files::input),
        );
        let (options, pairing) = (self.read.options(), self.pairing.options());
        let Some(path) = &self.resume else {
            let params =
                (self.modes.into_iter()).fold(CrossSvd::params(), |params, k| params.modes(k));
            let analysis = Analysis::new(self.method.apply(params)?);
            let analysis = analysis
                .patterns(self.analysis.patterns)
                .live(self.every.is_some());
            let mut pairs = Pairs::open(&x, y.as_ref(), &options, &pairing)?;
            let analysis = self.analysis.apply(analysis, &mut pairs)?;
            let start = self.start(analysis, &pairs)?;
            return Ok((pairs, start, None));
        };
        let model = SvdModel::try_from(&files::model_file(path)?)?;
        let mut pairs = Pairs::resume(&model, &x, y.as_ref(), &options, &pairing)?;
        let mut state = Pairs::carry_on(model.state());
        if self.analysis.keep_fill_values {
            state.keep_fill_values();
        }
        let (settings, analysis) = (state.settings(), state.analysis());
        if self.analysis.permutations.is_some() || self.analysis.lags.is_some() {
            return Err(Failure::usage("--permutations and --lags need all the rows, and a resumed model has only their sums")
                .help("fit again on all the rows together"));
        } else if self.method.apply(settings)? != settings
            || self.analysis.apply(analysis.clone(), &mut pairs)? != analysis
            || self
                .modes
                .is_some_and(|k| k != model.triplets().values().len())
        {
            return Err(Failure::usage(format!(
                "{} was fitted with other settings, which cannot change on resuming",
                path.display()
            ))
            .help("leave out -k, and the options of the method and the analysis"));
        }
        Ok((pairs, Start::Stream(state.into()), Some(model)))
    }

    fn start(&self, analysis: Analysis, pairs: &Pairs) -> Result<Start> {
        let Some(setting) = pairs.needs_rows(&analysis) else {
            return Ok(Start::Stream(pairs.start_analysis(&analysis)?.into()));
        };
        let why = match analysis.options().needs_order() {
            Some(_) => "",
            None => " on sides this wide, or with this method",
        };
        let fact = format!("--{setting} cannot work in one pass{why}");
        if self.every.is_some() {
            return Err(
                Failure::usage(format!("{fact}, so it cannot go with --every"))
                    .help("save the rows to a file, and analyse that without --every"),
            );
        }
        terminal::notes(self.reads_a_pipe().then(|| {
            format!(
                "{fact}: the rows are held in memory, and nothing is reported until the pipe ends"
            )
        }));
        Ok(Start::Held(analysis.into()))
    }
}

fn unmatched(pairs: &Pairs) -> Vec<String> {
    let [x, y] = pairs.n_unmatched().map(|rows| rows as usize);
    Vec::from_iter((x + y > 0).then(|| {
        format!(
            "left out {} whose key is not in the other table: {x} of x and {y} of y",
            counted(x + y, "unmatched row")
        )
    }))
}
