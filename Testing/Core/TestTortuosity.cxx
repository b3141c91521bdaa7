// Effective diffusivities against those that are known.
#include "Fixture.h"

#include <cmath>

namespace {

class Tortuosity : public OnBackend {
protected:
  Tortuosity() { settings.filter = CDIFF_FILTER_TORTUOSITY; }

  void usePhases(const Values& pairs) {
    ASSERT_EQ(cdiff_set(nullptr, &settings, "Phases", pairs.data(), int(pairs.size())), CDIFF_OK);
  }

  template <class Label>
  static Image labelled(Size size, Label label, cdiff_type type = CDIFF_UINT8) {
    Image image = constant(size, 0, type);
    for (int64_t i = 0; i < image.samples(); i++)
      image.values[i] = label(image.position(i));
    return image;
  }

  std::string refusal(const Image& image) {
    EXPECT_EQ(attempt(Request(image)), CDIFF_INVALID);
    return message();
  }
};
ON_BOTH_BACKENDS(Tortuosity);

TEST_P(Tortuosity, OfLayersIsThatOfSeriesAndOfParallel) {
  Image image = labelled({9, 12, 7}, [](Size at) { return at[1] < 3 ? 5 : 0; });
  image.spacing = {0.3, 2, 1};
  usePhases({5, 2e-5, 0, 2e-9});
  settings.axis = CDIFF_ALL_AXES;
  Request request(image);
  std::vector<float> further(2 * image.samples());
  request.description.further[0].output = further.data();
  request.description.further[1].output = &further[image.samples()];
  ASSERT_EQ(attempt(request), CDIFF_OK) << message();
  const double parallel = 0.25 * 2e-5 + 0.75 * 2e-9, series = 1 / (0.25 / 2e-5 + 0.75 / 2e-9);
  for (int axis = 0; axis < 3; axis++) {
    const double expected = axis == 1 ? series : parallel;
    EXPECT_NEAR(report.effective_diffusivity[axis] / expected, 1, 1e-4);
    EXPECT_NEAR(report.tortuosity[axis] * expected / parallel, 1, 1e-4);
  }
  EXPECT_EQ(report.porosity, 1);
  EXPECT_NEAR(further.back(), 0.5 / 7, 1e-3);
}

TEST_P(Tortuosity, OfASphereFollowsMaxwell) {
  const Image image = labelled({40, 40, 40}, [](Size at) {
    return std::hypot(double(at[0]) - 19.5, double(at[1]) - 19.5, double(at[2]) - 19.5) > 11;
  });
  run(image);
  const double solid = 1 - report.porosity;
  // Its steps make the sphere a larger obstacle, by about a quarter of a sample all round.
  EXPECT_NEAR(report.effective_diffusivity[0], 2 * (1 - solid) / (2 + solid), 0.01);
  EXPECT_TRUE(std::isnan(report.tortuosity[1]));
}

TEST_P(Tortuosity, OfAWindingChannelIsItsLengthSquared) {
  const Image image = labelled({21, 150, 1}, [](Size at) {
    return at[0] % 2 == 0 ? at[0] > 0 && at[0] < 20 ? 1 : at[1] == (at[0] == 0 ? 0 : 149)
                          : at[1] == (at[0] % 4 == 1 ? 0 : 149);
  });
  const Values concentration = run(image);
  const double length = 9 * 150 + 12;
  EXPECT_NEAR(report.tortuosity[0] / std::pow(length / 21, 2), 1, 1e-4);
  EXPECT_NEAR(concentration[0], 1 - 0.5 / length, 1e-3);
  EXPECT_TRUE(std::isnan(concentration[21]));
}

TEST_P(Tortuosity, OfAMazeAlongAWeakAxisIsNotSettledTooSoon) {
  Image image = labelled(
      {3, 101, 1}, [](Size at) { return at[1] % 2 == 0 || at[0] == (at[1] % 4 == 1 ? 0 : 2); });
  image.spacing[0] = 100;
  settings.axis = CDIFF_AXIS_Y;
  run(image);
  EXPECT_NEAR(report.effective_diffusivity[1] * 3 * (98 * 1e4 + 101) / 101, 1, 1e-4);
}

TEST_P(Tortuosity, OfPoresThatCoarseSamplesJoinTakesFewIterations) {
  settings.filter = CDIFF_FILTER_DIFFUSION;
  settings.gaussian_width = 2;
  Image image = noise({80, 80, 80});
  image.values = run(image);
  for (double& value : image.values)
    value = value < 0.494; // a porosity of about a third
  settings.filter = CDIFF_FILTER_TORTUOSITY;
  run(image);
  EXPECT_NEAR(report.porosity, 0.35, 0.05);
  EXPECT_LE(report.solver_iterations, 20);
}

TEST_P(Tortuosity, LetsOutWhatFlowsIn) {
  const Image pores = noise({24, 17, 15});
  Request request(
      labelled(pores.size, [&](Size at) { return pores.values[pores.index(at)] < 0.5; }));
  std::vector<float> flux(3 * pores.samples());
  request.description.flux = flux.data();
  request.description.flux_type = CDIFF_FLOAT32;
  ASSERT_EQ(attempt(request), CDIFF_OK) << message();
  Values through(24);
  for (int64_t i = 0; i < pores.samples(); i++)
    through[i % 24] += flux[3 * i] * 24.0 / (17 * 15);
  EXPECT_TRUE(near(through, Values(24, report.effective_diffusivity[0]), 1e-3));
  EXPECT_GT(report.cut_off, 0);
}

TEST_P(Tortuosity, WithNoPathIsInfiniteWithAWarning) {
  for (const int wall : {0, 4, -1}) {
    const Values concentration =
        run(labelled({9, 8, 7}, [&](Size at) { return wall >= 0 && at[0] != wall; }));
    EXPECT_EQ(report.effective_diffusivity[0], 0);
    EXPECT_EQ(report.tortuosity[0], INFINITY);
    EXPECT_TRUE(has(report.warning, "No path"));
    EXPECT_EQ(std::isnan(concentration[0]), wall != 4);
  }
}

TEST_P(Tortuosity, ReadsRealsAsDiffusivitiesAndIntegersAsPores) {
  for (const auto& [type, expected] : {std::pair{CDIFF_INT64, 1}, {CDIFF_FLOAT32, 3}}) {
    run(constant({5, 4, 3}, 3, type));
    EXPECT_NEAR(report.effective_diffusivity[0], expected, 1e-5);
  }
}

TEST_P(Tortuosity, NamesWhatIsWrong) {
  EXPECT_TRUE(has(refusal(constant({5, 4, 3}, -1)), "negative"));
  EXPECT_TRUE(has(refusal(constant({1, 4, 3}, 1)), "one sample thick along x"));
  EXPECT_TRUE(has(refusal(noise({5, 4, 3}, CDIFF_UINT8, 1, 3)), "3 components"));
  for (const auto& [pairs, words] : {std::pair{Values{1, 1, 2, 1, 1, 3}, "label 1 twice"},
                                     {{1, -1}, "not negative"},
                                     {{1, 1, 2}, "pairs"}}) {
    usePhases(pairs);
    EXPECT_TRUE(has(refusal(constant({5, 4, 3}, 1)), words));
  }
}

TEST_P(Tortuosity, RefusesValuesThatItWouldHaveToGuessAt) {
  const auto twoLabels = [](double solid, double pore, cdiff_type type) {
    return labelled(
        {9, 8, 7}, [=](Size at) { return at[1] < 2 ? solid : pore; }, type);
  };
  EXPECT_TRUE(has(refusal(twoLabels(1, 2, CDIFF_UINT8)), "the values 1 and 2."));
  EXPECT_TRUE(has(refusal(twoLabels(-1, 1, CDIFF_INT64)), "the values -1 and 1."));
  EXPECT_TRUE(has(refusal(labelled({3, 2, 2}, [](Size at) { return at[0]; })), "0, 1 and 2."));
  const Image scan = labelled(
      {30, 20, 10}, [](Size at) { return 900 + at[0] + 30 * at[1]; }, CDIFF_UINT16);
  EXPECT_TRUE(has(refusal(scan), "values from 900 to 1499"));
  for (const cdiff_type type : realTypes)
    for (const double white : {255, 65535})
      EXPECT_TRUE(has(refusal(twoLabels(0, white, type)), std::to_string(int(white))));
  usePhases({1, 1});
  EXPECT_TRUE(has(refusal(twoLabels(0, 255, CDIFF_UINT8)), "the values 0 and 255."));
  usePhases({255, 1});
  run(twoLabels(0, 255, CDIFF_FLOAT32));
  EXPECT_NEAR(report.effective_diffusivity[0], 0.75, 1e-4);
}

TEST_P(Tortuosity, OfAScanConductsWithinItsRange) {
  const double range[] = {0.1, 0.3}; // neither of which a float holds
  ASSERT_EQ(cdiff_set(nullptr, &settings, "ConductingRange", range, 2), CDIFF_OK);
  const auto ramp = [](Size at) { return float(double(at[1]) / 10); };
  Image scan = labelled({9, 8, 7}, ramp, CDIFF_FLOAT32);
  run(scan);
  EXPECT_EQ(report.porosity, 3 / 8.0);
  EXPECT_NEAR(report.effective_diffusivity[0], 3 / 8.0, 1e-4);
  EXPECT_TRUE(has(reportText(), "from 0.1 to 0.3 conduct"));
  EXPECT_TRUE(has(refusal(constant({5, 4, 3}, 7, CDIFF_INT16)), "None is in the Conducting Range"));

  settings.conducting_range[0] = -HUGE_VAL, settings.conducting_range[1] = 0;
  run(labelled(
      {9, 8, 7}, [](Size at) { return at[1] - 4; }, CDIFF_INT16));
  EXPECT_NEAR(report.effective_diffusivity[0], 5 / 8.0, 1e-4);
  settings.conducting_range[0] = 1;
  EXPECT_TRUE(has(refusal(scan), "low value and then a high one"));
  settings.conducting_range[0] = 0;
  usePhases({0, 1});
  EXPECT_TRUE(has(refusal(scan), "Keep one"));
}

TEST_P(Tortuosity, WithPeriodicSidesFollowsAChannelThatLeavesThroughOne) {
  const Image stairs = labelled({8, 4, 1}, [](Size at) { return (at[1] - at[0] + 8) % 4 < 2; });
  run(stairs);
  EXPECT_EQ(report.effective_diffusivity[0], 0);
  settings.sample_boundary = CDIFF_PERIODIC_SIDES;
  run(stairs);
  // Each end of the chain of 16 samples has two of them on the held face.
  const double end = 1 / (2 + 1 / 1.5);
  EXPECT_NEAR(report.effective_diffusivity[0], 8 / (13 + 2 * end) / 4, 1e-5);
}

TEST_P(Tortuosity, ListsEachLabelWithItsShareAndItsDiffusivity) {
  usePhases({7, 0.5, 22, 3});
  run(labelled({9, 8, 7}, [](Size at) { return at[1] < 2 ? 2 : at[1] < 3 ? 0 : 7; }));
  EXPECT_TRUE(has(reportText(), "Label 0: 12.5%, diffusivity 0\nLabel 2: 25%, diffusivity 0\n"
                                "Label 7: 62.5%, diffusivity 0.5\nLabel 22: 0%, diffusivity 3\n"));
  EXPECT_TRUE(has(report.warning, "label 22"));
  usePhases({});
  run(noise({9, 8, 7}));
  EXPECT_TRUE(has(reportText(), "read as diffusivities"));
}

TEST_P(Tortuosity, OfADrilledCoreLeavesOutWhatIsAroundIt) {
  // Half of the core is straight pores, and the scan has two empty slices before it and one after.
  const Image core = labelled({13, 12, 12}, [](Size at) {
    const bool isInside =
        std::hypot(double(at[1]) - 5.5, double(at[2]) - 5.5) < 5 && at[0] >= 2 && at[0] < 12;
    return isInside ? at[1] < 6 : 9;
  });
  Image masked = core, withNan = core;
  withNan.type = CDIFF_FLOAT32;
  for (int64_t i = 0; i < core.samples(); i++) {
    masked.mask.push_back(core.values[i] != 9);
    withNan.values[i] = core.values[i] == 9 ? NAN : core.values[i];
  }
  const auto expectHalf = [&](const Image& image) {
    run(image);
    EXPECT_EQ(report.porosity, 0.5);
    EXPECT_NEAR(report.effective_diffusivity[0], 0.5, 1e-4);
    EXPECT_NEAR(report.tortuosity[0], 1, 1e-4);
    EXPECT_STREQ(report.warning, "");
  };
  expectHalf(masked);
  expectHalf(withNan);
  settings.no_data_values[settings.no_data_count++] = 9;
  expectHalf(core);
  masked.mask.assign(masked.samples(), 0);
  EXPECT_TRUE(has(refusal(masked), "Mask Array"));
}

TEST_P(Tortuosity, AcrossADrilledCoreSaysThatItHasNoFaces) {
  Image core = constant({40, 40, 2}, 1, CDIFF_UINT8);
  for (int64_t i = 0; i < core.samples(); i++)
    core.mask.push_back(
        std::hypot(double(core.position(i)[0]) - 19.5, double(core.position(i)[1]) - 19.5) < 19);
  run(core);
  EXPECT_TRUE(has(report.warning, "flat faces"));
}

} // namespace
