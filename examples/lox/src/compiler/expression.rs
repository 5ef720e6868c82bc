//! Expressions, by precedence climbing. Each leaves its value in the next free register.

use super::{Compiled, Compiler, scanner::Kind};
use crate::{
    bytecode::{Op, Register, Test},
    object::Name,
    value::Value,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Assignment,
    Or,
    And,
    Equality,
    Comparison,
    Term,
    Factor,
    Unary,
    Call,
}

/// How tightly an infix operator binds.
fn precedence(operator: Kind) -> Option<Precedence> {
    Some(match operator {
        Kind::Or => Precedence::Or,
        Kind::And => Precedence::And,
        Kind::EqualEqual | Kind::BangEqual => Precedence::Equality,
        Kind::Less | Kind::LessEqual | Kind::Greater | Kind::GreaterEqual => Precedence::Comparison,
        Kind::Plus | Kind::Minus => Precedence::Term,
        Kind::Star | Kind::Slash => Precedence::Factor,
        Kind::LeftParen | Kind::Dot => Precedence::Call,
        _ => return None,
    })
}

fn comparison(operator: Kind) -> Test {
    match operator {
        Kind::Less => Test::LESS,
        Kind::LessEqual => Test::LESS_EQUAL,
        Kind::Greater => Test::GREATER,
        Kind::GreaterEqual => Test::GREATER_EQUAL,
        Kind::EqualEqual => Test::EQUAL,
        _ => Test::NOT_EQUAL,
    }
}

impl<'gc> Compiler<'_, 'gc> {
    pub(super) fn expression(&mut self) -> Compiled {
        self.operand_of(Precedence::Assignment)
    }

    /// An expression whose operators all bind more tightly than `outer`.
    fn operand_of(&mut self, outer: Precedence) -> Compiled {
        let may_assign = outer == Precedence::Assignment;
        self.nested(|this| {
            this.prefix(may_assign)?;
            while let Some(inner) = precedence(this.tokens.current.kind).filter(|&it| it > outer) {
                match this.tokens.advance().kind {
                    Kind::LeftParen => {
                        this.call(|callee, arguments| Op::Call { callee, arguments })?
                    }
                    Kind::Dot => this.property(may_assign)?,
                    Kind::And | Kind::Or => this.logical(inner)?,
                    operator => this.binary(operator, inner)?,
                }
            }
            if may_assign && this.tokens.eat(Kind::Equal) {
                this.tokens.error("Invalid assignment target.");
            }
            Ok(())
        })
    }

    fn prefix(&mut self, may_assign: bool) -> Compiled {
        let token = self.tokens.advance();
        match token.kind {
            Kind::Nil => self.constant(Value::Nil),
            Kind::True => self.constant(Value::True),
            Kind::False => self.constant(Value::False),
            Kind::Number => self.constant(token.text.parse::<f64>().expect("digits").into()),
            Kind::String => {
                let text = &token.text[1..token.text.len() - 1];
                self.constant(self.roots.string(self.s, text)?);
            }
            Kind::LeftParen => {
                self.expression()?;
                self.tokens.expect(Kind::RightParen, "Expect ')' after expression.");
            }
            Kind::Minus | Kind::Bang => {
                self.operand_of(Precedence::Unary)?;
                let from = self.code().pop();
                self.code().push(|to| match token.kind {
                    Kind::Minus => Op::Negate { to, from },
                    _ => Op::Not { to, from },
                });
            }
            Kind::Identifier => {
                let variable = self.resolve(token.text)?;
                if may_assign && self.tokens.eat(Kind::Equal) {
                    self.expression()?;
                    self.store(variable);
                } else {
                    self.load(variable);
                }
            }
            Kind::This if self.classes.is_empty() => {
                self.no_value("Can't use 'this' outside of a class.");
            }
            Kind::This => self.load_named("this")?,
            Kind::Super => self.super_method()?,
            _ => self.no_value("Expect expression."),
        }
        Ok(())
    }

    fn no_value(&mut self, message: &'static str) {
        self.tokens.error(message);
        self.constant(Value::Nil);
    }

    fn binary(&mut self, operator: Kind, precedence: Precedence) -> Compiled {
        let left = self.code().set_aside();
        self.operand_of(precedence)?;
        let code = self.code();
        let integer = (precedence != Precedence::Factor).then(|| code.pop_integer()).flatten();
        if let Some(right) = integer {
            let left = code.pop_left(left);
            code.push(|to| match operator {
                Kind::Plus => Op::AddInteger { to, left, right },
                Kind::Minus => Op::SubtractInteger { to, left, right },
                _ => Op::CompareInteger { test: comparison(operator), to, left, right },
            });
        } else {
            let (right, left) = (code.pop(), code.pop_left(left));
            code.push(|to| match operator {
                Kind::Plus => Op::Add { to, left, right },
                Kind::Minus => Op::Subtract { to, left, right },
                Kind::Star => Op::Multiply { to, left, right },
                Kind::Slash => Op::Divide { to, left, right },
                _ => Op::Compare { test: comparison(operator), to, left, right },
            });
        }
        Ok(())
    }

    fn logical(&mut self, precedence: Precedence) -> Compiled {
        let (truth, value) = (precedence == Precedence::Or, self.code().peek());
        let decided = self.code().jump(Op::JumpIf { truth, value, skip: 0 });
        self.code().release_to(value);
        self.operand_of(precedence)?;
        self.land(decided);
        Ok(())
    }

    fn arguments(&mut self) -> Compiled<u8> {
        let mut count = 0u8;
        while count > 0 || !self.tokens.is_at(Kind::RightParen) {
            self.expression()?;
            count = count.checked_add(1).unwrap_or_else(|| {
                self.tokens.error("Can't have more than 255 arguments.");
                count
            });
            if !self.tokens.eat(Kind::Comma) {
                break;
            }
        }
        self.tokens.expect(Kind::RightParen, "Expect ')' after arguments.");
        Ok(count)
    }

    /// Calls the newest value, or a method of it.
    fn call(&mut self, op: impl FnOnce(Register, u8) -> Op) -> Compiled {
        let (callee, arguments) = (self.code().peek(), self.arguments()?);
        self.emit_in_place(callee, op(callee, arguments));
        Ok(())
    }

    /// Emits an instruction that takes the registers from `first` up, and leaves its result there.
    fn emit_in_place(&mut self, first: Register, op: Op) {
        self.code().emit(op);
        self.code().release_to(first + 1);
    }

    fn member(&mut self, missing: &'static str) -> Compiled<(Name<'gc>, u16)> {
        let token = self.tokens.expect(Kind::Identifier, missing);
        let name = self.name(token.text)?;
        Ok((name, self.site(name)))
    }

    fn property(&mut self, may_assign: bool) -> Compiled {
        let (name, site) = self.member("Expect property name after '.'.")?;
        if self.tokens.eat(Kind::LeftParen) {
            return self.call(|this, arguments| Op::Invoke { this, site, arguments });
        }
        if may_assign && self.tokens.eat(Kind::Equal) {
            name.is_field.set(true);
            let object = self.code().set_aside();
            self.expression()?;
            let code = self.code();
            let (from, object) = (code.pop(), code.pop_left(object));
            code.emit(Op::SetProperty { object, site, from });
            code.push(|to| Op::Move { to, from });
        } else {
            let object = self.code().pop();
            self.code().push(|to| Op::GetProperty { to, object, site });
        }
        Ok(())
    }

    fn super_method(&mut self) -> Compiled {
        match self.classes.last().map(|class| class.has_superclass) {
            None => self.tokens.error("Can't use 'super' outside of a class."),
            Some(false) => self.tokens.error("Can't use 'super' in a class with no superclass."),
            Some(true) => {}
        }
        self.tokens.expect(Kind::Dot, "Expect '.' after 'super'.");
        let (_, site) = self.member("Expect superclass method name.")?;
        self.load_named("this")?;
        let this = self.code().peek();
        let op = match self.tokens.eat(Kind::LeftParen) {
            true => Op::InvokeSuper { this, site, arguments: self.arguments()? },
            false => Op::GetSuper { this, class: this + 1, site },
        };
        self.load_named("super")?;
        self.emit_in_place(this, op);
        Ok(())
    }
}
