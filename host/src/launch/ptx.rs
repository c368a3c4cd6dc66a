//! Cutting from a kernel crate's PTX the part that one entry point needs.
//!
//! The driver compiles all that it is given, and a crate has hundreds of the library's kernels that a program
//! never launches.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

/// How the compilers name data that has no name in the source, and that nothing writes.
const ANONYMOUS: [&str; 6] = ["anon_$", "alloc_", "switch_$", "vtable_$", "__unnamed_", "$str"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Entry,
    /// A variable that kernels might write, and of which there must then be only one.
    Static,
    /// A function, or other data.
    Support,
}

/// A directive, a declaration or a definition, as whole lines.
struct Statement<'a> {
    text: &'a str,
    /// Its place among the symbols. A statement that defines none is in every part.
    symbol: Option<usize>,
}

struct Symbol<'a> {
    kind: Kind,
    /// Its declarations and its definition.
    texts: Vec<&'a str>,
    /// The symbols that those name, once that has been asked.
    uses: OnceLock<Vec<usize>>,
}

/// PTX, and which of its symbols use which.
pub(crate) struct Ptx<'a> {
    statements: Vec<Statement<'a>>,
    places: HashMap<&'a str, usize>,
    symbols: Vec<Symbol<'a>>,
    /// What is in every part.
    roots: Vec<usize>,
}

/// Some of the symbols. Entry points that share a static have the same part.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Part(Vec<bool>);

impl Part {
    /// All that is in either.
    pub fn and(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(has, other)| *has |= other);
        self
    }
}

impl<'a> Ptx<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut places, mut symbols) = (HashMap::new(), Vec::new());
        let statements = Vec::from_iter(statements(text).map(|text| {
            let symbol = definition(text).map(|(name, kind)| {
                let at = *places.entry(name).or_insert(symbols.len());
                if at == symbols.len() {
                    symbols.push(Symbol { kind, texts: Vec::new(), uses: OnceLock::new() });
                }
                symbols[at].texts.push(text);
                at
            });
            Statement { text, symbol }
        }));

        let common = statements.iter().filter(|statement| statement.symbol.is_none());
        let mut roots = named_in(common.map(|statement| statement.text), &places);
        // Full debug information has the labels of every function.
        if text
            .lines()
            .find(|line| line.starts_with(".target"))
            .is_some_and(|line| line.contains("debug"))
        {
            roots.extend(0..symbols.len());
        }
        Self { statements, places, symbols, roots }
    }

    /// The part that has no kernel, and tells whether the driver can read the rest.
    #[cfg(any(feature = "gpu", test))]
    pub fn heading(&self) -> Part {
        self.reach(None)
    }

    /// The part that has this entry point, if there is one.
    pub fn part_of(&self, entry: &str) -> Option<Part> {
        let is = |symbol: usize, kind| self.symbols[symbol].kind == kind;
        let mut part =
            self.reach(Some(*self.places.get(entry).filter(|&&at| is(at, Kind::Entry))?));
        let statics = Vec::from_iter((0..self.symbols.len()).filter(|&at| is(at, Kind::Static)));
        if !statics.iter().any(|&at| part.0[at]) {
            return Some(part);
        }
        let entries = (0..self.symbols.len()).filter(|&at| is(at, Kind::Entry));
        let mut others = Vec::from_iter(entries.map(|entry| self.reach(Some(entry))));
        while let Some(sharer) =
            others.iter().position(|other| statics.iter().any(|&at| part.0[at] && other.0[at]))
        {
            part = part.and(others.swap_remove(sharer));
        }
        Some(part)
    }

    #[cfg(feature = "gpu")]
    pub fn has_name_like(&self, start: &str) -> bool {
        self.places.keys().any(|name| name.starts_with(start))
    }

    pub fn text_of(&self, part: &Part) -> String {
        let is_in = |statement: &&Statement| statement.symbol.is_none_or(|at| part.0[at]);
        self.statements.iter().filter(is_in).map(|statement| statement.text).collect()
    }

    fn reach(&self, entry: Option<usize>) -> Part {
        let mut is_reached = vec![false; self.symbols.len()];
        let mut next = Vec::from_iter(self.roots.iter().copied().chain(entry));
        while let Some(at) = next.pop() {
            if !std::mem::replace(&mut is_reached[at], true) {
                let Symbol { texts, uses, .. } = &self.symbols[at];
                next.extend(uses.get_or_init(|| named_in(texts.iter().copied(), &self.places)));
            }
        }
        Part(is_reached)
    }
}

fn named_in<'a>(texts: impl Iterator<Item = &'a str>, places: &HashMap<&str, usize>) -> Vec<usize> {
    let named =
        BTreeSet::from_iter(texts.flat_map(names).filter_map(|name| places.get(name).copied()));
    named.into_iter().collect()
}

/// A line without its comment. A string, which is only ever a hint or a path, ends it too.
fn code_of(line: &str) -> &str {
    line[..line.bytes().position(|byte| matches!(byte, b'/' | b'"')).unwrap_or(line.len())].trim()
}

/// Splits all of `text`. A definition runs to its semicolon or its last brace, and anything else for one line.
fn statements(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = code_of(text.lines().next()?);
        let is_long = first.split_whitespace().any(|word| kind_of(word).is_some());
        let (mut depth, mut len) = (0, 0);
        while len < text.len() {
            // Inside a body, only a line that has a brace can matter.
            if depth > 0 {
                let brace = memchr::memchr2(b'{', b'}', &text.as_bytes()[len..])
                    .map_or(text.len(), |at| len + at);
                len = text[..brace].rfind('\n').map_or(0, |end| end + 1).max(len);
            }
            let line = text[len..].split_inclusive('\n').next().unwrap_or_default();
            let code = code_of(line);
            len += line.len();
            depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
            if depth <= 0 && (!is_long || code.ends_with([';', '}'])) {
                break;
            }
        }
        let statement;
        (statement, text) = text.split_at(len);
        Some(statement)
    })
}

fn kind_of(directive: &str) -> Option<Kind> {
    match directive {
        ".entry" => Some(Kind::Entry),
        ".global" => Some(Kind::Static),
        ".func" | ".const" | ".shared" => Some(Kind::Support),
        _ => None,
    }
}

/// The symbol that a statement declares or defines.
fn definition(statement: &str) -> Option<(&str, Kind)> {
    let kind = code_of(statement.lines().next()?).split_whitespace().find_map(kind_of)?;
    // A function's result and a variable's attributes come before the name, in parentheses.
    let (before, rest) = statement.split_once('(').unwrap_or((statement, ""));
    let name = names(before).next().or_else(|| names(rest.split_once(')')?.1).next())?;
    let is_constant = kind == Kind::Static && ANONYMOUS.iter().any(|start| name.starts_with(start));
    Some((name, if is_constant { Kind::Support } else { kind }))
}

/// The words of `text` that are not directives, registers or numbers.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '.' | '%');
    let words = text.lines().flat_map(move |line| code_of(line).split(move |c| !is_in_word(c)));
    words.filter(|word| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '$'))
            && !word.as_bytes().contains(&b'.')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRATE: &str = r#"// A comment that has a brace {
.version 7.0
.target sm_75
.extern .func  (.param .b32 result) vprintf
(
	.param .b64 format
)
;
.func (.param .b32 result) helper
()
;
.global .align 1 .b8 anon_$_text[2] = {104, 105};
.global .align 8 .u64 anon_$_place[2] = {generic(anon_$_text), 2};
.global .align 4 .u32 COUNT;
.global .align 4 .u32 TOTAL;
.visible .entry plain(
	.param .b64 argument
)
.maxntid 32, 1, 1
{
	{ .reg .pred p;
}
	mov.b64 %rd1, anon_$_place; // not prints
}
.visible .entry prints()
{
	call.uni (result), helper, ();
}
.visible .entry counts() { red.add.u32 [COUNT], 1; }
.visible .entry moves() { ld.u32 %r1, [COUNT]; st.u32 [TOTAL+0], %r1; }
.visible .entry totals() { red.add.u32 [TOTAL], 1; }
.func (.param .b32 result) helper()
{
	call.uni (result), vprintf, (format);
}
	.file	1 "/a folder named .func {/plain.rs"
"#;

    /// The symbols of each statement in the part of `entry`.
    fn defined(text: &str, entry: &str) -> Vec<String> {
        let ptx = Ptx::new(text);
        let part = ptx.text_of(&ptx.part_of(entry).expect("it is an entry point"));
        statements(&part).filter_map(definition).map(|(name, _)| name.to_owned()).collect()
    }

    #[test]
    fn a_part_has_what_its_entry_point_reaches() {
        assert_eq!(defined(CRATE, "plain"), ["anon_$_text", "anon_$_place", "plain"]);
        assert_eq!(defined(CRATE, "prints"), ["vprintf", "helper", "prints", "helper"]);
        assert!(
            ["helper", "COUNT", "other"].iter().all(|name| Ptx::new(CRATE).part_of(name).is_none())
        );
    }

    #[test]
    fn entry_points_that_share_statics_stay_together() {
        for entry in ["counts", "moves", "totals"] {
            assert_eq!(defined(CRATE, entry), ["COUNT", "TOTAL", "counts", "moves", "totals"]);
        }
    }

    #[test]
    fn what_defines_nothing_is_in_every_part() {
        let ptx = Ptx::new(CRATE);
        let lines = Vec::from_iter(CRATE.split_inclusive('\n'));
        assert_eq!(ptx.text_of(&ptx.heading()), lines[..3].concat() + lines[lines.len() - 1]);
    }

    #[test]
    fn code_with_debug_information_stays_whole() {
        let text = CRATE.replace("sm_75", "sm_75, debug");
        let ptx = Ptx::new(&text);
        assert_eq!(ptx.text_of(&ptx.part_of("plain").unwrap()), text);
    }
}
