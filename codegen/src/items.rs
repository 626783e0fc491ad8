//! Collects the constants, structs and function signatures of the shared files.

use crate::error::{Error, in_file, refuse};
use crate::types::{Scalar, Type};
use std::collections::HashSet;
use syn::{Attribute, BinOp, Expr, FnArg, GenericParam, Item, Lit, Meta, Pat, ReturnType, UseTree};

/// A file's path and text.
pub type Source<'a> = (&'a str, &'a str);

/// Crates whose items have no counterpart in the kernels, whatever they are called.
pub(crate) const FOREIGN_CRATES: [&str; 3] = ["core", "std", "libm"];

/// A `const` item.
pub struct Constant {
    pub name: String,
    pub scalar: Scalar,
    pub(crate) value: Expr,
    pub(crate) path: String,
}

/// A struct.
pub struct Struct {
    pub name: String,
    pub fields: Vec<(String, Type)>,
    /// Whether it is `#[repr(C)]` and so may lie in a buffer. Any other is private to a thread.
    pub is_record: bool,
    pub(crate) syntax: syn::ItemStruct,
    pub(crate) path: String,
}

/// A free function.
pub struct Function {
    pub name: String,
    pub parameters: Vec<(String, Type)>,
    pub result: Type,
    /// Whether the portability header has its own version, so that its body is not translated.
    pub is_primitive: bool,
    pub(crate) syntax: syn::ItemFn,
    pub(crate) path: String,
}

/// Everything that the kernels share with the CPU.
#[derive(Default)]
pub struct Program {
    pub constants: Vec<Constant>,
    pub structs: Vec<Struct>,
    pub functions: Vec<Function>,
}

impl Program {
    /// Reads the items of `sources`, and the signatures of the functions in `primitives`.
    pub fn parse(sources: &[Source], primitives: Source) -> Result<Program, Error> {
        let mut items = Vec::new();
        let mut names = HashSet::new();
        for &(path, text) in [primitives].iter().chain(sources) {
            for item in in_file(path, syn::parse_file(text))?.items {
                if in_file(path, admit(&item, &mut names))? {
                    items.push((path, item));
                }
            }
        }

        // Constants and the structs' names come first, since any type may mention them.
        let mut program = Program::default();
        for (path, item) in &items {
            in_file(path, program.declare(item, path))?;
        }
        for index in 0..program.structs.len() {
            let structure = &program.structs[index];
            program.structs[index].fields = in_file(&structure.path, program.fields_of(structure))?;
        }
        for (path, item) in items {
            if let Item::Fn(syntax) = item {
                let function = in_file(path, program.signature(syntax, path, path == primitives.0))?;
                program.functions.push(function);
            }
        }
        Ok(program)
    }

    /// The struct of this name.
    pub fn structure(&self, name: &str) -> Option<&Struct> {
        self.structs.iter().find(|structure| structure.name == name)
    }

    pub(crate) fn constant(&self, name: &str) -> Option<&Constant> {
        self.constants.iter().find(|constant| constant.name == name)
    }

    pub(crate) fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    fn declare(&mut self, item: &Item, path: &str) -> syn::Result<()> {
        match item {
            Item::Const(syntax) => {
                let Ok(Type::Scalar(scalar)) = self.resolve(&syntax.ty) else {
                    return refuse(&syntax.ty, "a constant must be f32, bool or a 32- or 64-bit integer");
                };
                let (name, value) = (syntax.ident.to_string(), (*syntax.expr).clone());
                self.constants.push(Constant { name, scalar, value, path: path.to_owned() });
            }
            Item::Struct(syntax) => {
                only_lifetimes(&syntax.generics)?;
                self.structs.push(Struct {
                    name: syntax.ident.to_string(),
                    fields: Vec::new(),
                    is_record: is_repr_c(&syntax.attrs)? && syntax.generics.params.is_empty(),
                    syntax: syntax.clone(),
                    path: path.to_owned(),
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn fields_of(&self, structure: &Struct) -> syn::Result<Vec<(String, Type)>> {
        if structure.syntax.fields.is_empty() {
            return refuse(&structure.syntax.ident, "a struct needs at least one field");
        }
        let field = |field: &syn::Field| {
            let Some(name) = &field.ident else { return refuse(field, "fields need names") };
            unconditional(&field.attrs)?;
            let ty = self.resolve(&field.ty)?;
            if *ty.innermost() == Type::Scalar(Scalar::Usize) {
                return refuse(&field.ty, "a field cannot be usize; use u32");
            }
            if structure.is_record && !self.is_storable(&ty) {
                return refuse(&field.ty, "a #[repr(C)] struct cannot hold bool, slices or other structs");
            }
            Ok((name.to_string(), ty))
        };
        structure.syntax.fields.iter().map(field).collect()
    }

    fn signature(&self, syntax: syn::ItemFn, path: &str, is_primitive: bool) -> syn::Result<Function> {
        let signature = &syntax.sig;
        only_lifetimes(&signature.generics)?;
        let passed = |syntax: &syn::Type| match self.resolve(syntax)? {
            Type::Array(..) => refuse(syntax, "an array cannot be passed or returned; wrap it in a struct"),
            Type::Scalar(Scalar::Usize) => refuse(syntax, "usize cannot be passed or returned; use u32"),
            ty => Ok(ty),
        };
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            let FnArg::Typed(input) = input else { return refuse(input, "methods are not translated") };
            parameters.push((bound_name(&input.pat)?, passed(&input.ty)?));
        }
        let ReturnType::Type(_, result) = &signature.output else {
            return refuse(&signature.ident, "a function must return a value");
        };
        let (name, result) = (signature.ident.to_string(), passed(result)?);
        Ok(Function { name, parameters, result, is_primitive, syntax, path: path.to_owned() })
    }

    /// Whether a value of this type has the same layout in every language.
    fn is_storable(&self, ty: &Type) -> bool {
        match ty {
            Type::Scalar(scalar) => !matches!(scalar, Scalar::Bool | Scalar::Usize),
            Type::Struct(name) => self.structure(name).is_some_and(|structure| structure.is_record),
            Type::Array(element, _) => self.is_storable(element),
            _ => false,
        }
    }

    pub(crate) fn resolve(&self, syntax: &syn::Type) -> syn::Result<Type> {
        match syntax {
            syn::Type::Path(path) if path.qself.is_none() => {
                let name = last_name(&path.path);
                match Scalar::named(&name) {
                    Some(scalar) => Ok(Type::Scalar(scalar)),
                    None if self.structure(&name).is_some() => Ok(Type::Struct(name)),
                    None => refuse(syntax, format!("`{name}` is not a shared struct or a supported scalar")),
                }
            }
            syn::Type::Array(array) => {
                Ok(Type::Array(Box::new(self.resolve(&array.elem)?), self.length(&array.len)?))
            }
            syn::Type::Reference(reference) => match (&*reference.elem, reference.mutability) {
                (syn::Type::Slice(slice), None) => match self.resolve(&slice.elem)? {
                    Type::Array(..) => refuse(syntax, "a slice cannot hold arrays; wrap them in a struct"),
                    element if self.is_storable(&element) => Ok(Type::Slice(Box::new(element))),
                    _ => refuse(syntax, "a slice must hold numbers or #[repr(C)] structs"),
                },
                _ => refuse(syntax, "the only reference is `&[T]`; pass anything else by value"),
            },
            _ => refuse(syntax, "this kind of type is not translated"),
        }
    }

    /// The length of an array.
    pub(crate) fn length(&self, expr: &Expr) -> syn::Result<usize> {
        match self.evaluate(expr)? {
            0 => refuse(expr, "an array cannot be empty"),
            length => Ok(length as usize),
        }
    }

    /// The value of a length or of a `usize` constant.
    pub(crate) fn evaluate(&self, expr: &Expr) -> syn::Result<u32> {
        let value = match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => literal.base10_parse().ok(),
            Expr::Paren(inner) => self.evaluate(&inner.expr).ok(),
            Expr::Cast(cast) => self.evaluate(&cast.expr).ok(),
            Expr::Path(path) => {
                self.constant(&last_name(&path.path)).and_then(|constant| self.evaluate(&constant.value).ok())
            }
            Expr::Binary(binary) => {
                let (left, right) = (self.evaluate(&binary.left)?, self.evaluate(&binary.right)?);
                match binary.op {
                    BinOp::Add(_) => left.checked_add(right),
                    BinOp::Sub(_) => left.checked_sub(right),
                    BinOp::Mul(_) => left.checked_mul(right),
                    BinOp::Div(_) => left.checked_div(right),
                    BinOp::Shl(_) => 1u32.checked_shl(right).and_then(|factor| left.checked_mul(factor)),
                    _ => None,
                }
            }
            _ => None,
        };
        value.map_or_else(|| refuse(expr, "a length must be + - * / << of constants, below 2^32"), Ok)
    }
}

/// Whether the generator passes over `item`: imports, module declarations and tests.
pub fn is_skipped(item: &Item) -> bool {
    let attributes = match item {
        Item::Use(_) => return true,
        Item::Mod(module) if module.content.is_none() => return true,
        Item::Mod(item) => &item.attrs,
        Item::Const(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        _ => return false,
    };
    attributes.iter().any(|attribute| arguments(attribute, "cfg").is_some_and(|text| text == "test"))
}

/// Whether `item` is to be translated; an error if it can be neither translated nor skipped.
fn admit(item: &Item, names: &mut HashSet<String>) -> syn::Result<bool> {
    if let Item::Use(import) = item
        && unconditional(&import.attrs).is_ok()
    {
        check_import(&import.tree, "")?;
    }
    let (name, attributes) = match item {
        _ if is_skipped(item) => return Ok(false),
        Item::Const(item) => (&item.ident, &item.attrs),
        Item::Struct(item) => (&item.ident, &item.attrs),
        Item::Fn(item) => (&item.sig.ident, &item.attrs),
        _ => return refuse(item, "only constants, structs and free functions are translated"),
    };
    unconditional(attributes)?;
    if !names.insert(name.to_string()) {
        return refuse(name, format!("`{name}` is defined twice; names must be unique across the files"));
    }
    Ok(true)
}

/// Items are found by their last name, so an import must not make that name mean something else.
fn check_import(tree: &UseTree, prefix: &str) -> syn::Result<()> {
    let is_foreign = prefix.split("::").next().is_some_and(|root| FOREIGN_CRATES.contains(&root));
    match tree {
        UseTree::Path(path) => check_import(&path.tree, &format!("{prefix}{}::", path.ident)),
        UseTree::Group(group) => group.items.iter().try_for_each(|tree| check_import(tree, prefix)),
        UseTree::Rename(_) => refuse(tree, "an import cannot be renamed"),
        UseTree::Name(name) if prefix == "core::f32::" && name.ident == "consts" => Ok(()),
        _ if is_foreign && prefix != "core::f32::consts::" => {
            refuse(tree, "only core::f32::consts can be imported from the standard library or libm")
        }
        _ => Ok(()),
    }
}

fn arguments(attribute: &Attribute, name: &str) -> Option<String> {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident(name) => Some(list.tokens.to_string()),
        _ => None,
    }
}

fn is_repr_c(attributes: &[Attribute]) -> syn::Result<bool> {
    let mut found = false;
    for attribute in attributes {
        match arguments(attribute, "repr").as_deref() {
            Some("C") => found = true,
            Some(_) => return refuse(attribute, "the only representation is #[repr(C)]"),
            None => {}
        }
    }
    Ok(found)
}

pub(crate) fn unconditional(attributes: &[Attribute]) -> syn::Result<()> {
    match attributes.iter().find(|attribute| attribute.path().is_ident("cfg")) {
        Some(attribute) => refuse(attribute, "shared code cannot depend on #[cfg]"),
        None => Ok(()),
    }
}

fn only_lifetimes(generics: &syn::Generics) -> syn::Result<()> {
    match generics.params.iter().find(|parameter| !matches!(parameter, GenericParam::Lifetime(_))) {
        Some(parameter) => refuse(parameter, "generics are not translated"),
        None => Ok(()),
    }
}

pub(crate) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The one name that `pattern` binds, or `_`.
pub(crate) fn bound_name(pattern: &Pat) -> syn::Result<String> {
    match pattern {
        Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => Ok(name.ident.to_string()),
        Pat::Wild(_) => Ok("_".to_owned()),
        _ => refuse(pattern, "a pattern must be one name or `_`"),
    }
}
