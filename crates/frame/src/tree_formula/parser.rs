//! Parses a formula, with its aliases put in and its branches looked up.

use std::cell::Cell;

use skirret_column::Layout;

use super::{Names, Outcome};

/// The binary operators, from the loosest to the tightest. Unlike in C++, `a % b * c` is `a % (b *
/// c)`, and `1 << n + 1` is `(1 << n) + 1`.
const LEVELS: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["&"],
    COMPARISONS,
    &["+"],
    &["-"],
    &["%"],
    &["<<", ">>"],
    &["*"],
    &["/"],
];
const COMPARISONS: &[&str] = &["==", "!=", "<=", ">=", "<", ">"];
const LONG_SYMBOLS: [&str; 10] = ["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "**", "->"];
const MAX_DEPTH: usize = 48;
/// The limit on a formula's size, since aliases of aliases can make one of any size.
const MAX_OPERANDS: usize = 100_000;

/// A node of a formula's syntax tree.
pub(super) enum Node {
    Number(f64),
    Text(String),
    /// `Entry$`, `Iteration$` or `Length$`.
    Counter(&'static str),
    Branch(Branch),
    /// A function, or one of the operators `-`, `!` and `?`.
    Call(String, Vec<Node>),
    /// Binary operators, applied from the left.
    Chain(Box<Node>, Vec<(&'static str, Node)>),
}

/// A column, as in `jets[0].p4.Pt()`.
pub(super) struct Branch {
    pub column: String,
    pub layout: Layout,
    /// The subscripts of its first dimensions. None stands for `[]`.
    pub indices: Vec<Option<Node>>,
    pub methods: Vec<String>,
    /// Whether it is marked with `@`, so that its methods are the list's and not the items'.
    pub is_container: bool,
    pub is_clones_array: bool,
}

/// A recursive-descent parser of one formula or alias.
pub(super) struct Parser<'a> {
    rest: &'a str,
    names: &'a dyn Names,
    depth: usize,
    num_operands: &'a Cell<usize>,
}

impl<'a> Parser<'a> {
    pub(super) fn parse(text: &str, names: &dyn Names) -> Outcome<Node> {
        Parser { rest: text, names, depth: 0, num_operands: &Cell::new(0) }.whole()
    }

    fn whole(mut self) -> Outcome<Node> {
        let node = self.conditional()?;
        if self.peek().is_empty() { Ok(node) } else { Err(self.unexpected()) }
    }

    /// Returns the next symbol or character, without consuming it. Empty at the end.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        let long = LONG_SYMBOLS.into_iter().find(|symbol| self.rest.starts_with(symbol));
        long.unwrap_or(&self.rest[..self.rest.chars().next().map_or(0, char::len_utf8)])
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    fn accept(&mut self, symbol: &str) -> bool {
        self.peek() == symbol && !self.take(symbol.len()).is_empty()
    }

    fn expect(&mut self, symbol: &str) -> Outcome<()> {
        if self.accept(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        match self.rest {
            "" => "it ends too early".into(),
            rest => format!("`{rest}` is not understood"),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<Node>) -> Outcome<Node> {
        if self.depth == MAX_DEPTH {
            return Err(format!("brackets or aliases nest more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        node
    }

    fn conditional(&mut self) -> Outcome<Node> {
        self.nested(|this| {
            let condition = this.binary(0)?;
            if !this.accept("?") {
                return Ok(condition);
            }
            let if_true = this.conditional()?;
            this.expect(":")?;
            Ok(Node::Call("?".into(), vec![condition, if_true, this.conditional()?]))
        })
    }

    fn binary(&mut self, level: usize) -> Outcome<Node> {
        let Some(&operators) = LEVELS.get(level) else { return self.signed(Self::power) };
        let first = self.binary(level + 1)?;
        let mut others = Vec::new();
        while let Some(&operator) = operators.iter().find(|operator| self.accept(operator)) {
            others.push((operator, self.binary(level + 1)?));
        }
        if operators == COMPARISONS && others.len() > 1 {
            return Err("ROOT groups comparisons in a row unlike C++; use brackets".into());
        }
        Ok(chain(first, others))
    }

    fn signed(&mut self, operand: fn(&mut Self) -> Outcome<Node>) -> Outcome<Node> {
        match ["-", "!"].into_iter().find(|sign| self.accept(sign)) {
            Some(sign) => {
                Ok(Node::Call(sign.into(), vec![self.nested(|this| this.signed(operand))?]))
            }
            None => operand(self),
        }
    }

    fn power(&mut self) -> Outcome<Node> {
        let base = self.operand()?;
        let mut exponents = Vec::new();
        while self.accept("^") || self.accept("**") {
            exponents.push(("^", self.signed(Self::operand)?));
        }
        Ok(chain(base, exponents))
    }

    fn operand(&mut self) -> Outcome<Node> {
        if self.num_operands.replace(self.num_operands.get() + 1) > MAX_OPERANDS {
            return Err(format!("it has over {MAX_OPERANDS} operands"));
        }
        if self.accept("(") {
            let inner = self.conditional()?;
            return self.expect(")").map(|()| inner);
        }
        if self.accept("\"") {
            let text = self.take(self.rest.find('"').ok_or("a string has no end")?);
            return self.expect("\"").map(|()| Node::Text(text.into()));
        }
        if self.rest.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return self.number();
        }
        let is_container = self.accept("@");
        let name = self.word()?;
        if self.accept("(") {
            return Ok(Node::Call(name.into(), self.arguments()?));
        }
        self.named(name, is_container)
    }

    fn number(&mut self) -> Outcome<Node> {
        let mut len = word_len(self.rest, ".");
        let is_hex = self.rest.starts_with("0x") || self.rest.starts_with("0X");
        let (mantissa, after) = self.rest.split_at(len);
        if !is_hex && mantissa.ends_with(['e', 'E']) && after.starts_with(['+', '-']) {
            len += 1 + word_len(&after[1..], "");
        }
        let digits = self.take(len);
        let number = match is_hex {
            true => u64::from_str_radix(&digits[2..], 16).ok().map(|whole| whole as f64),
            false => digits.parse().ok().filter(|number: &f64| number.is_finite()),
        };
        number.map(Node::Number).ok_or_else(|| format!("`{digits}` is no number"))
    }

    /// Parses a name, with any namespaces.
    fn word(&mut self) -> Outcome<&'a str> {
        self.peek();
        let mut len = word_len(self.rest, "_$");
        while len > 0 && self.rest[len..].starts_with("::") {
            len += 2 + word_len(&self.rest[len + 2..], "_");
        }
        if len == 0 { Err(self.unexpected()) } else { Ok(self.take(len)) }
    }

    /// Parses the arguments of a call, up to its closing bracket.
    fn arguments(&mut self) -> Outcome<Vec<Node>> {
        let mut arguments = Vec::new();
        while !self.accept(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.conditional()?);
        }
        Ok(arguments)
    }

    /// Parses a branch, an alias or a constant that starts with the word `first`.
    fn named(&mut self, first: &str, mut is_container: bool) -> Outcome<Node> {
        let mut column = first.to_owned();
        let mut indices = Vec::new();
        let mut methods = Vec::new();
        loop {
            is_container |= self.accept("@");
            if self.accept("[") {
                indices.push((self.peek() != "]").then(|| self.conditional()).transpose()?);
                self.expect("]")?;
            } else if self.accept(".") || self.accept("->") {
                is_container |= self.accept("@");
                let member = self.word()?;
                match self.accept("(").then(|| self.arguments()).transpose()? {
                    None if methods.is_empty() => column = format!("{column}.{member}"),
                    Some(arguments) if arguments.is_empty() => methods.push(member.into()),
                    _ => return Err(format!("`{member}` must be a method without arguments")),
                }
            } else {
                break;
            }
        }
        if let Some((column, layout)) = self.names.column(&column) {
            let is_clones_array = self.names.is_clones_array(&column);
            let branch = Branch { column, layout, indices, methods, is_container, is_clones_array };
            return Ok(Node::Branch(branch));
        }
        let members = &column[first.len()..];
        let is_bare = members.is_empty() && indices.is_empty() && methods.is_empty();
        let Some(alias) = self.names.alias(first) else {
            let constant = constant(first).filter(|_| is_bare);
            return constant.ok_or_else(|| self.names.explain(&column));
        };
        match (Parser { rest: alias, ..*self }).whole()? {
            node if is_bare => Ok(node),
            Node::Branch(mut branch) => {
                if !members.is_empty() {
                    branch.column += members;
                    let member = self.names.column(&branch.column);
                    (_, branch.layout) =
                        member.ok_or_else(|| self.names.explain(&branch.column))?;
                }
                branch.indices.extend(indices);
                branch.methods.extend(methods);
                branch.is_container |= is_container;
                Ok(Node::Branch(branch))
            }
            _ => Err(format!("the alias \"{first}\" is no branch, so it has no items or members")),
        }
    }
}

fn constant(name: &str) -> Option<Node> {
    let counter = ["Entry$", "Iteration$", "Length$"].into_iter().find(|counter| *counter == name);
    counter.map(Node::Counter).or((name == "pi").then_some(Node::Number(std::f64::consts::PI)))
}

fn chain(first: Node, others: Vec<(&'static str, Node)>) -> Node {
    if others.is_empty() { first } else { Node::Chain(first.into(), others) }
}

/// The length of the letters, digits and `others` that `text` starts with.
fn word_len(text: &str, others: &str) -> usize {
    let is_of_word = |char: char| char.is_ascii_alphanumeric() || others.contains(char);
    text.find(|char| !is_of_word(char)).unwrap_or(text.len())
}
