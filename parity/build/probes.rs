//! Writes the probes from the signatures.

use itstrack_codegen::{Program, Scalar, Type, constant_name, field_name, item_name};

/// The Rust table `PROBES`, and the kernel that runs any probe by its place in that table.
pub fn write(program: &Program) -> (String, String) {
    let mut probes = Vec::new();
    for constant in &program.constants {
        let probe = Probe::new(program);
        let ty = Type::Scalar(constant.scalar);
        probes.push(probe.finish(&constant.name, &constant.name, &constant_name(&constant.name), &ty));
    }
    for function in &program.functions {
        let mut probe = Probe::new(program);
        let (mut rust, mut kernel) = (Vec::new(), Vec::new());
        for (index, (_, ty)) in function.parameters.iter().enumerate() {
            let variable = format!("argument{index}");
            probe.kernel += &format!("        {};\n", ty.declare(&variable));
            rust.push(probe.read(&variable, ty));
            kernel.push(variable);
        }
        let rust = format!("{}({})", function.name, rust.join(", "));
        let kernel = format!("{}({})", item_name(&function.name), kernel.join(", "));
        probes.push(probe.finish(&function.name, &rust, &kernel, &function.result));
    }

    let (mut table, mut cases) = (String::new(), String::new());
    for (number, (rust, kernel)) in probes.into_iter().enumerate() {
        table += &rust;
        cases += &format!("    case {number}: {{\n{kernel}        break;\n    }}\n");
    }
    (
        format!("use crate::probe::{{Probe, Word, slice}};\npub const PROBES: &[Probe] = &[\n{table}];\n"),
        format!(
            "DEVICE void run_probe(u32 probe, GLOBAL const u32* words, GLOBAL u32* out) {{\n    \
             switch (probe) {{\n{cases}    }}\n}}\n"
        ),
    )
}

struct Probe<'a> {
    program: &'a Program,
    /// A `Word` for each word of the arguments, and of the result.
    arguments: Vec<String>,
    result: Vec<String>,
    /// Statements so far.
    rust: String,
    kernel: String,
}

impl<'a> Probe<'a> {
    fn new(program: &'a Program) -> Self {
        Probe {
            program,
            arguments: Vec::new(),
            result: Vec::new(),
            rust: String::new(),
            kernel: String::new(),
        }
    }

    fn fields(&self, name: &str) -> &'a [(String, Type)] {
        &self.program.structure(name).expect("types are resolved").fields
    }

    /// Fills the kernel's `place` from the next words, and gives the Rust expression that reads them.
    fn read(&mut self, place: &str, ty: &Type) -> String {
        let at = self.arguments.len();
        let (rust, kernel) = match ty {
            Type::Struct(name) => {
                let fields = self.fields(name).iter().map(|(field, ty)| {
                    format!("{field}: {}", self.read(&format!("{place}.{}", field_name(field)), ty))
                });
                return format!("{name} {{ {} }}", fields.collect::<Vec<_>>().join(", "));
            }
            Type::Array(element, length) => {
                let items = (0..*length).map(|index| self.read(&format!("{place}[{index}]"), element));
                return format!("[{}]", items.collect::<Vec<_>>().join(", "));
            }
            // The kernel reads the items in place, and Rust field by field, so this checks the layout too.
            Type::Slice(element) => {
                let mut item = Probe::new(self.program);
                let read = item.read("", element);
                self.arguments.push(format!("Word::Slice(&[{}])", item.arguments.join(", ")));
                let rust = format!("&slice(words, {at}, length, |words| {read})");
                (rust, format!("({})(words + words[{at}])", ty.declare("")))
            }
            Type::Scalar(scalar) => {
                self.arguments.extend(words_of(*scalar).iter().map(|word| format!("Word::{word}")));
                let (low, high) = (format!("words[{at}]"), format!("words[{}]", at + 1));
                let name = scalar.c_name();
                match scalar {
                    Scalar::Bool => (format!("{low} != 0"), format!("{low} != 0u")),
                    Scalar::F32 => (format!("f32::from_bits({low})"), format!("its_float_from_bits({low})")),
                    Scalar::U32 | Scalar::I32 => (format!("{low} as {name}"), format!("({name}){low}")),
                    _ => (
                        format!("(({high} as u64) << 32 | {low} as u64) as {name}"),
                        format!("({name})((u64){high} << 32 | {low})"),
                    ),
                }
            }
            _ => unreachable!("no signature has {ty:?}"),
        };
        self.kernel += &format!("        {place} = {kernel};\n");
        rust
    }

    /// Writes a part of the result, which the two languages call `rust` and `kernel`, to the next words.
    fn write(&mut self, rust: &str, kernel: &str, ty: &Type) {
        match ty {
            Type::Struct(name) => {
                for (field, ty) in self.fields(name) {
                    self.write(&format!("{rust}.{field}"), &format!("{kernel}.{}", field_name(field)), ty);
                }
            }
            Type::Array(element, length) => {
                for index in 0..*length {
                    self.write(&format!("{rust}[{index}]"), &format!("{kernel}[{index}]"), element);
                }
            }
            Type::Slice(element) => self.write(&format!("{rust}[0]"), &format!("{kernel}[0]"), element),
            Type::Scalar(scalar) => {
                for word in words_of(*scalar) {
                    let (in_rust, in_kernel) = match *word {
                        "Float" => (format!("{rust}.to_bits()"), format!("its_float_bits({kernel})")),
                        "High" => {
                            (format!("(({rust} as u64) >> 32) as u32"), format!("(u32)((u64){kernel} >> 32)"))
                        }
                        _ => (format!("{rust} as u32"), format!("(u32){kernel}")),
                    };
                    self.rust += &format!("{in_rust}, ");
                    self.kernel += &format!("        out[{}] = {in_kernel};\n", self.result.len());
                    self.result.push(format!("({rust:?}, Word::{word})"));
                }
            }
            _ => unreachable!("no signature has {ty:?}"),
        }
    }

    /// The entry of the Rust table, and the kernel's statements.
    fn finish(mut self, name: &str, rust_call: &str, kernel_call: &str, ty: &Type) -> (String, String) {
        self.kernel += &format!("        {} = {kernel_call};\n", ty.declare("result"));
        self.write("result", "result", ty);
        let (arguments, result, words) = (self.arguments.join(", "), self.result.join(", "), self.rust);
        // `match` keeps the slices alive while a result that borrows them is written.
        let entry = format!(
            "Probe {{ name: {name:?}, arguments: &[{arguments}], result: &[{result}], \
             run: |words, length| match ({rust_call}) {{ result => vec![{words}] }} }},\n"
        );
        (entry, self.kernel)
    }
}

fn words_of(scalar: Scalar) -> &'static [&'static str] {
    match scalar {
        Scalar::Bool => &["Truth"],
        Scalar::F32 => &["Float"],
        Scalar::U32 => &["Unsigned"],
        Scalar::I32 => &["Signed"],
        Scalar::U64 | Scalar::Usize => &["Unsigned", "High"],
        Scalar::I64 => &["Signed", "High"],
    }
}
