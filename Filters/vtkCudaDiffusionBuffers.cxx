#include "vtkCudaDiffusionBuffers.h"

#include "vtkCudaDiffusionArrays.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include <sys/mman.h>
#include <unistd.h>

namespace vtkCudaDiffusion
{
struct Buffers::Spare
{
  std::unique_ptr<void, decltype(&std::free)> Memory{ nullptr, std::free };
  size_t Bytes = 0;
};

namespace
{
// VTK calls a free function with the pointer alone, so the owners are looked up here. An array's
// reference count would not do: shallow copies share its buffer without holding it.
struct Loans
{
  struct Loan
  {
    std::weak_ptr<Buffers::Spare> Owner;
    size_t Bytes;
  };
  std::mutex Mutex;
  std::map<void*, Loan> ByMemory;
};

Loans& GetLoans()
{
  static auto* loans = new Loans; // never destroyed: arrays may be, at exit
  return *loans;
}

// Where memory is not plentiful, lets the system take the pages back when it needs them. Until then
// they are reused as they are. Doing so always would cost a tenth of an Apply.
void OfferToSystem(void* memory, size_t bytes)
{
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const bool isPlentiful = bytes / page < static_cast<size_t>(sysconf(_SC_AVPHYS_PAGES)) / 16;
  if (!isPlentiful && std::align(page, page, memory, bytes))
  {
    madvise(memory, bytes / page * page, MADV_FREE);
  }
}

void GiveBack(void* memory)
{
  Loans& loans = GetLoans();
  const std::lock_guard<std::mutex> lock(loans.Mutex);
  const auto loan = loans.ByMemory.extract(memory);
  const std::shared_ptr<Buffers::Spare> spare = loan ? loan.mapped().Owner.lock() : nullptr;
  if (!spare)
  {
    std::free(memory);
    return;
  }
  spare->Memory.reset(memory);
  spare->Bytes = loan.mapped().Bytes;
  OfferToSystem(memory, spare->Bytes);
}
}

//------------------------------------------------------------------------------
Buffers::Buffers()
  : Kept(std::make_shared<Spare>())
{
}

//------------------------------------------------------------------------------
vtkSmartPointer<vtkDataArray> Buffers::NewArray(int type, vtkIdType tuples, int components)
{
  auto array = vtk::TakeSmartPointer(vtkDataArray::CreateDataArray(type));
  const size_t bytes = static_cast<size_t>(tuples) * components * array->GetDataTypeSize();
  Loans& loans = GetLoans();
  const std::lock_guard<std::mutex> lock(loans.Mutex);
  if (this->Kept->Bytes != bytes || !this->Kept->Memory)
  {
    this->Kept->Memory.reset(); // before the new one is taken
    this->Kept->Memory.reset(std::malloc(bytes));
    this->Kept->Bytes = bytes;
  }
  if (!this->Kept->Memory)
  {
    throw Refusal("The host has no memory left for a result of " + std::to_string(bytes >> 20) +
      " MiB. Free some, or choose a smaller Output Type.");
  }
  loans.ByMemory[this->Kept->Memory.get()] = { this->Kept, bytes };
  array->SetNumberOfComponents(components);
  array->SetVoidArray(this->Kept->Memory.release(), tuples * components, 0,
    vtkAbstractArray::VTK_DATA_ARRAY_USER_DEFINED);
  array->SetArrayFreeFunction(GiveBack);
  return array;
}
}
