//! Translates function bodies and the values of constants.
//!
//! An expression becomes a C expression without side effects, and perhaps statements that run before it.
//! Each body is walked twice: first to infer the types of literals without a suffix, then to write it.

mod control;
mod expressions;
mod inference;
mod operators;

use crate::error::refuse;
use crate::items::{Constant, Function, Program};
use crate::names::item_name;
use crate::types::{Scalar, Type};
use inference::Inference;
use syn::Expr;

/// Longer arrays are copied in a loop. Shorter ones go element by element, which keeps them in registers.
const UNROLLED_ELEMENTS: usize = 32;

/// A function's C text, and the functions that it calls.
pub(crate) struct Definition<'a> {
    pub text: String,
    pub callees: Vec<&'a Function>,
}

pub(crate) fn function<'a>(program: &'a Program, function: &Function) -> syn::Result<Definition<'a>> {
    Body::infer_and_write(program, &function.result, |body| {
        let mut parameters = Vec::new();
        for (name, ty) in &function.parameters {
            let variable = body.variable(name);
            parameters.push(ty.declare(&variable));
            body.bind(name, variable, ty.clone());
        }
        let value = body.block(&function.syntax.block)?;
        body.give_back(value);
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        let head = function.result.declare(&format!("{}({parameters})", item_name(&function.name)));
        let lines = std::mem::take(&mut body.lines);
        body.braced(format!("DEVICE {head}"), lines);
        Ok(Definition { text: body.lines.join("\n") + "\n", callees: std::mem::take(&mut body.callees) })
    })
}

pub(crate) fn constant(program: &Program, constant: &Constant) -> syn::Result<String> {
    let ty = Type::Scalar(constant.scalar);
    Body::infer_and_write(program, &ty, |body| {
        let value = body.expr(&constant.value)?;
        body.inference.unify(&value.ty, &ty);
        if !body.lines.is_empty() || !body.callees.is_empty() {
            return refuse(&constant.value, "a constant must be one expression of literals and constants");
        }
        Ok(value.code)
    })
}

/// A translated expression. Its code can stand as an operand of anything.
#[derive(Clone)]
struct Value {
    code: String,
    ty: Type,
    /// Whether `code` is a variable that nothing else refers to, so that a `let` may take it over.
    is_temporary: bool,
    pick: Option<Pick>,
}

/// An element of a thread's own short array, at an index that only the run will tell. It is read and written
/// by a choice for each element, since one such index would move the whole struct from registers to memory.
#[derive(Clone)]
struct Pick {
    array: String,
    length: usize,
    index: String,
}

impl Value {
    fn new(code: String, ty: Type) -> Value {
        Value { code, ty, is_temporary: false, pick: None }
    }

    fn scalar(code: String, scalar: Scalar) -> Value {
        Value::new(code, Type::Scalar(scalar))
    }

    fn nothing(ty: Type) -> Value {
        Value::new(String::new(), ty)
    }

    /// The code without the parentheses around it, of which compilers warn in conditions.
    fn bare(&self) -> &str {
        let Some(inner) = self.code.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else {
            return &self.code;
        };
        let mut depth = 0;
        let is_one_group = inner.chars().all(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth >= 0
        });
        if is_one_group { inner } else { &self.code }
    }

    /// Whether it is one variable, constant or literal.
    fn is_atom(&self) -> bool {
        self.code.chars().all(|c| c.is_alphanumeric() || c == '_')
    }
}

struct Local {
    name: String,
    value: Value,
}

struct Body<'a> {
    program: &'a Program,
    result: Type,
    inference: Inference,
    lines: Vec<String>,
    /// What is in scope, oldest first.
    locals: Vec<Local>,
    /// How many of `locals` may not be assigned now, because an enclosing expression may have read them.
    sealed: usize,
    variables: usize,
    /// The variables of `for` loops, which compilers unroll.
    counters: Vec<String>,
    callees: Vec<&'a Function>,
}

impl<'a> Body<'a> {
    fn infer_and_write<T>(
        program: &'a Program,
        result: &Type,
        walk: impl Fn(&mut Body<'a>) -> syn::Result<T>,
    ) -> syn::Result<T> {
        let new = |inference| Body {
            program,
            result: result.clone(),
            inference,
            lines: Vec::new(),
            locals: Vec::new(),
            sealed: 0,
            variables: 0,
            counters: Vec::new(),
            callees: Vec::new(),
        };
        let mut first = new(Inference::default());
        walk(&mut first)?;
        walk(&mut new(first.inference.settle()))
    }

    /// Translates an expression whose value is only used after its neighbours have been translated too.
    fn operand(&mut self, expr: &Expr) -> syn::Result<Value> {
        let outer = std::mem::replace(&mut self.sealed, self.locals.len());
        let value = self.expr(expr);
        self.sealed = outer;
        match value? {
            Value { ty: Type::Unit | Type::Never, .. } => refuse(expr, "this operand has no value"),
            value => Ok(value),
        }
    }

    fn operand_of(&mut self, expr: &Expr, ty: &Type) -> syn::Result<Value> {
        let value = self.operand(expr)?;
        self.inference.unify(&value.ty, ty);
        Ok(value)
    }

    /// A name that no other variable has, so that shadowing and reserved words do no harm.
    fn variable(&mut self, hint: &str) -> String {
        self.variables += 1;
        match hint.trim_start_matches("r#").trim_start_matches('_') {
            "" => format!("v{}", self.variables),
            hint => format!("v{}_{hint}", self.variables),
        }
    }

    fn bind(&mut self, name: &str, variable: String, ty: Type) {
        if name.starts_with('_') {
            // NVRTC takes a variable as used only if its address is.
            self.lines.push(format!("(void)&{variable};"));
        }
        self.locals.push(Local { name: name.to_owned(), value: Value::new(variable, ty) });
    }

    /// Declares a variable without a value.
    fn temporary(&mut self, hint: &str, ty: Type) -> Value {
        let code = self.variable(hint);
        self.lines.push(format!("{};", ty.declare(&code)));
        Value { code, ty, is_temporary: true, pick: None }
    }

    /// Puts `value` into a variable of its own.
    fn store(&mut self, hint: &str, value: Value) -> Value {
        if value.is_temporary {
            return value;
        }
        if let Type::Array(..) = value.ty {
            let copy = self.temporary(hint, value.ty.clone());
            self.copy(&copy.code, &value);
            return copy;
        }
        let code = self.variable(hint);
        self.lines.push(format!("{} = {};", value.ty.declare(&code), value.bare()));
        Value { code, ty: value.ty, is_temporary: true, pick: None }
    }

    /// Makes `value` cheap to mention several times.
    fn reusable(&mut self, value: Value) -> Value {
        if value.is_atom() { value } else { self.store("", value) }
    }

    fn copy(&mut self, place: &str, value: &Value) {
        match &value.ty {
            Type::Unit | Type::Never => {}
            Type::Array(element, length) => self.for_each_index(*length, |body, index| {
                let item = Value::new(format!("{}[{index}]", value.code), (**element).clone());
                body.copy(&format!("{place}[{index}]"), &item);
            }),
            _ => self.lines.push(format!("{place} = {};", value.bare())),
        }
    }

    fn for_each_index(&mut self, length: usize, write: impl Fn(&mut Self, &str)) {
        if length <= UNROLLED_ELEMENTS {
            return (0..length).for_each(|index| write(self, &index.to_string()));
        }
        let index = self.variable("index");
        let (lines, ()) = self.apart(|body| write(body, &index));
        self.braced(format!("for (u32 {index} = 0u; {index} < {length}u; ++{index})"), lines);
    }

    /// Runs `write`, and hands over the statements that it made instead of keeping them.
    fn apart<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Vec<String>, T) {
        let outer = std::mem::take(&mut self.lines);
        let result = write(self);
        (std::mem::replace(&mut self.lines, outer), result)
    }

    fn braced(&mut self, head: String, lines: Vec<String>) {
        self.lines.push(format!("{head} {{"));
        self.lines.extend(lines.into_iter().map(|line| format!("    {line}")));
        self.lines.push("}".to_owned());
    }

    fn give_back(&mut self, value: Value) {
        if value.ty != Type::Never {
            self.inference.unify(&value.ty, &self.result);
            self.lines.push(format!("return {};", value.bare()));
        }
    }
}
