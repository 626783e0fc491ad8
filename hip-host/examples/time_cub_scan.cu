// Times CUB's exclusive scan as time_scan.rs times ours: nvcc -O3 -arch=native time_cub_scan.cu && ./a.out

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_scan.cuh>
#include <vector>

constexpr unsigned ITEMS = 10'000'000, SCANS_PER_TRIAL = 20, TRIALS = 11;

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
}

int main() {
    std::vector<unsigned> values(ITEMS);
    for (unsigned i = 0; i < ITEMS; ++i) values[i] = i * 2654435761u >> 24;
    unsigned *input, *output;
    check(cudaMalloc(&input, ITEMS * sizeof(unsigned)));
    check(cudaMalloc(&output, ITEMS * sizeof(unsigned)));
    check(cudaMemcpy(input, values.data(), ITEMS * sizeof(unsigned), cudaMemcpyHostToDevice));
    void* scratch = nullptr;
    size_t scratch_bytes = 0;
    check(cub::DeviceScan::ExclusiveSum(scratch, scratch_bytes, input, output, ITEMS));
    check(cudaMalloc(&scratch, scratch_bytes));

    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> milliseconds(TRIALS);
    for (float& trial : milliseconds) {
        check(cudaEventRecord(start));
        for (unsigned i = 0; i < SCANS_PER_TRIAL; ++i)
            check(cub::DeviceScan::ExclusiveSum(scratch, scratch_bytes, input, output, ITEMS));
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&trial, start, end));
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    std::printf("CUB: %.1f µs\n", 1e3 * milliseconds[TRIALS / 2] / SCANS_PER_TRIAL);
}
