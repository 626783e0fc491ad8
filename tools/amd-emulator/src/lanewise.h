// Makes a vector instruction of a function of one lane. The function's types say how the operands are read.
#pragma once

#include "wave.h"

#include <functional>
#include <utility>

// The modifiers that pick a part of a register: SDWA's, and op_sel.
inline const std::string SDWA = " src0_sel src1_sel dst_sel dst_unused op_sel ";

// Calls `use` with a Source of each type, taken from the operands from `in.operands[first]` on.
template <class... Types, class Use> void with_sources(const Wave& wave, const Instruction& in, u32 first, Use use) {
    if (in.operand_count != first + sizeof...(Types)) throw Fault{"it has another number of operands"};
    [&]<size_t... nth>(std::index_sequence<nth...>) {
        use(Source<Types>(wave, in.operands[first + nth])...);
    }(std::index_sequence_for<Types...>{});
}

template <class T> Bits<T> bits_of(T value) {
    if constexpr (std::is_same_v<T, f32>) return bit_cast<u32>(value);
    else return Bits<T>(value);
}

// The function is called for idle lanes too, so it must not fail on any value.
template <class Function, class Result, class... Types> Action lanewise_action(Result (Function::*)(Types...) const) {
    return [](Wave& wave, const Instruction& in) {
        Lanes<Bits<Result>> results;
        with_sources<Types...>(wave, in, 1, [&](const auto&... sources) {
            FOR_EACH_LANE(lane) results[lane] = bits_of(Function{}(sources[lane]...));
        });
        write_result(wave, in, results, 8 * sizeof(Result));
    };
}

template <class Function> void lanewise(const std::string& names, Function) {
    define(names, lanewise_action(&Function::operator()), SDWA);
}

// Defines v_cmp_NAME and v_cmpx_NAME. Idle lanes give 0.
template <class A, class B = A, class Test> void comparison(const std::string& name, Test) {
    static constexpr Action compare = [](Wave& wave, const Instruction& in) {
        Lanes<u32> truths;
        with_sources<A, B>(wave, in, 1, [&](const auto& a, const auto& b) {
            FOR_EACH_LANE(lane) truths[lane] = Test{}(a[lane], b[lane]) ? ~0u : 0;
        });
        u64 mask = gather(truths) & wave.exec();
        write_mask(wave, in.operands[0], mask);
        if (in.name[strlen("v_cmp")] == 'x') memcpy(wave.s + EXEC, &mask, wave.lanes / 8);
    };
    define("v_cmp_" + name + ", v_cmpx_" + name, compare, SDWA);
}
