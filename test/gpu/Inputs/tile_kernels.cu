// CUDA Tile C++ kernels, launched by <<<>>> and checked on the host. The argument names one.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <cuda_tile.h>
#include <random>
#include <string>
#include <vector>

namespace ct = cuda::tiles;
using namespace ct::literals;

// ---- Kernels ----

// With what it assumes, it becomes TMA and wgmma on an H100.
extern "C" __tile_global__ void gemm(const __half *a, const __half *b, float *c, int m, int n, int k) {
  a = ct::assume_aligned(a, 16_ic);
  b = ct::assume_aligned(b, 16_ic);
  c = ct::assume_aligned(c, 16_ic);
  n = ct::assume_divisible(n, 8_ic);
  k = ct::assume_divisible(k, 8_ic);
  ct::partition_view as{ct::tensor_span{a, ct::extents{m, k}}, ct::shape{128_ic, 64_ic}};
  ct::partition_view bs{ct::tensor_span{b, ct::extents{k, n}}, ct::shape{64_ic, 128_ic}};
  ct::partition_view cs{ct::tensor_span{c, ct::extents{m, n}}, ct::shape{128_ic, 128_ic}};
  int row = ct::bid().x, column = ct::bid().y;
  auto sum = ct::zeros<ct::tile<float, ct::shape<128, 128>>>();
  for (int i : ct::irange(0, (k + 63) / 64))
    sum = ct::mma(as.load_masked(row, i), bs.load_masked(i, column), sum);
  cs.store_masked(sum, row, column);
}

extern "C" __tile_global__ void softmax(const float *x, float *y, int columns) {
  auto places = ct::iota<ct::tile<int, ct::shape<1024>>>();
  auto inside = places < columns;
  int start = ct::bid().x * columns;
  auto row = ct::load_masked(x + start + places, inside, -INFINITY);
  auto powers = ct::exp(row - ct::reduce_max(row, 0_ic));
  ct::store_masked(y + start + places, powers / ct::sum(powers, 0_ic), inside);
}

extern "C" __tile_global__ void histogram(const int *values, int *counts) {
  using Integers = ct::tile<int, ct::shape<256>>;
  int start = ct::bid().x * 256;
  auto bins = ct::load(values + start + ct::iota<Integers>());
  ct::atomic_add(counts + bins, ct::full<Integers>(1), ct::memory_order_relaxed_t{}, ct::thread_scope_device_t{});
}

extern "C" __tile_global__ void greet(int number, float fraction) {
  printf("block %d has %d and %.2f\n", int(ct::bid().x), number, fraction);
}

// ---- Checks ----

static void check(cudaError_t error) {
  if (error) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
  }
}

template <class T> static T *upload(const std::vector<T> &items) {
  T *memory = nullptr;
  check(cudaMalloc(&memory, items.size() * sizeof(T)));
  check(cudaMemcpy(memory, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <class T> static int count_wrong(const T *memory, const std::vector<double> &expected, double tolerance) {
  std::vector<T> found(expected.size());
  check(cudaGetLastError());
  check(cudaMemcpy(found.data(), memory, found.size() * sizeof(T), cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (size_t i = 0; i < found.size(); i++)
    wrong += !(std::abs(found[i] - expected[i]) <= tolerance * std::abs(expected[i]));
  printf("%d of %zu elements are wrong\n", wrong, found.size());
  return wrong;
}

template <class T> static std::vector<T> whole_numbers(int count, int least, int most) {
  static std::mt19937 random;
  std::vector<T> items(count);
  for (T &item : items)
    item = T(std::uniform_int_distribution(least, most)(random));
  return items;
}

// No size is a multiple of its tile's. Small whole numbers make every sum exact.
static int check_gemm() {
  int m = 300, n = 392, k = 520;
  auto a = whole_numbers<float>(m * k, -4, 4), b = whole_numbers<float>(k * n, -4, 4);
  std::vector<double> expected(m * n);
  for (int row = 0; row < m; row++)
    for (int i = 0; i < k; i++)
      for (int column = 0; column < n; column++)
        expected[row * n + column] += a[row * k + i] * b[i * n + column];
  float *c = upload(std::vector<float>(m * n, NAN));
  __half *left = upload(std::vector<__half>(a.begin(), a.end()));
  __half *right = upload(std::vector<__half>(b.begin(), b.end()));
  gemm<<<dim3(3, 4), 1>>>(left, right, c, m, n, k);
  return count_wrong(c, expected, 0);
}

static int check_softmax() {
  int rows = 300, columns = 1000;
  auto x = whole_numbers<float>(rows * columns, 90, 110);
  std::vector<double> expected(x.begin(), x.end());
  for (auto row = expected.begin(); row != expected.end(); row += columns) {
    double total = 0;
    std::for_each(row, row + columns, [&](double &value) { total += value = std::exp(value); });
    std::for_each(row, row + columns, [&](double &value) { value /= total; });
  }
  float *from = upload(x), *to = upload(std::vector<float>(x.size(), NAN));
  softmax<<<rows, 1>>>(from, to, columns);
  return count_wrong(to, expected, 1e-5);
}

static int check_atomics() {
  int blocks = 1000, bins = 37;
  auto values = whole_numbers<int>(blocks * 256, 0, bins - 1);
  std::vector<double> expected(bins);
  for (int value : values)
    expected[value]++;
  int *from = upload(values), *counts = upload(std::vector<int>(bins));
  histogram<<<blocks, 1>>>(from, counts);
  return count_wrong(counts, expected, 0);
}

static int print() {
  greet<<<3, 1>>>(-7, 2.5f);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return 0;
}

int main(int argc, char **argv) {
  const std::pair<std::string, int (*)()> checks[] = {
      {"gemm", check_gemm}, {"softmax", check_softmax}, {"atomics", check_atomics}, {"printf", print}};
  for (auto [name, run] : checks)
    if (argc == 2 && name == argv[1])
      return run() != 0;
  fprintf(stderr, "usage: %s gemm|softmax|atomics|printf\n", argv[0]);
  return 2;
}
