//! The calculator gives the right number or says why not.

use fastrand::Rng;

use crate::fuzz;

fn calculate(expression: &str) -> Result<String, String> {
    loopscope_modules::call("calculator", &expression.into()).map(|value| value.as_str().unwrap().to_owned())
}

fn assert_results(cases: &[(&str, &str)]) {
    let results: Vec<_> =
        cases.iter().map(|(text, _)| (*text, calculate(text).unwrap_or_else(|error| error))).collect();
    let wrong: Vec<_> = results.iter().zip(cases).filter(|(result, case)| result.1 != case.1).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn finite_decimals_are_exact() {
    assert_results(&[
        ("2 + 5", "7"),
        ("7 * 10", "70"),
        ("0.1+0.2", "0.3"),
        ("2^100", "1267650600228229401496703205376"),
        ("20!", "2432902008176640000"),
        ("1.5e-12 * 2", "0.000000000003"),
    ]);
}

#[test]
fn other_results_have_fourteen_digits() {
    assert_results(&[
        ("1/3", "0.33333333333333"),
        ("-2/3", "-0.66666666666667"),
        ("1/3e12", "3.3333333333333e-13"),
        ("sqrt(2)", "1.4142135623731"),
        ("sqrt(2)^2", "2"),
        ("ln(e)", "1"),
        ("log(1000)", "3"),
        ("2^pi", "8.8249778270763"),
        ("(1 + 1/10^15)^(10^15)", "2.718281828459"),
        ("2pi", "6.2831853071796"),
        ("1.08^(1/12)", "1.00643403011"),
        ("1.05^2.5", "1.129726321947"),
        ("(1 + 0.05/12)^360", "4.4677443140061"),
    ]);
}

#[test]
fn rounding_is_exact() {
    assert_results(&[
        ("floor(1 - 1e-20)", "0"),
        ("ceil(1 + 1e-20)", "2"),
        ("ceil(-0.5)", "0"),
        ("floor(-2.5)", "-3"),
        ("round(2.5)", "3"),
        ("round(-2.5)", "-3"),
        ("round(7/3)", "2"),
    ]);
}

#[test]
fn precedence_is_as_on_paper() {
    assert_results(&[
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2^-1", "0.5"),
        ("2(3+4)", "14"),
        ("5 - -3", "8"),
        ("floor(2.5)^2", "4"),
        ("8/sqrt(4)*2", "8"),
        ("sin(30°)", "0.5"),
    ]);
}

#[test]
fn what_models_and_chinese_keyboards_type_is_understood() {
    assert_results(&[
        ("2 ** 10", "1024"),
        ("（１２＋３）×４÷【５－３】＝", "30"),
        ("3 x 4 = ?", "12"),
        ("1,000 + 1,234,567.5", "1235567.5"),
        (".5 + 007", "7.5"),
    ]);
}

#[test]
fn percent_is_a_remainder_between_numbers_and_a_hundredth_after_one() {
    assert_results(&[
        ("10 % 3", "1"),
        ("10%(1+2)", "1"),
        ("50%", "0.5"),
        ("15% of 200", "30"),
        ("200 * (1 + 10%)", "220"),
        ("200 * 10% - 5", "15"),
        ("50% - 10%", "0.4"),
    ]);
}

#[test]
fn what_could_mean_two_things_or_nothing_is_refused() {
    let unclear = ["200 + 10%", "7 % -2", "1,5", "0,125", "log(100,100)", "1 000", "1 1/2", "5!!", "2x + 1", "0x10"];
    let meaningless = ["", "1/0", "sqrt(-1)", "(1", "1)", "7 // 2", "1.2.3", "5 km", "1 = 2", "(x: x x)(x: x x)"];
    for expression in unclear.into_iter().chain(meaningless) {
        assert!(calculate(expression).is_err(), "{expression} gave {:?}", calculate(expression));
    }
}

#[test]
fn enormous_calculations_end_with_an_error() {
    for expression in ["9^9^9^9", "9^9^9", "1000000!", "1e999999999", "2^99999", "5000!^2", "floor(1e30)"] {
        assert!(calculate(expression).is_err(), "{expression}");
    }
}

#[test]
fn the_largest_expressions_fit_a_small_stack() {
    let run = || {
        let nest = |inner: &str, depth| format!("{}{inner}{}", "abs(".repeat(depth), ")".repeat(depth));
        for link in ["1+", "1*", "1^", "-"] {
            assert!(calculate(&nest(&(link.repeat(330) + "1"), 64)).is_ok(), "{link}");
        }
        assert!(calculate(&nest("1", 65)).unwrap_err().contains("64 deep"));
        assert!(calculate(&"(".repeat(100_000)).unwrap_err().contains("1000 characters"));
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

fn sum(rng: &mut Rng, depth: u32) -> (String, i128) {
    let (mut text, mut term) = factor(rng, depth);
    let mut total = 0;
    for _ in 0..rng.u8(..3) {
        let (next, value) = factor(rng, depth);
        let operator = rng.choice(['+', '-', '*']).unwrap();
        text = format!("{text} {operator} {next}");
        (total, term) = match operator {
            '+' => (total + term, value),
            '-' => (total + term, -value),
            _ => (total, term * value),
        };
    }
    (text, total + term)
}

fn factor(rng: &mut Rng, depth: u32) -> (String, i128) {
    if depth == 0 || rng.bool() {
        let number = rng.i128(-20..20);
        return (number.to_string(), number);
    }
    let (text, value) = sum(rng, depth - 1);
    if rng.bool() { (format!("({text})"), value) } else { (format!("-abs({text})"), -value.abs()) }
}

#[test]
fn generated_arithmetic_matches_rust() {
    let rng = &mut Rng::with_seed(1);
    for _ in fuzz::rounds(500) {
        let (text, value) = sum(rng, 2);
        assert_eq!(calculate(&text), Ok(value.to_string()), "{text}");
    }
}

#[test]
fn any_input_gives_a_number_or_an_error() {
    let rng = &mut Rng::with_seed(2);
    let pieces: Vec<_> = "1 2 0 . , e + - * / ^ % ! ( ) x ° π sqrt( ln( 长 ３".split(' ').collect();
    for _ in fuzz::rounds(5000) {
        let text: String = (0..rng.u8(1..6)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        assert!(calculate(&text).ok().is_none_or(|number| number.parse::<f64>().is_ok()), "{text}");
    }
}
