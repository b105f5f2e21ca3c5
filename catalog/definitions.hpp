#pragma once

// Every kind of definition, for the few files that handle them all.
#include "catalog/group_definition.hpp"
#include "catalog/job_definition.hpp"
#include "catalog/lookup_index_definition.hpp"
#include "catalog/pool_definition.hpp"
#include "catalog/view_definition.hpp"
