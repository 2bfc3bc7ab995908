//! `sort` and `wordcount`, in any budget and on any number of threads.

use crate::workdir::Workdir;

/// Lines of random letters, some of them equal.
fn records(count: usize, len: usize) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut line = |_| {
        let start: String = (0..4).map(|_| rng.lowercase()).collect();
        start.repeat(len / 4) + "\n"
    };
    (0..count).map(&mut line).collect()
}

#[test]
fn sort_gives_byte_order_and_keeps_any_bytes() {
    let work = Workdir::new();
    work.write("in", b"b\n\xff\n\nB\na\tz\na\n\0\nb\n\xc3\xa9");
    work.mr("run sort in out").succeeds();
    assert_eq!(work.bytes("out/part-r-00000"), b"\n\0\nB\na\na\tz\nb\nb\n\xc3\xa9\n\xff\n");
}

#[test]
fn sort_cuts_even_parts_that_are_sorted_as_a_whole() {
    let (work, shuffled) = (Workdir::new(), records(20_000, 200));
    let mut sorted = shuffled.clone();
    sorted.sort();
    work.write("shuffled", shuffled.concat()).write("sorted", sorted.concat());
    for input in ["shuffled", "sorted"] {
        work.mr(&format!("run sort -D mapreduce.job.reduces=5 --overwrite {input} out")).succeeds();
        assert!(work.output("out") == sorted.concat());
        let sizes: Vec<_> = work.parts("out").values().map(|part| part.len() / 201).collect();
        assert!(sizes.iter().all(|size| (3_400..4_600).contains(size)), "{input}: {sizes:?}");
    }
}

#[test]
fn a_small_budget_spills_under_the_named_folder_and_gives_the_same_bytes() {
    let work = Workdir::new();
    work.write("in", records(40_000, 200).concat()).write("file", "");
    for job in ["sort", "wordcount"] {
        let roomy = work.mr(&format!("run {job} --threads 1 --overwrite in roomy")).succeeds();
        let small = format!("run {job} --memory 8m --threads 3 --overwrite in small -D hadoop.tmp.dir");
        let tight = work.mr(&format!("{small}=spills")).succeeds();
        assert_eq!(roomy.counter("Spilled Records"), 0);
        assert!(tight.counter("Spilled Records") > 0);
        assert!(work.parts("small") == work.parts("roomy"));
        assert!(work.list("spills").is_empty());
        work.mr(&format!("{small}=file/spills")).exits(1).says("file/spills");
    }
}

#[test]
fn many_times_the_budget_is_spilled_only_once() {
    let (work, mut lines) = (Workdir::new(), records(12_000, 2_000));
    work.write("in", lines.concat());
    let run = work.mr("run sort --memory 8m --threads 2 -D mr.sort.buffer.bytes=512k in out").succeeds();
    assert!((1..=12_000).contains(&run.counter("Spilled Records")));
    lines.sort();
    assert!(work.output("out") == lines.concat());
}

#[test]
fn a_budget_too_small_is_refused_with_the_least_that_does() {
    let work = Workdir::new();
    work.write("in", "b\na\n");
    let compressed = "-D mapreduce.output.fileoutputformat.compress=true \
        -D mapreduce.output.fileoutputformat.compress.codec=bzip2";
    for options in ["", compressed] {
        let sort =
            |memory: &str| work.mr(&format!("run sort {options} --overwrite --memory {memory} in out"));
        let refusal = sort("1m").exits(2).says("too small").stderr;
        let least =
            refusal.split_once("--memory ").unwrap().1.split_once('m').unwrap().0.parse::<u32>().unwrap();
        sort(&format!("{}m", least - 1)).exits(2);
        sort(&format!("{least}m")).succeeds();
    }
}

#[test]
fn small_files_are_packed_unless_the_job_only_maps() {
    let work = Workdir::new();
    (0..300).for_each(|number| _ = work.write(format!("in/{number}"), "a b\n"));
    let packed = work.mr("run wordcount in out").succeeds();
    assert_eq!(work.output("out"), "a\t300\nb\t300\n");
    assert!(packed.counter("Launched map tasks") <= 2);
    work.mr("run wordcount -D mapreduce.job.reduces=0 in mapped").succeeds();
    assert_eq!(work.parts("mapped").len(), 300);
}

#[test]
fn a_modest_input_is_cut_for_many_cores_unless_each_split_makes_a_part() {
    let work = Workdir::new();
    let word = "a".repeat((1 << 10) - 1);
    work.write("in", format!("{word}\n").repeat(12 << 10));
    assert_eq!(work.mr("run wordcount in out").succeeds().counter("Launched map tasks"), 3);
    assert_eq!(work.output("out"), format!("{word}\t12288\n"));
    work.mr("run wordcount -D mapreduce.job.reduces=0 in mapped").succeeds();
    assert_eq!(work.parts("mapped").len(), 1);
}

#[test]
fn peak_memory_stays_within_the_budget_whatever_the_keys() {
    const MOST_BYTES: u64 = (8 + 64) << 20;
    let (work, distinct) = (Workdir::new(), records(25_000, 4_000));
    work.write("distinct", distinct.concat()).write("skewed", distinct[0].repeat(distinct.len()));
    assert!(work.path("distinct").metadata().unwrap().len() > MOST_BYTES);
    for job in
        ["sort distinct", "wordcount distinct", "sort skewed", "sort -D mapreduce.job.reduces=500 distinct"]
    {
        let run = work.mr(&format!("run {job} --memory 8m --threads 8 --json --overwrite out")).succeeds();
        let told: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(run.counter("Map input records"), 25_000);
        assert!(told["peak_memory_bytes"].as_u64().unwrap() < MOST_BYTES, "{job}: {told}");
    }
}

#[test]
fn threads_take_turns_at_records_near_the_limit() {
    const MOST_BYTES: u64 = (64 + 64) << 20;
    let work = Workdir::new();
    (0..8).for_each(|number| _ = work.write(format!("in/{number}"), number.to_string().repeat(12 << 20)));
    let run = work.mr("run sort --memory 64m --threads 16 --json in out").succeeds();
    let told: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.counter("Reduce output records"), 8);
    assert!(told["peak_memory_bytes"].as_u64().unwrap() < MOST_BYTES, "{told}");
}
