// A loaded code object: its image in device memory, its kernels, and their decoded instructions.
#pragma once

#include "comgr.h"
#include "instruction.h"

#include <memory>

// What a kernel descriptor asks of the hardware.
struct Descriptor {
    u32 lds_bytes, scratch_bytes;
    u32 lanes;
    u32 vector_registers, first_accumulator;
    u32 user_registers;
    u32 user_inputs;        // a bit for each thing that is passed in those
    u32 group_dimensions;   // a bit for each index of the work-group that follows them
    u32 thread_dimensions;  // how many indices of the thread are passed
    bool wants_scratch_offset;
};

struct Kernel : KernelMetadata {
    Descriptor descriptor;
    std::vector<Instruction> code;
};

struct CodeObject {
    u8* image = nullptr;
    std::vector<Kernel> kernels;

    ~CodeObject();
};

// Null if it is no code object for this device. Stops if it has an instruction that is not implemented.
std::unique_ptr<CodeObject> load_code_object(const u8* file);
