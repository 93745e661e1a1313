//! Where dated rows lie in time, so that a month which is absent, or a summer between two winters, keeps its place.

use ferrelm_table::{DateOrder, days_since_1970};

const MONTH: f64 = 365.25 / 12.0;
/// A step is the usual one if it is within this share of it, as the lengths of months are.
const SLACK: f64 = 0.15;

/// The even steps in which some times advance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calendar {
    /// In days.
    step: f64,
    start: f64,
    /// For daily rows, which days of the week from `start` count. A weekend is no gap.
    weekdays: Option<[bool; 7]>,
}

impl Calendar {
    /// `None` unless the times rise, and at least half of the steps are alike.
    pub(super) fn of(days: &[f64]) -> Option<Self> {
        let mut steps = Vec::from_iter(days.windows(2).map(|pair| pair[1] - pair[0]));
        linalg_core::sort(&mut steps);
        let usual = *steps.get(steps.len().checked_sub(1)? / 2)?;
        let alike = Vec::from_iter(
            steps
                .iter()
                .copied()
                .filter(|step| (step / usual - 1.0).abs() < SLACK),
        );
        if !steps.iter().all(|&step| step > 0.0) || 2 * alike.len() < steps.len() {
            return None;
        }
        let is_monthly = (29.0..=31.0).contains(&usual) && alike.iter().any(|&step| step != 30.0);
        let mut calendar = Self {
            step: if is_monthly {
                MONTH
            } else {
                linalg_core::mean(&alike)
            },
            start: days[0],
            weekdays: None,
        };
        if (usual - 1.0).abs() < SLACK {
            let mut seen = [false; 7];
            days.iter()
                .for_each(|day| seen[(day - days[0]).round() as usize % 7] = true);
            calendar.weekdays = Some(seen)
                .filter(|seen| seen.iter().filter(|&&it| it).count() >= 5 && days.len() >= 10);
        }
        Some(calendar)
    }

    /// The steps from one time to a later one, which are at least 1.
    pub(super) fn steps(&self, from: f64, to: f64) -> usize {
        let counted = |day: f64, seen: [bool; 7]| {
            let day = (day - self.start).round() as usize;
            let count = |days: &[bool]| days.iter().filter(|&&it| it).count();
            day / 7 * count(&seen) + count(&seen[..day % 7])
        };
        let steps = match self.weekdays {
            Some(seen) => counted(to, seen).saturating_sub(counted(from, seen)),
            None => ((to - from) / self.step).round() as usize,
        };
        steps.clamp(1, u32::MAX as usize)
    }
}

/// Each row's position in time, or nothing if the rows follow one another or their times do not tell.
///
/// Where whole cycles of `period` rows lie between the gaps, as five winter months do, the user's cycle leaves
/// the gaps out. They are then rounded to whole cycles, and a single step, such as 29 February, to none.
pub(super) fn positions(days: &[f64], period: Option<usize>) -> Vec<usize> {
    let Some(calendar) = Calendar::of(days) else {
        return Vec::new();
    };
    let mut absent = Vec::from_iter(
        days.windows(2)
            .map(|pair| calendar.steps(pair[0], pair[1]) - 1),
    );
    let gaps = Vec::from_iter((0..absent.len()).filter(|&row| absent[row] > 0));
    if let Some(period) = period.filter(|&period| {
        period > 0
            && gaps.len() > 1
            && gaps
                .windows(2)
                .all(|pair| (pair[1] - pair[0]) % period == 0)
    }) {
        absent.iter_mut().for_each(|steps| {
            *steps = if *steps > 1 {
                steps.next_multiple_of(period)
            } else {
                0
            }
        });
    }
    if absent.iter().all(|&steps| steps == 0) {
        return Vec::new();
    }
    let later = absent.iter().scan(0, |position, absent| {
        *position += 1 + absent;
        Some(*position)
    });
    std::iter::once(0).chain(later).collect()
}

/// The days of a date, or of a year such as `1998`.
pub(super) fn days_of(label: &str, order: DateOrder) -> Option<f64> {
    let year = label
        .parse::<u16>()
        .ok()
        .filter(|year| (1000..3000).contains(year));
    year.map(|year| 12.0 * MONTH * f64::from(year))
        .or_else(|| days_since_1970(label, order))
}

/// The days of labels that are all dates, in the order that runs forwards and leaves the fewest gaps.
pub(super) fn dated<'a>(
    labels: impl Iterator<Item = &'a String> + Clone,
    given: Option<DateOrder>,
) -> Option<(DateOrder, Vec<f64>)> {
    let orders = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd].into_iter();
    let readings = orders
        .filter(|&order| given.is_none_or(|given| given == order))
        .filter_map(|order| {
            Some((
                order,
                labels
                    .clone()
                    .map(|label| days_of(label, order))
                    .collect::<Option<Vec<_>>>()?,
            ))
        });
    readings.min_by_key(|(_, days)| {
        (
            n_falls(days),
            Calendar::of(days).is_none(),
            positions(days, None).last().copied(),
        )
    })
}

fn n_falls(days: &[f64]) -> usize {
    days.windows(2).filter(|pair| pair[1] < pair[0]).count()
}

/// Refuses rows that are shuffled, or newest first: a lag would run the wrong way.
pub(super) fn check_forwards(days: &[f64]) -> crate::Result<()> {
    match 3 * n_falls(days) > days.len() {
        true => Err(super::unsuitable(
            "the order of the rows matters here, and their dates do not run from the oldest to the newest",
            "sort the rows by their dates",
        )),
        false => Ok(()),
    }
}
