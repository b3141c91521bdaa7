// Settings and arrays that lead to each of the core's solvers, and an image in pieces to run them
// on.
#pragma once

#include "Fixture.h"

#include <deque>

struct Scenario {
  enum Trait {
    Long = 1,       // enough steps for a solver that skips them
    Varying = 2,    // a diffusivity array
    Held = 4,       // some samples
    Heated = 8,     // sources, capacities and a Value boundary
    Tensors = 16,   // as the diffusivity
    Shared = 32,    // edges
    Photons = 64,   // the type of the noise
    Linked = 128,   // it reports a reach
    Weighted = 256, // it takes any boundary, axis weights and diffusivity array
  };
  const char *name, *method;
  cdiff_model model;
  int traits;
  cdiff_filter filter = CDIFF_FILTER_DIFFUSION;

  bool is(Trait trait) const { return (traits & trait) != 0; }
  bool convolves() const { return method == std::string("Convolution"); }
  bool usesPatches() const { return method == std::string("Patches"); }
  bool solves() const { return filter >= CDIFF_FILTER_STEADY_STATE; }
};

inline constexpr Scenario allScenarios[] = {
    {"linear", "Steps", CDIFF_LINEAR, Scenario::Weighted},
    {"Perona-Malik", "Steps", CDIFF_PERONA_MALIK, Scenario::Weighted},
    {"ITK gradient", "Steps", CDIFF_ITK_GRADIENT, Scenario::Weighted},
    {"ITK curvature", "Steps", CDIFF_ITK_CURVATURE, Scenario::Weighted},
    {"convolution", "Convolution", CDIFF_LINEAR, Scenario::Weighted | Scenario::Long},
    {"series", "Series", CDIFF_LINEAR, Scenario::Weighted | Scenario::Long | Scenario::Varying},
    {"heat", "Steps", CDIFF_LINEAR, Scenario::Weighted | Scenario::Held | Scenario::Heated},
    {"long heat", "Series", CDIFF_LINEAR,
     Scenario::Weighted | Scenario::Held | Scenario::Heated | Scenario::Long},
    {"held Perona-Malik", "Steps", CDIFF_PERONA_MALIK, Scenario::Weighted | Scenario::Held},
    {"held ITK gradient", "Steps", CDIFF_ITK_GRADIENT, Scenario::Weighted | Scenario::Held},
    {"held ITK curvature", "Steps", CDIFF_ITK_CURVATURE, Scenario::Weighted | Scenario::Held},
    {"shared Perona-Malik", "Steps", CDIFF_PERONA_MALIK, Scenario::Weighted | Scenario::Shared},
    {"shared ITK gradient", "Steps", CDIFF_ITK_GRADIENT, Scenario::Weighted | Scenario::Shared},
    {"tensors", "Steps", CDIFF_LINEAR, Scenario::Linked | Scenario::Tensors},
    {"edges", "Steps", CDIFF_EDGE_ENHANCING, Scenario::Linked | Scenario::Shared},
    {"coherence", "Steps", CDIFF_COHERENCE_ENHANCING, Scenario::Linked | Scenario::Shared},
    {"threshold", "Steps", CDIFF_VTK_THRESHOLD, 0},
    {"held tensors", "Steps", CDIFF_LINEAR, Scenario::Linked | Scenario::Tensors | Scenario::Held},
    {"held edges", "Steps", CDIFF_EDGE_ENHANCING,
     Scenario::Linked | Scenario::Shared | Scenario::Held},
    {"held threshold", "Steps", CDIFF_VTK_THRESHOLD, Scenario::Held},
    {"denoising", "Patches", CDIFF_LINEAR, Scenario::Shared, CDIFF_FILTER_DENOISE},
    {"fast denoising of counts", "Steps", CDIFF_EDGE_ENHANCING,
     Scenario::Linked | Scenario::Photons, CDIFF_FILTER_DENOISE},
    {"steady state", "Multigrid", CDIFF_LINEAR,
     Scenario::Weighted | Scenario::Held | Scenario::Heated, CDIFF_FILTER_STEADY_STATE},
    {"transient", "Multigrid", CDIFF_LINEAR, Scenario::Weighted | Scenario::Held | Scenario::Heated,
     CDIFF_FILTER_TRANSIENT},
    {"tortuosity", "Multigrid", CDIFF_LINEAR, 0, CDIFF_FILTER_TORTUOSITY},
    {"filling", "Multigrid", CDIFF_LINEAR, 0, CDIFF_FILTER_FILL_HOLES}};

// Applies the scenario to the settings, and returns the image with the arrays that it needs.
[[nodiscard]] Image applyScenario(const Scenario& scenario, Image image, cdiff_settings& settings);

// As far as a report tells. Solvers that all report "Steps" differ in their results.
testing::AssertionResult ranAs(const Scenario& scenario, const cdiff_report& report);

// Where pieces start along each axis, besides 0.
using Cuts = std::array<std::vector<int64_t>, 3>;

// An image in pieces, with room for all that the filter gives.
class Split {
public:
  Split(const Image& image, const Cuts& cuts, cdiff_filter filter);

  // The ranks have the pieces in turn.
  std::vector<cdiff_image> piecesOf(int rank, int ranks) const;

  // Of the whole image. The flux is along the first axis that was solved.
  Values result() const;
  Values flux() const;
  Values filled() const;

private:
  struct Piece {
    Piece(const Image& image, Size start, Size size, cdiff_filter filter);

    Request request;
    Values flux, further;
    std::vector<uint8_t> filled;
  };

  template <class Read> Values gather(int width, Read read) const;

  Image whole;
  std::deque<Piece> pieces;
};
