//! Search among 1,000 facts with real embeddings.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::rc::Rc;

use world::{Http, HttpError, Request, Response};

use super::rig::*;

/// Just enough HTTP for the test's own server.
struct Loopback;

#[async_trait::async_trait(?Send)]
impl Http for Loopback {
    async fn send(&self, Request { url, body, .. }: Request) -> Result<Response, HttpError> {
        let (address, path) = url.trim_start_matches("http://").split_once('/').unwrap();
        let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        stream
            .write_all(format!("POST /{path} HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        Ok(Response::whole(
            answer[9..12].parse().unwrap(),
            "application/json",
            answer.split_once("\r\n\r\n").unwrap().1,
        ))
    }
}

fn order(number: usize) -> Fact {
    let items = ["kettle", "desk lamp", "backpack", "toaster", "blanket", "keyboard", "umbrella"];
    let states = ["was delivered", "is delayed", "was cancelled", "is being packed", "was returned"];
    let key = format!("SF{}", 123_456_600 + number);
    fact("order", &key, &format!("Order {key}, a {}, {}.", items[number % 7], states[number % 5]))
}

/// Facts in the same voice as those that are asked for, which answer none of the questions.
fn filler() -> impl Iterator<Item = Fact> {
    let deeds = "asked the price of,compared two brands of,lent a colleague,read a review of,wants to sell,\
        was given,repaired,is looking for,took a photo of,has lost,threw away,cleaned,borrowed,recommended";
    let things = "a ladder,a rug,a mirror,a drill,a vase,a printer,a suitcase,a watch,a camera,a frying pan,a desk,\
        a raincoat,a torch,a blender,a helmet,a radio,a pillow,a wallet,a bookcase,a fan,a stapler,a teapot,a hammock,\
        a calculator,a doormat,a lawnmower,a necklace,a projector,a skateboard,a thermos,a whiteboard,an iron,\
        a candle,a jigsaw,a kite,a microwave,a notebook,a padlock,a stool,a telescope,a towel,a wardrobe,a globe,a hat";
    things.split(',').flat_map(|thing| deeds.split(',').map(move |deed| note(&format!("The user {deed} {thing}."))))
}

#[test]
fn among_a_thousand_facts_an_order_and_a_paraphrase_are_found() {
    if std::env::var_os("LOOPSCOPE_EMBEDDINGS").is_none() && std::env::var_os("CI").is_none() {
        return writeln!(
            std::io::stderr(),
            "Skipped: memory with real embeddings, as LOOPSCOPE_EMBEDDINGS is not set."
        )
        .unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/support/embeddings.mjs");
    let mut server = Command::new("node").arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("no server").unwrap();
    let (world, embeddings) = (World::new(), json!({"base_url": url + "/v1", "name": "all-MiniLM-L6-v2"}));
    let open = |file| Memory::new(settings(file), "desk", LOCAL_USER, world.clone(), Rc::new(Loopback), world.clone());
    let keywords = open(json!({}));
    let vectors = open(json!({"embeddings": embeddings, "keyword_weight": 0}));
    let both = open(json!({"embeddings": embeddings}));

    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for line in include_str!("questions.txt").lines().filter(|line| !line.starts_with('#')) {
        let parts: Vec<_> = line.split('|').map(str::trim).collect();
        kinds.entry(parts[0]).or_default().push((parts[1], parts[2]));
    }
    let asked = kinds.values().flatten().filter(|(fact, _)| !fact.is_empty()).map(|(fact, _)| note(fact));
    save(&both, asked.chain((0..300).map(order)).chain(filler()).take(1000));
    let all = block_on(both.search("", 0, 0)).total;
    assert_eq!((all, problems(&both, "This fills in the vectors.")), (1000, String::new()));

    for query in ["SF123456789", "Where is my order SF123456789?", "Was the kettle in order SF123456789 returned?"] {
        let found = find(&both, query);
        assert_eq!(found[0], order(189).text);
        assert!(found[1..].iter().all(|text| !text.contains("SF")), "{found:?}");
    }
    assert!(find(&both, "Where is order SF123456999?").iter().all(|text| !text.contains("SF")));

    let is_tuning = std::env::var_os("TUNING").is_some();
    let mut sums = [0; 4];
    println!("| Questions | Count | Keywords | Vectors | Both |");
    for (kind, pairs) in &kinds {
        let pairs = pairs.iter().enumerate().filter(|(index, _)| (index % 3 == 2) == is_tuning).map(|(_, pair)| pair);
        let right = [&keywords, &vectors, &both].map(|memory| {
            let is_right = |(fact, question): &&(&str, &str)| match find(memory, question) {
                found if fact.is_empty() => found.is_empty(),
                found => found.iter().any(|text| text == fact),
            };
            pairs.clone().filter(is_right).count()
        });
        let row = [pairs.count(), right[0], right[1], right[2]];
        println!("| {kind} | {} |", row.map(|count| count.to_string()).join(" | "));
        sums = std::array::from_fn(|column| sums[column] + if *kind == "unrelated" { 0 } else { row[column] });
    }
    println!("| all with a fact | {} |", sums.map(|count| count.to_string()).join(" | "));
    let [count, keywords, _, both] = sums;
    assert!(both > keywords && both * 10 >= count * 8, "{sums:?}");
    server.wait().unwrap();
}
