//! Seeded properties of the log.

use fastrand::Rng;
use protocol::*;

use crate::rig::*;

fn command(random: &mut Rng, rig: &Rig) -> Command {
    let texts = [LATE, "Cancel order SF125.", "Where is SF123?", "Where is SF9?", "订单 \"?\"\n\u{2028}"];
    let text = random.choice(texts).unwrap();
    let plan = random.choice(rig.turns()).and_then(|turn| turn.id);
    let (at, call) = (plan.unwrap_or(0), random.usize(..2));
    let maybe = plan.filter(|_| random.bool());
    match random.u8(..22) {
        0..4 => send(text, random.choice([Via::Prompt, Via::Steer, Via::FollowUp]).unwrap()),
        4..7 => Command::Allow(rig.shown.state.ticket(), None),
        7 => Command::Deny(rig.shown.state.ticket()),
        8..10 => Command::Continue,
        10 => Command::Step,
        11 => Command::Abort,
        12 => Command::Note(text.into()),
        13 => Command::Break(Breakpoints { act: random.bool(), observe: random.bool(), ..Breakpoints::default() }),
        14 => Command::Checkout { leaf: random.u32(..30), summary: random.bool() },
        15 => Command::Edit(Edit::Message { at: at.saturating_sub(1), text: text.into() }),
        16 => Command::Edit(Edit::Agent { at: maybe, instructions: Some(text.into()), model: None }),
        17 => Command::Edit(Edit::Reply { at: maybe, text: text.into(), calls: Vec::new() }),
        18 => Command::Edit(Edit::Fault {
            at: maybe,
            kind: random.choice([ErrorKind::Auth, ErrorKind::Network]).unwrap(),
        }),
        19 => Command::Edit(Edit::Arguments { at, call, text: r#"{"id":"SF124","status":"shipped"}"#.into() }),
        20 => Command::Edit(Edit::Result { at, call, result: Observation::ok(text) }),
        _ => Command::Open(rig.id()),
    }
}

#[test]
fn whatever_the_user_does_the_store_has_what_is_shown_and_it_replays() {
    for seed in 0..50 {
        let (mut random, mut rig) = (Rng::with_seed(seed), Rig::new(ORDERS));
        rig.say(LATE);
        for _ in 0..25 {
            rig.post(command(&mut random, &rig));
            (0..random.choice([0, 3, 25, 200]).unwrap()).for_each(|_| _ = rig.tick());
        }
        rig.shown.problems.clear();
        rig.finish();
        assert_ne!(rig.shown.state, State::Running, "seed {seed}");
        assert_eq!(rig.shown.unstored, [""; 0], "seed {seed}");
        assert_eq!(rig.reloaded().shown.entries, rig.shown.entries, "seed {seed}");
        assert_eq!(replay(&rig.export(), None).unwrap().difference, None, "seed {seed}");
    }
}

#[test]
fn a_kill_at_any_byte_loses_no_stored_entry_and_repeats_no_write() {
    let mut first = Rig::new(ORDERS);
    let whole = first.say(LATE).allow().stored();
    let message = whole.find("{\"id\":3,").unwrap();
    for seed in 0..200 {
        let kept = &whole[..whole.floor_char_boundary(Rng::with_seed(seed).usize(message..whole.len()))];
        let mut rig = Rig::on(Default::default());
        rig.store.put("killed", kept);
        rig.post(Command::Open("killed".into())).shown.problems.clear();
        let stored = kept.lines().filter(|line| serde_json::from_str::<Entry>(line).is_ok()).count();
        assert_eq!(rig.shown.entries, first.shown.entries[..stored], "seed {seed}");
        while let State::Paused(pause) = &rig.shown.state {
            rig.run(if *pause == Pause::Left {
                Command::Continue
            } else {
                Command::Allow(rig.shown.state.ticket(), None)
            });
        }
        let writes = rig.shown.entries.iter().filter(|it| matches!(&it.body, Body::CallStart(it) if !it.read_only));
        assert_eq!((writes.count(), rig.status()), (1, Status::Done), "seed {seed}");
        assert!(rig.store.text("killed").starts_with(kept));
        assert_eq!(rig.reloaded().shown.entries, rig.shown.entries, "seed {seed}");
    }
}

#[test]
fn a_garbled_file_is_refused_or_opened_and_never_panics() {
    let file = include_str!("../fixtures/format-1.jsonl");
    let digits: Vec<_> = file.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
    let mut opened = 0;
    for seed in 0..300 {
        let (mut random, mut garbled) = (Rng::with_seed(seed), file.to_owned());
        let at = *random.choice(&digits).unwrap();
        garbled.replace_range(at..=at, random.choice(["0", "1", "7", "", "4294967295", "-1", "null", "\n"]).unwrap());
        let _ = replay(&garbled, None);
        let mut rig = Rig::on(Default::default());
        if rig.post(Command::Import(garbled)).shown.events.len() == 1 {
            assert_eq!(rig.shown.problems.len(), 1, "seed {seed}");
            continue;
        }
        opened += 1;
        rig.post(Command::Trust);
        for _ in 0..4 {
            let _ = rig.post(command(&mut random, &rig)).try_ask::<Saw>(Query::Saw(random.u32(..30)));
        }
    }
    assert!((30..290).contains(&opened), "{opened}");
}
