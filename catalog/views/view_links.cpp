#include "catalog/views/view_links.hpp"

#include "catalog/views/view_definition.hpp"

namespace stoker {

void ViewLinks::Update(const ViewDefinition *before, const ViewDefinition *after) {
    const auto for_each_link = [&](const ViewDefinition *view, const auto &change) {
        if (!view) {
            return;
        }
        const auto key = view->Key();
        for (const auto *tables : {&view->sources, &view->depends_on}) {
            for (const auto &table : *tables) {
                change(users, std::pair(table.Key(), key));
            }
        }
        if (view->target) {
            change(writers, std::pair(view->target->Key(), key));
        }
    };
    for_each_link(before, [](Links &links, const auto &link) { links.Erase(link); });
    for_each_link(after, [](Links &links, const auto &link) { links.Set(link, {}); });
}

std::vector<std::string> ViewLinks::Users(const std::string &table) const {
    return ViewsLinkedTo(users, table);
}

std::vector<std::string> ViewLinks::Writers(const std::string &table) const {
    return ViewsLinkedTo(writers, table);
}

std::vector<std::string> ViewLinks::ViewsLinkedTo(const Links &links, const std::string &table) {
    std::vector<std::string> views;
    for (auto link = links.LowerBound({table, ""}); link != links.end() && link->first.first == table; ++link) {
        views.push_back(link->first.second);
    }
    return views;
}

} // namespace stoker
