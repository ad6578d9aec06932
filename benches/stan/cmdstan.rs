//! Runs a compiled Stan model and reads its timing.

use std::path::PathBuf;
use std::process::Command;

use crate::Timing;

const EFFECTIVE_DRAW_COUNT: f64 = 4000.0;
const STAN_DRAW_COUNT: usize = 10_000;

pub struct StanRun {
    pub model_name: &'static str,
    pub data: serde_json::Value,
    pub initial_values: serde_json::Value,
    /// Stan's default is 0.8. On a few sparsely sampled subjects it diverges unless this is raised.
    pub target_acceptance: f64,
}

fn run_command(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

impl StanRun {
    pub fn time_fit(&self) -> Timing {
        let directory = PathBuf::from(
            std::env::var("STAN_DIRECTORY").expect("run this through make bench-stan"),
        );
        let [data, initial_values, draws, summary] =
            ["data.json", "init.json", "draws.csv", "summary.csv"].map(|name| directory.join(name));
        std::fs::write(&data, self.data.to_string()).unwrap();
        std::fs::write(&initial_values, self.initial_values.to_string()).unwrap();
        run_command(Command::new(directory.join(self.model_name)).args([
            "sample",
            &format!("num_samples={STAN_DRAW_COUNT}"),
            "adapt",
            &format!("delta={}", self.target_acceptance),
            "random",
            "seed=1",
            &format!("init={}", initial_values.display()),
            "data",
            &format!("file={}", data.display()),
            "output",
            &format!("file={}", draws.display()),
        ]));
        let _ = std::fs::remove_file(&summary);
        let stansummary = PathBuf::from(std::env::var("CMDSTAN").unwrap()).join("bin/stansummary");
        run_command(
            Command::new(stansummary)
                .arg("--csv_filename")
                .args([&summary, &draws]),
        );

        let output = std::fs::read_to_string(draws).unwrap();
        let read_seconds = |phase: &str| -> f64 {
            let (before, _) = output.rsplit_once(&format!(" seconds ({phase})")).unwrap();
            before.rsplit(' ').next().unwrap().parse().unwrap()
        };
        let mut reader = csv::ReaderBuilder::new()
            .comment(Some(b'#'))
            .flexible(true)
            .from_path(summary)
            .unwrap();
        let headers = reader.headers().unwrap().clone();
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        let read_cell = |row: &csv::StringRecord, heading: &str| -> f64 {
            row[headers.iter().position(|name| name == heading).unwrap()]
                .parse()
                .unwrap()
        };
        let reported = rows
            .iter()
            .filter(|row| !row[0].ends_with("__") && !row[0].starts_with("z_"));
        let sample_size = reported
            .map(|row| read_cell(row, "ESS_bulk").min(read_cell(row, "ESS_tail")))
            .fold(f64::INFINITY, f64::min);
        let medians = ["mu[1]", "omega[1]"]
            .map(|name| read_cell(rows.iter().find(|row| &row[0] == name).unwrap(), "50%"));
        println!(
            "  CmdStan: {:.2} s of warm-up, then {sample_size:.0} effective draws in {:.2} s",
            read_seconds("Warm-up"),
            read_seconds("Sampling")
        );
        Timing {
            seconds: read_seconds("Warm-up")
                + read_seconds("Sampling") * EFFECTIVE_DRAW_COUNT / sample_size,
            medians,
        }
    }
}
