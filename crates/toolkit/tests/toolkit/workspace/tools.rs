use loopscope_toolkit::workspace::{LARGEST_FILE, Settings};

use super::*;

#[test]
fn the_calls_of_a_turn_run_in_order_and_unasked() {
    let (played, _) = with(json!({"a": "0\n"}));
    let calls = [read("a"), bash("echo 1 >> a"), read("./a"), edit("/workspace/a", "1", "2"), bash("cat a")];
    assert_eq!(told(&played, &calls), ["0\n", "[No output.]", "0\n1\n", "Edited a at line 2.", "0\n2\n"]);

    // Past 30, `join_all` works in another way.
    let many: Vec<_> = (2..42).map(|n| edit("a", &format!("\n{n}\n"), &format!("\n{}\n", n + 1))).collect();
    assert_eq!(told(&played, &[&[bash("true")], &many[..], &[read("a")]].concat())[41], "0\n42\n");
}

#[test]
fn a_long_file_is_read_in_pages() {
    let (played, _) = with(json!({"a": "\u{feff}1\r\n2\r\n3\r\n", "wide": "好".repeat(20_000), "none": ""}));
    let part = |offset, limit| ("read", json!({"path": "a", "offset": offset, "limit": limit}));
    let said = told(&played, &[part(1, 2), part(3, 9), part(4, 1), read("none"), read("wide")]);
    assert_eq!(said[..2], ["1\n2\n[Lines 1-2 of 3. Read on with offset 3.]", "3\n"]);
    assert_eq!(said[2..4], ["!The file ends at line 3. Give an offset from 1 to 3.", "[The file is empty.]"]);
    assert!(said[4].contains("好\n[Line 1 is cut."));
}

#[test]
fn an_edit_that_fails_says_how_to_recover() {
    let (played, workspace) = with(json!({"a": "x\n\tlet y = 1\nx\naaa"}));
    let calls = [edit("a", "x", "z"), edit("a", "aa", "b"), edit("a", "  let y=1", "z"), edit("b", "x", "z")];
    let advice =
        ["first on line 1 and last on line 3", "more than once", "line 2 the file has:\n\tlet y = 1", "no file b"];
    for (said, advice) in told(&played, &calls).iter().zip(advice) {
        assert!(said.starts_with('!') && said.contains(advice), "{said}");
    }
    assert_eq!(workspace.list(&played.log)[0].status, protocol::FileStatus::Same);
}

#[test]
fn an_edit_keeps_a_files_bom_and_line_ends() {
    let (played, workspace) = with(json!({"a": "\u{feff}1\r\n2\r\n3\r\n"}));
    played.call(&[edit("a", "1\n2", "1\n1.5\n2"), edit("a", "3", "3\n4")]);
    assert_eq!(workspace.read(&played.log, "a").unwrap().unwrap(), "\u{feff}1\r\n1.5\r\n2\r\n3\r\n4\r\n");
}

#[test]
fn a_failing_command_keeps_its_changes_and_an_ended_one_does_not() {
    let (played, _) = with(json!({}));
    let said = told(&played, &[bash("echo 1 | tee a; exit 2"), bash("rm a; while :; do :; done"), read("a")]);
    assert_eq!((&*said[0], &*said[2]), ("!1\n[Exit code 2.]", "1\n"));
    assert!(said[1].ends_with("No file was changed."), "{}", said[1]);
}

#[test]
fn bad_paths_and_sizes_are_refused() {
    let (played, workspace) = with(json!({"dir/a": ""}));
    let paths = ["../x", "/x", "dir", "dir/", "dir/a/b", "a\nb", "", &"x".repeat(256)];
    let mut calls: Vec<_> = paths.iter().map(|path| write(path, "x")).collect();
    calls.extend([write("big", &"x".repeat(LARGEST_FILE + 1)), write("nul", "\0"), bash("touch f{1..2000}")]);
    for said in told(&played, &calls) {
        assert!(said.starts_with('!'), "{said}");
    }
    assert_eq!(workspace.list(&played.log).len(), 1);
}

#[test]
fn a_mistake_in_the_starting_files_names_its_key() {
    let check = |files| serde_json::from_value::<Settings>(json!({"files": files})).unwrap().check();
    assert_eq!(check(json!({"a": "", "b/c": ""})), Ok(()));
    assert_eq!(check(json!({"../a": ""})).unwrap_err().0, "/workspace/files/..~1a");
    assert!(check(json!({"a": "", "./a": ""})).unwrap_err().1.contains("twice"));
}
