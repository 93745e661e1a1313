use std::path::PathBuf;

use ferrelm::{
    Data, Model, OutputFile, datasets,
    table::{CsvWriter, Frame, ReadOptions, Table},
};

use crate::files;
use crate::{
    failure::{Failure, Result},
    progress::Bar,
    report::{self, plots},
};

/// Train, score and plot on embedded handwritten digits
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ferrelm demo
  ferrelm demo --out /tmp/demo")]
pub(crate) struct Args {
    /// The folder for the tables, the model, the plots and the report
    #[arg(long, value_name = "DIR", default_value = "ferrelm-demo")]
    out: PathBuf,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        std::fs::create_dir_all(&self.out)
            .map_err(|error| Failure::io(&self.out.display().to_string(), &error))?;
        let digits = Table::open(&datasets::digits(), &ReadOptions::new())?.to_frame()?;
        self.classify(&digits)?;
        crate::svd::demo(&self.out.join("digit-halves.svg"))
    }

    fn classify(&self, digits: &Frame) -> Result {
        let [train, test, model_file, plot, page] = [
            "digits-train.csv",
            "digits-test.csv",
            "digits.model",
            "digits.svg",
            "digits.html",
        ]
        .map(|name| self.out.join(name));
        for (path, held_out) in [(&train, false), (&test, true)] {
            OutputFile::write(
                path,
                to_csv(
                    &digits
                        .select_rows((0..digits.n_rows()).filter(|row| (row % 5 == 0) == held_out)),
                )?,
            )?;
        }
        files::print(
            "Handwritten digits of 8 x 8 pixels (Alpaydin and Kaynak, UCI). Every fifth row is held out.\n",
        )?;
        files::print(format_args!(
            "$ ferrelm fit {} -o {}",
            train.display(),
            model_file.display()
        ))?;
        let fit = Model::params().fit(Data::from(&*train).observer(Bar))?;
        let model = fit.model();
        model.save(&model_file)?;
        files::print(report::model::text(
            model,
            [[
                "time".into(),
                format!("{:.2} s", fit.time_training().as_secs_f64()),
            ]],
        ))?;

        files::print(format_args!(
            "\n$ ferrelm eval {} {}",
            model_file.display(),
            test.display()
        ))?;
        let scored = model.report(&*test)?;
        let evaluation = scored
            .evaluation()
            .ok_or(Failure::data("the demo's rows have no target"))?;
        OutputFile::write(&page, scored.html())?;
        files::print(report::scores::text(evaluation))?;
        let panels = plots::of_scores(evaluation.metrics())
            .into_iter()
            .chain(plots::of_model(model));
        OutputFile::write(
            &plot,
            plots::svg("Handwritten digits, on held-out rows", panels),
        )?;
        files::print(format_args!(
            "\nThe plot is in {}, and the report in {}",
            plot.display(),
            page.display()
        ))?;
        report::model::check_converged(model)
    }
}

fn to_csv(frame: &Frame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut csv = CsvWriter::new(&mut bytes);
    frame
        .header()
        .names()
        .iter()
        .try_for_each(|name| csv.text(name))?;
    csv.end_row()?;
    for row in 0..frame.n_rows() {
        (0..frame.n_cols()).try_for_each(|col| csv.text(&frame.text(row, col)))?;
        csv.end_row()?;
    }
    csv.flush()?;
    drop(csv);
    Ok(bytes)
}
