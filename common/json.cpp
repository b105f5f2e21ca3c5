#include "common/json.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <algorithm>

namespace stoker {

std::string DumpJson(const Json &json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string ValidUtf8(std::string text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
        return text;
    }
    return Json::parse(DumpJson(std::move(text))).get<std::string>();
}

JsonFields::JsonFields(const Json &source) : source(&source) {
    if (!source.is_object()) {
        json_detail::ThrowUnexpected(source, "an object");
    }
}

void JsonFields::RequireKey(const char *key) const {
    if (source && (!source->contains(key) || source->at(key).is_null())) {
        throw SqlError("the field \"{}\" is missing", key);
    }
}

Json JsonFields::Finish() {
    if (unknown && source) {
        auto others = Json::object();
        for (const auto &[key, value] : source->items()) {
            if (!known.contains(key)) {
                others[key] = value;
            }
        }
        unknown->text = others.empty() ? "" : DumpJson(others);
    } else if (unknown && !unknown->text.empty()) {
        written.update(Json::parse(unknown->text));
    }
    return std::move(written);
}

bool json_detail::IsEnumName(const Json &json, std::string_view name) {
    return json.is_string() && EqualsIgnoringCase(json.get_ref<const std::string &>(), name);
}

void json_detail::ThrowUnexpected(const Json &json, std::string_view expected) {
    throw SqlError("expected {}, and found {}", expected, json.is_primitive() ? DumpJson(json) : json.type_name());
}

} // namespace stoker
