//! Kills, full disks, read-only drives and decoders that misbehave.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use super::{found, two_tracks};
use crate::common::*;

static SHIM: LazyLock<PathBuf> = LazyLock::new(|| {
    let library =
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("shim-{}.so", std::process::id()));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faults/shim.rs");
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", source, "-o"])
        .arg(&library);
    assert!(rustc.status().unwrap().success());
    library
});

fn run_with(sandbox: &Sandbox, fault: &str, arguments: &str) -> Output {
    sandbox.command(arguments).env("LD_PRELOAD", &*SHIM).env("FAULT", fault).output().unwrap()
}

/// Adds a track, which is a commit and then a merge, with the fault at each step in turn.
fn fail_at_each_step(fault: &str, check_failure: impl Fn(&Output)) {
    let sandbox = two_tracks();
    sandbox.write_audio("m/2.wav", &music(2, 3.0));
    copy_folder(&sandbox.path("db"), &sandbox.path("before"));
    let mut commits = 0;
    for step in 1.. {
        fs::remove_dir_all(sandbox.path("db")).unwrap();
        copy_folder(&sandbox.path("before"), &sandbox.path("db"));
        let output = run_with(&sandbox, &format!("{fault}:{step}"), "--json index");
        if output.status.success() {
            assert!(step > 12 && (3..step - 3).contains(&commits), "{commits} of {step}");
            return;
        }
        check_failure(&output);
        let is_committed = sandbox.json("check")["tracks"] == 3;
        let was_reported = json_lines(&output).iter().any(|line| line["status"] == "added");
        assert!(is_committed || !was_reported, "step {step}");
        assert_eq!(found(&sandbox, 3), [true, true, is_committed], "step {step}");
        commits += usize::from(is_committed);

        sandbox.lines("index");
        assert_eq!(sandbox.json("check")["tracks"], 3);
        assert_eq!(fs::read_dir(sandbox.path("db/segments")).unwrap().count(), 1, "step {step}");
    }
}

#[test]
fn a_kill_at_any_step_loses_nothing_that_was_committed() {
    fail_at_each_step("kill", |output| assert_eq!(output.status.code(), None, "{output:?}"));
}

#[test]
fn a_full_disk_at_any_step_is_named_and_loses_nothing() {
    fail_at_each_step("full", |output| {
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains("No space left") || message.contains("disk is full"), "{message}");
    });
}

#[test]
fn a_read_only_database_is_searched_but_not_written() {
    let sandbox = two_tracks();
    for command in ["find m/0.wav", "similar m/0.wav", "list", "check"] {
        assert!(run_with(&sandbox, "read-only", command).status.success(), "{command}");
    }
    for command in ["index", "remove m"] {
        let output = run_with(&sandbox, "read-only", command);
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("Read-only file system"),
            "{output:?}"
        );
    }
}

#[test]
fn a_read_only_database_of_format_1_is_searched_as_it_is() {
    let sandbox = super::formats::with_database("1");
    let before = fs::read(sandbox.path("db/catalogue.sqlite")).unwrap();
    let output = run_with(&sandbox, "read-only", "find samples/clip.opus");
    assert!(String::from_utf8_lossy(&output.stdout).contains("Greensleeves"), "{output:?}");
    assert_eq!(fs::read(sandbox.path("db/catalogue.sqlite")).unwrap(), before);
}

#[test]
fn a_file_that_hangs_its_decoder_or_changes_under_it_is_tried_again() {
    for (decoder, cause) in [
        ("exec /bin/sleep 8", "gave no audio for 2 s"),
        ("echo more >> m/x.wv", "changed while it was read"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("bin/ffmpeg", format!("#!/bin/sh\n{decoder}\n"));
        fs::set_permissions(sandbox.path("bin/ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
        sandbox.write("m/x.wv", [b"wvpk".as_slice(), &[1; 500_000]].concat());
        sandbox.write_audio("m/0.wav", &music(0, 3.0));
        let index = |path: &str| {
            let mut command = sandbox.command("--json --threads 1 index m --patience 2");
            let lines = json_lines(&command.env("PATH", sandbox.path(path)).output().unwrap());
            lines.iter().find(|line| file_name(line) == "x.wv").unwrap()["reason"].to_string()
        };
        assert!(index("bin").contains(cause));
        assert_eq!(found(&sandbox, 1), [true]);
        assert!(index("nowhere").contains("ffmpeg"));
    }
}
