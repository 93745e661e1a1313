//! Targets that are known in different rows. Those that are known in the same rows share an ensemble.

use std::hash::{DefaultHasher, Hasher};
use std::ops::ControlFlow;

use linalg_core::Matrix;
use records::RecordSource;

use crate::{Caution, Fences, HeldOut, Member, Predictor, Result};

/// The positions of the targets of each ensemble. It may be empty if there is one.
pub(super) fn sets(source: &mut dyn RecordSource) -> Result<Vec<Vec<usize>>> {
    let (mut gaps, mut row) = (vec![DefaultHasher::new(); source.n_outputs()], 0);
    if gaps.len() < 2 {
        return Ok(Vec::new());
    }
    let pass = source.read(&mut |records| {
        for targets in records.targets.iter_rows() {
            let missing = gaps.iter_mut().zip(targets).filter(|it| it.1.is_nan());
            missing.for_each(|(gaps, _)| gaps.write_usize(row));
            row += 1;
        }
        ControlFlow::Continue(())
    });
    pass.map_err(linalg_core::Error::Source)?;
    let mut sets = Vec::<Vec<usize>>::new();
    for (target, own) in gaps.iter().enumerate() {
        match sets
            .iter_mut()
            .find(|set| gaps[set[0]].finish() == own.finish())
        {
            Some(set) => set.push(target),
            None => sets.push(vec![target]),
        }
    }
    Ok(sets)
}

/// One predictor of those of the `sets`. Each counts by the number of its targets.
pub(super) fn joined(parts: Vec<Predictor>, sets: &[Vec<usize>]) -> Result<Predictor> {
    let n_outputs: usize = sets.iter().map(Vec::len).sum();
    let mut whole = Predictor {
        ensembles: Vec::new(),
        members: Vec::new(),
        importances: vec![0.0; parts[0].n_inputs()],
        cautions: Vec::new(),
        held_out: held_out(&parts, sets, n_outputs)?,
        fences: Fences::joined(parts.iter().map(|part| &part.fences).zip(sets), n_outputs),
        // The settings that are reported are those of the first NCELM.
        ..(parts.iter().find(|part| part.network().is_some()))
            .unwrap_or(&parts[0])
            .clone()
    };
    (whole.choices.rules, whole.choices.smooth_share) = (0, 0.0);
    for (mut part, set) in parts.into_iter().zip(sets) {
        let weight = set.len() as f64 / n_outputs as f64;
        whole.choices.rules += part.choices.rules;
        whole.choices.smooth_share += weight * part.choices.smooth_share;
        linalg_core::axpy(weight, &part.importances, &mut whole.importances);
        for member in part.members {
            whole.members.push(Member {
                share: weight * member.share,
                targets: set.clone(),
                ..member
            });
        }
        for mut caution in part.cautions {
            if let Caution::Slips(slips) = &mut caution {
                slips.target = set[slips.target];
            }
            if !(matches!(caution, Caution::Incomplete(_)) || whole.cautions.contains(&caution)) {
                whole.cautions.push(caution);
            }
        }
        part.ensembles[0].outputs.clone_from(set);
        whole.ensembles.append(&mut part.ensembles);
    }
    Ok(whole)
}

/// The rows that each part held out, in which the other targets are not known.
fn held_out(parts: &[Predictor], sets: &[Vec<usize>], n_outputs: usize) -> Result<Option<HeldOut>> {
    let Some(all) = parts
        .iter()
        .map(Predictor::held_out)
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let stacked = |of: fn(&HeldOut) -> Option<&Matrix>| -> Result<Matrix> {
        let mut rows = Matrix::zeros(0, n_outputs);
        for (held, set) in all.iter().zip(sets) {
            let cell = |i, j| Some(of(held)?[(i, set.binary_search(&j).ok()?)]);
            let wide = Matrix::from_fn(held.weights.len(), n_outputs, |i, j| {
                cell(i, j).unwrap_or(f64::NAN)
            });
            rows.append_rows(wide.view())?;
        }
        Ok(rows)
    };
    Ok(Some(HeldOut {
        predictions: stacked(|held| Some(&held.predictions))?,
        targets: stacked(|held| Some(&held.targets))?,
        weights: all.iter().flat_map(|held| &held.weights).copied().collect(),
        exposures: all
            .iter()
            .flat_map(|held| &held.exposures)
            .copied()
            .collect(),
        bounds: Some((
            stacked(|held| Some(&held.bounds.as_ref()?.0))?,
            stacked(|held| Some(&held.bounds.as_ref()?.1))?,
        )),
        rows: Vec::new(),
    }))
}
