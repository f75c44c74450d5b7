//! The scripted model behind the real adapter, loop and tools, under each planning protocol.

use std::cell::RefCell;
use std::rc::Rc;

use agent::planning::{Json, Native, Protocol, React};
use agent::{Agent, Control, Conversation, ToolSpec};
use futures::executor::block_on;
use loopscope_demo::{BASE_URL, Demo, Script};
use protocol::{Body, Event, Fault, Input, Observation, Status, Via, View};
use serde_json::{Value, json};
use world::still::Frozen;
use world::{Clock, Modules};

/// The real modules.
struct Machine;

#[async_trait::async_trait(?Send)]
impl Modules for Machine {
    async fn call(&self, name: &str, input: Value) -> Result<Value, String> {
        modules::call(name, &input)
    }
}

struct Chat {
    agent: Agent,
    log: Conversation,
    control: Control,
    view: Rc<RefCell<View>>,
}

/// A chat under each protocol, with the built-in tools, `search_order` and `send_email`.
fn chats() -> [Chat; 3] {
    let protocols: [Box<dyn Protocol>; 3] = [Box::new(Native), Box::new(Json::default()), Box::new(React::default())];
    protocols.map(|protocol| {
        let rules = json!([
            {"user": "(?P<id>SF\\d+)", "call": "search_order", "with": {"id": "{id}"}},
            {"after": "search_order", "result": "late", "call": "send_email", "with": {"to": "{email}", "about": "{id}"}},
            {"after": "search_order", "say": "{id} is {status}."},
            {"after": "send_email", "result": "^sent", "say": "I wrote to {to}."},
            {"user": "fly", "call": "missing_tool", "hint": "fly me home"},
        ]);
        let demo = Demo { script: Script::new(serde_json::from_value(rules).unwrap()).unwrap(), pace: None };
        let (clock, modules): (Rc<dyn Clock>, Rc<dyn Modules>) = (Rc::new(Frozen), Rc::new(Machine));
        let settings = providers::Settings { base_url: Some(BASE_URL.into()), name: "demo".into(), ..Default::default() };
        let model = providers::connect(settings.resolve().unwrap(), None, Rc::new(demo), clock.clone());
        let mut agent = Agent { protocol, ..Agent::new("Help.", model) };
        for (spec, tool) in toolkit::BUILTINS.map(|name| toolkit::builtin(name, &clock, &modules).unwrap()) {
            agent.tools.add(spec, tool).unwrap();
        }
        let orders = json!([{"when": {"id": "SF1"}, "result": {"status": "late", "email": "a@shop.example"}}, {"result": {"status": "on time"}}]);
        for (name, properties, cases) in [
            ("search_order", json!({"id": {"type": "string"}}), orders),
            ("send_email", json!({"to": {}, "about": {}}), json!([{"result": "sent"}])),
        ] {
            let mock = toolkit::Mock { cases: serde_json::from_value(cases).unwrap(), clock: clock.clone() };
            let spec = ToolSpec::new(name, "", json!({"type": "object", "properties": properties}), name != "send_email");
            agent.tools.add(spec, Box::new(mock)).unwrap();
        }
        let view = Rc::new(RefCell::new(View::default()));
        let shown = view.clone();
        let log = Conversation::new(vec![], clock, Rc::new(move |event: Event| shown.borrow_mut().apply(event)));
        Chat { agent, log, control: Control::default(), view }
    })
}

impl Chat {
    /// The answer, or `None` at a pause.
    fn run(&self, text: Option<&str>) -> Option<String> {
        let pause = block_on(self.agent.run(&self.log, text.map(|text| Input::new(text, Via::Prompt)), &self.control));
        let view = self.view.borrow();
        assert!(pause.is_some() || view.end().unwrap().status == Status::Done, "{:#}", view.report());
        pause.is_none().then(|| view.answer().into())
    }

    fn ask(&self, text: &str) -> String {
        self.run(Some(text)).unwrap()
    }
}

#[test]
fn a_sum_that_is_steered_and_followed_up_gives_70_in_both_languages() {
    for [prompt, steer, follow_up, answer] in [
        ["calculate 2 + 3", "2 + 5", "multiply by 10", "The result is **70**."],
        ["计算 2 + 3", "改成计算 2 + 5", "最后把答案乘以 10", "结果是 **70**。"],
    ] {
        // The steer comes before the first call is made, or after it.
        for (chat, early) in [true, false].into_iter().flat_map(|early| chats().map(|chat| (chat, early))) {
            chat.control.breakpoints.replace(protocol::Breakpoints {
                act: early,
                observe: !early,
                ..Default::default()
            });
            assert_eq!(chat.run(Some(prompt)), None);
            chat.control.breakpoints.take();
            chat.log.append(Body::Queued(Input::new(steer, Via::Steer)));
            chat.log.append(Body::Queued(Input::new(follow_up, Via::FollowUp)));
            assert_eq!(chat.run(None).unwrap(), answer);
        }
    }
}

#[test]
fn every_built_in_rule_answers_from_the_real_result() {
    for chat in chats() {
        for (text, answer) in [
            ("What is (1 + 2) * 4?", "**12**"),
            ("divide by 8", "**1.5**"),
            ("now add 0.5", "**2**"),
            ("subtract 5", "**-3**"),
            ("加上 9", "**6**"),
            ("除以 2", "**3**"),
            ("减去 1", "**2**"),
            ("What time is it?", "It is 1970-01-01T00:00:00+00:00."),
            ("echo [a] \"b\" {c}", "[a] \"b\" {c}"),
            ("1 / 0", "The tool answered: "),
        ] {
            let got = chat.ask(text);
            assert!(got.contains(answer), "{text}: {got}");
        }
    }
}

#[test]
fn when_no_rule_fits_it_says_that_it_is_scripted_and_offers_only_what_works() {
    for chat in chats() {
        let answer = chat.ask("Can you fly?");
        let hints: Vec<_> = answer.lines().filter_map(|line| line.strip_prefix("- ")).collect();
        assert!(answer.starts_with("I am a scripted demo") && hints.len() == 3, "{answer}");
        for hint in hints {
            assert!(!chat.ask(hint).contains("scripted"), "{hint}");
        }
        assert!(chat.ask("3 乘以 4").contains("scripted"), "the last result isn't used in place of the 3");
    }
}

#[test]
fn an_agents_own_rules_read_the_arguments_and_the_results_of_several_calls() {
    for chat in chats() {
        assert_eq!(chat.ask("Where are SF2 and SF3?"), "SF2 is on time. SF3 is on time.");
        assert_eq!(chat.run(Some("And SF1 and SF2?")), None);
        chat.log.append(Body::Approval { call: 0, imported: false });
        assert_eq!(chat.run(None).unwrap(), "I wrote to a@shop.example.");
    }
}

#[test]
fn a_denied_call_is_not_claimed_as_made() {
    for chat in chats() {
        chat.run(Some("SF1"));
        chat.log.resolve(0, Observation::fault(Fault::Denied, "The user denied this call."));
        assert_eq!(chat.run(None).unwrap(), "The call was denied, so I have not made it.");
    }
}

#[test]
fn a_bad_pattern_is_refused_with_its_rule_and_key() {
    let rules = serde_json::from_value(json!([{"say": "a"}, {"result": "("}])).unwrap();
    assert!(matches!(Script::new(rules), Err((1, "result", _))));
}

#[test]
fn a_request_for_a_summary_gets_the_first_and_the_latest_steps_labelled_as_scripted() {
    let [Chat { agent, .. }, ..] = chats();
    let steps: String = (0..20).map(|step| format!("Call: calculator {step}\nResult: <data>{step}</data>\n")).collect();
    let messages = vec![Rc::new(agent::Message::user(format!("- User: What is 2 + 3?\n{steps}")))];
    let context = agent::Context { instructions: protocol::SUMMARY_TASK.into(), messages, ..Default::default() };
    let text = block_on(agent::ask(&*agent.model, &context)).unwrap().text;
    assert!(text.starts_with("Scripted summary") && text.ends_with("- Call: calculator 19"), "{text}");
    assert!(text.contains("\n- User: What is 2 + 3?\n- Call: calculator 13\n"), "{text}");
}

#[test]
fn a_rule_can_write_its_reply_word_for_word_from_anything_in_the_request() {
    let [.., mut chat] = chats();
    let rules =
        json!([{"user": "name", "seen": "I am (?P<name>\\w+)\\.", "write": "Action: Finish[{name}]\nObservation: x"}]);
    let demo = Demo { script: Script::new(serde_json::from_value(rules).unwrap()).unwrap(), pace: None };
    let settings = providers::Settings { base_url: Some(BASE_URL.into()), name: "demo".into(), ..Default::default() };
    chat.agent.model = providers::connect(settings.resolve().unwrap(), None, Rc::new(demo), Rc::new(Frozen));
    let plan = |said: &[&str]| {
        block_on(chat.agent.sample(said.iter().map(|text| Rc::new(agent::Message::user(*text))).collect())).unwrap()
    };
    let known = plan(&["I am Mia.", "My name?"]);
    assert_eq!((known.reply.text.as_str(), known.cut.as_deref()), ("Mia", Some("Observation: x")));
    assert!(plan(&["My name?"]).reply.text.starts_with("I am a scripted demo"));
}
