//! A message looks the same however it arrives, and no call does much work.

use fastrand::Rng;
use loopscope_markdown::Stream;

/// The page after `text` has arrived in pieces of the sizes that `size` gives.
fn page(text: &str, mut size: impl FnMut() -> usize) -> String {
    let (mut stream, mut page, mut end) = (Stream::default(), String::new(), 0);
    loop {
        end = text.ceil_char_boundary(end + size());
        let update = stream.advance(&text[..end]);
        page += &update.settled;
        if end == text.len() && !update.more {
            return page + &update.open;
        }
    }
}

fn whole(text: &str) -> String {
    page(text, || text.len())
}

fn numbered(count: usize, line: fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn long_blocks(count: usize) -> [(String, &'static str); 11] {
    [
        (format!("```js\n{}```", numbered(count, |n| format!("w{n}w = `*`\n\n"))), "<pre class=\"cont\"><code>"),
        (format!("```\n{}\n```", numbered(count, |n| format!("w{n}w,"))), "<pre class=\"cont\"><code>"),
        (
            format!("a|b\n-|-:\n{}", numbered(count, |n| format!("w{n}w|长\n"))),
            "<table class=\"cont\"><tbody><tr><td>w",
        ),
        (numbered(count, |n| format!("- w{n}w\n  - x\n")), "<ul class=\"cont\"><li>w"),
        (numbered(count, |n| format!("> w{n}w\n")), "<blockquote class=\"cont\"><p class=\"cont\">w"),
        (numbered(count, |n| format!("w{n}w\r\n")), "<p class=\"cont\">w"),
        (numbered(count, |n| format!("w{n}w **a b** ")), "<p class=\"cont\">"),
        (numbered(count, |n| format!("w{n}w长。")), "<p class=\"cont\">w"),
        (
            format!("- a\n{}", numbered(count, |n| format!("  - w{n}w\n"))),
            "<li class=\"cont\"><ul class=\"cont\"><li>w",
        ),
        (format!("> - {}", numbered(count, |n| format!("w{n}w "))), "<ul class=\"cont\"><li class=\"cont\">w"),
        (
            format!("1. a\n1. b\n   ```\n{}   ```\n1. c", numbered(count, |n| format!("   w{n}w\n"))),
            "<ol class=\"cont\" start=\"2\"><li class=\"cont\"><pre class=\"cont\"><code>w",
        ),
    ]
}

#[test]
fn a_block_settles_once_the_next_has_begun() {
    let mut stream = Stream::default();
    assert_eq!(stream.advance("a\n#").settled, "");
    let update = stream.advance("a\n#1\n\nb\nc");
    assert_eq!([update.settled, update.open], ["<p>a<br>#1</p>", "<p>b<br>c</p>"]);
    assert_eq!(stream.advance("a\n#1\n\nb\nc").settled, "");
}

#[test]
fn a_long_block_is_continued_and_loses_nothing() {
    for (text, continuation) in long_blocks(3000) {
        let html = whole(&format!("{text}\n\nend"));
        assert!(html.matches(continuation).count() >= 2, "{continuation}");
        assert!(html.ends_with("<p>end</p>") && !html.contains("**") && !html.contains("```"), "{continuation}");
        let words = html.split('w').skip(1).step_by(2).map(|number| number.parse::<usize>().unwrap());
        assert!(words.eq(0..3000), "{continuation}");
    }
}

#[test]
fn a_continued_list_keeps_counting() {
    let html = whole(&numbered(3000, |n| format!("1. {}\n", n + 1)));
    let starts: Vec<_> = html.split("start=\"").skip(1).map(|rest| rest.split_once('"').unwrap()).collect();
    assert!(starts.len() > 3);
    assert!(starts.iter().all(|(start, rest)| rest.starts_with(&format!("><li>{start}</li>"))));
}

#[test]
fn a_huge_message_is_spread_over_calls() {
    let odd = ["\n", "a", ">", "[a]: b\n", "a\n\n", "- "].map(|piece| piece.repeat(200_000 / piece.len()));
    for text in long_blocks(20_000).map(|(text, _)| text).into_iter().chain(odd) {
        let mut stream = Stream::default();
        let calls = (1..1000).find(|_| !stream.advance(&text).more).unwrap();
        assert!((text.len() / 16_384..text.len() / 4096).contains(&calls), "{calls} calls for {:?}", &text[..4]);
    }
}

#[test]
fn ordinary_documents_are_the_same_however_they_are_split() {
    let rng = &mut Rng::with_seed(1);
    let short = [
        "# Title",
        "Title\n===",
        "Some *text*, `code` and 长句。\n#1 is [a link](https://a.test)",
        "- a\n- b\n\t- c",
        "1. a\n\n2. b\n\n   more",
        "- [ ] task",
        "> quote\nlazy",
        "```py\nx = 1\n\n# y\n```",
        "    indented",
        "| a | b |\n|---|:-:|\n| 1 | 2 |",
        "---",
        "<div>\nhtml\n</div>",
        "see [1]",
        "[1]: https://a.test",
    ];
    let long = long_blocks(1000);
    for round in crate::fuzz::rounds(400) {
        let mut text = String::new();
        for index in 0..rng.u8(1..10) {
            text +=
                if round % 10 == 0 && index == 1 { &rng.choice(&long).unwrap().0 } else { rng.choice(short).unwrap() };
            text += rng.choice(["\n", "\n\n", "\n\n\n"]).unwrap();
        }
        let most = 3 + text.len() / 30;
        assert_eq!(page(&text, || rng.usize(1..most)), whole(&text), "{text}");
    }
}

#[test]
fn any_text_gives_balanced_html_of_known_tags() {
    let rng = &mut Rng::with_seed(2);
    let pieces = "a,长, ,\t,\n,\n,\r,> ,- ,1. ,```,```c\n,|,|-|\n,*,`,[,],](http://a),]: ,![,[x] ,<b>,<,\",',\\,#,&,\0";
    let pieces: Vec<_> = pieces.split(',').collect();
    let known: Vec<_> = "p h3 h4 h5 h6 blockquote ul ol li em strong del a code pre span table thead tbody tr th td"
        .split(' ')
        .collect();
    for round in crate::fuzz::rounds(5000) {
        let mut run = |most| (0..rng.u8(1..most)).map(|_| *rng.choice(&pieces).unwrap()).collect::<String>();
        let (start, middle) = (run(20), run(6));
        let text = start + &middle.repeat(if round % 25 == 0 { 9000 / middle.len() } else { 1 }) + &run(9);
        let html = page(&text, || rng.usize(1..=text.len()));
        let mut open = Vec::new();
        for tag in html.split('<').skip(1).map(|rest| rest.split([' ', '>']).next().unwrap()) {
            match tag.strip_prefix('/') {
                Some(name) => assert_eq!(open.pop(), Some(name), "{text:?}"),
                None if known.contains(&tag) => open.push(tag),
                None => assert!(["br", "hr", "input"].contains(&tag), "{text:?}"),
            }
        }
        assert!(open.is_empty(), "{text:?}");
    }
}
