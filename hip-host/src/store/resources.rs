//! What a code object says of the registers and memory that its kernels use.

use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex, elf};
use serde::Deserialize;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// What one kernel takes of a GPU. The field names in the attributes are those of AMD's metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Resources {
    #[serde(rename = ".name")]
    pub kernel: String,
    /// Registers of each thread: VGPRs on AMD.
    #[serde(rename = ".vgpr_count")]
    pub registers: u32,
    /// Registers of each wavefront, on AMD.
    #[serde(rename = ".sgpr_count")]
    pub scalar_registers: Option<u32>,
    /// Registers of each thread that did not fit and went to memory, on AMD.
    #[serde(rename = ".vgpr_spill_count")]
    pub spilled_registers: Option<u32>,
    /// Registers of each wavefront that did not fit and went to lanes of a VGPR, on AMD.
    #[serde(rename = ".sgpr_spill_count")]
    pub spilled_scalar_registers: Option<u32>,
    /// Bytes of memory for each thread's spills and indexed arrays.
    #[serde(rename = ".private_segment_fixed_size")]
    pub scratch_bytes: u32,
    /// Bytes of shared memory (LDS) for each block.
    #[serde(rename = ".group_segment_fixed_size")]
    pub shared_bytes: u32,
}

/// The kernels of an AMD or NVIDIA code object, by name; `None` for any other, which does not state them.
pub fn resources(code: &[u8]) -> Option<Vec<Resources>> {
    let file = Elf::parse(unwrap_offload_bundle(code).unwrap_or(code)).ok()?;
    let mut kernels = match file.elf_header().e_machine.get(LittleEndian) {
        elf::EM_AMDGPU => of_amd(&file)?,
        elf::EM_CUDA => of_nvidia(&file)?,
        _ => return None,
    };
    kernels.sort_by(|a, b| a.kernel.cmp(&b.kernel));
    Some(kernels)
}

/// The AMD code inside what `hipcc --genco` writes.
fn unwrap_offload_bundle(bundle: &[u8]) -> Option<&[u8]> {
    fn number(rest: &mut &[u8]) -> Option<usize> {
        usize::try_from(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)).ok()
    }
    let mut rest = bundle.strip_prefix(b"__CLANG_OFFLOAD_BUNDLE__")?;
    for _ in 0..number(&mut rest)? {
        let (offset, size, name_size) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
        if rest.split_off(..name_size)?.starts_with(b"hip") {
            return bundle.get(offset..)?.get(..size);
        }
    }
    None
}

/// AMD's metadata is MessagePack, in a note.
fn of_amd(file: &Elf) -> Option<Vec<Resources>> {
    const NT_AMDGPU_METADATA: elf::NoteType = elf::NoteType(32);
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "amdhsa.kernels")]
        kernels: Vec<Resources>,
    }
    let section = file.section_by_name(".note")?;
    let notes = section.elf_section_header().notes(LittleEndian, file.data()).ok()??;
    let mut notes = notes.map_while(Result::ok);
    let note =
        notes.find(|note| note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA)?;
    let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
    reader.set_max_depth(16);
    Some(Metadata::deserialize(&mut reader).ok()?.kernels)
}

/// NVIDIA's is a list of attributes in `.nv.info`. Each has a format, a kind and 16 bits of value or size.
fn of_nvidia(file: &Elf) -> Option<Vec<Resources>> {
    const SIZED_FORMAT: u8 = 4;
    const STACK_SIZE: u8 = 0x12;
    const REGISTER_COUNT: u8 = 0x2f;
    let mut rest = file.section_by_name(".nv.info")?.data().ok()?;
    let mut attributes = Vec::new();
    while let Some(&[format, kind, low, high]) = rest.split_off(..4) {
        let size = if format == SIZED_FORMAT { u16::from_le_bytes([low, high]) } else { 0 };
        if let ([symbol, value], []) = rest.split_off(..usize::from(size))?.as_chunks() {
            attributes.push((kind, u32::from_le_bytes(*symbol), u32::from_le_bytes(*value)));
        }
    }
    let mut kernels = Vec::new();
    for &(_, symbol, registers) in attributes.iter().filter(|attribute| attribute.0 == REGISTER_COUNT) {
        let name = file.symbol_by_index(SymbolIndex(symbol as usize)).ok()?.name().ok()?;
        let stack = attributes.iter().find(|attribute| (attribute.0, attribute.1) == (STACK_SIZE, symbol));
        let shared = file.section_by_name(&format!(".nv.shared.{name}")).map_or(0, |section| section.size());
        kernels.push(Resources {
            kernel: name.to_owned(),
            registers,
            scratch_bytes: stack.map_or(0, |attribute| attribute.2),
            shared_bytes: u32::try_from(shared).ok()?,
            ..Resources::default()
        });
    }
    Some(kernels)
}
