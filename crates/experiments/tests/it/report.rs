use experiments::{Experiment, Findings, Report, Table, Verdict};
use ferrelm_plot::{Figure, Panel};

#[test]
fn a_verdict_follows_from_its_checks() {
    let verdicts = [&[true, true][..], &[true, false], &[false], &[]]
        .map(|checks| Verdict::of(checks.iter().copied()));
    assert_eq!(
        verdicts,
        [
            Verdict::Holds,
            Verdict::Partly,
            Verdict::Fails,
            Verdict::Fails
        ]
    );
}

#[test]
fn the_page_holds_everything_and_text_stays_text() {
    let (mut findings, mut table) = (Findings::default(), Table::new(["<i>", "b"]));
    table.row(["1,5", "<i>"]);
    findings.note("<i>");
    findings.table("t", "<i>", table);
    findings.figure(
        "f",
        "<i>",
        Figure::new("<i>").panel(Panel::bars("", [("a", 2.0)])),
    );
    findings.claim("<i>", [false], "<i>");
    let folder = tempfile::tempdir().unwrap();
    let mut report = Report::create(folder.path().join("new")).unwrap();
    report
        .add(
            &Experiment {
                name: "e",
                title: "<i>",
                run: |_| Ok(Findings::default()),
            },
            &findings,
        )
        .unwrap();
    report.finish().unwrap();
    let read = |file: &str| std::fs::read_to_string(folder.path().join("new").join(file)).unwrap();
    let page = read("report.html");
    assert!(page.contains(&read("e-f.svg")) && page.contains(">fails<") && !page.contains("<i>"));
    assert_eq!(read("e-t.csv"), "<i>,b\n\"1,5\",<i>\n");
    assert!(read("e-f.csv").contains("a,2.0"));
}
