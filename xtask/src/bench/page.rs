//! Tables that are printed as they grow, and then replace their old selves in a page of the docs.

use std::fs;

use experiments::Result;

#[derive(Default)]
pub(super) struct Section(String);

impl Section {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        println!("{}", line.as_ref());
        self.0 += line.as_ref();
        self.0.push('\n');
    }

    pub(super) fn header(&mut self, cells: &[&str]) {
        self.line(format!(
            "| {} |\n|{}",
            cells.join(" | "),
            "---|".repeat(cells.len())
        ));
    }

    pub(super) fn row(&mut self, cells: &[String]) {
        self.line(format!("| {} |", cells.join(" | ")));
    }

    /// Replaces what stands between the two comments that name `benchmark` in `page`.
    pub(super) fn publish(self, page: &str, benchmark: &str) -> Result<()> {
        let (path, mark) = (
            crate::root().join(page),
            format!("<!-- bench {benchmark} -->\n"),
        );
        let text = fs::read_to_string(&path)?;
        let [before, _, after] = text.split(&mark).collect::<Vec<_>>()[..] else {
            return Err(format!("{page} must have the line {} twice", mark.trim()).into());
        };
        Ok(fs::write(path, [before, &self.0, after].join(&mark))?)
    }
}
