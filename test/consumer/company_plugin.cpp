#include "company_plugin.hpp"

void save_in_plugin(boost::archive::text_oarchive& out,
                    const std::shared_ptr<plugin_filter>& filter) {
  out << filter;
}

void load_in_plugin(boost::archive::text_iarchive& in, std::shared_ptr<plugin_filter>& filter) {
  in >> filter;
}
