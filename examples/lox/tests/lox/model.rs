//! The compiler reads variables in place where it can, which is wrong if anything between may write
//! them. Random expressions full of such writes are compared with a plain evaluation of their trees.

use crate::support::{run, stressed};
use fastrand::Rng;
use kernel_gc::Heap;

/// Locals, captured locals, a global and a field.
const PLACES: [&str; 6] = ["a", "b", "c", "d", "g", "o.f"];

enum Tree {
    Number(f64),
    Read(usize),
    Write(usize, Box<Tree>),
    /// A call that adds 1 to `c`, takes 1 from `d`, and returns its argument.
    Call(Box<Tree>),
    Negate(Box<Tree>),
    Binary(&'static str, Box<[Tree; 2]>),
    /// `left OPERATOR right and yes or no`.
    Choice(&'static str, Box<[Tree; 4]>),
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

fn tree(random: &mut Rng, depth: u32) -> Tree {
    let (shape, place) = (random.u32(..if depth == 0 { 3 } else { 11 }), random.usize(..6));
    let number = [0.0, 1.0, 2.0, 0.5, 40_000.0][random.usize(..5)];
    let operator = pick(random, &["+", "-", "+", "-", "*", "and", "or"]);
    let test = pick(random, &["<", "<=", ">", ">=", "==", "!="]);
    let mut child = |_| tree(random, depth - 1);
    match shape {
        0 => Tree::Number(number),
        1 | 2 => Tree::Read(place),
        3 | 4 => Tree::Write(place, child(0).into()),
        5 => Tree::Call(child(0).into()),
        6 => Tree::Negate(child(0).into()),
        7 => Tree::Choice(test, std::array::from_fn(child).into()),
        _ => Tree::Binary(operator, std::array::from_fn(child).into()),
    }
}

fn passes(left: f64, test: &str, right: f64) -> bool {
    match test {
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        ">=" => left >= right,
        "==" => left == right,
        _ => left != right,
    }
}

impl Tree {
    fn source(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Read(place) => PLACES[*place].into(),
            Self::Write(place, value) => format!("({} = {})", PLACES[*place], value.source()),
            Self::Call(value) => format!("shift({})", value.source()),
            Self::Negate(value) => format!("-{}", value.source()),
            Self::Binary(op, both) => format!("({} {op} {})", both[0].source(), both[1].source()),
            Self::Choice(test, parts) => {
                let [left, right, yes, no] = parts.each_ref().map(Self::source);
                format!("({left} {test} {right} and {yes} or {no})")
            }
        }
    }

    fn value(&self, places: &mut [f64; 6]) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Read(place) => places[*place],
            Self::Write(place, value) => {
                places[*place] = value.value(places);
                places[*place]
            }
            Self::Call(value) => {
                let value = value.value(places);
                (places[2], places[3]) = (places[2] + 1.0, places[3] - 1.0);
                value
            }
            Self::Negate(value) => -value.value(places),
            Self::Binary(operator, both) => match (both[0].value(places), *operator) {
                (left, "or") => left,
                (_, "and") => both[1].value(places),
                (left, "+") => left + both[1].value(places),
                (left, "-") => left - both[1].value(places),
                (left, _) => left * both[1].value(places),
            },
            Self::Choice(test, parts) => {
                let yes = passes(parts[0].value(places), test, parts[1].value(places));
                parts[if yes { 2 } else { 3 }].value(places)
            }
        }
    }
}

fn program_and_output(seed: u64) -> (String, String) {
    let (random, mut places) = (&mut Rng::with_seed(seed), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let mut source = "class O {} var g = 5; { var a = 1; var b = 2; var c = 3; var d = 4;
        var o = O(); o.f = 6; fun shift(x) { c = c + 1; d = d - 1; str(x); return x; }\n"
        .to_owned();
    let mut printed = Vec::new();
    for _ in 0..8 {
        let (one, other) = (tree(random, 4), tree(random, 2));
        let (value, test) = (one.value(&mut places), pick(random, &["<", ">=", "==", "!="]));
        source += &match random.u32(..3) {
            0 => format!("{};\n", one.source()),
            1 => {
                printed.push(value);
                format!("print {};\n", one.source())
            }
            _ => {
                printed.push(passes(value, test, other.value(&mut places)).into());
                format!("if ({} {test} {}) print 1; else print 0;\n", one.source(), other.source())
            }
        };
    }
    source += "print a; print b; print c; print d; print g; print o.f; }";
    let lines = printed.iter().chain(&places).map(|number| format!("{number}\n").to_lowercase());
    (source, lines.collect())
}

#[test]
fn expressions_evaluate_as_their_trees_do() {
    for seed in 0..600 {
        let (source, expected) = program_and_output(seed);
        let heap = if seed % 60 == 0 { stressed() } else { Heap::new() };
        assert_eq!(run(heap, &source).unwrap(), expected, "seed {seed}:\n{source}");
    }
}
