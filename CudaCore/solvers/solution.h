// What the caller gets of equations that are solved.
#pragma once

#include "operators/conduction.h"
#include "solvers/pcg.h"

// Collective: writes the output, and any flux and marks of filling. It uses the equations up.
void cd_deliver_solution(cd_conduction* self);

// Adds this component and axis to the report.
void cd_report_solution(const cd_conduction* self, const cd_pcg_result* outcome);
