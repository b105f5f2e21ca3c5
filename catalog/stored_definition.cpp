#include "catalog/stored_definition.hpp"

#include "catalog/definitions.hpp"
#include "common/json.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

namespace stoker {

StoredDefinition Encode(const CatalogChange &change) {
    return std::visit(
        [&]<class Definition>(const std::shared_ptr<const Definition> &definition) {
            StoredDefinition stored{std::string(Definition::KIND), change.key};
            if (definition) {
                stored.body = DumpJson(Json(*definition));
            }
            return stored;
        },
        change.definition);
}

CatalogChange Decode(const StoredDefinition &stored) {
    std::optional<CatalogChange> change;
    const auto try_kind = [&]<class Definition>(std::shared_ptr<const Definition> definition) {
        if (stored.kind != Definition::KIND) {
            return;
        }
        if (stored.body) {
            definition = std::make_shared<const Definition>(nlohmann::json::parse(*stored.body).get<Definition>());
        }
        change = CatalogChange{stored.key, std::move(definition)};
    };
    try {
        boost::mp11::mp_for_each<decltype(CatalogChange::definition)>(try_kind);
    } catch (const std::exception &error) {
        throw SqlError("the stored {} {} is damaged: {}", stored.kind, QuoteString(stored.key), error.what());
    }
    if (!change) {
        throw SqlError("the store holds a definition of an unknown kind, {}", QuoteString(stored.kind));
    }
    return *change;
}

} // namespace stoker
