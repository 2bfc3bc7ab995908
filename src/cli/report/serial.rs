//! Computes a stage's serial share: the fraction of its time in which at most one task ran.

use std::ops::Range;

pub(super) fn seconds(stretch: Range<f64>, tasks: impl Iterator<Item = Range<f64>>) -> f64 {
    let clamp = |time: f64| time.clamp(stretch.start, stretch.end);
    let mut changes: Vec<_> =
        tasks.flat_map(|task| [(clamp(task.start), 1), (clamp(task.end), -1)]).collect();
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut parallel_seconds, mut since, mut running) = (0.0, stretch.start, 0);
    for (time, change) in changes {
        if running > 1 {
            parallel_seconds += time - since;
        }
        (since, running) = (time, running + change);
    }
    (stretch.end - stretch.start - parallel_seconds).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_is_serial_unless_tasks_overlap() {
        let tasks = [1.0..5.0, 3.0..8.0, 4.0..6.0, 8.0..9.0];
        assert_eq!(seconds(0.0..10.0, tasks.iter().cloned()), 7.0);
        assert_eq!(seconds(4.0..7.0, tasks.iter().cloned()), 1.0);
        assert_eq!(seconds(0.0..2.0, std::iter::empty()), 2.0);
    }
}
