//! The parser's view of the tokens, and the errors that it has found.

use super::scanner::{Kind, Scanner, Token};
use crate::SyntaxError;

/// After this many errors the rest of the script is not read.
const MOST_ERRORS: usize = 100;

pub struct Tokens<'src> {
    scanner: Scanner<'src>,
    pub previous: Token<'src>,
    pub current: Token<'src>,
    pub errors: Vec<SyntaxError>,
    /// Errors are not reported until the next statement, as they would follow from the last.
    confused: bool,
    abandoned: bool,
}

impl<'src> Tokens<'src> {
    pub fn new(text: &'src str) -> Self {
        let start = Token { kind: Kind::End, text: "", line: 1 };
        let mut tokens = Self {
            scanner: Scanner::new(text),
            previous: start,
            current: start,
            errors: Vec::new(),
            confused: false,
            abandoned: false,
        };
        tokens.advance();
        tokens
    }

    pub fn advance(&mut self) -> Token<'src> {
        self.previous = self.current;
        loop {
            self.current = self.scanner.next_token();
            match self.current.kind {
                Kind::Invalid(message) => self.error_at(self.current, message),
                _ => return self.previous,
            }
        }
    }

    pub fn is_at(&self, kind: Kind) -> bool {
        self.current.kind == kind
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        self.is_at(kind).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, kind: Kind, message: &'static str) -> Token<'src> {
        if !self.eat(kind) {
            self.error_at(self.current, message);
        }
        self.previous
    }

    pub fn error(&mut self, message: &'static str) {
        self.error_at(self.previous, message);
    }

    pub fn error_at(&mut self, token: Token<'src>, message: &'static str) {
        if !self.confused && !self.abandoned {
            let at = (!matches!(token.kind, Kind::Invalid(_))).then(|| token.text.into());
            self.errors.push(SyntaxError { line: token.line, at, message });
        }
        self.confused = true;
        if self.errors.len() == MOST_ERRORS {
            self.abandon();
        }
    }

    /// Pretends that the script ends here.
    pub fn abandon(&mut self) {
        (self.scanner, self.current.kind, self.abandoned) = (Scanner::new(""), Kind::End, true);
    }

    /// After an error, skips to what looks like the start of a statement.
    pub fn synchronize(&mut self) {
        use Kind::*;
        if !std::mem::take(&mut self.confused) {
            return;
        }
        while self.previous.kind != Semicolon
            && !matches!(
                self.current.kind,
                Class | Fun | Var | For | If | While | Print | Return | End
            )
        {
            self.advance();
        }
    }
}
