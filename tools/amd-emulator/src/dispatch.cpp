#include "dispatch.h"

#include "memory.h"
#include "wave.h"

#include <cstdio>
#include <numeric>

namespace {

// How many work-groups a compute unit holds at once. It is fewer than a full grid has, so some start late.
constexpr u32 GROUPS_PER_UNIT = 4;

// The most instructions in a turn. A wavefront that spins must let the one that it waits for run.
constexpr u32 LONGEST_TURN = 4096;

struct Group {
    u32 index;
    std::vector<u8> lds;
    std::vector<Wave> waves;
};

class Dispatch {
    const Launch& launch;
    const Kernel& kernel;
    const Descriptor& descriptor;
    bool is_shuffled = settings().seed != 0, is_traced;
    u8 *arguments, *packet;

    // Of HSA's dispatch packet, the fields that a kernel reads.
    void write_packet() {
        store<u16>(packet + 2, 1);
        const u16 group_size[] = {u16(launch.threads), 1, 1};
        const u32 grid_size[] = {launch.groups * launch.threads, 1, 1};
        memcpy(packet + 4, group_size, sizeof group_size);
        memcpy(packet + 12, grid_size, sizeof grid_size);
        store(packet + 24, descriptor.scratch_bytes);
        store(packet + 28, descriptor.lds_bytes + launch.dynamic_lds_bytes);
        store(packet + 40, arguments);
    }

    void pass_scalars(Wave& wave, u32 group) {
        struct Input {
            u32 registers;
            u64 value;
        };
        // Scratch's buffer, the packet, the queue, the arguments, the launch's number, flat scratch and its size.
        const Input inputs[] = {{4, PRIVATE_APERTURE}, {2, u64(packet)}, {2, 0}, {2, u64(arguments)},
                                {2, 0},                {2, 0},           {1, descriptor.scratch_bytes}};
        u32* next = wave.s;
        for (u32 i = 0; i < std::size(inputs); ++i) {
            if (!(descriptor.user_inputs >> i & 1)) continue;
            memcpy(next, &inputs[i].value, std::min(inputs[i].registers, 2u) * 4);
            next += inputs[i].registers;
        }
        next = wave.s + descriptor.user_registers;
        for (u32 dimension = 0; dimension < 3; ++dimension)
            if (descriptor.group_dimensions >> dimension & 1) *next++ = dimension == 0 ? group : 0;
        if (descriptor.wants_scratch_offset) *next = 0;
    }

    void start(Group& group, u32 index) {
        group.index = index;
        group.lds.resize(descriptor.lds_bytes + launch.dynamic_lds_bytes);
        fill_with_rubbish(group.lds.data(), group.lds.size());
        group.waves.resize((launch.threads + descriptor.lanes - 1) / descriptor.lanes);
        u32 first_thread = 0;
        for (Wave& wave : group.waves) {
            wave.state = Wave::Running;
            wave.code = kernel.code;
            wave.next = kernel.code.data();
            wave.lanes = descriptor.lanes;
            wave.scc = random_bits() & 1;
            wave.lds = group.lds;
            wave.scratch_bytes = descriptor.scratch_bytes;
            wave.scratch.resize(LANES * descriptor.scratch_bytes);
            wave.v.resize(descriptor.vector_registers);
            fill_with_rubbish(wave.s, sizeof wave.s);
            fill_with_rubbish(wave.v.data(), wave.v.size() * sizeof wave.v[0]);
            fill_with_rubbish(wave.scratch.data(), wave.scratch.size());
            pass_scalars(wave, index);
            store(wave.s + EXEC, ~u64(0) >> (64 - std::min(wave.lanes, launch.threads - first_thread)));
            for (u32 dimension = 0; dimension < descriptor.thread_dimensions; ++dimension)
                FOR_EACH_LANE(lane) wave.v[dimension][lane] = dimension == 0 ? first_thread + lane : 0;
            first_thread += wave.lanes;
        }
    }

    std::string place(const Group& group, const Wave& wave, const Instruction& in) const {
        return format("%s+%#lx, group %u, wavefront %ld, EXEC %016lx: %s", kernel.name.c_str(),
                      in.address - kernel.code[0].address, group.index, &wave - group.waves.data(), wave.exec(),
                      in.text.c_str());
    }

    void trace(const Group& group, const Wave& wave, const Instruction& in) const {
        std::string line = place(group, wave, in) + "  ->";
        const Operand& result = in.operands[0];
        for (u32 i = result.index; i < result.index + result.count; ++i) {
            if (result.kind == Operand::Scalar) line += format(" %x", wave.s[i]);
            else FOR_EACH_ACTIVE_LANE(lane, wave) line += format(" %x", wave.v[i][lane]);
            line += ';';
        }
        fprintf(stderr, "%s\n", line.c_str());
    }

    void take_turn(Group& group, Wave& wave) {
        u32 length = is_shuffled ? 1 + random_bits() % (LONGEST_TURN >> random_bits() % 12) : LONGEST_TURN;
        const Instruction* in = nullptr;
        try {
            for (; length > 0 && wave.state == Wave::Running; --length) {
                in = wave.next++;
                ++in->executions;
                in->action(wave, *in);
                if (is_traced) trace(group, wave, *in);
            }
        } catch (const Fault& fault) {
            stop(fault.message + "\n  at " + place(group, wave, *in));
        }
    }

    // Gives each wavefront a turn, or with a seed one of them. A barrier does not wait for those that have ended.
    // False once they all have.
    bool advance(Group& group) {
        if (is_shuffled) take_turn(group, group.waves[random_bits() % group.waves.size()]);
        else for (Wave& wave : group.waves) take_turn(group, wave);
        auto any = [&](Wave::State state) { return std::ranges::count(group.waves, state, &Wave::state) > 0; };
        if (any(Wave::Running)) return true;
        for (Wave& wave : group.waves)
            if (wave.state == Wave::AtBarrier) wave.state = Wave::Running;
        return any(Wave::Running);
    }

public:
    explicit Dispatch(const Launch& launch)
        : launch(launch), kernel(*launch.kernel), descriptor(kernel.descriptor),
          is_traced(settings().traced == kernel.name) {
        // The compiler may widen a load of the last arguments.
        arguments = allocate((launch.arguments.size() + 64) / 64 * 64, Use::Constant);
        std::ranges::copy(launch.arguments, arguments);
        packet = allocate(64, Use::Constant);
        write_packet();
    }

    ~Dispatch() {
        release(arguments, Use::Constant);
        release(packet, Use::Constant);
    }

    void run() {
        std::vector<u32> order(launch.groups);
        std::iota(order.begin(), order.end(), 0);
        if (is_shuffled)
            for (u32 i = 1; i < order.size(); ++i) std::swap(order[i], order[random_bits() % (i + 1)]);

        std::vector<Group> resident(std::min(launch.groups, settings().units * GROUPS_PER_UNIT));
        u32 started = 0;
        for (Group& group : resident) start(group, order[started++]);
        for (u64 turn = 0; !resident.empty(); ++turn) {
            auto group = resident.begin() + (is_shuffled ? random_bits() : turn) % resident.size();
            if (advance(*group)) continue;
            if (started < launch.groups) start(*group, order[started++]);
            else resident.erase(group);
        }
    }
};

}  // namespace

Launch prepare_launch(const Kernel& kernel, u32 groups, u32 threads, u32 dynamic_lds_bytes, void** arguments) {
    // The other hidden arguments are 0: offsets, remainders, and the addresses of services that do not exist here.
    const std::map<std::string, u64> hidden = {
        {"hidden_block_count_x", groups}, {"hidden_block_count_y", 1}, {"hidden_block_count_z", 1},
        {"hidden_group_size_x", threads}, {"hidden_group_size_y", 1},  {"hidden_group_size_z", 1},
        {"hidden_grid_dims", 1},          {"hidden_dynamic_lds_size", dynamic_lds_bytes},
    };
    Launch launch{&kernel, groups, threads, dynamic_lds_bytes, std::vector<u8>(kernel.argument_bytes)};
    for (const Parameter& parameter : kernel.parameters) {
        u8* place = launch.arguments.data() + parameter.offset;
        if (!parameter.kind.starts_with("hidden_")) memcpy(place, *arguments++, parameter.size);
        else if (hidden.contains(parameter.kind)) memcpy(place, &hidden.at(parameter.kind), parameter.size);
    }
    return launch;
}

void run_launch(const Launch& launch) { Dispatch(launch).run(); }
