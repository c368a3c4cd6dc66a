//! Finishing the PTX that LLVM writes.
//!
//! If a kernel has any call in it, `ptxas` lets the lanes of a warp drift apart in each loop that has an
//! atomic. One bounds check then makes a loop that pushes three times slower. But a function that never
//! returns needs no call: each kernel gets one copy of it, and branches there.

use std::collections::BTreeMap;

/// A function that never returns, and whose parameters are single words.
struct DeadEnd<'a> {
    /// The type and the name of each.
    parameters: Vec<(&'a str, &'a str)>,
    /// From its opening brace to its closing one.
    body: &'a str,
}

type DeadEnds<'a> = BTreeMap<&'a str, DeadEnd<'a>>;

const END: &str = "\n}\n";

/// Text of any form but the one that is expected stays as it is, and so is only slower.
pub fn finish(ptx: &str) -> String {
    let dead_ends: DeadEnds = ptx.split_inclusive(END).filter_map(DeadEnd::parse).collect();
    let mut finished = String::new();
    for part in ptx.split_inclusive(END) {
        match part.rsplit_once("\n{\n").filter(|(head, _)| head.contains(".entry ")) {
            Some((head, body)) => finished += &format!("{head}\n{{\n{}", absorb(body, &dead_ends)),
            None => finished += part,
        }
    }
    // These make up a third of the text, which each program carries.
    let is_noise = |line: &&str| matches!(line.trim(), "// begin inline asm" | "// end inline asm");
    finished.split_inclusive('\n').filter(|line| !is_noise(line)).collect()
}

impl<'a> DeadEnd<'a> {
    /// Takes text that ends with a definition.
    fn parse(text: &'a str) -> Option<(&'a str, Self)> {
        let (name, rest) = text.rsplit_once(".func ")?.1.split_once('(')?;
        let (list, rest) = rest.split_once(')')?;
        let body = rest.strip_prefix('\n').filter(|rest| rest.starts_with('{'))?;
        let parameter = |text: &'a str| match text.split_whitespace().collect::<Vec<_>>()[..] {
            [".param", width @ (".b32" | ".b64"), name] => Some((width, name)),
            _ => None,
        };
        let parameters = list.split(',').filter(|text| !text.is_empty()).map(parameter);
        let dead_end = Self { parameters: parameters.collect::<Option<_>>()?, body };
        let mut uses = body.lines().filter(|line| line.contains(&format!("{name}_param_")));
        let is_plain = uses.all(|line| dead_end.read_from_register(line).is_some());
        (is_plain && !body.contains("\tret;")).then_some((name, dead_end))
    }

    /// A line that loads a parameter, as one that moves it from the register of the same name.
    fn read_from_register(&self, line: &str) -> Option<String> {
        let (width, to, from) = operands(line, "ld.param")?;
        let name = from.strip_prefix('[')?.strip_suffix(']')?;
        self.parameters.contains(&(width, name)).then(|| format!("\tmov{width} {to}, {name};"))
    }

    /// A line that stores an argument, as one that moves it to that register.
    fn pass_in_register(&self, line: &str) -> Option<String> {
        let (width, to, from) = operands(line, "st.param")?;
        let index: usize = to.strip_prefix("[param")?.strip_suffix(']')?.parse().ok()?;
        let &(_, name) = self.parameters.get(index).filter(|parameter| parameter.0 == width)?;
        Some(format!("\tmov{width} {name}, {from};"))
    }
}

/// The width and the two operands of `line`, if it is that instruction.
fn operands<'a>(line: &'a str, instruction: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let (width, rest) =
        line.trim().strip_prefix(instruction)?.strip_suffix(';')?.split_once(' ')?;
    let (first, second) = rest.split_once(',')?;
    Some((width, first.trim(), second.trim()))
}

/// The body of a kernel, after its opening brace, with a copy of each dead end that it reaches.
fn absorb(body: &str, dead_ends: &DeadEnds) -> String {
    let mut reached = Vec::new();
    let mut code = with_branches(body.strip_suffix("}\n").unwrap_or(body), dead_ends, &mut reached);
    let (mut registers, mut copied) = (String::new(), 0);
    while let Some(&name) = reached.get(copied) {
        let dead_end = &dead_ends[name];
        for (width, parameter) in &dead_end.parameters {
            registers += &format!("\t.reg {width} {parameter};\n");
        }
        let line = |line: &str| dead_end.read_from_register(line).unwrap_or(line.to_owned()) + "\n";
        let copy: String = dead_end.body.lines().map(line).collect();
        // Its braces keep its registers apart from the kernel's. The indent keeps them from ending the kernel.
        code += &format!(
            "$to{name}:\n\t{}",
            with_branches(&copy, dead_ends, &mut reached).replace("\n}", "\n\t}")
        );
        copied += 1;
    }
    format!("{registers}{code}}}\n")
}

/// Turns the calls to dead ends into branches, and adds their names to `reached`.
fn with_branches<'a>(code: &str, dead_ends: &DeadEnds<'a>, reached: &mut Vec<&'a str>) -> String {
    const CALL: &str = "\t{ // callseq";
    let mut branch = |sequence: &str| {
        let (setup, rest) = sequence.split_once("\tcall.uni ")?;
        let (callee, rest) = rest.split_once(", (")?;
        let ((&name, dead_end), (_, rest)) =
            (dead_ends.get_key_value(callee)?, rest.split_once(");")?);
        let lines = setup.lines().filter(|line| !line.starts_with("\t.param "));
        let moved = |line: &str| match line.contains("[param") {
            true => dead_end.pass_in_register(line),
            false => Some(line.to_owned()),
        };
        let setup = lines.map(moved).collect::<Option<Vec<_>>>()?.join("\n");
        reached.extend((!reached.contains(&name)).then_some(name));
        Some(format!("{setup}\n\tbra $to{name};{rest}"))
    };
    let mut parts = code.split(CALL);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |code, part| code + CALL + branch(part).as_deref().unwrap_or(part))
}

#[cfg(test)]
mod tests {
    use super::finish;

    fn call(name: &str, store: &str) -> String {
        format!(
            "\t{{ // callseq 0, 0\n\t.param .b64 \tparam0;\n\t{store}, 7;\n\tcall.uni {name}, (param0);\n\t}} // callseq 0\n"
        )
    }

    fn function(name: &str, load: &str, end: &str) -> String {
        format!(
            ".func {name}(\n\t.param .b64 {name}_param_0\n)\n{{\n\t{load} \t%rd1, [{name}_param_0];\n{end}\n}}\n"
        )
    }

    /// The finished kernel that makes these calls.
    fn kernel(calls: &[String]) -> String {
        let ptx = [
            format!(".visible .entry k()\n{{\n{}\tret;\n}}\n", calls.concat()),
            function("outer", "ld.param.b64", &call("inner", "st.param.b64 \t[param0]")),
            function("inner", "ld.param.b64", "\texit;"),
            function("returns", "ld.param.b64", "\tret;"),
            function("narrow", "ld.param.b32", "\texit;"),
        ];
        finish(&ptx.concat()).split_once("\n}\n").unwrap().0.to_owned()
    }

    #[test]
    fn each_dead_end_is_copied_once_and_branched_to() {
        let kernel =
            kernel(&["outer", "inner", "outer"].map(|name| call(name, "st.param.b64 \t[param0]")));
        for (text, count) in [
            ("call.uni", 0),
            (".param", 0),
            ("mov.b64 outer_param_0, 7;\n\tbra $toouter;", 2),
            ("mov.b64 inner_param_0, 7;\n\tbra $toinner;", 2),
            (".reg .b64 inner_param_0;", 1),
            ("$toinner:\n\t{\n\tmov.b64 %rd1, inner_param_0;\n\texit;\n\t}", 1),
        ] {
            assert_eq!(kernel.matches(text).count(), count, "{text} in {kernel}");
        }
    }

    #[test]
    fn any_other_call_stays() {
        for (name, store) in [
            ("returns", "st.param.b64 \t[param0]"),
            ("narrow", "st.param.b64 \t[param0]"),
            ("inner", "st.param.b32 \t[param0+4]"),
        ] {
            let call = call(name, store);
            assert_eq!(
                kernel(std::slice::from_ref(&call)),
                format!(".visible .entry k()\n{{\n{call}\tret;")
            );
        }
    }
}
