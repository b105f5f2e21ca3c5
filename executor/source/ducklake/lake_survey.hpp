#pragma once

#include "catalog/lake_identity.hpp"
#include "executor/host/compat/lake_metadata.hpp"
#include "executor/source/lake_state.hpp"

namespace stoker {

class BackgroundConnection;
struct LakeAttachment;

//! What is found out once about each attachment.
struct SurveyedLake {
    SeenLake seen;
    LakeMetadata metadata;
    //! The metadata is a DuckDB database, which no other process can write while we have it open.
    bool is_private = false;
};

//! Finds the lake's metadata, its lineage and its place. Throws if it cannot.
//! `recorded` must have been read before the call, so that a lake which the server lacks now has truly left.
SurveyedLake SurveyLake(BackgroundConnection &connection, const LakeAttachment &lake,
                        const Definitions<LakeDefinition> &recorded, const StoreSurroundings &store);

} // namespace stoker
