//! The shape of a conversation with forks. An entry's first child continues its branch; each later one starts another.

use protocol::text::clip;
use protocol::{Body, BranchInfo, Entry, EntryId, Tree};

/// `None` if there is only one branch.
pub fn of(entries: &[Entry], leaf: Option<EntryId>) -> Option<Tree> {
    if entries.iter().all(|entry| entry.parent == entry.id.checked_sub(1)) {
        return None;
    }
    let mut branches = vec![BranchInfo { number: 1, label: "Original".into(), ..BranchInfo::default() }];
    let (mut children, mut branch_of, mut forked) = (vec![0; entries.len()], vec![0], vec![Vec::new()]);
    for entry in &entries[1..] {
        let parent = entry.parent? as usize;
        let mut branch = branch_of[parent];
        children[parent] += 1;
        if children[parent] > 1 {
            let (depth, label) = (branches[branch].depth + 1, label(entry, entries));
            forked[branch].push(branches.len());
            forked.push(Vec::new());
            branch = branches.len();
            branches.push(BranchInfo { number: branch + 1, depth, label, ..BranchInfo::default() });
        }
        branches[branch].leaf = entry.id;
        branch_of.push(branch);
    }
    branches[branch_of[leaf? as usize]].current = true;

    let (mut ordered, mut next) = (Vec::new(), vec![0]);
    while let Some(branch) = next.pop() {
        ordered.push(std::mem::take(&mut branches[branch]));
        next.extend(forked[branch].iter().rev());
    }
    let path = agent::path(entries, leaf).into_iter();
    let forks = path.filter_map(|entry| Some((entry.id, children[entry.parent? as usize])));
    Some(Tree { branches: ordered, forks: forks.filter(|(_, alternatives)| *alternatives > 1).collect() })
}

/// The last entry of the branch that `entry` is on.
pub fn end_of(entries: &[Entry], entry: EntryId) -> EntryId {
    entries.iter().fold(entry, |end, later| if later.parent == Some(end) { later.id } else { end })
}

/// What the first entry of a branch changed.
fn label(entry: &Entry, entries: &[Entry]) -> String {
    let (what, text) = match &entry.body {
        Body::User(input) => ("Message", input.text.as_str()),
        Body::Agent(agent) => match super::agent_entry(entries, entry.parent) {
            Some((_, old)) if old.file["instructions"] != agent.file["instructions"] => {
                let [old, new] = [old, agent].map(|it| it.file["instructions"].as_str().unwrap_or_default());
                ("Instructions", from_change(old, new))
            }
            _ => ("Agent", agent.model.as_str()),
        },
        Body::Plan(plan) => match (&plan.reply.error, plan.reply.calls.first()) {
            (Some(failure), _) => ("Fault", failure.kind.title()),
            (None, Some(call)) => ("Reply", call.name.as_str()),
            (None, None) => ("Reply", plan.reply.text.as_str()),
        },
        Body::Arguments { text, .. } => ("Arguments", text.as_str()),
        Body::CallEnd(end) => (if end.result.fault.is_some() { "Fault" } else { "Result" }, end.result.text.as_str()),
        _ => return "Fork".into(),
    };
    format!("{what}: {}", clip(text, 60))
}

/// `new` from the last space before it departs from `old`. Versions of a prompt mostly begin alike.
fn from_change<'a>(old: &str, new: &'a str) -> &'a str {
    let same = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    &new[new.bytes().take(same + 1).rposition(|byte| byte.is_ascii_whitespace()).map_or(0, |space| space + 1)..]
}
