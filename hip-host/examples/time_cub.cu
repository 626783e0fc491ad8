// CUB's half of beside_cub.rs, which writes the input's files and runs this. It also times bare copies.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <filesystem>
#include <fstream>
#include <vector>

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
}

template <class T> struct Array {
    T* items;
    int count;

    explicit Array(size_t count) : count(count) { check(cudaMalloc(&items, count * sizeof(T))); }

    explicit Array(const char* file) : Array(std::filesystem::file_size(file) / sizeof(T)) {
        std::vector<char> bytes(count * sizeof(T));
        std::ifstream(file, std::ios::binary).read(bytes.data(), bytes.size());
        check(cudaMemcpy(items, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    }
};

template <class Work> static double median_microseconds(Work work) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> milliseconds(TRIALS);
    for (float& trial : milliseconds) {
        check(cudaEventRecord(start));
        for (int run = 0; run < RUNS_PER_TRIAL; ++run) check(work());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&trial, start, end));
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    return 1e3 * milliseconds[TRIALS / 2] / RUNS_PER_TRIAL;
}

// `algorithm` takes its scratch and the size of that, and sets the size if there is no scratch.
template <class Algorithm> static void time_cub(const char* name, Algorithm algorithm) {
    size_t bytes = 0;
    check(algorithm(nullptr, bytes));
    Array<char> scratch(bytes);
    std::printf("%s, CUB: %.1f µs\n", name, median_microseconds([&] { return algorithm(scratch.items, bytes); }));
}

static void time_copies(void* device, size_t bytes) {
    void* host;
    check(cudaMallocHost(&host, bytes));
    double up = median_microseconds([&] { return cudaMemcpyAsync(device, host, bytes, cudaMemcpyDefault); });
    double down = median_microseconds([&] { return cudaMemcpyAsync(host, device, bytes, cudaMemcpyDefault); });
    std::printf("Pinned copies: %.1f GB/s to the device, %.1f GB/s back\n", bytes / up / 1e3, bytes / down / 1e3);
}

int main() {
    Array<unsigned> values("values"), output(values.count);
    Array<unsigned long long> keys("keys"), sorted_keys(keys.count);
    Array<int> starts("starts");
    time_cub("Scan", [&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.items, output.items, values.count);
    });
    time_cub("Sort", [&](void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedSort::SortPairs(scratch, bytes, keys.items, sorted_keys.items, values.items,
                                                   output.items, keys.count, starts.count - 1, starts.items,
                                                   starts.items + 1);
    });
    time_copies(output.items, output.count * sizeof(unsigned));
}
