// What the caller gets of equations that are solved.
#pragma once

#include "operators/conduction.h"
#include "solvers/pcg.h"

// Collective: writes the output, and any flux and marks of filling. It uses the equations up.
void cd_deliver_solution(cd_equations* self);

// Adds this component and axis to the report.
void cd_report_solution(const cd_equations* self, const cd_outcome* outcome);
