#include "code_object.h"

#include "memory.h"

#include <elf.h>
#include <span>

using std::string;

namespace {

struct Elf {
    const u8* file;

    const Elf64_Ehdr& header() const { return *reinterpret_cast<const Elf64_Ehdr*>(file); }

    template <class T> std::span<const T> array(u64 offset, u64 count) const {
        return {reinterpret_cast<const T*>(file + offset), count};
    }

    auto segments() const { return array<Elf64_Phdr>(header().e_phoff, header().e_phnum); }
    auto sections() const { return array<Elf64_Shdr>(header().e_shoff, header().e_shnum); }

    size_t size() const {
        size_t end = header().e_shoff + sections().size_bytes();
        for (auto& section : sections())
            if (section.sh_type != SHT_NOBITS) end = std::max(end, section.sh_offset + section.sh_size);
        return end;
    }

    Elf64_Sym symbol(const string& name) const {
        for (auto& section : sections()) {
            if (section.sh_type != SHT_DYNSYM) continue;
            auto names = reinterpret_cast<const char*>(file + sections()[section.sh_link].sh_offset);
            for (auto& symbol : array<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym)))
                if (name == names + symbol.st_name) return symbol;
        }
        stop("the code object has no symbol " + name);
    }
};

bool is_for_this_device(const string& target) {
    return target.substr(0, target.find(':')).ends_with("-" + settings().processor());
}

// hipcc wraps the code for each target in a bundle. Gives this device's, or null, or `file` if that is no bundle.
const u8* unwrap(const u8* file) {
    const string mark = "__CLANG_OFFLOAD_BUNDLE__";
    if (strncmp(reinterpret_cast<const char*>(file), mark.c_str(), mark.size())) return file;
    const u8* entry = file + mark.size() + 8;
    for (u64 left = load<u64>(entry - 8); left > 0; --left) {
        // An entry is the code's offset and size, and its target's length and name.
        string target(reinterpret_cast<const char*>(entry + 24), load<u64>(entry + 16));
        if (is_for_this_device(target)) return file + load<u64>(entry);
        entry += 24 + target.size();
    }
    return nullptr;
}

u8* map_image(const Elf& elf) {
    for (auto& section : elf.sections())
        if (section.sh_type == SHT_RELA && section.sh_size) stop("relocations in a code object are not implemented");
    u64 end = 0;
    for (auto& segment : elf.segments())
        if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_vaddr + segment.p_memsz);
    u8* image = allocate(end, Use::Constant);
    for (auto& segment : elf.segments())
        if (segment.p_type == PT_LOAD) memcpy(image + segment.p_vaddr, elf.file + segment.p_offset, segment.p_filesz);
    return image;
}

// The layout is in LLVM's "User Guide for AMDGPU Backend", under "Kernel Descriptor".
Descriptor read_descriptor(const u8* bytes, const string& name) {
    u32 resources3 = load<u32>(bytes + 44), resources1 = load<u32>(bytes + 48), resources2 = load<u32>(bytes + 52);
    u32 properties = load<u16>(bytes + 56);
    if ((resources1 >> 12 & 0xff) != 0xf0) stop(name + " flushes denormals or does not round to nearest");
    if (!(resources1 >> 23 & 1)) stop(name + " is not in IEEE mode");
    if (load<u16>(bytes + 58)) stop(name + " preloads its arguments, which is not implemented");
    if (properties >> 11 & 1) stop(name + " has a dynamic stack, which is not implemented");

    string processor = settings().processor();
    bool has_one_file = processor == "gfx90a" || processor.starts_with("gfx94") || processor.starts_with("gfx95");
    u32 lanes = properties >> 10 & 1 ? 32 : 64;
    u32 registers = ((resources1 & 63) + 1) * (has_one_file || lanes == 32 ? 8 : 4);
    bool packs_thread_indices = has_one_file || processor.starts_with("gfx11");
    return {
        .lds_bytes = load<u32>(bytes),
        .scratch_bytes = load<u32>(bytes + 4),
        .lanes = lanes,
        .vector_registers = processor == "gfx908" ? 2 * registers : registers,
        .first_accumulator = has_one_file ? ((resources3 & 63) + 1) * 4 : registers,
        .user_registers = resources2 >> 1 & 31,
        .user_inputs = properties & 0x7f,
        .group_dimensions = resources2 >> 7 & 7,
        .thread_dimensions = packs_thread_indices ? 1 : (resources2 >> 11 & 3) + 1,
        .wants_scratch_offset = bool(resources2 & 1),
    };
}

void link_branches(Kernel& kernel, const u8* image) {
    for (Instruction& in : kernel.code) {
        if (in.name != "s_branch" && !in.name.starts_with("s_cbranch_")) continue;
        u64 address = in.address + 4 + 4 * load<i16>(reinterpret_cast<const u8*>(in.address));
        auto target = std::ranges::lower_bound(kernel.code, address, {}, &Instruction::address);
        if (target == kernel.code.end() || target->address != address)
            stop(format("the branch at %#lx leaves %s", in.address - u64(image), kernel.name.c_str()));
        in.target = &*target;
    }
}

// Up to CDNA, a mode makes moves relative to M0, where RDNA has instructions of their own. This rewrites `text` as
// one of those. `relative` holds its name while the mode is on.
void apply_index_mode(string& text, string& relative) {
    if (text.starts_with("s_set_gpr_idx_on")) relative = text.ends_with("(DST)") ? "v_movreld_b32" : "v_movrels_b32";
    else if (text.starts_with("s_set_gpr_idx_off")) relative.clear();
    else if (relative.empty() || !text.starts_with("v_")) return;
    else if (text.starts_with("v_mov_b32")) text.replace(0, strlen("v_mov_b32"), relative);
    else throw Fault{"indexing of other than a move"};
}

// Adds to `unknown` what it cannot decode, with an example of each.
void decode_kernel(Kernel& kernel, const u8* start, const u8* end, std::map<string, string>& unknown) {
    string relative;
    for (const u8* at = start; at < end;) {
        auto [text, size] = disassemble(at, end);
        if (!size) stop(format("%s+%#lx cannot be disassembled: %08x", kernel.name.c_str(), at - start, load<u32>(at)));
        Instruction in;
        try {
            apply_index_mode(text, relative);
            in = decode(text, kernel.descriptor.first_accumulator);
        } catch (const Fault& fault) {
            unknown.emplace(fault.message, text);
        }
        for (const Operand& operand : in.operands)
            if (operand.kind == Operand::Vector && operand.index + operand.count > kernel.descriptor.vector_registers)
                stop(kernel.name + " uses more registers than it asks for: " + text);
        in.address = u64(at);
        in.size = size;
        kernel.code.push_back(std::move(in));
        at += size;
    }
    Instruction& beyond = kernel.code.emplace_back();
    beyond.address = u64(end);
    beyond.action = [](Wave&, const Instruction&) { throw Fault{"it ran past its last instruction"}; };
}

}  // namespace

CodeObject::~CodeObject() { release(image, Use::Constant); }

std::unique_ptr<CodeObject> load_code_object(const u8* file) {
    if (!(file = unwrap(file))) return {};
    Elf elf{file};
    if (strncmp(reinterpret_cast<const char*>(file), ELFMAG, SELFMAG) || elf.header().e_machine != EM_AMDGPU) return {};
    Metadata metadata = read_metadata(file, elf.size());
    if (!is_for_this_device(metadata.target)) return {};

    auto object = std::make_unique<CodeObject>();
    object->image = map_image(elf);
    std::map<string, string> unknown;
    for (const KernelMetadata& stated : metadata.kernels) {
        const u8* descriptor = object->image + elf.symbol(stated.name + ".kd").st_value;
        const u8* entry = descriptor + load<i64>(descriptor + 16);
        Kernel& kernel = object->kernels.emplace_back(stated, read_descriptor(descriptor, stated.name));
        decode_kernel(kernel, entry, entry + elf.symbol(stated.name).st_size, unknown);
        link_branches(kernel, object->image);
    }
    string list;
    for (auto& [what, example] : unknown) list += format("\n  %-32s as in  %s", what.c_str(), example.c_str());
    if (!unknown.empty()) stop("these instructions are not implemented:" + list);
    return object;
}
