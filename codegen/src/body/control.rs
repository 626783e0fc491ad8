//! Blocks, `let`, assignment, branches and loops.

use super::{Body, Pick, Value};
use crate::error::refuse;
use crate::items::{bound_name, unconditional};
use crate::types::Type;
use syn::{Block, Expr, ExprForLoop, ExprIf, ExprWhile, Pat, RangeLimits, Stmt};

impl Body<'_> {
    pub(super) fn block(&mut self, block: &Block) -> syn::Result<Value> {
        let scope = self.locals.len();
        let mut last = Value::nothing(Type::Unit);
        for statement in &block.stmts {
            last = self.statement(statement)?;
            if last.ty == Type::Never {
                break;
            }
        }
        self.locals.truncate(scope);
        Ok(last)
    }

    fn statement(&mut self, statement: &Stmt) -> syn::Result<Value> {
        match statement {
            Stmt::Local(local) => self.local(local)?,
            Stmt::Expr(expr, semicolon) => {
                unconditional(attributes(expr))?;
                let value = self.expr(expr)?;
                if semicolon.is_none() || value.ty == Type::Never {
                    return Ok(value);
                }
            }
            // It states a precondition, which only the CPU checks.
            Stmt::Macro(call) if call.mac.path.is_ident("debug_assert") => {}
            Stmt::Macro(_) => return refuse(statement, "macros other than debug_assert! are not translated"),
            Stmt::Item(_) => return refuse(statement, "items must stand outside functions"),
        }
        Ok(Value::nothing(Type::Unit))
    }

    fn local(&mut self, local: &syn::Local) -> syn::Result<()> {
        unconditional(&local.attrs)?;
        let Some(init) = local.init.as_ref().filter(|init| init.diverge.is_none()) else {
            return refuse(local, "`let` needs a value and no `else`");
        };
        let value = self.expr(&init.expr)?;
        if matches!(value.ty, Type::Unit | Type::Never) {
            return refuse(&init.expr, "this expression has no value");
        }
        let mut pattern = &local.pat;
        if let Pat::Type(typed) = pattern {
            self.inference.unify(&value.ty, &self.program.resolve(&typed.ty)?);
            pattern = &typed.pat;
        }
        let name = bound_name(pattern)?;
        let stored = self.store(&name, value);
        self.bind(&name, stored.code, stored.ty);
        Ok(())
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> syn::Result<Value> {
        let value = self.expr(value)?;
        let place = self.place(target)?;
        self.inference.unify(&place.ty, &value.ty);
        if let Some(Pick { array, length, index }) = place.pick {
            let value = self.store("", value).code;
            let choice = |nth| format!("{array}[{nth}] = {index} == {nth} ? {value} : {array}[{nth}];");
            self.lines.extend((0..length).map(choice));
        } else {
            self.copy(&place.code, &value);
        }
        Ok(Value::nothing(Type::Unit))
    }

    /// Translates the left side of an assignment.
    pub(super) fn place(&mut self, target: &Expr) -> syn::Result<Value> {
        let mut root = target;
        let local = loop {
            root = match root {
                Expr::Field(field) => &field.base,
                Expr::Index(index) => &index.expr,
                Expr::Path(path) => {
                    break self.locals.iter().rposition(|local| path.path.is_ident(&local.name));
                }
                _ => break None,
            };
        };
        match local {
            None => refuse(target, "only variables, their fields and their elements can be assigned"),
            Some(local) if local < self.sealed => {
                refuse(target, "an operand cannot assign to an outer variable; give it a `let` of its own")
            }
            Some(_) if let Expr::Index(access) = target => self.element(access),
            Some(_) => self.operand(target),
        }
    }

    pub(super) fn branch(&mut self, branch: &ExprIf) -> syn::Result<Value> {
        let condition = self.operand(&branch.cond)?;
        let (mut then_lines, then) = self.apart(|body| body.block(&branch.then_branch));
        let then = then?;
        let (mut else_lines, otherwise) = self.apart(|body| match &branch.else_branch {
            Some((_, expr)) => body.expr(expr),
            None => Ok(Value::nothing(Type::Unit)),
        });
        let otherwise = otherwise?;
        self.inference.unify(&then.ty, &otherwise.ty);

        let ty = if then.ty == Type::Never { otherwise.ty.clone() } else { then.ty.clone() };
        if ty.is_scalar() && then_lines.is_empty() && else_lines.is_empty() {
            return Ok(Value::new(format!("({} ? {} : {})", condition.code, then.code, otherwise.code), ty));
        }
        let result = match ty {
            Type::Unit | Type::Never => Value::nothing(ty),
            _ => self.temporary("", ty),
        };
        then_lines.extend(self.apart(|body| body.copy(&result.code, &then)).0);
        else_lines.extend(self.apart(|body| body.copy(&result.code, &otherwise)).0);
        self.braced(format!("if ({})", condition.bare()), then_lines);
        if !else_lines.is_empty() {
            self.lines.pop();
            self.braced("} else".to_owned(), else_lines);
        }
        Ok(result)
    }

    pub(super) fn counted_loop(&mut self, counted: &ExprForLoop) -> syn::Result<Value> {
        let Expr::Range(syn::ExprRange {
            start: Some(start),
            limits: RangeLimits::HalfOpen(_),
            end: Some(end),
            ..
        }) = &*counted.expr
        else {
            return refuse(&counted.expr, "`for` must count over `start..end`");
        };
        if matches!(&*counted.pat, Pat::Ident(name) if name.mutability.is_some()) {
            return refuse(&counted.pat, "a loop's counter cannot be `mut`");
        }
        let start = self.operand(start)?;
        let end = self.operand_of(end, &start.ty)?;
        // Rust reads the end once, whatever the body then does to it.
        let end = self.store("end", end).code;
        let name = bound_name(&counted.pat)?;
        let counter = self.variable(&name);
        self.counters.push(counter.clone());
        let (lines, value) = self.apart(|body| {
            body.bind(&name, counter.clone(), start.ty.clone());
            body.block(&counted.body)
        });
        value?;
        self.locals.pop();
        let declaration = start.ty.declare(&counter);
        self.braced(format!("for ({declaration} = {}; {counter} < {end}; ++{counter})", start.bare()), lines);
        Ok(Value::nothing(Type::Unit))
    }

    pub(super) fn conditional_loop(&mut self, repeated: &ExprWhile) -> syn::Result<Value> {
        let (mut lines, condition) = self.apart(|body| body.operand(&repeated.cond));
        let condition = condition?;
        let head = if lines.is_empty() {
            format!("while ({})", condition.bare())
        } else {
            lines.push(format!("if (!{}) break;", condition.code));
            "for (;;)".to_owned()
        };
        let (inner, value) = self.apart(|body| body.block(&repeated.body));
        value?;
        lines.extend(inner);
        self.braced(head, lines);
        Ok(Value::nothing(Type::Unit))
    }

    pub(super) fn jump(&mut self, statement: &str) -> Value {
        self.lines.push(statement.to_owned());
        Value::nothing(Type::Never)
    }
}

/// The attributes of an expression that stands as a statement.
fn attributes(expr: &Expr) -> &[syn::Attribute] {
    match expr {
        Expr::Assign(assign) if assign.attrs.is_empty() => attributes(&assign.left),
        Expr::Binary(binary) if binary.attrs.is_empty() => attributes(&binary.left),
        Expr::Assign(syn::ExprAssign { attrs, .. })
        | Expr::Binary(syn::ExprBinary { attrs, .. })
        | Expr::Block(syn::ExprBlock { attrs, .. })
        | Expr::Break(syn::ExprBreak { attrs, .. })
        | Expr::Continue(syn::ExprContinue { attrs, .. })
        | Expr::Field(syn::ExprField { attrs, .. })
        | Expr::ForLoop(syn::ExprForLoop { attrs, .. })
        | Expr::If(syn::ExprIf { attrs, .. })
        | Expr::Index(syn::ExprIndex { attrs, .. })
        | Expr::Path(syn::ExprPath { attrs, .. })
        | Expr::Return(syn::ExprReturn { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. }) => attrs,
        _ => &[],
    }
}
