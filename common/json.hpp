#pragma once

#include <boost/describe.hpp>
#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>

// The one way to write and read JSON. A struct lists its fields once, for both directions:
//
//     BOOST_DESCRIBE_STRUCT(Answer, (), (error, written_rows))    // where the keys are the members' names
//     void MapJson(JsonFields &fields, Pool &pool) {              // where they are not
//         fields.Required("name", pool.name);
//         fields("timeout_us", pool.timeout);
//     }
//
// A missing field keeps its default. An empty optional or pointer is left out. A duration is a count of its own unit,
// and a time is one since 1970. An enum with BOOST_DESCRIBE_ENUM is written by name, and read by name or by number.
namespace stoker {

using Json = nlohmann::json;

template <class Value>
Json ToJson(const Value &value);
//! Throws if the JSON has another shape.
template <class Value>
void ReadJson(const Json &json, Value &value);

//! Never fails: bytes that are not UTF-8 become U+FFFD.
std::string DumpJson(const Json &json);
//! The text, with the same replacement.
std::string ValidUtf8(std::string text);

//! The fields that a later release wrote. A stored struct lists one of these, so that they survive a round trip.
struct UnknownFields {
    bool operator==(const UnknownFields &) const = default;

    //! A JSON object, or nothing.
    std::string text;
};

namespace json_detail {

template <class Value>
constexpr bool IS_OPTIONAL = false;
template <class Value>
constexpr bool IS_OPTIONAL<std::optional<Value>> = true;
template <class Value>
constexpr bool IS_POINTER = false;
template <class Value>
constexpr bool IS_POINTER<std::shared_ptr<Value>> = true;

template <class Value>
concept Nullable = IS_OPTIONAL<Value> || IS_POINTER<Value>;

} // namespace json_detail

//! One object, while it is written or read.
class JsonFields {
public:
    //! Writes.
    JsonFields() = default;
    //! Reads.
    explicit JsonFields(const Json &source);

    template <class Value>
    void operator()(const char *key, Value &value) {
        known.insert(key);
        if (!source) {
            if (auto json = ToJson(value); !json.is_null()) {
                written[key] = std::move(json);
            }
        } else if (const auto found = source->find(key); found != source->end() && !found->is_null()) {
            ReadJson(*found, value);
        } else if constexpr (json_detail::Nullable<Value>) {
            value.reset();
        }
    }

    //! For a field without which the object is damaged.
    template <class Value>
    void Required(const char *key, Value &value) {
        RequireKey(key);
        (*this)(key, value);
    }

    void KeepUnknown(UnknownFields &fields) { unknown = &fields; }
    void operator()(const char *, UnknownFields &fields) { KeepUnknown(fields); }

    //! MapJson must leave the struct alone unless this is true.
    [[nodiscard]] bool IsReading() const { return source != nullptr; }
    //! Call it after the last field. Gives the object that was written.
    Json Finish();

private:
    void RequireKey(const char *key) const;

    const Json *source = nullptr;
    Json written = Json::object();
    std::set<std::string_view> known;
    UnknownFields *unknown = nullptr;
};

template <class Struct>
    requires boost::describe::has_describe_members<Struct>::value
void MapJson(JsonFields &fields, Struct &value) {
    using namespace boost::describe;
    boost::mp11::mp_for_each<describe_members<Struct, mod_public | mod_inherited>>(
        [&](auto member) { fields(member.name, value.*member.pointer); });
}

namespace json_detail {

template <class Value>
concept Mapped = requires(JsonFields &fields, Value &value) { MapJson(fields, value); };
template <class Value>
concept NamedEnum = boost::describe::has_describe_enumerators<Value>::value;
template <class Value>
concept Span = std::same_as<Value, std::chrono::duration<typename Value::rep, typename Value::period>>;
template <class Value>
concept Time = std::same_as<Value, std::chrono::time_point<typename Value::clock, typename Value::duration>>;
template <class Value>
concept Pair = std::same_as<Value, std::pair<typename Value::first_type, typename Value::second_type>>;
template <class Value>
concept Map = requires { typename Value::mapped_type; };
template <class Value>
concept TextMap = Map<Value> && std::same_as<typename Value::key_type, std::string>;
template <class Value>
concept Collection = !std::convertible_to<Value, std::string_view> && !std::same_as<Value, Json> &&
                     requires(Value &items, Value::value_type item) { items.insert(items.end(), std::move(item)); };

bool IsEnumName(const Json &json, std::string_view name);
[[noreturn]] void ThrowUnexpected(const Json &json, std::string_view expected);

template <NamedEnum Enum>
Enum ReadEnum(const Json &json) {
    std::optional<Enum> found;
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto known) {
        if (json == static_cast<int64_t>(known.value) || IsEnumName(json, known.name)) {
            found = known.value;
        }
    });
    if (!found) {
        ThrowUnexpected(json, "a value that this release knows");
    }
    return *found;
}

template <Collection Items>
void ReadCollection(const Json &json, Items &items) {
    if (TextMap<Items> ? !json.is_object() : !json.is_array()) {
        ThrowUnexpected(json, TextMap<Items> ? "an object" : "an array");
    }
    items.clear();
    for (auto next = json.begin(); next != json.end(); ++next) {
        if constexpr (TextMap<Items>) {
            ReadJson(*next, items[next.key()]);
        } else if constexpr (Map<Items>) {
            std::pair<typename Items::key_type, typename Items::mapped_type> entry{};
            ReadJson(*next, entry);
            items.insert(std::move(entry));
        } else {
            typename Items::value_type item{};
            ReadJson(*next, item);
            items.insert(items.end(), std::move(item));
        }
    }
}

} // namespace json_detail

template <class Value>
Json ToJson(const Value &value) {
    using namespace json_detail;
    if constexpr (Mapped<Value>) {
        JsonFields fields;
        MapJson(fields, const_cast<Value &>(value));
        return fields.Finish();
    } else if constexpr (Nullable<Value>) {
        return value ? ToJson(*value) : Json();
    } else if constexpr (NamedEnum<Value>) {
        return boost::describe::enum_to_string(value, "");
    } else if constexpr (Span<Value>) {
        return value.count();
    } else if constexpr (Time<Value>) {
        return value.time_since_epoch().count();
    } else if constexpr (Pair<Value>) {
        return Json::array({ToJson(value.first), ToJson(value.second)});
    } else if constexpr (Collection<Value>) {
        auto json = TextMap<Value> ? Json::object() : Json::array();
        for (const auto &item : value) {
            if constexpr (TextMap<Value>) {
                json[item.first] = ToJson(item.second);
            } else {
                json.push_back(ToJson(item));
            }
        }
        return json;
    } else {
        return Json(value);
    }
}

template <class Value>
Value FromJson(const Json &json) {
    Value value{};
    ReadJson(json, value);
    return value;
}

template <class Value>
void ReadJson(const Json &json, Value &value) {
    using namespace json_detail;
    if constexpr (Mapped<Value>) {
        JsonFields fields(json);
        MapJson(fields, value);
        fields.Finish();
    } else if constexpr (IS_OPTIONAL<Value>) {
        value = json.is_null() ? Value() : Value(FromJson<typename Value::value_type>(json));
    } else if constexpr (IS_POINTER<Value>) {
        using Target = std::remove_const_t<typename Value::element_type>;
        value = json.is_null() ? nullptr : std::make_shared<Target>(FromJson<Target>(json));
    } else if constexpr (NamedEnum<Value>) {
        value = ReadEnum<Value>(json);
    } else if constexpr (Span<Value>) {
        value = Value(FromJson<typename Value::rep>(json));
    } else if constexpr (Time<Value>) {
        value = Value(FromJson<typename Value::duration>(json));
    } else if constexpr (Pair<Value>) {
        ReadJson(json.at(0), value.first);
        ReadJson(json.at(1), value.second);
    } else if constexpr (Collection<Value>) {
        ReadCollection(json, value);
    } else if constexpr (std::same_as<Value, Json>) {
        value = json;
    } else {
        // The library would cast a fraction or a huge number to it.
        if (std::integral<Value> && json.is_number_float()) {
            ThrowUnexpected(json, "an integer");
        }
        json.get_to(value);
    }
}

// These let such a struct, if it is in this namespace itself, stand in a Json that is built by hand.

template <json_detail::Mapped Struct>
void to_json(Json &json, const Struct &value) {
    json = ToJson(value);
}

template <json_detail::Mapped Struct>
void from_json(const Json &json, Struct &value) {
    ReadJson(json, value);
}

} // namespace stoker
