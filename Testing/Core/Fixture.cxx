#include "Fixture.h"

#include "Reference.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

Context makeContext() {
  return {cdiff_create(), cdiff_destroy};
}

cdiff_settings defaults() {
  cdiff_settings settings;
  cdiff_default_settings(&settings, sizeof settings);
  return settings;
}

Request::Request(const Image& image, std::optional<cdiff_type> outputType)
    : input(pack(image.values, image.type)), mask(pack(image.mask, CDIFF_FLOAT32)),
      diffusivity(pack(image.diffusivity, CDIFF_FLOAT64)), held(pack(image.held, CDIFF_FLOAT32)),
      source(pack(image.source, CDIFF_FLOAT64)), capacity(pack(image.capacity, CDIFF_FLOAT64)) {
  description.struct_size = sizeof description;
  std::copy(image.size.begin(), image.size.end(), description.size);
  std::copy(image.spacing.begin(), image.spacing.end(), description.spacing);
  description.components = image.components;
  description.input = {input.data(), image.type};
  description.output_type =
      outputType.value_or(cdiff_working_type(image.type, CDIFF_PRECISION_AUTOMATIC));
  output.assign(image.values.size() * bytesOf(description.output_type), 0x77);
  description.output = output.data();
  description.mask = {mask.empty() ? nullptr : mask.data(), CDIFF_FLOAT32};
  description.diffusivity = {diffusivity.empty() ? nullptr : diffusivity.data(), CDIFF_FLOAT64};
  description.diffusivity_components = image.diffusivityComponents;
  description.held = {held.empty() ? nullptr : held.data(), CDIFF_FLOAT32};
  description.source = {source.empty() ? nullptr : source.data(), CDIFF_FLOAT64};
  description.capacity = {capacity.empty() ? nullptr : capacity.data(), CDIFF_FLOAT64};
}

testing::AssertionResult has(const std::string& text, const std::string& words) {
  return testing::AssertionResult(text.find(words) != std::string::npos)
         << "looked for \"" << words << "\" in \"" << text << '"';
}

const std::string& whyNoGpu() {
  static const std::string reason = [] {
    const Context context = makeContext();
    cdiff_settings settings = defaults();
    settings.backend = CDIFF_BACKEND_CUDA;
    const Request request(noise({2, 2, 2}));
    const cdiff_status status = cdiff_run(context.get(), &settings, &request.description, nullptr);
    return std::string(status == CDIFF_NO_DEVICE ? cdiff_message(context.get()) : "");
  }();
  return reason;
}

void OnBackend::SetUp() {
  settings.backend = GetParam();
  if (GetParam() != CDIFF_BACKEND_CUDA || whyNoGpu().empty())
    return;
  ASSERT_EQ(std::getenv("CUDADIFFUSION_REQUIRE_GPU"), nullptr) << whyNoGpu();
  GTEST_SKIP() << whyNoGpu();
}

void OnBackend::use(const Stencil& stencil) {
  settings.model = stencil.model;
  settings.edge_function = stencil.edgeFunction;
}

Image OnBackend::use(Recipe recipe, const Image& image) {
  constexpr cdiff_model models[] = {
      CDIFF_EDGE_ENHANCING, CDIFF_COHERENCE_ENHANCING, CDIFF_LINEAR,        CDIFF_PERONA_MALIK,
      CDIFF_ITK_GRADIENT,   CDIFF_VTK_THRESHOLD,       CDIFF_EDGE_ENHANCING};
  settings.model = models[int(recipe)];
  settings.filter = recipe == Recipe::Denoise ? CDIFF_FILTER_DENOISE : CDIFF_FILTER_DIFFUSION;
  settings.quality = CDIFF_QUALITY_FAST;
  settings.remove_hot_pixels = 0;
  settings.iterations = 7;
  settings.share_edges = 1;
  settings.contrast = settings.threshold = 0.2;
  return recipe == Recipe::Tensors ? withRandomTensors(image) : image;
}

void OnBackend::useBoundary(cdiff_boundary boundary) {
  std::fill_n(settings.boundary, 3, boundary);
}

cdiff_status OnBackend::attempt(const Request& request) {
  report.struct_size = sizeof report;
  return cdiff_run(context.get(), &settings, &request.description, &report);
}

Values OnBackend::run(const Image& image, std::optional<cdiff_type> outputType) {
  const Request request(image, outputType);
  const std::vector<char> before = request.input;
  EXPECT_EQ(attempt(request), CDIFF_OK) << message() << describe(image);
  EXPECT_TRUE(request.input == before);
  return request.result();
}

testing::AssertionResult OnBackend::matchesReference(const Image& image) {
  return near(run(image), reference(image, settings), tolerance(settings.model, image.type))
         << describe(image);
}

testing::AssertionResult OnBackend::sameResult(const Values& actual, const Values& expected,
                                               cdiff_type type) const {
  const bool sums = settings.model == CDIFF_ITK_GRADIENT || settings.model == CDIFF_ITK_CURVATURE ||
                    (settings.model == CDIFF_PERONA_MALIK && settings.contrast == 0);
  return sums ? near(actual, expected, tolerance(settings.model, type) / 10)
              : sameBits(actual, expected);
}

std::string OnBackend::describe(const Image& image) const {
  std::ostringstream text;
  text << "\n  size " << testing::PrintToString(image.size) << ", type " << image.type << ", mask "
       << !image.mask.empty() << ", diffusivity array " << !image.diffusivity.empty()
       << "\n  filter " << settings.filter << ", model " << settings.model << ", edge function "
       << settings.edge_function << ", boundaries " << testing::PrintToString(settings.boundary)
       << ", iterations " << settings.iterations << "\n  block size " << settings.block_size
       << ", streams " << settings.streams << ", memory limit " << settings.memory_limit;
  return text.str();
}
