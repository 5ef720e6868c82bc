//! Declarations and statements.

use super::{Compiled, Compiler, OpenClass, Role, Unit, scanner::Kind};
use crate::{bytecode::Op, object::alloc, value::Value};
use std::mem;

impl<'a> Compiler<'a, '_> {
    pub(super) fn declaration(&mut self) -> Compiled {
        if self.tokens.eat(Kind::Class) {
            self.nested(Self::class)?;
        } else if self.tokens.eat(Kind::Fun) {
            let name = self.declared_name("Expect function name.");
            self.mark_defined();
            self.nested(|this| this.function(Role::Function, name))?;
            self.define(name)?;
        } else if self.tokens.eat(Kind::Var) {
            self.variable()?;
        } else {
            self.statement()?;
        }
        self.tokens.synchronize();
        Ok(())
    }

    fn declared_name(&mut self, missing: &'static str) -> &'a str {
        let name = self.tokens.expect(Kind::Identifier, missing).text;
        self.declare(name);
        name
    }

    fn variable(&mut self) -> Compiled {
        let name = self.declared_name("Expect variable name.");
        match self.tokens.eat(Kind::Equal) {
            true => self.expression()?,
            false => self.constant(Value::Nil),
        }
        self.tokens.expect(Kind::Semicolon, "Expect ';' after variable declaration.");
        self.define(name)
    }

    /// Compiles parameters and a body, and leaves a closure of them.
    fn function(&mut self, role: Role, name: &str) -> Compiled {
        let (unit, line) = (Unit::new(role, Some(self.name(name)?)), self.tokens.previous.line);
        self.enclosing.push(mem::replace(&mut self.unit, unit));
        self.tokens.expect(Kind::LeftParen, "Expect '(' after function name.");
        if !self.tokens.is_at(Kind::RightParen) {
            self.parameter();
            while self.tokens.eat(Kind::Comma) {
                self.parameter();
            }
        }
        self.tokens.expect(Kind::RightParen, "Expect ')' after parameters.");
        self.tokens.expect(Kind::LeftBrace, "Expect '{' before function body.");
        self.block()?;
        self.return_nothing();
        self.forget_locals(0)?;

        let unit = mem::replace(&mut self.unit, self.enclosing.pop().expect("it was pushed above"));
        let class = self.classes.last().filter(|_| role != Role::Function).map(|class| class.name);
        let index = self.unit.functions.len() as u32;
        self.unit.functions.push(alloc(self.s, unit.finish(self.file.clone(), class))?);
        // Profiles find a closure where its declaration starts.
        self.unit.code.line = line;
        self.unit.code.push(|to| Op::Closure { to, index });
        Ok(())
    }

    fn parameter(&mut self) {
        match self.unit.arity.checked_add(1) {
            Some(arity) => self.unit.arity = arity,
            None => {
                self.tokens.error_at(self.tokens.current, "Can't have more than 255 parameters.")
            }
        }
        self.declared_name("Expect parameter name.");
        self.code().reserve();
        self.mark_defined();
    }

    fn class(&mut self) -> Compiled {
        let text = self.declared_name("Expect class name.");
        let name = self.name(text)?;
        let site = self.site(name);
        self.code().push(|to| Op::Class { to, site });
        self.define(text)?;

        self.begin_block();
        let has_superclass = self.tokens.eat(Kind::Less);
        if has_superclass {
            let superclass = self.tokens.expect(Kind::Identifier, "Expect superclass name.").text;
            if superclass == text {
                self.tokens.error("A class can't inherit from itself.");
            }
            self.load_named(superclass)?;
            self.declare("super");
            self.mark_defined();
        }
        let superclass = self.code().peek();
        self.load_named(text)?;
        let class = self.code().peek();
        if has_superclass {
            self.code().emit(Op::Inherit { class, superclass });
        }

        self.classes.push(OpenClass { name, has_superclass });
        self.tokens.expect(Kind::LeftBrace, "Expect '{' before class body.");
        while !self.tokens.is_at(Kind::RightBrace) && !self.tokens.is_at(Kind::End) {
            let text = self.tokens.expect(Kind::Identifier, "Expect method name.").text;
            let site = self.name(text).map(|name| self.site(name))?;
            self.function(if text == "init" { Role::Initializer } else { Role::Method }, text)?;
            let from = self.code().pop();
            self.code().emit(Op::Method { class, site, from });
        }
        self.tokens.expect(Kind::RightBrace, "Expect '}' after class body.");
        self.classes.pop();
        self.end_block()
    }

    fn block(&mut self) -> Compiled {
        while !self.tokens.is_at(Kind::RightBrace) && !self.tokens.is_at(Kind::End) {
            self.declaration()?;
        }
        self.tokens.expect(Kind::RightBrace, "Expect '}' after block.");
        Ok(())
    }

    fn statement(&mut self) -> Compiled {
        let parse: fn(&mut Self) -> Compiled = match self.tokens.current.kind {
            Kind::Print => Self::print,
            Kind::If => Self::if_else,
            Kind::While => Self::while_loop,
            Kind::For => Self::for_loop,
            Kind::Return => Self::return_value,
            Kind::LeftBrace => |this| {
                this.begin_block();
                this.block()?;
                this.end_block()
            },
            _ => return self.expression_statement(),
        };
        self.tokens.advance();
        self.nested(parse)
    }

    fn expression_statement(&mut self) -> Compiled {
        self.expression()?;
        self.tokens.expect(Kind::Semicolon, "Expect ';' after expression.");
        self.code().discard();
        Ok(())
    }

    fn print(&mut self) -> Compiled {
        self.expression()?;
        self.tokens.expect(Kind::Semicolon, "Expect ';' after value.");
        let from = self.code().pop();
        self.code().emit(Op::Print { from });
        Ok(())
    }

    fn return_value(&mut self) -> Compiled {
        if self.unit.role == Role::Script {
            self.tokens.error("Can't return from top-level code.");
        }
        if self.tokens.eat(Kind::Semicolon) {
            self.return_nothing();
            return Ok(());
        }
        if self.unit.role == Role::Initializer {
            self.tokens.error("Can't return a value from an initializer.");
        }
        self.expression()?;
        self.tokens.expect(Kind::Semicolon, "Expect ';' after return value.");
        let from = self.code().pop();
        self.code().emit(Op::Return { from });
        Ok(())
    }

    fn condition(&mut self, missing: &'static str) -> Compiled {
        self.tokens.expect(Kind::LeftParen, missing);
        self.expression()?;
        self.tokens.expect(Kind::RightParen, "Expect ')' after condition.");
        Ok(())
    }

    /// A chain of `else if` is a loop here, so that it does not count as nesting.
    fn if_else(&mut self) -> Compiled {
        let mut ends = Vec::new();
        loop {
            self.condition("Expect '(' after 'if'.")?;
            let otherwise = self.code().jump_unless();
            self.statement()?;
            let has_else = self.tokens.eat(Kind::Else);
            ends.extend(has_else.then(|| self.code().jump(Op::Jump { skip: 0 })));
            self.land(otherwise);
            if !has_else {
                break;
            }
            if !self.tokens.eat(Kind::If) {
                self.statement()?;
                break;
            }
        }
        ends.into_iter().for_each(|end| self.land(end));
        Ok(())
    }

    fn while_loop(&mut self) -> Compiled {
        let start = self.code().label();
        self.condition("Expect '(' after 'while'.")?;
        let exit = self.code().jump_unless();
        self.statement()?;
        self.code().loop_to(start);
        self.land(exit);
        Ok(())
    }

    fn for_loop(&mut self) -> Compiled {
        self.begin_block();
        self.tokens.expect(Kind::LeftParen, "Expect '(' after 'for'.");
        if self.tokens.eat(Kind::Var) {
            self.variable()?;
        } else if !self.tokens.eat(Kind::Semicolon) {
            self.expression_statement()?;
        }

        let (start, mut exit) = (self.code().label(), None);
        if !self.tokens.eat(Kind::Semicolon) {
            self.expression()?;
            self.tokens.expect(Kind::Semicolon, "Expect ';' after loop condition.");
            exit = Some(self.code().jump_unless());
        }

        let step = self.code().label();
        if !self.tokens.eat(Kind::RightParen) {
            self.expression()?;
            self.code().discard();
            self.tokens.expect(Kind::RightParen, "Expect ')' after for clauses.");
        }
        let step = self.code().cut(step);

        self.statement()?;
        self.code().paste(step);
        self.code().loop_to(start);
        exit.into_iter().for_each(|exit| self.land(exit));
        self.end_block()
    }
}
