#include "vtkCudaDiffusionHierarchy.h"

#include <vtkCompositeDataIterator.h>
#include <vtkDataObjectTreeIterator.h>
#include <vtkDataSet.h>
#include <vtkFieldData.h>
#include <vtkPartitionedDataSet.h>

namespace vtkCudaDiffusion
{
namespace
{
int CountPartitions(vtkDataObject* node)
{
  auto* partitioned = vtkPartitionedDataSet::SafeDownCast(node);
  return partitioned ? static_cast<int>(partitioned->GetNumberOfPartitions()) : 0;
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
vtkDataSet* AsImage(vtkDataObject* data)
{
  const bool isImage = data && (data->IsA("vtkImageData") || data->IsA("vtkRectilinearGrid"));
  return isImage ? vtkDataSet::SafeDownCast(data) : nullptr;
}

//------------------------------------------------------------------------------
Hierarchy CopyHierarchy(vtkDataObject* input, vtkDataObject* output)
{
  Hierarchy hierarchy;
  const auto addLeaf = [&](vtkDataObject* leaf, vtkDataObject* copy, cdiff_role role, int partition)
  {
    copy->ShallowCopy(leaf);
    if (vtkDataSet* image = AsImage(leaf))
    {
      hierarchy.Leaves.push_back({ image, AsImage(copy), role, hierarchy.Places - 1, partition });
    }
  };
  auto* from = vtkCompositeDataSet::SafeDownCast(input);
  auto* to = vtkCompositeDataSet::SafeDownCast(output);
  if (!from)
  {
    addLeaf(input, output, CDIFF_WHOLE, 0);
    return hierarchy;
  }
  to->CopyStructure(from);
  to->GetFieldData()->ShallowCopy(from->GetFieldData());

  // Each node has a place of its own, except that partitions share that of their data set.
  int partitions = CountPartitions(from);
  int visited = 0; // of those partitions
  const auto walk = NewWalk(from);
  for (walk->InitTraversal(); !walk->IsDoneWithTraversal(); walk->GoToNextItem())
  {
    vtkDataObject* node = walk->GetCurrentDataObject();
    const cdiff_role role = visited < partitions ? CDIFF_PARTITION : CDIFF_BLOCK;
    if (role == CDIFF_PARTITION)
    {
      visited++;
    }
    else
    {
      hierarchy.Places++;
      partitions = CountPartitions(node);
      visited = 0;
    }
    if (node && !vtkCompositeDataSet::SafeDownCast(node))
    {
      const auto copy = vtk::TakeSmartPointer(node->NewInstance());
      addLeaf(node, copy, role, visited - 1);
      to->SetDataSet(walk, copy);
    }
  }
  return hierarchy;
}
}
