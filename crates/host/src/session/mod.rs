//! The open conversation: showing it, and finding the agent of a branch.

mod edit;
mod fork;
mod run;
mod summary;
mod tree;
mod waiting;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use agent::Conversation;
use protocol::{AgentInfo, Body, Breakpoints, Entry, EntryId, Event, Opened, Pause, State};

use crate::file::{self, Loaded};
use crate::log::{Journal, Log};
use crate::{Env, import};

pub struct Session {
    env: Rc<Env>,
    pub conversation: Conversation,
    pub journal: Rc<Journal>,
    read_only: Option<String>,
    /// The agent last built, and its entry.
    built: RefCell<Option<(EntryId, Rc<Loaded>)>>,
    /// The agent that takes over before the next Plan of the run under way.
    successor: RefCell<Option<Loaded>>,
    running: RefCell<Option<run::Running>>,
    /// Why the run waits, if it does.
    pause: RefCell<Option<Pause>>,
    /// The run was found unfinished, and hasn't been taken up since.
    restored: Cell<bool>,
    breakpoints: RefCell<Breakpoints>,
    stepping: Cell<bool>,
    /// The branch that the latest fork left was in a dry run.
    was_dry: Cell<bool>,
}

impl Session {
    pub const NONE: &str = "No conversation is open. Load an agent first.";

    pub fn new(env: Rc<Env>, journal: Rc<Journal>, log: Log) -> Self {
        let conversation = Conversation::new(log.entries, env.world.clock.clone(), journal.clone());
        if conversation.branch().leaf != log.leaf {
            conversation.checkout(log.leaf);
        }
        let read_only = log.damage.map(|why| format!("{why} The stored conversation is left as it is."));
        let (built, successor, running, pause, restored, breakpoints, stepping, was_dry) = Default::default();
        Self {
            env,
            conversation,
            journal,
            read_only,
            built,
            successor,
            running,
            pause,
            restored,
            breakpoints,
            stepping,
            was_dry,
        }
    }

    pub fn leaf(&self) -> Option<EntryId> {
        self.conversation.branch().leaf
    }

    /// Emits the start of a snapshot: `Opened` and the branch's entries.
    pub fn show(&self) {
        let entries = self.conversation.entries();
        let contacts = self.journal.is_untrusted().then(|| import::contacts(&entries));
        let opened = Opened { id: self.journal.id.clone(), read_only: self.read_only.clone(), contacts };
        self.env.emit(Event::Opened(opened));
        self.journal.writer.failure().into_iter().for_each(|why| self.env.emit(Event::Unstored(why)));
        agent::path(&entries, self.leaf()).into_iter().for_each(|entry| self.env.emit(Event::Entry(entry.clone())));
    }

    /// Ends a snapshot with the state that the branch was left in.
    pub async fn restore(&self) {
        let approval = match self.agent().await {
            Ok(loaded) => loaded.agent.awaited_approval(&self.conversation),
            Err(_) if self.journal.is_untrusted() => None,
            Err(why) => {
                self.env.emit(Event::Problem(why));
                None
            }
        };
        let unfinished = self.conversation.branch().run.is_some();
        self.restored.set(unfinished);
        self.stepping.set(false);
        self.rest(approval.or(unfinished.then_some(Pause::Left)));
    }

    /// Says that the loop waits, or has ended.
    fn rest(&self, mut pause: Option<Pause>) {
        if let (Some(Pause::Approval { ticket, .. }), Some(leaf)) = (&mut pause, self.leaf()) {
            *ticket = (leaf, self.conversation.entries()[leaf as usize].at);
        }
        self.stepping.set(self.stepping.get() && pause.is_some());
        self.pause.replace(pause.clone());
        self.journal.writer.hurry();
        self.show_branches();
        self.env.emit(Event::State(pause.map_or(State::Idle, State::Paused)));
    }

    fn show_branches(&self) {
        let tree = tree::of(&self.conversation.entries(), self.leaf());
        tree.into_iter().for_each(|tree| self.env.emit(Event::Branches(tree)));
    }

    pub async fn trust(&self) {
        if self.journal.is_untrusted() {
            self.journal.trust();
            self.show();
            self.restore().await;
        }
    }

    pub fn note(&self, text: String) -> Result<(), String> {
        self.may_change()?;
        self.conversation.append(Body::Note(text));
        Ok(())
    }

    /// Whether all of the stored conversation could be read.
    pub fn is_whole(&self) -> bool {
        self.read_only.is_none()
    }

    fn may_change(&self) -> Result<(), String> {
        self.read_only.as_ref().map_or(Ok(()), |why| Err(format!("This conversation can only be read. {why}")))
    }

    pub fn may_run(&self) -> Result<(), String> {
        if self.journal.is_untrusted() {
            return Err("This conversation came from outside. Check what it would contact, and trust it first.".into());
        }
        self.may_change()
    }

    /// The latest agent of the branch.
    pub fn info(&self) -> AgentInfo {
        agent_entry(&self.conversation.entries(), self.leaf()).map_or_else(file::plain, |(_, info)| info.clone())
    }

    /// The agent of the next Plan.
    pub fn next_info(&self) -> AgentInfo {
        self.successor.borrow().as_ref().map_or_else(|| self.info(), |successor| successor.info.clone())
    }

    pub fn is_running(&self) -> bool {
        self.running.borrow().is_some()
    }

    pub async fn agent(&self) -> Result<Rc<Loaded>, String> {
        self.agent_at(self.leaf()).await
    }

    /// The agent that was in charge at `entry`.
    pub async fn agent_at(&self, entry: Option<EntryId>) -> Result<Rc<Loaded>, String> {
        let (id, info) = {
            let entries = self.conversation.entries();
            let (id, info) = agent_entry(&entries, entry).ok_or("There is no such step.")?;
            if let Some((_, loaded)) = self.built.borrow().as_ref().filter(|(built, _)| *built == id) {
                return Ok(loaded.clone());
            }
            (id, info.clone())
        };
        // Building runs the code of its extensions.
        if self.journal.is_untrusted() {
            self.may_run()?;
        }
        let built = Loaded::build(info, &self.env).await;
        let loaded = Rc::new(built.map_err(|why| format!("This conversation's agent can't run. {}", why.message))?);
        self.built.replace(Some((id, loaded.clone())));
        Ok(loaded)
    }

    /// Puts another agent in charge from here on.
    fn adopt(&self, loaded: Loaded) -> Rc<Loaded> {
        let id = self.conversation.append(Body::Agent(Box::new(loaded.info.clone())));
        let loaded = Rc::new(loaded);
        self.built.replace(Some((id, loaded.clone())));
        loaded
    }

    /// Adopts the agent file if it has changed since the branch took it. An imported agent came from no file here.
    pub fn take_file(&self, file: Loaded) {
        let current = agent_entry(&self.conversation.entries(), self.leaf()).map(|(id, info)| (id, info.clone()));
        let Some((id, info)) = current else { return };
        if info == file.info {
            self.built.replace(Some((id, Rc::new(file))));
        } else if info.source.is_some() && info.source != file.info.source && self.is_whole() {
            self.adopt(file);
        }
    }
}

/// The latest Agent entry on the path to `entry`.
fn agent_entry(entries: &[Entry], entry: Option<EntryId>) -> Option<(EntryId, &AgentInfo)> {
    let get = |id: Option<EntryId>| entries.get(id? as usize);
    std::iter::successors(get(entry), |entry| get(entry.parent)).find_map(|entry| match &entry.body {
        Body::Agent(info) => Some((entry.id, &**info)),
        _ => None,
    })
}
