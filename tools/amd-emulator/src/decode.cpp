// From the disassembler's text to an Instruction.

#include "instruction.h"

#include <cstdio>
#include <sstream>

using std::string;

static auto& table = *new std::map<string, Opcode>;

std::map<string, Opcode>& opcodes() {
    if (table.empty()) {
        define_scalar_instructions();
        define_integer_instructions();
        define_float_instructions();
        define_lane_instructions();
        define_memory_instructions();
    }
    return table;
}

void define(const string& names, Action action, const string& modifiers) {
    std::istringstream list(names);
    for (string name; getline(list >> std::ws, name, ',');)
        if (!table.emplace(name, Opcode{action, modifiers}).second) stop(name + " is defined twice");
}

// Splits at spaces and commas, except within brackets.
static std::vector<string> words_of(const string& text) {
    std::vector<string> words(1);
    int depth = 0;
    for (char c : text) {
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
        if (depth > 0 || !(isspace(c) || c == ',')) words.back() += c;
        else if (!words.back().empty()) words.emplace_back();
    }
    if (words.back().empty()) words.pop_back();
    return words;
}

static bool strip(string& word, const string& before, const string& after = "") {
    if (!word.starts_with(before) || !word.ends_with(after)) return false;
    word = word.substr(before.size(), word.size() - before.size() - after.size());
    return true;
}

static void parse_constant(const string& word, Operand& operand) {
    operand.kind = Operand::Constant;
    if (word.find('.') != string::npos) {
        operand.value32 = bit_cast<u32>(std::stof(word));
        operand.value64 = bit_cast<u64>(std::stod(word));
    } else {
        operand.value64 = std::stoull(word, nullptr, 0);
        operand.value32 = u32(operand.value64);
        operand.is_literal = word.starts_with("0x");
    }
}

// v7 or s[4:5], and nothing after it.
static bool parse_registers(const string& word, u32 first_accumulator, Operand& operand) {
    u32 first = 0, last = 0;
    int length = 0;
    if (sscanf(word.c_str(), "%*1[sva]%u%n", &first, &length) == 1) last = first;
    else sscanf(word.c_str(), "%*1[sva][%u:%u]%n", &first, &last, &length);
    if (size_t(length) != word.size()) return false;
    operand.kind = word[0] == 's' ? Operand::Scalar : Operand::Vector;
    operand.index = first + (word[0] == 'a' ? first_accumulator : 0);
    operand.count = last - first + 1;
    return true;
}

// False if the word is no operand.
static bool parse_operand(string word, u32 first_accumulator, Operand& operand) {
    static const std::map<string, std::pair<u32, u32>> special = {
        {"vcc", {VCC, 2}},   {"vcc_lo", {VCC, 1}},   {"vcc_hi", {VCC + 1, 1}},   {"m0", {M0, 1}},
        {"exec", {EXEC, 2}}, {"exec_lo", {EXEC, 1}}, {"exec_hi", {EXEC + 1, 1}}, {"flat_scratch", {FLAT_SCRATCH, 2}},
        {"flat_scratch_lo", {FLAT_SCRATCH, 1}},      {"flat_scratch_hi", {FLAT_SCRATCH + 1, 1}},
        {"hwreg(HW_REG_FLAT_SCR_LO)", {FLAT_SCRATCH, 1}}, {"hwreg(HW_REG_FLAT_SCR_HI)", {FLAT_SCRATCH + 1, 1}},
    };
    static const std::map<string, u64> constants = {
        {"src_shared_base", SHARED_APERTURE},
        {"src_private_base", PRIVATE_APERTURE},
        {"hwreg(HW_REG_SH_MEM_BASES, 16, 16)", SHARED_APERTURE >> 48},
        {"hwreg(HW_REG_SH_MEM_BASES, 0, 16)", PRIVATE_APERTURE >> 48},
    };
    operand.sign_extended = strip(word, "sext(", ")");
    operand.negated = strip(word, "neg(", ")") || (!isdigit(word[1]) && strip(word, "-"));
    operand.absolute = strip(word, "|", "|") || strip(word, "abs(", ")");
    strip(word, "lit(", ")");
    if (strip(word, "", ".l")) operand.field = {0, 16};
    else if (strip(word, "", ".h")) operand.field = {16, 16};
    if (operand.field.width == 16 && (operand.negated || operand.absolute)) throw Fault{"a half with a sign modifier"};

    if (word == "off" || word == "null") {
        operand.kind = Operand::Absent;
    } else if (word == "scc" || word == "src_scc") {
        operand.kind = Operand::Scc;
    } else if (constants.contains(word)) {
        operand.kind = Operand::Constant;
        operand.value32 = u32(operand.value64 = constants.at(word));
    } else if (isdigit(word[word[0] == '-'])) {
        parse_constant(word, operand);
    } else if (auto found = special.find(word); found != special.end()) {
        operand.kind = Operand::Scalar;
        std::tie(operand.index, operand.count) = found->second;
    } else {
        return parse_registers(word, first_accumulator, operand);
    }
    return true;
}

static Field parse_field(string value) {
    if (strip(value, "BYTE_")) return {u8(8 * std::stoi(value)), 8};
    if (strip(value, "WORD_")) return {u8(16 * std::stoi(value)), 16};
    return {};
}

// From [1,0,1] to 0b101.
static u8 parse_bits(const string& value) {
    u8 bits = 0;
    for (size_t i = 0; 2 * i + 1 < value.size(); ++i) bits |= (value[2 * i + 1] == '1') << i;
    return bits;
}

// Outside packed instructions, op_sel has a bit for the upper half of each source, and then one for the result's.
static void select_halves(Instruction& in) {
    if (in.name.starts_with("v_dot")) throw Fault{in.name + " with op_sel"};
    for (u32 nth = 1; nth <= in.operand_count; ++nth)
        if (in.op_sel >> (nth - 1) & 1) in.operands[nth % in.operand_count].field = {16, 16};
    in.preserves_rest = true;
}

static void apply_modifier(const string& key, const string& value, Instruction& in) {
    // Comparisons have no result to select from, and carries stand between the result and the sources.
    u32 first_source = in.name.find("_co_") != string::npos ? 2 : 1;
    if (key == "offset") in.offset = std::stoi(value, nullptr, 0);
    else if (key == "offset0") in.offset0 = std::stoi(value);
    else if (key == "offset1") in.offset1 = std::stoi(value);
    else if (key == "op_sel") in.op_sel = parse_bits(value);
    else if (key == "op_sel_hi") in.op_sel_hi = parse_bits(value);
    else if (key == "neg_lo") in.neg_lo = parse_bits(value);
    else if (key == "neg_hi") in.neg_hi = parse_bits(value);
    else if (key == "src0_sel") in.operands[first_source].field = parse_field(value);
    else if (key == "src1_sel") in.operands[first_source + 1].field = parse_field(value);
    else if (key == "dst_sel") in.operands[0].field = parse_field(value);
    else if (key == "dst_unused" && value == "UNUSED_SEXT") in.operands[0].sign_extended = true;
    else if (key == "dst_unused") in.preserves_rest = value == "UNUSED_PRESERVE";
}

Instruction decode(const string& text, u32 first_accumulator) {
    Instruction in;
    in.text = text;
    if (size_t middle = text.find(" :: "); middle != string::npos) {
        for (string half : {text.substr(0, middle), text.substr(middle + 4)})
            in.halves.push_back(decode("v_" + half.substr(strlen("v_dual_")), first_accumulator));
        in.name = "v_dual";
        in.action = opcodes().at(in.name).action;
        return in;
    }

    std::vector<string> words = words_of(text);
    in.name = words[0];
    for (const char* encoding : {"_e32", "_e64", "_sdwa"}) strip(in.name, "", encoding);
    if (std::erase(words, "clamp")) in.name += " clamp";
    auto opcode = opcodes().find(in.name);
    if (opcode == opcodes().end()) throw Fault{in.name};
    in.action = opcode->second.action;
    if (opcode->second.modifiers == ANYTHING) return in;

    // On RDNA, v_cmpx names no result. It writes EXEC alone.
    if (in.name.starts_with("v_cmpx_") && settings().is_rdna()) in.operand_count = 1;
    for (size_t i = 1; i < words.size(); ++i) {
        if (Operand operand; parse_operand(words[i], first_accumulator, operand)) {
            if (in.operand_count == std::size(in.operands)) throw Fault{in.name + " with so many operands"};
            if (in.operand_count == 0 && operand.field.width == 16) in.preserves_rest = true;
            in.operands[in.operand_count++] = operand;
            continue;
        }
        size_t colon = words[i].find(':');
        string key = words[i].substr(0, colon);
        if (opcode->second.modifiers.find(' ' + key + ' ') == string::npos) throw Fault{in.name + " with " + key};
        apply_modifier(key, words[i].substr(colon + 1), in);
        if (key == "op_sel" && !in.name.starts_with("v_pk_")) select_halves(in);
    }
    return in;
}
