//! Groups and times govern every split.

use ferrelm::learn::{Effort, Params, Splitter};
use ferrelm::table::ColumnOptions;
use rand::RngExt;

use crate::support::{csv, rng, with};

#[test]
fn no_group_is_on_both_sides_and_no_later_row_trains() {
    for seed in 0..20 {
        let mut rng = rng(seed);
        let groups: Vec<u64> = (0..400).map(|_| rng.random_range(0..30)).collect();
        let times: Vec<f64> = (0..400)
            .map(|_| f64::from(rng.random_range(0..12)))
            .collect();
        for (groups, times) in [(&groups[..], &[][..]), (&[], &times[..]), (&groups, &times)] {
            let split = Splitter::new(groups, times, &[0; 400], seed)
                .folds(4)
                .unwrap();
            for (fold, held) in (0..4).flat_map(|fold| (0..400).map(move |row| (fold, row))) {
                for train in
                    (0..400).filter(|&train| split.scores(fold, held) && split.trains(fold, train))
                {
                    assert!(groups.is_empty() || groups[train] != groups[held]);
                    assert!(times.is_empty() || times[train] < times[held]);
                }
            }
            let times_scored = |row| (0..4).filter(|&fold| split.scores(fold, row)).count();
            assert!(
                (0..400).all(
                    |row| times_scored(row) == 1 || !times.is_empty() && times_scored(row) == 0
                )
            );
        }
    }
    let error = Splitter::new(&[1, 1, 2, 2], &[], &[0; 4], 0)
        .folds(3)
        .unwrap_err();
    assert!(error.to_string().contains("too few groups"), "{error}");
}

#[test]
fn a_fit_is_not_fooled_by_people_whom_it_can_recognise() {
    // The inputs only identify a person, whose target is noise.
    let mut rng = rng(1);
    let people: Vec<[f64; 3]> = (0..80).map(|_| rng.random()).collect();
    let row = |i: usize| {
        let [a, b, y] = people[i % 80];
        format!("p{},{a},{b},{}", i % 80, y + 0.01 * rng.random::<f64>())
    };
    let table = csv("person,a,b,y", &(0..640).map(row).collect::<Vec<_>>());
    let fast = Params::new().effort(Effort::Fast);
    for learner in [fast.clone(), fast.learners(2).neurons(100)] {
        let r2 = |columns| {
            with(learner.clone())
                .columns(columns)
                .fit(table.clone())
                .unwrap()
                .held_out()
                .unwrap()
                .score()
        };
        let (shuffled, grouped) = (
            r2(ColumnOptions::new().ignore(["person"])),
            r2(ColumnOptions::new().group("person")),
        );
        assert!(shuffled > 0.8 && grouped < 0.15, "{shuffled} and {grouped}");
    }
}

#[test]
fn reduced_inputs_are_found_inside_each_fold() {
    // A mode of 150 columns of noise fits the rows that it was found on.
    let mut rng = rng(2);
    let rows: Vec<String> = (0..100)
        .map(|_| {
            (0..151)
                .map(|_| rng.random::<f32>().to_string())
                .collect::<Vec<_>>()
                .join(",")
        })
        .collect();
    let header = (0..151)
        .map(|j| format!("c{j}"))
        .collect::<Vec<_>>()
        .join(",");
    let fit = with(Params::new().reduce(1).effort(Effort::Fast))
        .fit(csv(&header, &rows))
        .unwrap();
    assert!(fit.held_out().unwrap().score() < 0.15);
}
