//! Figures are read back with an XML parser.

use ferrelm_plot::{Figure, Panel, Series};

fn texts(figure: &Figure) -> Vec<String> {
    let svg = figure.to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts
        .map(|node| node.text().unwrap().trim().to_owned())
        .collect()
}

/// The points of each line in the first colour.
fn lines(panel: Panel) -> Vec<Vec<(f64, f64)>> {
    let svg = Figure::new("").panel(panel).to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let point = |pair: &str| {
        pair.split_once(',')
            .map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()))
            .unwrap()
    };
    let blue = document
        .descendants()
        .filter(|node| node.attribute("stroke") == Some("#0072B2"));
    blue.map(|node| {
        node.attribute("points")
            .unwrap()
            .split_whitespace()
            .map(point)
            .collect()
    })
    .collect()
}

#[test]
fn users_text_stays_text() {
    let name = "<b>&\u{1}\n";
    let figure = Figure::new(name)
        .panel(
            Panel::new(name)
                .axes(name, name)
                .series(Series::line(name, [(0.0, 1.0)])),
        )
        .panel(Panel::bars("", [(name, 1.0)]))
        .panel(Panel::heat_map("", [name], [name], [1.0]));
    assert_eq!(
        texts(&figure)
            .iter()
            .filter(|text| *text == "<b>&\u{fffd}")
            .count(),
        8
    );
}

#[test]
fn a_log_axis_makes_a_geometric_series_straight() {
    let panel = Panel::new("")
        .log_y()
        .series(Series::line("", [(0.0, 1.0), (1.0, 1e-3), (2.0, 1e-6)]));
    assert!(texts(&Figure::new("").panel(panel.clone())).contains(&"10⁻⁶".to_owned()));
    let line = &lines(panel)[0];
    assert!(line[0].1 < line[1].1 && (line[0].1 + line[2].1 - 2.0 * line[1].1).abs() <= 2.0);
}

#[test]
fn a_line_breaks_at_a_gap_and_at_the_frame() {
    let through = |middle| {
        Panel::new("").y_range(0.0, 2.0).series(Series::line(
            "",
            (0..5).map(|i| (f64::from(i), if i == 2 { middle } else { 1.0 })),
        ))
    };
    assert_eq!(lines(through(1.5)).len(), 1);
    assert_eq!(lines(through(f64::NAN)).len(), 2);
    let cut = lines(through(1e9));
    assert!(cut.len() == 2 && cut.concat().iter().all(|point| point.1 > 0.0));
}

#[test]
fn degenerate_data_still_give_a_valid_figure() {
    let odd = [
        0.0,
        -1.0,
        1.0,
        1.0 + 1e-15,
        1.0 + 1e-11,
        5e-324,
        1e-310,
        f64::MAX,
        f64::MIN,
        f64::NAN,
        f64::INFINITY,
    ];
    for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
        let chart = Panel::new("")
            .series(
                Series::line("s", [(a, b), (b, a)])
                    .band([(a, b), (b, a)])
                    .style(1, 1),
            )
            .h_line(a, "r");
        let figure = Figure::new("t")
            .panel(chart.clone().log_x().log_y())
            .panel(chart.clone().x_range(a, b).y_range(b, a))
            .panel(chart)
            .panel(Panel::bars("", [("a", a), ("b", b)]))
            .panel(Panel::heat_map("", ["r"], ["a", "b", "c"], [a, b]));
        assert!(texts(&figure).len() < 120, "{a}, {b}");
    }
    let none: [&str; 0] = [];
    let empty = Figure::new("t")
        .columns(0)
        .panel(Panel::new(""))
        .panel(Panel::bars("", none.map(|name| (name, 0.0))));
    assert_eq!(
        texts(&empty.panel(Panel::heat_map("", none, none, [1.0])))[0],
        "t"
    );
    assert_eq!(texts(&Figure::new("t")), ["t"]);
}

#[test]
fn the_csv_holds_every_number_and_no_formula() {
    let figure = Figure::new("")
        .panel(
            Panel::new("a,b")
                .series(Series::line("=s", [(1.0, 0.1)]).band([(0.0, 1e-20)]))
                .h_line(2.0, "top"),
        )
        .panel(Panel::heat_map("h", ["-1"], ["p", "q"], [3.0, f64::NAN]));
    let expected = "panel,series,x,y,low,high\n\"a,b\",'=s,1.0,0.1,0.0,1e-20\n\"a,b\",top,,2.0,,\nh,-1,p,3.0,,\nh,-1,q,,,\n";
    assert_eq!(figure.to_csv(), expected);
}
