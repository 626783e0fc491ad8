# `run` calls this, with OUT set to a folder outside the tree that is new whenever a source has changed.
# CI sets WARNINGS to -Werror.

# The float instructions rely on the host's IEEE arithmetic, uncontracted, and the integer ones on wrapping.
CXXFLAGS = -std=c++20 -O2 -march=native -ftree-vectorize -fvect-cost-model=dynamic -ffp-contract=off -fno-math-errno \
	-fno-trapping-math -fwrapv -fno-strict-aliasing -fPIC -fvisibility=hidden -Wall -Wextra $(WARNINGS)

OBJECTS = $(patsubst src/%.cpp,$(OUT)/%.o,$(wildcard src/*.cpp))

$(OUT)/libamd-emulator.so: $(OBJECTS)
	$(CXX) -shared -Wl,-Bsymbolic -Wl,--no-undefined -o $@.new $^ -ldl -pthread
	mv $@.new $@

$(OUT)/%.o: src/%.cpp
	$(CXX) $(CXXFLAGS) -c -o $@ $<
