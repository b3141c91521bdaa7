#include "Fixture.h"
#include "Tables.h"

#include <algorithm>
#include <cstdio>

int main(int count, char** arguments) try {
  struct Table {
    std::string name;
    void (*print)();
    bool needsGpu;
  };
  const std::vector<Table> tables = {
#ifdef BENCHMARK_CUDA
      {"kernels", printKernels, true},    {"blurs", printBlurs, true},
      {"blocks", printBlockSizes, true},  {"transfers", printTransfers, true},
      {"limit", printMemoryLimit, true},
#endif
      {"cancel", printCancel, false},     {"cpu", printCpu, false},
      {"cpu-blurs", printCpuBlurs, false}};
  const std::vector<std::string> chosen(arguments + 1, arguments + count);
  for (const std::string& name : chosen)
    if (std::none_of(tables.begin(), tables.end(), [&](auto& table) { return table.name == name; }))
      throw std::invalid_argument("Usage: Benchmark [kernels] [blurs] [blocks] [transfers] [limit] "
                                  "[cancel] [cpu] [cpu-blurs]");

  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const Table& table : tables) {
    if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), table.name) == 0)
      continue;
    if (table.needsGpu && !whyNoGpu().empty())
      std::printf("Skipping %s. %s\n", table.name.c_str(), whyNoGpu().c_str());
    else
      table.print();
    std::puts("");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
