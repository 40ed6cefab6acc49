// A shared library that puts filters into its host's archives.
#pragma once

#include <memory>

#include <bloomery/bloomery.hpp>
#include <boost/archive/text_iarchive.hpp>
#include <boost/archive/text_oarchive.hpp>

using plugin_filter = bloomery::standard_filter<int>;

BOOST_SYMBOL_VISIBLE void save_in_plugin(boost::archive::text_oarchive& out,
                                         const std::shared_ptr<plugin_filter>& filter);
BOOST_SYMBOL_VISIBLE void load_in_plugin(boost::archive::text_iarchive& in,
                                         std::shared_ptr<plugin_filter>& filter);
