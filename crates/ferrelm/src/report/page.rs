//! The page as HTML. All markup is written here, and everything that is passed in is plain text.

use std::fmt::Write;

use ferrelm_plot::{Figure, Panel, isolated};

/// Names and cells lose their middle past twice this many characters.
const END_CHARACTERS: usize = 120;

/// `text` as it must be written to stay text. Characters that do not show, or that reorder others, are spelled out.
fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => out.extend(c.escape_default()),
            _ if c.is_control() => out.extend(c.escape_default()),
            _ => out.push(c),
        }
    }
    isolated(&out, "<bdi>", "</bdi>")
}

/// A name or a cell, short enough for a table.
pub(super) fn clipped(text: &str) -> String {
    let starts = || text.char_indices().map(|it| it.0);
    match (
        starts().nth(END_CHARACTERS),
        starts().nth_back(END_CHARACTERS),
    ) {
        (Some(head), Some(tail)) if head < tail => format!("{}…{}", &text[..head], &text[tail..]),
        _ => text.into(),
    }
}

pub(super) enum Cell {
    Text(String),
    Number(String),
    /// Sentences, in a last column.
    Prose(String),
    /// Of this share of the full length.
    Bar(f64),
    /// A number, shaded by this share; and whether it is good news.
    Shaded(String, f64, bool),
    /// Pairs of shares, as a small histogram.
    Shares(Vec<[f64; 2]>),
}

impl Cell {
    pub(super) fn name(text: &str) -> Self {
        Self::Text(clipped(text))
    }

    fn class(&self) -> &'static str {
        match self {
            Self::Text(_) | Self::Prose(_) => "text",
            Self::Number(_) => "number",
            Self::Bar(_) => "bar",
            Self::Shaded(..) => "count",
            Self::Shares(_) => "shares",
        }
    }

    fn html(&self) -> String {
        let percent = |share: f64| {
            if share.is_finite() {
                (100.0 * share).clamp(0.0, 100.0)
            } else {
                0.0
            }
        };
        let (style, content) = match self {
            Self::Text(text) | Self::Number(text) | Self::Prose(text) => {
                (String::new(), escaped(text))
            }
            Self::Bar(share) => (
                String::new(),
                format!("<i style=\"width:{:.1}%\"></i>", percent(*share)),
            ),
            Self::Shaded(count, share, is_right) => {
                let (colour, opacity) = (
                    if *is_right { "0,114,178" } else { "213,94,0" },
                    0.55 * percent(share.sqrt()),
                );
                (
                    format!(" style=\"background:rgba({colour},{opacity:.0}%)\""),
                    escaped(count),
                )
            }
            Self::Shares(pairs) => {
                let largest = pairs.iter().flatten().copied().fold(0.0, f64::max);
                let bar = |share: &f64| {
                    format!("<i style=\"height:{:.0}%\"></i>", percent(share / largest))
                };
                (
                    String::new(),
                    format!(
                        "<span>{}</span>",
                        String::from_iter(pairs.iter().flatten().map(bar))
                    ),
                )
            }
        };
        format!("<td class=\"{}\"{style}>{content}</td>", self.class())
    }
}

pub(super) enum Drawing {
    Panel(Box<Panel>),
    /// With its header.
    Table(Vec<String>, Vec<Vec<Cell>>),
}

/// The title is not part of the drawing, so that a long one can wrap.
pub(super) struct Chart {
    pub title: String,
    pub drawing: Drawing,
    /// How to read it.
    pub caption: String,
}

impl Chart {
    pub(super) fn new(title: impl Into<String>, panel: Panel, caption: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            drawing: Drawing::Panel(panel.into()),
            caption: caption.into(),
        }
    }
}

fn table(header: &[impl AsRef<str>], rows: &[Vec<Cell>]) -> String {
    let Some(first) = rows.first() else {
        return String::new();
    };
    let heading = |(name, cell): (&str, &Cell)| {
        format!(
            "<th class=\"{}\">{}</th>",
            cell.class(),
            escaped(&clipped(name))
        )
    };
    let line = |row: &Vec<Cell>| {
        format!(
            "<tr>{}</tr>\n",
            String::from_iter(row.iter().map(Cell::html))
        )
    };
    let layout = match first[..] {
        [.., Cell::Prose(_)] => format!(" class=\"prose\" style=\"--span:{}\"", first.len() - 1),
        _ if first.len() > 10 => " class=\"dense\"".into(),
        _ => String::new(),
    };
    format!(
        "<div class=\"scroll\"><table{layout}><tr>{}</tr>\n{}</table></div>",
        String::from_iter(header.iter().map(AsRef::as_ref).zip(first).map(heading)),
        String::from_iter(rows.iter().map(line))
    )
}

#[derive(Default)]
pub(super) struct Page {
    top: String,
    sections: Vec<(&'static str, String)>,
}

impl Page {
    fn add(&mut self, html: std::fmt::Arguments<'_>) {
        let last = self
            .sections
            .last_mut()
            .map_or(&mut self.top, |section| &mut section.1);
        // Writing to a string cannot fail.
        let _ = writeln!(last, "{html}");
    }

    pub(super) fn section(&mut self, title: &'static str) {
        self.sections.push((title, String::new()));
    }

    pub(super) fn heading(&mut self, text: &str) {
        self.add(format_args!("<h3>{}</h3>", escaped(text)));
    }

    pub(super) fn paragraph(&mut self, text: &str) {
        self.add(format_args!("<p>{}</p>", escaped(text)));
    }

    /// The first thing to read.
    pub(super) fn lead(&mut self, text: &str) {
        self.add(format_args!("<p class=\"lead\">{}</p>", escaped(text)));
    }

    /// Small print.
    pub(super) fn aside(&mut self, text: &str) {
        self.add(format_args!("<p class=\"aside\">{}</p>", escaped(text)));
    }

    pub(super) fn warning(&mut self, text: &str) {
        self.add(format_args!("<p class=\"warning\">{}</p>", escaped(text)));
    }

    pub(super) fn list(&mut self, items: &[impl ToString]) {
        let items = items
            .iter()
            .map(|item| format!("<li>{}</li>", escaped(&item.to_string())));
        self.add(format_args!("<ul>{}</ul>", String::from_iter(items)));
    }

    pub(super) fn table(
        &mut self,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) {
        self.add(format_args!("{}", table(header, &Vec::from_iter(rows))));
    }

    pub(super) fn charts(&mut self, charts: impl IntoIterator<Item = Chart>) {
        let figure = |chart: Chart| {
            let drawing = match chart.drawing {
                Drawing::Panel(panel) => {
                    Figure::new("").panel(*panel).panel_size(370, 280).to_svg()
                }
                Drawing::Table(header, rows) => table(&header, &rows),
            };
            let [title, caption] = [chart.title, chart.caption].map(|it| escaped(&it));
            format!(
                "<figure><h4>{title}</h4>{drawing}<figcaption>{caption}</figcaption></figure>\n"
            )
        };
        self.add(format_args!(
            "<div class=\"charts\">{}</div>",
            String::from_iter(charts.into_iter().map(figure))
        ));
    }

    /// The whole document. Its policy lets it load nothing and run nothing.
    pub(super) fn finish(self, title: &str) -> String {
        let name = escaped(title).replace("<bdi>", "").replace("</bdi>", "");
        let (title, top, style) = (escaped(title), &self.top, include_str!("page.css"));
        let (mut links, mut sections) = (String::new(), String::new());
        for (k, (name, content)) in self.sections.iter().enumerate() {
            links += &format!("<a href=\"#s{k}\">{name}</a>");
            sections += &format!("<section id=\"s{k}\"><h2>{name}</h2>\n{content}</section>\n");
        }
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n\
             <title>{name}</title>\n<style>\n{style}</style></head>\n\
             <body><main><h1>{title}</h1>\n{top}<nav>{links}</nav>\n{sections}</main></body></html>\n"
        )
    }
}
