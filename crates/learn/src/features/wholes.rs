//! Which features are cut into pieces, and how finely.

use records::{Field, Records};

use super::{Feature, Features};

/// The most features, and the most pieces that radial neurons read.
const MOST_WHOLES: usize = 400;
const RADIAL_PIECES: usize = 256;
/// The most useful numbers get so many ramps, and each further batch of them half as many.
const RAMPS: usize = 8;
const BATCH: usize = 12;
const SET_RAMPS: usize = 4;
/// More constructed numbers than this would crowd out the columns.
const CONSTRUCTED: usize = 6;

/// A feature that may be cut.
#[derive(Clone)]
pub(crate) struct Whole {
    pub feature: Feature,
    pub n_ramps: usize,
    pub is_radial: bool,
    /// Whether its line goes on past the training rows, by as much again as they span.
    pub goes_on: bool,
    /// The way that the scores must go along it, or 0.
    pub direction: i8,
}

/// The smooth features by their `gains`, the time, the best `constructed` numbers and the means of `sets`.
pub(super) fn list(
    features: &Features,
    constructed: &[Feature],
    sets: Vec<Feature>,
    gains: &[f64],
    records: &Records,
) -> Vec<Whole> {
    let gain = |feature: &Feature| match feature.value() {
        Some(at) => gains[at],
        None => linalg_core::mean(gains),
    };
    let mut ranked = Vec::from_iter(
        features
            .smooth
            .iter()
            .chain(constructed.iter().take(CONSTRUCTED)),
    );
    linalg_core::sort_by(&mut ranked, |it| -gain(it));
    ranked.truncate(MOST_WHOLES);

    let is_time = |at: usize| {
        records
            .values
            .view()
            .col(at)
            .eq(records.times.iter().copied())
    };
    let time = features
        .schema
        .places()
        .find_map(|(field, at)| match field {
            Field::Number { fill, .. } | Field::Date { fill, .. } if is_time(at) => {
                Some(Feature::plain(at, Some(fill)))
            }
            _ => None,
        });
    // Numbers that nearly cancel, as in a spectrum, must not be held at limits of their own. A date
    // levels off, unless folds in time can test its trend.
    let whole = |feature: Feature, n_ramps, is_radial| Whole {
        goes_on: time.as_ref() == Some(&feature)
            || matches!(feature, Feature::Value { at, .. } if !features.is_date(at)),
        direction: features.direction(&feature),
        feature,
        n_ramps,
        is_radial,
    };
    let (mut n_numbers, mut n_radial, mut wholes) = (0, 0, Vec::new());
    for &feature in &ranked {
        let is_number = usize::from(!feature.is_indicator());
        let n_ramps = is_number * RAMPS.unbounded_shr((n_numbers / BATCH) as u32);
        wholes.push(whole(feature.clone(), n_ramps, n_radial < RADIAL_PIECES));
        n_numbers += is_number;
        n_radial += 1 + if n_ramps > 1 { n_ramps } else { 0 };
    }
    // A date that gave the smooth neurons its season still has a trend.
    let trend = time.clone().filter(|time| !ranked.contains(&time));
    wholes.extend(trend.map(|time| whole(time, 0, false)));
    wholes.extend(sets.into_iter().map(|mean| whole(mean, SET_RAMPS, false)));
    wholes
}
