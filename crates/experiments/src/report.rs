use std::fs;
use std::path::PathBuf;

use html_escape::encode_text as escape;

use crate::findings::Item;
use crate::{Experiment, Findings, Result, Table};

/// A folder of figures and data, and one HTML page that holds them all.
#[derive(Debug)]
pub struct Report {
    folder: PathBuf,
    verdicts: String,
    sections: String,
}

impl Report {
    /// Makes the folder if it is missing.
    pub fn create(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        Ok(Self {
            folder,
            verdicts: String::new(),
            sections: String::new(),
        })
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.join(file);
        fs::write(&path, contents).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(path)
    }

    /// Writes an experiment's figures and tables, and keeps its section for the page.
    pub fn add(&mut self, experiment: &Experiment, findings: &Findings) -> Result<()> {
        let (id, title) = (experiment.name, escape(experiment.title));
        self.verdicts +=
            &format!("<tr><th colspan=\"3\"><a href=\"#{id}\">{title}</a></th></tr>\n");
        for claim in findings.claims() {
            let (word, statement, evidence) = (
                claim.verdict.word(),
                escape(&claim.statement),
                escape(&claim.evidence),
            );
            self.verdicts += &format!(
                "<tr><td>{statement}</td><td class=\"{word}\">{word}</td><td>{evidence}</td></tr>\n"
            );
        }
        self.sections += &format!("<h2 id=\"{id}\">{title}</h2>\n");
        for item in &findings.items {
            let (name, caption, body, data) = match item {
                Item::Note(text) => {
                    self.sections += &format!("<p>{}</p>\n", escape(text));
                    continue;
                }
                Item::Figure {
                    name,
                    caption,
                    figure,
                } => {
                    let svg = figure.to_svg();
                    self.write(&format!("{id}-{name}.svg"), &svg)?;
                    (name, caption, svg, figure.to_csv().into_bytes())
                }
                Item::Table {
                    name,
                    caption,
                    table,
                } => (name, caption, table_html(table), table_csv(table)?),
            };
            let file = format!("{id}-{name}.csv");
            self.write(&file, data)?;
            self.sections += &format!(
                "<figure>{body}<figcaption>{} Data: <code>{}</code></figcaption></figure>\n",
                escape(caption),
                escape(&file)
            );
        }
        Ok(())
    }

    /// Writes `report.html`, and returns its path.
    pub fn finish(self) -> Result<PathBuf> {
        let page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>ferrelm: the papers, reproduced</title>\n<style>\n{}</style>\n\
             <h1>The papers, reproduced</h1>\n\
             <p>Each verdict is computed from the runs below. A claim holds if all its checks pass, \
             holds partly if some do, and fails if none does.</p>\n\
             <table>\n<tr><th>Claim</th><th>Verdict</th><th>Evidence</th></tr>\n{}</table>\n{}</html>\n",
            include_str!("report.css"),
            self.verdicts,
            self.sections
        );
        self.write("report.html", page)
    }
}

fn table_html(table: &Table) -> String {
    let row = |cells: &[String], tag: &str| {
        let cells: Vec<String> = cells
            .iter()
            .map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)))
            .collect();
        format!("<tr>{}</tr>\n", cells.concat())
    };
    let body: String = table.rows.iter().map(|cells| row(cells, "td")).collect();
    format!("<table>\n{}{body}</table>", row(&table.header, "th"))
}

fn table_csv(table: &Table) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    [&table.header]
        .into_iter()
        .chain(&table.rows)
        .try_for_each(|row| writer.write_record(row))?;
    Ok(writer.into_inner()?)
}
