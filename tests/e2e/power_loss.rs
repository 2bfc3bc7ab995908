//! The order of syncs, renames and removals, as `strace` shows it. Without that program the tests are skipped.

use crate::workdir::Workdir;

/// Runs `mr`, and asserts that for each step in turn a later call has all of the step's words.
#[track_caller]
fn assert_order(work: &Workdir, arguments: &str, steps: &[&str]) {
    if work.sh("strace -o /dev/null true").status != Some(0) {
        return eprintln!("skipped: strace does not run here");
    }
    work.sh(&format!("strace -f -y -o ../calls -e 'trace=fsync,/^open,/^rename,/^unlink' $MR {arguments}"))
        .succeeds();
    let log = work.read("../calls");
    let mut calls = log.lines();
    for step in steps {
        assert!(
            calls.any(|call| step.split(' ').all(|word| call.contains(word))),
            "no {step:?} in its turn:\n{log}"
        );
    }
}

fn with_output() -> Workdir {
    let work = Workdir::new();
    work.write("in", "b\na\n").write("old", "old").mr("run sort in out").succeeds();
    work
}

#[test]
fn parts_and_their_folder_are_synced_before_the_mark_and_the_old_output_goes_last() {
    let formats = [
        ("text", "part-r-00000"),
        ("json", "part-r-00000.json"),
        ("sequence", "part-r-00000"),
        #[cfg(feature = "parquet")]
        ("parquet", "part-r-00000.parquet"),
        #[cfg(feature = "sqlite")]
        ("sqlite", "output.sqlite"),
    ];
    for (format, part) in formats {
        let steps = [
            &format!("fsync /_new/{part}>"),
            "fsync /_new>",
            "open _SUCCESS O_CREAT",
            "fsync /_new>",
            "rename _new",
            "fsync /work>",
            "unlink part-r-00000",
        ];
        assert_order(&with_output(), &format!("run sort --overwrite --format {format} in out"), &steps);
    }
}

#[test]
fn the_folders_that_were_made_for_an_output_are_synced_too() {
    let steps = ["rename _new", "fsync /a/b>", "fsync /a>", "fsync /work>"];
    assert_order(&with_output(), "run sort -D mr.output.sync=true in a/b/out", &steps);
}

#[test]
fn a_merge_has_no_mark_on_the_disk_while_its_parts_come() {
    let job =
        "run sort -D mr.output.sync=true -D mr.output.merge=true -D mapreduce.output.basename=more in out";
    let steps =
        ["rename old-mark", "fsync /out>", "rename more-r", "fsync /out>", "rename _SUCCESS", "fsync /out>"];
    assert_order(&with_output(), job, &steps);
}

#[test]
fn a_single_file_is_synced_before_it_replaces_another_or_its_source_goes() {
    for command in ["fs -put -f in old", "fs -cp -f in old", "fs -getmerge out old"] {
        assert_order(&with_output(), command, &["fsync _COPYING_", "rename old", "fsync /work>"]);
    }
    assert_order(
        &with_output(),
        "fs -moveFromLocal in moved",
        &["fsync /moved>", "fsync /work>", "unlink \"in\""],
    );
    let work = with_output();
    work.mr("run sort --report page.html in first").succeeds();
    assert_order(&work, "run sort --report page.html in new", &["fsync mr-draft", "rename page.html"]);
}

#[test]
fn the_folders_that_were_made_for_a_copy_are_synced_too() {
    let steps = ["fsync /a>", "fsync /work>", "fsync _COPYING_", "rename merged", "fsync /a/b>"];
    assert_order(&with_output(), "fs -D mr.output.sync=true -getmerge out a/b/merged", &steps);
}

#[test]
fn a_part_that_was_cut_is_warned_of_and_one_that_was_edited_is_not() {
    let work = Workdir::new();
    work.write("in", "aa\nbb\ncc\n");
    work.mr("run wordcount in out").succeeds();
    for (len, is_cut) in [(10, false), (7, true), (0, true)] {
        std::fs::File::options()
            .write(true)
            .open(work.path("out/part-r-00000"))
            .unwrap()
            .set_len(len)
            .unwrap();
        let said = work.mr("run sort -q out -").succeeds().stderr;
        assert_eq!(said.contains("is shorter than mr wrote it"), is_cut, "{said}");
    }
}
