// A way to each of the core's methods, and a run of one on an image in pieces.
#pragma once

#include "Fixture.h"

#include <deque>

struct Way {
  enum Trait {
    Long = 1,       // enough steps for a method that skips them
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
  bool solves() const { return filter >= CDIFF_FILTER_STEADY_STATE; }
};

inline constexpr Way allWays[] = {
    {"linear", "Steps", CDIFF_LINEAR, Way::Weighted},
    {"Perona-Malik", "Steps", CDIFF_PERONA_MALIK, Way::Weighted},
    {"ITK gradient", "Steps", CDIFF_ITK_GRADIENT, Way::Weighted},
    {"ITK curvature", "Steps", CDIFF_ITK_CURVATURE, Way::Weighted},
    {"convolution", "Convolution", CDIFF_LINEAR, Way::Weighted | Way::Long},
    {"series", "Series", CDIFF_LINEAR, Way::Weighted | Way::Long | Way::Varying},
    {"heat", "Steps", CDIFF_LINEAR, Way::Weighted | Way::Held | Way::Heated},
    {"long heat", "Series", CDIFF_LINEAR, Way::Weighted | Way::Held | Way::Heated | Way::Long},
    {"held Perona-Malik", "Steps", CDIFF_PERONA_MALIK, Way::Weighted | Way::Held},
    {"held ITK gradient", "Steps", CDIFF_ITK_GRADIENT, Way::Weighted | Way::Held},
    {"held ITK curvature", "Steps", CDIFF_ITK_CURVATURE, Way::Weighted | Way::Held},
    {"shared Perona-Malik", "Steps", CDIFF_PERONA_MALIK, Way::Weighted | Way::Shared},
    {"shared ITK gradient", "Steps", CDIFF_ITK_GRADIENT, Way::Weighted | Way::Shared},
    {"tensors", "Steps", CDIFF_LINEAR, Way::Linked | Way::Tensors},
    {"edges", "Steps", CDIFF_EDGE_ENHANCING, Way::Linked | Way::Shared},
    {"coherence", "Steps", CDIFF_COHERENCE_ENHANCING, Way::Linked | Way::Shared},
    {"threshold", "Steps", CDIFF_VTK_THRESHOLD, 0},
    {"held tensors", "Steps", CDIFF_LINEAR, Way::Linked | Way::Tensors | Way::Held},
    {"held edges", "Steps", CDIFF_EDGE_ENHANCING, Way::Linked | Way::Shared | Way::Held},
    {"held threshold", "Steps", CDIFF_VTK_THRESHOLD, Way::Held},
    {"denoising", "Steps", CDIFF_EDGE_ENHANCING, Way::Linked | Way::Shared, CDIFF_FILTER_DENOISE},
    {"denoising counts", "Steps", CDIFF_EDGE_ENHANCING, Way::Linked | Way::Shared | Way::Photons,
     CDIFF_FILTER_DENOISE},
    {"steady state", "Multigrid", CDIFF_LINEAR, Way::Weighted | Way::Held | Way::Heated,
     CDIFF_FILTER_STEADY_STATE},
    {"tortuosity", "Multigrid", CDIFF_LINEAR, 0, CDIFF_FILTER_TORTUOSITY},
    {"filling", "Multigrid", CDIFF_LINEAR, 0, CDIFF_FILTER_FILL_HOLES}};

// Sets what leads this way, and returns the image with the arrays that do.
[[nodiscard]] Image follow(const Way& way, Image image, cdiff_settings& settings);

// As far as a report tells. The methods that all call themselves Steps differ in their results.
testing::AssertionResult took(const Way& way, const cdiff_report& report);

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
