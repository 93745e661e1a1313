//! Adds one tree after another, each for what the others left of the targets.

use linalg_core::Observer;
use linalg_core::parallel::{self, Parallel};
use loss::Derivatives;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::Bins;
use crate::bins::{Binned, TILE, mix};
use crate::round::{Found, Round, SKETCH, Seekers};
use crate::tree::{Test, Tree, leaves};
use crate::{EarlyStopping, Forest, ForestParams};
use crate::{Error, Loss, Result, Targets};
use linalg_core::AsMatrix;
use linalg_core::fit::check_size;

/// About the scores in one task, and its least rows. They are fixed, so that the bits do not depend on the threads.
const TASK_SCORES: usize = 1 << 13;
const TASK_ROWS: usize = 1 << 11;
/// From this many rows on, the tests of two trees are sought at once, since one search is a chain of
/// small steps that threads cannot share. The second tree's weights still follow the first's.
const ABREAST_ROWS: usize = 10_000;
/// A longer step would leave the second tree's tests out of date.
const ABREAST_RATE: f64 = 0.1;
/// Where the curvature vanishes, Newton's step is bounded by this.
const LONGEST_STEP: f64 = 4.0;

/// Rows, with the scores that the trees so far give them.
#[derive(Debug)]
struct Scored<'a> {
    binned: &'a Binned,
    targets: &'a Targets,
    scores: Vec<f32>,
}

impl<'a> Scored<'a> {
    fn new(forest: &Forest, binned: &'a Binned, targets: &'a Targets) -> Result<Self> {
        check_size("rows of the targets", binned.n_rows(), targets.n_rows())?;
        check_size("number of scores", forest.n_scores(), targets.n_scores())?;
        check_size("number of inputs", forest.n_inputs(), binned.n_inputs())?;
        let mut scores = forest.scores(binned);
        let origins = forest.origin.iter().zip(targets.origin()).cycle();
        for (score, (from, to)) in scores.iter_mut().zip(origins) {
            *score += (from - to) as f32;
        }
        Ok(Self {
            binned,
            targets,
            scores,
        })
    }

    /// The rows of one task. Several tasks are even in number and in size.
    fn band(&self) -> usize {
        let n_rows = self.binned.n_rows();
        let tasks = (self.scores.len() / TASK_SCORES)
            .min(n_rows / TASK_ROWS)
            .next_multiple_of(2);
        n_rows.div_ceil(tasks.max(1)).max(1).next_multiple_of(TILE)
    }
}

#[derive(Debug)]
enum Searches {
    One(Seekers<1>),
    Several(Seekers<{ SKETCH.div_ceil(2) }>),
}

/// A forest that is being grown, and watched on held-out rows.
#[derive(Debug)]
pub struct Growth<'a> {
    params: ForestParams,
    forest: Forest,
    train: Scored<'a>,
    held: Option<Scored<'a>>,
    /// Of the training rows' scores as they are now.
    slopes: Vec<f32>,
    curvatures: Vec<f32>,
    leaves: Vec<u8>,
    searches: Searches,
    /// Trees that await their weights.
    found: Vec<Found>,
}

impl<'a> Growth<'a> {
    /// Goes on from `start`, which has the same bins, or from the best constant.
    pub fn new(
        params: &ForestParams,
        start: Option<Forest>,
        (binned, targets): (&'a Binned, &'a Targets),
        held: Option<(&'a Binned, &'a Targets)>,
    ) -> Result<Self> {
        params.validate()?;
        if targets.total_weight() == 0.0 {
            return Err(Error::NoRows);
        }
        let tested = params
            .given
            .iter()
            .flatten()
            .map(|test| test.input as usize + 1);
        check_size(
            "tested inputs",
            binned.n_inputs(),
            tested.fold(binned.n_inputs(), usize::max),
        )?;
        let rows = binned.n_rows();
        Error::check_parameter(
            "the number of rows",
            "below 2^32",
            rows as f64,
            u32::try_from(rows).is_ok(),
        )?;
        let forest = start.unwrap_or_else(|| Forest {
            origin: targets.origin().to_vec(),
            ..Forest::constant(binned.bins.clone(), targets.constant())
        });
        let train = Scored::new(&forest, binned, targets)?;
        let abreast = 1 + u64::from(rows >= ABREAST_ROWS && params.rate <= ABREAST_RATE);
        let generators = (0..abreast)
            .map(|at| {
                let mut rng = ChaCha8Rng::seed_from_u64(params.seed);
                rng.set_stream(forest.n_trees() as u64 + at);
                rng
            })
            .collect();
        let (slopes, curvatures) = targets.derivatives(&train.scores);
        Ok(Self {
            params: params.clone(),
            held: held
                .map(|held| Scored::new(&forest, held.0, held.1))
                .transpose()?,
            slopes,
            curvatures,
            leaves: vec![0; rows],
            searches: match targets.n_scores() {
                1 => Searches::One(Seekers::new(generators)),
                _ => Searches::Several(Seekers::new(generators)),
            },
            found: Vec::new(),
            train,
            forest,
        })
    }

    /// Starts again from another model's scores of the training and the held-out rows. The forest is then to be added to that model.
    pub fn upon(mut self, train: Vec<f32>, held: Vec<f32>) -> Result<Self> {
        self.forest = Forest::constant(self.forest.bins.clone(), vec![0.0; self.forest.n_scores()]);
        for (rows, scores) in [Some(&mut self.train), self.held.as_mut()]
            .into_iter()
            .flatten()
            .zip([train, held])
        {
            check_size("number of scores", rows.scores.len(), scores.len())?;
            rows.scores = scores;
        }
        (self.slopes, self.curvatures) = self.train.targets.derivatives(&self.train.scores);
        Ok(self)
    }

    /// Changes the share of each further tree's Newton step that is taken.
    pub fn set_rate(&mut self, rate: f64) -> Result<()> {
        self.params.rate = rate;
        self.params.validate()
    }

    /// The forest so far.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// The forest, without the rest.
    pub fn into_forest(self) -> Forest {
        self.forest
    }

    /// The scores of the training rows, row after row, less the origin of their targets.
    pub fn scores(&self) -> &[f32] {
        &self.train.scores
    }

    /// The same of the held-out rows.
    pub fn held_scores(&self) -> &[f32] {
        self.held.as_ref().map_or(&[], |held| &held.scores)
    }

    /// The total loss of the held-out rows.
    pub fn held_loss(&self) -> f64 {
        self.held
            .as_ref()
            .map_or(0.0, |held| held.targets.total_loss(&held.scores))
    }

    /// Adds `trees` trees.
    pub fn grow(&mut self, trees: usize, observer: &dyn Observer) -> Result<()> {
        (0..trees).try_for_each(|done| {
            Error::check_progress(observer, "growing rules", done, trees)?;
            self.step()
        })
    }

    fn step(&mut self) -> Result<()> {
        let round = Round {
            params: &self.params,
            binned: self.train.binned,
            slopes: &self.slopes,
            curvatures: &self.curvatures,
            width: self.forest.n_scores(),
            band: self.train.band(),
        };
        let (given, turn) = (&self.params.given, self.forest.n_trees() as u32);
        if let Some(at) = (mix(turn ^ self.params.seed as u32) as usize).checked_rem(given.len()) {
            self.found = vec![given[at].iter().map(|&test| (test, 0.0)).collect()];
        } else if self.found.is_empty() {
            self.found = match &mut self.searches {
                Searches::One(seekers) => round.search(seekers),
                Searches::Several(seekers) => round.search(seekers),
            }?;
        }
        let found = self.found.pop().unwrap_or_default();
        for &(test, gain) in &found {
            self.forest.gains[test.input as usize] += f64::from(gain);
        }
        let tests: Vec<Test> = found.into_iter().map(|found| found.0).collect();
        let longest = match self.train.targets.loss() {
            Loss::Squared => f64::MAX,
            _ => LONGEST_STEP,
        };
        let weights = round.weights(&tests, longest, &mut self.leaves);
        self.add(Tree::new(tests, &weights));
        Ok(())
    }

    /// Adds `tree` to the forest and to all scores. The leaves of the training rows are known.
    fn add(&mut self, tree: Tree) {
        let (width, band, targets) = (
            self.forest.n_scores(),
            self.train.band(),
            self.train.targets,
        );
        let bands = [
            &mut self.train.scores,
            &mut self.slopes,
            &mut self.curvatures,
        ];
        let [scores, slopes, curvatures] = bands.map(|all| all.chunks_mut(band * width));
        let bands = scores
            .zip(slopes.zip(curvatures))
            .zip(self.leaves.chunks(band));
        let to_train = || {
            bands
                .enumerate()
                .par_each(|(at, ((scores, (slopes, curvatures)), leaves))| {
                    tree.add(leaves, width, scores);
                    targets.derive(at * band, scores, Derivatives { slopes, curvatures });
                });
        };
        let to_held = || {
            let Some(held) = &mut self.held else { return };
            let band = held.band();
            held.scores
                .chunks_mut(band * width)
                .enumerate()
                .par_each(|(at, scores)| {
                    for (tile, scores) in (at * band / TILE..).zip(scores.chunks_mut(TILE * width))
                    {
                        tree.add(&leaves(&tree.tests, held.binned.tile(tile)), width, scores);
                    }
                });
        };
        parallel::join(to_train, to_held);
        self.forest.trees.push(tree);
    }
}

impl ForestParams {
    /// Grows the trees on `x`, in which NaN is missing.
    pub fn fit(
        &self,
        x: impl AsMatrix,
        targets: &Targets,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let x = x.as_matrix()?;
        let x = x.view();
        let binned = Binned::new(&Bins::fit(x, 255), &[], x)?;
        Ok(self.grow((&binned, targets), observer)?.into_forest())
    }

    /// Grows the trees on the `train` rows until the loss of the `held` ones stops falling, and keeps those up to its least.
    pub fn fit_early_stopping(
        &self,
        train: (impl AsMatrix, &Targets),
        held: (impl AsMatrix, &Targets),
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let x = train.0.as_matrix()?;
        let x = x.view();
        let binned = Binned::new(&Bins::fit(x, 255), &[], x)?;
        let held_binned = binned.like(held.0.as_matrix()?.view())?;
        if held.1.total_weight() == 0.0 {
            return Err(Error::NoRows);
        }
        let is_alike = held.1.loss() == train.1.loss();
        Error::check_parameter(
            "the number of losses among the training and the held-out targets",
            "1",
            2.0,
            is_alike,
        )?;
        let mut growth = Growth::new(self, None, (&binned, train.1), Some((&held_binned, held.1)))?;
        let (mut best, mut grown) = (EarlyStopping::new(growth.held_loss()), 0);
        while grown < self.trees.min(best.limit(self.rate)) {
            Error::check_progress(observer, "growing rules", grown, self.trees)?;
            growth.step()?;
            grown += 1;
            best.record(grown, growth.held_loss());
        }
        Ok(growth.into_forest().truncated(best.trees))
    }

    /// Grows the trees on rows that are binned already.
    pub fn grow<'a>(
        &self,
        rows: (&'a Binned, &'a Targets),
        observer: &dyn Observer,
    ) -> Result<Growth<'a>> {
        let mut growth = Growth::new(self, None, rows, None)?;
        growth.grow(self.trees, observer).map(|()| growth)
    }
}
