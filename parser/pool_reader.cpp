#include "parser/reader.hpp"

namespace stoker {

ast::PoolStatement ReadPoolStatement(const Reader &reader, Grammar::PoolStatementContext *node) {
    if (auto *create = node->createPool()) {
        return ast::CreatePool{reader.ReadMode(create->orReplace(), create->ifNotExists()),
                               reader.ReadName(create->name()), reader.ReadOptions(create->optionList())};
    }
    if (auto *alter = node->alterPool()) {
        return ast::AlterPool{reader.ReadName(alter->name()), reader.ReadOptions(alter->optionList())};
    }
    auto *drop = node->dropPool();
    return ast::DropPool{drop->ifExists() != nullptr, reader.ReadName(drop->name())};
}

} // namespace stoker
