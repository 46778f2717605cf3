// A CUDA C++ program with a SIMT kernel and a tile kernel. It knows nothing of TileCodegen. With nvcc 13.5:
//   tile-exec nvcc -std=c++20 --enable-tile -arch=sm_90 saxpy.cu -o saxpy && ./saxpy
#include <cstdio>
#include <cuda_tile.h>

namespace ct = cuda::tiles;
using namespace ct::literals;

__global__ void fill(float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    x[i] = i;
    y[i] = 1;
  }
}

__tile_global__ void saxpy(float a, const float *x, float *y, int n) {
  ct::partition_view xs{ct::tensor_span{x, ct::extents{n}}, ct::shape{256_ic}};
  ct::partition_view ys{ct::tensor_span{y, ct::extents{n}}, ct::shape{256_ic}};
  int i = ct::bid().x;
  ys.store_masked(a * xs.load_masked(i) + ys.load_masked(i), i);
}

int main() {
  constexpr int n = 1000, blocks = (n + 255) / 256;
  float *x = nullptr, *y = nullptr, result[n];
  cudaMalloc(&x, sizeof result);
  cudaMalloc(&y, sizeof result);
  fill<<<blocks, 256>>>(x, y, n);
  saxpy<<<blocks, 1>>>(2, x, y, n); // the compiler chooses the threads of a tile block
  cudaMemcpy(result, y, sizeof result, cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  int right = 0;
  for (int i = 0; i < n; i++)
    right += result[i] == 2 * i + 1;
  printf("%d of %d elements are right\n", right, n);
  return right != n;
}
