#include "parser/reader.hpp"

namespace stoker {

ast::GroupStatement ReadGroupStatement(const Reader &reader, Grammar::GroupStatementContext *node) {
    if (auto *create = node->createGroup()) {
        const auto mode = reader.ReadMode(create->orReplace(), create->ifNotExists());
        const auto name = reader.ReadName(create->name());
        const auto options = reader.ReadOptions(create->optionList());
        if (create->VIRTUAL()) {
            return ast::CreateVirtualGroup{mode, name, options};
        }
        return ast::CreateGroup{mode, name, options};
    }
    if (auto *alter = node->alterGroup()) {
        return ast::AlterGroup{reader.ReadName(alter->name()), reader.ReadOptions(alter->optionList())};
    }
    if (auto *switch_group = node->switchGroup()) {
        return ast::SwitchVirtualGroup{reader.ReadName(switch_group->name())};
    }
    if (auto *drop = node->dropGroup()) {
        const bool if_exists = drop->ifExists() != nullptr;
        if (drop->VIRTUAL()) {
            return ast::DropVirtualGroup{if_exists, reader.ReadName(drop->name())};
        }
        return ast::DropGroup{if_exists, reader.ReadName(drop->name())};
    }
    if (auto *use = node->useGroup()) {
        return ast::UseGroup{reader.ReadName(use->name())};
    }
    auto *table = node->dropCache()->qualifiedName();
    return table ? ast::DropCache{reader.ReadName(table)} : ast::DropCache{};
}

} // namespace stoker
