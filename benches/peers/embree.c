// Embree finds the hits of rays that Radiant has traced, on all cores. It only finds them: it computes no field, and
// neither reading the rays nor building its tree is timed.
//
//     cc -O3 embree.c -o embree -fopenmp -lembree3 && ./embree triangles.bin rays.bin
//
// Both files hold rows of nine floats: a triangle's corners, or a ray as below.

#include <embree3/rtcore.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    float origin[3], direction[3], near, far, is_shadow;
} Row;

static Row *read_rows(const char *path, long *count) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) exit(1);
    *count = ftell(file) / sizeof(Row);
    // Embree may read a little past the last vertex.
    Row *rows = calloc(*count + 1, sizeof(Row));
    rewind(file);
    if (!rows || fread(rows, sizeof(Row), *count, file) != (size_t)*count) exit(1);
    fclose(file);
    return rows;
}

static long trace(RTCScene scene, const Row *rays, long count) {
    long hits = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : hits)
    for (long i = 0; i < count; i++) {
        const float *from = rays[i].origin, *to = rays[i].direction;
        struct RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        struct RTCRayHit both = {
            .ray = {from[0], from[1], from[2], rays[i].near, to[0], to[1], to[2], 0, rays[i].far, -1},
            .hit.geomID = RTC_INVALID_GEOMETRY_ID,
        };
        if (rays[i].is_shadow) {
            rtcOccluded1(scene, &context, &both.ray);
        } else {
            rtcIntersect1(scene, &context, &both);
        }
        hits += both.ray.tfar < rays[i].far;
    }
    return hits;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long faces, count;
    Row *corners = read_rows(argv[1], &faces), *rays = read_rows(argv[2], &count);
    RTCDevice device = rtcNewDevice(NULL);
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, corners, 0, 12, 3 * faces);
    unsigned *numbers = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 12, faces);
    for (long i = 0; i < 3 * faces; i++) numbers[i] = i;
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(scene, mesh);
    rtcCommitScene(scene);
    if (rtcGetDeviceError(device) != RTC_ERROR_NONE) return 1;

    long hits = trace(scene, rays, count);
    double start = omp_get_wtime();
    if (hits == 0 || trace(scene, rays, count) != hits) return 1;
    printf("{\"version\": \"%s\", \"rays\": %ld, \"hits\": %ld, \"seconds\": %g, \"threads\": %d}\n",
           RTC_VERSION_STRING, count, hits, omp_get_wtime() - start, omp_get_max_threads());
}
