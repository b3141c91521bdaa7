// The filters in a plain VTK pipeline.
#include "Fixture.h"
#include "Reference.h"
#include "vtkImageCudaDenoise.h"
#include "vtkImageCudaDiffusion.h"
#include "vtkImageCudaSteadyState.h"

#include <vtkBitArray.h>
#include <vtkCallbackCommand.h>
#include <vtkCellData.h>
#include <vtkErrorCode.h>
#include <vtkFloatArray.h>
#include <vtkImageCast.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNew.h>
#include <vtkNonOverlappingAMR.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkRTAnalyticSource.h>
#include <vtkRectilinearGrid.h>
#include <vtkSOADataArrayTemplate.h>
#include <vtkShortArray.h>
#include <vtkTrivialProducer.h>
#include <vtkUniformGrid.h>
#include <vtkUnsignedCharArray.h>

#if __has_include(<vtkAffineArray.h>)
#include <vtkAffineArray.h>
#endif

#include <algorithm>
#include <functional>
#include <sstream>

namespace {

// Empty for no array, as after a failed update.
Values valuesOf(vtkDataArray* array) {
  Values values;
  for (vtkIdType i = 0; array && i < array->GetNumberOfTuples(); i++)
    for (int c = 0; c < array->GetNumberOfComponents(); c++)
      values.push_back(array->GetComponent(i, c));
  return values;
}

Values scalarsOf(vtkDataObject* image) {
  return valuesOf(vtkImageData::SafeDownCast(image)->GetPointData()->GetScalars());
}

void fill(vtkDataArray* array, const Image& image) {
  array->SetNumberOfComponents(image.components);
  array->SetNumberOfTuples(image.samples());
  for (size_t i = 0; i < image.values.size(); i++)
    array->SetComponent(vtkIdType(i / image.components), int(i % image.components),
                        image.values[i]);
}

vtkSmartPointer<vtkUniformGrid> gridOf(const Image& image, vtkDataArray* scalars) {
  vtkNew<vtkUniformGrid> grid;
  grid->SetDimensions(int(image.size[0]), int(image.size[1]), int(image.size[2]));
  grid->GetPointData()->SetScalars(scalars);
  return grid;
}

template <class Array = vtkFloatArray> vtkSmartPointer<vtkUniformGrid> gridOf(const Image& image) {
  vtkNew<Array> scalars;
  fill(scalars, image);
  return gridOf(image, scalars);
}

class Filter : public OnBackend {
protected:
  Filter() {
    filter->SetBackend(GetParam());
    wavelet->SetWholeExtent(-4, 15, 2, 14, 0, 10);
    observe(vtkCommand::ErrorEvent,
            [this](void* text) { errors.emplace_back(static_cast<char*>(text)); });
  }

  using Handler = std::function<void(void*)>;
  unsigned long observe(unsigned long event, Handler handler) {
    vtkNew<vtkCallbackCommand> command;
    command->SetClientData(new Handler(std::move(handler)));
    command->SetClientDataDeleteCallback([](void* data) { delete static_cast<Handler*>(data); });
    command->SetCallback([](vtkObject*, unsigned long, void* data, void* argument) {
      (*static_cast<Handler*>(data))(argument);
    });
    return filter->AddObserver(event, command);
  }

  vtkDataObject* diffuse(vtkDataObject* input) {
    filter->SetInputData(input);
    filter->Update();
    return filter->GetOutputDataObject(0);
  }

  vtkSmartPointer<vtkImageData> wholeWavelet() {
    filter->SetInputConnection(wavelet->GetOutputPort());
    filter->Update();
    vtkNew<vtkImageData> whole;
    whole->DeepCopy(filter->GetOutput());
    wavelet->Modified();
    return whole;
  }

  static void expectPartOf(vtkImageData* whole, vtkImageData* part) {
    vtkNew<vtkImageData> expected;
    expected->DeepCopy(whole);
    expected->Crop(part->GetExtent());
    EXPECT_TRUE(sameBits(scalarsOf(part), scalarsOf(expected)));
  }

  std::vector<std::string> errors;
  vtkNew<vtkImageCudaDiffusion> filter;
  vtkNew<vtkRTAnalyticSource> wavelet;
  Image image = noise({7, 6, 5});
};
ON_BOTH_BACKENDS(Filter);

TEST_P(Filter, DiffusesActiveScalarsThatHaveNoName) {
  const auto input = gridOf(image);
  vtkDataObject* output = diffuse(input);
  EXPECT_TRUE(near(scalarsOf(output), reference(image, settings), 1e-5));
  EXPECT_TRUE(output->IsA("vtkUniformGrid"));
  EXPECT_EQ(output->GetAttributes(vtkDataObject::POINT)->GetNumberOfArrays(), 1);
  EXPECT_TRUE(sameBits(scalarsOf(input), image.values));
}

TEST_P(Filter, HandsTheSettingsOfItsModelsToTheCore) {
  image = noise(image.size, CDIFF_INT16, 1, 2);
  const auto input = gridOf<vtkShortArray>(image);
  const auto expectTheCoresBits = [&](const char* when) {
    for (const cdiff_model model : {CDIFF_PERONA_MALIK, CDIFF_EDGE_ENHANCING,
                                    CDIFF_COHERENCE_ENHANCING, CDIFF_VTK_THRESHOLD}) {
      filter->SetModel(settings.model = model);
      EXPECT_TRUE(sameBits(scalarsOf(diffuse(input)), run(image, CDIFF_FLOAT32)))
          << "model " << model << " " << when;
    }
  };
  expectTheCoresBits("by default");
  filter->SetShareEdges((settings.share_edges = 1));
  filter->SetLambda(settings.lambda = 30);
  filter->SetNoiseScale(settings.noise_scale = 0.7);
  filter->SetFeatureScale(settings.feature_scale = 1.2);
  filter->SetConservative((settings.conservative = 0));
  filter->SetAlpha(settings.alpha = 0.1);
  filter->SetExponent(settings.exponent = 3);
  filter->SetAbsoluteLambda((settings.absolute_lambda = 1));
  filter->SetThreshold(settings.threshold = 60);
  filter->SetNeighbors(1, 1, settings.neighbors[2] = 0);
  filter->SetGradientThreshold((settings.gradient_threshold = 1));
  expectTheCoresBits("as set");
}

TEST_P(Filter, DenoisesAsTheCoreDoes) {
  image = noise({14, 13, 12});
  settings.filter = CDIFF_FILTER_DENOISE;
  vtkNew<vtkImageCudaDenoise> denoise;
  denoise->SetBackend(GetParam());
  denoise->SetInputData(gridOf(image));
  denoise->Update();
  EXPECT_TRUE(sameBits(scalarsOf(denoise->GetOutput()), run(image)));
  denoise->SetStrength(settings.strength = 0.5);
  denoise->SetNoiseLevel(settings.noise_level = 0.1);
  denoise->SetNoiseType(settings.noise_type = CDIFF_PHOTON_COUNTS);
  denoise->Update();
  EXPECT_TRUE(sameBits(scalarsOf(denoise->GetOutput()), run(image)));
}

TEST_P(Filter, KeepsTheRoleAndComponentNamesOfVectors) {
  vtkNew<vtkFloatArray> vectors;
  fill(vectors, noise(image.size, CDIFF_FLOAT32, 2, 3));
  vectors->SetName("velocity");
  vectors->SetComponentName(1, "north");
  const auto input = gridOf(image);
  input->GetPointData()->SetVectors(vectors);
  filter->SetInputArrayToProcess(0, 0, 0, vtkDataObject::POINT, vtkDataSetAttributes::VECTORS);
  vtkDataSetAttributes* arrays = diffuse(input)->GetAttributes(vtkDataObject::POINT);
  EXPECT_NE(arrays->GetVectors(), vectors.Get());
  EXPECT_STREQ(arrays->GetVectors()->GetComponentName(1), "north");
  EXPECT_EQ(arrays->GetScalars(), input->GetPointData()->GetScalars());
}

TEST_P(Filter, LeavesAStructureOfArraysAsItIs) {
  image = noise(image.size, CDIFF_FLOAT32, 1, 3);
  vtkNew<vtkSOADataArrayTemplate<float>> scalars;
  std::vector<float> parts(image.values.size());
  scalars->SetNumberOfComponents(3);
  for (int c = 0; c < 3; c++)
    scalars->SetArray(c, &parts[c * image.samples()], image.samples(), true, true);
  for (size_t i = 0; i < parts.size(); i++)
    scalars->SetTypedComponent(vtkIdType(i / 3), int(i % 3), float(image.values[i]));
  const float* const storage = scalars->GetComponentArrayPointer(2);
  const Values result = scalarsOf(diffuse(gridOf(image, scalars)));
  EXPECT_TRUE(sameBits(result, scalarsOf(diffuse(gridOf(image)))));
  EXPECT_EQ(scalars->GetComponentArrayPointer(2), storage);
  EXPECT_EQ(storage[5], image.values[5 * 3 + 2]);
}

TEST_P(Filter, ReadsAnImplicitArray) {
#if __has_include(<vtkAffineArray.h>)
  vtkNew<vtkAffineArray<float>> ramp;
  ramp->ConstructBackend(2.0F, 1.0F);
  ramp->SetNumberOfTuples(image.samples());
  const unsigned long kibibytes = ramp->GetActualMemorySize();
  image.values = valuesOf(ramp);
  const Values result = scalarsOf(diffuse(gridOf(image, ramp)));
  EXPECT_TRUE(sameBits(result, scalarsOf(diffuse(gridOf(image)))));
  EXPECT_EQ(ramp->GetActualMemorySize(), kibibytes);
#else
  GTEST_SKIP() << "This VTK has no implicit arrays.";
#endif
}

TEST_P(Filter, ReadsBits) {
  for (double& value : image.values)
    value = value > 0.5;
  EXPECT_TRUE(
      near(scalarsOf(diffuse(gridOf<vtkBitArray>(image))), reference(image, settings), 1e-5));
}

TEST_P(Filter, TellsImagingFiltersDownstreamItsTypeAndDirection) {
  image = noise(image.size, CDIFF_INT16);
  const auto input = gridOf<vtkShortArray>(image);
  input->SetDirectionMatrix(0, 1, 0, 1, 0, 0, 0, 0, -1);
  filter->SetInputData(input);
  filter->UpdateInformation();
  vtkInformation* info = filter->GetOutputInformation(0);
  EXPECT_EQ(vtkImageData::GetScalarType(info), VTK_FLOAT);
  ASSERT_TRUE(info->Has(vtkDataObject::DIRECTION()));
  EXPECT_EQ(info->Get(vtkDataObject::DIRECTION(), 8), -1);
}

TEST_P(Filter, AnswersASubExtentWithTheWholeImagesValues) {
  const auto whole = wholeWavelet();
  const int extent[] = {0, 3, 5, 5, 2, 9};
  filter->UpdateExtent(extent);
  vtkNew<vtkImageData> part;
  part->ShallowCopy(filter->GetOutput());
  part->Crop(extent);
  EXPECT_EQ(part->GetNumberOfPoints(), 4 * 8);
  expectPartOf(whole, part);
}

TEST_P(Filter, AnswersAPieceWithTheWholeImagesValues) {
  const auto whole = wholeWavelet();
  vtkIdType cells = 0;
  for (int piece = 0; piece < 3; piece++) {
    filter->UpdatePiece(piece, 3, 1);
    expectPartOf(whole, filter->GetOutput());
    const Values ghosts = valuesOf(filter->GetOutput()->GetCellGhostArray());
    cells += std::count(ghosts.begin(), ghosts.end(), 0);
  }
  EXPECT_EQ(cells, whole->GetNumberOfCells());
}

TEST_P(Filter, AnswersAPieceOfARectilinearGrid) {
  vtkNew<vtkRectilinearGrid> grid;
  vtkNew<vtkShortArray> x;
  vtkNew<vtkFloatArray> scalars;
  for (const int place : {0, 1, 3, 7, 15}) {
    x->InsertNextTuple1(place);
    scalars->InsertNextTuple1(place == 15 ? 30 : 0);
  }
  grid->SetDimensions(5, 1, 1);
  grid->SetXCoordinates(x);
  grid->GetPointData()->SetScalars(scalars);
  vtkNew<vtkImageCudaSteadyState> steady;
  steady->SetBackend(GetParam());
  steady->SetBoundaryX(vtkImageCudaSteadyState::FIXED);
  steady->SetInputData(grid);
  steady->UpdatePiece(1, 2, 0);
  auto* piece = vtkRectilinearGrid::SafeDownCast(steady->GetOutputDataObject(0));
  EXPECT_EQ(valuesOf(piece->GetXCoordinates()), (Values{3, 7, 15}));
  EXPECT_TRUE(near(valuesOf(piece->GetPointData()->GetScalars()), {6, 14, 30}, 1e-4));
}

TEST_P(Filter, DiffusesImageBlocksAndPassesTheRest) {
  vtkNew<vtkMultiBlockDataSet> blocks, inner;
  vtkNew<vtkPolyData> mesh;
  inner->SetBlock(1, gridOf(image));
  blocks->SetBlock(0, mesh);
  blocks->SetBlock(1, inner);
  blocks->SetBlock(2, gridOf(image, nullptr));
  auto* output = vtkMultiBlockDataSet::SafeDownCast(diffuse(blocks));
  const Values expected = reference(image, settings);
  EXPECT_TRUE(output->GetBlock(0)->IsA("vtkPolyData"));
  EXPECT_TRUE(near(scalarsOf(vtkMultiBlockDataSet::SafeDownCast(output->GetBlock(1))->GetBlock(1)),
                   expected, 1e-5));
  EXPECT_EQ(output->GetBlock(2)->GetNumberOfElements(vtkDataObject::POINT), image.samples());
  EXPECT_TRUE(sameBits(scalarsOf(inner->GetBlock(1)), image.values));

  vtkNew<vtkNonOverlappingAMR> levels;
  const int counts[] = {1, 1};
  levels->Initialize(2, counts);
  levels->SetDataSet(1, 0, gridOf(image));
  EXPECT_TRUE(near(scalarsOf(vtkNonOverlappingAMR::SafeDownCast(diffuse(levels))->GetDataSet(1, 0)),
                   expected, 1e-5));
  EXPECT_TRUE(errors.empty());
}

TEST_P(Filter, ReportsProgressAndStopsOnAbort) {
  const auto input = gridOf(image);
  Values fractions;
  filter->SetMethod(vtkImageCudaDiffusion::METHOD_STEPS);
  filter->SetIterations(20000);
  observe(vtkCommand::ProgressEvent,
          [&](void* at) { fractions.push_back(*static_cast<double*>(at)); });
  diffuse(input);
  EXPECT_GT(fractions.size(), 5);
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));

  filter->SetIterations(10000000);
  const unsigned long aborting = observe(vtkCommand::ProgressEvent, [&](void* at) {
    if (*static_cast<double*>(at) > 0 && *static_cast<double*>(at) < 1)
      filter->SetAbortExecute(1);
  });
  EXPECT_EQ(diffuse(input)->GetNumberOfElements(vtkDataObject::POINT), 0);
  filter->RemoveObserver(aborting);
  filter->SetIterations(10);
  EXPECT_TRUE(near(scalarsOf(diffuse(input)), reference(image, settings), 1e-5));
  EXPECT_TRUE(errors.empty());
}

TEST_P(Filter, ForgetsAnAbortBeforeTheNextUpdate) {
  const auto input = gridOf(image);
  filter->SetMethod(vtkImageCudaDiffusion::METHOD_STEPS);
  filter->SetIterations(2000);
  const unsigned long aborting =
      observe(vtkCommand::ProgressEvent, [&](void*) { filter->SetAbortExecute(1); });
  EXPECT_EQ(diffuse(input)->GetNumberOfElements(vtkDataObject::POINT), 0);
  EXPECT_FALSE(filter->GetAbortExecute());
  filter->RemoveObserver(aborting);
  const Values result = scalarsOf(diffuse(input));
  EXPECT_EQ(result.size(), image.values.size());
  filter->SetAbortExecute(1); // while it is idle
  EXPECT_TRUE(sameBits(scalarsOf(diffuse(input)), result));
}

TEST_P(Filter, GivesOneErrorAndACodeForABadValue) {
  const auto input = gridOf(image);
  filter->SetModel(70);
  EXPECT_EQ(diffuse(input)->GetNumberOfElements(vtkDataObject::POINT), 0);
  filter->Update();
  ASSERT_EQ(errors.size(), 1);
  EXPECT_NE(errors[0].find("Model is 70"), std::string::npos);
  EXPECT_EQ(filter->GetErrorCode(), vtkErrorCode::UserError);
  filter->SetModel(vtkImageCudaDiffusion::LINEAR);
  EXPECT_TRUE(near(scalarsOf(diffuse(input)), reference(image, settings), 1e-5));
  EXPECT_EQ(filter->GetErrorCode(), vtkErrorCode::NoError);
}

TEST_P(Filter, SurvivesAFailureAfterItsConsumerWasDeleted) {
  filter->SetInputData(gridOf(image));
  vtkNew<vtkImageCast>()->SetInputConnection(filter->GetOutputPort());
  filter->SetDiffusivity(-1);
  filter->Update();
  EXPECT_EQ(errors.size(), 1);
}

TEST_P(Filter, ReadsItsInputAgainAfterAnyModified) {
  const auto input = gridOf(image);
  vtkDataArray* array = input->GetPointData()->GetScalars();
  vtkNew<vtkTrivialProducer> source;
  source->SetOutput(input);
  filter->SetInputConnection(source->GetOutputPort());
  filter->Update();
  const auto reusesAfterANewD = [&] {
    filter->SetDiffusivity(settings.diffusivity += 0.25);
    filter->Update();
    EXPECT_TRUE(near(scalarsOf(filter->GetOutput()), reference(image, settings), 1e-5));
    return std::string(filter->GetReport()).find("input reused") != std::string::npos;
  };
  unsigned seed = 2;
  for (vtkObject* marked : std::initializer_list<vtkObject*>{filter, source, input, array}) {
    EXPECT_EQ(reusesAfterANewD(), GetParam() == CDIFF_BACKEND_CUDA);
    image = noise(image.size, CDIFF_FLOAT32, seed++);
    std::copy(image.values.begin(), image.values.end(),
              static_cast<float*>(array->GetVoidPointer(0)));
    marked->Modified();
    EXPECT_FALSE(reusesAfterANewD()) << marked->GetClassName();
  }
}

TEST_P(Filter, AnnouncesTheTypeThatItDelivers) {
  for (const char* chosen : {"", "active", "other", "on cells"})
    for (const int association :
         {vtkDataObject::FIELD_ASSOCIATION_POINTS, vtkDataObject::FIELD_ASSOCIATION_CELLS}) {
      const auto input = gridOf<vtkShortArray>(noise({4, 3, 2}, CDIFF_INT16));
      input->GetPointData()->GetScalars()->SetName("active");
      vtkNew<vtkFloatArray> other, onCells;
      fill(other, noise({4, 3, 2}));
      fill(onCells, noise({3, 2, 1}));
      other->SetName("other");
      onCells->SetName("on cells");
      input->GetPointData()->AddArray(other);
      input->GetCellData()->SetScalars(onCells);
      vtkNew<vtkImageCast> upstream; // announces no names, and has no output before it runs
      upstream->SetInputData(input);
      upstream->SetOutputScalarTypeToShort();
      filter->SetInputConnection(upstream->GetOutputPort());
      filter->SetInputArrayToProcess(0, 0, 0, association, chosen);
      filter->UpdateInformation();
      const int announced = vtkImageData::GetScalarType(filter->GetOutputInformation(0));
      filter->Update();
      EXPECT_EQ(announced, filter->GetOutput()->GetScalarType()) << chosen << " " << association;
    }
  EXPECT_TRUE(errors.empty());
}

TEST_P(Filter, AnnouncesNoRangeThatAScanWouldNotFind) {
  Image colours = noise({8, 9, 10}, CDIFF_FLOAT32, 1, 3);
  colours.values[1000] = NAN;
  vtkDataArray* result =
      vtkImageData::SafeDownCast(diffuse(gridOf(colours)))->GetPointData()->GetScalars();
  vtkNew<vtkFloatArray> scanned;
  colours.values = valuesOf(result);
  fill(scanned, colours);
  for (int component = 0; component < 3; component++)
    for (int end = 0; end < 2; end++)
      EXPECT_EQ(result->GetRange(component)[end], scanned->GetRange(component)[end]);
}

TEST_P(Filter, ChecksOnlyTheChoicesThatItsModelUses) {
  const auto input = gridOf(image);
  filter->SetEdgeFunction(-2);
  EXPECT_TRUE(near(scalarsOf(diffuse(input)), reference(image, settings), 1e-5));
  EXPECT_TRUE(errors.empty());
  filter->SetModel(vtkImageCudaDiffusion::PERONA_MALIK);
  filter->Update();
  ASSERT_EQ(errors.size(), 1);
  EXPECT_NE(errors[0].find("Edge Function is -2"), std::string::npos);
}

TEST_P(Filter, IsNotDisturbedByAnother) {
  const Image other = noise({9, 4, 3}, CDIFF_FLOAT32, 5);
  vtkNew<vtkImageCudaDiffusion> second;
  second->SetBackend(GetParam());
  second->SetInputData(gridOf(other));
  filter->SetInputData(gridOf(image));
  for (const double diffusivity : {1, 2, 3}) {
    settings.diffusivity = diffusivity;
    for (vtkImageCudaDiffusion* each : {filter.Get(), second.Get()}) {
      each->SetDiffusivity(diffusivity);
      each->Update();
    }
    EXPECT_TRUE(near(scalarsOf(filter->GetOutput()), reference(image, settings), 1e-5));
    EXPECT_TRUE(near(scalarsOf(second->GetOutput()), reference(other, settings), 1e-5));
  }
}

TEST_P(Filter, PrintsItsProperties) {
  std::ostringstream text;
  filter->SetResultArrayName("smooth");
  filter->SetNeighbors(1, 0, 1);
  filter->SetNoDataValues({-9999, 0.5});
  filter->Print(text);
  for (const char* line : {"ResultArrayName: smooth\n", "Lambda: 0.05\n", "Neighbors: 1 0 1\n",
                           "NoDataValues: -9999 0.5\n"})
    EXPECT_NE(text.str().find(line), std::string::npos) << line;
}

} // namespace
