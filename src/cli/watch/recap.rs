//! The summary that a terminal shows once a job has succeeded.

use indicatif::{BinaryBytes, HumanCount};

use crate::cli::console::label;
use crate::cli::counter_log;
use crate::runtime::Summary;

/// `--json` and `--report` have them all.
const MOST_COUNTERS: usize = 10;

pub(super) fn text(summary: &Summary, output: &str, advice: Option<String>) -> String {
    let peak = summary.peak_memory_bytes.map(|bytes| format!(", peak memory {}", BinaryBytes(bytes)));
    let last = &summary.stages[summary.stages.len() - 1];
    let read = BinaryBytes(summary.input_bytes());
    let written = BinaryBytes(summary.parts.iter().map(|part| part.bytes).sum());
    let place = match &summary.parts[..] {
        [part] => format!("{}/{}", output.trim_end_matches('/'), part.name),
        parts => format!("{output} ({})", count(parts.len() as u64, "file")),
    };
    let workers = match last.job_id {
        Some(_) => "YARN".to_owned(),
        None => count(summary.threads as u64, "thread") + &peak.unwrap_or_default(),
    };
    let mut rows = vec![
        ("Read", format!("{}, {read}", count(summary.input_records(), "record"))),
        ("Wrote", format!("{}, {written}", count(last.output_records(), "record"))),
        ("Took", format!("{:.2} s on {workers}", summary.seconds)),
    ];
    let own: Vec<_> = summary.counters.iter().filter(|(group, ..)| counter_log::is_users(group)).collect();
    let counted = own.iter().map(|(group, name, total)| ("Counted", format!("{group}: {name} = {total}")));
    rows.extend(counted.take(MOST_COUNTERS));
    if own.len() > MOST_COUNTERS {
        rows.push(("", format!("and {} more, which --json shows", own.len() - MOST_COUNTERS)));
    }
    rows.extend(advice.map(|advice| ("Advice", advice)));
    rows.push(("Output", place));
    let line = |(head, text): &(&str, String)| {
        format!("{:>7}  {}", label(head).green(), text.replace(char::is_control, " "))
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}
