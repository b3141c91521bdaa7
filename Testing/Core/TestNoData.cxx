// Values that mark missing data, declared or not, and what lies under a mask.
#include "Scenarios.h"

#include <algorithm>
#include <cmath>

namespace {

class NoData : public OnBackend {
protected:
  void declare(const Values& markers) {
    ASSERT_EQ(
        cdiff_set(context.get(), &settings, "NoDataValues", markers.data(), int(markers.size())),
        CDIFF_OK);
  }

  // The fill values that a run recognizes.
  Values foundIn(const Image& image) {
    run(image);
    return {report.no_data_values, report.no_data_values + report.no_data_count};
  }

  // Whether it is the result with just these declared.
  testing::AssertionResult treatsAsDeclared(const Image& image, const Values& fills) {
    declare({});
    const Values result = run(image);
    declare(fills);
    const Values expected = run(image);
    declare({});
    return sameBits(result, expected) << describe(image);
  }
};
ON_BOTH_BACKENDS(NoData);

TEST_P(NoData, ThatIsDeclaredIsAWallAsTheTypeStoresIt) {
  declare({-9999.9, 120, 1e20, NAN});
  for (const cdiff_model model : allModels)
    for (const cdiff_type type : {CDIFF_INT8, CDIFF_UINT16, CDIFF_FLOAT32, CDIFF_FLOAT64}) {
      settings.model = model;
      Image image = noise({9, 8, 7}, type);
      Values mask(image.samples(), 1);
      for (int64_t i = 0; i < image.samples(); i += 7) {
        mask[i] = 0;
        image.values[i] = type < CDIFF_FLOAT32 ? 120 : i % 2 ? -9999.9 : 1e20;
      }
      image = mapped(image, 1);
      const Values declared = run(image);
      EXPECT_STREQ(report.warning, "");
      image.mask = mask;
      EXPECT_TRUE(sameBits(declared, run(image))) << describe(image);
    }
}

TEST_P(NoData, ThatAnIntegerTypeCannotHoldMarksNothing) {
  Image image = noise({9, 8, 7}, CDIFF_UINT8);
  image.values[0] = 0, image.values[1] = 255, image.values[2] = 241;
  const Values expected = run(image);
  declare({-9999, 1e20, 50.5, -15});
  EXPECT_TRUE(sameBits(run(image), expected));
}

TEST_P(NoData, InTheDiffusivityIsAWallAndNoError) {
  Image image = withWalls(noise({9, 8, 7}), Walls::Diffusivity);
  image.diffusivity[5] = image.diffusivity[50] = 0;
  const Values expected = run(image);
  image.diffusivity[5] = -5, image.diffusivity[50] = 1e20;
  EXPECT_EQ(attempt(Request(image)), CDIFF_INVALID);
  EXPECT_NE(message().find("No Data Values"), std::string::npos);
  declare({-5, 1e20});
  EXPECT_TRUE(sameBits(run(image), expected));
}

TEST_P(NoData, UnderAMaskHasNoEffect) {
  Image image = withWalls(noise({9, 8, 7}), Walls::All);
  image.mask[3] = 0;
  const Values expected = run(image);
  for (const double hidden : {1e9, -1.0}) {
    image.diffusivity[3] = hidden;
    EXPECT_TRUE(sameBits(run(image), expected));
    EXPECT_EQ(report.steps, 10);
  }
}

TEST_P(NoData, ThatIsNotDeclaredIsAWallThatTheReportNames) {
  for (const auto& [fill, text] :
       {std::pair{-9999.0, "-9999"}, {-32768.0, "-32768"}, {1e20, "1e+20"}})
    for (const int components : {1, 3}) {
      Image image = mapped(noise({9, 8, 7}, CDIFF_FLOAT32, 1, components), 30, -2);
      image.values.back() = float(fill);
      EXPECT_TRUE(treatsAsDeclared(image, {fill}));
      EXPECT_EQ(foundIn(image), Values{fill});
      EXPECT_TRUE(has(report.warning, text));
      EXPECT_TRUE(has(reportText(), std::string("Taken as no data: ") + text));
    }
}

TEST_P(NoData, ThatIsNotDeclaredIsFoundByEverySolver) {
  for (const Scenario& scenario : allScenarios) {
    settings = defaults();
    settings.backend = GetParam();
    Image image = applyScenario(scenario, bands({15, 14, 13}), settings);
    for (int64_t i = 0; i < image.samples(); i++)
      if (i % 19 == 0 || image.values[i] == 127)
        image.values[i] = -9999;
    EXPECT_TRUE(treatsAsDeclared(image, {-9999})) << scenario.name;
  }
}

TEST_P(NoData, ThatIsNotDeclaredIsFoundOutsideTheFirstSamplesThatAreLookedAt) {
  Image image = noise({256, 256, 160});
  image.mask.assign(image.samples(), 1);
  image.mask[9] = 0;
  image.values[0] = -9999;
  EXPECT_TRUE(treatsAsDeclared(image, {-9999}));
}

TEST_P(NoData, ThatIsNotDeclaredMayBeSeveralValuesInAnyArray) {
  Image image = mapped(noise({9, 8, 7}, CDIFF_FLOAT64), 8000, 1);
  image.values[1] = -999, image.values[2] = -999.9, image.values[3] = 1e20;
  EXPECT_TRUE(treatsAsDeclared(image, {-999, -999.9, 1e20}));
  for (const double fill : {-9999.0, 1e30})
    for (Values Image::*array : {&Image::diffusivity, &Image::source, &Image::capacity}) {
      image = noise({9, 8, 7});
      image.*array = mapped(noise(image.size, CDIFF_FLOAT64, 5), 1, 0.5).values;
      (image.*array)[40] = fill;
      EXPECT_TRUE(treatsAsDeclared(image, {fill})) << fill;
    }
  image = withRandomTensors(noise({9, 8, 7}));
  std::fill_n(&image.diffusivity[60], 6, -9999);
  EXPECT_TRUE(treatsAsDeclared(image, {-9999}));
}

TEST_P(NoData, ThatWasWidenedToDoubleStillMatches) {
  for (const double fill : {1e20, -999.9, 9.969209968386869e36, -3.4028234663852886e38}) {
    Image image = mapped(noise({9, 8, 7}, CDIFF_FLOAT64), 30, -2);
    image.values.back() = NAN;
    Values expected = run(image);
    expected.back() = image.values.back() = float(fill);
    EXPECT_TRUE(sameBits(run(image), expected)) << fill;
    declare({fill});
    EXPECT_TRUE(sameBits(run(image), expected)) << fill;
    declare({});
  }
}

TEST_P(NoData, IsNotLookedForOnceAnyIsDeclared) {
  Image image = noise({9, 8, 7});
  image.values[0] = -9999;
  for (const double declared : {double(NAN), -1.0}) {
    declare({declared});
    EXPECT_EQ(foundIn(image), Values{});
    EXPECT_TRUE(matchesReference(image));
  }
}

TEST_P(NoData, IsNotFoundAmongOtherValuesOrUnderAMask) {
  Image image = mapped(noise({9, 8, 7}, CDIFF_INT16), 300, -32000);
  image.values[0] = -32768;
  EXPECT_EQ(foundIn(image), Values{});
  EXPECT_EQ(foundIn(constant({4, 4, 4}, -9999)), Values{});
  image = withWalls(noise({9, 8, 7}), Walls::Mask);
  image.values[0] = -9999, image.mask[0] = 0;
  EXPECT_EQ(foundIn(image), Values{});
}

TEST_P(NoData, IsNeverASaturatedSample) {
  for (const cdiff_type type : {CDIFF_INT16, CDIFF_UINT16, CDIFF_FLOAT32}) {
    Image image = noise({9, 8, 7}, type);
    image.values[0] = 32767;
    EXPECT_EQ(foundIn(image), Values{});
    image.values[1] = type == CDIFF_UINT16 ? 65535 : -32768; // clipped at both ends
    EXPECT_EQ(foundIn(image), Values{});
  }
}

TEST_P(NoData, IsNeitherAPulseNorAContrast) {
  Image image = constant({9, 8, 7}, 0, CDIFF_FLOAT64);
  image.values[100] = 1e20;
  EXPECT_EQ(foundIn(image), Values{});
  image = noise({9, 8, 7});
  image.source = image.values;
  image.source[5] = 1e10, image.source[6] = -1e10;
  image.diffusivity.assign(image.samples(), 1);
  image.diffusivity[7] = 1e15;
  settings.time_step = 1e-17;
  EXPECT_EQ(foundIn(image), Values{});
}

TEST_P(NoData, InOneComponentLeavesTheRangeOfThatOneUnknown) {
  Image image = noise({9, 8, 7}, CDIFF_FLOAT32, 1, 3);
  image.values[100] = NAN;
  Request request(image);
  double range[3][2];
  request.description.range = range[0];
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_TRUE(std::isnan(range[1][0]) && std::isnan(range[1][1]));
  const Values result = request.result();
  for (const int component : {0, 2}) {
    double least = 1, greatest = 0;
    for (size_t i = component; i < result.size(); i += 3)
      least = std::min(least, result[i]), greatest = std::max(greatest, result[i]);
    EXPECT_EQ(range[component][0], least);
    EXPECT_EQ(range[component][1], greatest);
  }
}

} // namespace
