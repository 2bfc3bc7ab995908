//! `mr fs` on the machine's files.

use std::fs;

use crate::workdir::{Run, Workdir, testdata};

/// A run in the transcript's notation, with stdout first.
fn notation(run: &Run) -> String {
    let complaints = run.stderr.lines().take_while(|line| !line.starts_with("Usage:"));
    let complaints: String = complaints.map(|line| format!("! {line}\n")).collect();
    let status = run.status.filter(|status| *status != 0).map(|status| format!("? {status}\n"));
    format!("{}{complaints}{}", run.stdout, status.unwrap_or_default())
}

#[test]
fn commands_answer_as_real_hadoop_did() {
    let work = Workdir::new();
    work.write("a", "alpha\n").write("b", "beta\n").write("d/big", vec![0; 1_500_000]);
    work.write("d/sub/x", "x\n").write("d/_SUCCESS", "").mr("fs -mkdir empty").succeeds();
    let here = work.path("").canonicalize().unwrap();
    let transcript = fs::read_to_string(testdata("fs/transcript.txt")).unwrap();
    let transcript = format!("\n{}", transcript.trim_end()).replace("$PWD", here.to_str().unwrap());
    for step in transcript.split("\n$ ").skip(1) {
        let mut lines = step.split('\n');
        let command = lines.next().unwrap();
        let (stdout, rest): (Vec<_>, Vec<_>) = lines.partition(|line| !line.starts_with(['!', '?']));
        let expected: String = [stdout, rest].concat().iter().map(|line| format!("{line}\n")).collect();
        let args: Vec<_> = ["fs"].into_iter().chain(command.split(' ')).collect();
        assert_eq!(notation(&work.run(&args)), expected, "{command}");
    }
}

#[test]
fn a_listing_has_hadoops_columns() {
    let work = Workdir::new();
    work.write("d/big", vec![0; 1280]).write("d/sub/x", "").write("d/.big.crc", "");
    let listing = work.sh(
        "chmod 640 d/big d/sub/x; chmod 755 d/sub; export TZ=UTC0; touch -t 200102030405 d/big d/sub/x d/sub
         { $MR fs -ls d; TZ=AAA-2 $MR fs -ls -R -h d; } | sed \"s/ $(id -un) $(id -gn) / me us /\"",
    );
    assert_eq!(
        listing.stdout,
        "Found 2 items\n\
         -rw-r-----   1 me us       1280 2001-02-03 04:05 d/big\n\
         drwxr-xr-x   - me us          0 2001-02-03 04:05 d/sub\n\
         -rw-r-----   1 me us      1.3 K 2001-02-03 06:05 d/big\n\
         drwxr-xr-x   - me us          0 2001-02-03 06:05 d/sub\n\
         -rw-r-----   1 me us          0 2001-02-03 06:05 d/sub/x\n"
    );
    work.write("d/new", "");
    assert_eq!(work.mr("fs -ls -C -t -r d").stdout.lines().last(), Some("d/new"));
    assert_eq!(work.mr("fs -ls -C -S d").stdout.lines().next(), Some("d/big"));
    work.mr("fs -cp -p d/big kept").succeeds();
    assert_eq!(work.mr("fs -stat '%a %y' kept").stdout, "640 2001-02-03 04:05:00\n");
}

#[test]
fn text_reads_every_file_that_hadoop_wrote() {
    let work = Workdir::new();
    let names = work.list(&testdata("formats"));
    let files: Vec<_> =
        names.iter().filter(|name| !name.ends_with(".expected") && !name.ends_with(".md")).collect();
    assert!(files.len() > 10);
    for name in files {
        let expected = if name.ends_with(".seq") { format!("{name}.expected") } else { "plain.txt".into() };
        let run = work.run(&["fs", "-text", &testdata(&format!("formats/{name}"))]).succeeds();
        assert!(run.stdout == work.read(&testdata(&format!("formats/{expected}"))), "{name}");
    }
}

#[test]
fn text_fails_on_a_cut_file_and_names_it() {
    let work = Workdir::new();
    for name in ["plain.txt.gz", "plain.txt.bz2", "many-blocks.snappy", "text-text.block.seq"] {
        let whole = work.bytes(&testdata(&format!("formats/{name}")));
        work.write(name, &whole[..whole.len() - 9]).run(&["fs", "-text", name]).exits(1).says(name);
    }
}

#[test]
fn head_and_tail_print_a_kilobyte() {
    let work = Workdir::new();
    let text: String = (0..1000).map(|number| format!("{number}\n")).collect();
    work.write("a", &text);
    assert_eq!(work.mr("fs -head a").stdout, text[..1024]);
    assert_eq!(work.mr("fs -tail a").stdout, text[text.len() - 1024..]);
}

#[test]
fn pipes_work_at_both_ends() {
    let work = Workdir::new();
    work.sh("echo one | $MR fs -put - new/a && echo two | $MR fs -appendToFile - new/a").succeeds();
    work.sh("$MR fs -appendToFile new/a new/a && echo zero >log && $MR fs -getmerge new /dev/stdout >>log")
        .succeeds();
    assert_eq!(work.read("log"), "zero\none\ntwo\none\ntwo\n");

    work.write("big", "line\n".repeat(500_000));
    let run = work.sh("{ $MR fs -cat big big; echo status $? >&2; } | head -1");
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("line\n", "status 0\n"));
}

#[test]
fn a_failed_copy_keeps_the_old_file_and_the_source() {
    let work = Workdir::new();
    work.write("from/big", vec![0; 100_000]).write("old", "old");
    work.sh("ulimit -f 8; $MR fs -put -f from/big old").exits(1).says("put: `old'");
    assert_eq!(work.list("."), ["from", "old"]);
    work.sh("ulimit -f 8; $MR fs -moveFromLocal from to").exits(1);
    work.mr("fs -moveFromLocal -f old old").exits(1).says("are identical");
    assert_eq!((work.read("old").as_str(), work.bytes("from/big").len()), ("old", 100_000));
}

#[test]
fn links_are_removed_not_followed_and_do_not_trap_a_walk() {
    let work = Workdir::new();
    work.write("d/kept", "").sh("ln -s d link && ln -s . d/loop").succeeds();
    work.mr("fs -count d").exits(1).says("`d/loop': Is a link to a folder that holds it");
    work.mr("fs -rm -r link/ d/loop").succeeds();
    work.mr("fs -rm -r .").exits(1);
    assert_eq!((work.list("."), work.list("d")), (vec!["d".into()], vec!["kept".into()]));
}

#[test]
fn a_folder_that_was_not_copied_whole_gets_no_mark_of_success() {
    let work = Workdir::new();
    work.write("out/_SUCCESS", "").write("out/part-00000", vec![0; 100_000]);
    work.sh("ulimit -f 8; $MR fs -put out cut").exits(1);
    work.mr("fs -put out whole").succeeds();
    assert_eq!((work.list("cut").len(), work.list("whole").len()), (0, 2));
}

#[test]
fn a_move_leaves_what_was_written_while_it_copied() {
    // The pipe holds the copy up until the change is made.
    for (change, kept) in [("echo new > from/late", "from/late"), ("echo more >> from/a", "from/a")] {
        let work = Workdir::new();
        work.write("from/a", "old\n");
        work.sh(&format!("mkfifo from/z; ({change}) > from/z & $MR fs -moveFromLocal from to"))
            .exits(1)
            .says("z' is a pipe");
        assert!(work.exists(kept) && work.exists("to/a"));
    }
}

#[test]
fn a_pipe_that_does_not_block_gets_all_of_the_output() {
    let work = Workdir::new();
    work.write("big", vec![b'x'; 1 << 20]);
    let unblock = "python3 -c 'import os; os.set_blocking(1, False)'";
    work.sh(&format!("({unblock}; $MR fs -cat big) | (sleep 0.2; wc -c | tr -d ' ')")).prints("1048576\n");
}

#[test]
fn getmerge_writes_through_a_link() {
    let work = Workdir::new();
    work.write("in", "new")
        .write("real/data", "old")
        .sh("ln -s real/data link; $MR fs -getmerge in link")
        .succeeds();
    assert_eq!(work.read("real/data"), "new");
}

#[test]
fn a_move_does_not_replace_one_of_its_sources_with_another() {
    let work = Workdir::new();
    work.write("d/a", "first").write("e/a", "second").write("to/other", "");
    work.mr("fs -moveFromLocal -f d/a e/a to").exits(1).says("File exists");
    assert_eq!((work.read("to/a"), work.read("e/a")), ("first".into(), "second".into()));
}

#[test]
fn an_output_that_is_copied_over_another_does_not_pass_for_whole_or_alone() {
    let work = Workdir::new();
    work.write("out/part-0", "new").write("out/_SUCCESS", "");
    work.write("old/out/part-0", "old").write("old/out/part-1", "old").write("old/out/_SUCCESS", "");
    work.mr("fs -cp -f out old").succeeds().says("part-1' was there before");
    work.sh("ln -s gone out/part-2; $MR fs -cp -f out old").exits(1);
    assert!(!work.exists("old/out/_SUCCESS"));
}

#[test]
fn a_shared_folder_keeps_handing_its_group_down() {
    let script = "mkdir d; chmod 2770 d; $MR fs -touch d; $MR fs -chmod 775 d; test -g d";
    Workdir::new().sh(script).succeeds();
}

#[cfg(target_os = "linux")]
#[test]
fn a_move_to_another_disk_keeps_modes_and_links() {
    let (work, disk) = (Workdir::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    work.write("d/key", "secret").sh("chmod 600 d/key; ln -s key d/link").succeeds();
    let moved = format!("{}/d", disk.path().display());
    work.sh(&format!("$MR fs -mv d {moved}; stat -c %a {moved}/key; readlink {moved}/link"))
        .prints("600\nkey\n");
    assert!(!work.exists("d"));
}

#[test]
fn a_mistyped_key_is_reported() {
    Workdir::new().mr("fs -D fs.trash.intervall=5 -ls").succeeds().says("did you mean fs.trash.interval?");
}
