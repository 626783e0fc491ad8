//! Copies the shared Rust code into one module, where its private functions can be called too.
//! The copy differs in one way: each block reports that it ran, which steers the search for
//! arguments and ends a loop that random ones make endless.

use itstrack_codegen::{Program, Source, is_skipped};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Item, parse_quote};

pub fn write(program: &Program, sources: &[Source]) -> syn::Result<String> {
    let mut text = "use core::f32::consts::{self, *};\nuse crate::trace::float_bits;\n".to_owned();
    for primitive in program.functions.iter().filter(|f| f.is_primitive && f.name != "float_bits") {
        text += &format!("use itstrack_core::math::{};\n", primitive.name);
    }
    let mut copier = Copier { path: "", blocks: Vec::new() };
    for (path, source) in sources {
        copier.path = path;
        for mut item in syn::parse_file(source)?.items.into_iter().filter(|item| !is_skipped(item)) {
            match &mut item {
                Item::Struct(structure) => {
                    structure.attrs.retain(|attribute| attribute.path().is_ident("repr"));
                    structure.attrs.push(parse_quote!(#[derive(Clone, Copy)]));
                }
                Item::Fn(function) => {
                    function.attrs.clear();
                    function.sig.constness = None;
                }
                _ => {}
            }
            copier.visit_item_mut(&mut item);
            text += &format!("{}\n", item.to_token_stream());
        }
    }
    Ok(text + &format!("pub const BLOCK_PLACES: &[&str] = &{:?};\n", copier.blocks))
}

struct Copier<'a> {
    path: &'a str,
    /// The file and line of each block.
    blocks: Vec<String>,
}

impl VisitMut for Copier<'_> {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let number = self.blocks.len();
        self.blocks.push(format!("{}:{}", self.path, block.span().start().line));
        visit_mut::visit_block_mut(self, block);
        block.stmts.insert(0, parse_quote!(crate::trace::enter(#number);));
    }

    fn visit_visibility_mut(&mut self, visibility: &mut syn::Visibility) {
        *visibility = syn::Visibility::Inherited;
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    /// `math::sqrt` becomes `sqrt`, since the modules are gone.
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        let root = path.segments[0].ident.to_string();
        if !["core", "consts", "f32", "u32", "i32", "u64", "i64", "usize"].contains(&root.as_str()) {
            path.segments = path.segments.last().cloned().into_iter().collect();
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if let Ok(mut arguments) =
            call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated)
        {
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.to_token_stream();
        }
    }
}
