//! OpenAPI documents become tools that send the right requests.

use std::cell::RefCell;
use std::rc::Rc;

use loopscope_modules::call;
use schema::Schema;
use serde_json::{Value, json};
use toolkit::{HttpSettings, HttpTool, Templates};
use world::{HttpError, Request, Response};

use crate::fuzz;

#[path = "../../../toolkit/tests/toolkit/support.rs"]
mod support;

#[derive(Default)]
struct Recorder(RefCell<Request>);

#[async_trait::async_trait(?Send)]
impl world::Http for Recorder {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.0.replace(request);
        Ok(Response::whole(200, "text/plain", "ok"))
    }
}

fn settings(tool: &Value) -> HttpSettings {
    serde_json::from_value(tool["http"].clone()).unwrap()
}

/// Imports, and holds each tool to what an agent file asks of it.
fn import(input: Value) -> Value {
    let output = call("openapi", &input).unwrap();
    for tool in output["tools"].as_array().unwrap() {
        Schema::compile(&tool["parameters"]).unwrap_or_else(|why| panic!("{why} in {tool}"));
        settings(tool).check(&tool["parameters"]).unwrap_or_else(|why| panic!("{why:?} in {tool}"));
    }
    output
}

fn spec(paths: Value, components: Value) -> Value {
    json!({"openapi": "3.0.3", "servers": [{"url": "https://a.example/"}], "paths": paths, "components": components})
}

/// A document whose one operation takes a JSON body that fits the schema `Root`.
fn with_body(schemas: Value) -> Value {
    let body = json!({"content": {"application/json": {"schema": to("Root")}}});
    import(json!({"spec": spec(json!({"/": {"post": {"requestBody": body}}}), json!({"schemas": schemas}))}))
}

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn problems(tool: &Value, arguments: &Value) -> Vec<String> {
    Schema::compile(&tool["parameters"]).unwrap().check(arguments)
}

fn send(tool: &Value, arguments: Value) -> Request {
    assert_eq!(problems(tool, &arguments), [""; 0], "{}", tool["name"]);
    let http = Rc::new(Recorder::default());
    assert_eq!(
        support::call(
            &HttpTool { settings: settings(tool), http: http.clone(), modules: Rc::new(Templates) },
            arguments
        )
        .text,
        "ok"
    );
    http.0.take()
}

fn line(request: &Request) -> String {
    format!("{} {} {}", request.method, request.url, request.body).trim_end().into()
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item.pointer(key).and_then(Value::as_str).unwrap()).collect()
}

#[test]
fn each_of_petstores_operations_sends_its_request() {
    let Some(corpus) = std::env::var_os("LOOPSCOPE_CORPUS") else {
        assert!(std::env::var_os("CI").is_none(), "LOOPSCOPE_CORPUS must be set in CI");
        return println!("skipped: LOOPSCOPE_CORPUS is not set");
    };
    let text = std::fs::read_to_string(std::path::Path::new(&corpus).join("openapi/petstore.yaml")).unwrap();
    let output = import(json!({"spec": call("yaml", &text.into()).unwrap()["value"]}));
    let pet = json!({"name": "Rex", "photoUrls": []});
    let cases = [
        ("updatePet", pet.clone(), r#"PUT /pet {"name":"Rex","photoUrls":[]}"#),
        ("addPet", pet, r#"POST /pet {"name":"Rex","photoUrls":[]}"#),
        ("findPetsByStatus", json!({"status": "sold"}), "GET /pet/findByStatus?status=sold"),
        ("findPetsByTags", json!({"tags": ["a b", "c"]}), "GET /pet/findByTags?tags=a%20b&tags=c"),
        ("getPetById", json!({"petId": 1}), "GET /pet/1"),
        ("updatePetWithForm", json!({"petId": 1, "name": "Rex"}), "POST /pet/1?name=Rex"),
        ("deletePet", json!({"petId": 1}), "DELETE /pet/1"),
        ("uploadFile", json!({"petId": 1, "body": "abc"}), "POST /pet/1/uploadImage abc"),
        ("getInventory", json!({}), "GET /store/inventory"),
        ("placeOrder", json!({"petId": 1}), r#"POST /store/order {"petId":1}"#),
        ("getOrderById", json!({"orderId": 2}), "GET /store/order/2"),
        ("deleteOrder", json!({"orderId": 2}), "DELETE /store/order/2"),
        ("createUser", json!({"username": "a"}), r#"POST /user {"username":"a"}"#),
        ("createUsersWithListInput", json!({"body": [{"id": 1}]}), r#"POST /user/createWithList [{"id":1}]"#),
        ("loginUser", json!({"username": "a", "password": "&"}), "GET /user/login?username=a&password=%26"),
        ("logoutUser", json!({}), "GET /user/logout"),
        ("getUserByName", json!({"username": "a/b"}), "GET /user/a%2Fb"),
        ("updateUser", json!({"username": "a", "body_username": "b"}), r#"PUT /user/a {"username":"b"}"#),
        ("deleteUser", json!({"username": "a"}), "DELETE /user/a"),
    ];
    assert_eq!(column(&output["tools"], "/name"), cases.iter().map(|case| case.0).collect::<Vec<_>>());
    for (tool, (_, arguments, expected)) in output["tools"].as_array().unwrap().iter().zip(cases) {
        assert_eq!(line(&send(tool, arguments)).replace("https://petstore3.swagger.io/api/v3", ""), expected);
    }
    assert_eq!([&output["skipped"], &output["unenforced"]], [&json!([]); 2]);
    assert!(!output.to_string().contains("api_key"));
}

#[test]
fn a_cyclic_schema_is_checked_down_to_its_repeat() {
    let properties = json!({"n": {"type": "integer"}, "kids": {"type": "array", "items": to("Root")}, "a": to("A")});
    let output = with_body(json!({"Root": {"type": "object", "properties": properties}, "A": {"allOf": [to("A")]}}));
    let tool = &output["tools"][0];
    assert_eq!(send(tool, json!({"kids": [{"kids": [{"n": 1}]}]})).body, r#"{"kids":[{"kids":[{"n":1}]}]}"#);
    assert_eq!(problems(tool, &json!({"n": "1", "kids": [2]})).len(), 2);
    assert!(column(&output["unenforced"], "/reason")[0].contains("holds itself"));
}

#[test]
fn references_that_double_at_each_level_stay_small() {
    let doubled = |twice: fn(Value) -> Value| {
        let levels = (0..40).map(|n| (format!("L{n}"), twice(to(&format!("L{}", n + 1)))));
        with_body(levels.chain([("Root".into(), to("L0")), ("L40".into(), json!({}))]).collect())
    };
    let output = doubled(|next| json!({"properties": {"a": next, "b": next}}));
    assert!(output.to_string().len() < 20_000 && column(&output["unenforced"], "/reason")[0].contains("too large"));
    assert!(column(&doubled(|next| json!({"allOf": [next, next]}))["skipped"], "/reason")[0].contains("too many"));
}

#[test]
fn schemas_are_merged_and_lose_only_what_cannot_be_sent_or_checked() {
    let base = json!({"required": ["id", "name"], "properties": {"id": to("Id"), "name": {"type": "string"}}});
    let more = json!({"properties": {
        "name": {"pattern": "^(?!x)", "maxLength": 3},
        "size": {"type": "string", "enum": ["s"], "nullable": true},
        "age": {"minimum": 0, "exclusiveMinimum": true},
        "far": {"$ref": "https://b.example/far.json"},
    }});
    let output = with_body(json!({"Id": {"readOnly": true}, "Base": base, "Root": {"allOf": [to("Base"), more]}}));
    let properties = json!({
        "name": {"type": "string", "maxLength": 3},
        "size": {"type": ["string", "null"], "enum": ["s", null]},
        "age": {"exclusiveMinimum": 0},
        "far": {},
    });
    let expected =
        json!({"type": "object", "properties": properties, "required": ["name"], "additionalProperties": false});
    assert_eq!(output["tools"][0]["parameters"], expected);
    let reasons = column(&output["unenforced"], "/reason");
    assert!(reasons[0].starts_with("properties.name.pattern") && reasons[1].contains("another file"), "{reasons:?}");
}

#[test]
fn parameters_follow_their_styles_and_secrets_come_only_from_the_agent_file() {
    let (list, object) = (json!({"type": "array"}), json!({"type": "object"}));
    let parameters = json!([
        {"name": "ids", "in": "query", "explode": false, "schema": list},
        {"name": "page[size]", "in": "query"},
        {"name": "deep", "in": "query", "style": "deepObject", "schema": object},
        {"name": "flat", "in": "query", "schema": object},
        {"name": "id", "in": "header"},
        {"name": "X-Pass", "in": "header", "required": true},
        {"name": "access_token", "in": "query", "required": true},
    ]);
    let paths = json!({"/a/${id}": {"parameters": [{"name": "id", "in": "path"}], "get": {"parameters": parameters}}});
    let schemes = json!({"securitySchemes": {"k": {"type": "apiKey", "in": "header", "name": "x-pass"}}});
    let output = import(json!({"spec": spec(paths, schemes), "headers": {"X-Pass": "${KEY}"}}));
    let arguments = json!({"ids": [1, 2], "page_size": 3, "deep": {"a": 4}, "flat": {"b": 5}, "id": 6, "path_id": 7});
    let request = send(&output["tools"][0], arguments);
    assert_eq!(request.url, "https://a.example/a/%247?ids=1,2&page%5Bsize%5D=3&deep%5Ba%5D=4&b=5");
    assert_eq!(request.headers, [("x-pass".into(), "${KEY}".into()), ("id".into(), "6".into())]);
    assert_eq!(problems(&output["tools"][0], &json!({"path_id": 1, "access_token": "t"})).len(), 1);
    assert!(column(&output["unenforced"], "/reason")[0].contains("access_token"));
}

#[test]
fn forms_are_sent_and_files_are_skipped() {
    let post = |mime: &str, schema: Value| json!({"post": {"requestBody": {"content": {mime: {"schema": schema}}}}});
    let paths = json!({
        "/form": post("application/x-www-form-urlencoded", json!({"properties": {"a": {}}})),
        "/file": post("multipart/form-data", json!({"properties": {"a": {"format": "binary"}}})),
        "/image": post("image/png", json!({})),
    });
    let output = import(json!({"spec": spec(paths, json!({}))}));
    assert_eq!(line(&send(&output["tools"][0], json!({"a": "b c"}))), "POST https://a.example/form a=b%20c");
    assert_eq!(column(&output["skipped"], "/name"), ["post_file", "post_image"]);
}

#[test]
fn servers_are_resolved_and_credentials_reach_only_one() {
    let urls = |server: Value, more: Value| {
        let away = json!({"servers": [{"url": "https://b.example"}], "get": {}});
        let mut input = more;
        input["spec"] = json!({"openapi": "3.1.0", "servers": [server], "paths": {"/b": away, "/a": {"get": {}}}});
        column(&import(input)["tools"], "/http/url").join(" ")
    };
    let variable = json!({"url": "https://{zone}.example/v1", "variables": {"zone": {"default": "eu"}}});
    assert_eq!(urls(variable.clone(), json!({})), "https://b.example/b https://eu.example/v1/a");
    assert_eq!(urls(variable, json!({"headers": {"A": "${KEY}"}})), "https://eu.example/v1/a");
    assert_eq!(urls(json!({"url": "/v1"}), json!({"base_url": "http://c/"})), "http://c/b http://c/v1/a");
    assert_eq!(urls(json!({"url": "https://{zone}.example"}), json!({})), "https://b.example/b");
}

#[test]
fn operations_get_unique_names_and_are_picked_by_them() {
    let long = "x".repeat(70);
    let both = json!({"get": {"operationId": long}, "put": {"operationId": long}});
    let spec = spec(json!({"/a": both, "/b/{id}": {"get": {}, "put": {"operationId": "pets/update"}}}), json!({}));
    let names = [&long[..64], &format!("{}_2", &long[..62]), "get_b_id", "pets_update"];
    assert_eq!(column(&import(json!({"spec": spec}))["tools"], "/name"), names);
    let picked = import(json!({"spec": spec, "operations": ["pets/update", "PUT /a", "get_b_id"]}));
    assert_eq!(column(&picked["tools"], "/name"), names[1..]);
    let error = |input| call("openapi", &input).unwrap_err();
    assert!(error(json!({"spec": spec, "operations": ["petUpdate"]})).ends_with("Did you mean `pets_update`?"));
    assert!(error(json!({"spec": {"swagger": "2.0"}})).contains("Swagger 2"));
    assert!(error(json!({"spec": "text"})).contains("isn't an OpenAPI 3"));
}

#[test]
fn any_document_gives_tools_that_load_and_name_no_secret() {
    const WORDS: &str = "${KEY} ?k=${KEY} $ {KEY} KEY / // { } path query header object array matrix (?= name in \
        schema style type properties required allOf oneOf not items nullable pattern patternProperties enum $ref \
        content application/json multipart/form-data text/${KEY} #/components/schemas/Root #";
    fn any(rng: &mut fastrand::Rng, words: &[&str], depth: usize) -> Value {
        match rng.usize(..if depth == 0 { 3 } else { 7 }) {
            0 => rng.bool().into(),
            1 | 2 => words[rng.usize(..words.len())].into(),
            3 => (0..rng.usize(..3)).map(|_| any(rng, words, depth - 1)).collect(),
            _ => (0..rng.usize(..6)).map(|_| (words[rng.usize(..words.len())], any(rng, words, depth - 1))).collect(),
        }
    }
    let (mut rng, words, mut made) = (fastrand::Rng::with_seed(1), WORDS.split_whitespace().collect::<Vec<_>>(), 0);
    for _ in fuzz::rounds(1500) {
        let [path, server, name, default] = [(); 4].map(|()| [(); 2].map(|()| words[rng.usize(..9)]).concat());
        let (place, mime) = (words[rng.usize(9..12)], words[rng.usize(words.len() - 5..words.len())]);
        let parameter = json!({"name": name, "in": place, "style": "matrix", "schema": any(&mut rng, &words, 3)});
        let content = json!({"content": {mime: {"schema": {"properties": {&name: to("Root")}}}}});
        let post = json!({"parameters": [parameter], "requestBody": content, "responses": {"200": content}});
        let mut spec = spec(json!({path: {"post": post}}), json!({"schemas": {"Root": any(&mut rng, &words, 4)}}));
        spec["servers"][0] = json!({"url": format!("https://a/{server}"), "variables": {"KEY": {"default": default}}});
        for tool in import(json!({"spec": spec}))["tools"].as_array().unwrap() {
            let head = settings(tool).head();
            assert_eq!(world::secrets::bindings(&head.url, &head.headers), []);
            made += 1;
        }
    }
    assert!(made > 200, "{made}");
}
