#include "common.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

static std::string variable(const char* name, const char* otherwise) {
    const char* value = getenv(format("AMD_EMULATOR_%s", name).c_str());
    return value && *value ? value : otherwise;
}

static Rounding rounding_named(const std::string& name) {
    if (name == "nearest") return Rounding::Nearest;
    if (name == "down") return Rounding::Down;
    if (name == "up") return Rounding::Up;
    if (name == "random") return Rounding::Random;
    if (name == "harsh") return Rounding::Harsh;
    stop("--approximate takes nearest, down, up, random or harsh, not " + name);
}

static int release_named(const std::string& name) {
    int major, minor;
    if (sscanf(name.c_str(), "%2d.%2d", &major, &minor) != 2) stop("--runtime takes X.Y, not " + name);
    return release_number(major, minor);
}

const Settings& settings() {
    static const Settings* all = new Settings{
        .architecture = variable("ARCH", "gfx906"),
        .comgr = variable("COMGR", "libamd_comgr.so.2"),
        .runtime = release_named(variable("RUNTIME", "6.3")),
        .seed = std::stoull(variable("SEED", "0")),
        .units = u32(std::stoul(variable("UNITS", "4"))),
        .rounding = rounding_named(variable("APPROXIMATE", "nearest")),
        .has_empty_graphs = variable("EMPTY_GRAPHS", "") != "",
        .statistics = variable("STATISTICS", "") != "",
        .traced = variable("TRACE", ""),
    };
    return *all;
}

std::string format(const char* form, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, form);
    vsnprintf(text, sizeof text, form, arguments);
    va_end(arguments);
    return text;
}

void stop(const std::string& message) {
    fprintf(stderr, "amd-emulator: %s\n", message.c_str());
    _Exit(70);
}

// The upper halves of two steps of a linear congruential generator.
u64 random_bits() {
    static u64 state = settings().seed;
    auto step = [] { return (state = state * 6364136223846793005 + 1442695040888963407) >> 32; };
    u64 high = step();
    return high << 32 | step();
}

void fill_with_rubbish(void* start, size_t bytes) {
    u32 first = u32(random_bits()), *words = static_cast<u32*>(start);
    for (size_t i = 0; i < bytes / 4; ++i) words[i] = first + u32(i) * 0x9e3779b1;
}
