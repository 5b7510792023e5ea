// Backprojection the usual way: a thread for each pixel, and straight lines between the samples of
// profiles that are oversampled 8 times. Only the kernel is timed: the profiles start on the card,
// already compressed, and the image stays there.
//
//   backproject SIDE PULSES FREQS
//
// `f32` takes ranges in single precision, which is off by radians from orbit. `f64` is right.
// The geometry is that of benches/focus.rs.
#include "common.cuh"

constexpr double LIGHT = 299792458.0, CARRIER_HZ = 9.6e9, BAND_HZ = 300e6, SPACING_M = 0.5;
constexpr int OVERSAMPLING = 8, BATCH = 256;

template <class T> struct alignas(4 * sizeof(T)) Station { T x, y, z, reference; };

__global__ void fill(float2* profiles, size_t n) {
  size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i < n) profiles[i] = make_float2(uniform(2 * i) - 0.5, uniform(2 * i + 1) - 0.5);
}

template <class T>
__global__ void backproject(float2* image, int side, const Station<T>* __restrict__ stations,
                            const float2* __restrict__ profiles, int pulses, int bins) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= side || row >= side) return;
  T x = (column - side / 2) * T(SPACING_M), y = (side / 2 - row) * T(SPACING_M);
  float2 sum = image[size_t(row) * side + column];
#pragma unroll 4
  for (int p = 0; p < pulses; p++) {
    Station<T> s = stations[p];
    T range = sqrt((x - s.x) * (x - s.x) + (y - s.y) * (y - s.y) + s.z * s.z) - s.reference;
    T turns = range * T(2 * CARRIER_HZ / LIGHT);
    float place = float(range) * float(2 * BAND_HZ * OVERSAMPLING / LIGHT), t = place - floorf(place), sine, cosine;
    __sincosf(6.2831853f * float(turns - rint(turns)), &sine, &cosine);
    int bin = __float2int_rd(place);
    float2 a = profiles[p * bins + (bin & (bins - 1))], b = profiles[p * bins + ((bin + 1) & (bins - 1))];
    float re = a.x + t * (b.x - a.x), im = a.y + t * (b.y - a.y);
    sum.x += re * cosine - im * sine;
    sum.y += re * sine + im * cosine;
  }
  image[size_t(row) * side + column] = sum;
}

template <class T> void run(const char* variant, int side, int pulses, const float2* profiles, int bins) {
  std::vector<Station<T>> track;
  for (int p = 0; p < pulses; p++) {
    double x = -4e5, y = 2e4 * ((p + 0.5) / pulses - 0.5), z = 6e5;
    track.push_back({T(x), T(y), T(z), T(std::sqrt(x * x + y * y + z * z))});
  }
  Station<T>* stations = to_device(track);
  float2* image = device_alloc<float2>(size_t(side) * side);
  dim3 block(8, 32), grid(div_up(side, block.x), div_up(side, block.y));
  Timing t = measure(
      [&] {
        for (int p = 0; p < pulses; p += BATCH)
          backproject<<<grid, block>>>(image, side, stations + p, profiles + size_t(p) * bins,
                                       std::min(BATCH, pulses - p), bins);
      },
      [&] { CHECK(cudaMemset(image, 0, sizeof(float2) * side * side)); });
  printf("{\"peer\": \"backproject\", \"variant\": \"%s\", \"device\": \"%s\", \"seconds\": %g}\n", variant,
         device_name().c_str(), t.median);
  CHECK(cudaFree(image));
  CHECK(cudaFree(stations));
}

int main(int argc, char** argv) {
  if (argc != 4) return fprintf(stderr, "usage: backproject SIDE PULSES FREQS\n"), 2;
  int side = atoi(argv[1]), pulses = atoi(argv[2]), bins = OVERSAMPLING * atoi(argv[3]);
  size_t n = size_t(pulses) * bins;
  float2* profiles = device_alloc<float2>(n);
  fill<<<(n + 255) / 256, 256>>>(profiles, n);
  run<float>("f32", side, pulses, profiles, bins);
  run<double>("f64", side, pulses, profiles, bins);
}
