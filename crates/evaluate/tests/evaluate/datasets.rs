use loopscope_evaluate::dataset;
use protocol::evaluate::Dataset;

use crate::fuzz::{garble, rounds};
use crate::rig::{SINGLE, evaluate, read};

const CLEAN: &str = "input,city,__expected1\n\"Hi, you\",Leeds,contains:a\n\"Two\nlines\",,\"contains-any:a,b\"\n";

#[test]
fn a_table_as_people_save_it_reads_like_a_clean_one() {
    let saved = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("Cases for March,,\n\n{CLEAN},,\n\n"),
        format!("Input, output and checks\n{CLEAN}"),
        CLEAN.replacen("input,city,__expected", " Input ,city,__EXPECTED", 1),
        "sep=;\ninput;city;__expected1\nHi, you;Leeds;contains:a\n;;\n\"Two\nlines\";;contains-any:a,b".into(),
        "\tinput\tcity\t__expected1\t\n0\tHi, you\tLeeds\tcontains:a\t\n1\t\"Two\nlines\"\t\tcontains-any:a,b".into(),
    ];
    for text in saved {
        assert_eq!(read("cases.csv", &text), read("cases.csv", CLEAN), "{text}");
    }
}

#[test]
fn json_lines_and_yaml_read_like_the_table() {
    let lines = r#"{"vars": {"input": "Hi, you", "city": "Leeds"}, "assert": [{"type": "contains", "value": "a"}]}

        {"INPUT": "Two\nlines", "__expected": "contains-any:a,b"}"#;
    let yaml = r#"
        - {vars: {input: "Hi, you", city: Leeds}, assert: [{type: contains, value: a}]}
        - {vars: {input: "Two\nlines"}, assert: [{type: contains-any, value: "a,b"}]}"#;
    let table = read("cases.csv", CLEAN).unwrap();
    assert_eq!(table.rows[1], ["Two\nlines", "", "contains-any:a,b"]);
    assert_eq!([read("cases.jsonl", lines).unwrap(), read("cases.YML", yaml).unwrap()], [table.clone(), table]);
}

#[test]
fn what_would_lose_a_case_or_an_assertion_is_refused_with_its_place() {
    let files = [
        ("a.csv", "question,__expected\nHi,a", "No column is called `input`"),
        ("a.csv", "input,__expected\n\nHi,contains-any:a,b", "line 3: `b` is under no heading"),
        ("a.csv", "input,__expected\nHi,a\n\"Oh,b\nBye,c", "line 3: A quote opens here"),
        ("a.csv", "input,__expected\n\"Oh,b\nBye,c\n\"Hi\",d", "line 2: A quote opens here"),
        ("a.csv", "input,__expected\n,a", "line 2: The `input` is empty"),
        ("a.csv", "input,_expected\nHi,a", "line 1: The column `_expected` is unsupported"),
        ("a.csv", "input,Input\nHi,a", "line 1: Two columns"),
        ("a.csv", "input\n", "The file has no cases"),
        ("a.csv", &format!("input\n{}", "Hi\n".repeat(10_001)), "10,000 cases at most"),
        ("a.jsonl", "{\"input\": \"Hi\"}\n{\"input\":", "line 2: This isn't JSON"),
        ("a.yaml", "- {input: Hi, asserts: [is-json]}", "case 1: `asserts` should be `assert`"),
        ("a.yaml", "- vars: {question: Hi}", "case 1: It has no `input`"),
    ];
    for (name, text, message) in files {
        let error = read(name, text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    let unchecked = evaluate(&[SINGLE], read("a.csv", "input,Expected\nHi,a").unwrap());
    assert!(unchecked.unwrap_err().contains("nothing would be checked"));
}

#[test]
fn a_written_table_holds_no_formula_and_reads_back_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in rounds(500) {
        let mut cell = || (0..4).map(|_| random.choice(*b"=+-@'\",;\t\n a1").unwrap() as char).collect::<String>();
        let rows = (0..3).map(|_| vec![format!("{}x", cell()).trim().into(), cell().trim().into()]).collect();
        let table = Dataset { columns: vec!["input".into(), "=x".into()], rows };
        let text = dataset::write(&table);
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).records() {
            assert!(record.unwrap().iter().all(|cell| !cell.trim().starts_with(['=', '+', '-', '@'])), "{text}");
        }
        assert_eq!(read("cases.csv", &text), Ok(table));
    }
}

#[test]
fn any_text_gives_a_whole_table_or_an_error() {
    let pieces = ["input", "__expected", "vars", ",", ";", "\t", "\n", "\r", "\"", "{", "}", ": ", "- ", "é", "\u{4}"];
    let mut random = fastrand::Rng::with_seed(2);
    let case = r#"{"vars": {"input": "Hi", "n": [1]}, "assert": [{"type": "cost", "threshold": 1, "value": "a"}]}"#;
    let files = [("a.csv", CLEAN.into()), ("a.jsonl", format!("{case}\n{case}")), ("a.yaml", format!("- {case}"))];
    for (_, (name, file)) in rounds(3000).zip(files.iter().cycle()) {
        let jumble: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
        let text = if random.bool() { jumble } else { garble(&mut random, file) };
        if let Ok(table) = read(name, &text) {
            assert!(table.rows.iter().all(|row| row.len() == table.columns.len()), "{text}");
        }
    }
}

#[test]
fn a_prefix_and_a_suffix_keep_their_spaces() {
    let table = read("a.csv", "__prefix,input,__suffix\n\"Say: \", Hello ,\" in French\"").unwrap();
    assert_eq!(table.rows[0], ["Say: ", "Hello", " in French"]);
}
