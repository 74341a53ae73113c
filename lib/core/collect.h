// Loops that only collect what a function makes of each item, in order. It may be a pointer to a member.
#pragma once

#include <functional>
#include <ranges>
#include <type_traits>
#include <vector>

namespace plyline {

template <typename Function, typename Items>
using ResultFor = std::remove_cvref_t<std::invoke_result_t<Function&, std::ranges::range_reference_t<Items>>>;

// A vector of the results, or of the `Element` that each converts to.
template <typename Element = void, typename Items, typename Function>
auto map_to_vector(Items&& items, Function function) {
    std::vector<std::conditional_t<std::is_void_v<Element>, ResultFor<Function, Items>, Element>> results;
    results.reserve(std::ranges::size(items));
    for (auto&& item : items) {
        results.emplace_back(std::invoke(function, item));
    }
    return results;
}

template <typename Map>
auto keys_of(const Map& map) {
    return map_to_vector(map, &Map::value_type::first);
}

// Of numbers, or of strings, which it joins.
template <typename Items, typename Function>
auto sum_of(Items&& items, Function function) {
    ResultFor<Function, Items> sum{};
    for (auto&& item : items) {
        sum += std::invoke(function, item);
    }
    return sum;
}

}  // namespace plyline
