//! The keys that are changed most, as fields.

use leptos::prelude::*;
use protocol::text::{fill, tokens, variables};
use serde_json::Value;

use super::draft::Editor;
use super::values::{self, Shape};
use crate::format;
use crate::widgets::{line, live};

const PROTOCOLS: [&str; 3] = ["native", "json", "react"];
/// The variables that get a field.
const MOST_VARIABLES: usize = 50;

pub fn form(editor: Editor) -> AnyView {
    let field = move |label: &str, path: &[&str], shape, hint| field(editor, label, path, shape, hint);
    let pair = |fields: Vec<AnyView>| view! { <div class="pair">{fields}</div> }.into_any();
    let parts = vec![
        field("Name", &["name"], Shape::Line, ""),
        field("Description", &["description"], Shape::Line, ""),
        model(editor),
        field("Instructions", &["instructions"], Shape::Text, "Write {{name}} for a variable."),
        live(move || vec![line("dim", counts(&editor.value.read(), editor.tool_tokens.get()))]),
        variable_fields(editor),
        field("Messages to offer, one a line", &["prompts"], Shape::Lines, ""),
        pair(vec![
            protocol(editor),
            field("Context window", &["context", "window"], Shape::Number, "The model's"),
            field("Most turns", &["limits", "turns"], Shape::Number, "25"),
            field("Most time", &["limits", "time"], Shape::Number, "No limit"),
        ]),
        line("dim", "Tools are in the YAML, and in the Tools tab."),
    ];
    view! { <fieldset class="stack" aria-label="Form" disabled=move || !editor.readable.get()>{parts}</fieldset> }
        .into_any()
}

fn counts(file: &Value, tools: u64) -> String {
    let own = tokens(&fill(file["instructions"].as_str().unwrap_or_default(), &file["variables"]));
    let (sum, tools) = (format::count(own + tools), format::count(tools));
    format!("About {}, and {tools} for the tools: {sum} in every request.", format::plural(own, "token"))
}

fn field(editor: Editor, label: &str, path: &[&str], shape: Shape, hint: &'static str) -> AnyView {
    let path = StoredValue::new(path.iter().map(|key| key.to_string()).collect::<Vec<_>>());
    let (shown, typed) = (RwSignal::new(String::new()), StoredValue::new(String::new()));
    // What is being typed, such as `0.` or a last space, isn't respelled under the caret.
    Effect::new(move || {
        let value = values::get(&editor.value.read(), &path.read_value()).clone();
        if shape.value(&typed.read_value()) != value {
            typed.set_value(values::text(&value));
            shown.set(typed.get_value());
        }
    });
    let input = move |event: web_sys::Event| {
        typed.set_value(event_target_value(&event));
        editor.type_field(path.get_value(), shape.value(&typed.read_value()));
    };
    // `prop:value` would skip a text that it has set before, whatever was typed since.
    let holder = NodeRef::<leptos::html::Label>::new();
    Effect::new(move |_| {
        let (text, control) = (shown.get(), holder.get()?.last_element_child()?);
        js_sys::Reflect::set(&control, &"value".into(), &text.into()).ok()
    });
    let control = match shape {
        Shape::Line | Shape::Number => {
            view! { <input spellcheck="false" autocomplete="off" placeholder=hint /> }.into_any()
        }
        Shape::Text | Shape::Lines => view! { <textarea placeholder=hint /> }.into_any(),
    };
    view! { <label class="field" node_ref=holder on:input=input>{label.to_owned()}{control}</label> }.into_any()
}

/// In its long form, the field is the model's `name`. The scripted model has no settings.
fn model(editor: Editor) -> AnyView {
    let is_long = Memo::new(move |_| editor.value.read()["model"].is_object());
    let is_real = Memo::new(move |_| is_long.get() || values::text(&editor.value.read()["model"]).contains('/'));
    let name = live(move || match is_long.get() {
        true => vec![field(editor, "Model", &["model", "name"], Shape::Line, "")],
        false => vec![field(editor, "Model", &["model"], Shape::Line, "demo, or PROVIDER/NAME")],
    });
    let settings = live(move || {
        let settings = [("Temperature", "temperature"), ("Most tokens a reply", "max_tokens")];
        let fields = settings.iter().filter(|_| is_real.get());
        fields.map(|(label, key)| field(editor, label, &["model", key], Shape::Number, "The model's")).collect()
    });
    let is_scripted = Memo::new(move |_| editor.value.read()["model"] == "demo");
    let note = "This model is scripted: it follows fixed rules, and ignores the instructions.";
    let service = move || field(editor, "Service URL", &["model", "base_url"], Shape::Line, "The provider's");
    let note = live(move || vec![if is_scripted.get() { line("dim", note) } else { service() }]);
    view! { {name}{note}<div class="pair">{settings}</div> }.into_any()
}

fn protocol(editor: Editor) -> AnyView {
    let chosen = move || editor.value.read()["protocol"].as_str().unwrap_or(PROTOCOLS[0]).to_owned();
    let change =
        move |event: web_sys::Event| editor.type_field(vec!["protocol".into()], event_target_value(&event).into());
    let options = PROTOCOLS.map(|name| view! { <option prop:selected=move || chosen() == name>{name}</option> });
    view! { <label class="field">"Protocol"<select on:change=change>{options}</select></label> }.into_any()
}

fn variable_fields(editor: Editor) -> AnyView {
    let names = Memo::new(move |_| {
        let (file, mut names) = (editor.value.read(), Vec::<String>::new());
        for name in variables(file["instructions"].as_str().unwrap_or_default()) {
            if names.len() < MOST_VARIABLES && names.iter().all(|known| known != name) {
                names.push(name.into());
            }
        }
        names
    });
    let one = move |name: &String| {
        field(editor, &format!("{{{{{name}}}}}"), &["variables", name], Shape::Text, "No value: it is sent as written")
    };
    view! { <div class="stack variables">{live(move || names.read().iter().map(one).collect())}</div> }.into_any()
}
