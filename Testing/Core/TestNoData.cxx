// Values that mark missing data, declared or not, and what lies under a mask.
#include "Fixture.h"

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

  std::string warningFor(const Image& image) {
    run(image);
    return report.warning;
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
  image.diffusivity[5] = -9999, image.diffusivity[50] = 1e20;
  EXPECT_EQ(attempt(Request(image)), CDIFF_INVALID);
  EXPECT_NE(message().find("No Data Values"), std::string::npos);
  declare({-9999, 1e20});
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

TEST_P(NoData, ThatIsNotDeclaredBringsAWarningThatNamesIt) {
  for (const auto& [marker, text] :
       {std::pair{-9999.0, "-9999,"}, {-32768.0, "-32768,"}, {1e20, "1e+20,"}})
    for (const int components : {1, 3}) {
      Image image = mapped(noise({9, 8, 7}, CDIFF_FLOAT32, 1, components), 30, -2);
      image.values.back() = float(marker);
      const std::string warning = warningFor(image);
      EXPECT_NE(warning.find(text), std::string::npos) << warning;
      EXPECT_NE(warning.find("No Data Values"), std::string::npos);
    }
}

TEST_P(NoData, ThatWasWidenedToDoubleIsToldInDigitsThatMatch) {
  for (const double marker : {1e20, -999.9, 9.969209968386869e36, -3.4028234663852886e38}) {
    Image image = mapped(noise({9, 8, 7}, CDIFF_FLOAT64), 30, -2);
    image.values.back() = float(marker);
    settings.no_data_count = 0;
    const std::string warning = warningFor(image);
    ASSERT_EQ(warning.find("The array holds "), 0U) << marker;
    settings.no_data_count = 1;
    settings.no_data_values[0] = marker;
    EXPECT_EQ(warningFor(image), marker == float(marker) ? "" : warning);
    settings.no_data_values[0] = std::stod(warning.substr(16));
    EXPECT_EQ(run(image).back(), image.values.back());
  }
}

TEST_P(NoData, IsNotSuspectedAmongOtherValuesOrUnderAMask) {
  Image image = mapped(noise({9, 8, 7}, CDIFF_INT16), 300, -32000);
  image.values[0] = -32768;
  EXPECT_EQ(warningFor(image), "");
  EXPECT_EQ(warningFor(constant({4, 4, 4}, -9999)), "");
  image = withWalls(noise({9, 8, 7}), Walls::Mask);
  image.values[0] = -9999, image.mask[0] = 0;
  EXPECT_EQ(warningFor(image), "");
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
