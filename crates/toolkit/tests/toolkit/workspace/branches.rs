use protocol::{Fault, FileChange, FileStatus};

use super::*;

#[test]
fn a_fork_has_the_files_as_they_were_and_repeats_a_change_unasked() {
    let (played, _) = with(json!({"a": "0"}));
    played.call(&[write("a", "1")]);
    let first = played.log.branch().leaf;
    played.log.checkout(Some(0));
    assert_eq!(told(&played, &[read("a"), write("a", "2"), read("a")]), ["0\n", "Replaced a (1 bytes).", "2\n"]);
    played.log.checkout(first);
    assert_eq!(told(&played, &[read("a")]), ["1\n"]);
}

#[test]
fn a_small_change_to_a_large_file_is_stored_small() {
    let (played, _) = with(json!({"a": "line\n".repeat(9000) + "old\n" + &"line\n".repeat(9000)}));
    played.call(&[edit("a", "old", "new"), bash("sed -i s/new/好/ a")]);
    assert!(serde_json::to_string(&played.log.entries()[1..]).unwrap().len() < 3000);
    assert_eq!(told(&played, &[bash("grep -n 好 a")]), ["9001:好\n"]);
}

#[test]
fn a_change_that_was_saved_before_a_crash_is_not_made_again() {
    let (played, workspace) = with(json!({}));
    played.call(&[bash("echo 1 >> a")]);
    let saved = played.log.entries().iter().find(|entry| matches!(entry.body, Body::Files(_))).unwrap().id;
    played.log.checkout(Some(saved));
    let from = played.log.entries().len();
    played.run(None);
    assert_eq!(played.results(from)[0].fault, Some(Fault::Interrupted));
    assert_eq!(workspace.read(&played.log, "a").unwrap().unwrap(), "1\n");
}

#[test]
fn new_starting_files_replace_only_untouched_ones() {
    let (played, _) = with(json!({"kept": "1", "touched": "1", "dropped": "1"}));
    played.call(&[write("touched", "mine")]);
    played.log.append(agent_entry(json!({"kept": "2", "touched": "2"})));
    assert_eq!(told(&played, &[bash("ls | xargs; cat kept touched")]), ["kept touched\n2mine"]);
}

#[test]
fn the_list_and_the_diff_are_against_the_starting_files() {
    let (played, workspace) = with(json!({"changed": "1\n2\n3\n4\n5\n6\n", "removed": "x", "same": "x"}));
    for (path, text) in [("added", Some("x")), ("changed", Some("1\n2\n3\n4\n5\nsix\n")), ("removed", None)] {
        workspace.put(&played.log, path, text.map(Into::into)).unwrap();
    }
    let statuses: Vec<_> = workspace.list(&played.log).iter().map(|file| file.status).collect();
    assert_eq!(statuses, [FileStatus::Added, FileStatus::Changed, FileStatus::Removed, FileStatus::Same]);
    let hunks = workspace.view(&played.log, "changed").unwrap().hunks;
    let lines: Vec<_> = hunks[0].iter().map(|line| (line.old, line.new, &*line.text)).collect();
    assert_eq!(lines[2..], [(Some(5), Some(5), "5"), (Some(6), None, "6"), (None, Some(6), "six")]);
    assert_eq!(workspace.view(&played.log, "removed").unwrap().text, None);
    assert!(workspace.view(&played.log, "same").unwrap().hunks.is_empty());
}

#[test]
fn a_large_rewrite_is_shown_as_one_replacement() {
    let (played, workspace) = with(json!({"a": "a\n".repeat(30_000)}));
    workspace.put(&played.log, "a", Some("b\n".repeat(30_000))).unwrap();
    assert_eq!(workspace.view(&played.log, "a").unwrap().hunks.concat().len(), 60_000);
}

#[test]
fn any_text_that_is_put_reads_back_and_any_logged_change_leaves_clean_paths() {
    let mut rng = fastrand::Rng::with_seed(5);
    let (played, workspace) = with(json!({}));
    let jumble = |rng: &mut fastrand::Rng, pieces: &[&str]| -> String {
        (0..rng.usize(..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
    };
    for _ in 0..3000 {
        let text = jumble(&mut rng, &["a", "好", "奸", "\n", "😀"]);
        workspace.put(&played.log, "mine", Some(text.clone())).unwrap();
        assert_eq!(workspace.read(&played.log, "mine").unwrap().unwrap(), text);

        let path = jumble(&mut rng, &["a", "a", "/", "..", "\0"]);
        let replaces = rng.bool().then(|| rng.usize(..9)..rng.usize(..9));
        played.log.append(Body::Files(vec![FileChange {
            path,
            text: rng.bool().then_some(text),
            replaces,
            call: None,
        }]));
    }
    let files = workspace.list(&played.log);
    assert!(files.len() > 1);
    assert!(files.iter().all(|file| loopscope_toolkit::workspace::clean_path(&file.path).unwrap() == file.path));
}
