#include "catalog/names/names_cache.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <barrier>
#include <future>
#include <latch>
#include <string>
#include <thread>

namespace stoker {
namespace {

LakeName Table(TableId id, std::string name) {
    return {id, "main", std::move(name)};
}

NameEvents Named(int64_t version, std::vector<LakeName> names) {
    return {version - 1, version, {}, std::move(names)};
}

NameEvents Dropped(int64_t version, TableId id) {
    return {version - 1, version, {id}, {}};
}

std::string Text(const NamesSnapshot &names) {
    std::string text;
    names.Scan({}, [&](const LakeName &name) { text += name.name + "=" + std::to_string(name.id) + " "; });
    return text;
}

std::string Text(const NamesCache &cache) {
    const auto names = cache.Read();
    return names ? Text(*names) : "needs a load";
}

bool LoadNow(NamesCache &cache, int64_t version, std::vector<LakeName> names) {
    return NamesCache::Load(cache).Publish(version, std::move(names));
}

//! A load on another thread, held between listing the names and publishing them.
class HeldLoad {
public:
    HeldLoad(NamesCache &cache, int64_t version, std::vector<LakeName> names) {
        published = std::async(std::launch::async, [this, &cache, version, names = std::move(names)] {
            NamesCache::Load load(cache);
            listed.count_down();
            released.wait();
            return load.Publish(version, names);
        });
        listed.wait();
    }

    void Release() { released.count_down(); }
    bool Result() { return published.get(); }
    bool Finish() {
        Release();
        return Result();
    }

private:
    std::latch listed{1};
    std::latch released{1};
    std::future<bool> published;
};

} // namespace

TEST_CASE("a late load keeps the events that overtook it", "[names]") {
    NamesCache cache;
    const bool is_first_load = GENERATE(true, false);
    if (!is_first_load) {
        LoadNow(cache, 1, {Table(1, "a")});
    }
    HeldLoad load(cache, 1, {Table(1, "a")});
    std::string expected;
    SECTION("a create") {
        cache.Apply(Named(2, {Table(2, "t")}));
        expected = "a=1 t=2 ";
    }
    SECTION("a drop") {
        cache.Apply(Dropped(2, 1));
    }
    SECTION("a drop, and a new table of that name") {
        cache.Apply(Dropped(2, 1));
        cache.Apply(Named(3, {Table(2, "a")}));
        expected = "a=2 ";
    }
    SECTION("events out of order") {
        cache.Apply(Named(2, {Table(1, "b")}));
        cache.Apply(Named(4, {Table(1, "d")}));
        cache.Apply(Named(3, {Table(1, "c")}));
        CHECK(load.Finish());
        CHECK(Text(cache) == "d=1 ");
        return;
    }
    CHECK(Text(cache) == (is_first_load ? "needs a load" : expected));
    CHECK(load.Finish());
    CHECK(Text(cache) == expected);
}

TEST_CASE("an invalidation does not wait for a load, and discards it", "[names]") {
    NamesCache cache;
    LoadNow(cache, 7, {Table(1, "old")});
    HeldLoad load(cache, 8, {Table(1, "old")});
    cache.Apply(Named(8, {Table(2, "older")}));
    cache.Invalidate();
    CHECK(Text(cache) == "needs a load");
    SECTION("with nothing loaded since") {
        CHECK_FALSE(load.Finish());
        CHECK(Text(cache) == "needs a load");
    }
    SECTION("with another lake's lower version loaded since") {
        CHECK(LoadNow(cache, 2, {Table(1, "new")}));
        CHECK_FALSE(load.Finish());
        CHECK(Text(cache) == "new=1 ");
    }
}

TEST_CASE("of two loads that finish in reverse order the newer stands", "[names]") {
    NamesCache cache;
    HeldLoad older(cache, 1, {Table(1, "a")});
    HeldLoad newer(cache, 2, {Table(1, "b")});
    CHECK(newer.Finish());
    CHECK_FALSE(older.Finish());
    CHECK(Text(cache) == "b=1 ");
}

TEST_CASE("a load finishes though events never pause", "[names]") {
    NamesCache cache;
    std::vector<LakeName> listed;
    for (TableId id = 1; id <= 2000; id++) {
        listed.push_back(Table(-id, "listed_" + std::to_string(id)));
    }
    HeldLoad load(cache, 0, listed);
    int64_t version = 1;
    for (; !cache.Apply(Named(version, {Table(1, std::to_string(version))})); version++) {
        if (version == 100) {
            load.Release();
        }
        std::this_thread::yield();
    }
    CHECK(load.Result());
    CHECK(cache.Read()->Size() == 2001);
    CHECK(cache.Read()->FindById(1)->name == std::to_string(version));
}

TEST_CASE("repeated events do nothing, and a gap calls for a load", "[names]") {
    NamesCache cache;
    LoadNow(cache, 1, {Table(1, "t")});
    cache.Apply(Dropped(2, 1));
    cache.Apply(Named(3, {Table(2, "t")}));
    CHECK(cache.Apply(Dropped(2, 1)));
    CHECK(cache.Apply(Named(1, {Table(1, "t")})));
    CHECK(Text(cache) == "t=2 ");

    HeldLoad before_the_gap(cache, 3, {Table(2, "t")});
    CHECK_FALSE(cache.Apply(Named(5, {Table(4, "v")})));
    CHECK(Text(cache) == "needs a load");
    CHECK_FALSE(before_the_gap.Finish());
    CHECK(LoadNow(cache, 5, {Table(3, "u"), Table(4, "v")}));
    CHECK(Text(cache) == "u=3 v=4 ");
}

TEST_CASE("a failed load changes nothing, and the next can succeed", "[names]") {
    NamesCache cache;
    {
        const NamesCache::Load failed(cache);
        cache.Apply(Named(9, {Table(2, "b")}));
    }
    CHECK(Text(cache) == "needs a load");
    CHECK(LoadNow(cache, 9, {Table(1, "a"), Table(2, "b")}));
    CHECK(Text(cache) == "a=1 b=2 ");
}

TEST_CASE("a reload shares the names that did not change", "[names]") {
    NamesCache cache;
    LoadNow(cache, 1, {Table(1, "Sales_EU"), Table(2, "b")});
    const auto before = *cache.Read();
    LoadNow(cache, 5, {Table(1, "Sales_EU"), Table(3, "c")});
    CHECK(cache.Read()->Find("main", "sales_eu") == before.FindById(1));
    CHECK(Text(cache) == "c=3 Sales_EU=1 ");
}

TEST_CASE("a scan sees one version, whatever is committed at each of its steps", "[names]") {
    constexpr TableId COUNT = 100;
    NamesCache cache;
    std::vector<LakeName> names;
    names.reserve(COUNT);
    for (TableId id = 0; id < COUNT; id++) {
        names.push_back(Table(id, "t" + std::to_string(100 + id)));
    }
    LoadNow(cache, 0, names);

    std::barrier step(2);
    const std::jthread writer([&] {
        for (TableId id = 0; id < COUNT; id++) {
            step.arrive_and_wait();
            // Moves the name just seen to where the scan has yet to go.
            cache.Apply(Named(id + 1, {Table(id, "t" + std::to_string(900 + id))}));
            step.arrive_and_wait();
        }
    });
    std::vector<LakeName> seen;
    cache.Read()->Scan({"main", true, "t"}, [&](const LakeName &name) {
        step.arrive_and_wait();
        step.arrive_and_wait();
        seen.push_back(name);
    });
    CHECK(seen == names);
}

TEST_CASE("a reader sees exactly one name of a table that is being renamed", "[names]") {
    NamesCache cache;
    LoadNow(cache, 0, {Table(1, "even"), Table(2, "other_odd")});
    std::latch start(2);
    const std::jthread writer([&] {
        start.arrive_and_wait();
        for (int64_t version = 1; version <= 2000; version++) {
            const bool odd = version % 2 == 1;
            cache.Apply(Named(version, {Table(1, odd ? "odd" : "even"), Table(2, odd ? "other_even" : "other_odd")}));
        }
    });
    start.arrive_and_wait();
    for (int read = 0; read < 2000; read++) {
        const auto text = Text(cache);
        REQUIRE((text == "even=1 other_odd=2 " || text == "odd=1 other_even=2 "));
    }
}

} // namespace stoker
