// A guard in front of SQLite: lookups of missing keys never reach the database.
#include <sqlite3.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

#include <bloomery/bloomery.hpp>

class guarded_table {
 public:
  guarded_table() {
    sqlite3* opened = nullptr;
    sqlite3_open(":memory:", &opened);
    database_.reset(opened);
    run("CREATE TABLE users (name TEXT PRIMARY KEY)", "");
  }

  // The filter follows only what really changed a row, so it counts each name once and never
  // erases a name that it does not hold.
  void insert(const std::string& name) {
    if (run("INSERT OR IGNORE INTO users VALUES (?) RETURNING 1", name)) names_.insert(name);
  }
  void erase(const std::string& name) {
    if (run("DELETE FROM users WHERE name = ? RETURNING 1", name)) names_.erase(name);
  }

  bool contains(const std::string& name) {
    if (names_.may_contain(name)) return run("SELECT 1 FROM users WHERE name = ?", name);
    ++queries_saved_;
    return false;
  }

  [[nodiscard]] int queries_saved() const { return queries_saved_; }

 private:
  /// True if the statement gave a row.
  bool run(const char* sql, const std::string& name) {
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr);
    sqlite3_bind_text64(statement, 1, name.data(), name.size(), SQLITE_STATIC, SQLITE_UTF8);
    const int result = sqlite3_step(statement);
    if (sqlite3_finalize(statement) != SQLITE_OK ||
        (result != SQLITE_ROW && result != SQLITE_DONE)) {
      throw std::runtime_error(sqlite3_errmsg(database_.get()));
    }
    return result == SQLITE_ROW;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
  bloomery::compact_filter<std::string> names_{1'000, 0.01};
  int queries_saved_ = 0;
};

int main() {
  const auto user = [](int number) { return "user" + std::to_string(number); };
  guarded_table users;
  for (int number = 0; number < 10'000; ++number) users.insert(user(number));
  for (int number = 0; number < 10'000; number += 2) users.erase(user(number));

  int found = 0;
  for (int number = 0; number < 100'000; ++number) found += users.contains(user(number)) ? 1 : 0;
  std::cout << "100000 lookups, " << found << " found, " << users.queries_saved()
            << " queries saved\n";
}
