// The benchmark's tables. Each prints Markdown.
#pragma once

void printKernels();
void printBlurs();
void printBlockSizes();
void printTransfers();
void printMemoryLimit();
void printCpu();
void printCpuBlurs();
void printCancel();
