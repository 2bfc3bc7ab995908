//! `mr sql` and the `sql` job.

mod against_sqlite;
mod command;
mod dialects;
mod everyday;
mod frames;
mod generator;
mod language;
mod large;
mod names;
mod operators;
mod plans;
mod refusals;
mod relations;
mod tables;
mod views;

use crate::workdir::{Run, Workdir};

const FLIGHTS: &str = "\
Month,Carrier,Origin,ArrDelay,Miles
1,AA,BOS,0,100.5
1,UA,SFO,20,200.25
2,AA,BOS,NA,100.5
1,AA,JFK,-5,300
2,\"NA\",SFO,0,50
2,ZZ,,20,NA
";
const CARRIERS: &str = "Code,Name\nAA,American\nUA,United\n\"NA\",North American\nDL,Delta\n";

/// A folder with `f.csv` and `c.csv`.
fn airline() -> Workdir {
    let dir = Workdir::new();
    dir.write("f.csv", FLIGHTS).write("c.csv", CARRIERS);
    dir
}

impl Workdir {
    #[track_caller]
    fn sql(&self, query: &str, options: &[&str]) -> Run {
        self.run(&[&["sql", query], options].concat())
    }

    /// The rows below the header, with `|` between them.
    #[track_caller]
    fn rows(&self, query: &str, options: &[&str]) -> String {
        self.sql(query, options).succeeds().stdout.lines().skip(1).collect::<Vec<_>>().join("|")
    }

    /// The number of jobs that `EXPLAIN` shows.
    #[track_caller]
    fn jobs_of(&self, query: &str) -> usize {
        let plan = self.sql(&format!("EXPLAIN {query}"), &[]).succeeds().stdout;
        plan.matches(",output format,").count()
    }
}
