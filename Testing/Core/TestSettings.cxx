// Settings by name, and reports in words.
#include "Fixture.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

TEST(Settings, ComeBackAsTheyWereSet) {
  cdiff_settings settings = defaults();
  int count = 0;
  for (const char* name; (name = cdiff_setting_name(count)); count++) {
    double values[CDIFF_MAX_SETTING];
    const int length = std::max(1, cdiff_get(&settings, name, values));
    std::fill_n(values, length, 100 + count);
    ASSERT_EQ(cdiff_set(nullptr, &settings, name, values, length), CDIFF_OK) << name;
  }
  for (int i = 0; i < count; i++) {
    double values[CDIFF_MAX_SETTING];
    const int length = cdiff_get(&settings, cdiff_setting_name(i), values);
    EXPECT_EQ(Values(values, values + length), Values(std::max(length, 1), 100 + i))
        << cdiff_setting_name(i);
  }
  EXPECT_EQ(settings.iterations, 102);
  EXPECT_EQ(settings.memory_limit, uint64_t(100 + count - 1) << 20);
}

TEST(Settings, ThatNoFieldCanHoldAreRefusedAndChangeNothing) {
  const Context context = makeContext();
  cdiff_settings settings = defaults();
  const auto refusal = [&](const char* name, const Values& values) {
    EXPECT_EQ(cdiff_set(context.get(), &settings, name, values.data(), int(values.size())),
              CDIFF_INVALID);
    return std::string(cdiff_message(context.get()));
  };
  EXPECT_EQ(refusal("Sigma", {1}), "There is no setting named \"Sigma\".");
  EXPECT_EQ(refusal("AxisWeights", {2, 2}), "AxisWeights has 2 values; it takes 3.");
  EXPECT_EQ(refusal("NoDataValues", Values(9)), "No Data Values has 9 values; it takes at most 8.");
  EXPECT_EQ(refusal("Iterations", {2.5}),
            "Iterations is 2.5; it must be a whole number from 0 to 10000000.");
  EXPECT_EQ(refusal("MemoryLimit", {-1}), "Memory Limit is -1; it must be from 0 to 2147483647.");
  EXPECT_NE(refusal("Model", {NAN}).find("Model is"), std::string::npos);
  EXPECT_EQ(settings.iterations, 10);
  EXPECT_EQ(settings.axis_weights[0], 1);
  EXPECT_EQ(cdiff_get(&settings, "Sigma", nullptr), -1);
}

TEST(Structs, OfAnotherSizeAreRefusedByName) {
  const Context context = makeContext();
  cdiff_settings settings = defaults();
  cdiff_image image{};
  cdiff_report report{};
  cdiff_team comm{};
  image.struct_size = sizeof image, report.struct_size = sizeof report;
  comm.struct_size = sizeof comm, comm.ranks = 1;
  const auto run = [&] {
    return cdiff_run_pieces(context.get(), &settings, &image, 1, &comm, &report);
  };
  for (const auto& [name, size] : {std::pair{"cdiff_settings", &settings.struct_size},
                                   std::pair{"cdiff_image", &image.struct_size},
                                   std::pair{"cdiff_report", &report.struct_size},
                                   std::pair{"cdiff_team", &comm.struct_size}}) {
    const size_t right = *size;
    for (const size_t wrong : {size_t(0), right - 8, right + 8}) {
      *size = wrong;
      EXPECT_EQ(run(), CDIFF_INVALID);
      EXPECT_TRUE(has(cdiff_message(context.get()), name + std::string(".struct_size")));
      EXPECT_TRUE(has(cdiff_message(context.get()), "compile"));
    }
    *size = right;
    EXPECT_EQ(run(), CDIFF_OK);
  }
}

TEST(Settings, ChooseTheResultsType) {
  cdiff_settings settings = defaults();
  EXPECT_EQ(cdiff_result_type(&settings, CDIFF_UINT8, 1), CDIFF_FLOAT32);
  EXPECT_EQ(cdiff_result_type(&settings, CDIFF_UINT8, 3), CDIFF_UINT8);
  EXPECT_EQ(cdiff_result_type(&settings, CDIFF_INT32, 3), CDIFF_FLOAT64);
  settings.result = CDIFF_RESULT_FLOAT;
  EXPECT_EQ(cdiff_result_type(&settings, CDIFF_FLOAT64, 1), CDIFF_FLOAT32);
  settings.result = CDIFF_RESULT_SAME_AS_INPUT;
  EXPECT_EQ(cdiff_result_type(&settings, CDIFF_INT16, 1), CDIFF_INT16);
}

TEST(Report, IsCutShortAsSnprintfWould) {
  cdiff_report report{};
  report.struct_size = sizeof report;
  std::snprintf(report.device, sizeof report.device, "%s", "A %s card");
  std::snprintf(report.method, sizeof report.method, "Series");
  report.steps = 600, report.substeps = 60, report.images = 2;
  const std::string whole =
      "Device: A %s card\nTime step: 0\nSteps: 600 (dt split into 60)\nMethod: Series\n"
      "Diffusion time: 0\nTook: 0 ms\nThis was the first of 2 images.";
  for (size_t capacity = 1; capacity < whole.size() + 3; capacity++) {
    std::vector<char> text(capacity);
    ASSERT_EQ(cdiff_report_text(&report, text.data(), capacity), whole.size());
    ASSERT_EQ(text.data(), whole.substr(0, capacity - 1));
  }
}

} // namespace
