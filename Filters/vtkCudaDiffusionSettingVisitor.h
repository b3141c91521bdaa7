// Hands each of a filter's settings, whatever its type, to a function in the form that cdiff_set
// takes: a name, doubles, and their count.
#ifndef vtkCudaDiffusionSettingVisitor_h
#define vtkCudaDiffusionSettingVisitor_h

#include <algorithm>
#include <functional>
#include <vector>

namespace vtkCudaDiffusion
{
class SettingVisitor
{
public:
  // It refers to the function, since a copy could run out of memory inside a setter.
  template <typename Function>
  explicit SettingVisitor(const Function& receive)
    : Receive(std::cref(receive))
  {
  }

  void operator()(const char* name, double value) const { this->Receive(name, &value, 1); }

  template <typename Number, int Count>
  void operator()(const char* name, const Number (&numbers)[Count]) const
  {
    double values[Count];
    std::copy_n(numbers, Count, values);
    this->Receive(name, values, Count);
  }

  void operator()(const char* name, const std::vector<double>& values) const
  {
    this->Receive(name, values.data(), static_cast<int>(values.size()));
  }

private:
  std::function<void(const char* name, const double* values, int count)> Receive;
};
}

#endif
