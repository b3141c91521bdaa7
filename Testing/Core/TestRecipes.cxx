// What holds for every recipe, with walls and without.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cmath>

namespace {

constexpr Size smallVolume{13, 11, 12}, smallPicture{29, 23, 1};

// Of each component, over the samples that are chosen.
template <class Chosen> Values sums(const Image& image, const Values& values, Chosen chosen) {
  Values result(image.components);
  for (int64_t i = 0; i < image.samples(); i++)
    for (int c = 0; c < image.components && chosen(image.position(i)); c++)
      result[c] += values[i * image.components + c];
  return result;
}

class Recipes : public OnBackend {};
ON_BOTH_BACKENDS(Recipes);

TEST_P(Recipes, LeaveAConstantExactlyAsItIs) {
  for (const Recipe recipe : allRecipes)
    for (const cdiff_type type : realTypes)
      for (const Walls walls : {Walls::None, Walls::NotFinite}) {
        Image image =
            use(recipe,
                withWalls(constant(walls == Walls::None ? smallVolume : smallPicture, 300.1, type),
                          walls));
        image.spacing = {0.3, 0.7, 1.1};
        EXPECT_TRUE(sameBits(run(image), image.values)) << describe(image);
      }
}

TEST_P(Recipes, KeepTheSumAndMakeNoNewExtreme) {
  for (const Recipe recipe : allRecipes)
    for (const auto& [size, walls] :
         {std::pair{smallVolume, Walls::None}, {smallPicture, Walls::Mask}}) {
      Image image = use(recipe, withWalls(bands(size, CDIFF_FLOAT64, 2), walls));
      for (double& value : image.values) // so that many samples start at an extreme
        value = std::clamp(value, 0.1, 0.9);
      const Values result = run(image);
      const auto all = [](const Size&) { return true; };
      const auto [least, greatest] = std::minmax_element(result.begin(), result.end());
      EXPECT_TRUE(near(sums(image, result, all), sums(image, image.values, all), 1e-13))
          << describe(image);
      EXPECT_TRUE(*least >= 0.1 && *greatest <= 0.9) << describe(image);
      EXPECT_FALSE(near(result, image.values, 0.01)) << describe(image);
    }
}

// Squares of these leave the range of the type.
TEST_P(Recipes, ScaleWithTheImageToTheEndsOfItsType) {
  for (const Recipe recipe : allRecipes)
    for (const auto& [type, power] : {std::pair{CDIFF_FLOAT32, 100}, {CDIFF_FLOAT64, 900}}) {
      const Image image = use(recipe, mapped(bands(smallPicture, type, 2), 1, 0.25));
      Image expected = image;
      expected.values = run(image);
      const double slope = settings.threshold;
      for (const double scale : {std::ldexp(1, -power), std::ldexp(1, power)}) {
        settings.contrast = settings.threshold = slope * scale;
        EXPECT_TRUE(near(run(mapped(image, scale)), mapped(expected, scale).values,
                         tolerance(CDIFF_LINEAR, type)))
            << "\n  scale " << scale << describe(image);
      }
    }
}

TEST_P(Recipes, AreAsAccurateOnAnOffsetAsWithoutIt) {
  for (const Recipe recipe : allRecipes)
    for (const double offset : {290.0, -1e4}) {
      const Image image = use(recipe, mapped(bands(smallPicture, CDIFF_FLOAT32, 2), 1, offset));
      Image exact = image;
      exact.type = CDIFF_FLOAT64;
      const Values expected = recipe == Recipe::Denoise ? run(exact) : reference(image, settings);
      EXPECT_TRUE(nearInRange(run(image), expected, image, tolerance(settings.model, image.type)))
          << "\n  offset " << offset << describe(image);
    }
}

TEST_P(Recipes, RoundIntegersOnlyOnce) {
  for (const Recipe recipe : allRecipes) {
    const Image image = use(recipe, bands(smallPicture, CDIFF_UINT8, 3));
    settings.contrast = settings.threshold = 20;
    Values expected = run(image);
    for (double& value : expected)
      value = std::rint(value);
    EXPECT_TRUE(sameBits(run(image, CDIFF_UINT8), expected)) << describe(image);
  }
}

TEST_P(Recipes, LeaveAnImageWithNothingToExchangeAsItIs) {
  Image masked = bands(smallPicture, CDIFF_FLOAT32, 2);
  masked.mask.assign(masked.samples(), 0);
  settings.noise_level = 0.1;
  for (const Recipe recipe : allRecipes)
    for (const Image& plain : {masked, bands({1, 1, 1}, CDIFF_FLOAT32, 2), bands({0, 5, 4})}) {
      const Image image = use(recipe, plain);
      EXPECT_TRUE(sameBits(run(image), image.values)) << describe(image);
    }
}

TEST_P(Recipes, IgnoreWhatAWallHolds) {
  for (const Recipe recipe : allRecipes) {
    Image image = use(recipe, withWalls(bands(smallPicture, CDIFF_FLOAT32, 2), Walls::Mask));
    Values expected = run(image);
    for (size_t i = 0; i < expected.size(); i++)
      if (image.isMasked(int64_t(i / 2)))
        image.values[i] = expected[i] = i % 3 ? -0x1p80 : INFINITY;
    EXPECT_TRUE(sameBits(run(image), expected)) << describe(image);
  }
}

TEST_P(Recipes, ThatCoupleComponentsTakeNoDataInOneForAWallInAll) {
  for (const Recipe recipe : allRecipes) {
    Image image = use(recipe, bands(smallPicture, CDIFF_FLOAT32, 2));
    Values mask(image.samples(), 1);
    for (int64_t i = 0; i < image.samples(); i += 37)
      image.values[2 * i + i % 2] = INFINITY, mask[i] = 0;
    const Values result = run(image);
    image.mask = mask;
    const bool couples =
        recipe != Recipe::Tensors && recipe != Recipe::Threshold && recipe != Recipe::Denoise;
    EXPECT_EQ(bool(sameBits(run(image), result)), couples) << describe(image);
  }
}

TEST_P(Recipes, CarryNothingAcrossAThinWall) {
  const std::pair<Size, Size> walls[] = {
      {smallVolume, {0, 0, 2}}, {smallVolume, {1, 1, 1}}, {smallPicture, {1, 1, 0}}};
  for (const Recipe recipe : allRecipes)
    for (const auto& wall : walls) {
      const auto height = [&normal = wall.second](const Size& at) {
        return normal[0] * at[0] + normal[1] * at[1] + normal[2] * at[2] - 14;
      };
      const auto below = [&](const Size& at) { return height(at) < 0; };
      Image image = use(recipe, bands(wall.first, CDIFF_FLOAT64, 2));
      for (int64_t i = 0; i < image.samples(); i++)
        image.mask.push_back(height(image.position(i)) != 0);
      EXPECT_TRUE(near(sums(image, run(image), below), sums(image, image.values, below), 1e-13))
          << describe(image);
    }
}

TEST_P(Recipes, GiveWithinAMaskedBoxWhatTheyGiveOnItsCrop) {
  const Size start{2, 1, 3}, size{9, 8, 7};
  for (const Recipe recipe : allRecipes) {
    if (recipe == Recipe::Denoise) // whose noise depends on the position
      continue;
    Image image = use(recipe, bands(smallVolume, CDIFF_FLOAT64, 2));
    const Values expected = run(crop(image, start, size));
    image.mask.assign(image.samples(), 1);
    for (int64_t i = 0; i < image.samples(); i++)
      for (int a = 0; a < 3; a++)
        if (const int64_t at = image.position(i)[a] - start[a]; at < 0 || at >= size[a])
          image.mask[i] = 0;
    image.values = run(image);
    EXPECT_TRUE(near(crop(image, start, size).values, expected, 1e-12)) << describe(image);
  }
}

} // namespace
