use std::cell::RefCell;
use std::rc::Rc;

use agent::{Context, Conversation, Hook, Message, Point, ToolSpec, Verdict};
use futures::executor::block_on;
use loopscope_toolkit::script::{Install, Sandbox, load, load_extension};
use protocol::{Body, Fault, Input, Observation, Plan, Reply, RunEnd, Via};
use serde_json::json;

use super::{Counted, sandbox};
use crate::support;

fn hooks(hooks: &str) -> Box<dyn Hook> {
    block_on(load("test", &format!("export const hooks = {{{hooks}}};"), &sandbox())).unwrap().1
}

fn conversation() -> Conversation {
    Conversation::new(Vec::new(), Rc::new(world::still::Hasty), Rc::new(|_| {}))
}

fn at(hook: &dyn Hook, mut point: Point, conversation: &Conversation) -> String {
    match block_on(hook.at(&mut point, conversation)) {
        Verdict::Pass => "pass".into(),
        Verdict::Changed(detail) => detail,
        Verdict::Block(why) => format!("block: {why}"),
    }
}

fn spec(name: &str) -> ToolSpec {
    ToolSpec::new(name, "", json!({}), true)
}

#[test]
fn the_example_that_models_are_shown_loads_and_works() {
    let (loader, _) = load_extension(Box::new(|_, _| None), Box::new(|_, _, _| Ok(())), &sandbox());
    let text = &loader.description;
    let example = &text[text.find("export default").unwrap()..text.find("A hook returns").unwrap()];
    let (tools, hook) = block_on(load("sums", example, &sandbox())).unwrap();
    let (add, tool) = &tools[0];
    assert!(loader.confirm && add.read_only && !add.confirm);
    assert_eq!(support::call(&**tool, json!({"a": 1, "b": 2})), Observation::ok("3"));
    let verdict = |a| at(&*hook, Point::BeforeTool(add, &mut json!({"a": a})), &conversation());
    assert_eq!([1, -1].map(verdict), ["pass", "block: No negative numbers."]);
}

#[test]
fn hooks_change_what_their_point_allows() {
    let hook = hooks(
        "message: async ({text}) => ({text: text.trim()}),
         before_model: ({messages}) => ({instructions: messages[0].text, tools: ['b']}),
         after_model: (reply) => ({...reply, text: 'Polite.'}),
         before_tool({args}) { args.limit = 10; },
         after_tool: ({tool}) => ({text: `${tool} is private`}),
         run_end: ({status, answer}) => ({answer: `${status}: ${answer}`})",
    );
    let (log, a) = (conversation(), spec("a"));
    let mut input = Input::new(" Hi ", Via::Prompt);
    assert_eq!(at(&*hook, Point::Message(&mut input), &log), "Changed text.");
    assert_eq!(input.text, "Hi");

    let (tools, messages) = (vec![spec("a").into(), spec("b").into()], vec![Message::user("Hi").into()]);
    let mut context = Context { tools, messages, ..Context::default() };
    assert_eq!(at(&*hook, Point::BeforeModel(&mut context), &log), "Changed instructions and tools.");
    assert_eq!((context.instructions.as_str(), context.tools), ("Hi", vec![spec("b").into()]));

    let mut reply = Reply::default();
    at(&*hook, Point::AfterModel(&mut reply), &log);
    log.append(Body::Plan(Box::new(Plan { reply, ..Plan::default() })));
    let mut end = RunEnd::default();
    at(&*hook, Point::RunEnd(&mut end), &log);
    assert_eq!(end.answer.unwrap(), "done: Polite.");

    let mut arguments = json!({"q": 1});
    at(&*hook, Point::BeforeTool(&a, &mut arguments), &log);
    assert_eq!(arguments, json!({"q": 1, "limit": 10}));

    let mut result = Observation { whole: Some("secret".into()), ..Observation::ok("sec") };
    at(&*hook, Point::AfterTool(&a, &mut result), &log);
    assert_eq!(result, Observation::ok("a is private"));
}

#[test]
fn a_hook_that_goes_wrong_blocks() {
    for (body, why) in [
        ("throw new Error('Oops.')", "Error: Oops. (line 1)"),
        ("for (;;);", "time limit of 5 s"),
        ("return false", "A hook returns nothing"),
        ("return {blocked: 'No.'}", "can't set `blocked`"),
        ("return {text: 1}", "can't set `text` to 1"),
    ] {
        let hook = hooks(&format!("message() {{ {body} }}"));
        let verdict = at(&*hook, Point::Message(&mut Input::default()), &conversation());
        assert!(verdict.starts_with("block: Its message hook failed.") && verdict.contains(why), "{verdict}");
    }
}

#[test]
fn only_defined_points_cost_a_call_and_their_console_is_a_note() {
    let (script, log) = (Rc::new(Counted::default()), conversation());
    let source = "export default {hooks: {turn_end: ({turns}) => console.log(turns)}}";
    let (_, hook) = block_on(load("log", source, &Sandbox { script: script.clone(), ..sandbox() })).unwrap();
    for point in [Point::RunStart, Point::TurnStart, Point::TurnEnd] {
        assert_eq!(at(&*hook, point, &log), "pass");
    }
    assert_eq!(script.0.get(), 2);
    assert_eq!(log.entries()[0].body, Body::Note("log (turn_end): 0".into()));
}

#[test]
fn a_wrong_module_is_refused_with_the_reason() {
    for (source, why) in [
        ("export default {\n  tools: [,,}", "(line 2)"),
        ("export default () => {}", "must `export default {tools"),
        ("export {}", "at least one"),
        ("export default {tool: []}", "unknown field `tool`"),
        ("export default {hooks: {beforeTool() {}}}", "no hook `beforeTool`. Use one of: run_start"),
        ("export default {hooks: {message: 1}}", "must be a function"),
        ("export default {tools: [{name: 'a'}]}", "tools[0]: missing field `execute`"),
        ("export default {tools: [{name: 'a b', execute() {}}]}", "needs a name"),
        ("export default {tools: [{name: 'a', parameters: 1, execute() {}}]}", "JSON Schema"),
        ("export default {tools: Array(2).fill({name: 'a', execute() {}})}", "Two tools are named a"),
    ] {
        let error = block_on(load("bad", source, &sandbox())).err().unwrap();
        assert!(error.starts_with("The extension bad can't be loaded.") && error.contains(why), "{error}");
    }
}

#[test]
fn load_extension_installs_only_a_module_that_loads() {
    let installed = Rc::new(RefCell::new(Vec::new()));
    let record = installed.clone();
    let install: Install = Box::new(move |name, _, tools| match name {
        "taken" => Err("That name is taken.".into()),
        _ => {
            record.borrow_mut().push(format!("{name}: {}", tools[0].name));
            Ok(())
        }
    });
    let read = Box::new(|_: &Conversation, path: &str| match path {
        "missing.js" => None,
        "broken.js" => Some("export default {".into()),
        _ => Some("export const tools = [{name: 'one', execute: () => 1}];".into()),
    });
    let (_, tool) = load_extension(read, install, &sandbox());
    let call = |path| support::call(&*tool, json!({"path": path}));
    for (path, why) in [("missing.js", "Write it first"), ("broken.js", "SyntaxError"), ("taken.js", "is taken")] {
        let result = call(path);
        assert!(result.fault == Some(Fault::Failed) && result.text.contains(why), "{result:?}");
    }
    assert_eq!(call("/ext/count.js").text, "Loaded count. From your next turn on you can call: one.");
    assert_eq!(*installed.borrow(), ["count: one"]);
}
