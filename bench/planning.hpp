#pragma once

#include <cstdint>

// The median milliseconds that gpum_plan_create takes for that many metrics, on a source that it has not seen.
// Instances of the simulated source's prototypes, which the plan has to instantiate and prepare too:
double plan_instances_ms(uint32_t metrics, uint32_t seed);
// Metrics that each lie in several of many limited and exclusive groups, with a formula for every tenth:
double plan_tangle_ms(uint32_t metrics, uint32_t seed);
