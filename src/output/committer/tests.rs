//! The promises of a committer, on each kind of file system.

use super::*;
use crate::storage::{Fault, MemoryFs, Status};

fn begin(
    output: &Location,
    overwrite: bool,
    inputs: &[Status],
    config: &Config,
) -> Result<Box<dyn Committer>> {
    claim(OutputTarget::new(output, overwrite, inputs.into(), config)?, config)
}

/// Runs `test` in an empty folder on the machine, and in one that, like HDFS, has no locks and no exchange.
fn everywhere(test: impl Fn(&Location)) {
    test(&Location::local(tempfile::tempdir().unwrap().path()));
    test(&MemoryFs::new().root());
}

fn staged(output: &Location, overwrite: bool, text: &str) -> Result<Box<dyn Committer>> {
    let committer = begin(output, overwrite, &[], &Config::default())?;
    committer.staging().join("part-r-00000").write(text)?;
    Ok(committer)
}

fn names(folder: &Location) -> Vec<String> {
    folder.list().unwrap().iter().map(|entry| entry.location.name().into()).collect()
}

fn part(output: &Location) -> Vec<u8> {
    output.join("part-r-00000").read().unwrap()
}

fn refusal(outcome: Result<Box<dyn Committer>>) -> String {
    outcome.err().unwrap().downcast::<OutputExists>().unwrap().0
}

#[test]
fn the_output_appears_only_on_commit_and_nothing_else_stays() {
    everywhere(|root| {
        let output = root.join("new/parents").join("é".repeat(127));
        drop(staged(&output, false, "dropped").unwrap());
        assert!(names(&root.join("new/parents")).is_empty());
        let committer = staged(&output, false, "kept").unwrap();
        assert!(output.status().unwrap().is_none());
        committer.commit().unwrap();
        assert_eq!(names(&output), ["_SUCCESS", "part-r-00000"]);
        assert_eq!(names(&root.join("new/parents")), [output.name()]);
        assert!(refusal(staged(&output, false, "")).contains("--overwrite"));
    });
}

#[test]
fn of_two_runs_exactly_one_succeeds() {
    everywhere(|root| {
        let output = root.join("out");
        let (first, second) = (staged(&output, false, "first"), staged(&output, false, "second"));
        first.unwrap().commit().unwrap();
        assert!(second.and_then(Committer::commit).unwrap_err().is::<OutputExists>());
        assert_eq!((part(&output), names(root)), (b"first".into(), vec!["out".into()]));
    });
}

#[test]
fn overwrite_keeps_the_old_output_until_the_new_one_is_whole() {
    everywhere(|root| {
        let output = root.join("out");
        staged(&output, true, "old").unwrap().commit().unwrap();
        drop(staged(&output, true, "failed").unwrap());
        let committer = staged(&output, true, "new").unwrap();
        assert_eq!(part(&output), b"old");
        committer.commit().unwrap();
        assert_eq!((part(&output), names(root)), (b"new".into(), vec!["out".into()]));
    });
}

#[test]
fn overwrite_sets_aside_what_was_added() {
    everywhere(|root| {
        let output = root.join("out");
        staged(&output, false, "old").unwrap().commit().unwrap();
        // As Hadoop's, which has no seal.
        output.join("_SUCCESS").remove(false).unwrap();
        output.join("_SUCCESS").write([]).unwrap();
        output.join("copy").create_folder().unwrap();
        for name in ["copy/part-r-00000", "part-r-00000.bak", "late-m-00007.gz"] {
            output.join(name).write(name).unwrap();
        }
        assert!(staged(&output, true, "new").unwrap().commit().unwrap().unwrap().contains(".out.mr-added-1"));
        assert_eq!(names(&output), ["_SUCCESS", "part-r-00000"]);
        assert_eq!(names(&root.join(".out.mr-added-1")), ["copy", "part-r-00000.bak"]);
        assert_eq!(part(&root.join(".out.mr-added-1/copy")), b"copy/part-r-00000");
    });
}

#[test]
fn a_failed_second_rename_puts_the_old_output_back() {
    let memory = MemoryFs::new();
    let output = memory.root().join("out");
    staged(&output, false, "old").unwrap().commit().unwrap();
    memory.inject(Fault::FailedRename("_new"));
    assert!(staged(&output, true, "new").unwrap().commit().is_err());
    assert_eq!((part(&output), names(&memory.root())), (b"old".into(), vec!["out".into()]));
}

#[test]
fn overwrite_spares_inputs_and_what_no_job_wrote() {
    everywhere(|root| {
        let output = root.join("out");
        staged(&output, false, "old").unwrap().commit().unwrap();
        let inputs = [root.join("out/../out/part-r-00000").status().unwrap().unwrap()];
        assert!(refusal(begin(&output, true, &inputs, &Config::default())).contains("the input"));

        root.join("mine").create_folder().unwrap();
        let begun_while_empty = staged(&root.join("mine"), true, "").unwrap();
        root.join("mine/notes").write("precious").unwrap();
        assert!(begun_while_empty.commit().is_err());
        assert!(refusal(staged(&root.join("mine"), true, "")).contains("not a job's output"));
        assert!(refusal(staged(&root.join("mine/notes"), true, "")).contains("not a job's output"));
        assert_eq!(root.join("mine/notes").read().unwrap(), b"precious");
    });
}

#[test]
fn an_input_that_shrank_or_vanished_stops_the_commit() {
    everywhere(|root| {
        for (left, cause) in [(Some("a"), "shrank"), (None, "vanished")] {
            let input = root.join(cause);
            input.write("a\nb\n").unwrap();
            let inputs = [input.status().unwrap().unwrap()];
            let committer = begin(&root.join("out"), false, &inputs, &Config::default()).unwrap();
            input.remove(false).unwrap();
            left.into_iter().for_each(|text| input.write(text).unwrap());
            assert!(committer.commit().unwrap_err().to_string().starts_with(&format!("{input} {cause}")));
        }
        assert_eq!(names(root), ["shrank"]);
    });
}

#[test]
fn merging_keeps_what_is_there_and_refuses_a_clash() {
    everywhere(|root| {
        let (output, mut config) = (root.join("out"), Config::default());
        config.set("mr.output.merge", true);
        output.join("side").create_folder().unwrap();
        output.join("side/driver").write("mine").unwrap();
        let run = |name: &str| {
            let committer = begin(&output, false, &[], &config)?;
            committer.staging().join("side").create_folder()?;
            committer.staging().join(name).write("new")?;
            committer.commit()
        };
        run("part-r-00000").unwrap();
        run("side/task").unwrap();
        assert!(run("side/driver").unwrap_err().is::<OutputExists>());
        assert_eq!(names(&output), ["part-r-00000", "side"]);
        assert_eq!(names(&output.join("side")), ["driver", "task"]);
        assert_eq!(output.join("side/driver").read().unwrap(), b"mine");
    });
}
