//! Runs the examples of the README and of `docs/`.
//!
//! A `console` block holds commands after `$ `, each followed by its stdout, in which a line `...` stands for any
//! lines. A `rust` block that starts with `// NAME/src/main.rs` is a program in a crate of its own.
//!
//! The examples use pipes, here-documents and `export`, so they need a real shell, which `trycmd` does not run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::workdir::{MR, Run, Workdir, testdata};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(PROJECT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    paths.chain([Path::new(PROJECT).join("README.md")]).map(read).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// Each command with its expected lines. A command goes on past a backslash, an open quote or a here-document.
fn commands(block: &str) -> Vec<(String, Vec<&str>)> {
    let is_open = |command: &str| {
        let marker = command.split_once("<<").and_then(|(_, rest)| rest.split_whitespace().next());
        match marker {
            Some(marker) => command.lines().last() != Some(marker.trim_matches('\'')),
            None => shlex::split(command).is_none(),
        }
    };
    let step = |step| {
        let mut lines = str::lines(step);
        let mut command = lines.next().unwrap().to_owned();
        while is_open(&command) {
            command = format!("{command}\n{}", lines.next().expect("the command ends"));
        }
        (command, lines.collect())
    };
    block.split("\n$ ").skip(1).map(step).collect()
}

fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// Builds and tests a page's programs in a crate from `mr new`, and gives the folder of their binaries.
fn build_programs(page: &str) -> PathBuf {
    // The tests' own folder and profile, so that no dependency is compiled again.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let name_of = |code: &str| Some(code.strip_prefix("\n// ")?.split_once("/src/main.rs\n")?.0.to_owned());
    let programs: Vec<_> = blocks(page, "rust").filter_map(|code| Some((name_of(code)?, code))).collect();
    if !programs.is_empty() {
        let work = Workdir::new();
        work.run(&["new", "guide", "--mr-path", env!("CARGO_MANIFEST_DIR")]).succeeds();
        // With other features than the tests have, the library would be compiled again too.
        let manifest = work.read("guide/Cargo.toml").replace("default-features = false", "");
        work.write("guide/Cargo.toml", manifest);
        programs.iter().for_each(|(name, code)| _ = work.write(format!("guide/src/bin/{name}.rs"), code));
        for action in ["build", "test"] {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args([action, "--offline"]).current_dir(work.path("guide"));
            cargo.env("CARGO_TARGET_DIR", target).env("CARGO_PROFILE_DEV_DEBUG", "false");
            Run::of(&mut cargo).succeeds();
        }
    }
    target.join("debug")
}

#[test]
fn each_example_prints_what_its_page_says() {
    let mut count = 0;
    for (path, page) in pages() {
        let folders = [Path::new(MR).parent().unwrap().to_owned(), build_programs(&page)];
        let inherited = std::env::var_os("PATH").unwrap();
        let search =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let work = Workdir::new();
        std::os::unix::fs::symlink(testdata(""), work.path("testdata")).unwrap();

        // One shell runs the page, so that `cd` and `export` hold.
        let steps: Vec<_> = blocks(&page, "console").flat_map(commands).collect();
        let script: String = steps.iter().map(|(command, _)| format!("{command}\nprintf '\\0'\n")).collect();
        let run = Run::of(work.program("bash").args(["-ec", &script]).env("PATH", search));
        assert_eq!(run.status, Some(0), "{}:\n{}", path.display(), run.stderr);
        for ((command, expected), printed) in steps.iter().zip(run.stdout.split('\0')) {
            let lines: Vec<_> = printed.lines().collect();
            assert!(matches(expected, &lines), "{}: `{command}` printed:\n{printed}", path.display());
        }
        count += steps.len();
    }
    assert!(count > 10);
}

fn prose(page: &str) -> String {
    page.split("\n```").step_by(2).collect()
}

/// The anchor that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    heading.trim().to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for (path, page) in pages() {
        let text = prose(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            assert!(target.exists(), "{} links to {link}", path.display());
            if !section.is_empty() {
                let text = prose(&fs::read_to_string(target).unwrap());
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                let is_there = headings.any(|heading| anchor(heading.trim_start_matches('#')) == section);
                assert!(is_there, "{} links to {link}", path.display());
            }
        }
    }
}
