// One suite for both back ends. Without a GPU the CUDA half is skipped, unless the environment sets
// CUDADIFFUSION_REQUIRE_GPU.
#pragma once

#include "Image.h"

#include <memory>
#include <optional>
#include <string>

using Context = std::unique_ptr<cdiff_context, decltype(&cdiff_destroy)>;
Context makeContext();

cdiff_settings defaults();

// An image as the library takes it, with an output that starts as nonsense.
class Request {
public:
  explicit Request(const Image& image, std::optional<cdiff_type> outputType = {});
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  Values result() const { return unpack(output, description.output_type); }

  std::vector<char> input, output, mask, diffusivity, held, source, capacity;
  cdiff_image description{};
};

// A model with its edge function.
struct Stencil {
  cdiff_model model;
  cdiff_edge_function edgeFunction;
  const char* name;
};
inline constexpr Stencil allStencils[] = {{CDIFF_LINEAR, CDIFF_RATIONAL, "linear"},
                                          {CDIFF_PERONA_MALIK, CDIFF_RATIONAL, "rational"},
                                          {CDIFF_PERONA_MALIK, CDIFF_EXPONENTIAL, "exponential"},
                                          {CDIFF_PERONA_MALIK, CDIFF_TUKEY, "Tukey"},
                                          {CDIFF_PERONA_MALIK, CDIFF_HUBER, "Huber"},
                                          {CDIFF_ITK_GRADIENT, CDIFF_RATIONAL, "ITK gradient"},
                                          {CDIFF_ITK_CURVATURE, CDIFF_RATIONAL, "ITK curvature"}};
inline constexpr cdiff_model allModels[] = {CDIFF_LINEAR, CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT,
                                            CDIFF_ITK_CURVATURE};
inline constexpr cdiff_boundary allBoundaries[] = {CDIFF_INSULATED, CDIFF_FIXED, CDIFF_PERIODIC};
inline constexpr cdiff_type realTypes[] = {CDIFF_FLOAT32, CDIFF_FLOAT64};

// A way to run each job in which a sample depends on more than the neighbours at its faces, in its
// own component.
enum class Recipe { Edges, Coherence, Tensors, SharedPeronaMalik, SharedItk, Threshold, Denoise };
inline constexpr Recipe allRecipes[] = {
    Recipe::Edges,     Recipe::Coherence, Recipe::Tensors, Recipe::SharedPeronaMalik,
    Recipe::SharedItk, Recipe::Threshold, Recipe::Denoise};

inline constexpr Size everyPlane[] = {{9, 8, 7}, {19, 17, 1}, {19, 1, 17}, {1, 19, 17}, {1, 40, 1}};
// Odd sizes, past a tile of 32 x 8 x 8 and a row of 64.
inline constexpr Size acrossTiles[] = {{35, 11, 9}, {67, 3, 19}, {131, 35, 1}};

testing::AssertionResult has(const std::string& text, const std::string& words);

// Empty if there is one.
const std::string& whyNoGpu();

class OnBackend : public testing::TestWithParam<cdiff_backend> {
protected:
  void SetUp() override;

  void use(const Stencil& stencil);
  // For values from 0 to 1. Returns the image with any array that the recipe needs.
  [[nodiscard]] Image use(Recipe recipe, const Image& image);
  void useBoundary(cdiff_boundary boundary);

  cdiff_status attempt(const Request& request);
  std::string message() const { return cdiff_message(context.get()); }

  std::string reportText() const {
    std::string text(cdiff_report_text(&report, nullptr, 0), ' ');
    cdiff_report_text(&report, text.data(), text.size() + 1);
    return text;
  }

  // Expects success, and an untouched input.
  Values run(const Image& image, std::optional<cdiff_type> outputType = {});

  testing::AssertionResult matchesReference(const Image& image);

  // For a result from another cut of the image: the same bits, but for the rounding of sums.
  testing::AssertionResult sameResult(const Values& actual, const Values& expected,
                                      cdiff_type type) const;

  // What went into the run, for a failure's message.
  std::string describe(const Image& image) const;

  Context context = makeContext();
  cdiff_settings settings = defaults();
  cdiff_report report{};
};

inline std::string backendName(const testing::TestParamInfo<cdiff_backend>& info) {
  return info.param == CDIFF_BACKEND_CUDA ? "CUDA" : "CPU";
}

#define SUITE_ON(Suite, ...)                                                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), backendName)
#define ON_BOTH_BACKENDS(Suite) SUITE_ON(Suite, CDIFF_BACKEND_CPU, CDIFF_BACKEND_CUDA)
