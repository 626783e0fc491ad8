//! Operators, casts and the methods of integers.
//!
//! Where C leaves a result undefined, the code does what an optimised Rust build does:
//! signed arithmetic wraps, and a shift takes its count modulo the width.

use super::{Body, Value};
use crate::error::refuse;
use crate::types::{Scalar, Type};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, UnOp};

impl Body<'_> {
    fn scalar_of(&self, node: &impl Spanned, value: &Value) -> syn::Result<Scalar> {
        let scalar = self.inference.scalar(&value.ty);
        scalar.map_or_else(|| refuse(node, "this works only on numbers and truth values"), Ok)
    }

    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> syn::Result<Value> {
        if let (UnOp::Neg(_), Expr::Lit(literal)) = (unary.op, &*unary.expr) {
            return self.literal(&literal.lit, true);
        }
        let value = self.operand(&unary.expr)?;
        let code = match (unary.op, self.scalar_of(unary, &value)?) {
            (UnOp::Neg(_), Scalar::F32) => format!("(-{})", value.code),
            (UnOp::Neg(_), scalar) => wrapping("0", "-", &value.code, scalar),
            (UnOp::Not(_), Scalar::Bool) => format!("(!{})", value.code),
            (UnOp::Not(_), _) => format!("(~{})", value.code),
            _ => return refuse(unary, "there is nothing to dereference in shared code"),
        };
        Ok(Value::new(code, value.ty))
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> syn::Result<Value> {
        let operator = binary.op.to_token_stream().to_string();
        match binary.op {
            BinOp::And(_) | BinOp::Or(_) => self.short_circuit(binary, &operator),
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
                let left = self.operand(&binary.left)?;
                let right = self.operand_of(&binary.right, &left.ty)?;
                self.scalar_of(binary, &left)?;
                Ok(Value::scalar(format!("({} {operator} {})", left.code, right.code), Scalar::Bool))
            }
            _ if let Some(operator) = operator.strip_suffix('=') => {
                let right = self.expr(&binary.right)?;
                let place = self.place(&binary.left)?;
                let value = self.arithmetic(binary, &place, operator, &right)?;
                self.copy(&place.code, &value);
                Ok(Value::nothing(Type::Unit))
            }
            _ => {
                let left = self.operand(&binary.left)?;
                let right = self.operand(&binary.right)?;
                self.arithmetic(binary, &left, &operator, &right)
            }
        }
    }

    fn short_circuit(&mut self, binary: &syn::ExprBinary, operator: &str) -> syn::Result<Value> {
        let left = self.operand(&binary.left)?;
        let (mut lines, right) = self.apart(|body| body.operand(&binary.right));
        let right = right?;
        if lines.is_empty() {
            return Ok(Value::scalar(format!("({} {operator} {})", left.code, right.code), Scalar::Bool));
        }
        let result = self.store("", left);
        lines.push(format!("{} = {};", result.code, right.bare()));
        self.braced(format!("if ({}{})", if operator == "||" { "!" } else { "" }, result.code), lines);
        Ok(result)
    }

    fn arithmetic(
        &mut self,
        node: &impl Spanned,
        left: &Value,
        operator: &str,
        right: &Value,
    ) -> syn::Result<Value> {
        if !matches!(operator, "<<" | ">>") {
            self.inference.unify(&left.ty, &right.ty);
        }
        let scalar = self.scalar_of(node, left)?;
        let (a, b) = (&left.code, &right.code);
        let count = || format!("({b} & {})", scalar.bits() - 1);
        let code = match (operator, scalar) {
            ("%", Scalar::F32) => return refuse(node, "the remainder of floats is not translated"),
            ("+" | "-" | "*", _) => wrapping(a, operator, b, scalar),
            ("<<", _) => wrapping(a, operator, &count(), scalar),
            (">>", _) => format!("({a} >> {})", count()),
            (_, Scalar::Bool) => format!("((bool)((u32){a} {operator} (u32){b}))"),
            _ => format!("({a} {operator} {b})"),
        };
        Ok(Value::new(code, left.ty.clone()))
    }

    pub(super) fn cast(&mut self, expr: &Expr, target: Type) -> syn::Result<Value> {
        let Type::Scalar(scalar) = target else { return refuse(expr, "a cast must give a number") };
        let value = self.operand(expr)?;
        // Rust gives a literal the type that it is cast to, if it is of that kind.
        if bare_literal(expr)
            .is_some_and(|literal| matches!(literal, syn::Lit::Int(_)) == scalar.is_integer())
        {
            self.inference.unify(&value.ty, &target);
        }
        self.convert(expr, value, scalar)
    }

    pub(super) fn convert(&mut self, expr: &Expr, value: Value, target: Scalar) -> syn::Result<Value> {
        if self.scalar_of(expr, &value)? == Scalar::F32 && target != Scalar::F32 {
            return refuse(expr, "the languages cast floats to integers differently; use to_i32 or to_i64");
        }
        Ok(Value::scalar(format!("(({}){})", target.c_name(), value.code), target))
    }

    pub(super) fn method(&mut self, call: &syn::ExprMethodCall) -> syn::Result<Value> {
        let name = call.method.to_string();
        let receiver = self.operand(&call.receiver)?;
        let ty = receiver.ty.clone();
        let Some(scalar) = self.inference.scalar(&ty).filter(|scalar| scalar.is_integer()) else {
            return refuse(&call.method, format!("only integers have methods; make `{name}` a function"));
        };
        let mut operands = vec![receiver];
        for argument in &call.args {
            operands.push(self.operand_of(argument, &ty)?);
        }
        if !name.starts_with("wrapping_") {
            operands = operands.into_iter().map(|operand| self.reusable(operand)).collect();
        }
        let operands: Vec<&str> = operands.iter().map(|operand| operand.code.as_str()).collect();
        let code = match (name.as_str(), &operands[..]) {
            ("wrapping_add", [a, b]) => wrapping(a, "+", b, scalar),
            ("wrapping_sub", [a, b]) => wrapping(a, "-", b, scalar),
            ("wrapping_mul", [a, b]) => wrapping(a, "*", b, scalar),
            ("wrapping_neg", [a]) => wrapping("0", "-", a, scalar),
            ("min", [a, b]) => format!("({b} < {a} ? {b} : {a})"),
            ("max", [a, b]) => format!("({b} > {a} ? {b} : {a})"),
            ("clamp", [a, low, high]) => format!("({a} > {high} ? {high} : {a} > {low} ? {a} : {low})"),
            ("abs", [a]) => format!("({a} < 0 ? {} : {a})", wrapping("0", "-", a, scalar)),
            ("saturating_sub", [a, b]) if !scalar.is_signed() => format!("({a} > {b} ? {a} - {b} : 0u)"),
            ("abs_diff", [a, b]) if !scalar.is_signed() => format!("({a} > {b} ? {a} - {b} : {b} - {a})"),
            _ => {
                return refuse(&call.method, format!("`{name}` of {} is not translated", scalar.rust_name()));
            }
        };
        Ok(Value::new(code, ty))
    }
}

fn wrapping(a: &str, operator: &str, b: &str, scalar: Scalar) -> String {
    let bits = scalar.bits();
    if scalar.is_signed() {
        format!("((i{bits})((u{bits}){a} {operator} (u{bits}){b}))")
    } else {
        format!("({a} {operator} {b})")
    }
}

/// The literal that `expr` is, but for signs and parentheses.
fn bare_literal(expr: &Expr) -> Option<&syn::Lit> {
    match expr {
        Expr::Lit(literal) => Some(&literal.lit),
        Expr::Paren(inner) => bare_literal(&inner.expr),
        Expr::Unary(unary) => bare_literal(&unary.expr),
        _ => None,
    }
}
