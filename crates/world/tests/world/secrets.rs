//! A secret goes only where it was bound, and never comes back.

use futures::StreamExt;
use loopscope_world::secrets::{Binding, Place, Vault, bindings, names, scrubbed};
use loopscope_world::{HttpError, Request};

fn request(url: &str, header: &str) -> Request {
    let headers = vec![(header.into(), "Bearer ${KEY}".into())];
    Request { method: "POST".into(), url: url.into(), headers, body: "${KEY}".into() }
}

fn bound_at(place: &Request, secret: &str) -> Vault {
    let mut vault = Vault::default();
    bindings(&place.url, &place.headers).into_iter().for_each(|binding| vault.bind(binding, secret.into()));
    vault
}

fn holding(secrets: &[(&str, &str)]) -> Vault {
    let mut vault = Vault::default();
    for (name, secret) in secrets {
        let place = Place::Header("authorization".into());
        vault.bind(Binding { name: (*name).into(), origin: "https://a.example".into(), place }, (*secret).into());
    }
    vault
}

#[test]
fn only_well_formed_marks_are_names() {
    assert_eq!(names("${A} $B ${} ${c d} ${E${F_1} ${G").collect::<Vec<_>>(), ["A", "F_1"]);
}

#[test]
fn a_secret_is_filled_in_its_own_header_and_parameter_and_nowhere_else() {
    let vault = bound_at(&request("https://a.example/v1?key=${KEY}", "Authorization"), "s&cr/et");
    let mut sent = request("https://a.example/${KEY}?q=${KEY}&key=${KEY}", "authorization");
    sent.headers.push(("x-echo".into(), "${KEY}".into()));
    let unfilled: Vec<_> = vault.fill(&mut sent).into_iter().map(|binding| binding.place).collect();
    assert_eq!(unfilled, [Place::Query("q".into()), Place::Header("x-echo".into())]);
    assert_eq!(sent.url, "https://a.example/${KEY}?q=${KEY}&key=s%26cr%2Fet");
    assert_eq!([&sent.headers[0].1, &sent.headers[1].1, &sent.body], ["Bearer s&cr/et", "${KEY}", "${KEY}"]);
}

#[test]
fn a_secret_is_not_filled_in_for_any_other_origin() {
    let others = [
        "http://a.example/",
        "https://a.example:8443/",
        "https://a.example.b.example/",
        "https://a.example@b.example/",
        "https://a.example\\@b.example/",
        "https://b.example/?https://a.example",
        "HTTPS://b.example/",
        "//b.example/",
        "/\\b.example/",
        "/\t/b.example/",
    ];
    for home in ["https://a.example/v1", "/api/orders"] {
        let vault = bound_at(&request(home, "authorization"), "secret-1");
        assert_eq!(vault.fill_all(&mut request(home, "authorization"), ""), Ok(()));
        for url in others {
            let mut sent = request(url, "authorization");
            let refusal = vault.fill_all(&mut sent, "Set it.");
            assert!(matches!(refusal, Err(HttpError::Refused(why)) if why.contains("${KEY}")), "{home} to {url}");
            assert_eq!(sent, request(url, "authorization"));
        }
    }
}

#[test]
fn a_new_value_replaces_the_old() {
    let mut sent = request("https://a.example", "authorization");
    holding(&[("KEY", "old-key"), ("KEY", "new-key")]).fill(&mut sent);
    assert_eq!(sent.headers[0].1, "Bearer new-key");
}

#[test]
fn a_secret_is_scrubbed_as_it_is_and_as_urls_and_json_spell_it_but_a_dummy_is_not() {
    let scrubber = holding(&[("KEY", "a/b\"c+d"), ("LOCAL", "ollama"), ("SHORT", "x"), ("EMPTY", "")]).scrubber();
    let echoed = r#"a/b"c+d a%2Fb%22c%2Bd a/b\"c+d a\/b\"c+d ollama x"#;
    assert_eq!(scrubber.text(echoed), "${KEY} ${KEY} ${KEY} ${KEY} ollama x");
}

#[test]
fn a_secret_is_scrubbed_as_go_gson_and_dotnet_escape_it() {
    let echoed = r"a+b\u0026c== a+b\u0026c\u003d\u003d a\u002Bb\u0026c==";
    assert_eq!(holding(&[("KEY", "a+b&c==")]).scrubber().text(echoed), "${KEY} ${KEY} ${KEY}");
}

#[test]
fn only_what_could_start_a_secret_is_held_back() {
    let mut scrubber = holding(&[("KEY", "sk-12345")]).scrubber();
    assert_eq!(scrubber.push("data: ok\n\n".into()), b"data: ok\n\n");
    assert_eq!(scrubber.push("a task-1".into()), b"a ta");
    assert_eq!(scrubber.finish(), b"sk-1");
}

#[test]
fn the_result_is_the_same_however_the_chunks_are_cut() {
    // One starts another, one is inside another, one overlaps itself, and one is its own name.
    let secrets =
        [("A", "sk-abc"), ("B", "sk-abc-longer"), ("C", "x-sk-abc-密钥"), ("D", "ababab"), ("TOKEN_1", "TOKEN_1")];
    let vault = holding(&secrets);
    assert_eq!(vault.scrubber().text("sk-abc-longer sk-abc-long TOKEN_1"), "${B} ${A}-long ${TOKEN_1}");
    let pieces = [&secrets.map(|(_, secret)| secret)[..], &["sk-", "ab", "-long", "x-", " ", "密"]].concat();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let chunks = text.as_bytes().chunks(rng.usize(1..16)).map(|chunk| Ok::<_, ()>(chunk.to_vec()));
        let stream = scrubbed(futures::stream::iter(chunks), vault.scrubber()).map(Result::unwrap);
        let clean = String::from_utf8(futures::executor::block_on(stream.concat())).unwrap();
        assert_eq!(clean, vault.scrubber().text(&text));
        assert!(secrets[..4].iter().all(|(_, secret)| !clean.contains(secret)), "{clean}");
    }
}
