#include "vtkCudaDiffusionHierarchy.h"

#include <vtkCompositeDataIterator.h>
#include <vtkDataObjectTreeIterator.h>
#include <vtkFieldData.h>
#include <vtkImageData.h>
#include <vtkPartitionedDataSet.h>

namespace vtkCudaDiffusion
{
namespace
{
void AddLeaf(Hierarchy& hierarchy, vtkDataObject* input, vtkDataObject* output, Place where)
{
  output->ShallowCopy(input);
  if (auto* image = vtkImageData::SafeDownCast(input))
  {
    hierarchy.Leaves.push_back({ image, vtkImageData::SafeDownCast(output), where });
  }
}

// Visits empty nodes too, and in a tree the inner ones, so that all ranks count places alike.
vtkSmartPointer<vtkCompositeDataIterator> NewWalk(vtkCompositeDataSet* composite)
{
  auto walk = vtk::TakeSmartPointer(composite->NewIterator());
  walk->SkipEmptyNodesOff();
  // From VTK 9.6 on, AMR data has a tree's iterator too, which never ends on inner nodes.
  auto* tree = vtkDataObjectTreeIterator::SafeDownCast(walk);
  if (tree && !tree->IsA("vtkUniformGridAMRIterator"))
  {
    tree->VisitOnlyLeavesOff();
  }
  return walk;
}
}

//------------------------------------------------------------------------------
Hierarchy CopyHierarchy(vtkDataObject* input, vtkDataObject* output)
{
  Hierarchy hierarchy;
  auto* from = vtkCompositeDataSet::SafeDownCast(input);
  auto* to = vtkCompositeDataSet::SafeDownCast(output);
  if (!from)
  {
    AddLeaf(hierarchy, input, output, { CDIFF_WHOLE, hierarchy.Places++, 0 });
    return hierarchy;
  }
  to->CopyStructure(from);
  to->GetFieldData()->ShallowCopy(from->GetFieldData());

  int partitions = 0;
  int entered = 0; // of those
  const auto enter = [&](vtkDataObject* node)
  {
    auto* partitioned = vtkPartitionedDataSet::SafeDownCast(node);
    partitions = partitioned ? static_cast<int>(partitioned->GetNumberOfPartitions()) : 0;
    entered = 0;
    hierarchy.Places++;
  };
  enter(from);
  const auto walk = NewWalk(from);
  for (walk->InitTraversal(); !walk->IsDoneWithTraversal(); walk->GoToNextItem())
  {
    vtkDataObject* node = walk->GetCurrentDataObject();
    const cdiff_role role = entered < partitions ? CDIFF_PARTITION : CDIFF_BLOCK;
    if (role == CDIFF_PARTITION)
    {
      entered++;
    }
    else
    {
      enter(node);
    }
    if (node && !vtkCompositeDataSet::SafeDownCast(node))
    {
      const auto copy = vtk::TakeSmartPointer(node->NewInstance());
      AddLeaf(hierarchy, node, copy, { role, hierarchy.Places - 1, entered - 1 });
      to->SetDataSet(walk, copy);
    }
  }
  return hierarchy;
}
}
