use std::cell::RefCell;
use std::collections::BTreeMap;

use loopscope_toolkit::workspace::Change;
use protocol::Pause;

use super::*;

/// The real one is the binary's, and is tested there.
#[derive(Default)]
struct Pretend(RefCell<BTreeMap<String, String>>);

impl Folder for Pretend {
    fn read(&self, path: &str) -> Result<Option<String>, String> {
        Ok(self.0.borrow().get(path).cloned())
    }
    fn read_all(&self) -> Result<BTreeMap<String, String>, String> {
        Ok(self.0.borrow().clone())
    }
    fn apply(&self, changes: &[Change]) -> Result<(), String> {
        self.0.borrow_mut().extend(changes.iter().map(|it| (it.path.clone(), it.after.clone().unwrap())));
        Ok(())
    }
}

/// Checks that the call asks first.
fn approved(played: &Played, call: Call) -> String {
    let from = played.log.entries().len();
    played.will_call(&[call]);
    assert!(matches!(played.run(Some("Go.")), Some(Pause::Approval { .. })));
    played.log.append(Body::Approval { call: 0, imported: false });
    played.run(None);
    played.results(from).remove(0).text
}

#[test]
fn changes_ask_first_and_write_replaces_only_what_the_model_has_read() {
    let folder = Rc::new(Pretend::default());
    let (played, _) = on(Some(folder.clone()));
    assert_eq!(approved(&played, write("a", "1")), "Created a (1 bytes).");
    approved(&played, bash("echo 2 >> a"));
    assert_eq!(approved(&played, write("a", "3")), "Replaced a (1 bytes).");

    folder.0.borrow_mut().insert("a".into(), "3 theirs".into());
    assert_eq!(approved(&played, edit("a", "3", "4")), "Edited a at line 1.");
    assert!(approved(&played, write("a", "5")).contains("text that you haven't read"));
    assert_eq!(told(&played, &[read("a")]), ["4 theirs\n"]);
    assert_eq!(approved(&played, write("a", "5")), "Replaced a (1 bytes).");
}
