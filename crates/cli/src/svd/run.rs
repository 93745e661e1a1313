use std::path::PathBuf;
use std::time::{Duration, Instant};

use ferrelm::{
    Observer,
    csvd::{self, CrossSvd, Method},
    svd::{Pairs, SvdModel},
};
use serde_json::{Value, json};

use super::{Args, figure, report};
use crate::{
    failure::{Failure, Result},
    files::{self, Output},
    progress::Bar,
    terminal::{self, counted, short},
};

/// The least time between two saves of a model that is reported live.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

struct Run {
    pairs: Pairs,
    started: Instant,
    /// The time spent on anything but the arithmetic.
    reading: Duration,
}

impl Run {
    fn reading<T>(&mut self, work: impl FnOnce(&mut Pairs) -> T) -> T {
        let start = Instant::now();
        let done = work(&mut self.pairs);
        self.reading += start.elapsed();
        done
    }

    fn json(&self, model: &SvdModel, diverged: bool) -> Value {
        let (mut value, [x, y]) = (report::json(model), self.pairs.n_unmatched());
        value["dropped"] = self.pairs.n_dropped().into();
        value["unmatched"] = json!({ "x": x, "y": y });
        value["diverged"] = diverged.into();
        let train = self.started.elapsed().saturating_sub(self.reading);
        value["seconds"] =
            json!({ "read": self.reading.as_secs_f64(), "train": train.as_secs_f64() });
        value
    }

    fn tell_what_was_left_out(&self) {
        let (dropped, [x, y]) = (
            self.pairs.n_dropped() as usize,
            self.pairs.n_unmatched().map(|rows| rows as usize),
        );
        terminal::notes(
            (dropped > 0)
                .then(|| format!("dropped {} with a missing cell", counted(dropped, "pair"))),
        );
        terminal::notes((x + y > 0).then(|| {
            format!(
                "left out {} whose key is not in the other table: {x} of x and {y} of y",
                counted(x + y, "unmatched row")
            )
        }));
    }
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let inputs: Vec<_> = [
            Some(&self.first),
            self.second.as_ref(),
            self.resume.as_ref(),
        ]
        .into_iter()
        .flatten()
        .map(|path| path.as_path())
        .collect();
        files::check_paths(&inputs, &[&self.plot])?;
        // The model that is resumed may be replaced.
        files::check_paths(
            &inputs[..inputs.len() - usize::from(self.resume.is_some())],
            &[&self.output],
        )?;
        let to_standard = [&self.output, &self.plot]
            .into_iter()
            .flatten()
            .filter(|path| files::is_standard(path))
            .count();
        if to_standard + usize::from(self.json || self.every.is_some()) > 1
            || (self.output.is_some() && self.output == self.plot)
        {
            return Err(Failure::usage("two results cannot go to the same place")
                .help("give each its own file"));
        }
        let (output, plot) = (
            Output::optional(&self.output, "model")?,
            Output::optional(&self.plot, "svg")?,
        );

        terminal::notes(self.why_silent());
        let started = Instant::now();
        let (pairs, mut state) = self.open()?;
        let mut run = Run {
            pairs,
            started,
            reading: started.elapsed(),
        };
        let told = run.pairs.notes();
        terminal::notes(&told);
        let (reported, diverged) = self.feed(&mut run, &mut state)?;
        terminal::notes(run.pairs.notes().iter().filter(|note| !told.contains(note)));
        run.tell_what_was_left_out();
        let model = run.pairs.model(state)?;
        let json = run.json(&model, diverged.is_some());
        terminal::notes(warnings(&model));

        if let Some(output) = output {
            output.finish(model.to_bytes()?)?;
        }
        if let Some(plot) = plot {
            plot.finish(figure::modes(&model).to_svg())?;
        }
        match self.json || self.every.is_some() {
            true if !reported => terminal::print(json)?,
            false if to_standard == 0 => terminal::print(report::summary(&model))?,
            _ => {}
        }
        diverged.map_or(Ok(()), |error| {
            Err(
                Failure::not_converged(format!("{error}; this is its last finite state"))
                    .help("lower --learning-rate or -k, or use --method track, which has no step"),
            )
        })
    }

    /// A warning for live reports that would never start.
    fn why_silent(&self) -> Option<&str> {
        let is_pipe =
            |path: &PathBuf| files::is_standard(path) || (path.exists() && !path.is_file());
        (self.every.is_some()
            && self.pairing.key.is_some()
            && self.second.as_ref().is_some_and(is_pipe))
        .then_some(
            "--key reads all of Y first, so nothing is reported until that pipe ends; \
             for two live streams whose rows are in step, --ignore the column instead",
        )
    }

    fn open(&self) -> Result<(Pairs, CrossSvd)> {
        let (x, y) = (
            files::input(&self.first),
            self.second.as_deref().map(files::input),
        );
        let (options, pairing) = (self.read.options(), self.pairing.options());
        let Some(path) = &self.resume else {
            let params = self.method.apply(
                self.modes
                    .into_iter()
                    .fold(CrossSvd::params(), |params, k| params.modes(k)),
            )?;
            let pairs = Pairs::open(&x, y.as_ref(), &options, &pairing)?;
            let state = pairs.start(params)?;
            return Ok((pairs, state));
        };
        let model = SvdModel::try_from(&files::model_file(path)?)?;
        let settings = model.state().settings();
        if self.method.apply(settings)? != settings
            || self
                .modes
                .is_some_and(|k| k != model.triplets().values().len())
        {
            return Err(Failure::usage(format!(
                "{} was fitted with other settings, which cannot change on resuming",
                path.display()
            ))
            .help("leave out -k and the method options"));
        }
        Ok((
            Pairs::resume(&model, &x, y.as_ref(), &options, &pairing)?,
            model.state().clone(),
        ))
    }

    /// Reads to the end, or until a rule diverges. Also says whether the last row has been reported.
    fn feed(&self, run: &mut Run, state: &mut CrossSvd) -> Result<(bool, Option<csvd::Error>)> {
        let every = self.every.map_or(u64::MAX, u64::from);
        let (mut reported, mut saved) = (false, None::<Instant>);
        loop {
            let until_report =
                usize::try_from(every - state.n_rows() % every).unwrap_or(usize::MAX);
            let Some((x, y)) = run.reading(|pairs| pairs.next_batch(until_report))? else {
                return Ok((reported, None));
            };
            match state.update(&x, &y) {
                Err(error @ csvd::Error::Diverged { .. }) => return Ok((false, Some(error))),
                other => other.map_err(|error| Failure::data(error.to_string()))?,
            }
            let _ = Bar.progress(run.pairs.progress());
            reported &= x.n_rows() == 0;
            if x.n_rows() == until_report {
                let model = run.pairs.model(state.clone())?;
                // An endless pipe ends only by a signal, so the model is kept up to date.
                if let Some(path) = self
                    .output
                    .as_ref()
                    .filter(|_| saved.is_none_or(|at| at.elapsed() > SAVE_INTERVAL))
                {
                    run.reading(|_| model.save(path))?;
                    saved = Some(Instant::now());
                }
                terminal::print(run.json(&model, false))?;
                reported = true;
            }
        }
    }
}

fn warnings(model: &SvdModel) -> Vec<String> {
    let (triplets, mut notes) = (model.triplets(), Vec::new());
    if model.state().method() == Method::Auto && triplets.route() == csvd::Route::Tracked {
        notes.push("the sides are wide, so the modes were tracked, which is approximate; --method exact takes more time and memory".into());
    }
    if let Some(ratio) = triplets
        .tail_ratio()
        .filter(|_| triplets.rank_looks_small())
    {
        notes.push(format!(
            "the working rank looks too small: its last singular value is {} of the last one shown; compare with a larger --working-rank",
            short(ratio)
        ));
    }
    let values = triplets.values();
    match values.iter().position(|&value| value <= 1e-14 * values[0]) {
        Some(0) => notes.push(
            "nothing varies together: every singular value is 0, and the vectors are arbitrary"
                .into(),
        ),
        Some(real) => notes.push(format!(
            "the data hold only {}; the other vectors are arbitrary",
            counted(real, "mode")
        )),
        None => {}
    }
    notes
}
