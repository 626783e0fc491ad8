//! Literals, names, calls, structs and arrays.

use super::{Body, Pick, UNROLLED_ELEMENTS, Value};
use crate::error::refuse;
use crate::items::{FOREIGN_CRATES, last_name, unconditional};
use crate::literals;
use crate::names::{constant_name, field_name, item_name};
use crate::types::{Scalar, Type};
use syn::{Expr, Lit, Member};

impl Body<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> syn::Result<Value> {
        match expr {
            Expr::Lit(literal) => self.literal(&literal.lit, false),
            Expr::Path(path) if path.qself.is_none() => self.name(&path.path),
            Expr::Paren(inner) => self.expr(&inner.expr),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => self.cast(&cast.expr, self.program.resolve(&cast.ty)?),
            Expr::MethodCall(call) => self.method(call),
            Expr::Call(call) => self.call(call),
            Expr::Field(field) => {
                let base = self.operand(&field.base)?;
                self.field(&base, &field.member)
            }
            Expr::Index(index) => {
                let element = self.element(index)?;
                Ok(self.read(element))
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Array(array) => self.array(array),
            Expr::Repeat(repeat) => self.repeat(repeat),
            Expr::Assign(assign) => self.assign(&assign.left, &assign.right),
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::If(branch) => self.branch(branch),
            Expr::ForLoop(counted) => self.counted_loop(counted),
            Expr::While(repeated) => self.conditional_loop(repeated),
            Expr::Break(syn::ExprBreak { label: None, expr: None, .. }) => Ok(self.jump("break;")),
            Expr::Continue(syn::ExprContinue { label: None, .. }) => Ok(self.jump("continue;")),
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                let value = self.expr(value)?;
                self.give_back(value);
                Ok(Value::nothing(Type::Never))
            }
            Expr::Break(_) | Expr::Continue(_) => refuse(expr, "labels are not translated"),
            Expr::Match(_) | Expr::Let(_) => refuse(expr, "patterns are not translated; use `if`"),
            Expr::Loop(_) => refuse(expr, "`loop` is not translated; use `while` or `for`"),
            Expr::Tuple(_) => refuse(expr, "tuples are not translated; use a struct"),
            Expr::Reference(_) => refuse(expr, "references cannot be taken; pass the value"),
            _ => refuse(expr, "this kind of expression is not translated"),
        }
    }

    pub(super) fn literal(&mut self, literal: &Lit, is_negated: bool) -> syn::Result<Value> {
        let digits = match literal {
            Lit::Bool(truth) => return Ok(Value::scalar(truth.value.to_string(), Scalar::Bool)),
            Lit::Int(integer) => integer.base10_digits(),
            Lit::Float(float) => float.base10_digits(),
            _ => return refuse(literal, "only numbers and truth values are translated"),
        };
        let digits = if is_negated { format!("-{digits}") } else { digits.to_owned() };
        let is_float = matches!(literal, Lit::Float(_)) || literal.suffix() == "f32";
        let ty = match (literal.suffix(), Scalar::named(literal.suffix())) {
            (_, Some(scalar)) => Type::Scalar(scalar),
            ("", _) => match self.inference.next_literal() {
                Some(ty) => ty,
                None if is_float => return refuse(literal, "Rust takes this literal as f64; add `f32`"),
                None => Type::Scalar(Scalar::I32),
            },
            (suffix, _) => return refuse(literal, format!("`{suffix}` is not a supported scalar")),
        };
        let code = if is_float {
            digits.parse().ok().map(literals::float)
        } else {
            digits
                .parse()
                .ok()
                .zip(self.inference.scalar(&ty))
                .map(|(n, scalar)| literals::integer(n, scalar))
        };
        code.map_or_else(|| refuse(literal, "this number cannot be read"), |code| Ok(Value::new(code, ty)))
    }

    fn name(&mut self, path: &syn::Path) -> syn::Result<Value> {
        if let Some(local) = self.locals.iter().rfind(|local| path.is_ident(&local.name)) {
            return Ok(local.value.clone());
        }
        let name = last_name(path);
        let mathematical =
            literals::mathematical(&name).map(|value| Value::scalar(literals::float(value), Scalar::F32));
        let value = match Owner::of(path) {
            Owner::Scalar(scalar) => literals::limit(scalar, &name).map(|code| Value::scalar(code, scalar)),
            Owner::FloatConstants => mathematical,
            Owner::Foreign => None,
            Owner::Shared => match self.program.constant(&name).map(|constant| constant.scalar) {
                Some(Scalar::Usize) => {
                    Some(Value::scalar(format!("((u64){})", constant_name(&name)), Scalar::Usize))
                }
                Some(scalar) => Some(Value::scalar(constant_name(&name), scalar)),
                None => mathematical,
            },
        };
        value.map_or_else(|| refuse(path, format!("`{name}` is not a variable or a shared constant")), Ok)
    }

    fn call(&mut self, call: &syn::ExprCall) -> syn::Result<Value> {
        let Expr::Path(syn::ExprPath { path, qself: None, .. }) = &*call.func else {
            return refuse(&call.func, "only named functions can be called");
        };
        let name = last_name(path);
        let function = match (Owner::of(path), self.program.function(&name)) {
            (Owner::Scalar(scalar), _) if name == "from" && call.args.len() == 1 => {
                let value = self.operand(&call.args[0])?;
                return self.convert(&call.args[0], value, scalar);
            }
            (Owner::Shared, Some(function)) => function,
            _ => return refuse(path, format!("this `{name}` is not a shared function or a primitive")),
        };
        self.callees.push(function);
        let mut arguments = Vec::new();
        for (argument, (_, ty)) in call.args.iter().zip(&function.parameters) {
            arguments.push(self.operand_of(argument, ty)?.bare().to_owned());
        }
        let code = format!("{}({})", item_name(&name), arguments.join(", "));
        let value = Value::new(code, function.result.clone());
        // C cannot index an array inside a struct that has no address.
        Ok(if value.ty.is_scalar() { value } else { self.store(&name, value) })
    }

    fn field(&self, base: &Value, member: &Member) -> syn::Result<Value> {
        if let (Type::Struct(structure), Member::Named(wanted)) = (&base.ty, member)
            && let Some(structure) = self.program.structure(structure)
            && let Some((name, ty)) = structure.fields.iter().find(|(name, _)| wanted == name)
        {
            return Ok(Value::new(format!("{}.{}", base.code, field_name(name)), ty.clone()));
        }
        refuse(member, "this is not a field of a shared struct")
    }

    pub(super) fn element(&mut self, access: &syn::ExprIndex) -> syn::Result<Value> {
        let base = self.operand(&access.expr)?;
        let (Type::Array(element, _) | Type::Slice(element)) = base.ty.clone() else {
            return refuse(&access.expr, "only arrays and slices can be indexed");
        };
        let mut index = match &*access.index {
            // C indexes with any integer, and a narrow one is cheaper.
            Expr::Cast(cast) if !matches!(*cast.expr, Expr::Lit(_)) => {
                let index = self.operand(&cast.expr)?;
                match self.inference.scalar(&index.ty) {
                    Some(scalar) if scalar.is_integer() => index,
                    _ => self.convert(&cast.expr, index, Scalar::U32)?,
                }
            }
            Expr::Lit(_) => Value::scalar(self.program.evaluate(&access.index)?.to_string(), Scalar::U32),
            other => self.operand_of(other, &Type::Scalar(Scalar::Usize))?,
        };
        let is_known = index.code.starts_with(char::is_numeric) || self.counters.contains(&index.code);
        let is_private = !base.code.contains('[');
        let picks = match base.ty {
            Type::Array(_, length @ ..=UNROLLED_ELEMENTS)
                if element.is_scalar() && is_private && !is_known =>
            {
                Some(length)
            }
            _ => None,
        };
        // An array is copied in several steps, and none of them may move the index.
        if !element.is_scalar() || picks.is_some() {
            index = self.reusable(index);
        }
        let value = Value::new(format!("{}[{}]", base.code, index.bare()), *element);
        Ok(Value { pick: picks.map(|length| Pick { array: base.code, length, index: index.code }), ..value })
    }

    /// The value of an element.
    fn read(&mut self, element: Value) -> Value {
        let Some(Pick { array, length, index }) = element.pick else { return element };
        let picked = self.store("", Value::new(format!("{array}[0]"), element.ty));
        let name = &picked.code;
        self.lines
            .extend((1..length).map(|nth| format!("{name} = {index} == {nth} ? {array}[{nth}] : {name};")));
        picked
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> syn::Result<Value> {
        let name = last_name(&literal.path);
        if self.program.structure(&name).is_none() {
            return refuse(&literal.path, format!("`{name}` is not a shared struct"));
        }
        let result = match &literal.rest {
            Some(base) => {
                let base = self.operand(base)?;
                self.store("", base)
            }
            None => self.temporary("", Type::Struct(name)),
        };
        for field in &literal.fields {
            unconditional(&field.attrs)?;
            let place = self.field(&result, &field.member)?;
            let value = self.operand_of(&field.expr, &place.ty)?;
            self.copy(&place.code, &value);
        }
        Ok(result)
    }

    fn array(&mut self, array: &syn::ExprArray) -> syn::Result<Value> {
        let items = array.elems.iter().map(|item| self.operand(item)).collect::<syn::Result<Vec<_>>>()?;
        let Some(first) = items.first() else { return refuse(array, "an array cannot be empty") };
        let result = self.temporary("", Type::Array(Box::new(first.ty.clone()), items.len()));
        for (index, item) in items.iter().enumerate() {
            self.inference.unify(&first.ty, &item.ty);
            self.copy(&format!("{}[{index}]", result.code), item);
        }
        Ok(result)
    }

    fn repeat(&mut self, repeat: &syn::ExprRepeat) -> syn::Result<Value> {
        let length = self.program.length(&repeat.len)?;
        let item = self.operand(&repeat.expr)?;
        let item = self.reusable(item);
        let result = self.temporary("", Type::Array(Box::new(item.ty.clone()), length));
        self.for_each_index(length, |body, index| body.copy(&format!("{}[{index}]", result.code), &item));
        Ok(result)
    }
}

/// What the front of a path says about the name at its end.
enum Owner {
    /// As in `u32::MAX`.
    Scalar(Scalar),
    /// `core::f32::consts`.
    FloatConstants,
    Foreign,
    Shared,
}

impl Owner {
    fn of(path: &syn::Path) -> Owner {
        let segments: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        match segments[..] {
            ["core", "f32", "consts", _] | ["consts", _] => Owner::FloatConstants,
            [owner, _] if let Some(scalar) = Scalar::named(owner) => Owner::Scalar(scalar),
            [root, _, ..] if FOREIGN_CRATES.contains(&root) || is_type_name(root) => Owner::Foreign,
            _ => Owner::Shared,
        }
    }
}

/// Whether `name` is a struct or a number type such as `f64`, and so no module.
fn is_type_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        || name.strip_prefix(['f', 'i', 'u']).is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
}
