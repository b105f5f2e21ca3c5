#pragma once

// Every kind of definition, for the few files that handle them all.
#include "catalog/lake_definition.hpp"
#include "catalog/lookup/lookup_index_definition.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/tasks/task_definition.hpp"
#include "catalog/views/view_definition.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "catalog/warmup/job_definition.hpp"
