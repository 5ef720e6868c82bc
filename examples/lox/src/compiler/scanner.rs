//! Text into tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Kind {
    LeftParen, RightParen, LeftBrace, RightBrace, Comma, Dot, Semicolon,
    Minus, Plus, Slash, Star, Bang, Equal,
    BangEqual, EqualEqual, Greater, GreaterEqual, Less, LessEqual,
    Identifier, String, Number,
    And, Class, Else, False, For, Fun, If, Nil, Or, Print, Return, Super, This, True, Var, While,
    Invalid(&'static str),
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'src> {
    pub kind: Kind,
    pub text: &'src str,
    pub line: u32,
}

pub struct Scanner<'src> {
    rest: &'src str,
    line: u32,
}

impl<'src> Scanner<'src> {
    pub fn new(text: &'src str) -> Self {
        Self { rest: text, line: 1 }
    }

    pub fn next_token(&mut self) -> Token<'src> {
        loop {
            self.take(self.span(0, |byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')));
            if !self.rest.starts_with("//") {
                break;
            }
            self.take(self.span(0, |byte| byte != b'\n'));
        }
        let (kind, len) = self.recognize();
        Token { kind, text: self.take(len), line: self.line }
    }

    /// Where the bytes that are `wanted` end, from `start` on.
    fn span(&self, start: usize, wanted: impl Fn(u8) -> bool) -> usize {
        start + self.rest.as_bytes()[start..].iter().take_while(|&&byte| wanted(byte)).count()
    }

    fn take(&mut self, len: usize) -> &'src str {
        let taken;
        (taken, self.rest) = self.rest.split_at(len);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count() as u32;
        taken
    }

    fn recognize(&self) -> (Kind, usize) {
        let digits = |start| self.span(start, |byte| byte.is_ascii_digit());
        match self.rest.as_bytes() {
            [] => (Kind::End, 0),
            [b'!', b'=', ..] => (Kind::BangEqual, 2),
            [b'=', b'=', ..] => (Kind::EqualEqual, 2),
            [b'<', b'=', ..] => (Kind::LessEqual, 2),
            [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
            [b'"', ..] => match self.rest[1..].find('"') {
                Some(len) => (Kind::String, len + 2),
                None => (Kind::Invalid("Unterminated string."), self.rest.len()),
            },
            all @ [b'0'..=b'9', ..] => match (digits(0), &all[digits(0)..]) {
                (whole, [b'.', b'0'..=b'9', ..]) => (Kind::Number, digits(whole + 1)),
                (whole, _) => (Kind::Number, whole),
            },
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let len = self.span(0, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
                (word(&self.rest[..len]), len)
            }
            [first, ..] => (sign(*first), self.rest.ceil_char_boundary(1)),
        }
    }
}

fn sign(byte: u8) -> Kind {
    match byte {
        b'(' => Kind::LeftParen,
        b')' => Kind::RightParen,
        b'{' => Kind::LeftBrace,
        b'}' => Kind::RightBrace,
        b',' => Kind::Comma,
        b'.' => Kind::Dot,
        b';' => Kind::Semicolon,
        b'-' => Kind::Minus,
        b'+' => Kind::Plus,
        b'/' => Kind::Slash,
        b'*' => Kind::Star,
        b'!' => Kind::Bang,
        b'=' => Kind::Equal,
        b'>' => Kind::Greater,
        b'<' => Kind::Less,
        _ => Kind::Invalid("Unexpected character."),
    }
}

fn word(text: &str) -> Kind {
    match text {
        "and" => Kind::And,
        "class" => Kind::Class,
        "else" => Kind::Else,
        "false" => Kind::False,
        "for" => Kind::For,
        "fun" => Kind::Fun,
        "if" => Kind::If,
        "nil" => Kind::Nil,
        "or" => Kind::Or,
        "print" => Kind::Print,
        "return" => Kind::Return,
        "super" => Kind::Super,
        "this" => Kind::This,
        "true" => Kind::True,
        "var" => Kind::Var,
        "while" => Kind::While,
        _ => Kind::Identifier,
    }
}
