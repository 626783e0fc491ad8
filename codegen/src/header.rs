//! Writes the header: constants, then structs and functions, each after what it uses.

use crate::body::{self, Definition};
use crate::error::{Error, in_file, refuse};
use crate::items::{Function, Program, Struct};
use crate::names::{constant_name, field_name, item_name};
use crate::types::{Scalar, Type};
use std::collections::HashSet;

impl Program {
    /// The header's text. It includes nothing, and belongs after the portability header.
    pub fn header(&self) -> Result<String, Error> {
        let text = "// Generated from the Rust code of itstrack-core. Do not edit.\n\n".to_owned();
        let mut writer = Writer { program: self, text, written: HashSet::new(), callers: Vec::new() };
        for constant in &self.constants {
            let value = match constant.scalar {
                // A plain literal, which kernels can use in array sizes and in `#if`.
                Scalar::Usize => self.evaluate(&constant.value).map(|value| format!("{value}u")),
                _ => body::constant(self, constant),
            };
            let value = in_file(&constant.path, value)?;
            writer.text += &format!("#define {} {value}\n", constant_name(&constant.name));
        }
        self.structs.iter().try_for_each(|structure| writer.structure(structure))?;
        self.functions.iter().try_for_each(|function| writer.function(function))?;
        Ok(writer.text)
    }

    /// The size and alignment of a type that may lie in a buffer.
    fn layout(&self, ty: &Type) -> (usize, usize) {
        match ty {
            Type::Scalar(scalar) => (scalar.bits() as usize / 8, scalar.bits() as usize / 8),
            Type::Array(element, length) => {
                let (size, alignment) = self.layout(element);
                (size * length, alignment)
            }
            Type::Struct(name) => (self.structure(name).iter())
                .flat_map(|structure| &structure.fields)
                .map(|(_, ty)| self.layout(ty))
                .fold((0, 1), |whole, field| (whole.0 + field.0, whole.1.max(field.1))),
            _ => (0, 1),
        }
    }

    /// The size of a record, which must have no padding.
    fn packed_size(&self, record: &Struct) -> syn::Result<usize> {
        let mut offset = 0;
        for ((name, ty), syntax) in record.fields.iter().zip(&record.syntax.fields) {
            let (size, alignment) = self.layout(ty);
            if offset % alignment != 0 {
                return refuse(&syntax.ty, format!("there is padding before `{name}`; reorder the fields"));
            }
            offset += size;
        }
        if offset % self.layout(&Type::Struct(record.name.clone())).1 != 0 {
            return refuse(&record.syntax.ident, format!("`{}` ends in padding; add a field", record.name));
        }
        Ok(offset)
    }
}

struct Writer<'a> {
    program: &'a Program,
    text: String,
    written: HashSet<&'a str>,
    /// The functions that wait for their callees to be written.
    callers: Vec<&'a str>,
}

impl<'a> Writer<'a> {
    fn structure(&mut self, structure: &'a Struct) -> Result<(), Error> {
        if !self.written.insert(&structure.name) {
            return Ok(());
        }
        let mut fields = String::new();
        for (name, ty) in &structure.fields {
            if let Type::Struct(inner) = ty.innermost()
                && let Some(inner) = self.program.structure(inner)
            {
                self.structure(inner)?;
            }
            fields += &format!("    {};\n", ty.declare(&field_name(name)));
        }
        let name = item_name(&structure.name);
        self.text += &format!("\ntypedef struct {name} {{\n{fields}}} {name};\n");
        if structure.is_record {
            // Without padding the size fixes every offset. OpenCL C 1.2 has no static assertion.
            let size = in_file(&structure.path, self.program.packed_size(structure))?;
            self.text +=
                &format!("typedef char {name}_has_its_rust_size[sizeof({name}) == {size} ? 1 : -1];\n");
        }
        Ok(())
    }

    fn function(&mut self, function: &'a Function) -> Result<(), Error> {
        let name = function.name.as_str();
        if self.callers.contains(&name) {
            let message = format!("`{name}` is recursive, which kernels cannot be");
            return in_file(&function.path, refuse(&function.syntax.sig.ident, message));
        }
        if function.is_primitive || !self.written.insert(name) {
            return Ok(());
        }
        let Definition { text, callees } = in_file(&function.path, body::function(self.program, function))?;
        self.callers.push(name);
        callees.into_iter().try_for_each(|callee| self.function(callee))?;
        self.callers.pop();
        self.text +=
            &format!("\n// {}:{}\n{text}", function.path, function.syntax.sig.ident.span().start().line);
        Ok(())
    }
}
