//===- Check.cpp - Runs the samples against plain loops -------------------===//

#include "pto/pto-inst.hpp"

#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming): the samples' own names.
void vector_add(float *a, float *b, float *out, int32_t count);
void softmax(float *scores, float *weights, int64_t rows);
void matmul(half *a, half *b, float *c);
void matmul_relu_aic(half *a, half *b, float *ring);
void matmul_relu_aiv(float *out, float *ring);
// NOLINTEND(readability-identifier-naming)

template <class T>
static std::vector<T> makeInput(int size, int seed) {
  std::vector<T> values(size);
  for (int index = 0; index < size; ++index)
    values[index] = T((index * seed + index / 7) % 11 - 5);
  return values;
}

static void report(const char *name, const std::vector<float> &got,
                   auto expected) {
  int wrong = 0;
  for (int index = 0; index < int(got.size()); ++index)
    wrong += !(std::abs(got[index] - expected(index)) < 1e-5);
  printf("%s: %d of %zu wrong\n", name, wrong, got.size());
}

int main() {
  constexpr int size = 32 * 256;
  auto x = makeInput<float>(size, 3), y = makeInput<float>(size, 5);
  std::vector<float> out(size);
  vector_add(x.data(), y.data(), out.data(), 32);
  report("vector_add", out, [&](int at) { return x[at] + y[at]; });

  softmax(x.data(), out.data(), 64);
  report("softmax", out, [&](int at) {
    double total = 0;
    for (int col = 0; col < 128; ++col)
      total += std::exp(x[at / 128 * 128 + col]);
    return std::exp(x[at]) / total;
  });

  auto a = makeInput<half>(2 * size, 3), b = makeInput<half>(2 * size, 5);
  auto product = [&](int at, int width, int depth) {
    float sum = 0;
    for (int k = 0; k < depth; ++k)
      sum +=
          float(a[at / width * depth + k]) * float(b[k * width + at % width]);
    return sum;
  };
  out.resize(size / 2);
  matmul(a.data(), b.data(), out.data());
  report("matmul", out, [&](int at) { return product(at, 64, 256); });

  out.resize(size / 8);
  matmul_relu_aic(a.data(), b.data(), y.data());
  for (subblock = 0; subblock < 2; ++subblock)
    matmul_relu_aiv(out.data(), y.data());
  report("mixed", out,
         [&](int at) { return std::max(product(at, 32, 32), 0.0F); });
}
